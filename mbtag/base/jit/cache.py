"""Keep the object code of kernels between runs, under a key of all that decides it."""

import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from platformdirs import user_cache_dir

from mbtag.base.files import replacing
from mbtag.base.progress import notify

_DIGEST_SIZE = hashlib.sha256().digest_size

# The compiler overrides the first two, and the others have no effect on the code.
_IRRELEVANT = ("NUMBA_OPT", "NUMBA_DISABLE_JIT", "NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")


def globals_used(function: Any) -> Iterator[tuple[str, Any]]:
    """The module-level names in a function and their values, with kernels unwrapped."""
    for name in _names(function.__code__):
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, getattr(value, "kernel_function", value)


def _names(code: CodeType) -> list[str]:
    nested = [item for item in code.co_consts if isinstance(item, CodeType)]
    return [*code.co_names, *(name for item in nested for name in _names(item))]


def key_of(function: Any, *other_facts: Any) -> str:
    """The function's name, and a digest of its code, callees, constants and `other_facts`."""
    facts: list[Any] = [other_facts, _environment()]
    functions = [function]
    for current in functions:
        facts.append(_described((current.__code__, current.__defaults__)))
        for _, value in globals_used(current):
            if isinstance(value, FunctionType) and value not in functions:
                functions.append(value)
            if isinstance(value, ModuleType):  # as in `module.CONSTANT`
                value = tuple(vars(value).get(name) for name in _names(current.__code__))
            facts.append(_described(value))
    return f"{function.__name__}_{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"


def _described(value: Any) -> Any:
    """What numba would compile in of `value`, in a form whose `repr` is the same in every run."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_argcount, value.co_names, _described(value.co_consts)
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [_described(item) for item in value]
    if isinstance(value, int | float | str | bytes | frozenset | slice):
        return value
    return getattr(value, "__name__", None), getattr(value, "_fields", None)


@cache
def _environment() -> tuple[Any, ...]:
    settings = {"NUMBA_BOUNDSCHECK": "0"}
    for name, value in os.environ.items():
        if name.startswith("NUMBA_") and name not in _IRRELEVANT:
            settings[name] = value
    return sys.implementation.cache_tag, np.__version__, sorted(settings.items())


def fetch(key: str) -> bytes | None:
    """The code that was stored under `key`, if it is whole and nobody else could have put it."""
    for folder in _folders():
        with suppress(OSError), (folder / key).open("rb") as file:
            digest, code = file.read(_DIGEST_SIZE), file.read()
            if _is_trusted(os.fstat(file.fileno())) and digest == _digest(key, code):
                return code
    return None


def store(key: str, code: bytes) -> None:
    """Keep `code` in the first folder that takes it."""
    for folder in _folders():
        with suppress(OSError):
            with replacing(folder / key) as file:
                file.write(_digest(key, code) + code)
            (folder / key).chmod(0o644)  # whatever the umask
            return


def _digest(key: str, code: bytes) -> bytes:
    # With the key in it, an entry is of no use under another's name.
    return hashlib.sha256(key.encode() + code).digest()


def _folders() -> Iterator[Path]:
    """Where object code may be kept, best first. The second serves a read-only home."""
    if folder := _usual_folder():
        yield folder
    if folder := _spare_folder():
        yield folder


@cache
def _usual_folder() -> Path | None:
    with suppress(OSError, RuntimeError):  # the second means that there is no home
        named = os.environ.get("MBTAG_CACHE") or user_cache_dir("mbtag", appauthor=False)
        folder = Path(named).expanduser().absolute()
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        if _is_trusted(folder.stat()):
            return folder
        notify(
            f"the kernel cache {folder} is not used, since another user can write to it; "
            "set MBTAG_CACHE to a folder that only you can write to"
        )
    return None


@cache
def _spare_folder() -> Path | None:
    import tempfile

    user = os.getuid() if hasattr(os, "getuid") else "cache"  # on Windows, TEMP is the user's own
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"mbtag-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if not folder.is_symlink() and _is_trusted(folder.stat()):
            return folder
    return None


def _is_trusted(status: os.stat_result) -> bool:
    """Whether only this user and root can write to a file or folder. Windows does not tell."""
    if not hasattr(os, "getuid"):
        return True
    if status.st_uid not in (os.getuid(), 0) or status.st_mode & stat.S_IWOTH:
        return False
    return not status.st_mode & stat.S_IWGRP or _is_personal_group(status.st_gid)


def _is_personal_group(group_id: int) -> bool:
    """Many systems give each user a group of the same name, and let it write to new folders."""
    import grp
    import pwd

    try:
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return False
    return group.gr_name == user and set(group.gr_mem) <= {user}
