"""Draw a dependency tree as arcs over its words, in the terminal or as SVG. Arcs may cross."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from mbtag.base.overwriting import DRAWING_MARK
from mbtag.corpus.xml_text import escape
from mbtag.workbench.concordance import visible

Tree = Sequence[dict[str, Any]]  # for each word: `word`, `head` from 1, `relation`, `confidence`

MAX_WORDS = 300  # that a person can take in

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_BOXES = " │││─┘┐┤─└┌├─┴┬┼"  # by the sum of the directions in which lines leave a cell
_LETTER, _STOREY, _MARGIN = 8, 26, 16  # pixels


def storeys(tree: Tree) -> list[int]:
    """For each word, the height of its arc: above the shorter ones it touches, or 0 for a root."""
    heights, highest = [0] * len(tree), [0] * len(tree)  # the latter over each word
    arcs = [(i, word["head"] - 1) for i, word in enumerate(tree) if word["head"]]
    for i, head in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        start, end = sorted((i, head))
        heights[i] = max(highest[start : end + 1]) + 1
        highest[start : end + 1] = [heights[i]] * (end + 1 - start)
    return heights


def as_lines(tree: Tree, marked: Sequence[int] = ()) -> Iterator[str]:
    """A word on each line, with an arrow from its head. `marked` words are pointed out."""
    heights = storeys(tree)
    width = 2 * max(heights)
    cells = [[0] * width for _ in tree]
    for i, height in enumerate(heights):
        if height:
            column, (start, end) = width - 2 * height, sorted((i, tree[i]["head"] - 1))
            for row in range(start, end):
                cells[row][column] |= _DOWN
                cells[row + 1][column] |= _UP
            for row in (start, end):
                cells[row][column] |= _RIGHT
                for inner in range(column + 1, width):
                    cells[row][inner] |= _LEFT | _RIGHT
    words = [visible(word["word"]) for word in tree]
    relations = [visible(word["relation"]) for word in tree]
    longest, n_digits = max(map(_width, words)), len(str(len(tree)))
    for i, word in enumerate(tree):
        arcs = "".join(_BOXES[cell] for cell in cells[i]) + (">" if word["head"] else " ")
        padded = words[i] + " " * (longest - _width(words[i]))
        named = f"{relations[i]:{max(map(len, relations))}} {word['head']:{n_digits}}"
        line = f"{arcs} {i + 1:{n_digits}} {padded}  {named}  {word['confidence']:4.0%}"
        yield line + ("  <--" if i + 1 in marked else "")


def as_svg(tree: Tree, marked: Sequence[int] = ()) -> str:
    """The words in a row. The arcs to `marked` words are in colour."""
    heights, words = storeys(tree), [visible(word["word"]) for word in tree]
    relations = [visible(word["relation"]) for word in tree]
    # Any relation must fit on an arc between neighbours.
    least, edge, centres = max(map(_width, relations)) + 1, _MARGIN, []
    for form in words:
        size = _LETTER * max(_width(form) + 2, least)
        centres.append(edge + size // 2)
        edge += size
    floor = _MARGIN + _STOREY * (max(heights) + 1)
    arcs, labels = [], []
    for i, word in enumerate(tree):
        colour, x = "#c2410c" if i + 1 in marked else "#444", centres[i]
        if word["head"]:
            # A head's longer arcs leave it nearer its middle, so that they need not cross there.
            origin, top = centres[word["head"] - 1], floor - _STOREY * heights[i]
            origin += max(18 - 3 * heights[i], 4) * (1 if x > origin else -1)
            path, middle = f"M{origin} {floor}V{top}H{x}V{floor}", (origin + x) // 2
        else:
            top, middle = _MARGIN, x
            path = f"M{x} {top}V{floor}"
        arcs.append(f'<path d="{path}" fill="none" stroke="{colour}" stroke-linejoin="round"/>')
        arcs.append(f'<path d="M{x} {floor}l-4 -8h8z" fill="{colour}"/>')
        style = f'font-size="12" fill="{colour}"'
        labels.append(f'<text x="{middle}" y="{top - 4}" {style}>{escape(relations[i])}</text>')
        labels.append(f'<text x="{x}" y="{floor + 18}">{escape(words[i])}</text>')
    size_of_all = f'width="{edge + _MARGIN}" height="{floor + 18 + _MARGIN}"'
    font = 'font-family="sans-serif" font-size="14" text-anchor="middle"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size_of_all} {font}>'
    background = f'<rect {size_of_all} fill="white"/>'
    return "\n".join([DRAWING_MARK, opening, background, *arcs, *labels, "</svg>\n"])


def _width(text: str) -> int:
    """In the cells of a terminal."""
    visible_letters = (
        letter for letter in text if unicodedata.category(letter) not in ("Mn", "Cf")
    )
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible_letters)
