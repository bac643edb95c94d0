"""The text of some markup without its tags, and the way back from that text to the markup."""

import re
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, ranges
from mbtag.base.errors import DataError
from mbtag.base.symbols import Symbols, gather
from mbtag.corpus.batches import LONGEST_LINE, NEWLINE, SPACE
from mbtag.corpus.formats.xml.elements import BLOCK, BREAK, GAP, LINE, Outline
from mbtag.corpus.formats.xml.entities import Entities
from mbtag.corpus.formats.xml.markup import CDATA, REFERENCE, Markup

# What a tag stands for in the text.
NOTHING, BLANK, PARAGRAPH = range(3)
_SEPARATORS = ("", " ", "\n\n")
_CLOSING_SIGNS = np.isin(np.arange(256), list(b".,;:!?)]"))
_HYPHEN = re.compile(r"(?<=\w)[-\xac\xad\u2010\u2e17]\Z")
_BLANKS = re.compile(r"[\t\n\r]")


class PlainText(NamedTuple):
    """Pieces 2i and 2i + 1 of `pieces` are what `items[i]` stands for, and the run after it."""

    markup: Markup
    items: I64
    pieces: Symbols

    @staticmethod
    def of(markup: Markup, items: I64, separators: I64, entities: Entities) -> "PlainText":
        """`separators` has what each of the items stands for, if it is a tag."""
        kinds = markup.items.kinds[items]
        spelled = np.flatnonzero((kinds == REFERENCE) | (kinds == CDATA))
        keys = 2 * markup.names.ids[items[spelled]] + (kinds[spelled] == CDATA)
        keys, key_ids = np.unique(keys, return_inverse=True)
        names = markup.names.types.take(keys // 2).tolist()
        texts = (
            _BLANKS.sub(" ", name if key % 2 else entities.text_of(name))
            for key, name in zip(keys.tolist(), names, strict=True)
        )
        extras, ids = Symbols.of([*_SEPARATORS, *texts]), separators.copy()
        ids[spelled] = len(_SEPARATORS) + key_ids
        edges = len(markup.data) + extras.offsets
        if np.diff(edges)[ids].sum() > LONGEST_LINE:
            raise DataError("the entities stand for over 16 MiB of text; write it in their place")
        starts = np.column_stack([edges[ids], markup.items.ends[items]]).ravel()
        ends = np.column_stack([edges[ids + 1], markup.run_ends()[items]]).ravel()
        pool = np.concatenate([np.maximum(markup.data, SPACE), extras.data])
        return PlainText(markup, items, gather(pool, starts, ends))

    def piece_at(self, places: I64) -> I64:
        return np.searchsorted(self.pieces.offsets, places, side="right") - 1

    def starts_in_markup(self, places: I64, pieces: I64) -> I64:
        """A place within a reference or a CDATA section becomes the start of the whole."""
        items, table = self.items[pieces >> 1], self.markup.items
        in_run = table.ends[items] + places - self.pieces.offsets[pieces]
        return np.where(pieces & 1, in_run, table.starts[items])

    def ends_in_markup(self, places: I64, pieces: I64) -> I64:
        within = np.where(pieces & 1, places - self.pieces.offsets[pieces], 0)
        return self.markup.items.ends[self.items[pieces >> 1]] + within

    def fragments(self, starts: I64, ends: I64) -> tuple[I64, I64, I64]:
        """Ranges of the text as ranges of the markup that hold no tag, and whose each is."""
        firsts = self.piece_at(starts)
        n_pieces = self.piece_at(ends - 1) - firsts + 1
        pieces, owners = ranges(firsts, n_pieces), np.arange(len(starts)).repeat(n_pieces)
        starts = np.maximum(starts[owners], self.pieces.offsets[pieces])
        ends = np.minimum(ends[owners], self.pieces.offsets[pieces + 1])
        # What lies between the two halves of a word may be a tag, or only indentation.
        doubtful = np.flatnonzero(n_pieces[owners] > 1)
        texts = gather(self.pieces.data, starts[doubtful], ends[doubtful])
        kept = np.ones(len(pieces), bool)
        kept[doubtful] = False
        kept[doubtful[texts.holding(texts.data > SPACE)]] = True
        pieces = pieces[kept]
        starts = self.starts_in_markup(starts[kept], pieces)
        return starts, self.ends_in_markup(ends[kept], pieces), owners[kept]


def running_text(outline: Outline, entities: Entities) -> PlainText:
    """What is read, with each paragraph on a line and a blank line after it."""
    markup, asides = outline.markup, outline.asides[outline.run_owners]
    items = outline.in_reading_order(np.flatnonzero(outline.run_is_read), asides)
    following = markup.data[np.minimum(markup.items.ends[items], len(markup.data) - 1)]
    # A note stands against the word before it, and often against a comma after it too.
    is_gap = outline.has(GAP)[items] & ~_CLOSING_SIGNS[following]
    separators = np.where(outline.has(LINE | BREAK)[items] | is_gap, BLANK, NOTHING)
    is_block = outline.has(BLOCK)[items] & (outline.asides[items] == asides[items])
    separators[is_block | (np.diff(asides[items], prepend=0) != 0)] = PARAGRAPH
    return PlainText.of(markup, items, separators, entities)


def word_breaks(text: PlainText, outline: Outline) -> Flags | None:
    """The bytes of hyphens and blanks where a line break divides a word. None if there are none.

    That is where it has `break="no"`, or stands between a hyphen and a small letter.
    """
    data: U8 = text.pieces.data
    numbers = np.flatnonzero((outline.has(BREAK) & ~outline.has(BLOCK))[text.items])
    if not len(numbers):
        return None
    solid = np.flatnonzero((data > SPACE) | (data == NEWLINE))
    after = np.searchsorted(solid, text.pieces.offsets[2 * numbers])
    inner = (after > 0) & (after < len(solid))
    items, starts, ends = (
        text.items[numbers[inner]],
        solid[after[inner] - 1] + 1,
        solid[after[inner]],
    )
    joins = text.markup.has_value(items, "break", ("no",))
    may_join = ~text.markup.has_value(items, "break", ("yes",))
    ends_hyphen = np.isin(data[starts - 1], list(b"-\xac\xad\x90\x97"))
    for i in np.flatnonzero(may_join & ends_hyphen).tolist():
        before = data[max(starts[i] - 8, 0) : starts[i]].tobytes().decode(errors="ignore")
        following = data[ends[i] : ends[i] + 4].tobytes().decode(errors="ignore")[:1]
        if (hyphen := _HYPHEN.search(before)) and (joins[i] or following.islower()):
            joins[i], starts[i] = True, starts[i] - len(hyphen[0].encode())
    if not joins.any():
        return None
    n_begun, n_ended = (np.bincount(at[joins], minlength=len(data)) for at in (starts, ends))
    return np.cumsum(n_begun - n_ended) > 0
