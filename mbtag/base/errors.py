"""The one exception family. A message says what was found, where, and the likely fix."""


class MbtagError(Exception):
    """A fault that the user can mend. The command line prints it without a traceback."""


class DataError(MbtagError):
    """Bad input data (exit status 1)."""

    def __init__(self, message: str, source: str | None = None, line: int | None = None) -> None:
        place = ":".join(str(part) for part in (source, line) if part is not None)
        super().__init__(f"{place}: {message}" if place else message)


class ModelError(DataError):
    """A file that is not a usable model (exit status 1)."""


class UsageError(MbtagError):
    """Options that are wrong or do not fit together (exit status 2)."""


def require(condition: object, what: str) -> None:
    """State an invariant of a loaded model. Kernels rely on these instead of bounds checks."""
    if not condition:
        raise ModelError(f"invalid {what}")
