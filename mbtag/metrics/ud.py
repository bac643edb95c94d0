"""The scores of the CoNLL 2018 shared task."""

from collections.abc import Mapping

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.metrics.tags import Aligned

_UD_NAMES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas"}
_ALL_TAGS = ("UPOS", "XPOS", "UFeats")
_UNIVERSAL_FEATURES = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType "  # noqa: SIM905
    "Person Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


def ud_scores(
    columns: Mapping[str, tuple[Column, Column]],
    offsets: tuple[I64, I64],
    partners: I64 | None = None,
) -> dict[str, float | None]:
    """The official scorer's figures, from the gold and the predicted values of CoNLL-U fields.

    It counts every word, lets any lemma pass where the gold one is blank, and looks at the
    universal features alone. Each side has its sentence `offsets`. If their words differ,
    `partners` has the predicted word for each gold one, or MISSING.
    """
    n_gold, n_found = (int(own[-1]) for own in offsets)
    partners = np.arange(n_gold) if partners is None else partners
    right = {}
    for field, name in _UD_NAMES.items():
        if field in columns:
            pair = map(_universal, columns[field]) if field == "feats" else columns[field]
            gold, found, _ = Aligned.of(*pair)
            is_free = (gold == MISSING) & (field == "lemma")
            right[name] = (partners != MISSING) & (is_free | (gold == found[partners]))
    if all(name in right for name in _ALL_TAGS):
        right["AllTags"] = np.logical_and.reduce([right[name] for name in _ALL_TAGS])
    scores: dict[str, float | None] = {
        name: 2 * int(flags.sum()) / (n_gold + n_found) for name, flags in right.items()
    }
    if "head" in columns and "deprel" in columns:
        from mbtag.metrics.attachment import Attachments

        arcs = Attachments.of(columns["head"], columns["deprel"], offsets, partners)
        tags = right["UPOS"] & right["UFeats"] if {"UPOS", "UFeats"} <= right.keys() else None
        scores |= arcs.official(tags, right.get("Lemmas"))
    return scores


def _universal(feats: Column) -> Column:
    kept = (
        sorted(pair for pair in pairs.split("|") if pair.partition("=")[0] in _UNIVERSAL_FEATURES)
        for pairs in feats.types.tolist()
    )
    return feats.retyped(Symbols.of(map("|".join, kept)))
