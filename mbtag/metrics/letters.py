"""Scores for word lists, whose tokens are letters and whose sentences are words."""

from typing import Any

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.letter_labels import JOIN, are_cuts, writable_cuts
from mbtag.metrics.boundaries import BoundaryScore
from mbtag.metrics.scores import Prediction, score
from mbtag.metrics.tags import Aligned, per_sentence


def score_letters(gold: Column, prediction: Prediction, letters: Sentences) -> dict[str, Any]:
    """The scores of any tagger, led by those for letters, whole words and cuts."""
    by_cuts = are_cuts(gold.types.tolist())
    if by_cuts != are_cuts(prediction.tags.types.tolist()):
        kinds = ["a symbol for each letter", "words with cuts"]
        raise DataError(
            f"the gold answers are {kinds[by_cuts]}, but those to be scored are "
            f"{kinds[not by_cuts]}; check the files and --column"
        )
    if by_cuts:
        prediction = prediction._replace(tags=writable_cuts(letters, prediction.tags))
    scores = score(gold, prediction, letters.offsets)
    report = {
        "words": scores["sentences"],
        "letter_accuracy": scores["accuracy"],
        "word_accuracy": scores["sentence_accuracy"],
    }
    if by_cuts:
        report |= _score_cuts(Aligned.of(gold, prediction.tags), letters.offsets).summary()
    return report | scores


def _score_cuts(aligned: Aligned, offsets: I64) -> BoundaryScore:
    """Any mark is a cut, so a list with spaces can be held against a model with hyphens."""
    is_cut = np.array([name != JOIN for name in aligned.tags.tolist()])
    gold, found = is_cut[aligned.gold], is_cut[aligned.predicted]
    exact = per_sentence(gold != found, offsets) == 0
    counts = (int(flags.sum()) for flags in (exact, gold, found, gold & found))
    return BoundaryScore(len(exact), *counts)
