"""Language separation, on real mixtures."""

import gzip
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery.languages import discover
from mbtag.discovery.text import RawText
from mbtag.metrics.clusters import score_clusters


@pytest.fixture(scope="module")
def mix(shared):
    by_language = {}
    with gzip.open(shared / "discovery/langmix.tsv.gz", "rt", encoding="utf-8") as lines:
        for language, *words in map(str.split, lines):
            by_language.setdefault(language, []).append(words)
    return by_language


def separated(mix, sizes, seed=0):
    text = RawText.of(s for language, size in sizes.items() for s in mix[language][:size])
    identifier = discover(text, seed=seed)
    gold = Column.of(language for language, size in sizes.items() for _ in range(size))
    found = Column(identifier.identify(text.whole), identifier.names)
    return identifier, score_clusters(gold, found)["one_to_one"]


@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_sentences_of_each_are_enough(mix, seed):
    identifier, accuracy = separated(mix, dict.fromkeys(mix, 100), seed)
    assert identifier.names.size == 7 and accuracy > 0.98


def test_small_languages_beside_a_large_one(mix):
    identifier, accuracy = separated(mix, {"de": 2850, "nl": 75, "en": 75})
    assert identifier.names.size == 3 and accuracy > 0.99
    assert identifier.describe()["languages"][0]["commonest"].startswith(("der", "die"))


@pytest.mark.parametrize("corpus", ["en_ewt-dev.conllu", "tr_imst-train.conllu"])
def test_genres_and_boilerplate_are_not_languages(shared, corpus):
    batches = list(read_batches([shared / f"corpora/{corpus}.gz"], Request()))
    banner = Sentences.of([["click", "here", "to", "accept", "all", "our", "cookies"]] * 300)
    assert discover(RawText.read([*batches, banner])).names.size == 1


def test_other_languages_and_bare_numbers_stay_undecided(mix):
    identifier, _ = separated(mix, {"en": 2000})
    assert (identifier.identify(Sentences.of(mix["en"][2000:])) == 0).mean() > 0.98
    assert (identifier.identify(Sentences.of(mix["et"])) == 0).mean() < 0.1
    assert identifier.label(Sentences.of([["12", "."], ["the"]])).tolist() == ["_", "_", "L1"]


@settings(max_examples=25)
@given(st.lists(st.lists(st.text("abÉ中1.", min_size=1, max_size=5), min_size=1), min_size=1))
def test_any_text_with_letters_gives_a_sound_model(sentences):
    identifier = discover(RawText.of([*sentences, ["a"]]))
    identifier.check()
    alone = [identifier.label(Sentences.of([sentence])).tolist() for sentence in sentences]
    together = Sentences.of(sentences)
    assert together.split(identifier.label(together).tolist()) == alone
    assert identifier.describe()["languages"] and identifier.describe_word("7")["languages"]


def test_text_without_letters_is_refused():
    with pytest.raises(DataError, match="no words"):
        discover(RawText.of([["1", "+", "2"]]))


def as_conllu(words):
    rows = (f"{i}\t{word}" + "\t_" * 8 + "\r\n" for i, word in enumerate(words, 1))
    return f"# text = {' '.join(words)}\r\n{''.join(rows)}\r\n"


@pytest.mark.parametrize(
    ("spell", "ending"), [(lambda words: "  ".join(words) + "\n", "txt"), (as_conllu, "conllu")]
)
def test_split_writes_each_sentence_unchanged(mbtag, mix, tmp_path, spell, ending):
    french = [spell(words) for words in mix["fr"] if sum(map(str.islower, words)) > 20][:120]
    estonian = [spell(words) for words in mix["et"] if len(words) > 15][:60]
    mixed = [s for i in range(60) for s in (*french[2 * i : 2 * i + 2], estonian[i])]
    content = "".join([*mixed, spell(["42"])]).encode()
    options = "discover", "languages", "--split", tmp_path / "out", "-o"
    mbtag(*options, tmp_path / "model", input=content)
    written = {path.name: path.read_bytes().decode() for path in (tmp_path / "out").iterdir()}
    expected = {"L1": "".join(french), "L2": "".join(estonian), "undecided": spell(["42"])}
    assert written == {f"{name}.{ending}": text for name, text in expected.items()}
    assert b"already holds" in mbtag(*options, tmp_path / "model", input=content, status=2).stderr
    one_thread = {**os.environ, "MBTAG_THREADS": "1"}
    mbtag("discover", "languages", "-o", tmp_path / "again", input=content, env=one_thread)
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()
