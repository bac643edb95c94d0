"""`mbtag tag`."""

from typing import Any

import click

from mbtag.cli.shared import options


@click.command("tag")
@click.argument("model")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--keep",
    is_flag=True,
    help="Leave filled cells as they are, and fill the blanks with those as context.",
)
@click.option(
    "--lexicon",
    metavar="FILE",
    multiple=True,
    help="Hold the listed words to their tags and lemmas. May be repeated.",
)
@click.option("--confidence", is_flag=True, help="Add the probability of the tag and the lemma.")
@options.count_option(
    "--n-best", "Add the N likeliest tags, up to 20, as NOUN:0.912,VERB:0.080.", maximum=20
)
@click.option("--mark-unknown", is_flag=True, help="Add whether the word and its lemma are known.")
@options.encoder_loss_option
@options.features_option
@options.input_options
@options.offsets_option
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
    keep: bool,
    lexicon: tuple[str, ...],
    confidence: bool,
    n_best: int | None,
    mark_unknown: bool,
    features: tuple[str, ...],
    output: str | None,
    out_dir: str | None,
    force: bool,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Tag text with a model.

    The answer has the format of the input: CoNLL-U gets the model's column filled, columns get
    one more, and text becomes word/TAG. With no FILE, or -, standard input is read.

    \b
    echo "The owl sleeps ." | mbtag tag en.mbt
    mbtag tag pos.mbt words.tsv | mbtag tag chunk.mbt
    mbtag tag en.mbt corpus/*.conllu --out-dir tagged
    """
    from mbtag.api.tag import Extras, Options, tag_to_output

    extras = Extras(confidence=confidence, n_best=n_best or 0, mark_unknown=mark_unknown)
    asked = Options.of(extras, features, keep, lexicon, **reading)
    if out_dir is None:
        if force or scheduler is not None:
            raise click.UsageError("--force and --scheduler go with --out-dir.")
        tag_to_output(model, files, output, asked)
    else:
        from mbtag.api.out_dir import tag_into_folder

        if output is not None:
            raise click.UsageError("Give either -o or --out-dir.")
        tag_into_folder(model, files, out_dir, asked, force=force, scheduler=scheduler)
