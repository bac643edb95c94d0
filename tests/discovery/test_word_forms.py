"""Paradigms, topics, a given number of languages, vetoes, and the side on which phrases branch."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import mbtag as package
from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.discovery import brackets, compounds, languages, morphs, paradigms, topics
from mbtag.discovery.paradigms.grouping import group
from mbtag.discovery.text import RawText
from mbtag.metrics.base_forms import pairwise_scores


def made_up(n_words, letters="bcdfgklmnprtaeiou", length=6, seed=0):
    draw = random.Random(seed)
    return sorted({"".join(draw.choices(letters, k=length)) for _ in range(n_words)})


def sentences_of(words, n_sentences, seed=0):
    draw, weights = random.Random(seed), [1 / (rank + 2) for rank in range(len(words))]
    return [draw.choices(words, weights, k=10) for _ in range(n_sentences)]


def labels(model, words):
    return model.label(Sentences.of([words])).tolist()


def test_one_link_does_not_chain_two_paradigms():
    first, second = np.array([[0, 1], [2, 3], [1, 2]]).T
    assert group(5, first, second, np.array([0.9, 0.9, 0.8]), 0.5).tolist() == [0, 0, 2, 2, 4]


def test_pairs_are_counted_within_clusters():
    scores = pairwise_scores(np.array([0, 0, 0, 1]), np.array([5, 5, 6, 6]))
    assert (scores["precision"], scores["recall"]) == pytest.approx((1 / 2, 1 / 3))


def test_forms_get_their_base_and_their_class():
    stems, draw = made_up(300), random.Random(0)
    endings = ["", "s", "ez", "om"]
    lines = [
        [stem + draw.choice(endings[:3] if stem == stems[0] else endings) for stem in line * 2]
        for start in range(0, 300, 10)
        for line in sentences_of(stems[start : start + 10], 20, start)
    ]
    model = paradigms.discover(RawText.of(lines))
    forms = [stems[1].title() + "ez", stems[0] + "om", "Zzz", "1990"]
    assert labels(model, forms) == [stems[1], stems[0], "zzz", "1990"]
    assert model.describe_word(stems[1] + "s")["endings"] == "- -ez -om -s"
    with pytest.raises(UsageError, match="at most 1"):
        paradigms.discover(RawText.of(lines), threshold=2)


def test_base_forms_are_scored_against_lemmas(mbtag, tmp_path):
    (gold := tmp_path / "gold.tsv").write_text("Owl\towl\nowl\towl\ngeese\tgoose\ngoose\tgoose\n")
    mbtag("discover", "paradigms", gold, "-o", tmp_path / "model")
    report = json.loads(mbtag("eval", tmp_path / "model", gold, "--json").stdout)
    assert (report["words"], report["paradigms"], report["pair_recall"]) == (3, 3, 0)


def test_topics_are_named_by_their_own_words(tmp_path):
    vocabularies = [made_up(60, seed=seed) for seed in range(3)]
    texts = [sentences_of(words, 200) for words in vocabularies]
    model = topics.discover(RawText.of(line for text in texts for line in text), neighbours=60)
    paths = [tmp_path / f"{number}.txt" for number in range(12)]
    for number, path in enumerate(paths):
        path.write_text("".join(" ".join(s) + "\n" for s in texts[number % 3][number // 3 :: 4]))
    of_files = package.discover("topics", paths, nodes="files").model.labeller
    for found in model, of_files:
        assert found.names.size == 3
        for words in vocabularies:
            assert set(labels(found, words[10:20])[0].split("_")) <= set(words)
        assert labels(found, ["unknown"]) == ["_"]
    with pytest.raises(UsageError, match="several files"):
        package.discover("topics", paths[0], nodes="files")


def test_a_given_number_of_languages_is_found():
    words = made_up(400)
    close = [word if rank % 3 else word + "x" for rank, word in enumerate(words)]
    text = RawText.of(sentences_of(words, 300) + sentences_of(close, 300, 1))
    found = languages.discover(text, languages=2).identify(text.whole)
    agreement = np.mean(found == np.repeat([0, 1], 300)), np.mean(found == np.repeat([1, 0], 300))
    assert max(agreement) > 0.9
    far = RawText.of(sentences_of(words, 200) + sentences_of(made_up(400, "жзшщыя"), 200))
    assert languages.discover(far).names.size == 2
    assert languages.discover(far, languages=1).names.size == 1
    with pytest.raises(DataError, match="--languages 1"):
        languages.discover(RawText.of(sentences_of(words, 10)), languages=2)


def test_all_learns_the_other_kinds_from_the_largest_language(tmp_path):
    own, foreign = made_up(200), made_up(200, "жзшщыя")
    paths = package.discover_all(sentences_of(own, 300) + sentences_of(foreign, 150), tmp_path)
    assert package.load(paths["languages"]).model.labeller.names.size == 2
    assert set(package.load(paths["paradigms"]).model.labeller.words.tolist()) <= set(own)


def test_a_paraphrase_seen_once_is_not_kept():
    lines = ["a house", "the roof", "of the of the"] * 20 + ["houseroof", "roof of the house"]
    model = compounds.discover(RawText.of(line.split() for line in lines))
    assert labels(model, ["houseroof"]) == ["house+roof"]
    assert model.describe()["paraphrases"] == []


def test_postpositions_show_left_branching_though_sentences_end_in_rare_words():
    draw, nouns, verbs = random.Random(0), made_up(300), made_up(900, seed=1)
    marks = made_up(15, length=2)
    order = nouns, marks, ",", nouns, verbs, ",", nouns, verbs, ",", nouns, verbs
    lines = [[draw.choice(some) for some in order] for _ in range(600)]
    assert brackets.discover(RawText.of(lines)).branching == "left"


@pytest.mark.parametrize("word", ["sch+ön", "be+ide"])
def test_a_vetoed_cut_is_not_made(word):
    whole = word.replace("+", "")
    model = morphs.discover(RawText.of([["schön", "beide", "schon", "seide", "tön"]]), threshold=0)
    (before,) = labels(replace(model, threshold=-1), [whole])
    (after,) = labels(replace(model, threshold=-1, vetoes=Symbols.of([word])), [whole])
    assert after.count("+") == before.count("+") - 1 == len(whole) - 2
