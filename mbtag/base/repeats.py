"""Find the sentences that a corpus has more than once. A copy is no new evidence."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import I32, I64, offsets_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, intern

_RUN = 300  # tokens that go to a fold together, since a text repeats its words and its phrases


def wordings(sentences: Sentences) -> I32:
    """A number for each sentence, shared by those of the same words. They rise as they appear."""
    return _numbered(sentences.offsets, [sentences.words.normalized()])


def versions(sentences: Sentences, *labels: Column) -> I32:
    """The same for sentences that agree in all their columns too."""
    columns = [sentences.words.normalized(), *sentences.columns.values(), *labels]
    return _numbered(sentences.offsets, columns)


def folds_of(sentences: Sentences, n_folds: int) -> I64:
    """Each sentence's fold. Copies share one, or each would be tagged by its own counts."""
    n_runs = max(sentences.n_tokens // _RUN, 4 * n_folds)
    fold_of = sentences.offsets[:-1] * n_runs // sentences.n_tokens % n_folds
    _, firsts, wording = np.unique(wordings(sentences), return_index=True, return_inverse=True)
    return fold_of[firsts][wording]


def without_repeats(sentences: Sentences, *labels: Column) -> I64:
    """The numbers of the sentences to keep, rising: of copies that agree in all columns, the first.

    Where the same words were annotated in several ways, the ways keep their proportions, so six
    copies of one and two of another become three and one.
    """
    wording = wordings(sentences)
    if wording.max(initial=-1) + 1 == len(wording):
        return np.arange(len(wording))
    version = versions(sentences, *labels)
    copies = np.bincount(version)
    divisors = np.zeros(len(wording), np.int64)
    np.gcd.at(divisors, wording, copies[version])
    order = np.argsort(version, kind="stable")
    earlier_copies = np.empty(len(order), np.int64)
    earlier_copies[order] = np.arange(len(order)) - offsets_of(copies)[version[order]]
    return np.flatnonzero(earlier_copies < copies[version] // divisors[wording])


def _numbered(offsets: I64, columns: Sequence[Column]) -> I32:
    """Intern each sentence's rows of ids as if they were the bytes of a string."""
    rows = np.stack([column.ids for column in columns], axis=1)
    bounds = offsets * (len(columns) * rows.itemsize)
    return intern(rows.ravel().view(np.uint8), bounds[:-1], bounds[1:]).ids
