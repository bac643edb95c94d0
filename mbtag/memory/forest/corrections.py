"""Correct the votes of forests by their success, and drop the nodes that never mattered.

The weights of `fitting.py` belong to whole levels. Here each entry's vote gets a correction of its
own, by the logistic regression of `fitted_votes.py`, starting from the vote of its count. An entry
that was right where the others went wrong gets a larger vote, and one that misled a smaller. The
result is a vote like any other, so it costs nothing when tagging.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, U16, Array, F32x2, Flags, I32x2, U16x2, offsets_of
from mbtag.base.jit.intrinsics import loose_sum, prefetch, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map
from mbtag.memory.forest.fitted_votes import NEGLIGIBLE_ERROR, VOTE, Schedule, shuffled, update
from mbtag.memory.forest.fitting import CandidateVotes, Weights, softmax
from mbtag.memory.forest.parts import Parts, PartVotes, total_of
from mbtag.memory.forest.places import PlaceTable
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.trees import Forest
from mbtag.memory.forest.vote_table import N_BUCKETS
from mbtag.memory.trie import ROOT

# The counts have done most of the work, so the steps are small, and dropout does not help.
_FOR_ENTRIES = Schedule(rate=0.014, damping=0.5)
_FOR_PARTS = Schedule(rate=0.013, damping=0.5)
_LEAST_SCALE = 0.02
_PART_CASES = 5  # what a node needs, to vote on parts
_PART_TRUST = 0.5  # votes for parts have no counts to hold them back, and fit the corpus too well
_LEAST_PART_VOTE = 0.01
_ALWAYS_KEPT = 50  # cases. Such a node may well be the reason why its cases were easy
_SMALL_FOREST = 10_000  # nodes. To prune it would save nothing that matters
_NO_ENTRY = 0


class Trials(NamedTuple):
    """Cases on which a pass voted, with the votes of counts that did not include them."""

    number: int  # the pass
    evidence: CandidateVotes
    nodes: I32x2  # [case, level] in the forests of this pass and the earlier ones
    groups: I32  # [case]
    answers: I32  # [case] it may have dropped out of the candidates
    repeats: F32  # [case] how many cases it stands for


class _Nodes(NamedTuple):
    """The nodes and entries of all the forests under one numbering. Entries start at 1."""

    roots: I32  # [level] the number of its forest's root
    kept: Flags  # [node]
    entries: I32  # [node + 1] its range in `classes`
    classes: U16  # [entry]
    part_entries: I32  # [node + 1] its range in `parts`
    parts: U16  # [part entry]


class _FittedVotes(NamedTuple):
    """What is fitted, in the columns that `update` needs."""

    scales: F32  # [level] its usual weight
    corrections: F32x2  # [entry] to its vote times its scale, so that all levels learn as fast
    lowest: F32  # [entry] the correction that would leave no vote
    part_votes: F32x2  # [part entry]
    doubts: F32  # [node] the sum, over its trials, of its weight times the chance of an error
    for_entries: Schedule
    for_parts: Schedule

    def at_pace(self, pace: float) -> "_FittedVotes":
        return self._replace(
            for_entries=self.for_entries._replace(rate=pace * self.for_entries.rate),
            for_parts=self.for_parts._replace(rate=pace * self.for_parts.rate),
        )


class _Scratch(NamedTuple):
    """One case."""

    nodes: I32  # [level] ROOT for one that is dropped
    weights: F32  # [level]
    scaled_weights: F32  # [level] those of the corrections
    entries: I32x2  # [candidate, level]
    errors: F32  # [candidate] at first its score
    by_part: F32


class Correction:
    """The fitting, for the forests of all passes together. `weights` are those of each pass."""

    def __init__(self, forests: Sequence[Forest], weights: Sequence[Weights], parts: Parts) -> None:
        self._forests, self._weights, self._parts = forests, weights, parts
        tries = [forest.trie for forest in forests]
        self._blanks = [PartVotes.blank(trie, parts, _PART_CASES) for trie in tries]
        self._starts = offsets_of([trie.n_nodes for trie in tries])
        n_levels = [len(forest.levels) for forest in forests]
        self._nodes = _Nodes(
            roots=np.repeat(self._starts[:-1], n_levels).astype(np.int32),
            kept=np.ones(self._starts[-1], bool),
            entries=1 + _joined([trie.entries for trie in tries]),
            classes=np.concatenate([np.zeros(1, np.uint16), *(trie.classes for trie in tries)]),
            part_entries=_joined([blank.entries for blank in self._blanks]),
            parts=np.concatenate([blank.parts for blank in self._blanks]),
        )
        by_group = weights[-1].votes.reshape(-1, sum(n_levels), N_BUCKETS).mean(axis=2)
        scales = np.maximum(by_group.max(axis=0), _LEAST_SCALE)
        self._entry_scales = [
            scales[first + forest.node_levels()].repeat(np.diff(forest.trie.entries))
            for forest, first in zip(forests, offsets_of(n_levels), strict=False)
        ]
        scaled = [f.votes * own for f, own in zip(forests, self._entry_scales, strict=True)]
        self._fit = _FittedVotes(
            scales=scales,
            corrections=np.zeros((len(self._nodes.classes), 2), np.float32),
            lowest=np.concatenate([np.zeros(1, np.float32), *scaled]) * np.float32(-VOTE_UNIT),
            part_votes=np.zeros((len(self._nodes.parts), 2), np.float32),
            doubts=np.zeros(self._starts[-1], np.float32),
            for_entries=_FOR_ENTRIES,
            for_parts=_FOR_PARTS,
        )

    def fit(self, trials: Sequence[Trials], epochs: int, min_node_effects: Sequence[float]) -> None:
        """Nodes are dropped after the first epoch, so that the others can make up for them.

        A node's effect is its doubts times its largest vote. `min_node_effects` is by forest.
        """
        widest = max(int(np.diff(one.evidence.offsets).max(initial=0)) for one in trials)
        n_levels = len(self._nodes.roots)
        scratch = _Scratch(
            nodes=np.empty(n_levels, np.int32),
            weights=np.empty(n_levels, np.float32),
            scaled_weights=np.empty(n_levels, np.float32),
            entries=np.empty((widest, n_levels), np.int32),
            errors=np.empty(widest, np.float32),
            by_part=np.empty(self._parts.size, np.float32),
        )
        places = self._places(trials)
        for epoch in range(epochs):
            for step, i in enumerate(shuffled(len(trials), epoch), epoch * len(trials)):
                # The steps shrink to nothing, or the last trials would dominate the common nodes.
                fit = self._fit.at_pace(2 - 2 * step / (epochs * len(trials)))
                one, order = trials[i], shuffled(len(trials[i].groups), epoch)
                weights = self._weights[one.number]
                _run(self._nodes, self._parts, one, places[i], weights, order, scratch, fit)
            if epoch == 0:
                for number, min_node_effect in enumerate(min_node_effects):
                    self._prune(number, min_node_effect)

    def forest(self, number: int) -> Forest:
        forest, kept = self._forests[number], self._nodes.kept[self._span(number)]
        votes = np.rint(self._votes(number) / VOTE_UNIT).clip(0, 255).astype(np.uint8)
        return forest._replace(votes=votes).pruned(kept)

    def part_votes(self, number: int) -> PartVotes:
        span, entries = self._span(number), self._nodes.part_entries
        votes = self._fit.part_votes[entries[span.start] : entries[span.stop], VOTE] * _PART_TRUST
        return self._blanks[number].fitted(votes, _LEAST_PART_VOTE, self._nodes.kept[span])

    def _span(self, number: int) -> slice:
        return slice(*self._starts[number : number + 2])

    def _votes(self, number: int) -> F32:
        span, entries = self._span(number), self._nodes.entries
        own = slice(entries[span.start], entries[span.stop])
        scaled = self._fit.corrections[own, VOTE] - self._fit.lowest[own]
        return scaled / self._entry_scales[number]

    def _places(self, trials: Sequence[Trials]) -> list[U16x2]:
        nodes, n_classes = self._nodes, self._weights[0].biases.shape[1]
        table = PlaceTable.of(nodes.entries, nodes.classes, n_classes)
        return parallel_map(lambda one: table.places(nodes.roots, one.nodes, one.evidence), trials)

    def _prune(self, number: int, min_node_effect: float) -> None:
        trie, span = self._forests[number].trie, self._span(number)
        if trie.n_nodes < _SMALL_FOREST:
            return
        largest = np.maximum.reduceat(np.append(self._votes(number), 0), trie.entries[:-1])
        has_effect = self._fit.doubts[span] * largest >= min_node_effect
        is_wanted = (has_effect | (trie.totals() >= _ALWAYS_KEPT)) & self._has_weight(number)
        self._nodes.kept[span] = trie.pruned(is_wanted | (trie.parents == ROOT))[1]

    def _has_weight(self, number: int) -> Flags:
        """For each node of a forest, whether its level's votes count anywhere."""
        by_level = np.zeros(len(self._nodes.roots), bool)
        for votes, _ in self._weights:
            by_level[np.nonzero(votes)[1] // N_BUCKETS] = True
        own = by_level[self._nodes.roots == self._starts[number]]
        return own[self._forests[number].node_levels()]


def _joined(offsets: Sequence[Array]) -> I32:
    return offsets_of(np.concatenate([np.diff(one) for one in offsets])).astype(np.int32)


@kernel
def _run(
    nodes: _Nodes,
    parts: Parts,
    trials: Trials,
    places: U16x2,
    weights: Weights,
    order: I64,
    scratch: _Scratch,
    fit: _FittedVotes,
) -> None:
    """Update `fit` with a step for each of the trials in `order`."""
    offsets, classes, votes, _ = trials.evidence
    n_levels, has_parts = votes.shape[1], parts.size > 0 and trials.number > 0
    matched = scratch.nodes[:n_levels]
    for step in range(len(order)):
        case, coming = order[step], order[min(step + 1, len(order) - 1)]
        for level in range(n_levels):
            prefetch(nodes.entries, nodes.roots[level] + trials.nodes[coming, level])
        labels = classes[offsets[case] : offsets[case + 1]]
        errors = scratch.errors[: len(labels)]
        _score(nodes, trials, places, weights, case, fit, scratch)
        if has_parts:
            _add_parts(nodes, matched, parts, labels, fit, scratch.by_part, errors)
        softmax(errors)
        doubt, is_candidate = np.float32(1), False
        for i in range(len(labels)):
            if labels[i] == trials.answers[case]:
                errors[i] -= 1
                doubt, is_candidate = -errors[i], True
            errors[i] *= trials.repeats[case]
        doubt *= trials.repeats[case]
        for level in range(n_levels):
            fit.doubts[matched[level]] += doubt * scratch.weights[level]
        if is_candidate and doubt > NEGLIGIBLE_ERROR:
            for i in range(len(labels)):
                if abs(errors[i]) > NEGLIGIBLE_ERROR:
                    _correct(scratch.entries[i, :n_levels], scratch.scaled_weights, errors[i], fit)
            if has_parts:
                _correct_parts(nodes, matched, parts, labels, errors, scratch.by_part, fit)


def _score(
    nodes: _Nodes,
    trials: Trials,
    places: U16x2,
    weights: Weights,
    case: int,
    fit: _FittedVotes,
    scratch: _Scratch,
) -> None:
    """Fill in the scratch for one trial, with its candidates' scores in `errors`."""
    offsets, classes, votes, buckets = trials.evidence
    group, first, n_levels = trials.groups[case], offsets[case], votes.shape[1]
    for level in range(n_levels):
        node = nodes.roots[level] + trials.nodes[case, level]
        weight = weights.votes[group, level * N_BUCKETS + buckets[case, level]]
        scratch.nodes[level] = node if nodes.kept[node] else ROOT
        scratch.weights[level] = weight if nodes.kept[node] else 0
        scratch.scaled_weights[level] = scratch.weights[level] / fit.scales[level]
        for i in range(offsets[case + 1] - first):
            place = places[first + i, level]
            scratch.entries[i, level] = nodes.entries[node] + place - 1 if place else _NO_ENTRY
            prefetch(fit.corrections, scratch.entries[i, level])
    for i in range(offsets[case + 1] - first):
        total = weights.biases[group, classes[first + i]]
        for level in range(n_levels):
            vote = np.float32(votes[first + i, level]) * np.float32(VOTE_UNIT)
            correction = fit.corrections[unsigned(scratch.entries[i, level]), VOTE]
            points = scratch.weights[level] * vote + scratch.scaled_weights[level] * correction
            total = loose_sum(total, points)
        scratch.errors[i] = total


def _correct(entries: I32, weights: F32, error: float, fit: _FittedVotes) -> None:
    """Step the corrections of one candidate's `entries[level]`, which have these weights."""
    for level in range(len(entries)):
        entry = entries[level]
        if entry != _NO_ENTRY:
            update(fit.for_entries, fit.corrections, entry, error * weights[level])
            fit.corrections[entry, VOTE] = max(fit.corrections[entry, VOTE], fit.lowest[entry])


def _add_parts(
    nodes: _Nodes,
    matched: I32,
    parts: Parts,
    labels: I32,
    fit: _FittedVotes,
    totals: F32,
    scores: F32,
) -> None:
    """Add the matched nodes' votes for parts to the `scores` of the candidate `labels`."""
    totals[:] = 0
    for node in matched:
        for entry in range(nodes.part_entries[node], nodes.part_entries[node + 1]):
            totals[nodes.parts[unsigned(entry)]] += fit.part_votes[unsigned(entry), VOTE]
    for i in range(len(labels)):
        scores[i] += total_of(parts, totals, labels[i])


def _correct_parts(
    nodes: _Nodes,
    matched: I32,
    parts: Parts,
    labels: I32,
    errors: F32,
    slopes: F32,
    fit: _FittedVotes,
) -> None:
    """Step the matched nodes' votes for parts, given the `errors` of the candidate `labels`."""
    slopes[:] = 0
    for i in range(len(labels)):
        for part in parts.ids[parts.offsets[labels[i]] : parts.offsets[labels[i] + 1]]:
            slopes[part] += errors[i]
    for node in matched:
        for entry in range(nodes.part_entries[node], nodes.part_entries[node + 1]):
            slope = slopes[nodes.parts[unsigned(entry)]]
            if abs(slope) > NEGLIGIBLE_ERROR:
                update(fit.for_parts, fit.part_votes, entry, slope)
