"""The encoder in a model: what it bought, and how freely it is skipped."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from mbtag.base.errors import UsageError
from mbtag.base.progress import notify
from mbtag.models import Model
from mbtag.tagging.encoder.recipe import checked_loss
from mbtag.tagging.encoder.tagger import EncoderTagger


def report_gains(model: Model) -> None:
    """Say for each column what the encoder did for the tagger that was just trained."""
    for output in model.outputs:
        # In an adapted model, the labeller of the new corpus comes before that of the base.
        if taggers := _encoder_taggers(output.labeller):
            # A parser has a tagger that guesses for it, and the figures are that tagger's.
            subject = output.field.name if len(output.fields) == 1 else "the parser's guesses"
            notify(f"{subject}: {_effect(taggers[0])}")


def _effect(tagger: EncoderTagger) -> str:
    n_tokens, *errors = tagger.gain
    before, after = (1 - n_errors / max(n_tokens, 1) for n_errors in errors)
    if tagger.skipping.is_always:
        return f"the encoder does not beat the forest's held-out {before:.2%}, and will not be run"
    return f"on held-out tokens, the encoder raises accuracy from {before:.2%} to {after:.2%}"


def with_encoder_loss(model: Model, max_loss: float) -> Model:
    """The model, skipping its encoder for as much text as costs `max_loss` points."""
    if not _encoder_taggers(model):
        raise UsageError("--encoder-loss needs a model that was trained with --encoder")
    return _changed(model, lambda tagger: replace(tagger, max_loss=checked_loss(max_loss)))


def _encoder_taggers(record: Any) -> list[EncoderTagger]:
    found: list[EncoderTagger] = []

    def note(tagger: EncoderTagger) -> EncoderTagger:
        found.append(tagger)
        return tagger

    _changed(record, note)
    return found


def _changed(record: Any, change: Callable[[EncoderTagger], EncoderTagger]) -> Any:
    """A stored record with `change` applied to each encoder's tagger, however that is wrapped."""
    if isinstance(record, EncoderTagger):
        return change(record)
    if is_dataclass(record) and not isinstance(record, type):
        parts = {one.name: _changed(getattr(record, one.name), change) for one in fields(record)}
        return replace(record, **parts)
    if isinstance(record, tuple):
        return getattr(record, "_make", tuple)(_changed(item, change) for item in record)
    return record
