"""`mbtag audit`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.cli.shared.study_options import report_option, training_options


@click.command("audit")
@training_options
@options.encoder_option
@options.count_option("--top", "List N tokens.", 50, minimum=0)
@report_option
@options.json_option
def command(
    corpus: tuple[str, ...],
    recipe: str | None,
    top: int,
    page: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the likeliest annotation errors in a corpus.

    Each token is tagged by the counts of other sentences. Where that disagrees with its tag, it
    is listed as FILE:LINE, which editors can jump to. The recipe must be a forest.

    \b
    mbtag audit train.conllu
    mbtag audit train.conllu --column head,deprel
    mbtag audit train.conllu --column feats --top 500 --json
    """
    from mbtag.workbench.audit import as_text, audit

    findings = audit(corpus, recipe, page=page, **reading)
    rows = findings.rows(top)
    if as_json:
        print_json(rows)
        return
    for row in rows:
        click.echo(as_text(row) + "\n")
    n_listed = sum(not row["is_copy"] for row in rows)
    notify(f"listed {n_listed:,} of {len(findings.tokens):,} disagreements")
