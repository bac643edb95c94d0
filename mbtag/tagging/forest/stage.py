"""One pass of a forest, ready to match tokens and to vote on them."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, I32x2, I64x2
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.features.window import Window, fill_cases
from mbtag.memory.forest.candidates import Candidates
from mbtag.memory.forest.decoding import PassWeights, add_votes, add_votes_into, vote_scratch
from mbtag.memory.forest.matching import BLOCK, Matcher, match_into
from mbtag.memory.forest.parts import Parts, PartVotes, add_part_votes
from mbtag.memory.forest.vote_table import VoteTable
from mbtag.memory.trie import AHEAD
from mbtag.tagging.forest.layout import N_BASES, n_bases
from mbtag.tagging.forest.passes import TokenBatch

# Cases matched at a time, so that their nodes stay in cache for the vote. With a power of two, all
# levels of a case would compete for the same few cache lines.
_STEP = 496


class Stage(NamedTuple):
    features: I32  # as numbered in the window
    matcher: Matcher
    vote_table: VoteTable
    pass_weights: PassWeights
    parts: Parts
    part_votes: PartVotes

    def match(self, window: Window, tokens: I64 | None, groups: I32) -> I32x2:
        """`nodes[level, i]` for `tokens[i]`, which is in `groups[i]`; None is all tokens."""
        return self.matcher.match(window.cases(self.features.tolist(), tokens), n_bases(groups))

    def vote(self, batch: TokenBatch) -> None:
        """Add this pass's votes to the scores of the batch's open tokens."""
        buffers = VoteBuffers.of(self, max(min(len(batch.tokens), _STEP), 1))
        _vote(self, batch.window, batch.tokens, batch.groups, N_BASES, buffers, batch.candidates)

    def add_votes(self, nodes: I32x2, cases: I64, groups: I32, candidates: Candidates) -> None:
        """Add the votes of `nodes[level, i]`, for tags and for parts, to those of `cases[i]`."""
        add_votes(self.vote_table, self.pass_weights, nodes, cases, groups, candidates)
        if self.parts.size:
            totals = np.empty(self.parts.size, np.float32)
            add_part_votes(self.part_votes, self.parts, nodes, cases, totals, candidates)


class VoteBuffers(NamedTuple):
    """For the cases of one step. A case is a token on which the pass votes."""

    positions: I32  # [case] in the window
    groups: I32  # [case]
    n_bases: I32  # [case]
    cases: I32x2  # [feature, case]
    nodes: I32x2  # [level, case]
    match_scratch: I32x2
    vote_scratch: I64x2
    part_totals: F32  # [part]

    @staticmethod
    def of(stage: Stage, n_cases: int) -> "VoteBuffers":
        n_levels = len(stage.matcher.levels)
        return VoteBuffers(
            positions=np.empty(n_cases, np.int32),
            groups=np.empty(n_cases, np.int32),
            n_bases=np.empty(n_cases, np.int32),
            cases=np.empty((len(stage.features), n_cases), np.int32),
            nodes=np.empty((n_levels, n_cases), np.int32),
            match_scratch=np.empty((3, BLOCK + AHEAD), np.int32),
            vote_scratch=vote_scratch(stage.vote_table, n_levels),
            part_totals=np.empty(stage.parts.size, np.float32),
        )


@kernel
def _vote(
    stage: Stage,
    window: Window,
    tokens: I64,
    groups: I32,
    bases_by_group: I32,
    buffers: VoteBuffers,
    candidates: Candidates,
) -> None:
    """Match `tokens` a step at a time, and add the votes to their candidates.

    `groups` is by token. The loop is here, and not in Python, so that threads never wait for it.
    """
    features, matcher, vote_table, pass_weights, parts, part_votes = stage
    step, nodes = len(buffers.positions), buffers.nodes
    for start in range(0, len(tokens), step):
        some = tokens[start : start + step]
        for i in range(len(some)):
            token = unsigned(some[i])
            buffers.positions[i], buffers.groups[i] = window.positions[token], groups[token]
            buffers.n_bases[i] = bases_by_group[unsigned(groups[token])]
        fill_cases(window, features, buffers.positions[: len(some)], buffers.cases)
        match_into(
            matcher, buffers.cases, buffers.n_bases[: len(some)], nodes, buffers.match_scratch
        )
        add_votes_into(
            vote_table, pass_weights, nodes, some, buffers.groups, buffers.vote_scratch, candidates
        )
        add_part_votes(part_votes, parts, nodes, some, buffers.part_totals, candidates)
