"""What `--encoder` adds to a forest's recipe."""

import os
from dataclasses import dataclass, field
from typing import ClassVar

from mbtag.base.arrays import Array
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder.encoder import Encoder, Wording
from mbtag.tagging.recipes import Recipe

DEFAULT_MAX_LOSS = 0.1  # percentage points


@dataclass(frozen=True)
class EncoderSetup:
    """An encoder for one command. It keeps the corpus's vectors, for all columns and folds."""

    encoder: Encoder
    max_loss: float = DEFAULT_MAX_LOSS
    _kept: dict[Wording, Array] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def of(name: PathLike | None, max_loss: float | None = None) -> "EncoderSetup | None":
        """From the options `--encoder` and `--encoder-loss`."""
        if name is None:
            if max_loss is not None:
                raise UsageError("--encoder-loss goes with --encoder")
            return None
        max_loss = DEFAULT_MAX_LOSS if max_loss is None else checked_loss(max_loss)
        return EncoderSetup(Encoder.named(os.fspath(name)), max_loss)

    def vectors(self, sentences: Sentences) -> Array:
        return self.encoder.vectors(sentences, self._kept)

    def added_to(self, recipe: Recipe) -> "EncoderRecipe":
        if not recipe.ranks_held_out:
            raise UsageError("--encoder needs a forest recipe; leave out --recipe and its settings")
        return EncoderRecipe(recipe, self)


def checked_loss(max_loss: float) -> float:
    if not 0 <= max_loss <= 100:
        raise UsageError(f"--encoder-loss must be from 0 to 100 points, found {max_loss}")
    return float(max_loss)


@dataclass(frozen=True)
class EncoderRecipe(Recipe):
    family: ClassVar[str] = "encoder"
    ranks_held_out: ClassVar[bool] = True

    forest: Recipe
    setup: EncoderSetup

    def to_text(self) -> str:
        """The encoder is an option, and no part of a recipe's file."""
        return self.forest.to_text()
