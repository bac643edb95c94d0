"""Scores for cuts inside words: morphs, compound parts or syllables."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from mbtag.base.errors import DataError
from mbtag.metrics.counts import precision_recall


class BoundaryScore(NamedTuple):
    """Counts over all words, so the scores are micro-averaged. A share of nothing is 0."""

    n_words: int
    n_exact: int  # words with every cut right and none missing
    n_gold: int
    n_predicted: int
    n_correct: int

    def summary(self) -> dict[str, float]:
        cuts = precision_recall(self.n_gold, self.n_predicted, self.n_correct)
        return {
            "words": self.n_words,
            "word_accuracy": self.n_exact / max(self.n_words, 1),
            **{f"boundary_{name}": value for name, value in cuts.items()},
        }


def cuts_of(pieces: Sequence[str]) -> set[int]:
    """The number of letters before each cut. The ends of the word are no cuts."""
    ends = list(accumulate(map(len, pieces), initial=0))
    return set(ends) - {0, ends[-1]}


def score_boundaries(
    gold: Iterable[Sequence[str]], predicted: Iterable[Sequence[str]]
) -> BoundaryScore:
    """Compare two analyses of the same words, each word given as its pieces."""
    n_words = n_exact = n_gold = n_predicted = n_correct = 0
    for right, found in zip(gold, predicted, strict=True):
        if "".join(right) != "".join(found):
            raise DataError(f"expected pieces of {''.join(right)!r}, found {list(found)}")
        right_cuts, found_cuts = cuts_of(right), cuts_of(found)
        n_words += 1
        n_exact += right_cuts == found_cuts
        n_gold += len(right_cuts)
        n_predicted += len(found_cuts)
        n_correct += len(right_cuts & found_cuts)
    return BoundaryScore(
        n_words=n_words,
        n_exact=n_exact,
        n_gold=n_gold,
        n_predicted=n_predicted,
        n_correct=n_correct,
    )
