"""CoNLL-U. Words are tagged; comments, multiword tokens and empty nodes are copied."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from mbtag.base.arrays import U8, Flags
from mbtag.base.cells import (
    filled,
)
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.batches import (
    Additions,
    Batch,
    Chunk,
    line_end,
    line_start,
    without,
)
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats.conllu.fields import (
    ESCAPES,
    by_place,
    given_sum,
    misc_items,
    sum_of,
)
from mbtag.corpus.formats.conllu.writer import write
from mbtag.corpus.protocol import Format
from mbtag.corpus.request import CONLLU_FIELDS, Field, Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.spacing import Tokens
from mbtag.corpus.token_lines import TokenLines

_FORM, _MISC = CONLLU_FIELDS.index("form"), CONLLU_FIELDS.index("misc")
_CONLLU_COMMENT = re.compile(r"# *(sent_id|text|newdoc id|global\.columns) *=|# new(doc|par)$")
_CONLLU_WORD = re.compile(r"[0-9]+([-.][0-9]+)?\s")
_RANGE = re.compile(rb"^[ \t]*(\d{1,9})-(\d{1,9}) *\t *([^\t\n]*[^\t\n ]) *\t(.*)", re.MULTILINE)
_EMPTY_NODE = re.compile(rb"^(\d+)\.\d+\t.*\n?", re.MULTILINE)
_NEW_PARAGRAPH = re.compile(rb"# *new(?:par|doc)\b")
# What `tag --confidence`, `--n-best` and `--mark-unknown` put in MISC.
_EXTRA_KEYS = ("Confidence", "ArcConfidence", "NBest", "Word", "LemmaOrigin")
_EXTRA = re.compile(
    r"(Arc|Lemma)?Confidence=[01](\.\d+)?|NBest=.+:[01](\.\d+)?|Word=(un)?known"
    r"|LemmaOrigin=(known|invented)"
)
_UNESCAPES = {"\\" + letter: plain for plain, letter in ESCAPES.items()}


class Conllu(TokenLines):
    def __init__(self, sample: FileStart, request: Request) -> None:
        super().__init__(len(CONLLU_FIELDS), tabs=True, conllu=True)
        self.request = request
        for field in request.fields:
            if not field.conllu:
                raise UsageError(
                    f"CoNLL-U has no column {field.name} with tags; use upos, xpos, feats, lemma, "
                    "a sum such as upos+feats, or misc:Key"
                )
        read = {name for field in request.features for name in field.conllu.split("+")}
        for field in request.labels:
            if read.intersection(field.conllu.split("+")):
                raise UsageError(f"{field.conllu} cannot be both tag and feature")

    def complaint(self, n_found: int) -> str:
        if n_found < 0:
            return "expected an id such as 3, 3-4 or 3.1 in the first field; is this CoNLL-U?"
        return (
            f"expected 10 tab-separated fields, found {n_found}; CoNLL-U has tabs, not spaces, "
            "between its fields, and _ in an empty one"
        )

    def scan(self, chunk: Chunk) -> Batch:
        offsets, starts, ends = self.fields(chunk)
        if (empty := starts[_FORM] == ends[_FORM]).any():
            raise chunk.error("expected a word, found an empty field", starts[0, empty.argmax()])
        words = chunk.column(starts[_FORM], ends[_FORM])
        batch = Batch(chunk, Sentences(offsets, words), starts, ends)
        columns = {field.name: read_place(batch, field.conllu) for field in self.request.labels}
        for field in self.request.features:
            columns[field.name] = _feature(batch, field)
        for field in self.request.kept:
            columns[given_name(field.name)] = _given(batch, field.conllu)
        if self.request.spacing:
            columns |= _tokens(batch).columns()
        return batch._replace(sentences=Sentences(offsets, words, columns))

    def keeping(self, sample: FileStart, request: Request) -> "Conllu":
        return self

    def write(self, batch: Batch, additions: Additions) -> U8:
        parts = by_place(additions)
        outdated = None if "misc" in parts else _outdated_extras(batch, parts)
        stale = _stale_graphs(batch, parts)
        if stale is not None:
            deps = _field(batch, "deps")
            parts["deps"] = Column(np.where(stale, np.int32(MISSING), deps.ids), deps.types)
        edits = [
            Edit(batch.starts[i], batch.ends[i], parts.pop(name))
            for i, name in enumerate(CONLLU_FIELDS)
            if name in parts
        ]
        if parts or outdated is not None:
            edits += _misc_edits(batch, parts, outdated)
        written = splice(batch.chunk.data, edits)
        return written if stale is None else _without_empty_nodes(written, batch, stale)

    def default_columns(self, batch: Batch) -> list[Column]:
        return [read_place(batch, "upos")]

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """Comments, multiword tokens and empty nodes belong to the sentence too."""
        start, end = line_start(text, first), line_end(text, last)
        while start and text[line_start(text, start - 1) : start].strip():
            start = line_start(text, start - 1)
        while text[end : line_end(text, end)].strip():
            end = line_end(text, end)
        return super().excerpt(text, start, end - 1, words) + b"\n"


def _recognises(sample: FileStart, _: Request) -> bool:
    rows = [row for row in sample.rows if not row.startswith("#")]
    n_tabs = {row.count("\t") for row in rows[:20]}
    if n_tabs and n_tabs.isdisjoint({0, 8, 9}):  # another table with numbered tokens
        return False
    if any(map(_CONLLU_COMMENT.match, sample.rows)) and all(map(_CONLLU_WORD.match, rows[:1])):
        return True
    if not rows or not all(map(_CONLLU_WORD.match, rows[:5])):
        return False
    # With spaces for tabs it is still meant as CoNLL-U, and its reader says what is wrong.
    spaced = len(words_of(rows[0])) == 10 and "_" in words_of(rows[0])
    return spaced or rows[0].count("\t") == 9


def _field(batch: Batch, name: str) -> Column:
    i = CONLLU_FIELDS.index(name)
    return batch.chunk.column(batch.starts[i], batch.ends[i])


def read_place(batch: Batch, place: str) -> Column:
    """The values in a field, a sum of fields or a key of MISC. `_` is MISSING, except in FEATS."""
    if place[0].isupper():
        misc = _field(batch, "misc")
        values = Column.of(_misc_value(items, place) for items in misc.types.tolist())
        return Column(misc.mapped(values.ids), values.types)
    parts = [without(_field(batch, name), "") for name in place.split("+")]
    parts = [
        part if name == "feats" else without(part, "_")
        for name, part in zip(place.split("+"), parts, strict=True)
    ]
    return sum_of(parts)


def _given(batch: Batch, place: str) -> Column:
    return given_sum([read_place(batch, name) for name in place.split("+")])


def _feature(batch: Batch, field: Field) -> Column:
    column = read_place(batch, field.conllu)
    if not (column.ids == MISSING).any():
        return column
    if batch.chunk.first_line == 1 and not column.types.size:
        raise DataError(
            f"the model reads {field.conllu} as a feature, and it is blank here; "
            "fill it first with `mbtag tag` and another model",
            batch.chunk.source,
            int(batch.lines()[0]),
        )
    return filled(column)


def _tokens(batch: Batch) -> Tokens:
    """What ranges, SpaceAfter and comments say. They are on the lines between words."""
    text, (offsets, words, _), misc = batch.chunk.text, batch.sentences, _field(batch, "misc")
    spaced = np.array(list(map(_has_space_after, misc.types.tolist())), bool)
    spaced = spaced[misc.ids]
    opens, begins = np.zeros(len(spaced), bool), np.ones(len(spaced) + 1, bool)
    gap_starts, gap_ends = np.append(0, batch.ends[_MISC])[:-1], batch.starts[0]
    gapped = np.flatnonzero(gap_ends - gap_starts > len("\r\n"))
    limits = offsets[np.searchsorted(offsets, gapped, side="right")]
    forms = words.ids.copy()
    ranges: list[str] = []
    gaps = (array.tolist() for array in (gapped, limits, gap_starts[gapped], gap_ends[gapped]))
    for word, limit, start, end in zip(*gaps, strict=True):
        opens[word] = bool(_NEW_PARAGRAPH.search(text, start, end))
        last_line = max(text.rfind(b"\n", start, max(text.rfind(b"\n", start, end), 0)), start)
        if match := _RANGE.search(text, last_line, end):
            begins[word + 1 : min(word + 1 + max(int(match[2]) - int(match[1]), 0), limit)] = False
            spaced[word] = _has_space_after(match[4].decode().rstrip().rpartition("\t")[2])
            forms[word] = words.types.size + len(ranges)
            ranges.append(match[3].decode())
    edges = np.flatnonzero(begins)
    types, firsts = Symbols.concatenate([words.types, Symbols.of(ranges)]), edges[:-1]
    return Tokens(
        forms=Column(forms[firsts], types).retyped(types),
        words=edges,
        spaced=spaced[firsts],
        opens=opens[firsts],
    )


def _has_space_after(misc: str) -> bool:
    return "SpaceAfter=No" not in map(str.strip, misc.split("|"))


def _misc_value(items: str, key: str) -> str | None:
    for item in items.split("|"):
        name, _, value = item.partition("=")
        if name == key:
            return re.sub(r"\\[\\ps]", lambda match: _UNESCAPES[match[0]], value)
    return None


def _stale_graphs(batch: Batch, parts: Collection[str]) -> Flags | None:
    """For each token, whether its sentence gets a new tree, which its DEPS would contradict."""
    if "head" not in parts or "deps" in parts:
        return None
    offsets, columns = batch.sentences.offsets, batch.sentences.columns
    if given_name("head") not in columns:
        return np.ones(offsets[-1], bool)
    blank = (_given(batch, "head").ids == MISSING) | (_given(batch, "deprel").ids == MISSING)
    return np.logical_or.reduceat(blank, offsets[:-1]).repeat(np.diff(offsets))


def _without_empty_nodes(written: U8, batch: Batch, stale: Flags) -> U8:
    """Empty nodes are a part of the graph in DEPS, and are not valid without it."""
    nodes = list(_EMPTY_NODE.finditer(batch.chunk.text))
    if not nodes or not len(stale):
        return written
    # Node 0.1 comes before the first word of its sentence, and any other after a word.
    words = [np.searchsorted(batch.starts[0], node.start()) - (node[1] != b"0") for node in nodes]
    is_stale = iter(stale.take(words, mode="clip").tolist())
    text = _EMPTY_NODE.sub(lambda node: b"" if next(is_stale) else node[0], written.tobytes())
    return np.frombuffer(text, np.uint8)


def _outdated_extras(batch: Batch, places: Collection[str]) -> Flags | None:
    """For each token, whether an earlier model's confidence and the like no longer hold.

    They stay where this model only fills a blank, as a lemmatiser does after a tagger. None if
    the chunk has none.
    """
    if not any(f"{key}=".encode() in batch.chunk.text for key in _EXTRA_KEYS):
        return None
    outdated = np.full(batch.sentences.n_tokens, not {"upos", *_EXTRA_KEYS}.isdisjoint(places))
    for place in places:
        outdated |= without(read_place(batch, place), "_").ids != MISSING
    return outdated


def _misc_edits(batch: Batch, values: dict[str, Column], outdated: Flags | None) -> Iterator[Edit]:
    """Add `Key=value` items to MISC, in place of any with the same keys, and of outdated extras."""

    def rest_of(items: str, keeps_extras: bool) -> str:
        kept = [
            item
            for item in items.split("|")
            if item.partition("=")[0] not in values and (keeps_extras or not _EXTRA.fullmatch(item))
        ]
        if not values:
            return "|".join(kept) if kept else "_"
        return "" if kept == ["_"] else "".join(f"{item}|" for item in kept)

    ids, types = _field(batch, "misc")
    rests = [rest_of(items, keeps_extras=True) for items in types.tolist()]
    if outdated is not None:
        rests += [rest_of(items, keeps_extras=False) for items in types.tolist()]
        ids = np.where(outdated, ids + types.size, ids)
    ends = batch.ends[_MISC]
    yield Edit(batch.starts[_MISC], ends, Column(ids, Symbols.of(rests)))
    yield from (Edit(ends, ends, column, prefix) for prefix, column in misc_items(values))


FORMAT = Format(
    name="conllu",
    reader=Conllu,
    endings=(".conllu",),
    recognises=_recognises,
    write=write,
    has_named_fields=True,
    has_spacing=True,
)
