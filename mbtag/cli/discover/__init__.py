"""`mbtag discover`: a subcommand for each kind's module here, imported only when used."""

from importlib import import_module
from pkgutil import iter_modules

import click


class _Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(__path__) if module.name != "job"]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{name}").command


@click.group("discover", cls=_Kinds, subcommand_metavar="KIND TEXT... -o MODEL")
def command() -> None:
    """Find structure in raw text, and make a model that marks it.

    No labels and no knowledge of the language are needed. `tag` applies the model, `inspect` shows
    what was found, and `eval` scores it against gold labels.

    \b
    mbtag discover pos text.txt -o classes.mbt
    mbtag tag classes.mbt new.txt
    """
