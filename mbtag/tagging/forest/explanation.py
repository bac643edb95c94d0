"""Why a forest chose a tag: run its passes, and take one token's scores apart into votes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I32x2, offsets_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.memory.forest.decoding import ALLOWED_BONUS
from mbtag.memory.forest.fitting import CandidateVotes
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.trees import ABOVE, BASE, TREE
from mbtag.memory.forest.vote_table import N_BUCKETS
from mbtag.memory.trie import ROOT
from mbtag.tagging.explanation import (
    Condition,
    Question,
    Report,
    StoredCases,
    TreeView,
    counts_in_words,
    example_lines,
    value_in,
    word_lists_in,
)
from mbtag.tagging.forest.layout import GROUPS, words_in
from mbtag.tagging.forest.morphology import split_tags
from mbtag.tagging.forest.passes import TokenBatch
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.forest.training import Training


class Vote(NamedTuple):
    """A matched node."""

    base: tuple[int, int]  # its pass, and its case base there
    conditions: list[Condition]
    counts: dict[int, int]  # by tag
    points: F64  # [candidate] what it adds to each one's score
    part_points: dict[str, float]  # its votes for the candidates' parts, which `points` includes


class Breakdown(NamedTuple):
    """The scores of some tags in one pass: each is its prior, its bonus and its points."""

    number: int
    tags: I32  # [candidate] best first
    priors: F64
    bonuses: F64  # for the tags that a user's lexicon lists
    votes: list[Vote]

    def scores(self) -> F64:
        return self.priors + self.bonuses + sum(vote.points for vote in self.votes)


class Replay:
    """One token's way through the passes."""

    def __init__(self, tagger: ForestTagger, sentences: Sentences, token: int) -> None:
        self._tagger, self._token = tagger, token
        self._ranked: list[I32] = []  # [pass that voted on the token] its candidates, best first
        self._matches: list[tuple[I32x2, I32x2]] = []  # [pass] the token's case and its nodes
        self._n_running = 0
        tagger.decode(sentences, 2, self._record)

    def _record(self, number: int, batch: TokenBatch) -> None:
        candidates, token = batch.candidates, self._token
        first = candidates.offsets[token]
        if number == 0:
            self._batch, self._group = batch, int(batch.groups[token])
            self._matches.append(self._match(0))
            self._ranked.append(candidates.classes[first : candidates.offsets[token + 1]].copy())
        elif self._n_running > 1:
            self._ranked.append(candidates.classes[first : first + self._n_running].copy())
        self._n_running = candidates.running[token]
        if self._n_running > 1 and number + 1 < len(self._tagger.stages):
            # Match now: the next pass will overwrite the decisions that it reads.
            self._matches.append(self._match(number + 1))

    @property
    def group(self) -> str:
        return GROUPS[self._group]

    def breakdown(self, rival: int | None = None) -> Breakdown:
        """The last pass that voted on the token, or else the one in which `rival` dropped out."""
        number = len(self._ranked) - 1
        while number and rival is not None and rival not in self._ranked[number]:
            number -= 1
        tags = self._ranked[number]
        if rival is not None and rival not in tags:
            tags = np.append(tags, np.int32(rival))
        tagger, batch, weights = self._tagger, self._batch, self._tagger.weights[number]
        (entry,) = tagger.listed.nodes(words_in(batch.window.table)[batch.types[[self._token]]])
        listed = tagger.listed.trie.distribution(entry) if entry != ROOT and not number else {}
        bonuses = np.where(np.isin(tags, list(listed)), ALLOWED_BONUS, 0.0)
        votes = [vote for own in range(number + 1) for vote in self._votes(own, tags, number)]
        return Breakdown(
            number=number,
            tags=tags,
            priors=weights.biases[self._group, tags].astype(float),
            bonuses=bonuses,
            votes=votes,
        )

    def _match(self, number: int) -> tuple[I32x2, I32x2]:
        stage, batch = self._tagger.stages[number], self._batch
        tokens = np.array([self._token])
        cases = batch.window.cases(stage.features.tolist(), tokens)
        return cases, stage.match(batch.window, tokens, batch.groups[tokens])

    def _votes(self, number: int, tags: I32, deciding: int) -> Iterator[Vote]:
        """The votes of one pass's trees, as they count in the `deciding` pass."""
        tagger, (cases, nodes) = self._tagger, self._matches[number]
        weights = tagger.weights[deciding]
        stage, forest = tagger.stages[number], tagger.forests[number]
        features = [tagger.layout.features[feature] for feature in stage.features]
        values = dict(zip(features, cases[:, 0].tolist(), strict=True))
        evidence = CandidateVotes.gather(stage.vote_table, nodes, offsets_of([len(tags)]), tags)
        start = sum(len(earlier.levels) for earlier in tagger.forests[:number])
        for level in np.flatnonzero(nodes[:, 0] != ROOT).tolist():
            row = (start + level) * N_BUCKETS + int(evidence.buckets[0, level])
            weight = float(weights.votes[self._group, row]) * VOTE_UNIT
            path = tagger.layout.path(number, level)
            points, part_points = weight * evidence.votes[:, level], {}
            if stage.parts.size and deciding:
                voted = stage.part_votes.at(nodes[level, 0])
                for i, tag in enumerate(tags.tolist()):
                    for part in voted.keys() & stage.parts.of(tag):
                        points[i] += voted[part]
                        part_points[stage.parts.names.at(part)] = voted[part]
            yield Vote(
                base=(number, int(forest.levels[level, BASE])),
                conditions=[Condition(f, tagger.vocabulary.strings.at(values[f])) for f in path],
                counts=forest.trie.distribution(nodes[level, 0]),
                points=points,
                part_points=part_points,
            )


def stored_cases(
    tagger: ForestTagger, sentences: Sentences, tags: Column
) -> dict[tuple[int, int], StoredCases]:
    """The case bases, by training again: a case holds guesses that were made along the way."""
    word_lists = word_lists_in(tagger.vocabulary, tagger.lists)
    training = Training(
        replace(tagger.recipe, epochs=0),
        sentences,
        tags,
        tagger.columns,
        word_lists,
        keep_cases=True,
    )
    layout = training.tagger.layout
    return {
        (number, base): StoredCases(
            features=[layout.features[feature] for feature in layout.passes[number].features],
            cases=cases,
            tokens=tokens,
            vocabulary=training.tagger.vocabulary,
        )
        for (number, base), (cases, tokens) in training.case_bases.items()
    }


def explain(tagger: ForestTagger, question: Question) -> Report:
    all_names, versus = tagger.tags.tolist(), question.versus
    replay = Replay(tagger, question.sentence, question.token)
    breakdown = replay.breakdown(None if versus is None else all_names.index(versus))
    names, scores = [all_names[tag] for tag in breakdown.tags.tolist()], breakdown.scores()
    second = names.index(versus) if versus in names[1:] else min(1, len(names) - 1)
    pair = names[0], names[second]

    def by_tag(values: F64) -> dict[str, float]:
        return dict(zip(names, values.tolist(), strict=True))

    def named(counts: dict[int, int]) -> dict[str, int]:
        return {all_names[tag]: counts[tag] for tag in sorted(counts, key=lambda t: -counts[t])}

    patterns = [
        {
            "margin": float(vote.points[0] - vote.points[second]),
            "pass": vote.base[0] + 1,
            "rare_words_only": vote.base[1] > 0,
            "points": by_tag(vote.points),
            "part_points": vote.part_points,
            **question.pattern(vote.base, vote.conditions, named(vote.counts), pair),
        }
        for vote in breakdown.votes
    ]
    return {
        "method": "forest",
        "word_group": replay.group,
        "pass": breakdown.number + 1,
        "winner": pair[0],
        "rival": pair[1],
        "margin": float(scores[0] - scores[second]),
        "scores": by_tag(scores),
        "priors": by_tag(breakdown.priors),
        "lexicon_bonuses": by_tag(breakdown.bonuses),
        "patterns": sorted(patterns, key=lambda pattern: -abs(pattern["margin"])),
    }


def lines(report: Report, top: int) -> Iterator[str]:
    pair = winner, rival = report["winner"], report["rival"]
    if winner == rival:
        yield "The model knows no other tag."
        return
    yield f"{winner} beat {rival} by {report['margin']:.2f} points in pass {report['pass']}."
    yield f"A plus is for {winner} and a minus for {rival}."
    patterns = _distinct(report["patterns"], pair)
    for pattern in sorted(patterns[:top], key=lambda pattern: -pattern["margin"]):
        yield f"{pattern['margin']:+7.2f}  {pattern['pattern']}"
        yield f"{'':11}{pattern['support']}"
        yield from example_lines(pattern, 11)
    if rest := patterns[top:]:
        yield f"{sum(one['margin'] for one in rest):+7.2f}  {len(rest)} weaker patterns together"
    if bonus := report["lexicon_bonuses"][winner] - report["lexicon_bonuses"][rival]:
        yield f"{bonus:+7.2f}  your lexicon lists only one of the two"
    prior = report["priors"][winner] - report["priors"][rival]
    yield f"{prior:+7.2f}  the head start of either tag on words that are {report['word_group']}"


def _distinct(patterns: list[Report], pair: tuple[str, str]) -> list[Report]:
    """Those with a say, strongest first. What two trees reach by the same cases is shown once."""
    merged: list[Report] = []
    for pattern in sorted(patterns, key=lambda pattern: -abs(pattern["margin"])):
        support = counts_in_words(pattern["counts"], pair)
        if pattern["rare_words_only"]:
            support += " among rare words"
        elif pattern["pass"] > 1:
            support += " among hard or rare cases"
        if parts := _telling_parts(pattern["part_points"], pair):
            support += f"; it also votes on {', '.join(parts)}"
        fresh = pattern | {"support": support}
        if twin := next((other for other in merged if _is_same_reason(fresh, other)), None):
            twin["margin"] += pattern["margin"]
        else:
            merged.append(fresh)
    voting = (pattern for pattern in merged if pattern["margin"])
    return sorted(voting, key=lambda pattern: -abs(pattern["margin"]))


def _is_same_reason(first: Report, second: Report) -> bool:
    """Whether they say the same, or one adds a condition that excludes no case."""
    shorter, longer = sorted((set(one["pattern"].split()) for one in (first, second)), key=len)
    same_cases = first["counts"] == second["counts"] and first["support"] == second["support"]
    return first["pattern"] == second["pattern"] or (same_cases and shorter <= longer)


def _telling_parts(points: dict[str, float], pair: tuple[str, str]) -> list[str]:
    """The parts that only one of the two tags has, and that have a vote worth a mention."""
    winner, rival = split_tags(Symbols.of(pair))
    return sorted(part for part in {*winner} ^ {*rival} if abs(points.get(part, 0)) >= 0.1)


def tree(tagger: ForestTagger, name: str) -> TreeView:
    """The longest tree that starts with the features in `name`."""
    wanted = name.split()
    found = [
        (len(path), -number, -level)
        for number, forest in enumerate(tagger.forests)
        for level in range(len(forest.levels))
        if list(map(str, path := tagger.layout.path(number, level)))[: len(wanted)] == wanted
    ]
    if not found:
        raise UsageError(
            f"no tree starts with {' '.join(wanted)!r}; `mbtag inspect MODEL --recipe` lists them"
        )
    number, level = -max(found)[1], -max(found)[2]
    (trie, levels), path = tagger.forests[number][:2], tagger.layout.path(number, level)
    chain = [level]
    while len(chain) < len(path):
        chain.insert(0, int(levels[chain[0], ABOVE]))
    roots = np.flatnonzero((trie.parents == ROOT) & (trie.values == levels[level, TREE]))
    if not len(roots):
        raise DataError("training left that tree empty; name another")
    words = "rare words" if levels[level, BASE] else "all words"

    def condition(node: int, depth: int) -> Condition:
        value = trie.values[node] // len(levels)
        return Condition(path[depth], value_in(tagger.vocabulary.strings, value))

    return TreeView(
        title=f"pass {number + 1}, {words}: {' '.join(map(str, path))}",
        trie=trie,
        root=int(roots[0]),
        tags=tagger.tags.tolist(),
        condition=condition,
        includes=lambda values, depth: np.isin(values % len(levels), chain[depth : depth + 1]),
    )
