"""The files that the workbench writes: pages, drawings and recipes."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike, replacing
from mbtag.base.overwriting import Kind, check_output
from mbtag.base.progress import notify
from mbtag.tagging.recipes import file_of


def check_outputs(
    outputs: Mapping[Kind, str | None],
    corpus: Iterable[PathLike],
    recipe: str | None,
    reading: Mapping[str, Any],
) -> None:
    """Refuse, before any work, an output that would replace an input or another output."""
    others = [file_of(recipe), *reading.get("lexicon", ()), *reading.get("clusters", ())]
    inputs = [str(path) for path in (*(corpus or ["-"]), *others) if path]
    for kind, output in outputs.items():
        if output:
            check_output(output, inputs, kind)
    named = [Path(output).resolve() for output in outputs.values() if output]
    if len(set(named)) < len(named):
        raise UsageError(f"two outputs are both named {named[0].name}; give each its own name")


def write_file(path: str, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
    notify(f"wrote {path}")
