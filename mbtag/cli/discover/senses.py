"""`mbtag discover senses`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.discover.lists import named_words, words_option
from mbtag.cli.shared import options
from mbtag.discovery.meaning.contexts import MAX_CANDIDATES
from mbtag.discovery.senses import MAX_SENSES, discover


@click.command("senses")
@discovery_options
@words_option
@options.count_option(
    "--senses",
    "The most senses for one word. Rarer words get fewer.",
    MAX_SENSES,
    most=MAX_CANDIDATES,
)
def command(job: Job, words: str | None, senses: int) -> None:
    """Induce the senses of content words.

    \b
    mbtag discover senses text.txt -o senses.mbt
    mbtag inspect senses.mbt --word line
    """
    named = named_words(job, words)
    found = discover(job.read(), seed=job.seed, most_senses=senses, words=named)
    n_words = len(found.chooser.candidates.offsets) - 1
    job.save(found, f"{len(found.shares):,} senses of {n_words:,} words")
