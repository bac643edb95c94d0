"""The settings of a pattern tagger."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from mbtag.memory.neighbours.learner import Learner
from mbtag.tagging.pattern.patterns import features_of
from mbtag.tagging.recipes import Recipe, as_fields, check_ranges

_RANGES = {
    "ambiguity_percent": (0, 100),
    "frequent_words": (0, 10**9),
    "rare_frequency": (0, 10**9),
    "beam": (1, 100),
}
_IGTREE = Learner("igtree")


@dataclass(frozen=True)
class PatternRecipe(Recipe):
    family: ClassVar[str] = "pattern"
    # Patterns fit nothing, so they count the repeats of an ordinary text, and agree with MBT.
    counted_repeats: ClassVar[float] = 0.1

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
        check_ranges(self, _RANGES)

    def with_settings(self, settings: Mapping[str, Any]) -> "PatternRecipe":
        """Any field may be set. None leaves it as it is, and learners are text."""
        changes = {name: value for name, value in settings.items() if value is not None}
        return replace(self, **as_fields(self, changes))

    def settings(self) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.ambiguity_percent == int(self.ambiguity_percent):
            settings["ambiguity_percent"] = int(self.ambiguity_percent)
        return settings | {
            name: str(settings[name]) for name in ("known_learner", "unknown_learner")
        }


def from_settings(settings: Mapping[str, Any]) -> PatternRecipe:
    """The recipe in a file. What it leaves out is as in the igtree recipe."""
    return PatternRecipe().with_settings(settings)
