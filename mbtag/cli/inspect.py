"""`mbtag inspect`."""

from typing import Any

import click

from mbtag.base.errors import UsageError
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, print_report


@click.command("inspect")
@click.argument("model")
@click.option("--word", metavar="W", help="Show what the model knows of this word.")
@click.option("--recipe", is_flag=True, help="Print only the recipe, as a file for train --recipe.")
@click.option(
    "--tree",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Show the top of a tree: its first features in a forest, or else known or unknown.",
)
@click.option(
    "--depth", type=click.IntRange(1, 50), default=3, metavar="N", help="Show N levels of it (3)."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="Show N branches of each node (3), or N neighbours in a graph (30).",
)
@click.option("--draw", metavar="FILE", help="Also draw the tree or graph, as .svg, .png or .pdf.")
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
    from mbtag.models import load_model, load_stored

    if (word is not None) + (tree is not None or bool(draw and word is None)) + recipe > 1:
        raise UsageError("give only one of --word, --tree and --recipe")
    if draw or tree is not None or (word is not None and _is_edge_list(model)):
        _show_shape(model, word, tree or "", depth, top, draw, as_json)
    elif word is not None:
        print_report(load_model(model).describe_word(word), as_json)
    elif not recipe:
        print_report(load_stored(model).describe(), as_json)
    elif (stored := getattr(load_model(model).labeller, "recipe", None)) is None:
        raise UsageError(f"{model} was not made by `mbtag train`, so it has no recipe")
    elif as_json:
        print_json({"recipe": stored.to_text()})
    else:
        click.echo(stored.to_text().rstrip("\n"))


def _is_edge_list(path: str) -> bool:
    from mbtag.api.workbench.viewing import is_edge_list

    return is_edge_list(path)


def _show_shape(
    path: str, word: str | None, tree: str, depth: int, top: int | None, draw: str | None,
    as_json: bool,
) -> None:  # fmt: skip
    from mbtag.api.workbench.pointing import tagger_of, up_to
    from mbtag.api.workbench.viewing import neighbourhood
    from mbtag.cli.shared.printing import table
    from mbtag.cli.shared.study_options import write_file
    from mbtag.evaluation.drawing import Canvas
    from mbtag.evaluation.quotes import visible
    from mbtag.evaluation.shapes import tree_top
    from mbtag.models import load_model

    if draw:
        options.check_output(draw, [path])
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
