"""A file to write text to: whole or not at all, and compressed if its name says so."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mbtag.base.arrays import U8
from mbtag.base.files import PathLike, replacing

COMPRESSIONS = ("gz", "bz2", "xz", "zst")


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    compression: Any = Path(path).suffix[1:]
    with replacing(path) as file:
        if compression in COMPRESSIONS:
            from xopen import xopen

            with xopen(file, "wb", format=compression, threads=0) as compressed:
                yield compressed
        else:
            yield file


def write_pieces(file: BinaryIO, pieces: Iterable[U8 | bytes]) -> None:
    """Each as soon as it comes, for a reader at the other end of a pipe."""
    for piece in pieces:
        file.write(memoryview(piece))  # type: ignore[arg-type]
        file.flush()
