"""`mbtag convert`."""

from typing import Any

import click

from mbtag.api.convert import WRITABLE_FORMATS, convert
from mbtag.cli.shared import options


@click.command("convert")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--to",
    type=click.Choice(WRITABLE_FORMATS),
    required=True,
    help="Format of the output.",
)
@click.option(
    "--column",
    metavar="C,...",
    help="The columns to keep beside the word, or none. By default upos of CoNLL-U, or else all.",
)
@click.option("--into", metavar="C,...", help="The fields of CoNLL-U for them, such as xpos,lemma.")
@click.option("--model", metavar="MODEL", help="Split raw text with this model's tokeniser.")
@options.input_options
@options.offsets_option
@options.output_option
def command(files: tuple[str, ...], output: str | None, **settings: Any) -> None:
    """Write a corpus in another format.

    With no FILE, or -, standard input is read.

    \b
    mbtag convert train.conllu --to columns --column upos,lemma
    mbtag convert story.txt --format raw --model en.mbt --to text
    """
    convert(files or ["-"], output="-" if output is None else output, **settings)
