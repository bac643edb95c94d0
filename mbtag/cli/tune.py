"""`mbtag tune`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.cli.shared.study_options import training_options


@click.command("tune")
@training_options
@options.count_option("--trials", "Try at most N changes. By default 30.")
@options.number_option(
    "--seconds",
    "Search for about X seconds instead. A faster machine then gets further.",
    click.FloatRange(0, min_open=True),
)
@options.seed_option
@options.output_option
@options.json_option
def command(
    corpus: tuple[str, ...], recipe: str | None, output: str | None, as_json: bool, **settings: Any
) -> None:
    """Search for a recipe that suits a corpus better.

    Give it training data only. It searches on four fifths, and keeps the result if that also
    does better on the last fifth. Without -o the recipe is printed.

    \b
    mbtag tune train.conllu --trials 100 -o tuned.toml
    mbtag train train.conllu --recipe tuned.toml -o tuned.mbt
    """
    from mbtag.workbench.tune import tune_corpus

    output = None if output == "-" else output
    report = tune_corpus(corpus, recipe, output=output, quiet=as_json, **settings)
    if as_json:
        print_json(report)
    elif not output:
        click.echo(report["recipe"], nl=False)
