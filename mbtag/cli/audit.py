"""`mbtag audit`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.cli.shared.study_options import (
    check_outputs,
    report_option,
    training_options,
    write_file,
)


@click.command("audit")
@training_options
@options.count_option("--top", "List N tokens.", 50, least=0)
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
    mbtag audit train.conllu --column feats --top 500 --json
    """
    from mbtag.api.train import choose_recipe
    from mbtag.workbench.audit import Findings, in_words
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.dataset import Dataset

    check_outputs({"report": page}, corpus, recipe, reading)
    chosen = choose_recipe(recipe)
    findings = Findings(Dataset.read(corpus, **reading), chosen)
    rows = findings.rows(top)
    if page:
        from mbtag.workbench.pages import audit_page

        write_file(page, audit_page(findings, corpus))
    if as_json:
        print_json(rows)
        return
    for row in rows:
        heading = "{file}:{line}: {word}: {present} -> {proposed} ({confidence:.0%})"
        lines = [heading.format(**row), f"    {row['context']}", f"    {in_words(row['evidence'])}"]
        if precedent := row["evidence"]["precedent"]:
            lines.append("    Compare {file}:{line}: {context}".format(**precedent))
        click.echo("\n".join(map(visible, lines)) + "\n")
    notify(f"listed {len(rows):,} of {len(findings.suspects.tokens):,} disagreements")
