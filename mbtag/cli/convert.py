"""`mbtag convert`."""

import click

from mbtag.base.progress import progress
from mbtag.cli.shared import options
from mbtag.corpus.formats.writers import WRITERS
from mbtag.corpus.output.sinks import write_pieces


@click.command("convert")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--to",
    type=click.Choice(list(WRITERS)),
    required=True,
    help="Format of the output.",
)
@click.option(
    "--column",
    "columns",
    metavar="C,...",
    help="The columns to keep beside the word, or none. By default upos of CoNLL-U, or else all.",
)
@click.option("--into", metavar="C,...", help="The fields of CoNLL-U for them, such as xpos,lemma.")
@click.option("--model", metavar="MODEL", help="Split raw text with this model's tokeniser.")
@options.input_options
@options.output_option
def command(
    files: tuple[str, ...],
    to: str,
    columns: str | None,
    into: str | None,
    model: str | None,
    format: str | None,
    encoding: str | None,
    output: str | None,
) -> None:
    """Write a corpus in another format.

    With no FILE, or -, standard input is read.

    \b
    mbtag convert train.conllu --to columns --column upos,lemma
    mbtag convert story.txt --format raw --model en.mbt --to text
    """
    from mbtag.api.convert import convert
    from mbtag.models import load_model

    with options.open_output(output, [*filter(None, [model]), *(files or ["-"])]) as file:
        pieces = convert(
            files,
            to,
            columns=None if columns is None else _names(columns),
            into=_names(into or "none"),
            model=load_model(model) if model else None,
            format=format,
            encoding=encoding,
        )
        write_pieces(file, progress(pieces, "converting") if output else pieces)


def _names(listed: str) -> list[str]:
    return [] if listed == "none" else [name.strip() for name in listed.split(",")]
