"""`mbtag annotate`."""

from typing import Any

import click

from mbtag.cli.shared import options


@click.command("annotate")
@click.argument("paths", metavar="MODEL... [FILE]...", nargs=-1, required=True)
@click.option(
    "--to",
    type=click.Choice(["columns", "jsonl", "xml"]),
    help="Format of the output. By default it follows from the name after -o, or is columns.",
)
@click.option("--header", is_flag=True, help="Begin columns with a line of their names.")
@options.input_options
@options.output_option
def command(paths: tuple[str, ...], **settings: Any) -> None:
    """Apply several models, and write all layers together.

    A MODEL is a file from `train` or `discover`, or a folder of them as `discover all` leaves it.
    The models come first, in the order in which they are applied. With no FILE, or -, standard
    input is read.

    \b
    mbtag annotate models/ text.txt --header
    mbtag annotate models/ pos.mbt chunk.mbt text.txt --to xml
    mbtag annotate pos.mbt senses.mbt text.txt -o text.jsonl
    """
    from mbtag.api.annotate import annotate

    annotate(paths, **settings)
