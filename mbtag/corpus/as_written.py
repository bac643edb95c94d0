"""What CoNLL-U must say in MISC, so that the prose that it came from can be rebuilt exactly.

The keys are UDPipe's: SpacesAfter, SpacesBefore, SpacesInToken and TokenRange.
"""

import unicodedata

import numpy as np

from mbtag.base.arrays import I64, U8, Flags
from mbtag.base.cells import column_of_strings, join_columns
from mbtag.base.symbols import Column, Symbols, gather, intern
from mbtag.corpus.batches import NEWLINE, SPACE, Batch
from mbtag.corpus.spacing import Tokens

_ESCAPES = {" ": "\\s", "\t": "\\t", "\r": "\\r", "\n": "\\n", "|": "\\p", "\\": "\\\\"}
_FIRST_COMBINING = "\u0300"


def token_spans(batch: Batch, tokens: Tokens) -> tuple[I64, I64]:
    """Where each token starts and ends in the chunk, in bytes."""
    return batch.starts[0, tokens.words[:-1]], batch.ends[0, tokens.words[:-1]]


def character_offsets(data: U8, places: I64) -> I64:
    """The number of characters before each of these bytes."""
    return places - np.searchsorted(np.flatnonzero(data & 0xC0 == 0x80), places)


def spacing_items(batch: Batch, tokens: Tokens, forms: Column) -> Column:
    """For each token, the items of MISC, each with `|` after it. `forms` are for the output."""
    chunk, data = batch.chunk, batch.chunk.data
    starts, ends = token_spans(batch, tokens)
    # The indent of a sentence is its own, since the one before may have been answered already.
    fronts, firsts = starts.copy(), np.flatnonzero(tokens.opens | _opens_sentence(batch, tokens))
    line_ends = np.append(-1, np.flatnonzero(data == NEWLINE))
    line_starts = line_ends[np.searchsorted(line_ends, starts[firsts]) - 1] + 1
    fronts[firsts] = np.where(line_starts > ends[firsts - 1], line_starts, starts[firsts])
    fronts[0] = 0
    gaps = intern(data, ends, np.append(fronts[1:], len(data)))
    after = [_after(gap, spaced) for gap in gaps.types.tolist() for spaced in (False, True)]
    after_ids = 2 * gaps.ids + tokens.spaced
    if chunk.shares_output and ends[-1] == len(data):  # UD forbids SpaceAfter=No before a document
        after_ids[-1] = len(after)
        after.append("SpacesAfter=|")
    items = Column(after_ids.astype(np.int32), Symbols.of(after))
    indented = np.flatnonzero(fronts < starts)
    items = _adding(
        items, indented, "SpacesBefore", intern(data, fronts[indented], starts[indented])
    )
    altered, written = _altered(data, starts, ends, tokens.forms, forms)
    items = _adding(items, altered, "SpacesInToken", written)
    if chunk.first_character is None:
        return items
    first, last = (chunk.first_character + character_offsets(data, edge) for edge in (starts, ends))
    return join_columns(
        [("", items), ("TokenRange=", _digits(first, ":")), ("", _digits(last, "|"))]
    )


def _opens_sentence(batch: Batch, tokens: Tokens) -> Flags:
    return np.roll(batch.ends_sentence(), 1)[tokens.words[:-1]]


def _after(gap: str, spaced: bool) -> str:
    if not gap:
        return "SpaceAfter=No|"
    if gap == " " and spaced:
        return ""
    return ("" if spaced else "SpaceAfter=No|") + f"SpacesAfter={_escaped(gap)}|"


def _altered(data: U8, starts: I64, ends: I64, read: Column, forms: Column) -> tuple[I64, Column]:
    """The tokens whose form is not what the file has, and what it has."""
    suspect = ends - starts != np.diff(forms.types.offsets)[forms.ids]
    odd_types = np.zeros(read.types.size, bool)
    odd_types[read.types.holding(read.types.data == SPACE)] = True
    if forms.types is not read.types:  # some were not in NFC
        odd_types[:] = True
    tokens = np.flatnonzero(suspect | odd_types[read.ids])
    written = intern(data, starts[tokens], ends[tokens])
    both = Column.concatenate([written, forms.take(tokens)]).ids.reshape(2, -1)
    differs = both[0] != both[1]
    return tokens[differs], written.take(np.flatnonzero(differs))


def _adding(items: Column, tokens: I64, key: str, values: Column) -> Column:
    if not len(tokens):
        return items
    spelled = Column(values.ids, Symbols.of(map(_escaped, values.types.tolist())))
    ends = Column(np.zeros(len(tokens), np.int32), Symbols.of(["|"]))
    new = join_columns([("", items.take(tokens)), (f"{key}=", spelled), ("", ends)])
    ids = items.ids.copy()
    ids[tokens] = items.types.size + new.ids
    return Column(ids, Symbols.concatenate([items.types, new.types]))


def _escaped(text: str) -> str:
    """CoNLL-U must be in NFC, so in text that is not, the marks are escaped as well."""
    is_composed = unicodedata.is_normalized("NFC", text)

    def spelled(character: str) -> str:
        if character.isprintable() and (is_composed or character < _FIRST_COMBINING):
            return character
        code = ord(character)
        return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    return "".join(_ESCAPES.get(character) or spelled(character) for character in text)


def _digits(numbers: I64, ending: str) -> Column:
    """The numbers in decimal, with one character after each."""
    powers = 10 ** np.arange(len(str(numbers.max())))
    table = np.full((len(numbers), len(powers) + 1), ord(ending), np.uint8)
    table[:, :-1] = numbers[:, np.newaxis] // powers[::-1] % 10 + ord("0")
    ends = np.arange(1, len(numbers) + 1) * table.shape[1]
    sizes = np.maximum(np.searchsorted(powers, numbers, side="right"), 1) + 1
    return column_of_strings(gather(table.ravel(), ends - sizes, ends))
