"""`mbtag discover`. A kind with options of its own has a module here, imported only when used."""

from importlib import import_module
from importlib.util import find_spec

import click

from mbtag.cli.shared.groups import LazyGroup
from mbtag.discovery import PROCEDURES


class _Kinds(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*PROCEDURES, "all"]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        if find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}").command
        return import_module(f"{__name__}.job").plain_command(name)


@click.group("discover", cls=_Kinds, subcommand_metavar="KIND [TEXT]... -o MODEL")
def command() -> None:
    """Find structure in raw text, and make a model that marks it.

    No labels and no knowledge of the language are needed. `tag` applies the model, `inspect` shows
    what was found, and `eval` scores it against gold labels.

    \b
    mbtag discover pos text.txt -o classes.mbt
    mbtag tag classes.mbt new.txt
    """
