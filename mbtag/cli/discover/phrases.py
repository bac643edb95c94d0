"""`mbtag discover phrases`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.shared import options
from mbtag.discovery.phrases import LONGEST, MAX_WORDS, discover


@click.command("phrases")
@discovery_options
@options.count_option(
    "--min-count", "How often a phrase must occur. By default 2 to 5, as the text grows.", least=2
)
@options.count_option("--longest", "The most words in a phrase.", LONGEST, least=2, most=MAX_WORDS)
@options.number_option(
    "--threshold",
    "The score from which `tag` marks a phrase. By default 6.63, and more in a large text.",
)
def command(job: Job, min_count: int | None, longest: int, threshold: float | None) -> None:
    """Rank collocations, and mark them as B-MWU and I-MWU.

    \b
    mbtag discover phrases text.txt -o phrases.mbt
    mbtag inspect phrases.mbt --json
    """
    phrases = discover(job.read(), min_count=min_count, longest=longest, threshold=threshold)
    job.save(phrases, f"{len(phrases.scores):,} phrases")
