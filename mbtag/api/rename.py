"""What `mbtag rename` does: give semantic classes the user's own names."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from mbtag.api.tagger import Tagger, load
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.corpus.lists.sheets import as_plain_list
from mbtag.corpus.sources import read_text
from mbtag.discovery.classes.model import SemanticClasses

_HEADINGS = re.compile(r"class|word|old([ _]?name)?"), re.compile(r"(new[ _]?)?name|new|label")


def rename(
    model: Tagger | PathLike, names: PathLike | Mapping[str, str], *, encoding: str | None = None
) -> Tagger:
    """The model with new names. `names` maps a class's name, or any member of it, to a new name."""
    loaded = (model if isinstance(model, Tagger) else load(model)).model
    classes = loaded.labeller
    if not isinstance(classes, SemanticClasses):
        raise UsageError(f"only a model from `mbtag discover classes` is renamed, and not {model}")
    if isinstance(names, Mapping):
        source, rows = "names", list(enumerate(map(list, names.items()), 1))
    else:
        source = os.fspath(names)
        lines = as_plain_list(read_text(names, encoding), source, _HEADINGS).split("\n")
        rows = [(n, line.split()) for n, line in enumerate(lines, 1) if not line.startswith("# ")]

    chosen: dict[int, str] = {}
    for line, cells in rows:
        if not cells:
            continue
        if len(cells) != 2 or not re.fullmatch(r"[^\s/|]+", cells[1]) or cells[1] == "_":
            expected = "expected a class and a new name without spaces, / or |"
            raise DataError(f"{expected}, found {' '.join(cells)[:60]!r}", source, line)
        old, new = cells
        if not (numbers := classes.classes_called(old)):
            message = f"{old!r} is neither a class nor a member of one; `mbtag inspect` lists them"
            raise DataError(message, source, line)
        for number in numbers:
            if chosen.setdefault(number, new) != new:
                message = f"the class of {old!r} is already named {chosen[number]!r}; keep one line"
                raise DataError(message, source, line)
    if not chosen:
        raise DataError("expected lines with a class and its new name, found none", source)
    output = loaded.outputs[0]._replace(labeller=classes.renamed(chosen))
    return Tagger(replace(loaded, outputs=(output,)))
