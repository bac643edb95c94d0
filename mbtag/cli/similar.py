"""`mbtag similar`."""

from typing import Any

import click

from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, print_report


@click.command("similar")
@click.argument("model")
@click.argument("word", required=False)
@options.count_option("--top", "Give the N nearest words.", 10, maximum=1000)
@click.option(
    "--to",
    type=click.Choice(["edges", "word2vec"]),
    help="Export the whole thesaurus, as an edge list or as vectors in word2vec's text format.",
)
@options.output_option
@options.json_option
def command(
    model: str, word: str | None, top: int, to: Any, output: str | None, as_json: bool
) -> None:
    """Look a word up in a thesaurus, or export the thesaurus.

    It shows the nearest words, the contexts that they share with WORD, and the significant
    neighbours of WORD by word class. In a context, _ is the word, * is any one word, and ~ means
    nearby. MODEL comes from `mbtag discover thesaurus`.

    \b
    mbtag similar thesaurus.mbt copper
    mbtag similar thesaurus.mbt --to word2vec -o vectors.txt
    """
    from mbtag.api.similar import export_thesaurus, similar

    if word is None and to and not as_json:
        export_thesaurus(model, output, to=to, top=top)
    elif word is None or to or output:
        raise click.UsageError("give either a WORD, perhaps with --json, or --to, perhaps with -o")
    elif as_json:
        print_json(similar(model, word, top=top))
    else:
        print_report(similar(model, word, top=top))
