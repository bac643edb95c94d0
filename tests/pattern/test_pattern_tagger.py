"""The pattern tagger through the library, on small made-up corpora."""

import random
import tomllib
import zlib

import numpy as np
import pytest

from mbtag.base import container
from mbtag.base.errors import ModelError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.vocabulary import WordList
from mbtag.tagging.explanation import Question
from mbtag.tagging.pattern.beam import BeamDecoder
from mbtag.tagging.pattern.explanation import explain
from mbtag.tagging.pattern.patterns import features_of
from mbtag.tagging.pattern.recipe import from_settings
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tagging.recipes import built_in


def corpus(seed, n_sentences, n_tags=7):
    """A tag follows from the word's ending and the tag before, mostly."""
    rng, sentences, tags = random.Random(seed), [], [0]
    for _ in range(n_sentences):
        sentences.append([f"w{int(rng.paretovariate(0.3))}" for _ in range(rng.randint(1, 12))])
        for word in sentences[-1]:
            tags.append((int(word[-2:].lstrip("w")) + tags[-1] % 2 + (rng.random() < 0.1)) % n_tags)
    return Sentences.of(sentences), Column.of(f"T{tag}" for tag in tags[1:])


def customize(recipe, **settings):
    return recipe.with_settings(settings)


def trained(text, recipe=None, **options):
    recipe = recipe or built_in("igtree")
    rows = [[token.split("/") for token in line.split()] for line in text.splitlines()]
    sentences = Sentences.of([[word for word, _ in row] for row in rows])
    tags = Column.of(tag or None for row in rows for _, tag in row)
    return recipe.train(sentences, tags, **options)


def tags_of(tagger, text):
    return " ".join(tagger.label(Sentences.of([text.split()])).tolist())


@pytest.fixture(scope="module", params=["igtree", "mbt", "frog", "beam"])
def tagger(request):
    recipe = (
        customize(built_in("mbt"), beam=4) if request.param == "beam" else built_in(request.param)
    )
    return recipe.train(*corpus(1, 200))


def test_the_letters_make_two_windows():
    assert " ".join(map(str, features_of("wdsfWhawap"))) == (
        "first1 hapax-1 hapax hapax+1 tag-1 ambitag(word) ambitag(word)+1 ambitag(word)+2 "
        "last1 hyphen"
    )


@pytest.mark.parametrize("pattern", ["", "dda", "ffa", "fd", "dfx", "Wf", "fWW", "d" * 21 + "f"])
def test_bad_patterns(pattern):
    with pytest.raises(UsageError, match="pattern"):
        customize(built_in("igtree"), known=pattern)


def test_a_pattern_without_features():
    with pytest.raises(UsageError, match="no feature"):
        trained("a/A", customize(built_in("igtree"), unknown="F"))


@pytest.mark.parametrize("settings", [{"beam": 0}, {"beam": "3"}, {"bean": 3}, {"known": 1}])
def test_bad_settings(settings):
    with pytest.raises(UsageError):
        from_settings(settings)


def test_a_recipe_survives_its_file(tagger):
    settings = tomllib.loads(tagger.recipe.to_text())
    assert settings.pop("family") == "pattern"
    assert from_settings(settings) == tagger.recipe


def test_saved_tagger_tags_alike_in_any_batches(tagger):
    loaded = container.from_bytes(PatternTagger, container.to_bytes(tagger), type)
    text = corpus(2, 900)[0]
    halves = [loaded.label(text.take(some)) for some in np.array_split(np.arange(900), [0, 7])]
    assert isinstance(loaded, SupervisedTagger)
    assert Column.concatenate(halves).tolist() == tagger.label(text).tolist()


@pytest.mark.parametrize("n_tags", [7, 90])
def test_both_decoders_agree(n_tags):
    tagger, text = built_in("igtree").train(*corpus(1, 900, n_tags)), corpus(2, 300)[0]
    tags, window, strings = tagger.decode(text)
    found = np.full_like(tags, MISSING)
    BeamDecoder(tagger, strings).decode(window, text.offsets, found)
    assert (found == tags).all()


def test_a_beam_looks_ahead_however_long_the_sentence():
    text = "".join(f"x/A y/{tag} z/Z\n" for tag in "PQRTUVWXY") + "x/B y/S z/Z\n" * 8
    greedy = customize(built_in("igtree"), known="df")
    assert tags_of(trained(text, greedy), "x y") == "A P"
    wide = trained(text.replace("\n", " "), customize(greedy, beam=2))
    assert tags_of(wide, "x y z " * 2000).endswith("B S Z B S Z")


def test_rank_starts_with_the_label(tagger):
    text = corpus(3, 60)[0]
    tags, probabilities = tagger.rank(text, 7)
    assert (tags[:, 0] == tagger.label(text).ids).all()
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)
    assert (np.diff(probabilities[:, 1:]) <= 0).all()
    assert tagger.rank(Sentences.of([]), 2).tags.shape == (0, 2)


def test_evidence_adds_up():
    tagger, text = built_in("mbt").train(*corpus(1, 200)), corpus(4, 12)[0]
    known = tagger.knows(text.words)
    assert known.any() and not known.all()
    for token, tag in enumerate(tagger.label(text).tolist()):
        why = explain(tagger, Question(text, token, versus=None, unit="word"))
        assert (why["winner"], why["case_base"] == "known words") == (tag, known[token])
        counts = dict.fromkeys(why["scores"], 0)
        for neighbour in why["neighbours"]:
            counts[neighbour["tag"]] += neighbour["counts"][neighbour["tag"]]
        assert why["scores"] == (why["path"][-1]["counts"] if known[token] else counts)


@pytest.mark.parametrize("name", ["igtree", "mbt", "frog"])
def test_odd_corpora(name):
    assert tags_of(trained("a/A b/B\n" * 9, built_in(name)), "a b") == "A B"  # no rare word
    assert tags_of(trained("a/X b/X", built_in(name)), "b c") == "X X"
    partial = trained("a/ \u00fcber/B c/C", built_in(name))
    assert partial.knows(Column.of(["a", "u\u0308ber"])).tolist() == [False, True]
    assert partial.describe_word("u\u0308ber")["tags"] == {"B": 1}
    assert not partial.describe_word("zzz")["known"]


def test_chunks_are_well_formed():
    tagger = trained("the/B-NP owl/I-NP sleeps/O\n" * 3, customize(built_in("igtree"), known="f"))
    assert tags_of(tagger, "sleeps owl") == "O B-NP"


def test_a_word_list_speaks_for_unknown_words():
    listed = WordList(Symbols.of(["aa", "ba", "ca", "da"]), Column.of("nvnv"))
    recipe = customize(built_in("igtree"), unknown="Fs")
    assert tags_of(trained("aa/N ba/V", recipe, word_lists={"mine": listed}), "da ca") == "V N"


def test_a_numeric_column_with_new_values():
    def with_sizes(sizes):
        return Sentences.of([["a"] * len(sizes)]).with_column("2", Column.of(sizes))

    recipe = customize(built_in("igtree"), known="f", known_learner="ib1 metric=numeric:2")
    tagger = recipe.train(with_sizes(["1", "9"]), Column.of(["low", "high"]), ["2"])
    assert tagger.label(with_sizes(["7.5", "2"])).tolist() == ["high", "low"]


def test_an_altered_tagger_is_refused_or_harmless(tagger):
    content = container.to_bytes(tagger.recipe.train(*corpus(1, 12)))[:-4]
    rng, text, n_refused = np.random.default_rng(0), corpus(5, 5)[0], 0
    for _ in range(250):
        altered = bytearray(content)
        altered[rng.integers(24, len(content))] = rng.choice([0, 1, 2, 7, 127, 255])
        altered += zlib.crc32(altered).to_bytes(4, "little")
        try:
            loaded = container.from_bytes(PatternTagger, bytes(altered), type)
        except ModelError:
            n_refused += 1
        else:
            loaded.rank(text, 2), loaded.describe(), loaded.describe_word("w1")
    assert 0 < n_refused < 250
