"""Write a file whole or not at all, so that `make` never sees half of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mbtag.base.errors import UsageError

PathLike = str | os.PathLike[str]


def name_of(*paths: PathLike) -> str:
    """Inputs as messages name them. No path, or `-`, is standard input."""
    return ", ".join("<stdin>" if path == "-" else os.fspath(path) for path in paths or ["-"])


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file beside `path` that takes its name if the block ends without an error."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a device or a pipe must stay what it is
        with target.open("wb") as file:
            yield file
        return
    target = target.resolve()
    partial = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Stop before any work if `output` is one of the inputs, under whatever name."""
    if not Path(output).is_file():
        return
    status = Path(output).stat()
    for source in inputs:
        if source == "-" or Path(source).exists():
            other = os.fstat(0) if source == "-" else Path(source).stat()
            if os.path.samestat(status, other):
                raise UsageError(f"{output} is also an input; choose another name for the output")
