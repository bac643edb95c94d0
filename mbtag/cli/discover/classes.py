"""`mbtag discover classes`."""

import click

from mbtag.cli.discover.job import Job, cascading_options
from mbtag.cli.discover.lists import named_words, words_option
from mbtag.cli.shared import options
from mbtag.discovery.classes import MAX_CLASSES, discover


@click.command("classes")
@cascading_options
@words_option
@options.count_option(
    "--classes",
    "How many classes to make. By default as many as the graph of similar words has.",
    most=MAX_CLASSES,
)
def command(job: Job, words: str | None, classes: int | None) -> None:
    """Induce semantic classes, such as metals or months.

    Parts of speech are induced first, unless --using names a pos model.

    \b
    mbtag discover classes text.txt -o classes.mbt
    mbtag discover classes text.txt -o nouns.mbt --words nouns.txt --classes 20
    mbtag inspect classes.mbt --word copper
    """
    named = named_words(job, words)
    found = discover(job.read(), seed=job.seed, n_classes=classes, words=named)
    job.save(found, f"{found.n_classes:,} classes")
