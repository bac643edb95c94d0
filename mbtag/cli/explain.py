"""`mbtag explain`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json


def _place(_context: Any, _option: Any, text: str | None) -> tuple[str, int | None]:
    if text is None:
        return "-", None
    path, _, line = text.removesuffix(":").rpartition(":")
    if not path or not line.isdecimal():
        raise click.BadParameter("expected FILE:LINE, such as train.conllu:120")
    return path, int(line)


@click.command("explain")
@click.argument("model")
@click.argument("sentence", nargs=-1)
@click.option("--word", metavar="WORD", help="The word to explain. By default the least sure one.")
@options.count_option("--position", "The number of that word, from 1.")
@click.option("--at", metavar="FILE:LINE", callback=_place, help="Take the sentence from a file.")
@click.option("--versus", metavar="TAG", help="Why not this tag? By default the runner-up.")
@click.option(
    "--corpus",
    metavar="FILE",
    multiple=True,
    help="The training corpus, to quote from. May be repeated.",
)
@options.count_option("--top", "Print N patterns or neighbours. JSON has all.", 6)
@click.option("--column", metavar="C", help="Which column, if the model fills several.")
@click.option("--draw", metavar="FILE", help="Also draw a parser's tree, as .svg.")
@options.features_option
@options.input_options
@options.json_option
def command(
    model: str,
    sentence: tuple[str, ...],
    at: tuple[str, int | None],
    top: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show why a model gives a word its tag, or its head.

    Without a SENTENCE or --at, standard input is read.

    \b
    mbtag explain en.mbt "We book a table ." --word book
    mbtag explain en.mbt --at test.conllu:120 --corpus train.conllu
    mbtag explain parser.mbt "We book a table ." --column head --draw tree.svg
    """
    from mbtag.api.tagger import load
    from mbtag.workbench.explain import explain

    path, line = at
    if sentence and line is not None:
        raise click.UsageError("Give either a SENTENCE or --at.")
    text = " ".join(sentence) if sentence else None
    found = explain(load(model).model, text, [path], line=line, **settings)
    if as_json:
        print_json(found.reports)
    else:
        click.echo(found.as_text(top))
    for note in found.notes:
        notify(note)
