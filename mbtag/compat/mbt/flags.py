"""MBT's flags, the TiMBL flags inside `-O`, and the settings file, which holds flags too."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mbtag.base.errors import DataError, UsageError
from mbtag.base.progress import notify
from mbtag.compat.learner_flags import Normalization, learner_of, refuse_flag, split_flags
from mbtag.corpus.sources import read_text
from mbtag.memory.neighbours.learner import Learner

Flags = dict[str, str]  # by name, without the dashes

DEFAULT_OPTIONS = "+vS -FColumns K: -a IGTREE +D U: -a IB1"
ENRICHED = "ENRICHED"

_SETTINGS = "elrkupPOLBtTE"
_FILE_SETTINGS = "lkuLtTE"


def read_flags(arguments: list[str], with_value: str, switches: str = "") -> Flags:
    known = {"--tabbed", "--encoding", *(f"-{letter}" for letter in with_value + switches)}
    flags: Flags = {}
    for flag, value in split_flags(arguments, with_value, ["--encoding"]):
        name = flag.lstrip("-")
        if flag not in known or (value and name in ("tabbed", *switches)):
            refuse_flag(flag, value)
        if name in flags and name != "v":
            raise UsageError(f"the flag {flag} is given twice")
        flags[name] = f"{flags[name]}+{value}" if name in flags else value
    if len(flags.keys() & {"T", "E"}) > 1:
        raise UsageError("give only one of -T and -E")
    if flags.pop("r", None) is not None:
        notify("-r has no effect, as in MBT 3.6; -l names the file of ambiguity classes")
    return flags


def count(flags: Flags, name: str, default: int) -> int:
    if not re.fullmatch("[0-9]{1,9}", flags.get(name, "0")):
        raise UsageError(f"expected a whole number after -{name}, found {flags[name]!r}")
    return int(flags.get(name, default))


def is_silent(flags: Flags) -> bool:
    return flags.get("D") == "LogSilent"


class BaseOptions(NamedTuple):
    learner: Learner
    normalization: Normalization | None


def read_options(text: str) -> list[BaseOptions]:
    """What `-O` says of the case bases for known and for unknown words."""
    shared, *parts = re.split("([KU]):", text)
    options = []
    for marker in "KU":
        own = " ".join(parts[i + 1] for i in range(0, len(parts), 2) if parts[i] == marker)
        learner, others = learner_of(split_flags(f"{shared} {own}".split()))
        normalization = None
        for flag, value in others:
            if flag[1:] == "G":
                normalization = Normalization.parse(value)
            elif flag[1:] not in ("v", "F", "H"):  # these concern TiMBL's log and its files
                refuse_flag(flag, value)
        options.append(BaseOptions(learner, normalization))
    return options


def read_settings(path: str) -> Flags:
    """The flags in a settings file. Its file names count from its own folder."""
    flags = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        key, value = (*line.strip().split(None, 1), "", "")[:2]
        if key in ("", ENRICHED, "DATA_VERSION") or key.startswith("#"):
            continue
        if len(key) > 1 or key not in _SETTINGS or not (value or key == "O"):
            message = f"expected a setting such as `p ddfa`, found {line[:40]!r}"
            raise DataError(f"{message}; is this the file that mbtg wrote?", path, number)
        if key != "r":  # MBT accepts it, and ignores it
            flags[key] = str(Path(path).parent / value) if key in _FILE_SETTINGS else value
    return flags


def settings_text(flags: Mapping[str, str], enriched: bool) -> str:
    lines = [ENRICHED] if enriched else []
    lines += [f"{key} {' '.join(value.splitlines())}" for key, value in flags.items()]
    return "".join(f"{line}\n" for line in lines)
