"""Counts, graphs and Chinese Whispers, against slow and obvious twins."""

from collections import Counter
from functools import partial
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from mbtag.discovery import text as raw
from mbtag.discovery.text import RawText
from mbtag.graphs import cooccurrence
from mbtag.graphs.cooccurrence import log_likelihood, neighbour_graph, sentence_graph
from mbtag.graphs.counting import LONGEST_SENTENCE, add_up, count_in_sentences, count_neighbours
from mbtag.graphs.graph import Graph
from mbtag.graphs.similarity import context_vectors, cosine_graph, second_order
from mbtag.graphs.whispers import chinese_whispers

corpora = st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=6), min_size=1)
edge_lists = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 4)))


def graph_of(edges, n_nodes=10):
    return Graph.of_edges(n_nodes, *np.array(edges, int).reshape(-1, 3).T)


def arcs(graph, names=range(1000)):
    triples = zip(graph.sources(), graph.targets, graph.weights, strict=True)
    return {(names[a], names[b]): float(weight) for a, b, weight in triples}


def g2(both, first, second, total):
    table = [[both, first - both], [second - both, total - first - second + both]]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


def test_log_likelihood_is_the_g_test_with_a_sign():
    assert log_likelihood(8, 20, 30, 1000) == pytest.approx(g2(8, 20, 30, 1000))
    assert log_likelihood(1, 200, 300, 1000) == pytest.approx(-g2(1, 200, 300, 1000))
    assert log_likelihood(5, 5, 5, 10**9) == pytest.approx(g2(5, 5, 5, 10**9))


@given(corpora, st.sampled_from([-2, -1, 1, 3]), st.integers(1, 9))
def test_neighbour_counts_add_up_over_any_batches(sentences, offset, batch_size):
    text = RawText.of(sentences)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw, "_BATCH_TOKENS", batch_size)
        counts = add_up(partial(count_neighbours, offset=offset), text)
        vectors = context_vectors(text, text.words.size, text.words.size, [offset])
    expected = Counter(
        (s[i], s[i + offset]) for s in sentences for i in range(len(s)) if 0 <= i + offset < len(s)
    )
    assert arcs(Graph.of(counts), text.words.tolist()) == expected
    assert (vectors == counts.toarray()).all()


@given(corpora, st.integers(1, 30))
def test_sentence_graph_has_the_significant_pairs(sentences, at_once):
    text = RawText.of(sentences)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw, "_BATCH_TOKENS", at_once)
        patch.setattr(cooccurrence, "_PAIRS_AT_ONCE", at_once)
        found = arcs(sentence_graph(text, 0.5), text.words.tolist())
    alone = Counter(word for s in sentences for word in set(s))
    together = Counter(pair for s in sentences for pair in permutations(set(s), 2))
    tables = {(a, b): (n, alone[a], alone[b], len(sentences)) for (a, b), n in together.items()}
    above = {pair: g2(*t) for pair, t in tables.items() if t[0] > 1 and t[0] * t[3] > t[1] * t[2]}
    assert found == pytest.approx({pair: g for pair, g in above.items() if g >= 0.5}, rel=1e-5)


def test_neighbour_graphs_have_a_direction():
    text = RawText.of([["new", "york"], ["old", "town"]] * 5)
    words, weight = text.words.tolist(), pytest.approx(g2(5, 5, 5, 10))
    assert arcs(neighbour_graph(text), words) == {("new", "york"): weight, ("old", "town"): weight}
    assert arcs(neighbour_graph(text, -1), words).keys() == {("york", "new"), ("town", "old")}


def test_the_pairs_of_a_long_sentence_grow_with_its_length():
    text = RawText.of([list(map(str, range(5000)))])
    assert count_in_sentences(text.whole).sum() == 5000 * LONGEST_SENTENCE


@given(edge_lists, st.integers(0, 4))
def test_edges_go_both_ways_and_the_strongest_are_kept(edges, n_kept):
    expected = {}
    for a, b, weight in sorted(edges, key=lambda edge: edge[2]):
        if a != b:
            expected[a, b] = expected[b, a] = weight
    graph = graph_of(edges)
    assert arcs(graph) == expected and len(graph.targets) == len(expected)
    for node in range(10):
        ranked = sorted((-weight, b) for (a, b), weight in expected.items() if a == node)
        kept = graph.strongest(n_kept).neighbours(node)[0]
        assert kept.tolist() == [b for _, b in ranked[:n_kept]]


@given(edge_lists, edge_lists)
def test_second_order_counts_the_fewest_shared_neighbours(left, right):
    graphs = graph_of(left), graph_of(right)
    shared = {
        (a, b): min(len({*g.neighbours(a)[0]} & {*g.neighbours(b)[0]}) for g in graphs)
        for a, b in permutations(range(10), 2)
    }
    assert arcs(second_order(graphs, min_shared=1)) == {p: n for p, n in shared.items() if n}


def test_cosine_graph_finds_the_nearest():
    vectors = np.random.default_rng(0).random((50, 8)) ** 4
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = units @ units.T - np.eye(50)
    graph = cosine_graph(vectors, 3)
    for node in range(50):
        targets, weights = graph.neighbours(node)
        assert weights == pytest.approx(np.sort(cosines[node])[:-4:-1], abs=1e-3)
        assert weights == pytest.approx(cosines[node, targets], abs=1e-3)


@given(edge_lists, st.sampled_from(["top", "lin", "log"]), st.integers(0, 99))
def test_whispers_ends_with_each_node_in_its_heaviest_class(edges, weighting, seed):
    graph = graph_of(edges)
    clusters = chinese_whispers(graph, seed, weighting, 100)
    assert (chinese_whispers(graph, seed, weighting, 100, undirected=True) == clusters).all()
    assert all(a >= b > 0 for a, b in pairwise(np.bincount(clusters)))
    divisor = {"top": lambda _: 1, "lin": float, "log": lambda d: np.log2(d + 1)}[weighting]
    for node in range(10):
        votes = Counter()
        for other, weight in zip(*graph.neighbours(node), strict=True):
            votes[clusters[other]] += weight / divisor(graph.degrees()[other])
        assert votes[clusters[node]] >= max(votes.values(), default=0) - 1e-5


def test_whispers_finds_cliques_in_a_ring():
    cliques = [(5 * c + a, 5 * c + b, 2) for c in range(20) for a, b in permutations(range(5), 2)]
    graph = graph_of(cliques + [(5 * c, (5 * c + 6) % 100, 1) for c in range(20)], 100)
    for seed in range(5):
        assert chinese_whispers(graph, seed).tolist() == [node // 5 for node in range(100)]
