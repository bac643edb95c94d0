"""`mbtag eval`."""

from typing import Any

import click

from mbtag.cli import options
from mbtag.cli.printing import print_json, print_report


@click.command("eval")
@click.argument("paths", metavar="MODEL GOLD...", nargs=-1)
@click.option(
    "--tagged",
    metavar="FILE",
    help="Score this output of any tagger, in place of a MODEL. With no GOLD, its last column "
    "is scored against the one before.",
)
@click.option("--tagged-column", metavar="C", help="Where the tags are in that file.")
@options.column_option
@options.features_option
@options.format_option
@options.encoding_option
@click.option(
    "--top",
    type=click.IntRange(0),
    default=20,
    metavar="N",
    help="Print N rows of each table (20 by default). JSON has more.",
)
@options.json_option
def command(
    paths: tuple[str, ...],
    tagged: str | None,
    tagged_column: str | None,
    features: tuple[str, ...],
    top: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score a model, or a tagged file, against gold data.

    \b
    mbtag eval en.mbt test.conllu
    mbtag eval --tagged output.conllu test.conllu --json
    """
    from mbtag.api.scoring import try_file, try_model
    from mbtag.models import checksum_of, load_model

    if tagged is not None:
        report = try_file(tagged, paths, tagged_column=tagged_column, **reading).report()
    elif not paths or tagged_column:
        raise click.UsageError("Name a MODEL, or a tagged file with --tagged.")
    else:
        trial = try_model(load_model(paths[0]), paths[1:], features=features, **reading)
        report = trial.report(checksum_of(paths[0]))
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
