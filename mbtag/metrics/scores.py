"""Run a labeller over gold text, and put its scores together as one report."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mbtag.base.arrays import F32, I64, Flags
from mbtag.base.notations import are_chunk_tags
from mbtag.base.parallel import parallel_map
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column
from mbtag.metrics.spans import score_spans
from mbtag.metrics.tags import Aligned, accuracies, calibration_error, confusions, per_tag
from mbtag.tagging.chooser import Chooser
from mbtag.tagging.protocol import SupervisedTagger

T = TypeVar("T")

_TOKENS_AT_ONCE = 50_000


class Prediction(NamedTuple):
    """By token. Only a tagger knows more than the tags."""

    tags: Column
    known: Flags | None = None
    confidence: F32 | None = None


def batches_of(sentences: Sentences) -> list[I64]:
    """The numbers of the sentences, in parts that can be labelled in little memory."""
    cuts = np.flatnonzero(np.diff(sentences.offsets[:-1] // _TOKENS_AT_ONCE)) + 1
    return np.split(np.arange(sentences.n_sentences), cuts)


def map_batches(function: Callable[[Sentences], T], sentences: Sentences) -> list[T]:
    """For a corpus of any size, in batches on threads. There must be a sentence."""
    return parallel_map(lambda batch: function(sentences.take(batch)), batches_of(sentences))


def predict(labeller: Labeller, sentences: Sentences) -> Prediction:
    """The labels, with as much more as the labeller knows."""
    if isinstance(labeller, Chooser):
        choices = map_batches(labeller.choose, sentences)
        chosen, confidence = zip(*choices, strict=True)
        known = labeller.knows(sentences.words)
        return Prediction(Column.concatenate(chosen), known, np.concatenate(confidence))
    if not isinstance(labeller, SupervisedTagger):
        return Prediction(Column.concatenate(map_batches(labeller.label, sentences)))
    rankings = map_batches(lambda batch: labeller.rank(batch, 1), sentences)
    tags, probabilities = (np.concatenate(parts)[:, 0] for parts in zip(*rankings, strict=True))
    return Prediction(Column(tags, labeller.tags), labeller.knows(sentences.words), probabilities)


def score(gold: Column, prediction: Prediction, offsets: I64) -> dict[str, Any]:
    """All scores, as fractions of 1. One that has no tokens to rest on is None."""
    aligned = Aligned.of(gold, prediction.tags)
    scored, correct, known = aligned.scored, aligned.correct, prediction.known
    shares = accuracies([aligned], known, offsets)
    report = {
        "sentences": shares["sentences"],
        "tokens": shares["tokens"],
        "missing_tags": int((~scored).sum()),
        "correct": int(correct.sum()),
        "accuracy": shares["accuracy"],
        "known_accuracy": shares["known_accuracy"],
        "unknown_accuracy": shares["unknown_accuracy"],
        "unknown_tokens": None if known is None else int((scored & ~known).sum()),
        "sentence_accuracy": shares["sentence_accuracy"],
    }
    if prediction.confidence is not None:
        confidence = prediction.confidence[scored]
        report["calibration_error"] = calibration_error(confidence, correct[scored])
    if are_chunk_tags(gold.types):
        report |= score_spans(aligned, offsets)
    return report | {
        "per_tag": per_tag(aligned),
        "confusions": confusions(aligned),
    }
