"""The encoder in a model: what it bought, and how freely it is skipped."""

from dataclasses import replace
from typing import Any

from mbtag.base.errors import UsageError
from mbtag.base.progress import notify
from mbtag.models import Model
from mbtag.tagging.encoder.recipe import checked_loss
from mbtag.tagging.encoder.tagger import EncoderTagger


def report_gains(model: Model) -> None:
    for output in model.outputs:
        if not isinstance(tagger := output.tagger, EncoderTagger):
            continue
        n_tokens, *errors = tagger.gain
        before, after = (1 - n_errors / max(n_tokens, 1) for n_errors in errors)
        if tagger.skipping.is_always:
            effect = f"does not improve on the forest's {before:.2%}, so tagging never runs it"
        else:
            effect = f"raises accuracy from {before:.2%} to {after:.2%}"
        notify(f"{output.field.name}: on held-out tokens, the encoder {effect}")


def with_encoder_loss(model: Model, max_loss: float) -> Model:
    """The model, skipping its encoder for as much text as costs `max_loss` points."""
    if not any(isinstance(output.tagger, EncoderTagger) for output in model.outputs):
        raise UsageError("--encoder-loss needs a model that was trained with --encoder")

    def changed(labeller: Any) -> Any:
        if isinstance(labeller, EncoderTagger):
            return replace(labeller, max_loss=checked_loss(max_loss))
        if hasattr(labeller, "tagger"):
            return replace(labeller, tagger=changed(labeller.tagger))
        return labeller

    outputs = (output._replace(labeller=changed(output.labeller)) for output in model.outputs)
    return replace(model, outputs=tuple(outputs))
