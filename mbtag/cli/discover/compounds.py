"""`mbtag discover compounds`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.discover.lists import counts_option, read_words
from mbtag.cli.shared import options
from mbtag.discovery.compounds import discover


@click.command("compounds")
@discovery_options
@counts_option
@options.number_option(
    "--threshold",
    "The score that a split must exceed. By default 0.1 to 5, as the vocabulary grows.",
)
def command(job: Job, counts: str | None, threshold: float | None) -> None:
    """Learn to split compounds, as in view+point.

    Their paraphrases, such as `point of view`, are found too.

    \b
    mbtag discover compounds text.txt -o compounds.mbt
    mbtag discover compounds --counts words.tsv -o compounds.mbt
    mbtag inspect compounds.mbt --word viewpoint
    """
    text, extra = read_words(job, counts)
    compounds = discover(text, counts=extra, threshold=threshold)
    links = ", ".join(compounds.splitter.links) or "none"
    job.save(compounds, f"{len(compounds.paraphrases.counts):,} paraphrases and the links: {links}")
