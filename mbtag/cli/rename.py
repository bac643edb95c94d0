"""`mbtag rename`."""

import click

from mbtag.cli.shared import options


@click.command("rename")
@click.argument("model")
@click.argument("names")
@options.model_output_option
@options.encoding_option
def command(model: str, names: str, output: str, encoding: str | None) -> None:
    """Give semantic classes your own names.

    Each line of the file NAMES has a class, or any member of it, and then the new name. Classes
    that get the same name become one label. MODEL comes from `mbtag discover classes`.

    \b
    mbtag rename classes.mbt names.tsv -o named.mbt
    """
    from mbtag.api.rename import rename

    options.check_model_output(output, [names])
    rename(model, names, encoding=encoding).save(output)
