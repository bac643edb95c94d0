"""TiMBL's flags for files. Those of the learner are in `compat/learner_flags.py`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mbtag.base.errors import UsageError
from mbtag.base.progress import notify
from mbtag.compat.learner_flags import Flag, Normalization, learner_of, refuse_flag, split_flags
from mbtag.compat.timbl.formats import SEPARATORS
from mbtag.compat.timbl.weights import SECTIONS, read_weights, weights_file
from mbtag.memory.neighbours.learner import Learner

LEAVE_ONE_OUT, CROSS_VALIDATE = "leave_one_out", "cross_validate"

_TEXTS = {
    "f": "training",
    "t": "test",
    "o": "output",
    "i": "load",
    "I": "save",
    "W": "save_weights",
    "P": "input_folder",
    "O": "output_folder",
    "-encoding": "encoding",
}
_COUNTS = {"T": "target", "M": "max_neighbours", "-Beam": "max_votes", "-clones": "threads"}
_LEVELS = {"db", "di", "cf", "md", "n", "k", "as", "cs", "cm", "s", "f"}
# These tune TiMBL's progress lines, caches and tree files, and change no answer.
_HARMLESS = {"p", "e", "c", "N", "H"}
# If a flag is repeated, TiMBL obeys the last, except for these.
_FIRST_COUNTS = {"w", "t", "o"}
_ONLY_ONCE = {"a", "f", "i", "I", "W", "P", "O"}
_NORMALIZATIONS = {"probability": "0", "addfactor": "1", "logprobability": "2"}
_DECAYS = {"none": "", "inverse": "ID", "inverse-linear": "IL", "exponential": "ED"}


@dataclass
class Settings:
    learner: Learner
    given: dict[str, str]  # the flags as they were typed, by letter
    training: str = ""
    test: str = ""
    output: str = ""
    load: str = ""
    save: str = ""
    save_weights: str = ""
    input_folder: str = ""
    output_folder: str = ""
    encoding: str | None = None
    format: str | None = None
    target: int | None = None
    threads: int | None = None
    max_neighbours: int = 500  # for each distance
    max_votes: int | None = None
    verbosity: set[str] = field(default_factory=lambda: {"f"})
    normalization: Normalization | None = None
    exact_shortcut: bool = False
    percent_file: bool = False
    sloppy: bool = False
    counted: bool = False  # the number that ends a training line is a count
    numbered_training: bool = False
    numbered_test: bool = False

    def input_path(self, name: str) -> str:
        is_bare = name == Path(name).name and name not in ("", "-")
        return str(Path(self.input_folder, name)) if is_bare else name

    @property
    def inputs(self) -> list[str]:
        names = [
            self.training,
            self.test if self.test not in (LEAVE_ONE_OUT, CROSS_VALIDATE) else "",
        ]
        weights = weights_file(self.given["w"])[0] if self.learner.weighting == "given" else ""
        return [name for name in (*map(self.input_path, names), self.load, weights) if name]

    def output_path(self, tested: str) -> str:
        """Where the answers to a file go. `-` is standard output."""
        if self.output in ("-", "/dev/stdout") or not (self.output or _is_named_file(tested)):
            return "-"
        suffix = "cv" if self.test == CROSS_VALIDATE else self._suffix()
        path = self.output or f"{tested}.{suffix}"
        if self.output_folder and (not self.output or path == Path(path).name):
            return str(Path(self.output_folder, Path(path).name))
        return path

    def _suffix(self) -> str:
        learner = self.learner
        weighting = SECTIONS.get(learner.weighting, "ud")
        if learner.algorithm == "igtree":
            parts = ["IGTree", weighting]
        else:
            name = "LOO" if self.test == LEAVE_ONE_OUT else learner.algorithm.upper()
            decay = _DECAYS[learner.decay]
            if decay == "ED":
                decay += f":{learner.alpha:g}"
                if learner.beta != 1:
                    decay += f":{learner.beta:g}"
            parts = [
                f"TRIBL-{learner.tree_levels}" if name == "TRIBL" else name,
                self.given.get("m", "O"),
                f"L{learner.min_frequency}" if learner.min_frequency > 1 else "",
                weighting,
                f"k{learner.k}",
                decay,
            ]
        if self.exact_shortcut:
            parts.append("X")
        return ".".join(filter(None, [*parts, "out"]))


def _is_named_file(path: str) -> bool:
    return path != "-" and Path(path).is_file() and not path.startswith(("/dev/fd/", "/dev/stdin"))


def parse(arguments: Sequence[str]) -> Settings:
    flags = _without_repeats(split_flags(_respelled(arguments)))
    learner, others = learner_of(flags, read_weights)
    settings = Settings(learner, {flag[1:]: value for flag, value in flags})
    settings.exact_shortcut = learner.exact_match == "always"
    for flag, value in others:
        _apply(settings, flag, value)
    if settings.verbosity & {"n", "k"}:
        settings.learner = replace(settings.learner, exact_match="never")
    if settings.verbosity >= {"n", "k"}:
        settings.verbosity.add("db")
    _check(settings)
    if settings.max_votes and settings.normalization:
        notify("as in TiMBL, -G has no effect together with --Beam")
        settings.normalization = None
    return settings


def _without_repeats(flags: Sequence[Flag]) -> list[Flag]:
    kept: list[Flag] = []
    seen: set[str] = set()
    for flag, value in flags:
        if flag[1:] in seen & _ONLY_ONCE and (flag, value) not in kept:
            raise UsageError(f"the flag {flag} is given twice; keep one")
        if flag[1:] in seen & _FIRST_COUNTS:
            notify(f"{flag} is given twice; as in TiMBL, the first counts, not {value!r}")
        else:
            kept.append((flag, value))
        seen.add(flag[1:])
    return kept


def _respelled(arguments: Sequence[str]) -> list[str]:
    """TiMBL's rarer spellings, in a form that `split_flags` reads."""
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in ("-G", "+G") and word[:1].isalpha():
            words[-1] += word
        else:
            words.append("--sloppy" if word == "-sloppy" else word)
    return words


def _apply(settings: Settings, flag: str, value: str) -> None:
    name = flag[1:]
    if name in _TEXTS:
        setattr(settings, _TEXTS[name], value)
    elif name in _COUNTS:
        if not value.isdecimal() or not 0 < int(value[:10]) < 10**9:
            raise UsageError(f"{flag} needs a positive number, found {value!r}")
        setattr(settings, _COUNTS[name], int(value))
    elif name == "v":
        levels = set(filter(None, value.lower().split("+")))
        if flag == "+v" and levels - _LEVELS:
            refuse_flag("+v ", min(levels - _LEVELS))
        settings.verbosity = (
            settings.verbosity | levels if flag == "+v" else settings.verbosity - levels
        )
    elif name == "F":
        formats = {format.lower(): format for format in SEPARATORS}
        settings.format = formats.get(value.lower()) or refuse_flag("-F ", value)
    elif name == "G":
        method, colon, factor = value.partition(":")
        method = _NORMALIZATIONS.get(method.lower(), method)
        settings.normalization = Normalization.parse(method + colon + factor)
    elif name == "s" and value in ("", "0", "1"):
        settings.numbered_training, settings.numbered_test = True, value != "1"
        settings.learner = replace(settings.learner, exemplars="none" if value == "0" else "given")
    elif name == "-occurrences" and value in ("train", "test", "both"):
        settings.counted = settings.numbered_training = value != "test"
        settings.numbered_test = value != "train"
    elif name == "%" and not value:
        settings.percent_file = flag == "+%"
    elif name == "-sloppy" and value in ("", "true", "false"):
        settings.sloppy = value != "false"
    elif name in _HARMLESS:
        notify(f"{flag} has no effect in mbtag")
    else:
        refuse_flag(flag, f"={value}" if value and flag.startswith("--") else value)


def _check(settings: Settings) -> None:
    given, test, verbosity = settings.given, settings.test, settings.verbosity
    if test.startswith("@"):
        refuse_flag("-t @FILE")
    is_igtree = settings.learner.algorithm == "igtree"
    faults = {
        "name cases with -f, or a model with -i": not (settings.training or settings.load),
        "give either -f or -i": settings.training and settings.load,
        "-W needs the training cases; name them with -f": settings.load and settings.save_weights,
        f"-t {test} needs -f, not -i": settings.load and test in (LEAVE_ONE_OUT, CROSS_VALIDATE),
        "cross_validate writes FOLD.cv; leave out -o, -I and -W": (
            test == CROSS_VALIDATE and (settings.output or settings.save or settings.save_weights)
        ),
        "-o needs cases to answer; name them with -t": settings.output and not test,
        "--sloppy is for -t leave_one_out": settings.sloppy and test != LEAVE_ONE_OUT,
        "give either -s or --occurrences": "s" in given and "-occurrences" in given,
        "+v cf needs -G": "cf" in verbosity and not settings.normalization,
        "IGTree has no neighbours for +v n or +v k": is_igtree and verbosity & {"n", "k"},
    }
    for message, applies in faults.items():
        if applies:
            raise UsageError(message)
