"""`mbtag discover morphs`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.discover.lists import counts_option, read_words
from mbtag.cli.shared import options
from mbtag.discovery.morphs import discover


@click.command("morphs")
@discovery_options
@counts_option
@options.number_option(
    "--threshold",
    "The score that a cut must exceed. By default it follows from the scores of all cuts.",
)
def command(job: Job, counts: str | None, threshold: float | None) -> None:
    """Learn to cut words into morphs, as in re+work+ing.

    \b
    mbtag discover morphs text.txt -o morphs.mbt
    mbtag discover morphs --counts words.tsv -o morphs.mbt
    mbtag inspect morphs.mbt --word reworking
    """
    text, extra = read_words(job, counts)
    morphs = discover(text, counts=extra, threshold=threshold)
    job.save(morphs, f"the morphs of {morphs.words.size:,} words")
