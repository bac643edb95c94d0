"""Compare taggers on the same gold data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mbtag.api.arguments import column_names
from mbtag.api.evaluate import evaluate_file, evaluate_model
from mbtag.api.tagger import Tagger
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import are_chunk_tags
from mbtag.base.progress import progress
from mbtag.corpus.reading import CorpusInput, input_files
from mbtag.corpus.request import Field
from mbtag.metrics.significance import CONFIDENCE, RESAMPLES, Tally, paired_bootstrap
from mbtag.metrics.tags import Aligned
from mbtag.models import checksum_of, is_model, load_model
from mbtag.tasks.columns import ALL, name_of_field, one_task_fields
from mbtag.tasks.scoring import Evaluation

System = Tagger | PathLike  # a path is of a model or of a tagged file


def compare(
    systems: Sequence[System],
    gold: CorpusInput,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    **reading: Any,
) -> dict[str, Any]:
    """What `mbtag compare` does: measure the other systems against the first."""
    if any(path == "-" or Path(path).is_fifo() for path in input_files(gold)):
        raise UsageError("the gold data is read for each tagger, so it must be a file")
    evaluations = _evaluate_all(systems, gold, **reading)
    offsets = evaluations[0].corpus.sentences.offsets
    verdicts = [evaluation.verdicts() for evaluation in evaluations]
    names = [name for name in verdicts[0] if all(name in own for own in verdicts)]
    tallies = [{name: Tally.of_accuracy(own[name], offsets) for name in names} for own in verdicts]
    if are_chunk_tags(evaluations[0].gold.types):
        for evaluation, own, tally in zip(evaluations, verdicts, tallies, strict=True):
            aligned = Aligned.of(evaluation.gold, evaluation.prediction.tags)
            tally["span_f1"], own["span_f1"] = Tally.of_span_f1(aligned, offsets), own["accuracy"]
    scores = [
        {"system": _name(system), **{name: float(tally.score()) for name, tally in own.items()}}
        for system, own in zip(systems, tallies, strict=True)
    ]
    differences = [
        {"system": _name(systems[i]), "measure": name}
        | paired_bootstrap(tallies[0][name], tally, resamples, seed)._asdict()
        | {
            "tokens_won": int((verdicts[i][name].correct & ~verdicts[0][name].correct).sum()),
            "tokens_lost": int((~verdicts[i][name].correct & verdicts[0][name].correct).sum()),
        }
        for i in progress(range(1, len(systems)), "resampling")
        for name, tally in tallies[i].items()
    ]
    report = evaluations[0].report(",".join(map(_checksum, systems)))
    return {
        "baseline": _name(systems[0]),
        "sentences": report["sentences"],
        "tokens": report["tokens"],
        "confidence": CONFIDENCE,
        "systems": scores,
        "differences": differences,
        "signature": f"{report['signature']}|resamples:{resamples}|seed:{seed}",
    }


def _evaluate_all(
    systems: Sequence[System],
    gold: CorpusInput,
    *,
    column: str | None = None,
    tagged_column: str | None = None,
    features: Sequence[str] = (),
    **reading: Any,
) -> list[Evaluation]:
    one_task_fields(column_names(column))
    evaluations = {}
    for system in systems:
        if not isinstance(system, Tagger) and not is_model(system):
            continue
        model = system.model if isinstance(system, Tagger) else load_model(system)
        moved = features if model.features else ()
        evaluations[system] = evaluate_model(model, gold, column=column, features=moved, **reading)
        if evaluations[system].induced:
            raise UsageError(
                f"{_name(system)} has labels of its own, not tags; score it with `mbtag eval`"
            )
    if evaluations and column in (None, ALL):  # tagged files are scored on what the models learnt
        first = next(iter(evaluations.values()))
        names = (name_of_field(field, first.corpus.format) for field in _main_fields(first))
        column = ",".join(filter(None, names)) or None
    for system in systems:
        if not isinstance(system, Tagger) and system not in evaluations:
            evaluations[system] = evaluate_file(
                system, gold, column=column, tagged_column=tagged_column, **reading
            )
    for system in systems[1:]:
        first_gold, own_gold, _ = Aligned.of(evaluations[systems[0]].gold, evaluations[system].gold)
        if not np.array_equal(first_gold, own_gold):
            raise UsageError(
                f"{_name(systems[0])} and {_name(system)} answer for different columns; "
                "name one with --column"
            )
    return [evaluations[system].only(_main_fields(evaluations[system])) for system in systems]


def _main_fields(evaluation: Evaluation) -> list[Field]:
    return [field for step in evaluation.main_steps() for field in step.fields]


def _name(system: System) -> str:
    return f"<tagger {system.checksum}>" if isinstance(system, Tagger) else str(system)


def _checksum(system: System) -> str:
    if isinstance(system, Tagger):
        return system.checksum
    return checksum_of(system) if is_model(system) else "-"
