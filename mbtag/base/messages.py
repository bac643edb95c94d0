"""An error in words for the user."""

import os


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        named = isinstance(error.filename, str | os.PathLike)
        return f"{error.filename}: {error.strerror}" if named else error.strerror
    return str(error)
