from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mbtag.memory.trie import ROOT, Arcs, build, join

tables = st.lists(st.tuples(*[st.integers(-1, 3)] * 3, st.integers(0, 4)), min_size=1, max_size=40)


def grown(rows):
    table = np.array(rows, np.int32).T.copy()
    return build(table[:-1], table[-1], 5)


def paths_of(trie):
    paths = [()]
    for parent, value in zip(trie.parents[1:], trie.values[1:], strict=True):
        paths.append((*paths[parent], int(value)))
    return paths


def path_in(row):
    return row[: row.index(-1)] if -1 in row else row[:-1]


@given(tables)
def test_each_node_counts_the_cases_with_its_prefix(rows):
    expected = defaultdict(Counter)
    for row in rows:
        for depth in range(len(path_in(row)) + 1):
            expected[row[:depth]][row[-1]] += 1
    trie, ends = grown(rows)
    trie.check()
    paths = paths_of(trie)
    assert {path: trie.distribution(node) for node, path in enumerate(paths)} == expected
    assert [paths[node] for node in ends] == [path_in(row) for row in rows]
    assert trie.depths().tolist() == [len(path) for path in paths]


def test_descending_stops_at_the_longest_stored_prefix():
    random = np.random.RandomState(0)
    cases, queries = random.randint(40, size=(2, 3, 3000)).astype(np.int32)
    trie, _ = build(cases, np.zeros(3000, np.int32), 1)
    nodes = {path: node for node, path in enumerate(paths_of(trie))}
    prefixes = [[tuple(query[:depth]) for depth in (3, 2, 1, 0)] for query in queries.T.tolist()]
    expected = [next(nodes[path] for path in paths if path in nodes) for paths in prefixes]
    assert Arcs.of(trie).descend(queries).tolist() == expected


def test_pruning_keeps_ancestors_and_joining_keeps_paths():
    trie, _ = grown([(1, 2, 3, 0), (1, 0, 3, 1), (2, 2, 2, 1)])
    pruned, _ = trie.pruned(np.array([path == (1, 2) for path in paths_of(trie)]))
    assert paths_of(pruned) == [(), (1,), (1, 2)]
    assert [pruned.distribution(node) for node in (ROOT, 2)] == [{0: 1, 1: 2}, {0: 1}]
    joined, starts = join([pruned, pruned])
    assert paths_of(joined) == [(), (0,), (0, 1), (0, 1, 2), (1,), (1, 1), (1, 1, 2)]
    assert starts.tolist() == [1, 4, 7]
