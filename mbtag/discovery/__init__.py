"""Structure discovery: procedures that learn from raw text, with no knowledge of its language.

A procedure is a module or package here, named for its kind, and a row in `PROCEDURES`. It has
`LABELLER`, the class of its models, and `discover(text: RawText, *, seed, ...)`, which makes one.
"""

from typing import NamedTuple

from mbtag.base.notations import Notation


class Procedure(NamedTuple):
    layer: str  # its name in the output of `annotate`
    notation: Notation  # which decides how `annotate` writes it and `eval` scores it


# In the order in which `discover all` runs them.
PROCEDURES = {
    "languages": Procedure("language", "sentences"),
    "pos": Procedure("pos", "classes"),
    "senses": Procedure("sense", "senses"),
    "classes": Procedure("class", "classes"),
    "phrases": Procedure("mwu", "chunks"),
    "compounds": Procedure("compound", "cuts"),
    "morphs": Procedure("morphs", "cuts"),
    "brackets": Procedure("bracket", "brackets"),
}
