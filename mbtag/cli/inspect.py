"""`mbtag inspect`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, print_report, table


@click.command("inspect")
@click.argument("model")
@click.option("--word", metavar="WORD", help="Show what the model knows of this word.")
@click.option("--recipe", is_flag=True, help="Print only the recipe, as a file for train --recipe.")
@click.option(
    "--tree",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Show the top of a tree: its first features in a forest, or else known or unknown.",
)
@options.count_option("--depth", "Show N levels of the tree.", 3, maximum=50)
@options.count_option(
    "--top",
    "Show N branches of each node, examples of each sense or neighbours in a graph. "
    "By default 3, 3 and 30.",
)
@click.option(
    "--text",
    "texts",
    metavar="FILE",
    multiple=True,
    help="Show lines of this text for each sense. May be repeated.",
)
@options.input_options
@options.draw_option
@options.json_option
def command(model: str, as_json: bool, **settings: Any) -> None:
    """Show what is in a model: recipe, sizes, weights, trees and words.

    With --word, MODEL may also be an edge list from `mbtag graph build`.

    \b
    mbtag inspect en.mbt
    mbtag inspect en.mbt --word walks
    mbtag inspect en.mbt --recipe > recipe.toml
    mbtag inspect en.mbt --tree "lower-1 capital" --draw tree.svg
    mbtag inspect graph.tsv --word bank --draw bank.svg
    mbtag inspect senses.mbt --word bank --text text.txt --draw bank.svg
    """
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.inspect import inspect

    report, text = inspect(model, **settings)
    if as_json:
        print_json(report)
    elif text is not None:
        click.echo(text)
    elif "links" in report:
        click.echo("\n".join(map(visible, table(report["neighbours"]).split("\n"))))
    else:
        print_report(report)
