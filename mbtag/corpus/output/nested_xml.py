"""Write layers of annotation as XML: words inside spans inside sentences.

A span that outlasts the one it began in is cut into parts, marked I, M and F as in TEI.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2, offsets_of, owners_of
from mbtag.base.cells import concatenate_ranges, constant, join_columns
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.output.layers import Layer, escaped, framed
from mbtag.corpus.xml_text import escape

HEAD = b'<?xml version="1.0" encoding="UTF-8"?>\n<text>\n'
TAIL = b"</text>\n"

_NOT_OF_WORDS = ("sentences", "chunks", "brackets")
_PARTS = Symbols.of([">", ' part="I">', ' part="F">', ' part="M">'])


class Elements(NamedTuple):
    """Spans of tokens, none of which leaves its sentence."""

    firsts: I64
    lasts: I64
    start_tags: Column  # without the closing ">"
    end_tag: str


def write_xml(sentences: Sentences, layers: Sequence[Layer], spans: Sequence[Elements]) -> U8:
    """A line for each sentence. Of two spans with the same tokens, the earlier is outside."""
    starts, n_tokens = sentences.offsets[:-1], sentences.n_tokens
    about = [
        layer._replace(labels=layer.labels.take(starts))
        for layer in layers
        if layer.notation == "sentences"
    ]
    lines = Elements(
        starts, sentences.offsets[1:] - 1, start_tags("s", about, len(starts)), "</s>\n"
    )
    opening, closing = _tags([lines, *spans], n_tokens)
    words = framed(escaped(sentences.words, escape), ">", "</w>", "")
    spaces = np.ones(n_tokens, np.int32)
    spaces[starts] = 0
    parts = [
        Column(spaces, Symbols.of(["", " "])),
        opening,
        constant("<w", n_tokens),
        *(_attribute(layer) for layer in layers if layer.notation not in _NOT_OF_WORDS),
        words,
        closing,
    ]
    return join_to_strings([("", part) for part in parts]).data


def start_tags(name: str, attributes: Sequence[Layer], n_elements: int) -> Column:
    parts = constant(f"<{name}", n_elements), *map(_attribute, attributes)
    return join_columns([("", part) for part in parts])


def _attribute(layer: Layer) -> Column:
    return framed(escaped(layer.labels, escape), f' {layer.name}="', '"', "")


def _tags(layers: Sequence[Elements], n_tokens: int) -> tuple[Column, Column]:
    """For each token, the start tags before it and the end tags after it."""
    firsts, lasts = (np.concatenate([layer[i] for layer in layers]) for i in (0, 1))
    spans, begins, ends = _nested(firsts, lasts, n_tokens).T
    parts = (ends < lasts[spans]) + 2 * (begins > firsts[spans])
    tags = Column.concatenate([layer.start_tags for layer in layers])
    opening = join_to_strings(
        [("", tags.take(spans)), ("", Column(parts.astype(np.int32), _PARTS))]
    )
    inner_first = np.argsort(ends[::-1], kind="stable")
    kinds = owners_of(offsets_of([len(layer.firsts) for layer in layers]))
    closing = Symbols.of(layer.end_tag for layer in layers).take(kinds[spans[::-1][inner_first]])
    return (
        concatenate_ranges(opening, offsets_of(np.bincount(begins, minlength=n_tokens))),
        concatenate_ranges(closing, offsets_of(np.bincount(ends, minlength=n_tokens))),
    )


def _nested(firsts: I64, lasts: I64, n_tokens: int) -> I64x2:
    """Rows of a span and the first and last token of a part of it, in the order of opening."""
    order, max_parts = np.argsort(firsts, kind="stable"), 2 * len(firsts)
    stack = np.empty((len(firsts), 2), np.int64)
    while True:
        parts = np.empty((max_parts, 3), np.int64)
        if (n_parts := _nest(firsts, lasts, order, n_tokens, stack, parts)) >= 0:
            return parts[:n_parts]
        max_parts *= 4


@kernel
def _nest(firsts: I64, lasts: I64, order: I64, n_tokens: int, stack: I64x2, parts: I64x2) -> int:
    """Cut spans into parts that nest. Returns the number of parts, or -1 if `parts` is too small.

    `firsts` and `lasts` [span] are tokens, and `order` sorts the spans by `firsts`. Each row of
    `parts` gets a span and two tokens. `stack` is scratch: each open span and its part.
    """
    depth = n_begun = n_parts = 0
    for token in range(n_tokens + 1):
        low = 0
        while low < depth and lasts[stack[low, 0]] >= token:
            low += 1
        # An ended span closes all inside it. Those that go on are opened again, with the new ones.
        top, depth = depth, low
        for i in range(low, top):
            parts[stack[i, 1], 2] = token - 1
            if lasts[stack[i, 0]] >= token:
                stack[depth, 0] = stack[i, 0]
                depth += 1
        while n_begun < len(order) and firsts[order[n_begun]] == token:
            stack[depth, 0] = order[n_begun]
            depth, n_begun = depth + 1, n_begun + 1
        for i in range(low + 1, depth):
            span, at = stack[i, 0], i
            while at > low and lasts[stack[at - 1, 0]] < lasts[span]:
                stack[at, 0] = stack[at - 1, 0]
                at -= 1
            stack[at, 0] = span
        if n_parts + depth - low > len(parts):
            return -1
        for i in range(low, depth):
            parts[n_parts, 0], parts[n_parts, 1], stack[i, 1] = stack[i, 0], token, n_parts
            n_parts += 1
    return n_parts
