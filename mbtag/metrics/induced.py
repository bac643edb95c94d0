"""Scores for discovered senses, cuts and brackets. Classes are scored as any clusters are."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, Array, Flags, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.notations import CUT, Notation, bracket_counts, bracket_spans
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.batches import without
from mbtag.corpus.reading import Corpus
from mbtag.discovery.brackets.punctuation import WORD, marks_of
from mbtag.metrics.base_forms import score_base_forms
from mbtag.metrics.boundaries import score_boundaries
from mbtag.metrics.clusters import adjusted_rand, contingency, score_clusters
from mbtag.metrics.counts import precision_recall

_BRACKETS = re.compile(r"(?:\([^()*]*)*\*\)*")  # such as `(S(NP*` and `*))`
_GOLD_CUT = re.compile(rf"\\?\{CUT}| ")  # gold need not escape a word's own plus sign


def score_induced(
    notation: Notation, corpus: Corpus, gold: Column, found: Column
) -> dict[str, Any]:
    if notation not in _SCORERS:
        return score_clusters(gold, found)
    gold = without(gold, "_")
    if not gold.types.size:
        raise DataError("the gold column is blank; name another with --column", corpus.sources[0])
    return _SCORERS[notation](corpus, gold, found)


def _of_senses(corpus: Corpus, gold: Column, found: Column) -> dict[str, Any]:
    """Each word form on its own, since sense 1 of one word has nothing to do with another's."""
    words = corpus.sentences.words.normalized().lowered().ids
    tokens = np.flatnonzero(gold.ids != MISSING)
    tokens = tokens[np.argsort(words[tokens], kind="stable")]
    groups = np.split(tokens, np.flatnonzero(np.diff(words[tokens])) + 1)
    mapped = majority = 0.0
    indices, n_found, n_gold = [], 0, 0
    for group in groups:
        senses = gold.take(group)
        mapped += len(group) * mapped_accuracy(senses, found.take(group))
        majority += int(senses.frequencies().max())
        table = contingency(senses, found.take(group))
        n_found += int(np.count_nonzero(table.sum(axis=1)))
        n_own = int(np.count_nonzero(table.sum(axis=0)))
        n_gold += n_own
        if n_own > 1:  # the many words with one sense would each add a perfect score
            indices.append(adjusted_rand(table))
    return {
        "tokens": len(tokens),
        "words": len(groups),
        "mapped_accuracy": mapped / len(tokens),
        "majority_accuracy": majority / len(tokens),
        "adjusted_rand": float(np.mean(indices)) if indices else None,
        "senses_per_word": n_found / len(groups),
        "gold_senses_per_word": n_gold / len(groups),
    }


def _of_cuts(corpus: Corpus, gold: Column, found: Column) -> dict[str, Any]:
    tokens = np.flatnonzero(gold.ids != MISSING)
    expected, given = (
        list(map(_GOLD_CUT.split, column.take(tokens).normalized().tolist()))
        for column in (gold, found)
    )
    for token, pieces, own in zip(tokens.tolist(), expected, given, strict=True):
        if "".join(pieces) != "".join(own):
            raise DataError(
                f"expected {''.join(own)!r} with {CUT} or a space at each cut, "
                f"found {gold.types.at(gold.ids[token])!r}; is --column right?",
                *corpus.place(token),
            )
    return score_boundaries(expected, given).summary()


def _of_brackets(corpus: Corpus, gold: Column, found: Column) -> dict[str, Any]:
    """Punctuation is left out, as is usual, since treebanks differ on where it hangs."""
    offsets, words, _ = corpus.sentences
    _require_trees(corpus, gold)
    scored = marks_of(words.types)[words.ids] == WORD
    places, (firsts, lasts) = offsets_of(scored), bracket_spans(gold, outermost=True)
    spans = places[[np.append(firsts, offsets[:-1]), np.append(lasts + 1, offsets[1:])]]
    scores = score_brackets(spans, found, offsets, scored)
    counts = {"sentences": len(offsets) - 1, "tokens": int(scored.sum())}
    return counts | {f"bracket_{name}": value for name, value in scores.items()}


def _require_trees(corpus: Corpus, gold: Column) -> None:
    offsets, names = corpus.sentences.offsets, gold.types.tolist()
    fits = np.array([*(bool(_BRACKETS.fullmatch(name)) for name in names), False])[gold.ids]
    if not fits.all():
        token = int(fits.argmin())
        label = gold.take(slice(token, token + 1)).tolist()[0]
        message = f"expected brackets such as (S(NP* or *), found {label!r}; is --column right?"
        raise DataError(message, *corpus.place(token))
    depths = np.cumsum(np.subtract(*bracket_counts(gold)))
    faulty = depths < 0
    faulty[offsets[1:] - 1] = depths[offsets[1:] - 1] != 0
    if faulty.any():
        place = corpus.place(int(faulty.argmax()))
        raise DataError("the brackets of this sentence do not match", *place)


def mapped_accuracy(gold: Column, found: Column, n_folds: int = 5) -> float:
    """Accuracy when each cluster stands for its commonest gold label in the other folds.

    Item i is in fold `i % n_folds`. Ties, and so clusters unseen there, go to the commonest label.
    """
    folds, clusters = np.arange(len(gold.ids)) % n_folds, found.ids + 1
    counts = np.zeros((n_folds, found.types.size + 1, gold.types.size), np.int64)
    np.add.at(counts, (folds, clusters, gold.ids), 1)
    others = counts.sum(axis=0) - counts
    labels = (others * (len(folds) + 1) + others.sum(axis=1, keepdims=True)).argmax(axis=2)
    return float((labels[folds, clusters] == gold.ids).mean())


def score_brackets(gold: Array, found: Column, offsets: I64, scored: Flags) -> dict[str, float]:
    """Unlabelled precision, recall and F1 over distinct spans of at least two `scored` tokens.

    `gold` has the starts and the ends of spans in two rows, counted over the scored tokens alone.
    Each whole sentence counts as found.
    """
    places = offsets_of(scored)
    firsts, lasts = bracket_spans(found)
    starts, ends = np.append(firsts, offsets[:-1]), np.append(lasts + 1, offsets[1:])
    expected, given = _distinct(*gold), _distinct(places[starts], places[ends])
    return precision_recall(len(expected), len(given), len(np.intersect1d(expected, given)))


def _distinct(starts: Array, ends: Array) -> I64:
    return np.unique(((starts.astype(np.int64) << 32) | ends)[ends - starts > 1])


_SCORERS: dict[Notation, Callable[[Corpus, Column, Column], dict[str, Any]]] = {
    "senses": _of_senses,
    "bases": score_base_forms,
    "cuts": _of_cuts,
    "brackets": _of_brackets,
}
