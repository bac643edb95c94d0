"""`--counts` and `--words`: the word lists that some kinds take."""

import click

from mbtag.cli.discover.job import Job
from mbtag.cli.shared.options import check_output
from mbtag.corpus.lists.counts import WordCounts, is_count_list, read_counts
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
        guessed = job.request.format is None
        lists = [
            text for text in job.texts if guessed and is_count_list(text, job.request.encoding)
        ]
        if not lists:
            return job.read(), None
        if len(job.texts) > 1:
            raise click.UsageError(f"{lists[0]} is a list of counts; name it with --counts.")
        return read_counts(lists[0], job.request.encoding), None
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
