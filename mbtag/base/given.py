"""Values that the user has given, and that a model must leave as they are.

They travel among the columns of `Sentences`, under names that no column of a file can have.
"""

import numpy as np

from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column


def given_name(name: str) -> str:
    return f"given\t{name}"


def given_values(sentences: Sentences, name: str) -> Column | None:
    """The filled cells of a column, with MISSING for the blanks. None if nothing is to be kept."""
    return sentences.columns.get(given_name(name))


def overlaid(column: Column, over: Column) -> Column:
    """The values of `over`, and where those are MISSING the values of `column`."""
    ids, types = Column.concatenate([column, over])
    below, above = np.split(ids, 2)
    return Column(np.where(above == MISSING, below, above), types)
