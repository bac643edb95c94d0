"""`mbtag select`."""

from typing import Any

import click

from mbtag.base.errors import UsageError
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, table


@click.command("select")
@click.argument("model")
@click.argument("text", nargs=-1)
@options.count_option("--top", "Choose N sentences. By default 20, unless --tokens is given.")
@options.count_option("--tokens", "Choose until they hold N tokens.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write the sentences to this file, in their own format. With -, print them so.",
)
@options.features_option
@options.input_options
@options.json_option
def command(
    model: str, text: tuple[str, ...], output: str | None, as_json: bool, **settings: Any
) -> None:
    """Pick the sentences most worth annotating next.

    Those come first in which the model doubts the most, for their length, about words that are
    common in TEXT and not yet in the selection.

    \b
    mbtag select en.mbt pool.txt
    mbtag select en.mbt pool.conllu --tokens 2000 -o next.conllu
    """
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.select import select_from_files

    if output == "-" and as_json:
        raise UsageError("give either --json or -o -")
    rows = select_from_files(model, text, output=output, **settings)
    if as_json:
        print_json(rows)
    elif output != "-":
        figures = [
            {"place": visible("{file}:{line}".format(**row))}
            | {name: row[name] for name in ("tokens", "unknown", "score")}
            for row in rows
        ]
        # The text stays out of the table, where one long sentence would widen every row.
        texts = ["text", "----", *(visible(row["text"]) for row in rows)]
        for line, sentence in zip(table(figures).split("\n"), texts, strict=True):
            click.echo(f"{line}  {sentence}")
