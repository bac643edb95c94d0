"""Keep a spreadsheet from running a cell such as `=1+1`."""

import re

_FORMULA = re.compile(r"(?![+-][0-9]+(?:[.,][0-9]+)?\Z)[=+\-@\t\r].", re.DOTALL)


def as_text(value: str) -> str:
    """With an apostrophe in front, if it would be taken for a formula."""
    return f"'{value}" if _FORMULA.match(value) else value


def from_text(cell: str) -> str:
    """The value that `as_text` was given."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell
