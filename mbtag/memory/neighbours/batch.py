"""Put a batch of cases to a searching learner."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I64, F64x2, Flags, I32x2, owners_of
from mbtag.base.jit.intrinsics import widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import n_threads, parallel_map, slices
from mbtag.base.progress import progress
from mbtag.memory.neighbours.answers import Answers, Neighbours, Votes
from mbtag.memory.neighbours.metrics import Texts
from mbtag.memory.neighbours.space import END_CHILD, FIRST_CHILD, SearchSpace, SearchWorkspace
from mbtag.memory.neighbours.voting import clear, decide

# What happens to the entry that a query comes with: nothing; it is left out of memory; it is left
# out of the statistics too; it is added to memory if the answer is wrong.
CLASSIFY, HIDE, HOLD_OUT, LEARN = range(4)

_QUERIES_AT_ONCE = 1024
_JOBS_PER_THREAD = 16  # between two steps of the progress bar


class Queries(NamedTuple):
    values: I32x2  # [query, level]
    mode: int = CLASSIFY
    entries: I32 = np.empty(0, np.int32)  # [query], unless the mode is CLASSIFY
    weights: F64x2 = np.empty((0, 0))  # [query, level], if each has its own

    def part(self, span: slice) -> "Queries":
        return Queries(self.values[span], self.mode, self.entries[span], self.weights[span])


class _RaggedBuffer(NamedTuple):
    """Room for a list of (id, number) for each query. With no `ids`, nothing is written."""

    offsets: I64
    ids: I32
    numbers: F64

    @staticmethod
    def of(n_queries: int, longest: int) -> "_RaggedBuffer":
        room = longest + 16 * n_queries if longest else 0
        return _RaggedBuffer(
            offsets=np.zeros(n_queries + 1, np.int64),
            ids=np.empty(room, np.int32),
            numbers=np.empty(room),
        )

    def sorted(self, n_queries: int, by_number: bool) -> tuple[I64, I32, F64]:
        offsets = self.offsets[: n_queries + 1]
        ids, numbers = self.ids[: offsets[-1]], self.numbers[: offsets[-1]]
        keys = [ids, numbers] if by_number else [ids]
        order = np.lexsort([*keys, owners_of(offsets)])
        return offsets, ids[order], numbers[order]


class _Results(NamedTuple):
    classes: I32
    distances: F64
    ties: Flags
    depths: I32
    at_leaf: Flags


def answer(
    space: SearchSpace,
    texts: Texts,
    queries: Queries,
    votes: bool = False,
    neighbours: bool = False,
) -> Answers:
    spare: list[SearchWorkspace] = []

    def run(span: slice) -> Answers:
        try:
            work = spare.pop()
        except IndexError:
            work = SearchWorkspace.of(space, texts)
        answers = _answer_all(space, texts, work, queries.part(span), votes, neighbours)
        spare.append(work)
        return answers

    jobs = slices(len(queries.values), _QUERIES_AT_ONCE) or [slice(0)]
    at_once = 1 if queries.mode == LEARN else _JOBS_PER_THREAD * n_threads()
    rounds = progress(slices(len(jobs), at_once), "searching")
    return Answers.concatenate([part for some in rounds for part in parallel_map(run, jobs[some])])


def _answer_all(
    space: SearchSpace,
    texts: Texts,
    work: SearchWorkspace,
    queries: Queries,
    votes: bool,
    neighbours: bool,
) -> Answers:
    parts: list[Answers] = []
    while not parts or len(queries.values):
        n = len(queries.values)
        results = _Results(
            classes=np.empty(n, np.int32),
            distances=np.empty(n),
            ties=np.empty(n, np.bool_),
            depths=np.empty(n, np.int32),
            at_leaf=np.empty(n, np.bool_),
        )
        vote_lists = _RaggedBuffer.of(n, len(space.class_counts) if votes else 0)
        neighbour_lists = _RaggedBuffer.of(n, len(space.trie.counts) if neighbours else 0)
        done = _answer(space, texts, work, queries, results, vote_lists, neighbour_lists)
        answers = Answers(**{name: array[:done] for name, array in results._asdict().items()})
        if votes:
            answers = answers._replace(votes=Votes(*vote_lists.sorted(done, by_number=False)))
        if neighbours:
            answers = answers._replace(
                neighbours=Neighbours(*neighbour_lists.sorted(done, by_number=True))
            )
        parts.append(answers)
        queries = queries.part(slice(done, None))
    return Answers.concatenate(parts)


@kernel
def _answer(
    space: SearchSpace,
    texts: Texts,
    work: SearchWorkspace,
    queries: Queries,
    results: _Results,
    vote_lists: _RaggedBuffer,
    neighbour_lists: _RaggedBuffer,
) -> int:
    """Classify `queries` in turn, and write to `results[query]` and to the two buffers.

    Returns how many were answered before a buffer ran short of room. In the mode LEARN it adds
    each misclassified case to the counts of `space`.
    """
    trie, mode, tally, nearest = space.trie, queries.mode, work.tally, work.nearest
    n_votes = n_neighbours = 0
    for i in range(len(queries.values)):
        if n_votes and n_votes + len(space.class_counts) > len(vote_lists.ids):
            return i
        if n_neighbours and n_neighbours + len(trie.counts) > len(neighbour_lists.ids):
            return i
        for level in range(len(space.levels)):
            work.query.values[level] = queries.values[i, level]
            if len(queries.weights):
                work.query.weights[level] = queries.weights[i, level]
        held = widen(queries.entries[i]) if mode == HIDE or mode == HOLD_OUT else -1
        decision = decide(space, texts, work, held, trie.classes[held] if mode == HOLD_OUT else -1)
        results.classes[i], results.distances[i] = decision.winner, decision.distance
        results.ties[i], results.depths[i], node = decision.is_tie, decision.depth, decision.node
        results.at_leaf[i] = space.nodes[node, FIRST_CHILD] == space.nodes[node, END_CHILD]
        for label in tally.classes[: decision.n_voted if len(vote_lists.ids) else 0]:
            vote_lists.ids[n_votes], vote_lists.numbers[n_votes] = label, tally.votes[label]
            n_votes += tally.votes[label] > 0
        for rank in range(decision.n_distances if len(neighbour_lists.ids) else 0):
            hit = nearest.heads[rank]
            while hit >= 0:
                neighbour_lists.ids[n_neighbours], hit = (
                    nearest.links[hit, 0],
                    nearest.links[hit, 1],
                )
                neighbour_lists.numbers[n_neighbours] = nearest.distances[rank]
                n_neighbours += 1
        vote_lists.offsets[i + 1], neighbour_lists.offsets[i + 1] = n_votes, n_neighbours
        clear(tally, decision.n_voted)
        if mode == LEARN and decision.winner != trie.classes[queries.entries[i]]:
            trie.counts[queries.entries[i]] += 1
            space.class_counts[trie.classes[queries.entries[i]]] += 1
    return len(queries.values)
