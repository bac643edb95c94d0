"""Write a file whole or not at all, so that `make` never sees half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]

MODEL_MAGIC = b"\x89MBTAG\r\n"


def name_of(*paths: PathLike) -> str:
    """Inputs as messages name them. No path, or `-`, is standard input."""
    return ", ".join("<stdin>" if path == "-" else os.fspath(path) for path in paths or ["-"])


def descriptor_of(output: PathLike) -> int | None:
    """The open file that `-`, `/dev/stdout` or `/dev/fd/3` stands for. None for any other name."""
    if output == "-":
        return 1
    path = Path(output)
    while path.exists():
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file beside `path` that takes its name if the block ends without an error."""
    if (descriptor := descriptor_of(path)) is not None:
        # Opened again by name, a file that the shell appends to would be emptied.
        # `sys.stdout.buffer` will not do: under PYTHONUNBUFFERED it may write only a part.
        with open(descriptor, "wb", closefd=False) as stream:
            yield stream
        return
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
