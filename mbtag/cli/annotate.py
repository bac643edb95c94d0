"""`mbtag annotate`."""

from itertools import takewhile
from pathlib import Path

import click

from mbtag.base.errors import UsageError
from mbtag.cli.shared import options
from mbtag.corpus.output.sinks import write_pieces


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
def command(
    paths: tuple[str, ...],
    to: str | None,
    header: bool,
    format: str | None,
    encoding: str | None,
    output: str | None,
) -> None:
    """Apply several models, and write all layers together.

    A MODEL is a file from `train` or `discover`, or a folder of them as `discover all` leaves it.
    The models come first, in the order in which they are applied. With no FILE, or -, standard
    input is read.

    \b
    mbtag annotate models/ text.txt --header
    mbtag annotate models/ pos.mbt chunk.mbt text.txt --to xml
    mbtag annotate pos.mbt senses.mbt text.txt -o text.jsonl
    """
    from mbtag.api.annotate import Annotator, model_files, names_models

    models = [paths[0], *takewhile(names_models, paths[1:])]
    files = paths[len(models) :]
    if late := list(filter(names_models, files)):
        raise UsageError(f"{late[0]} comes after {files[0]}, which is no model; name models first")
    endings = Path(output or "").name.lower().split(".")[1:][-2:]
    to = to or next((name for name in ("jsonl", "xml") if name in endings), "columns")
    if header and to != "columns":
        raise UsageError(f"--header is for columns; {to} names its layers anyway")
    inputs = [str(file) for model in models for file in model_files(Path(model))]
    with options.open_output(output, [*inputs, *(files or ["-"])]) as file:
        annotator = Annotator(models)
        if header:
            file.write(("\t".join(["word", *annotator.names]) + "\n").encode())
        write_pieces(file, annotator.write(files, to, format, encoding))
