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
    model: str,
    text: tuple[str, ...],
    top: int | None,
    tokens: int | None,
    output: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Pick the sentences most worth annotating next.

    Those come first in which the model doubts the most, for their length, about words that are
    common in TEXT and not yet in the selection.

    \b
    mbtag select en.mbt pool.txt
    mbtag select en.mbt pool.conllu --tokens 2000 -o next.conllu
    """
    from mbtag.models import load_model
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.select import select

    inputs = [model, *(text or ["-"])]
    if output == "-" and as_json:
        raise UsageError("give either --json or -o -")
    if output and output != "-":
        options.check_output(output, inputs)
    top = top or (None if tokens else 20)
    chosen = list(select(load_model(model), text, top=top, tokens=tokens, **reading))
    if output is not None:
        if len(formats := sorted({one.format for one in chosen})) > 1:
            raise UsageError(f"one file cannot hold {' and '.join(formats)}; convert them first")
        with options.open_output(output, inputs) as file:
            file.writelines(one.text for one in chosen)
    if as_json:
        print_json([one.row for one in chosen])
    elif output != "-":
        rows = [
            {
                "place": visible("{file}:{line}".format(**row)),
                "tokens": row["tokens"],
                "unknown": row["unknown"],
                "score": row["score"],
            }
            for row, _, _ in chosen
        ]
        # The text stays out of the table, where one long sentence would widen every row.
        texts = ["text", "----", *(visible(one.row["text"]) for one in chosen)]
        for line, sentence in zip(table(rows).split("\n"), texts, strict=True):
            click.echo(f"{line}  {sentence}")
