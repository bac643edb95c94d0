"""`--counts` and `--words`: the word lists that some kinds take."""

import click

from mbtag.cli.discover.job import Job
from mbtag.cli.shared.options import check_output
from mbtag.corpus.lists.counts import WordCounts, count_list_among, read_counts
from mbtag.corpus.sources import read_text
from mbtag.discovery.spelling import Counted

counts_option = click.option(
    "--counts",
    metavar="FILE",
    help="Learn from this list of word<TAB>count. The words of any TEXT are added to it.",
)


def read_words(job: Job, path: str | None) -> tuple[Counted, WordCounts | None]:
    """The text, or else the list, and the list if there are both."""
    if path is None:
        found = None if job.request.format else count_list_among(job.texts, job.request.encoding)
        return job.read() if found is None else read_counts(found, job.request.encoding), None
    check_output(job.output, [path])
    counts = read_counts(path, job.request.encoding)
    # With a list, no TEXT means no text, and not standard input.
    has_text = click.get_current_context().params["texts"]
    return (job.read(), counts) if has_text else (counts, None)


words_option = click.option(
    "--words",
    metavar="FILE",
    help="Only the words in this file, one on each line. By default all content words.",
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
