"""Write several layers of annotation together, as columns or as JSON Lines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import U8, Array
from mbtag.base.cells import column_of_strings, concatenate_ranges, constant, join_to_bytes
from mbtag.base.notations import Notation
from mbtag.base.sentences import Sentences
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.formulas import guarded

# Bytes that may start a character that needs escaping. The last three start U+0085, U+2028, U+FFFE.
_SUSPECT = np.isin(np.arange(256), [*range(0x20), *b'"&<>\\\xc2\xe2\xef'])
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class Layer(NamedTuple):
    name: str  # letters, digits and underscores
    notation: Notation
    labels: Column


def write_columns(sentences: Sentences, layers: Sequence[Layer]) -> U8:
    ends = _marked(sentences.n_tokens, sentences.offsets[1:] - 1, "\n", "\n\n")
    fields = [("\t", guarded(layer.labels, is_sheet=False)) for layer in layers]
    return join_to_strings(
        [("", guarded(sentences.words, is_sheet=False)), *fields, ("", ends)]
    ).data


def write_json_lines(sentences: Sentences, layers: Sequence[Layer]) -> U8:
    """An object for each sentence, with a list for each layer. A missing label is null."""
    starts, parts, before = sentences.offsets[:-1], [], "{"
    commas = _marked(sentences.n_tokens, starts, ",", "")
    for name, notation, labels in [Layer("words", "tags", sentences.words), *layers]:
        values = json_strings(labels)
        if notation == "sentences":
            parts.append((f'{before}"{name}":', Column(values.ids[starts], values.types)))
            before = ","
        else:
            items = join_to_strings([("", commas), ("", values)])
            parts.append((f'{before}"{name}":[', concatenate_ranges(items, sentences.offsets)))
            before = "],"
    return join_to_bytes([*parts, (before[:-1], constant("}\n", len(starts)))])


def json_strings(column: Column) -> Column:
    """The values in quotes, and null for MISSING."""
    return framed(escaped(column, _json_escape), '"', '"', "null")


def escaped(column: Column, escape: Callable[[str], str]) -> Column:
    """The column with `escape` applied to the few types that can need it."""
    types = column.types
    return Column(column.ids, types.changed(types.holding(_SUSPECT[types.data]), escape))


def framed(column: Column, before: str, after: str, missing: str) -> Column:
    """The column with each value between two strings, and another string for MISSING."""
    each, ends = column_of_strings(column.types), constant(after, column.types.size)
    types = Symbols.concatenate(
        [Symbols.of([missing]), join_to_strings([(before, each), ("", ends)])]
    )
    return Column(column.ids - np.int32(MISSING), types)


def _marked(n_items: int, marked: Array, usual: str, special: str) -> Column:
    ids = np.zeros(n_items, np.int32)
    ids[marked] = 1
    return Column(ids, Symbols.of([usual, special]))


def _json_escape(text: str) -> str:
    import json

    # JSON allows these three, but some readers of lines would break at them.
    return json.dumps(text, ensure_ascii=False)[1:-1].translate(_LINE_ENDS)
