import re
from itertools import product

import numpy as np
import pytest

from mbtag.base.arrays import offsets_of
from mbtag.base.symbols import Column, Symbols
from mbtag.tagging.bio import Grammar, scheme_of

WELL_FORMED = {
    "iob2": r"(O |B-(.) (I-\2 )*)*",
    "iob1": r"(O |I-(.) ([BI]-\2 )*)*",
    "bioes": r"(O |S-. |B-(.) (I-\2 )*E-\2 )*",
}


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("B-X I-X O B-Y", "iob2"),
        ("B I O B", "iob2"),
        ("I-X O I-X B-X O I-Y", "iob1"),
        ("B-X E-X O S-Y", "bioes"),
        ("B-X L-X O U-Y", "bioes"),
        ("B M E S", "bioes"),
        ("B-X M-X E-X O W-Y", "bioes"),
        ("B_X I_X O B_Y", "iob2"),
        ("B M M B", "none"),
        ("NOUN IN I B", "none"),
        ("B S B S", "none"),
        ("E I S B B E E", "none"),
    ],
)
def test_the_scheme_follows_from_the_corpus(tags, scheme):
    assert scheme_of(Column.of(tags.split()), offsets_of([len(tags.split())])) == scheme


@pytest.mark.parametrize("scheme", WELL_FORMED)
def test_the_search_finds_the_likeliest_valid_sequence(scheme):
    names = [
        "O",
        *(f"{role}-{kind}" for role in ("BIES" if scheme == "bioes" else "BI") for kind in "XY"),
    ]
    grammar, random = Grammar(Symbols.of(names), scheme), np.random.RandomState(0)

    def is_valid(tags):
        return re.fullmatch(WELL_FORMED[scheme], "".join(f"{names[tag]} " for tag in tags))

    for _ in range(100):
        candidates = np.array([random.permutation(len(names))[:3] for _ in range(4)], np.int32)
        shares = -np.sort(-random.dirichlet([1] * 3, 4)).astype(np.float32)
        found = grammar.best(candidates, shares, offsets_of([4]))
        assert is_valid(found)
        paths = [p for p in product(range(3), repeat=4) if is_valid(candidates[range(4), p])]
        if paths:
            best = max(paths, key=lambda path: shares[range(4), path].prod())
            assert found.tolist() == candidates[range(4), best].tolist()


def test_a_chunk_does_not_run_on_into_the_next_sentence():
    grammar = Grammar(Symbols.of(["B-X", "I-X"]), "iob2")
    assert (
        grammar.repair(np.array([0, 1, 1, 1], np.int32), offsets_of([2, 2])).tolist() == [0, 1] * 2
    )
