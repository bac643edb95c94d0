"""`mbtag inspect`."""

import click

from mbtag.base.errors import UsageError
from mbtag.cli import options
from mbtag.cli.printing import print_json, print_report


@click.command("inspect")
@click.argument("model")
@click.option("--word", metavar="W", help="Show what the model knows of this word.")
@click.option("--recipe", is_flag=True, help="Print only the recipe, as a file for train --recipe.")
@options.json_option
def command(model: str, word: str | None, recipe: bool, as_json: bool) -> None:
    """Show what is in a model: recipe, sizes, weights and words.

    \b
    mbtag inspect en.mbt
    mbtag inspect en.mbt --word walks
    mbtag inspect en.mbt --recipe > recipe.toml
    """
    from mbtag.models import load_model, load_stored

    if word is not None and recipe:
        raise UsageError("give either --word or --recipe")
    if word is not None:
        print_report(load_model(model).describe_word(word), as_json)
    elif not recipe:
        print_report(load_stored(model).describe(), as_json)
    elif (stored := getattr(load_model(model).labeller, "recipe", None)) is None:
        raise UsageError(f"{model} was not made by `mbtag train`, so it has no recipe")
    elif as_json:
        print_json({"recipe": stored.to_text()})
    else:
        click.echo(stored.to_text().rstrip("\n"))
