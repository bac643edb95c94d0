"""`mbtag cv`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_report
from mbtag.cli.shared.study_options import (
    check_outputs,
    report_option,
    training_options,
    write_file,
)

_BAR = 30  # characters for the largest error rate


@click.command("cv")
@training_options
@options.count_option("--folds", "Use N folds.", 10, least=2)
@options.count_option(
    "--sizes", "Points on the learning curve, halving the data each time. 1 is twice as quick.", 5
)
@click.option("--shuffle", is_flag=True, help="Deal sentences at random, not in stretches.")
@options.seed_option
@options.draw_option
@report_option
@options.json_option
def command(
    corpus: tuple[str, ...],
    recipe: str | None,
    folds: int,
    sizes: int,
    shuffle: bool,
    seed: int,
    draw: str | None,
    page: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Cross-validate, and show what more data would bring.

    \b
    mbtag cv train.conllu
    mbtag cv train.conllu --recipe igtree --folds 5 --report cv.html
    """
    from mbtag.api.train import choose_recipe
    from mbtag.workbench.charts import learning_curve
    from mbtag.workbench.cv import cross_validate
    from mbtag.workbench.dataset import Dataset
    from mbtag.workbench.drawing import Canvas

    check_outputs({"report": page, "drawing": draw}, corpus, recipe, reading)
    chosen, canvas = choose_recipe(recipe), draw and Canvas(draw)
    study = Dataset.read(corpus, **reading)
    validation = cross_validate(study, chosen, folds=folds, sizes=sizes, shuffle=shuffle, seed=seed)
    if page:
        from mbtag.workbench.pages import validation_page

        write_file(page, validation_page(validation, corpus))
    if draw and canvas:
        write_file(draw, canvas.chart(learning_curve(validation.report["curve"])))
    print_report(validation.report if as_json else _as_tables(validation.report), as_json)


def _as_tables(report: dict[str, Any]) -> dict[str, Any]:
    from mbtag.metrics.crossvalidation import summary_rows

    main = "span_f1" if "span_f1" in report["curve"][0] else "accuracy"
    worst = max(1 - point[main]["mean"] for point in report["curve"]) or 1
    curve = [
        {
            "training_tokens": point["training_tokens"],
            main: point[main]["mean"],
            "sd": point[main]["sd"],
            "errors": "#" * round(_BAR * (1 - point[main]["mean"]) / worst),
        }
        for point in report["curve"]
    ]
    tables = {"signature": report["signature"], "folds": report["folds"]}
    tables["over_the_folds"] = summary_rows(report)
    return tables | ({"learning_curve": curve} if len(curve) > 1 else {})
