"""Options of the commands that train on a corpus in order to study it, and `--report`."""

import click

from mbtag.cli.shared import options

report_option = click.option(
    "--report", "page", metavar="FILE", help="Also write a web page with charts and errors."
)
# The corpus, `--recipe`, and the keywords of `Dataset.read`.
training_options = options.together(
    click.argument("corpus", nargs=-1),
    options.recipe_option,
    options.column_option,
    options.features_option,
    options.evidence_options,
    options.input_options,
)
