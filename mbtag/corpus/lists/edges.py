"""Edge lists: two nodes and perhaps a weight a line. If there are tabs, only tabs separate.

They have a kernel because `delimited.read_rows` takes about 30 times as long on them.
"""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, U8, I64x2
from mbtag.base.errors import DataError
from mbtag.base.files import PathLike
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus import headings
from mbtag.corpus.batches import NEWLINE, SPACE, TAB, Chunk, after_mark, stripped
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.formulas import guarded, unguarded
from mbtag.corpus.lists.sheets import SOURCE, TARGET, WEIGHT, as_plain_list
from mbtag.corpus.sources import Source, decode

_HEADING = re.compile(rb"(?:# [^\n]*\n)*")
_SAMPLE_SIZE = 1 << 14
_LARGEST = float(np.finfo(np.float32).max)


class Edges(NamedTuple):
    nodes: Symbols
    sources: I32
    targets: I32
    weights: F32


def read_edges(path: PathLike, encoding: str | None = None) -> Edges:
    """The edges of a file. Nodes are in NFC and in order of appearance. A missing weight is 1."""
    with closing(Source(path, encoding)) as source:
        text = source.read_all()
    text = text if b"\n" in text else text.replace(b"\r", b"\n")
    plain = decode(text, source.name).removeprefix("\ufeff")
    text = as_plain_list(plain, source.name, (SOURCE, TARGET, WEIGHT)).encode()
    start = next(_HEADING.finditer(text)).end()
    separator = TAB if text.find(b"\t", start) >= 0 else SPACE
    _refuse_unknown_header(text, start, chr(separator), source.name)
    parts = parallel_map(lambda chunk: _read(chunk, separator), _chunks(text, start, source.name))
    ends = Column.concatenate([Column.of([]), *(ends for ends, _ in parts)]).normalized()
    weights = np.concatenate([np.empty(0, np.float32), *(weights for _, weights in parts)])
    return Edges(ends.types, ends.ids[::2], ends.ids[1::2], weights)


def _refuse_unknown_header(text: bytes, start: int, separator: str, name: str) -> None:
    """`source` is a word too, so a name counts only if no other line has it."""
    lines = text[start : start + _SAMPLE_SIZE].decode(errors="ignore").split("\n")
    rows = [[cell.strip() for cell in line.split(separator) if cell.strip()] for line in lines]
    filled = list(filter(None, rows))
    if len(filled) < 2:
        return
    first, *others = filled
    nodes = {node for row in others for node in row[:2]}
    names = [cell for cell in first if cell not in nodes]
    n_known = sum(headings.find(names, kind) is not None for kind in (SOURCE, TARGET, WEIGHT))
    seconds = [row[1] for row in filled if len(row) > 1]
    is_number = [not math.isnan(_number(cell)) for cell in seconds]
    is_above_numbers = len(seconds) > 2 and all(is_number[1:]) and not is_number[0]
    if n_known > 1 or is_above_numbers or {"Source", "Target"}.intersection(names):
        raise DataError(
            f"{', '.join(first)[:60]!r} seems to be a header, but lacks source or target; give "
            "the two columns of nodes those names, or if it is an edge, move it further down",
            name,
            1 + text.count(b"\n", 0, start) + rows.index(first),
        )


def _chunks(text: bytes, start: int, name: str) -> Iterator[Chunk]:
    line = 1 + text.count(b"\n", 0, start)
    while start < len(text):
        end = text.find(b"\n", start + 4 * CHUNK_SIZE) + 1 or len(text)
        n_lines = int(np.count_nonzero(np.frombuffer(text, np.uint8)[start:end] == NEWLINE))
        yield Chunk(text[start:end], name, line, n_lines)
        start, line = end, line + n_lines


def _read(chunk: Chunk, separator: int) -> tuple[Column, F32]:
    nodes = np.empty((2, 2 * chunk.n_lines + 2), np.int64)
    numbers = np.empty((2, chunk.n_lines + 1), np.int64)
    n_edges = _scan(chunk.data, separator, nodes, numbers)
    if n_edges < 0:
        line = chunk.text[~n_edges:].split(b"\n", 1)[0].decode().rstrip("\r")
        message = f"expected two nodes and perhaps a weight, with tabs between, found {line[:60]!r}"
        raise chunk.error(message, ~n_edges)
    weights = chunk.column(numbers[0, :n_edges], numbers[1, :n_edges])
    values = np.array([*map(_number, weights.types.tolist()), 1.0])
    if len(wrong := np.flatnonzero(~((values >= 0) & (values <= _LARGEST)))):
        found = weights.types.at(wrong[0])[:40]
        raise chunk.error(
            f"expected a weight of 0 or more, such as 1.5, found {found!r}; "
            "call the columns of a header source, target and weight, or start it with '# '",
            numbers[0, np.argmax(weights.ids == wrong[0])],
        )
    ends = chunk.column(nodes[0, : 2 * n_edges], nodes[1, : 2 * n_edges])
    return unguarded(ends, is_sheet=False), values.astype(np.float32)[weights.ids]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


@kernel
def _scan(data: U8, separator: int, nodes: I64x2, numbers: I64x2) -> int:
    """Find the fields of each line. Returns the number of edges, or ~ the start of a faulty line.

    Row 0 of `nodes` [2, 2 * edge + side] and `numbers` [2, edge] gets starts, and row 1 ends.
    The start of a missing weight is MISSING.
    """
    n_edges = at = 0
    while at < len(data):
        line, n_fields = at, 0
        at = after_mark(data, at)
        numbers[0, n_edges] = MISSING
        is_last = has_gap = False
        while not is_last:
            start = at
            while at < len(data) and (data[unsigned(at)] != separator) & (
                data[unsigned(at)] != NEWLINE
            ):
                at += 1
            end, is_last = at, at == len(data) or data[at] == NEWLINE
            at += 1
            start, end = stripped(data, start, end)
            if end == start:
                has_gap = separator == TAB
            elif has_gap or n_fields == 3:
                return ~line
            elif n_fields == 2:
                numbers[0, n_edges], numbers[1, n_edges], n_fields = start, end, 3
            else:
                nodes[0, 2 * n_edges + n_fields], nodes[1, 2 * n_edges + n_fields] = start, end
                n_fields += 1
        if n_fields == 1:
            return ~line
        if n_fields > 0:
            n_edges += 1
    return n_edges


def edge_lines(edges: Edges) -> Iterator[U8]:
    """The edges as tab-separated text, in pieces. Weights keep four decimals, or two above 1."""
    nodes = guarded(Column(edges.sources, edges.nodes), is_sheet=False).types
    for some in slices(len(edges.weights), 1 << 20):
        exact = edges.weights[some].astype(np.float64)
        values, ids = np.unique(
            np.where(exact > 1, exact.round(2), exact.round(4)), return_inverse=True
        )
        weights = Column(ids.astype(np.int32), Symbols.of(f"{v:.12g}\n" for v in values.tolist()))
        sources, targets = (Column(ids[some], nodes) for ids in (edges.sources, edges.targets))
        yield join_to_strings([("", sources), ("\t", targets), ("\t", weights)]).data
