"""Shell completion: click's own, with file names wherever it has nothing to offer."""

from typing import Any

import click
from click import shell_completion

from mbtag.base.errors import UsageError


def complete(group: click.Group, instruction: str) -> int:
    """Answer the shell's request in `_MBTAG_COMPLETE`, such as `bash_source`."""
    base: Any = shell_completion.get_completion_class(instruction.partition("_")[0])
    if base is None or not instruction.endswith(("_source", "_complete")):
        raise UsageError(
            f"_MBTAG_COMPLETE is {instruction!r}; expected bash_source, zsh_source or fish_source"
        )

    class WithFiles(base):
        def get_completions(self, args: list[str], incomplete: str) -> list[Any]:
            found = super().get_completions(args, incomplete)
            return found or [shell_completion.CompletionItem(incomplete, type="file")]

    shell_completion.add_completion_class(WithFiles)
    return shell_completion.shell_complete(group, {}, "mbtag", "_MBTAG_COMPLETE", instruction)
