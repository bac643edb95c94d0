"""Find the senses of every content word, and the words that show a reader what each one is."""

from collections.abc import Collection, Mapping

import numpy as np

from mbtag.base.arrays import I32, I64, Array, F32x2, Flags, I32x2, offsets_of, owners_of
from mbtag.base.parallel import slices
from mbtag.base.progress import progress
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.discovery.meaning.contexts import Disambiguator, LabelCandidates, in_bytes
from mbtag.discovery.meaning.families import heads_of
from mbtag.discovery.meaning.vectors import VectorWords, numbered
from mbtag.discovery.senses.clustering import SenseEvidence, senses_of
from mbtag.discovery.senses.model import Senses
from mbtag.discovery.text import RawText
from mbtag.discovery.thesaurus.induction import vectors_and_topics
from mbtag.discovery.thesaurus.model import Thesaurus
from mbtag.graphs.graph import Graph
from mbtag.graphs.similarity import unit_rows

_ROLES = 32  # dimensions
_ROLE_WEIGHTS = (0.05, 0.15, 0, 0.15, 0.05)  # by place; the topic has 1
_MAX_TOKENS = 1500  # of one word; more are sampled
_N_CUES = 12
_N_SIMILAR = 5
_MAX_SIMILAR = 12_000  # the commonest content words, among which the similar ones are sought
_SENSES_AT_ONCE = 256


def induce(
    text: RawText,
    seed: int,
    max_senses: int,
    named: Collection[str] | None,
    thesaurus: Thesaurus | None,
    base_forms: Mapping[str, str] | None,
) -> Senses:
    lexicon = VectorWords.of(text, named)
    words = lexicon.text.words
    vectors, topics = vectors_and_topics(lexicon, thesaurus, seed)
    space = lexicon.space(topics, vectors[:, :_ROLES], _ROLE_WEIGHTS)
    if base_forms is None:
        heads = heads_of(words, topics, lexicon.content, lexicon.capital_shares(text))
    else:
        bases = Column.of(base_forms.get(word, word) for word in words.tolist()).ids
        heads = np.unique(bases, return_index=True)[1].astype(np.int32)[bases]
    labelled = np.isin(heads, heads[lexicon.wanted])
    families, firsts = numbered(heads, labelled), np.unique(heads[labelled])
    is_telling = lexicon.content & (np.arange(words.size) >= lexicon.n_common)
    telling = np.append(np.where(is_telling, heads, MISSING), MISSING).astype(np.int32)
    evidence = SenseEvidence(text=lexicon.text, space=space, topics=topics, telling=telling)

    samples = _samples(lexicon.text.whole.words.mapped(families), seed)
    found = [
        senses_of(evidence, head, tokens, max_senses, seed)
        for head, tokens in progress(zip(firsts, samples, strict=True), "clustering", len(firsts))
    ]
    offsets = offsets_of([len(senses.shares) for senses in found])
    prototypes = np.concatenate([senses.prototypes for senses in found])
    candidates = LabelCandidates(
        offsets=offsets,
        rows=np.arange(len(prototypes), dtype=np.int32),
        priors=np.zeros(len(prototypes), np.float32),
        prototypes=in_bytes(prototypes),
    )
    dull = _likely_function_words(words)
    by_sense = (cues for senses in found for cues in senses.cues)
    cues = _table([cues[np.argsort(dull[cues], kind="stable")] for cues in by_sense], _N_CUES)
    return Senses(
        chooser=Disambiguator(words, families, space, candidates),
        shares=np.concatenate([senses.shares for senses in found]),
        cues=cues,
        similar=_similar(evidence, vectors, firsts[owners_of(offsets)], cues),
        spellings=lexicon.spellings(text),
    )


def _samples(families: I32, seed: int) -> list[I64]:
    """Some tokens of each family, spread evenly over the text."""
    tokens = np.flatnonzero(families != MISSING)
    counts = np.bincount(families[tokens])
    chances = (_MAX_TOKENS / counts).astype(np.float32)[families[tokens]]
    tokens = tokens[np.random.default_rng(seed).random(len(tokens), np.float32) < chances]
    keys = np.sort((families[tokens].astype(np.int64) << 40) | tokens)
    return np.split(keys & ((1 << 40) - 1), offsets_of(np.bincount(keys >> 40))[1:-1])


def _likely_function_words(words: Symbols) -> Flags:
    """Those that are very common, or common and short. They are the last choice as cues."""
    ranks, lengths = np.arange(words.size), np.array(list(map(len, words.tolist())))
    return (ranks < words.size // 100) | ((ranks < words.size // 10) & (lengths <= 3))


def _table(rows: list[Array], width: int) -> I32x2:
    table = np.full((len(rows), width), MISSING, np.int32)
    for cells, row in zip(table, rows, strict=True):
        cells[: len(row)] = row[:width]
    return table


def _similar(evidence: SenseEvidence, vectors: F32x2, heads: Array, cues: I32x2) -> I32x2:
    """For each sense, words that are like its word in the thesaurus, and like its cues in topic.

    `heads` has the word of each sense. An only sense needs no topic.
    """
    others = np.flatnonzero(evidence.telling != MISSING)[:_MAX_SIMILAR]
    is_divided = np.bincount(heads)[heads] > 1
    other_vectors, other_topics = vectors[others], evidence.topics[others]
    rows: list[Array] = []
    for some in slices(len(heads), _SENSES_AT_ONCE):
        scores, divided = vectors[heads[some]] @ other_vectors.T, np.flatnonzero(is_divided[some])
        own_cues = cues[some][divided]
        topics = evidence.topics[own_cues].sum(axis=1, where=(own_cues != MISSING)[..., np.newaxis])
        scores[divided] = np.maximum(scores[divided], 0) * (unit_rows(topics) @ other_topics.T)
        scores[heads[some, np.newaxis] == evidence.telling[others]] = 0
        targets = np.tile(others.astype(np.int32), len(scores))
        every = Graph(np.arange(len(scores) + 1) * len(others), targets, scores.ravel())
        best = every.strongest(_N_SIMILAR)
        best = best.where(best.weights > 0)
        rows += [best.neighbours(sense)[0] for sense in range(best.n_nodes)]
    return _table(rows, _N_SIMILAR)
