"""`mbtag tag`."""

from typing import TYPE_CHECKING

import click

from mbtag.base.errors import DataError
from mbtag.base.progress import notify, progress
from mbtag.cli.shared import options
from mbtag.corpus.output.sinks import write_pieces

if TYPE_CHECKING:
    from mbtag.api.out_dir import FolderJob


@click.command("tag")
@click.argument("model")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--confidence", is_flag=True, help="Add the probability that the tag is right.")
@options.count_option(
    "--n-best", "Add the N likeliest tags, up to 20, as NOUN:0.912,VERB:0.080.", most=20
)
@click.option("--mark-unknown", is_flag=True, help="Add whether the word is known or unknown.")
@options.features_option
@options.input_options
@options.output_option
@click.option(
    "--out-dir",
    metavar="DIR",
    help="Write each file under its own name in this folder. A FILE may be a folder too. "
    "A rerun skips what is finished, and keeps what you have edited.",
)
@click.option(
    "--force", is_flag=True, help="With --out-dir, write every file, even over your edits."
)
@options.scheduler_option
def command(
    model: str,
    files: tuple[str, ...],
    confidence: bool,
    n_best: int | None,
    mark_unknown: bool,
    features: tuple[str, ...],
    format: str | None,
    encoding: str | None,
    output: str | None,
    out_dir: str | None,
    force: bool,
    scheduler: str | None,
) -> None:
    """Tag text with a model.

    The answer has the format of the input: CoNLL-U gets the model's column filled, columns get
    one more, and text becomes word/TAG. With no FILE, or -, standard input is read.

    \b
    echo "The owl sleeps ." | mbtag tag en.mbt
    mbtag tag pos.mbt words.tsv | mbtag tag chunk.mbt
    mbtag tag en.mbt corpus/*.conllu --out-dir tagged
    """
    from mbtag.api.tag import Extras, Options, tag_files
    from mbtag.models import load_model

    asked = Options(Extras(confidence, n_best or 0, mark_unknown), features, format, encoding)
    if out_dir is not None:
        from mbtag.api.out_dir import FolderJob

        if output is not None:
            raise click.UsageError("Give either -o or --out-dir.")
        _run(FolderJob(load_model(model), files, out_dir, asked, force), scheduler)
        return
    if force or scheduler is not None:
        raise click.UsageError("--force and --scheduler go with --out-dir.")
    with options.open_output(output, [model, *(files or ["-"])]) as file:
        pieces = tag_files(load_model(model), files, asked)
        # A bar would get in the way of tags on the terminal, and slow the start of a pipe.
        write_pieces(file, progress(pieces, "tagging") if output else pieces)


def _run(job: "FolderJob", scheduler: str | None) -> None:
    n_failed = 0
    for fault in progress(job.run(scheduler), "tagging", len(job.tasks)):
        if fault:
            notify(fault)
            n_failed += 1
    for path in job.edited:
        notify(f"kept {path}, which was edited; to tag it again, remove it or add --force")
    n_tagged = len(job.tasks) - n_failed
    summary = f"tagged {n_tagged:,} file{'s' * (n_tagged != 1)} into {job.folder}"
    if job.n_finished:
        summary += f", skipped {job.n_finished:,} already finished"
    if n_failed:
        raise DataError(f"{summary}; {n_failed:,} failed, which a rerun will try again")
    notify(summary)
