"""`mbtag cv`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_report
from mbtag.cli.shared.study_options import report_option, training_options


@click.command("cv")
@training_options
@options.encoder_option
@options.count_option("--folds", "Use N folds.", 10, minimum=2)
@options.count_option(
    "--sizes", "Points on the learning curve, halving the data each time. 1 is twice as quick.", 5
)
@click.option("--shuffle", is_flag=True, help="Deal sentences at random, not in stretches.")
@options.seed_option
@options.draw_option
@report_option
@options.json_option
def command(corpus: tuple[str, ...], recipe: str | None, as_json: bool, **settings: Any) -> None:
    """Cross-validate, and show what more data would bring.

    \b
    mbtag cv train.conllu
    mbtag cv train.conllu --recipe igtree --folds 5 --report cv.html
    """
    from mbtag.workbench.cv import as_tables, cv

    report = cv(corpus, recipe, **settings)
    print_report(report if as_json else as_tables(report), as_json)
