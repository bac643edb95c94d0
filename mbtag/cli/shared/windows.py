"""What the command line must do on Windows to behave as on Linux."""

import errno
import glob


def expand_wildcards(arguments: list[str]) -> list[str]:
    """Windows shells leave this to the program. A pattern that matches nothing stays."""
    expanded = []
    for argument in arguments:
        is_pattern = "*" in argument or ("?" in argument and argument != "?")  # that is a word
        # Brackets are not wildcards on Windows.
        matches = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [argument]
    return expanded


def is_closed_output(error: BaseException) -> bool:
    """Windows reports a write to a pipe that has no reader as an invalid argument."""
    return isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
