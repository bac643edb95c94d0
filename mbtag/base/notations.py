"""What a column's labels stand for, and how spans are spelled in them."""

import re
from typing import Literal, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Array, ranges
from mbtag.base.symbols import MISSING, Column, Symbols

Notation = Literal[
    "tags",  # of the token, from the tag set of a corpus
    "classes",  # of the token, under names of the model's own
    "senses",  # the same, but each word has its own
    "bases",  # a form that stands for all forms of the word
    "cuts",  # the word in pieces: `re+work+ing`
    "sentences",  # the sentence's class, on each of its tokens
    "chunks",  # `B-NP`, `I-NP`, `O`
    "brackets",  # `((*`, `*`, `*)`
]

UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
CUT = "+"
CHUNK_TAG = re.compile(r"[BIMESLUW](?:[-_](.+))?")  # any but `O`; the group is the chunk's type
# Begin, inside, end or single, for the first letters of BIOES, BILOU, BMES and BMEWO.
CHUNK_ROLES = dict(zip("BIMELSUW", "BIIEESSS", strict=True))

_LIKE_OUTSIDE = frozenset("0o_-\u041e\u039f")  # the last are a Cyrillic and a Greek O
_MAX_STRAYS = 0.1  # of the tokens; with more, it is a tag set of another kind


def are_chunk_tags(tags: Symbols) -> bool:
    names = [name for name in tags.tolist() if name != "O"]
    letters = {name[:1] for name in names}
    has_ends = "E" in letters or letters.isdisjoint("MW")
    return has_ends and not letters.isdisjoint("BI") and all(map(CHUNK_TAG.fullmatch, names))


def stray_among_chunk_tags(tags: Column) -> int | None:
    """The first token whose tag alone, or with a few others, keeps these from being chunk tags."""
    names = tags.types.tolist()
    fitting = {name for name in names if name == "O" or CHUNK_TAG.fullmatch(name)}
    has_types = any(name[0] in "BI" and len(name) > 1 for name in fitting)
    if not (has_types or fitting >= {"B", "I", "O"} or fitting >= {"B", "M", "E", "S"}):
        return None
    strays = [i for i, name in enumerate(names) if name not in fitting]
    counts = np.bincount(tags.ids[tags.ids != MISSING], minlength=len(names))
    n_unlike = sum(counts[i] for i in strays if names[i] not in _LIKE_OUTSIDE)
    if not counts[strays].any() or n_unlike > _MAX_STRAYS * counts.sum():
        return None
    return int(np.isin(tags.ids, strays).argmax())


class Spans(NamedTuple):
    firsts: I64  # [span] its first token
    lasts: I64
    kinds: I32


def chunk_spans(tags: Column, offsets: I64) -> tuple[list[str], Spans]:
    """The names of the kinds of span, and the spans. As in conlleval, a stray I-X opens one."""
    names = tags.types.tolist()
    kinds = Column.of(match and (match[1] or "") for match in map(CHUNK_TAG.fullmatch, names))
    roles = [CHUNK_ROLES.get(name[:1], "O") for name in [*names, "O"]]  # the last is for MISSING
    opens, closes = np.isin(roles, ["B", "S"]), np.isin(roles, ["E", "S"])
    kind = tags.mapped(kinds.ids)
    gaps = np.ones(len(kind) + 1, bool)  # whether no span runs on into each token
    gaps[1:-1] = (kind[1:] != kind[:-1]) | opens[tags.ids[1:]] | closes[tags.ids[:-1]]
    gaps[offsets] = True
    firsts = np.flatnonzero(gaps[:-1] & (kind != MISSING))
    lasts = np.flatnonzero(gaps[1:] & (kind != MISSING))
    return kinds.types.tolist(), Spans(firsts=firsts, lasts=lasts, kinds=kind[firsts])


def bracket_counts(labels: Column) -> tuple[Array, Array]:
    """How many brackets each token opens, and how many it closes."""
    names = [*labels.types.tolist(), ""]  # the last is for MISSING
    opened, closed = (np.array([name.count(mark) for name in names]) for mark in "()")
    return opened[labels.ids], closed[labels.ids]


def bracket_spans(labels: Column, outermost: bool = False) -> tuple[I64, I64]:
    """The first and last token of each pair of brackets, which must be balanced."""
    tokens, (opened, closed) = np.arange(len(labels.ids)), bracket_counts(labels)
    depths = np.cumsum(opened - closed)

    def by_depth(counts: Array, lowest: Array) -> I64:
        levels = ranges(lowest, counts)
        kept = (levels > 0) | outermost
        return np.repeat(tokens, counts)[kept][np.argsort(levels[kept], kind="stable")]

    # At one depth, opening and closing brackets alternate.
    return by_depth(opened, depths + closed - opened), by_depth(closed, depths)


def coarse_tags(tags: Symbols) -> Symbols:
    """`NOUN` of `NOUN|Case=Nom`, `N` of `N(soort,ev)`, `nn` of `nn-tl`."""
    return Symbols.of(re.split(r"(?<=\w)[-|(+:.,;_ ]", tag, maxsplit=1)[0] for tag in tags.tolist())
