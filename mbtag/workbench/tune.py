"""Tune a recipe on a training corpus, and check the result on a part that the search never saw."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import are_chunk_tags
from mbtag.base.progress import notify, progress
from mbtag.base.symbols import MISSING, Index
from mbtag.metrics.crossvalidation import Split, split
from mbtag.metrics.significance import Tally, paired_bootstrap
from mbtag.metrics.tags import Aligned
from mbtag.tagging.recipes import Change, Recipe
from mbtag.tasks.recipes import choose_recipe
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.outputs import check_outputs, write_file

# Without either limit. Neither depends on the clock, so every machine finds the same recipe.
_TRIALS = 30
_MAX_TOKENS = 100_000

_PARTS = 5  # one of them is kept back for the check
_STRETCHES = 4  # it is taken from this many places in the corpus
_PROBE_TOKENS = 20_000
_MIN_ATTEMPTS = 15  # a corpus that would leave time for fewer is sampled
_ENOUGH_TEST_TOKENS = 20_000
_RIVALS = 4
# The share of the loss that a change must remove. Smaller gains are mostly luck.
_MIN_GAIN = 0.003


class Attempt(NamedTuple):
    change: str
    loss: float
    kept: bool
    best: Recipe


class Tuned(NamedTuple):
    recipe: Recipe
    report: dict[str, Any]


def tune_corpus(
    corpus: Sequence[PathLike],
    recipe: str | None,
    *,
    seconds: float | None,
    trials: int | None,
    seed: int,
    output: str | None,
    quiet: bool,
    **reading: Any,
) -> dict[str, Any]:
    """What `mbtag tune` does. `reading` has the keywords of `Dataset.read`."""
    check_outputs({"recipe": output}, corpus, recipe, reading)
    start, dataset = choose_recipe(recipe), Dataset.read(corpus, **reading)
    if seconds is None and trials is None:
        best, report = tune(dataset, start, trials=_TRIALS, max_tokens=_MAX_TOKENS, seed=seed)
    else:
        best, report = tune(dataset, start, seconds=seconds, trials=trials, seed=seed)
    if not quiet:
        _notify_of(report)
    if output:
        write_file(output, best.to_text())
    return report | {"recipe": best.to_text()}


def tune(
    dataset: Dataset,
    start: Recipe,
    *,
    seconds: float | None = None,
    trials: int | None = None,
    max_tokens: int | None = None,
    seed: int = 0,
) -> Tuned:
    """Search until either limit is reached. Without `seconds` the result is repeatable.

    A corpus that has over `max_tokens` to search on is sampled.
    """
    began, start, parts = monotonic(), dataset.suited(start), _keep_back(dataset)
    if max_tokens is not None:
        parts = _sample(dataset, parts, max_tokens, seed)
    if seconds is not None:
        parts = _affordable(dataset, start, parts, seconds / _MIN_ATTEMPTS, seed)
    searched = dataset.take(parts.train).as_learnt()
    loss = _brier_score if start.ranks_held_out else _error_rate
    search, deadline = climb(start, partial(loss, searched), seed), began + (seconds or math.inf)
    attempts = list(progress(_within(search, deadline, trials), "tuning"))
    best = attempts[-1].best
    check = _check(dataset, parts, start, best, seed)
    improved = check["difference"] > 0
    report = {
        "improved": improved,
        "trials": len(attempts) - 1,
        "seconds": round(monotonic() - began, 1),
        "search_tokens": searched.corpus.sentences.n_tokens,
        "check": check,
        "attempts": [{"change": a.change, "loss": a.loss, "kept": a.kept} for a in attempts],
    }
    return Tuned(best if improved else start, report)


def climb(start: Recipe, loss_of: Callable[[Recipe], float], seed: int) -> Iterator[Attempt]:
    """Hill climbing: the start, then one attempt after another, until no untried change is left."""
    best, lowest, tried = start, loss_of(start), {start.to_text()}
    yield Attempt("the starting recipe", lowest, True, best)
    chance, n_tried = random.Random(seed), 0
    while len(tried) > n_tried and lowest > 0:
        n_tried = len(tried)
        for description, apply in _changes(best, chance):
            try:
                recipe = apply(best)
                if recipe.to_text() in tried:
                    continue
                tried.add(recipe.to_text())
                loss = loss_of(recipe)
            except UsageError:  # the change went past a limit
                continue
            kept = loss < lowest * (1 - _MIN_GAIN)
            if kept:
                best, lowest = recipe, loss
            yield Attempt(description, loss, kept, best)


def _changes(recipe: Recipe, chance: random.Random) -> list[Change]:
    """One round. The kinds of change take turns, so that a short search tries some of each."""
    turns = zip_longest(*recipe.variations(chance))
    return [change for turn in turns for change in turn if change]


def _keep_back(dataset: Dataset) -> Split:
    try:
        folds = split(dataset.corpus.sentences, dataset.gold, _PARTS * _STRETCHES)
    except DataError:
        message = f"tuning needs {_PARTS * _STRETCHES} different tagged sentences or more"
        raise DataError(f"{message}; are their ends marked?", dataset.corpus.sources[0]) from None
    test = np.concatenate([fold.test for fold in folds[_PARTS - 1 :: _PARTS]])
    return Split(np.setdiff1d(folds[-1].train, test), np.sort(test))


def _sample(dataset: Dataset, parts: Split, n_tokens: float, seed: int) -> Split:
    """The same share of each part, so that about `n_tokens` are left to train on."""
    share = n_tokens / np.diff(dataset.offsets)[parts.train].sum()

    def some(sentences: I64) -> I64:
        count = max(int(len(sentences) * share), _PARTS)
        return np.sort(np.random.RandomState(seed).permutation(sentences)[:count])

    return Split(some(parts.train), some(parts.test))


def _affordable(dataset: Dataset, recipe: Recipe, parts: Split, seconds: float, seed: int) -> Split:
    """As much of each part as lets one training run take about `seconds`."""
    lengths = np.diff(dataset.offsets)
    sample = partial(_sample, dataset, parts, seed=seed)
    n_tokens = _PROBE_TOKENS
    dataset.predict(recipe, sample(0))  # so that loading the kernels is not timed
    while n_tokens < lengths[parts.train].sum():
        began = monotonic()
        dataset.predict(recipe, sample(n_tokens))
        room = seconds / max(monotonic() - began, 1e-3)
        if room < 4:
            return sample(n_tokens * max(room, 0.25))
        n_tokens *= 4
    return parts


def _within(attempts: Iterator[Attempt], deadline: float, trials: int | None) -> Iterator[Attempt]:
    last, longest = monotonic(), 0.0
    for number, attempt in enumerate(attempts):
        yield attempt
        last, longest = monotonic(), max(longest, monotonic() - last)
        # There must be time for one more attempt, and for the two runs of the check.
        if number == trials or last + 3.5 * longest > deadline:
            return


def _brier_score(dataset: Dataset, recipe: Recipe) -> float:
    """It moves with every token's probabilities, and so is less noisy than a count of errors."""
    names, (tags, probabilities) = dataset.held_out(recipe, _RIVALS)
    gold = dataset.gold.mapped(Index.of(names).find(dataset.gold.types))
    of_gold = (probabilities * (tags == gold[:, np.newaxis])).sum(axis=1, dtype=float)
    return float((1 - 2 * of_gold + (probabilities**2).sum(axis=1))[gold != MISSING].mean())


def _error_rate(dataset: Dataset, recipe: Recipe) -> float:
    wrong = scored = 0
    for fold in split(dataset.corpus.sentences, dataset.gold, _PARTS):
        aligned = Aligned.of(dataset.take(fold.test).gold, dataset.predict(recipe, fold).tags)
        wrong, scored = wrong + int(aligned.wrong.sum()), scored + int(aligned.scored.sum())
        if scored >= _ENOUGH_TEST_TOKENS:
            break
    return wrong / scored


def _check(
    dataset: Dataset, parts: Split, start: Recipe, best: Recipe, seed: int
) -> dict[str, Any]:
    test, spans = dataset.take(parts.test), are_chunk_tags(dataset.gold.types)

    def tally(recipe: Recipe) -> Tally:
        aligned = Aligned.of(test.gold, dataset.predict(recipe, parts).tags)
        return (Tally.of_span_f1 if spans else Tally.of_accuracy)(aligned, test.offsets)

    before = tally(start)
    after = before if best is start else tally(best)
    return {
        "measure": "span_f1" if spans else "accuracy",
        "tokens": test.corpus.sentences.n_tokens,
        "before": float(before.score()),
        "after": float(after.score()),
        **paired_bootstrap(before, after, seed=seed)._asdict(),
    }


def _notify_of(report: dict[str, Any]) -> None:
    kept = [attempt["change"] for attempt in report["attempts"][1:] if attempt["kept"]]
    notify("tried {trials} changes in {seconds} s, on {search_tokens:,} tokens".format(**report))
    for change in kept:
        notify(f"  helped: {change}")
    if kept:
        notify(
            "{measure} on {tokens:,} other tokens went from {before:.4f} to {after:.4f} "
            "(95% interval of the gain: {low:+.4f} to {high:+.4f})".format(**report["check"])
        )
    if not report["improved"]:
        notify("found nothing better, so the recipe is unchanged")
