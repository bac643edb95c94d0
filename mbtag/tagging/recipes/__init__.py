"""Recipes: all the settings of a tagger, as data.

Each TOML file here is a built-in recipe. Those in `tasks` stand in for `forest` where it does not
suit the task.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.vocabulary import WordList
from mbtag.tagging import FAMILIES
from mbtag.tagging.protocol import HeldOut, Ranking, Silver, SupervisedTagger

if TYPE_CHECKING:
    from random import Random

    from mbtag.tagging.explanation import Explanation

SHARED_SETTINGS = frozenset({"ambiguity_percent", "rare_frequency"})  # every family has these

_FOLDER = Path(__file__).parent
_EXPECTED: dict[Any, tuple[str, tuple[type, ...]]] = {
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    tuple[str, ...]: ("a list of strings", (list,)),
}


class Change(NamedTuple):
    """A step that `tune` may try. It raises a UsageError if it goes past a limit."""

    description: str
    apply: Callable[[Any], "Recipe"]

    @staticmethod
    def of_setting(name: str, value: Any) -> "Change":
        return Change(
            f"{name} = {value}", lambda recipe: dataclasses.replace(recipe, **{name: value})
        )


class Recipe:
    """Each family has a frozen dataclass on this base, which its models store.

    The methods import the family's modules on first use, to keep start-up short.
    """

    family: ClassVar[str]
    ranks_held_out: ClassVar[bool] = False  # whether one training run can give `held_out`
    has_sentence_tagger: ClassVar[bool] = False
    # Copies of sentences are left out of training if they hold more than this share of the tokens.
    counted_repeats: ClassVar[float] = 0.0

    def check(self) -> None:
        """Raise a UsageError if a setting is out of range."""

    def with_settings(self, settings: Mapping[str, Any]) -> "Recipe":
        """The recipe as changed by options of `mbtag train`."""
        if not SHARED_SETTINGS.issuperset(settings):
            raise UsageError(
                "patterns, frequent words, learners and a beam are settings of the recipes "
                "igtree, mbt and frog; add --recipe with one of them"
            )
        record: Any = self
        changed = dataclasses.replace(record, **as_fields(self, settings))
        changed.check()
        return changed

    def train(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str] = (),
        word_lists: Mapping[str, WordList] | None = None,
        silver: Silver | None = None,
    ) -> SupervisedTagger:
        """Learn `tags`, of which some may be MISSING, but not all.

        `features` names columns of `sentences` to use as well. `word_lists` is outside evidence
        on words, such as a user's lexicon or induced classes; its words are in NFC. Only a forest
        takes `silver` text.
        """
        if silver:
            training = _module(self.family, "silver")
            return training.train(self, sentences, tags, features, word_lists or {}, silver)
        training = _module(self.family, "training")
        return training.train(self, sentences, tags, features, word_lists or {})

    def held_out(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str],
        word_lists: Mapping[str, WordList],
        n_best: int,
    ) -> HeldOut:
        """Train as `train` does, and rank each token's tags by the other sentences alone."""
        training = _module(self.family, "training")
        return training.held_out(self, sentences, tags, features, word_lists, n_best)

    def train_and_hold_out(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str],
        word_lists: Mapping[str, WordList],
    ) -> tuple[SupervisedTagger, Ranking]:
        """`train`, and from the same run at least the first tag of `held_out`."""
        training = _module(self.family, "training")
        return training.train_and_hold_out(self, sentences, tags, features, word_lists)

    def variations(self, chance: "Random") -> list[list[Change]]:
        """One round of changes for `tune`: a list for each kind, most promising first."""
        return _module(self.family, "variations").variations(self, chance)

    def explanation(self) -> "Explanation":
        """The functions that explain the family's taggers."""
        return _module(self.family, "explanation")

    def sentence_tagger(self, tagger: SupervisedTagger) -> Any:
        """The family's quick way to label a single sentence of plain words, or None."""
        if not self.has_sentence_tagger:
            return None
        return _module(self.family, "sentence").SentenceTagger(tagger)

    def settings(self) -> dict[str, Any]:
        """The recipe in TOML's types, as the family's `from_settings` takes it."""
        raise NotImplementedError

    def to_text(self) -> str:
        """The recipe as a file that `load_recipe` reads."""
        import tomli_w

        return tomli_w.dumps({"family": self.family, **self.settings()}, indent=2)


def _module(family: str, name: str) -> Any:
    return import_module(f"mbtag.tagging.{family}.{name}")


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
        return _module(family, "recipe").from_settings(settings)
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
    for name, (low, high) in ranges.items():
        if not low <= (value := getattr(record, name)) <= high:
            raise UsageError(f"{name} must be from {low:,} to {high:,}, found {value}")
