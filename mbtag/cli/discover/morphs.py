"""`mbtag discover morphs`, and the `--counts` option that it shares with `compounds`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.shared.options import check_output
from mbtag.corpus.lists.counts import WordCounts, read_counts
from mbtag.discovery.morphs import discover
from mbtag.discovery.spelling import Counted

counts_option = click.option(
    "--counts",
    metavar="FILE",
    help="Learn from this list of word<TAB>count. The words of any TEXT are added to it.",
)


def read_words(job: Job, path: str | None) -> tuple[Counted, WordCounts | None]:
    """The text, or else the list, and the list if there are both."""
    if path is None:
        return job.read(), None
    check_output(job.output, [path])
    counts = read_counts(path, job.request.encoding)
    # With a list, no TEXT means no text, and not standard input.
    has_text = click.get_current_context().params["texts"]
    return (job.read(), counts) if has_text else (counts, None)


@click.command("morphs")
@discovery_options
@counts_option
@click.option(
    "--threshold",
    type=float,
    metavar="X",
    help="The score that a cut must exceed. By default it follows from the scores of all cuts.",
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
