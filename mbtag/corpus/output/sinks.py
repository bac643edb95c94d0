"""A file to write text to: whole or not at all, and compressed if its name says so."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mbtag.base.files import PathLike, replacing


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    compression: Any = Path(path).suffix[1:]
    with replacing(path) as file:
        if compression in ("gz", "bz2", "xz", "zst"):
            from xopen import xopen

            with xopen(file, "wb", format=compression, threads=0) as compressed:
                yield compressed
        else:
            yield file
