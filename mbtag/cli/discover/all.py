"""`mbtag discover all`."""

from pathlib import Path

import click

from mbtag.base.dask import on_cluster
from mbtag.base.errors import UsageError
from mbtag.base.progress import notify
from mbtag.cli.discover.job import Job, shared_options
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.corpus.request import Request
from mbtag.discovery import PROCEDURES
from mbtag.discovery.cascade import discover_all
from mbtag.models import Model


@click.command("all")
@shared_options(
    click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the models.")
)
def command(
    texts: tuple[str, ...],
    output: str,
    seed: int,
    format: str | None,
    encoding: str | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Run every kind, and write DIR/KIND.mbt for `annotate`.

    \b
    mbtag discover all text.txt -o models
    mbtag annotate models new.txt --to xml
    """
    folder = Path(output)
    job = Job(texts or ["-"], output, seed, Request(format, encoding), as_json)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{output} is a file; `discover all` needs a folder to write into")
    if output == "-":
        raise UsageError("`discover all` writes several models; after -o, name a folder")
    text = job.read()
    folder.mkdir(parents=True, exist_ok=True)
    paths = {kind: str(folder / f"{kind}.mbt") for kind in PROCEDURES}
    for path in paths.values():
        options.check_output(path, job.texts, "model")
    # All are learnt before any is written, so that a failure leaves no mix of old and new models.
    labellers = []
    with on_cluster(scheduler):
        for labeller in discover_all(text, seed=seed):
            labellers.append(labeller)
            notify(f"learnt {labeller.kind} ({len(labellers)} of {len(paths)})")
    for labeller in labellers:
        Model.of(labeller, **job.training).save(paths[labeller.kind])
    if as_json:
        print_json(paths)
    else:
        notify(f"wrote {len(paths)} models to {output}; apply them with `mbtag annotate`")
