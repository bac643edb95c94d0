"""The scores of the CoNLL 2018 shared task."""

from collections.abc import Mapping

import numpy as np

from mbtag.base.symbols import Column, Symbols
from mbtag.metrics.tags import Aligned, share

_UD_NAMES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas"}
_ALL_TAGS = ("UPOS", "XPOS", "UFeats")
_UNIVERSAL_FEATURES = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType "  # noqa: SIM905
    "Person Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


def ud_scores(columns: Mapping[str, tuple[Column, Column]]) -> dict[str, float | None]:
    """The official scorer's figures, from the gold and the predicted values of CoNLL-U fields.

    It counts every word, lets any lemma pass where the gold one is blank, and looks at the
    universal features alone.
    """
    right = {}
    for field, name in _UD_NAMES.items():
        if field in columns:
            pair = map(_universal, columns[field]) if field == "feats" else columns[field]
            aligned = Aligned.of(*pair)
            right[name] = ~aligned.wrong if field == "lemma" else aligned.gold == aligned.predicted
    if all(name in right for name in _ALL_TAGS):
        right["AllTags"] = np.logical_and.reduce([right[name] for name in _ALL_TAGS])
    return {name: share(flags) for name, flags in right.items()}


def _universal(feats: Column) -> Column:
    kept = (
        sorted(pair for pair in pairs.split("|") if pair.partition("=")[0] in _UNIVERSAL_FEATURES)
        for pairs in feats.types.tolist()
    )
    return feats.retyped(Symbols.of(map("|".join, kept)))
