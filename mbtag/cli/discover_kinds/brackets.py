"""`mbtag discover brackets`."""

import click

from mbtag.cli.discover_kinds import Job, cascading_options
from mbtag.discovery.brackets import discover


@click.command("brackets")
@cascading_options
def command(job: Job) -> None:
    """Learn to parse sentences into nested phrases, marked as ((* and *).

    Parts of speech are induced first, unless --using names a pos model. The model holds them.

    \b
    mbtag discover brackets text.txt -o brackets.mbt
    mbtag tag brackets.mbt new.txt
    """
    found = discover(job.read(), seed=job.seed, pos=job.model_of("pos"))
    job.save(found, f"{found.branching}-branching phrases")
