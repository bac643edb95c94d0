"""`mbtag tag`."""

import click

from mbtag.base.progress import progress
from mbtag.cli import options


@click.command("tag")
@click.argument("model")
@click.argument("files", nargs=-1)
@click.option("--confidence", is_flag=True, help="Add the probability that the tag is right.")
@click.option(
    "--n-best",
    type=click.IntRange(1, 20),
    metavar="N",
    help="Add the N likeliest tags, as NOUN:0.912,VERB:0.080.",
)
@click.option("--mark-unknown", is_flag=True, help="Add whether the word is known or unknown.")
@options.features_option
@options.format_option
@options.encoding_option
@options.output_option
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
) -> None:
    """Tag text with a model.

    The answer has the format of the input: CoNLL-U gets the model's column filled, columns get
    one more, and text becomes word/TAG. With no FILES, or -, standard input is read.

    \b
    echo "The owl sleeps ." | mbtag tag en.mbt
    mbtag tag pos.mbt words.tsv | mbtag tag chunk.mbt
    """
    from mbtag.api.tagging import Extras, tag_files
    from mbtag.models import load_model

    extras = Extras(confidence, n_best or 0, mark_unknown)
    with options.open_output(output, [model, *(files or ["-"])]) as file:
        pieces = tag_files(
            load_model(model),
            files,
            extras=extras,
            features=features,
            format=format,
            encoding=encoding,
        )
        # A bar would get in the way of tags on the terminal, and slow the start of a pipe.
        for piece in progress(pieces, "tagging") if output else pieces:
            file.write(memoryview(piece))  # type: ignore[arg-type]
            file.flush()
