"""`mbtag discover brackets`."""

import click

from mbtag.cli.discover.job import Job, cascading_options
from mbtag.discovery.brackets import Branching, discover


@click.command("brackets")
@cascading_options
@click.option(
    "--branching",
    type=click.Choice(["right", "left"]),
    help="The side on which phrases grow. By default it is guessed from where common words stand.",
)
def command(job: Job, branching: Branching | None) -> None:
    """Learn to mark nested phrases, as ((* and *).

    Parts of speech are induced first, unless --using names a pos model. The model holds them.

    \b
    mbtag discover brackets text.txt -o brackets.mbt
    mbtag tag brackets.mbt new.txt
    """
    found = discover(job.read(), seed=job.seed, pos=job.model_of("pos"), branching=branching)
    job.save(found, f"{found.branching}-branching phrases")
