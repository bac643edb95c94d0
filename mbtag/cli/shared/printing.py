"""Print a report, which is a dict in JSON's types, for people or for programs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click


def print_report(report: Mapping[str, Any], as_json: bool = False) -> None:
    """As text, a dict is an indented section and a list of dicts is a table."""
    if as_json:
        print_json(report)
    else:
        click.echo("\n".join(_lines(report)).strip("\n"))


def print_json(value: Any) -> None:
    import json

    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=lambda item: item.tolist()))


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows under their keys. Strings stay as they are, even if they look like numbers."""
    from tabulate import tabulate

    keys = list(dict.fromkeys(key for row in rows for key in row))
    numeric = [any(isinstance(row.get(key), int | float) for row in rows) for key in keys]
    return tabulate(
        [[_cell(row.get(key)) for key in keys] for row in rows],
        [key.replace("_", " ") for key in keys],
        disable_numparse=True,
        colalign=["right" if is_number else "left" for is_number in numeric] if rows else None,
    )


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value)) or "-"
    if isinstance(value, dict):
        return ", ".join(f"{key} {_cell(item)}" for key, item in value.items()) or "-"
    return str(value)


def _block(value: Any) -> list[str] | None:
    """The lines of a value that needs more than one."""
    if isinstance(value, dict) and value:
        return "\n".join(_lines(value)).strip("\n").split("\n")
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return table(value).split("\n")
    return value.strip("\n").split("\n") if isinstance(value, str) and "\n" in value else None


def _lines(report: Mapping[str, Any]) -> Iterator[str]:
    blocks = {key: _block(value) for key, value in report.items()}
    width = max((len(str(key)) for key in report if not blocks[key]), default=0)
    # Keys that are not our own, such as tags, must stay as they are.
    names = {key: key.replace("_", " ") if str(key).islower() else key for key in report}
    for key, value in report.items():
        if not blocks[key]:
            yield f"{names[key]!s:{width}}  {_cell(value)}"
    for key, block in blocks.items():
        if block:
            yield from ("", names[key], *(f"  {line}".rstrip() for line in block))
