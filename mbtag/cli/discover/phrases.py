"""`mbtag discover phrases`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.discovery.phrases import LONGEST, MOST_WORDS, discover


@click.command("phrases")
@discovery_options
@click.option(
    "--min-count",
    type=click.IntRange(2),
    metavar="N",
    help="How often a phrase must occur. By default 2 to 5, as the text grows.",
)
@click.option(
    "--longest",
    type=click.IntRange(2, MOST_WORDS),
    default=LONGEST,
    show_default=True,
    metavar="N",
    help="The most words in a phrase.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="X",
    help="The score from which `tag` marks a phrase. By default 6.63, and more in a large text.",
)
def command(job: Job, min_count: int | None, longest: int, threshold: float | None) -> None:
    """Rank collocations of two or more words, and learn to mark them as B-MWU and I-MWU.

    \b
    mbtag discover phrases text.txt -o phrases.mbt
    mbtag inspect phrases.mbt --json
    """
    phrases = discover(job.read(), min_count=min_count, longest=longest, threshold=threshold)
    job.save(phrases, f"{len(phrases.scores):,} phrases")
