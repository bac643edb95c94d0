"""`mbtag inspect`."""

from pathlib import Path
from typing import Any

import click

from mbtag.base.errors import UsageError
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
@options.count_option("--depth", "Show N levels of the tree.", 3, most=50)
@options.count_option(
    "--top", "Show N branches of each node, or N neighbours in a graph. By default 3 and 30."
)
@options.draw_option
@options.json_option
def command(
    model: str, word: str | None, recipe: bool, tree: str | None, depth: int, top: int | None,
    draw: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Show what is in a model: recipe, sizes, weights, trees and words.

    With --word, MODEL may also be an edge list from `mbtag graph build`.

    \b
    mbtag inspect en.mbt
    mbtag inspect en.mbt --word walks
    mbtag inspect en.mbt --recipe > recipe.toml
    mbtag inspect en.mbt --tree "lower-1 capital" --draw tree.svg
    mbtag inspect graph.tsv --word bank --draw bank.svg
    """
    from mbtag.models import is_model, load_model, load_stored

    if (word is not None) + (tree is not None or bool(draw and word is None)) + recipe > 1:
        raise UsageError("give only one of --word, --tree and --recipe")
    is_edge_list = model == "-" or (Path(model).is_file() and not is_model(model))
    if draw and word is not None and not is_edge_list:
        raise UsageError(
            "a word's neighbours are drawn from an edge list; make one with "
            "`mbtag graph build TEXT -o graph.tsv` and inspect that"
        )
    if draw or tree is not None or (word is not None and is_edge_list):
        _show_shape(model, word, tree or "", depth, top, draw, as_json)
    elif word is not None:
        print_report(load_model(model).describe_word(word), as_json)
    elif not recipe:
        print_report(load_stored(model).describe(), as_json)
    elif (stored := getattr(load_model(model).outputs[0].tagger, "recipe", None)) is None:
        raise UsageError(f"{model} was not made by `mbtag train`, so it has no recipe")
    elif as_json:
        print_json({"recipe": stored.to_text()})
    else:
        click.echo(stored.to_text().rstrip("\n"))


def _show_shape(
    path: str, word: str | None, tree: str, depth: int, top: int | None, draw: str | None,
    as_json: bool,
) -> None:  # fmt: skip
    from mbtag.cli.shared.study_options import write_file
    from mbtag.models import load_model
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.drawing import Canvas
    from mbtag.workbench.inspect import neighbourhood, tree_top
    from mbtag.workbench.locate import tagger_of, up_to

    if draw:
        options.check_output(draw, [path], "drawing")
        canvas = Canvas(draw)
    shape: Any
    if word is None:
        shape = tree_top(tagger_of(up_to(load_model(path), None)), tree, depth, top or 3)
        lines = [f"{'  ' * n}{one.condition}: {one.summary()}" for n, one in shape.outline()]
    else:
        shape = neighbourhood(path, word, top or 30)
        lines = table(shape.as_json()["neighbours"]).split("\n")
    if draw:
        write_file(draw, canvas.tree(shape) if word is None else canvas.graph(shape))
    if as_json:
        print_json(shape.as_json())
    else:
        click.echo("\n".join(map(visible, lines)))
