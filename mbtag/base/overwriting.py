"""Which files an output may replace. That follows from what they hold, never from their names."""

import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from mbtag.base.errors import UsageError
from mbtag.base.files import MODEL_MAGIC, PathLike, descriptor_of, name_of

Kind = Literal["text", "model", "report", "recipe", "drawing"]

DRAWING_MARK = "<!-- drawn by mbtag -->"  # it begins the SVG that matplotlib does not write

_TIMBL_MAGIC = b"# Status:"
_SAMPLE = 1 << 16  # bytes from each end of a file


def check_output(output: str, inputs: Iterable[PathLike], kind: Kind = "text") -> None:
    """Refuse, before any work, an output that would cost a file or has no folder to go in."""
    refuse_overwriting(output, inputs, kind)
    if output != "-" and (Path(output).is_dir() or not Path(output).parent.is_dir()):
        raise UsageError(f"cannot write {output}: name a file in a folder that exists")


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike], kind: Kind = "text") -> None:
    """Stop if `output` is one of the inputs, under whatever name, or a file of another kind."""
    if output == "-" and kind != "text":
        raise UsageError(f"a {kind} is not written to -; name a file, or /dev/stdout")
    descriptor = descriptor_of(output)
    if descriptor is None and not Path(output).is_file():
        return
    status = Path(output).stat() if descriptor is None else os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        return
    for source in inputs:
        if source == "-" or Path(source).exists():
            other = os.fstat(0) if source == "-" else Path(source).stat()
            if os.path.samestat(status, other):
                name = output if descriptor is None else f"the output {name_of(source)}"
                raise UsageError(f"{name} is also an input; choose another name for the output")
    if descriptor is not None and status.st_size and _holds_model(descriptor):
        raise UsageError("the output is appended to a model; name another file after >>")
    if descriptor is None and status.st_size and not _IS_OF_KIND[kind](_ends_of(Path(output))):
        found = "a model" if kind == "text" else f"no {kind}"
        raise UsageError(
            f"{output} exists and is {found}; name another file to write, or remove it first"
        )


def is_timbl_case_base(path: PathLike) -> bool:
    """Whether a file was saved by the real TiMBL or MBT. A pipe is left unread."""
    return Path(path).is_file() and _ends_of(Path(path)).startswith(_TIMBL_MAGIC)


def _holds_model(descriptor: int) -> bool:
    try:
        return _ends_of(Path(f"/dev/fd/{descriptor}")).startswith(MODEL_MAGIC)
    except OSError:  # only Linux lets a file that is open for writing be opened again to read
        return False


def _ends_of(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
        file.seek(max(len(start), path.stat().st_size - _SAMPLE))
        return start + file.read()


def _is_recipe(content: bytes) -> bool:
    import tomllib

    try:
        return "family" in tomllib.loads(content.decode("utf-8-sig"))
    except ValueError:
        return False


_IS_OF_KIND: dict[Kind, Callable[[bytes], bool]] = {
    "text": lambda content: not content.startswith(MODEL_MAGIC),
    # A script for MBT or TiMBL finds their case bases where it now saves its models.
    "model": lambda content: content.startswith((MODEL_MAGIC, _TIMBL_MAGIC)),
    # The content policy tells a report from the pages of a web corpus.
    "report": lambda content: b"default-src 'none'; style-src 'unsafe-inline'" in content[:512],
    "recipe": _is_recipe,
    "drawing": lambda content: (
        (content.startswith((b"<?xml", b"\x89PNG", b"%PDF")) and b"matplotlib.org" in content)
        or content.startswith(DRAWING_MARK.encode())
    ),
}
