"""A memory-based tagger generator.

    tagger = mbtag.train("train.conllu")
    tagger.tag(["The", "owl", "sleeps", "."])

`train` learns from tagged text and `discover` from raw text. Both return a `Tagger`, which `load`
reads from a file and `evaluate` scores. All else in this package may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mbtag.base.errors import DataError, MbtagError, ModelError, UsageError
from mbtag.base.version import __version__

__all__ = [
    "DataError",
    "MbtagError",
    "ModelError",
    "Tagger",
    "UsageError",
    "__version__",
    "discover",
    "evaluate",
    "load",
    "train",
]

if TYPE_CHECKING:
    from mbtag.api.discover import discover
    from mbtag.api.evaluate import evaluate
    from mbtag.api.tagger import Tagger, load
    from mbtag.api.train import train
else:
    # Imported on first use, so that a command pays only for what it needs.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'mbtag' has no attribute {name!r}")
        module = "tagger" if name in ("Tagger", "load") else name
        return getattr(import_module(f"mbtag.api.{module}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
