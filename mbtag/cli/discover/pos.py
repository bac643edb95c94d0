"""`mbtag discover pos`."""

import click

from mbtag.cli.discover.job import Job, discovery_options
from mbtag.cli.shared import options
from mbtag.discovery.pos import MAX_CLASSES, discover


@click.command("pos")
@discovery_options
@options.count_option(
    "--classes",
    "How many classes to make. By default as many as the text supports.",
    most=MAX_CLASSES,
)
def command(job: Job, classes: int | None) -> None:
    """Induce parts of speech, and a tagger for them.

    \b
    mbtag discover pos text.txt -o classes.mbt --classes 45
    mbtag inspect classes.mbt
    mbtag train train.conllu --clusters classes.mbt -o tagger.mbt
    """
    tagger = discover(job.read(), seed=job.seed, n_classes=classes)
    job.save(tagger, f"{tagger.n_classes} classes")
