"""Commands that follow MBT or TiMBL, whose flags click cannot read."""

from typing import Any

import click

from mbtag.base.version import __version__


class OwnFlags(click.Command):
    """Its function gets the `arguments` as they are. It `follows` a release of the original."""

    def __init__(self, name: str, follows: str, **settings: Any) -> None:
        super().__init__(name, options_metavar="FLAGS...", **settings)
        self.follows = follows

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # the shell is completing a word
            return []
        if not args or {"-h", "--help"} & {*args}:
            click.echo(self.get_help(ctx), err=not args)
            ctx.exit(0 if args else 2)
        if {"-V", "--version"} & {*args}:
            click.echo(f"mbtag {self.name} {__version__}, which follows {self.follows}")
            ctx.exit()
        ctx.params["arguments"] = args
        return []
