"""What a kind of discovery declares about itself, once for the command and for Python."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

from mbtag.base.errors import UsageError
from mbtag.base.sentences import Labeller


@dataclass(frozen=True, kw_only=True)
class Option:
    """A keyword of `discover`. On the command line, `min_count` is `--min-count`."""

    name: str
    type: Literal["integer", "number", "choice", "file", "folder"]
    help: str
    default: int | None = None
    minimum: int = 1  # of an integer
    maximum: int | None = None
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        if self.type == "choice" and value not in self.choices:
            raise UsageError(f"{self.name} must be {' or '.join(self.choices)}, found {value!r}")
        if self.type == "integer":
            too_small = not isinstance(value, Integral) or int(value) < self.minimum
            if too_small or (self.maximum is not None and value > self.maximum):
                end = "up" if self.maximum is None else f"to {self.maximum:,}"
                raise UsageError(
                    f"{self.name} must be a whole number from {self.minimum} {end}, found {value!r}"
                )


# `mbtag.api.discover` reads the files of these two options, and passes on what they hold.
COUNTS = Option(
    name="counts",
    type="file",
    help="Learn from this list of word<TAB>count. The words of any TEXT are added to it.",
)
WORDS = Option(
    name="words",
    type="file",
    help="Only the words in this file, one on each line. By default all content words.",
)


@dataclass(frozen=True, kw_only=True)
class Discoverer:
    discover: Callable[..., Labeller]  # takes the text, `seed`, its options and `builds_on`
    help: str  # of the command: a short line, perhaps more, and examples after \b
    summary: Callable[[Any], str]  # what a model holds, as in "45 classes"
    options: tuple[Option, ...] = ()
    builds_on: tuple[str, ...] = ()  # kinds; an earlier model is passed under its kind's name

    def run(
        self, text: Any, seed: int, earlier: Iterable[Labeller], settings: Mapping[str, Any]
    ) -> Labeller:
        models = {model.kind: model for model in earlier if model.kind in self.builds_on}
        return self.discover(text, seed=seed, **models, **settings)
