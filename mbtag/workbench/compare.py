"""Compare taggers on the same gold data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mbtag.api.arguments import column_names
from mbtag.api.evaluate import try_file, try_model
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import are_chunk_tags
from mbtag.base.progress import progress
from mbtag.metrics.significance import CONFIDENCE, RESAMPLES, Tally, paired_bootstrap
from mbtag.metrics.tags import Aligned
from mbtag.models import checksum_of, is_model, load_model
from mbtag.tasks.columns import name_of_field, one_label_field
from mbtag.tasks.scoring import Trial


def compare(
    systems: Sequence[PathLike],
    gold: Sequence[PathLike],
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    **reading: Any,
) -> dict[str, Any]:
    """Each system is a model or a tagged file. The others are measured against the first."""
    trials = _try_all(systems, gold, **reading)
    offsets = trials[0].corpus.sentences.offsets
    answers = [Aligned.of(trial.gold, trial.prediction.tags) for trial in trials]
    measures = {"accuracy": Tally.of_accuracy}
    if are_chunk_tags(trials[0].gold.types):
        measures["span_f1"] = Tally.of_span_f1
    tallies = [{name: of(one, offsets) for name, of in measures.items()} for one in answers]
    scores = [
        {"system": str(path), **{name: float(tally.score()) for name, tally in own.items()}}
        for path, own in zip(systems, tallies, strict=True)
    ]
    differences = [
        {"system": str(systems[i]), "measure": name}
        | paired_bootstrap(tallies[0][name], tally, resamples, seed)._asdict()
        | {
            "tokens_won": int((answers[i].correct & answers[0].wrong).sum()),
            "tokens_lost": int((answers[i].wrong & answers[0].correct).sum()),
        }
        for i in progress(range(1, len(systems)), "resampling")
        for name, tally in tallies[i].items()
    ]
    report = trials[0].report(",".join(checksum_of(s) if is_model(s) else "-" for s in systems))
    return {
        "baseline": str(systems[0]),
        "sentences": report["sentences"],
        "tokens": report["tokens"],
        "confidence": CONFIDENCE,
        "systems": scores,
        "differences": differences,
        "signature": f"{report['signature']}|resamples:{resamples}|seed:{seed}",
    }


def _try_all(
    systems: Sequence[PathLike],
    gold: Sequence[PathLike],
    *,
    column: str | None = None,
    tagged_column: str | None = None,
    features: Sequence[str] = (),
    **reading: Any,
) -> list[Trial]:
    one_label_field(column_names(column))
    trials = {}
    for path in filter(is_model, systems):
        model = load_model(path)
        moved = features if model.features else ()
        trials[path] = try_model(model, gold, column=column, features=moved, **reading)
        if trials[path].induced:
            raise UsageError(f"{path} has labels of its own, not tags; score it with `mbtag eval`")
    if trials and column is None:  # tagged files are scored on what the models learnt
        first = next(iter(trials.values()))
        column = name_of_field(first.field, first.corpus.format)
    for path in systems:
        if path not in trials:
            trials[path] = try_file(
                path, gold, column=column, tagged_column=tagged_column, **reading
            )
    for path in systems[1:]:
        first_gold, own_gold, _ = Aligned.of(trials[systems[0]].gold, trials[path].gold)
        if not np.array_equal(first_gold, own_gold):
            raise UsageError(
                f"{systems[0]} and {path} answer for different columns; name one with --column"
            )
    return [trials[path]._replace(others=()) for path in systems]
