"""A group that imports a command only when it is used."""

from collections import Counter
from typing import Any

import click


class LazyGroup(click.Group):
    """A subclass has `list_commands` and `get_command`."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if self.get_command(ctx, args[0]) is None:
            # click suggests a name only from among the commands that it holds.
            self.commands = {name: click.Command(name) for name in self.list_commands(ctx)}
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Of an option that takes one value, click would keep the last and drop the others."""
    try:
        _, rest, given = ctx.command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # the command's own parsing deals with it
    for option, count in Counter(given).items():
        if (
            count > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            takes_list = (option.metavar or "").endswith(",...")
            fix = "give it once, with commas between the values" if takes_list else "give it once"
            raise click.UsageError(f"{option.opts[-1]} is given {count} times; {fix}.", ctx)
    is_plain_group = isinstance(ctx.command, click.Group) and not isinstance(ctx.command, LazyGroup)
    if is_plain_group and rest and (command := ctx.command.get_command(ctx, rest[0])):  # type: ignore[attr-defined]
        _refuse_repeats(click.Context(command, ctx, rest[0]), rest[1:])
