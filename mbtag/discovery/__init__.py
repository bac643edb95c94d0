"""Structure discovery: procedures that learn from raw text, with no knowledge of its language.

A procedure is a module or package here, named for its kind, and a row in `PROCEDURES`. It has
`LABELLER`, the class of its models, and `DISCOVERER`, which says how one is made.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from mbtag.base.errors import UsageError
from mbtag.base.notations import Notation

if TYPE_CHECKING:
    from mbtag.discovery.discoverer import Discoverer


class Procedure(NamedTuple):
    layer: str  # its name in the output of `annotate`
    notation: Notation  # which decides how `annotate` writes it and `eval` scores it


# In the order in which `discover all` runs them.
PROCEDURES = {
    "languages": Procedure(layer="language", notation="sentences"),
    "pos": Procedure(layer="pos", notation="classes"),
    "paradigms": Procedure(layer="base", notation="bases"),
    "thesaurus": Procedure(layer="similar", notation="classes"),
    "senses": Procedure(layer="sense", notation="senses"),
    "classes": Procedure(layer="class", notation="classes"),
    "phrases": Procedure(layer="mwu", notation="chunks"),
    "compounds": Procedure(layer="compound", notation="cuts"),
    "morphs": Procedure(layer="morphs", notation="cuts"),
    "brackets": Procedure(layer="bracket", notation="brackets"),
    "topics": Procedure(layer="topic", notation="sentences"),
}


def discoverer_of(kind: str) -> "Discoverer":
    """A kind is imported only when it is used, so that other commands start quickly."""
    if kind not in PROCEDURES:
        raise UsageError(f"unknown kind {kind!r}; the kinds are {', '.join(PROCEDURES)}")
    return import_module(f"mbtag.discovery.{kind}").DISCOVERER
