"""Fitted votes and votes for parts of tags, on a made-up language with agreement."""

from dataclasses import replace

import numpy as np
import pytest

from mbtag.base import container
from mbtag.base.arrays import offsets_of
from mbtag.base.errors import ModelError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.memory.forest import corrections, silencing
from mbtag.memory.forest.fitting import CandidateVotes
from mbtag.memory.forest.places import PlaceTable
from mbtag.tagging.forest import folds, training
from mbtag.tagging.forest.explanation import Replay
from mbtag.tagging.forest.morphology import agreement_values, shared_parts
from mbtag.tagging.forest.sentence import SentenceTagger
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.recipes import built_in

CASES = {"to": "Dat", "of": "Gen", "at": "Acc"}
GENDERS = ("Masc", "Fem", "Neut")


def phrases(n, seed):
    """The preposition sets the case. A noun shows its gender, and an adjective shows nothing."""
    random, lines, tags = np.random.RandomState(seed), [], []
    for _ in range(n):
        preposition, noun = random.choice(list(CASES)), random.randint(15)
        features = f"Case={CASES[preposition]}|Gender={GENDERS[noun % 3]}"
        lines.append([preposition, f"adj{random.randint(4)}", f"noun{noun}"])
        tags += ["ADP", f"ADJ|{features}", f"NOUN|{features}"]
    return Sentences.of(lines), Column.of(tags)


def errors(tagger, sentences, tags):
    return np.mean(np.array(tagger.label(sentences).tolist()) != tags.tolist())


@pytest.fixture(scope="module")
def tagger():
    return built_in("forest").train(*phrases(600, 0))


@pytest.mark.parametrize(
    ("tags", "parts"),
    [
        ("NOUN VERB ADJ", ""),
        ("NN NNS PRP$ -LRB- -RRB- , :", ""),
        ("N+Case=Nom|T=A,B N+Case=Acc A+Case=Nom|T=A,B", "Case=Nom N T=A,B"),
        ("nn at in jj nn-tl jj-tl in-tl", ""),
        ("N(soort,ev) N(soort,mv) V(ev)", "N ev soort"),
        ("n-s--a n-p--g v3s---", "1:n 3:s"),
    ],
)
def test_the_parts_that_tags_share(tags, parts):
    assert sorted(shared_parts(Symbols.of(tags.split())).names.tolist()) == parts.split()


def test_features_of_agreement_are_known_by_name_or_by_value():
    values = agreement_values(Symbols.of(["NOUN+Case=Ine|Number=Sing|Number[psor]=Plur", "X"]))
    assert values["agreement"] == ["Case=Ine|Number=Sing", ""]
    assert agreement_values(Symbols.of(["NN.Fem.Dat.Sg", "ADV"]))["agreement"] == ["Dat|Sg|Fem", ""]


def test_trees_of_agreement_are_grown_only_for_the_features_in_the_tags(tagger):
    assert tagger.layout.agreement == ["case", "gender", "agreement"]
    plain = built_in("forest").train(Sentences.of([["a", "b"]]), Column.of(["X", "Y"]))
    assert (plain.layout.agreement, plain.parts) == ([], None)


def test_a_node_votes_for_the_part_that_it_foretells(tagger):
    assert errors(tagger, *phrases(300, 1)) < 0.01
    sentence = Sentences.of([["of", "adj1", "noun4"]])
    votes = Replay(tagger, sentence, 1).breakdown().votes
    dative, genitive = (
        sum(vote.part_points.get(f"Case={case}", 0) for vote in votes) for case in ("Dat", "Gen")
    )
    assert genitive > max(dative, 0)


def test_explaining_and_both_ways_of_tagging_count_the_same_votes(tagger):
    sentence = Sentences.of([words := ["at", "adj99", "noun7"]])
    candidates = tagger.decode(sentence, 2)
    for token in (1, 2):
        breakdown = Replay(tagger, sentence, token).breakdown()
        reached = candidates.scores[candidates.offsets[token], breakdown.number]
        assert breakdown.scores()[0] == pytest.approx(reached, abs=0.02)
    assert SentenceTagger(tagger).label(words).tolist() == tagger.label(sentence).ids.tolist()


def test_corrections_change_votes_and_pruning_leaves_counts_whole(tagger, monkeypatch):
    counted = replace(built_in("forest"), epochs=0).train(*phrases(600, 0))
    for fitted, plain in zip(tagger.forests, counted.forests, strict=True):
        assert np.array_equal(fitted.trie.counts, plain.trie.counts)
    assert not np.array_equal(tagger.forests[1].votes, counted.forests[1].votes)
    monkeypatch.setattr(corrections, "_SMALL_FOREST", 0)
    pruned = built_in("forest").train(*phrases(600, 0))
    pruned.check()
    trie, whole = pruned.forests[2].trie, counted.forests[2].trie
    assert trie.n_nodes < whole.n_nodes
    assert errors(pruned, *phrases(300, 1)) < 0.01

    def contents(trie):
        return {(trie.values[n], *trie.distribution(n).items()) for n in range(trie.n_nodes)}

    assert contents(trie) < contents(whole)


def test_votes_for_parts_are_checked_on_loading(tagger):
    assert container.from_bytes(ForestTagger, container.to_bytes(tagger), None).parts.size == 8
    first, *rest = tagger.part_votes
    for damaged in (rest, (*rest, first), (first._replace(parts=first.parts + 99), *rest)):
        content = container.to_bytes(replace(tagger, part_votes=damaged))
        with pytest.raises(ModelError, match="votes for parts"):
            container.from_bytes(ForestTagger, content, None)


def test_levels_without_effect_are_skipped_and_dropped(monkeypatch):
    monkeypatch.setattr(corrections, "_SMALL_FOREST", 0)
    monkeypatch.setattr(silencing, "_MIN_CASES", 0)
    tagger = built_in("forest").train(*phrases(600, 0))
    stage = tagger.stages[1]
    assert not stage.matcher.has_nodes.all()
    assert 0 < stage.pass_weights.n_voting[-1] <= stage.matcher.has_nodes.sum()
    assert errors(tagger, *phrases(300, 1)) < 0.05  # the words alone would get half wrong


def test_places_are_those_of_a_plain_search():
    random = np.random.RandomState(0)
    by_node = [sorted(random.permutation(12)[:width]) for width in range(13)]
    entries = offsets_of(list(map(len, by_node))).astype(np.int32)
    table = PlaceTable.of(entries, np.concatenate(by_node).astype(np.uint16), 12)
    roots, nodes = np.array([0, 6], np.int32), random.randint(7, size=(50, 2)).astype(np.int32)
    labels = np.array([random.permutation(12)[:3] for _ in nodes], np.int32)
    votes = np.zeros((labels.size, 2), np.uint8)
    evidence = CandidateVotes(np.arange(51) * 3, labels.ravel(), votes, votes[:50])
    expected = [
        [by_node[node].index(label) + 1 if label in by_node[node] else 0 for node in roots + own]
        for own, candidates in zip(nodes, labels, strict=True)
        for label in candidates
    ]
    assert table.places(roots, nodes, evidence).tolist() == expected


def test_the_short_schedule_of_a_large_corpus_learns_too(tagger, monkeypatch):
    for module in (folds, training):
        monkeypatch.setattr(module, "LARGE_CORPUS", 1000)
    quick = built_in("forest").train(*phrases(600, 0))
    assert not np.array_equal(quick.weights[-1].votes, tagger.weights[-1].votes)
    assert errors(quick, *phrases(300, 1)) < 0.01
