"""Morphs and compounds: made-up languages with known answers, odd words, and the gold sets."""

import gzip
import random
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.errors import DataError, ModelError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.lists.counts import WordCounts, read_counts
from mbtag.discovery import compounds, morphs
from mbtag.discovery.spelling import with_cuts
from mbtag.discovery.text import RawText
from mbtag.metrics.boundaries import score_boundaries
from mbtag.models import Model, load_model

LETTERS = "бвгджзклмнпрстфхаеиоуыюяй"
_random = random.Random(0)
STEMS = ["".join(_random.choices(LETTERS, k=5)) for _ in range(300)]
ENDINGS = ["ами", "ой", "ух"]
INFLECTED = {stem + ending: 5 for stem in STEMS for ending in ["", *ENDINGS]}
# The first ten modifiers take the link "ю", and the next ten take none.
COMPOUNDED = dict.fromkeys(STEMS, 100) | {
    STEMS[i] + "ю" * (i < 10) + head: 2 for i in range(20) for head in STEMS[20 + i : 26 + i]
}


def cut(model, *words):
    return model.label(Sentences.of([words])).tolist()


@pytest.fixture(scope="module")
def morph_model():
    return morphs.discover(WordCounts.of(INFLECTED.items()))


@pytest.fixture(scope="module")
def compound_model():
    return compounds.discover(WordCounts.of(COMPOUNDED.items()))


def test_morphs_of_seen_and_unseen_words(morph_model):
    answers = [f"{stem}+{ending}" for stem in [*STEMS, "щщщщщ"] for ending in ENDINGS]
    found = cut(morph_model, *(answer.replace("+", "") for answer in answers))
    score = score_boundaries(*([word.split("+") for word in words] for words in (answers, found)))
    assert score.summary()["boundary_recall"] == 1 and score.summary()["boundary_precision"] > 0.9
    assert morph_model.describe()["commonest_morphs"][0]["morph"] in ENDINGS


@pytest.mark.parametrize("answer", ["Щщщщщ+ами", "ЩЩЩЩЩ+ОЙ", "«щйщйщ+ой-щщщщщ+ух»", "1990", "+"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_words_come_back_as_written(morph_model, answer, form):
    answer = unicodedata.normalize(form, answer)
    assert cut(morph_model, answer.replace("+", "") or "+") == ["\\+" if answer == "+" else answer]


def test_cuts_never_part_a_letter_from_its_marks():
    words = ["किताबें", unicodedata.normalize("NFD", "한국é"), "İİ"]
    found = with_cuts(Column.of(words), lambda runs: runs.cuts().at).tolist()
    assert found == ["कि+ता+बें", unicodedata.normalize("NFD", "한+국+é"), "İ+İ"]


@given(st.dictionaries(st.text("abc", min_size=1, max_size=5), st.integers(1, 9), min_size=2))
def test_morph_scores_agree_with_a_slow_twin(counts):
    def variety(words, word, at):
        sharing = [sum(w.startswith(word[:end]) for w in words) for end in (at - 1, at, at + 1)]
        part = words.get(word[:at], 0)
        return (
            (sharing[1] / sharing[0]) ** 2
            * (1 - sharing[2] / sharing[1])
            * (1 + part / (part + words[word]))
        )

    mirrored = {word[::-1]: count for word, count in counts.items()}
    cuts = [(word, at) for word in counts for at in range(1, len(word))]
    forward = {(w, at): variety(counts, w, at) for w, at in cuts}
    backward = {(w, at): variety(mirrored, w[::-1], len(w) - at) for w, at in cuts}
    suffixes, prefixes = defaultdict(float), defaultdict(float)
    for w, at in cuts:
        if (n := sum(other.endswith(w[at:]) for other in counts)) > 1:
            suffixes[w[at:]] += forward[w, at] / (n + 6)
        if (n := sum(other.startswith(w[:at]) for other in counts)) > 1:
            prefixes[w[:at]] += backward[w, at] / (n + 6)
    model = morphs.discover(WordCounts.of(counts.items()))
    for w, at in cuts:
        as_suffix = suffixes[w[at:]] * (1 + forward[w, at]) * (0.25 + at / len(w))
        as_prefix = prefixes[w[:at]] * (1 + backward[w, at]) * (1.25 - at / len(w))
        score = (as_suffix + as_prefix) ** 0.5
        assert model.describe_word(w)["cuts"][at - 1]["score"] == pytest.approx(score, abs=1e-3)


def test_function_words_stay_whole():
    model = morphs.discover(WordCounts.of([*INFLECTED.items(), ("щщщой", 10_000)]))
    assert cut(model, "щщщой", "щщщух") == ["щщщой", "щщщ+ух"]


def test_links_are_learnt_and_stay_on_the_left(compound_model):
    assert compound_model.describe()["linking_elements"] == [{"link": "ю", "compounds": 60}]
    answers = [
        f"{STEMS[0]}ю+{STEMS[20]}",
        f"{STEMS[200]}ю+{STEMS[201]}".title().replace(STEMS[201].title(), STEMS[201]),
        f"{STEMS[1]}ю+{STEMS[200]}+{STEMS[25]}",
        f"{STEMS[200]}щ{STEMS[201]}",
        STEMS[0],
    ]
    assert cut(compound_model, *(answer.replace("+", "") for answer in answers)) == answers


def test_a_compound_far_commoner_than_its_parts_stays_whole():
    word = STEMS[10] + STEMS[30]
    model = compounds.discover(WordCounts.of((COMPOUNDED | {word: 10_000}).items()))
    assert cut(model, word) == [word]


def test_one_character_is_a_part_in_a_large_script():
    signs = [chr(0x4E00 + i) for i in range(3000)]
    model = compounds.discover(WordCounts.of((sign, 100 + i % 7) for i, sign in enumerate(signs)))
    assert cut(model, signs[1] + signs[2]) == [f"{signs[1]}+{signs[2]}"]


def test_paraphrases_have_function_words_between_the_parts_in_one_sentence():
    lines = ["The roof of the house", "the house , roof", "a house", "of the roof"] * 9
    lines += ["the houseroof of the", "house with roof", *["of the of the"] * 20]
    model = compounds.discover(RawText.of(line.split() for line in lines))
    expected = [{"parts": "house+roof", "paraphrase": "roof of the house", "count": 9}]
    assert model.describe()["paraphrases"] == expected
    assert model.describe_word("Houseroof")["paraphrases"] == expected


def test_a_list_mistaken_for_text_is_refused():
    with pytest.raises(DataError, match="--counts"):
        compounds.discover(RawText.of([list(INFLECTED)]))


_WORDS = st.lists(st.text(LETTERS[:3] + "аоЙİß\u0306\u0301-1", min_size=1), min_size=1)


@pytest.mark.parametrize("kind", [morphs, compounds])
@given(training=_WORDS, words=_WORDS)
def test_cutting_only_adds_marks_and_ignores_the_batch(kind, training, words):
    model = kind.discover(RawText.of([training, ["б"]]))
    found = cut(model, *words, "б" * 65_536)[:-1]
    assert [word.replace("+", "") for word in found] == words
    assert found == [cut(model, word)[0] for word in words]


@pytest.mark.parametrize("kind", [morphs, compounds])
def test_text_without_letters_is_refused(kind):
    with pytest.raises(DataError, match="no word"):
        kind.discover(RawText.of([["1", "."]]))


def test_damaged_models_are_refused(morph_model, compound_model, tmp_path):
    splitter, endings = compound_model.splitter, morph_model.endings
    rising = endings.trie._replace(counts=np.sort(endings.trie.counts))
    for damaged in (
        replace(morph_model, endings=replace(endings, trie=rising)),
        replace(morph_model, frequencies=np.zeros(1, np.float32)),
        replace(morph_model, endings=replace(endings, affix_scores=endings.affix_scores[1:])),
        replace(morph_model, threshold=float("nan")),
        replace(compound_model, splitter=replace(splitter, shortest=0)),
        replace(compound_model, splitter=replace(splitter, as_head=splitter.as_head[1:])),
    ):
        Model.of(damaged).save(tmp_path / "model")
        with pytest.raises(ModelError):
            load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("kind", "counts", "answer"),
    [("morphs", INFLECTED, "Щщщщщ+ами"), ("compounds", COMPOUNDED, f"{STEMS[0]}ю+{STEMS[99]}")],
)
def test_commands_learn_alike_from_a_list_and_from_text(mbtag, tmp_path, kind, counts, answer):
    listed, model, word = tmp_path / "words.tsv", tmp_path / "model", answer.replace("+", "")
    listed.write_text("".join(f"{w}\t{count}\n" for w, count in counts.items()), encoding="utf-8")
    text = " ".join(Counter(counts).elements()) + "\n"
    reports = []
    for options in (["--counts", listed], ["--format", "text"]):
        mbtag("discover", kind, *options, "-o", model, input=text)
        tagged = mbtag("tag", model, "--format", "columns", input=f"{word}\n")
        assert tagged.stdout.split() == [word, answer]
        reports.append(mbtag("inspect", model, "--word", word).stdout)
    assert reports[0] == reports[1] and answer in reports[0]
    mbtag("discover", kind, "--counts", listed, "-o", listed, status=2)


@pytest.mark.parametrize(
    ("kind", "language", "gold", "target"),
    [
        (morphs, "en", "morph", 0.78),
        (morphs, "cs", "morph", 0.74),
        (compounds, "nl", "compounds", 0.76),
    ],
)
def test_boundary_f_on_gold(shared, kind, language, gold, target):
    model = kind.discover(read_counts(shared / f"discovery/freq_{language}.tsv.gz"))
    with gzip.open(shared / f"discovery/{gold}_{language}.tsv.gz", "rt", encoding="utf-8") as file:
        answers = [line.split("\t")[1].split() for line in file]
    found = [word.split("+") for word in cut(model, *map("".join, answers))]
    assert score_boundaries(answers, found).summary()["boundary_f1"] >= target
