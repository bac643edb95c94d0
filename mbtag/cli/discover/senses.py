"""`mbtag discover senses`, and the `--words` option that it shares with `classes`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.shared.options import check_output
from mbtag.corpus.sources import read_text
from mbtag.discovery.meaning.contexts import MOST_CANDIDATES
from mbtag.discovery.senses import MOST_SENSES, discover

words_option = click.option(
    "--words",
    metavar="FILE",
    help="Only the words in this file, one on each line. By default, all content words.",
)


def named_words(job: Job, path: str | None) -> list[str] | None:
    if path is None:
        return None
    check_output(job.output, [path])
    return [
        word
        for line in read_text(path, job.request.encoding).splitlines()
        if (word := line.strip())
    ]


@click.command("senses")
@discovery_options
@words_option
@click.option(
    "--senses",
    type=click.IntRange(1, MOST_CANDIDATES),
    default=MOST_SENSES,
    show_default=True,
    metavar="N",
    help="The most senses for one word. Rarer words get fewer.",
)
def command(job: Job, words: str | None, senses: int) -> None:
    """Induce the senses of content words, and learn to tell them apart in context.

    \b
    mbtag discover senses text.txt -o senses.mbt
    mbtag inspect senses.mbt --word line
    """
    named = named_words(job, words)
    found = discover(job.read(), seed=job.seed, most_senses=senses, words=named)
    n_words = len(found.chooser.candidates.offsets) - 1
    job.save(found, f"{len(found.shares):,} senses of {n_words:,} words")
