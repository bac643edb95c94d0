"""A file to write text to: whole or not at all, and compressed if its name says so."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mbtag.base.arrays import U8
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike, descriptor_of, replacing
from mbtag.base.overwriting import check_output
from mbtag.corpus.sources import Source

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


@contextmanager
def open_output(output: str | None, inputs: Sequence[str]) -> Iterator[BinaryIO]:
    """The file that `-o` names, compressed if its name says so, or else standard output."""
    output = "-" if output is None else output
    check_output(output, inputs)
    if descriptor_of(output) is not None:
        with writing(output) as file:
            yield file
        return
    from mbtag.base.wildcards import sparing_first_match

    with sparing_first_match(output, inputs), writing(output) as file:
        yield file
        # A wildcard with one match leaves no file to read, and the output is meant as the input.
        had_no_input = "-" in inputs and Source.stdin_was_empty
        if had_no_input and Path(output).is_file() and Path(output).stat().st_size:
            raise UsageError(
                f"standard input is empty, so {output} is kept; name the files to read, "
                "and after -o the file to write"
            )


def write_pieces(file: BinaryIO, pieces: Iterable[U8 | bytes]) -> None:
    """Each as soon as it comes, for a reader at the other end of a pipe."""
    for piece in pieces:
        file.write(memoryview(piece))  # type: ignore[arg-type]
        file.flush()
