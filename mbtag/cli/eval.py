"""`mbtag eval`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, print_report
from mbtag.cli.shared.study_options import report_option


@click.command("eval")
@click.argument("paths", metavar="MODEL [GOLD]...", nargs=-1)
@click.option(
    "--tagged",
    metavar="FILE",
    help="Score this output of any tagger, in place of a MODEL. With no GOLD, its last column "
    "is scored against the one before.",
)
@click.option(
    "--from-raw",
    is_flag=True,
    help="Start from the running text of CoNLL-U, and score its tokens and sentences too.",
)
@options.tagged_column_option
@options.columns_option
@options.encoder_loss_option
@options.features_option
@options.input_options
@options.count_option("--top", "Print N rows of each table. JSON has more.", 20, minimum=0)
@report_option
@options.json_option
def command(
    paths: tuple[str, ...],
    tagged: str | None,
    from_raw: bool,
    tagged_column: str | None,
    features: tuple[str, ...],
    encoder_loss: float | None,
    top: int,
    page: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score a model, or a tagged file, against gold data.

    \b
    mbtag eval en.mbt test.conllu --report errors.html
    mbtag eval parser.mbt test.conllu --from-raw
    mbtag eval --tagged output.conllu test.conllu --json
    """
    from mbtag.api.evaluate import evaluate_file, evaluate_tagger

    texts = paths[1:] if tagged is None else (tagged, *paths)
    if page:
        options.check_report_output(page, [*paths, *(texts or ["-"])])
    if tagged is not None and encoder_loss is not None:
        raise click.UsageError("--encoder-loss goes with a MODEL, not with --tagged.")
    if tagged is None and (not paths or tagged_column):
        raise click.UsageError("Name a MODEL, or a tagged file with --tagged.")
    if from_raw:
        from mbtag.api.evaluate_raw import evaluate_file_from_raw, evaluate_from_raw

        if page or tagged_column or features:
            raise click.UsageError("--from-raw takes no --report, --tagged-column or --features.")
        if tagged is not None:
            report = evaluate_file_from_raw(tagged, paths, **reading)
        else:
            report = evaluate_from_raw(
                paths[0], texts or ["-"], encoder_loss=encoder_loss, **reading
            )
        print_report(report if as_json else _shortened(report, top), as_json)
        return
    if tagged is not None:
        evaluation = evaluate_file(tagged, paths, tagged_column=tagged_column, **reading)
    else:
        evaluation = evaluate_tagger(
            paths[0], texts or ["-"], features=features, encoder_loss=encoder_loss, **reading
        )
    report = evaluation.report()
    if page:
        from mbtag.workbench.outputs import write_file
        from mbtag.workbench.pages import evaluation_page

        write_file(page, evaluation_page(evaluation, report, paths or texts))
    if as_json:
        print_json(report)
    else:
        print_report(_shortened(report, top))


def _shortened(report: dict[str, Any], top: int) -> dict[str, Any]:
    short = {}
    for key, value in report.items():
        if isinstance(value, list) and len(value) > top:
            key, value = f"{key} (the first {top})", value[:top]
        if value is not None and value != []:
            short[key] = value
    return short
