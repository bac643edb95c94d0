"""Options that several commands share, so that they are spelled and explained once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from mbtag.base.errors import UsageError
from mbtag.base.files import refuse_overwriting
from mbtag.corpus.formats import FORMATS
from mbtag.corpus.output.sinks import writing


def _split(_context: Any, _option: Any, names: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(",")) if names else ()


format_option = click.option(
    "--format",
    type=click.Choice(list(FORMATS)),
    help="Format of the input. By default it follows from name and content.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="Encoding of the input, if not UTF-8. Output is UTF-8."
)
column_option = click.option(
    "--column",
    metavar="C",
    help="Where the tags are: upos, xpos, feats, upos+feats, lemma, misc:Key or a number from 1. "
    "`train` takes several, as in upos,xpos,feats,lemma.",
)
features_option = click.option(
    "--features",
    metavar="C,...",
    callback=_split,
    help="Further input columns that the model reads, named as for --column.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Seed for random choices."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work among the workers of a Dask scheduler."
)
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write to this file, whole or not at all."
)
model_output_option = click.option(
    "-o", "--output", metavar="MODEL", required=True, help="The model file to write."
)


def check_output(output: str, inputs: Iterable[str]) -> None:
    """Refuse, before any work, an output that is an input or that has no folder to go in."""
    refuse_overwriting(output, inputs)
    if Path(output).is_dir() or not Path(output).parent.is_dir():
        raise UsageError(f"cannot write {output}: name a file in a folder that exists")


@contextmanager
def open_output(output: str | None, inputs: Iterable[str]) -> Iterator[BinaryIO]:
    """The file that `-o` names, compressed if its name says so, or else standard output."""
    if output is None or output == "-":
        # Not `sys.stdout.buffer`: under PYTHONUNBUFFERED that may write less than it is given.
        with open(1, "wb", closefd=False) as stdout:
            yield stdout
        return
    check_output(output, inputs)
    with writing(output) as file:
        yield file
