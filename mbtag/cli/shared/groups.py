"""A group that imports a command only when it is used."""

from typing import Any

import click


class LazyGroup(click.Group):
    """A subclass has `list_commands` and `get_command`."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if self.get_command(ctx, args[0]) is None:
            # click suggests a name only from among the commands that it holds.
            self.commands = {name: click.Command(name) for name in self.list_commands(ctx)}
        return super().resolve_command(ctx, args)
