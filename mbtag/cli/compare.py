"""`mbtag compare`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, table


@click.command("compare")
@click.argument("paths", metavar="BASELINE OTHER... GOLD", nargs=-1)
@click.option(
    "--gold",
    metavar="FILE",
    multiple=True,
    help="A gold file, in place of the last argument. May be repeated.",
)
@options.tagged_column_option
@options.column_option
@options.features_option
@options.input_options
@options.count_option(
    "--resamples", "Draw N samples of the sentences.", 2000, minimum=100, maximum=1_000_000
)
@options.seed_option
@options.json_option
def command(paths: tuple[str, ...], gold: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Test whether one tagger is really better than another.

    BASELINE and each OTHER is a model, or the gold text as any tagger has tagged it. Each
    difference comes with a 95% interval, from a paired bootstrap over sentences.

    \b
    mbtag compare old.mbt new.mbt test.conllu
    mbtag compare udpipe-output.conllu en.mbt test.conllu --json
    """
    from mbtag.workbench.compare import compare

    systems, gold = (paths, gold) if gold else (paths[:-1], paths[-1:])
    if len(systems) < 2:
        raise click.UsageError("Name two models or tagged files, or more, and then the gold file.")
    report = compare(systems, gold, **settings)
    if as_json:
        print_json(report)
        return
    click.echo(table(report["systems"]))
    heading = "Against {baseline}, on {tokens:,} tokens in {sentences:,} sentences:"
    click.echo(f"\n{heading.format(**report)}\n")
    click.echo(table([_row(difference) for difference in report["differences"]]))
    click.echo(f"\n{report['signature']}")


def _row(found: dict[str, Any]) -> dict[str, Any]:
    verdict = "better" if found["difference"] > 0 else "worse"
    return {
        "system": found["system"],
        "measure": found["measure"],
        "difference": f"{found['difference']:+.4f}",
        "95% interval": "{low:+.4f} to {high:+.4f}".format(**found),
        "p": found["p_value"],
        "won": found["tokens_won"],
        "lost": found["tokens_lost"],
        "verdict": verdict if found["significant"] else "could be chance",
    }
