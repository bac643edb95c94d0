"""The settings of a pattern tagger, and the built-in recipes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.vocabulary import WordList
from mbtag.memory.neighbours.learner import LEARNER_HELP, Learner
from mbtag.tagging.pattern.patterns import PATTERN_HELP, features_of

if TYPE_CHECKING:
    from mbtag.tagging.pattern.tagger import PatternTagger

__all__ = ["BUILT_IN", "LEARNER_HELP", "PATTERN_HELP", "PatternRecipe", "customize"]

MAX_BEAM = 100

_IGTREE = Learner("igtree")


@dataclass(frozen=True)
class PatternRecipe:
    known: str = "ddfa"
    unknown: str = "dFapsss"
    known_learner: Learner = _IGTREE
    unknown_learner: Learner = _IGTREE
    ambiguity_percent: float = 5.0  # a rarer tag is left out of a word's ambiguity class
    frequent_words: int = 100  # how many words `w` and `W` spell out; 0 for all
    rare_frequency: int = 5  # words seen at most this often stand for unknown ones; 0 for all
    beam: int = 1

    def __post_init__(self) -> None:
        features_of(self.known)
        features_of(self.unknown)
        limits = {
            "ambiguity_percent": (0, 100),
            "frequent_words": (0, 10**9),
            "rare_frequency": (0, 10**9),
            "beam": (1, MAX_BEAM),
        }
        for name, (least, most) in limits.items():
            if not least <= (value := getattr(self, name)) <= most:
                label = name.replace("_", " ")
                raise UsageError(f"{label} must be from {least} to {most:,}, found {value}")

    def train(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str] = (),
        word_lists: Mapping[str, WordList] | None = None,
    ) -> "PatternTagger":
        from mbtag.tagging.pattern.training import train

        return train(self, sentences, tags, features, word_lists or {})

    def to_text(self) -> str:
        lines = ['family = "pattern"']
        for field in fields(self):
            value = getattr(self, field.name)
            text = f"{value:.15g}" if isinstance(value, int | float) else f'"{value}"'
            lines.append(f"{field.name} = {text}")
        return "\n".join(lines) + "\n"


BUILT_IN = {
    "igtree": PatternRecipe(),
    "mbt": PatternRecipe(unknown_learner=Learner("ib1")),
    "frog": PatternRecipe(
        known="dddwfWawa",
        unknown="chnppdddwFawasss",
        unknown_learner=Learner("ib1", metric="mvdm", k=9, decay="inverse-linear"),
        frequent_words=500,
        rare_frequency=1,
    ),
}


def from_settings(settings: Mapping[str, Any]) -> PatternRecipe:
    """The recipe in a file. What it leaves out is as in the igtree recipe."""
    return customize(PatternRecipe(), **settings)


def customize(recipe: object, /, **settings: Any) -> PatternRecipe:
    """`recipe` with some fields changed. None leaves a field as it is, and learners are text."""
    if not isinstance(recipe, PatternRecipe):
        raise UsageError(
            "patterns, thresholds, learners and a beam are settings of the recipes "
            f"{', '.join(BUILT_IN)}; add --recipe with one of them"
        )
    kinds: dict[str, Any] = {field.name: field.type for field in fields(recipe)}
    changes = {name: value for name, value in settings.items() if value is not None}
    for name, value in changes.items():
        if name not in kinds:
            raise UsageError(f"unknown setting {name!r}; there are {', '.join(kinds)}")
        kind = kinds[name]
        if type(value) not in {int: (int,), float: (int, float)}.get(kind, (str,)):
            expected = {int: "a whole number", float: "a number"}.get(kind, "text in quotes")
            raise UsageError(f"expected {expected} for {name}, found {value!r}")
        changes[name] = Learner.parse(value) if kind is Learner else kind(value)
    return replace(recipe, **changes)
