"""A memory-based tagger generator.

    tagger = mbtag.train("train.conllu")
    tagger.tag(["The", "owl", "sleeps", "."])

`train` learns from tagged text and `discover` from raw text. Both return a `Tagger`, which `load`
reads from a file and `evaluate` scores. `explain`, `audit`, `cv`, `compare`, `convert` and
`similar` do what the commands of those names do.
All else in this package may change between releases.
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
    "audit",
    "compare",
    "convert",
    "cv",
    "discover",
    "discover_all",
    "evaluate",
    "explain",
    "export_thesaurus",
    "load",
    "rename",
    "similar",
    "train",
]

if TYPE_CHECKING:
    from mbtag.api.convert import convert
    from mbtag.api.discover import discover, discover_all
    from mbtag.api.evaluate import evaluate
    from mbtag.api.rename import rename
    from mbtag.api.similar import export_thesaurus, similar
    from mbtag.api.tagger import Tagger, load
    from mbtag.api.train import train
    from mbtag.workbench.public import audit, compare, cv, explain
else:
    # Imported on first use, so that a command pays only for what it needs.
    _MODULES = {
        "Tagger": "api.tagger",
        "audit": "workbench.public",
        "compare": "workbench.public",
        "convert": "api.convert",
        "cv": "workbench.public",
        "discover": "api.discover",
        "discover_all": "api.discover",
        "evaluate": "api.evaluate",
        "explain": "workbench.public",
        "export_thesaurus": "api.similar",
        "load": "api.tagger",
        "rename": "api.rename",
        "similar": "api.similar",
        "train": "api.train",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'mbtag' has no attribute {name!r}")
        return getattr(import_module(f"mbtag.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
