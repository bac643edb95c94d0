"""No kind of model lists its strings in the order of the corpus."""

import dataclasses
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from mbtag.base.symbols import Symbols
from mbtag.discovery import PROCEDURES
from mbtag.models import load_stored
from mbtag.tasks.tokenising.splits import SplitRule

DATA = Path(__file__).parents[2] / "data"
_random = random.Random(1)
SECRET = ["".join(_random.choices("bcdfghjklmnpqrstvwxz", k=8)) for _ in range(120)]

COMMANDS = {
    "treebank": "train corpus.conllu --column upos,lemma",
    "igtree": "train corpus.conllu --no-tokeniser --recipe igtree",
    "frog": "train corpus.conllu --no-tokeniser --recipe frog",
    "letters": "train cuts.tsv --format letters",
    "classifier": "classify train rows.csv",
    "languages": "discover languages mixed.txt",
    "pos": "discover pos text.txt --classes 8",
    "thesaurus": "discover thesaurus repeated.txt",
    "senses": "discover senses repeated.txt --senses 2",
    "classes": "discover classes repeated.txt --classes 3",
    "phrases": "discover phrases repeated.txt --longest 3 --min-count 2",
    "compounds": "discover compounds repeated.txt",
    "paradigms": "discover paradigms text.txt",
    "topics": "discover topics repeated.txt",
    "morphs": "discover morphs text.txt",
    "brackets": "discover brackets text.txt",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret")
    blocks = (DATA / "train.conllu").read_text("utf-8").strip().split("\n\n")
    rows = [[line.split("\t") for line in block.splitlines()] for block in blocks]
    text = [" ".join(row[1] for row in sentence if row[0].isdigit()) for sentence in rows]
    secrets = [SECRET[start : start + 6] for start in range(0, len(SECRET), 6)]
    text += [" ".join(words) for words in secrets]
    tagged = [
        "".join(f"{i}\t{w}\t{w[::-1]}\tNOUN" + "\t_" * 6 + "\n" for i, w in enumerate(words, 1))
        for words in secrets
    ]
    files = {
        "corpus.conllu": [block + "\n" for block in blocks[:12]] + tagged,
        "cuts.tsv": [f"{word}\t{word[:4]}-{word[4:]}" for word in SECRET],
        "rows.csv": ["name,kind"] + [f"{word},{'ab'[i % 2]}" for i, word in enumerate(SECRET)],
        "text.txt": text,
        "repeated.txt": [
            f"{a} {b}" for step in range(1, 9) for a, b in pairwise((text * step)[::step])
        ]
        + text,
        "mixed.txt": text * 3 + [line[::-1] for line in text],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")
    return folder


def string_lists(value):
    if isinstance(value, Symbols):
        yield value.tolist()
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from string_lists(getattr(value, field.name))
    elif isinstance(value, tuple) and not isinstance(value, SplitRule):
        for item in value:
            yield from string_lists(item)


def n_in_running_order(strings):
    """How many secret words, or long pieces of them, are followed by the next one."""
    owners = {}
    for i, word in enumerate(SECRET):
        for spelled in (word, word[::-1]):
            owners |= {spelled[start : start + 4]: i for start in range(5)}
    pieces = (
        [owners[s[at : at + 4]] for at in range(len(s)) if s[at : at + 4] in owners]
        for s in strings
    )
    places = [found[0] for found in pieces if found]
    return Counter(after - before for before, after in pairwise(places))[1]


def test_every_discovered_kind_is_tried():
    assert set(PROCEDURES) <= set(COMMANDS)
    assert n_in_running_order(SECRET) > 100


@pytest.mark.parametrize("kind", COMMANDS)
def test_strings_are_not_in_running_order(mbtag, folder, kind):
    mbtag(*COMMANDS[kind].split(), "-o", f"{kind}.mbt", cwd=folder)
    model = load_stored(folder / f"{kind}.mbt")
    parts = (model, model.load_tokeniser()) if kind == "treebank" else model
    assert max(map(n_in_running_order, string_lists(parts))) < 15
