"""Recipes: all the settings of a tagger, as data.

Each TOML file here is a built-in recipe. Those in `tasks` stand in for `forest` where it does not
suit the task.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.vocabulary import WordList
from mbtag.tagging import FAMILIES
from mbtag.tagging.protocol import SupervisedTagger

_FOLDER = Path(__file__).parent
_EXPECTED: dict[Any, tuple[str, tuple[type, ...]]] = {
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    tuple[str, ...]: ("a list of strings", (list,)),
}


class Recipe:
    """Each family has a frozen dataclass on this base, which its models store."""

    family: ClassVar[str]

    def train(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str] = (),
        word_lists: Mapping[str, WordList] | None = None,
    ) -> SupervisedTagger:
        """Learn `tags`, of which some may be MISSING, but not all.

        `features` names columns of `sentences` to use as well. `word_lists` is outside evidence
        on words, such as a user's lexicon or induced classes; its words are in NFC.
        """
        training = import_module(f"mbtag.tagging.{self.family}.training")
        return training.train(self, sentences, tags, features, word_lists or {})

    def to_text(self) -> str:
        """The recipe as a file that `load_recipe` reads."""
        raise NotImplementedError


@cache
def built_in(name: str) -> Recipe:
    """Such as `forest` or `tasks/lemmas`."""
    return _read(_FOLDER / f"{name}.toml")


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def file_of(name: str | None) -> str | None:
    """The user's file that `load_recipe` would read, if any."""
    return None if name in built_in_names() else name


def load_recipe(name: str) -> Recipe:
    """The built-in recipe of that name, or else the recipe in that file."""
    if name in (names := built_in_names()):
        return built_in(name)
    if not Path(name).exists():
        raise UsageError(f"the recipe {name!r} is neither a file nor one of {', '.join(names)}")
    return _read(Path(name))


def _read(path: Path) -> Recipe:
    import tomllib

    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        family = settings.pop("family", "forest")
        if family not in FAMILIES:
            raise UsageError(f"expected the family {' or '.join(FAMILIES)}, found {family!r}")
        return import_module(f"mbtag.tagging.{family}.recipe").from_settings(settings)
    except (UsageError, ValueError, OverflowError, RecursionError) as error:
        message = f"{error}; `mbtag inspect MODEL --recipe` prints an example"
        raise DataError(message, str(path)) from None


def as_fields(record: Any, settings: Mapping[str, Any], *unsettable: str) -> dict[str, Any]:
    """The settings in the types of a dataclass's fields. Any other type must `parse` a string."""
    types: dict[str, Any] = {
        field.name: field.type
        for field in dataclasses.fields(record)
        if field.name not in unsettable
    }
    fields = {}
    for name, value in settings.items():
        if name not in types:
            raise UsageError(f"unknown setting {name!r}; here there are {', '.join(types)}")
        expected, accepted = _EXPECTED.get(types[name], ("text in quotes", (str,)))
        items = value if isinstance(value, list) else ()
        if type(value) not in accepted or not all(isinstance(item, str) for item in items):
            raise UsageError(f"expected {expected} for {name}, found {value!r:.60}")
        fields[name] = getattr(types[name], "parse", types[name])(value)
    return fields


def check_ranges(record: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    for name, (least, most) in ranges.items():
        if not least <= (value := getattr(record, name)) <= most:
            raise UsageError(f"{name} must be from {least:,} to {most:,}, found {value}")
