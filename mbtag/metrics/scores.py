"""Run a labeller over gold text, and put its scores together as one report."""

from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I64, Flags
from mbtag.base.notations import are_chunk_tags
from mbtag.base.parallel import parallel_map
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column
from mbtag.metrics.spans import score_spans
from mbtag.metrics.tags import (
    Aligned,
    calibration_error,
    confusions,
    per_sentence,
    per_tag,
    share,
)
from mbtag.tagging.chooser import Chooser
from mbtag.tagging.protocol import SupervisedTagger

_TOKENS_AT_ONCE = 50_000


class Prediction(NamedTuple):
    """By token. Only a tagger knows more than the tags."""

    tags: Column
    known: Flags | None = None
    confidence: F32 | None = None


def predict(labeller: Labeller, sentences: Sentences) -> Prediction:
    """Label a corpus of any size, in batches on threads. There must be a sentence."""
    cuts = np.flatnonzero(np.diff(sentences.offsets[:-1] // _TOKENS_AT_ONCE)) + 1
    batches = np.split(np.arange(sentences.n_sentences), cuts)
    if isinstance(labeller, Chooser):
        choices = parallel_map(lambda batch: labeller.choose(sentences.take(batch)), batches)
        chosen, confidence = zip(*choices, strict=True)
        known = labeller.knows(sentences.words)
        return Prediction(Column.concatenate(chosen), known, np.concatenate(confidence))
    if not isinstance(labeller, SupervisedTagger):
        labels = parallel_map(lambda batch: labeller.label(sentences.take(batch)), batches)
        return Prediction(Column.concatenate(labels))
    rankings = parallel_map(lambda batch: labeller.rank(sentences.take(batch), 1), batches)
    tags, probabilities = (np.concatenate(parts)[:, 0] for parts in zip(*rankings, strict=True))
    return Prediction(Column(tags, labeller.tags), labeller.knows(sentences.words), probabilities)


def score(gold: Column, prediction: Prediction, offsets: I64) -> dict[str, Any]:
    """All scores, as fractions of 1. One that has no tokens to rest on is None."""
    aligned = Aligned.of(gold, prediction.tags)
    scored, correct = aligned.scored, aligned.correct
    flawless = (per_sentence(aligned.wrong, offsets) == 0)[per_sentence(scored, offsets) > 0]
    report: dict[str, Any] = {
        "sentences": len(flawless),
        "tokens": int(scored.sum()),
        "missing_tags": int((~scored).sum()),
        "correct": int(correct.sum()),
        "accuracy": share(correct[scored]),
        "known_accuracy": None,
        "unknown_accuracy": None,
        "unknown_tokens": None,
        "sentence_accuracy": share(flawless),
    }
    if prediction.known is not None:
        report["known_accuracy"] = share(correct[scored & prediction.known])
        report["unknown_accuracy"] = share(correct[scored & ~prediction.known])
        report["unknown_tokens"] = int((scored & ~prediction.known).sum())
    if prediction.confidence is not None:
        confidence = prediction.confidence[scored]
        report["calibration_error"] = calibration_error(confidence, correct[scored])
    if are_chunk_tags(gold.types):
        report |= score_spans(aligned, offsets)
    return report | {
        "per_tag": per_tag(aligned),
        "confusions": confusions(aligned),
    }
