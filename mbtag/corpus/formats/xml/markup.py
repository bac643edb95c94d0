"""Where the tags of some XML are, as arrays.

Expat checks that the document is well formed (see `stream.py`). It could tell these places too,
but only by a call to Python for each tag, which would cost more than tagging does.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, I64x2
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Column, Symbols, intern
from mbtag.corpus.batches import SPACE

START, EMPTY, END, REFERENCE, CDATA, OTHER = range(6)  # kinds of item
MAX_DEPTH = 1000

_LESS, _GREATER, _SLASH, _BANG, _QUESTION, _DASH = b"<>/!?-"
_AMPERSAND, _SEMICOLON, _EQUALS, _QUOTE, _APOSTROPHE, _OPEN, _CLOSE = b"&;=\"'[]"
_LOWER_CASE = 0x20  # the bit that makes an ASCII letter small


class Items(NamedTuple):
    """Tags, references, comments and the like, in order. Item 0 stands for the document.

    Character data is what lies between them: *run* i is that after item i.
    """

    kinds: U8
    starts: I64
    ends: I64
    name_ends: I64
    parents: I64  # the start tag of the enclosing element; of an end tag, its own start tag
    closers: I64  # the item that ends the element, or else the item itself; -1 if still open
    first_attributes: I64  # [item + 1]
    attributes: I64x2  # rows of where a name starts and ends, and where its value does


class Markup(NamedTuple):
    """Some well-formed XML, after start tags that stand for the elements open before it."""

    data: U8
    n_inherited_bytes: int
    items: Items
    names: Column  # of an element, of an entity, or the text of a CDATA section

    @staticmethod
    def of(text: bytes, inherited: bytes) -> "tuple[Markup, bool]":
        """Up to any unfinished item at the end, and whether it stopped short at `MAX_DEPTH`."""
        data = np.frombuffer(inherited + text, np.uint8)
        # No item is shorter than three bytes. Pages that stay unused are never touched.
        room = len(data) // 3 + 2
        starts, ends, name_ends, parents, closers, firsts = np.empty((6, room + 1), np.int64)
        items = Items(
            kinds=np.empty(room, np.uint8),
            starts=starts,
            ends=ends,
            name_ends=name_ends,
            parents=parents,
            closers=closers,
            first_attributes=firsts,
            attributes=np.empty((room, 4), np.int64),
        )
        end = np.zeros(2, np.int64)
        items = _first_items(items, _scan(data, items, end))
        name_starts = items.starts + np.array([1, 1, 2, 1, len("<![CDATA["), 0])[items.kinds]
        name_starts[0] = 0
        names = intern(data, name_starts, items.name_ends)
        return Markup(data[: end[0]], len(inherited), items, names), bool(end[1])

    @property
    def size(self) -> int:
        return len(self.items.kinds)

    def before(self, end: int) -> "Markup":
        """The part before a byte that lies in no item."""
        n_items = int(np.searchsorted(self.items.ends, end, side="right"))
        items = _first_items(self.items, n_items)
        items = items._replace(closers=np.where(items.closers < n_items, items.closers, -1))
        names = Column(self.names.ids[:n_items], self.names.types)
        return Markup(self.data[:end], self.n_inherited_bytes, items, names)

    def open_tags(self) -> bytes:
        """Bare start tags for the elements that are still open at the end."""
        still_open = np.flatnonzero(self.items.closers < 0)[1:]
        names = self.names.types.take(self.names.ids[still_open]).tolist()
        return "".join(f"<{name}>" for name in names).encode()

    def run_ends(self) -> I64:
        return np.append(self.items.starts[1:], len(self.data))

    def run_owners(self) -> I64:
        """For each run, the start tag of the element that it stands in."""
        kinds, parents = self.items.kinds, self.items.parents
        outer = np.where(kinds == END, parents[parents], parents)
        return np.where(kinds == START, np.arange(self.size), outer)

    def nearest(self, flags: Flags) -> I64:
        """For each item, the innermost flagged element that it is or is part of, or else 0."""
        found = np.zeros(self.size, np.int64)
        if flags.any():
            _nearest(self.items.parents, flags & (self.items.kinds <= EMPTY), found)
        return found

    def find_attribute(self, elements: I64, name: str) -> I64:
        """For each element, the row of its attribute of that name in any case, or -1."""
        rows = np.empty(len(elements), np.int64)
        code = np.frombuffer(name.encode(), np.uint8)
        _find_attribute(self.data, self.items, elements, code, rows)
        return rows

    def attribute(self, elements: I64, name: str) -> Column:
        """The values as they are written. An element without the attribute has MISSING."""
        rows, table = self.find_attribute(elements, name), self.items.attributes
        if rows.max(initial=-1) < 0:
            return Column(rows.astype(np.int32), Symbols.of([]))
        return intern(self.data, np.where(rows < 0, -1, table[rows, 2]), table[rows, 3])

    def has_value(self, elements: I64, name: str, values: tuple[str, ...]) -> Flags:
        found, wanted = self.attribute(elements, name), set(values)
        return np.array([*(value in wanted for value in found.types.tolist()), False])[found.ids]

    def attribute_names(self, elements: I64) -> list[str]:
        counts = np.diff(self.items.first_attributes)
        chosen = np.zeros(self.size, bool)
        chosen[elements] = True
        rows = self.items.attributes[:-1][chosen.repeat(counts)]
        return intern(self.data, rows[:, 0].copy(), rows[:, 1].copy()).types.tolist()

    def spelling(self, start: int, end: int) -> str:
        return self.data[start:end].tobytes().decode()


def _first_items(items: Items, n_items: int) -> Items:
    """The table of attributes keeps a spare row, so that row -1 is always there."""
    *by_item, firsts, attributes = items
    kinds, starts, ends, name_ends, parents, closers = (array[:n_items] for array in by_item)
    firsts, attributes = firsts[: n_items + 1], attributes[: firsts[n_items] + 1]
    return Items(kinds, starts, ends, name_ends, parents, closers, firsts, attributes)


def _find(data: U8, at: int, byte: int, other: int) -> int:
    """The first of two bytes from `at` on, or the end of the data."""
    while at < len(data) and data[unsigned(at)] != byte and data[unsigned(at)] != other:
        at += 1
    return at


def _find_closing(data: U8, at: int, sign: int, n_signs: int) -> int:
    """The `>` of `?>`, `-->` or `]]>`, whose sign comes once or twice."""
    at = _find(data, at + n_signs, _GREATER, _GREATER)
    while at < len(data) and not (data[at - 1] == sign and data[at - n_signs] == sign):
        at = _find(data, at + 1, _GREATER, _GREATER)
    return at


def _declaration_end(data: U8, at: int) -> int:
    """A DOCTYPE ends at its `[`, so that the declarations within it are items of their own."""
    while at < len(data) and data[at] != _GREATER and data[at] != _OPEN:
        if data[at] == _QUOTE or data[at] == _APOSTROPHE:
            at = _find(data, at + 1, data[at], data[at])
        at += 1
    return at


def _name_end(data: U8, at: int) -> int:
    while at < len(data):
        byte = data[unsigned(at)]
        if byte <= SPACE or byte == _GREATER or byte == _SLASH or byte == _EQUALS:
            break
        at += 1
    return at


def _read_attributes(data: U8, at: int, table: I64x2, row: int) -> tuple[int, int]:
    """Store a tag's attributes from `row` on. Returns where its `>` is, and the next free row."""
    while at < len(data) and data[unsigned(at)] != _GREATER:
        if data[unsigned(at)] > SPACE and data[unsigned(at)] != _SLASH:
            name_end = _name_end(data, at)
            quote = _find(data, name_end, _QUOTE, _APOSTROPHE)
            if quote >= len(data):
                return quote, row
            end = _find(data, quote + 1, data[quote], data[quote])
            table[row, 0], table[row, 1] = at, name_end
            table[row, 2], table[row, 3] = quote + 1, end
            at, row = end, row + 1
        at += 1
    return at, row


@kernel
def _scan(data: U8, items: Items, end: I64) -> int:
    """Fill `items`, and return their number.

    `end[0]` gets the byte where the scan stopped, and `end[1]` is 1 if nesting was too deep there.
    """
    items.kinds[0], items.closers[0] = START, -1
    items.starts[0] = items.ends[0] = items.name_ends[0] = items.parents[0] = 0
    items.first_attributes[0] = items.first_attributes[1] = 0
    n_items, inside, depth = 1, 0, 0
    at = _find(data, 0, _LESS, _AMPERSAND)
    while at + 2 < len(data):
        row, second, name_end = items.first_attributes[n_items], data[at + 1], at
        if data[at] == _AMPERSAND:
            kind = REFERENCE
            last = name_end = _find(data, at + 2, _SEMICOLON, _SEMICOLON)
        elif second == _QUESTION:
            kind, last = OTHER, _find_closing(data, at + 2, _QUESTION, 1)
        elif second == _BANG and data[at + 2] == _DASH:
            kind, last = OTHER, _find_closing(data, at + 4, _DASH, 2)
        elif second == _BANG and data[at + 2] == _OPEN:
            kind, last = CDATA, _find_closing(data, at + 9, _CLOSE, 2)
            name_end = last - 2
        elif second == _BANG:
            kind, last = OTHER, _declaration_end(data, at)
        else:
            name_end = _name_end(data, at + 2)
            last, row = _read_attributes(data, name_end, items.attributes, row)
            kind = END if second == _SLASH else START
            if last < len(data) and data[last - 1] == _SLASH:
                kind = EMPTY
        if last >= len(data):
            break
        if kind == START and depth == MAX_DEPTH:
            end[1] = 1
            break
        items.kinds[n_items], items.starts[n_items], items.ends[n_items] = kind, at, last + 1
        items.name_ends[n_items], items.first_attributes[n_items + 1] = name_end, row
        items.parents[n_items], items.closers[n_items] = inside, n_items
        if kind == START:
            items.closers[n_items], inside, depth = -1, n_items, depth + 1
        elif kind == END and inside > 0:
            items.closers[inside], inside, depth = n_items, items.parents[inside], depth - 1
        n_items += 1
        at = _find(data, last + 1, _LESS, _AMPERSAND)
    end[0] = at
    return n_items


@kernel
def _nearest(parents: I64, flags: Flags, found: I64) -> None:
    """Set `found` [item] to the item if it is flagged, or else to what its parent found."""
    for item in range(1, len(parents)):
        found[item] = item if flags[item] else found[unsigned(parents[item])]


@kernel
def _find_attribute(data: U8, items: Items, elements: I64, name: U8, rows: I64) -> None:
    """Set `rows[i]` to the row in `items.attributes` that `elements[i]` has for `name`, or -1."""
    for i in range(len(elements)):
        rows[i] = -1
        element = elements[i]
        for row in range(items.first_attributes[element], items.first_attributes[element + 1]):
            start = items.attributes[row, 0]
            if items.attributes[row, 1] - start == len(name):
                n = 0
                while n < len(name) and data[start + n] | _LOWER_CASE == name[n] | _LOWER_CASE:
                    n += 1
                if n == len(name):
                    rows[i] = row
                    break
