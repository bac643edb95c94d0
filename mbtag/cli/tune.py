"""`mbtag tune`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.cli.shared.study_options import check_outputs, training_options, write_file

# Without either limit. Neither depends on the clock, so every machine finds the same recipe.
_TRIALS = 30
_MAX_TOKENS = 100_000


@click.command("tune")
@training_options
@options.count_option("--trials", f"Try at most N changes. By default {_TRIALS}.")
@options.number_option(
    "--seconds",
    "Search for about X seconds instead. A faster machine then gets further.",
    click.FloatRange(0, min_open=True),
)
@options.seed_option
@options.output_option
@options.json_option
def command(
    corpus: tuple[str, ...],
    recipe: str | None,
    seconds: float | None,
    trials: int | None,
    seed: int,
    output: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Search for a recipe that suits a corpus better.

    Give it training data only. It searches on four fifths, and keeps the result if that also
    does better on the last fifth. Without -o the recipe is printed.

    \b
    mbtag tune train.conllu --trials 100 -o tuned.toml
    mbtag train train.conllu --recipe tuned.toml -o tuned.mbt
    """
    from mbtag.api.train import choose_recipe
    from mbtag.workbench.dataset import Dataset
    from mbtag.workbench.tune import tune

    output = None if output == "-" else output
    check_outputs({"recipe": output}, corpus, recipe, reading)
    limits: dict[str, Any] = {"seconds": seconds, "trials": trials}
    if seconds is None and trials is None:
        limits = {"trials": _TRIALS, "most_tokens": _MAX_TOKENS}
    start = choose_recipe(recipe)
    best, report = tune(Dataset.read(corpus, **reading), start, seed=seed, **limits)
    if not as_json:
        _tell(report)
    if output:
        write_file(output, best.to_text())
    if as_json:
        print_json(report | {"recipe": best.to_text()})
    elif not output:
        click.echo(best.to_text(), nl=False)


def _tell(report: dict[str, Any]) -> None:
    kept = [attempt["change"] for attempt in report["attempts"][1:] if attempt["kept"]]
    notify("tried {trials} changes in {seconds} s, on {search_tokens:,} tokens".format(**report))
    for change in kept:
        notify(f"  helped: {change}")
    if kept:
        notify(
            "{measure} on {tokens:,} other tokens went from {before:.4f} to {after:.4f} "
            "(95% interval of the gain: {low:+.4f} to {high:+.4f})".format(**report["check"])
        )
    if not report["improved"]:
        notify("found nothing better, so the recipe is unchanged")
