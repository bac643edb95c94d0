"""Recipes: all the settings of a tagger, as data. One is built in, or read from a TOML file."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.vocabulary import WordList
from mbtag.tagging.tagger import Tagger

# A family is a package here whose `recipe` module has `from_settings`, which makes a recipe of a
# parsed file. Its own recipes are files beside that module, or in the module's dict `BUILT_IN`.
FAMILY_OF = {
    "forest": "forest",
    "letters": "forest",
    "igtree": "pattern",
    "mbt": "pattern",
    "frog": "pattern",
}


class Recipe(Protocol):
    def train(
        self,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str] = (),
        word_lists: Mapping[str, WordList] | None = None,
    ) -> Tagger:
        """Learn `tags`, of which some may be MISSING, but not all.

        `features` names columns of `sentences` to use as well. `word_lists` is outside evidence
        on words, such as a user's lexicon or induced classes; its words are in NFC.
        """

    def to_text(self) -> str:
        """The recipe as a file that `load_recipe` reads."""


def load_recipe(name: str) -> Recipe:
    """The built-in recipe of that name, or else the recipe in that file."""
    path = Path(name)
    if name in FAMILY_OF:
        path = Path(__file__).with_name(FAMILY_OF[name]) / f"{name}.toml"
        if not path.exists():
            return import_module(f"mbtag.tagging.{FAMILY_OF[name]}.recipe").BUILT_IN[name]
    if not path.exists():
        raise UsageError(f"the recipe {name!r} is neither a file nor one of {', '.join(FAMILY_OF)}")
    import tomllib

    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        family = settings.pop("family", "forest")
        if family not in FAMILY_OF.values():
            raise UsageError(f'expected family = "forest" or "pattern", found {family!r}')
        return import_module(f"mbtag.tagging.{family}.recipe").from_settings(settings)
    except (UsageError, ValueError, RecursionError) as error:
        raise DataError(
            f"{error}; `mbtag inspect MODEL --recipe` prints an example", name
        ) from None
