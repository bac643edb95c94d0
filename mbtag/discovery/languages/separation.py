"""Find the languages: seed them from the co-occurrence graph, let them compete, merge the alike."""

from itertools import count
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, Array, F32x2, F64x2, I32x2, offsets_of, owners_of
from mbtag.base.errors import DataError
from mbtag.base.parallel import parallel_map
from mbtag.base.progress import progress
from mbtag.base.symbols import MISSING
from mbtag.discovery.languages.identifier import (
    FIRST_WORD,
    MAX_LANGUAGES,
    LanguageIdentifier,
    Scores,
    decide,
)
from mbtag.discovery.languages.sample import SentenceSample
from mbtag.discovery.text import RawText
from mbtag.graphs.cooccurrence import sentence_graph
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.whispers import by_size, chinese_whispers
from mbtag.memory.trie import Trie

_SEED_SENTENCES = 20_000  # that one graph is built from
_MAX_SEEDS = 30  # from one graph
_MIN_SEED = 4  # sentences
_MIN_SENTENCES = 20  # of a language
_STRANGEST = 0.05  # the share of each language that is searched for others
_SEARCHES = 6
_N_COMMON = 40
_AVERAGINGS = 40
_ROUNDS = 8
_STABLE = 0.002  # the share of sentences that may still move
_GRACE = 3  # rounds in which small and similar clusters are spared
_FOLDS = 4
_N_MARKERS = 30  # the commonest words, which stand for a language
# A cluster is part of a larger one's language if their markers overlap this much, if its sentences
# fit the larger's model this share as well as is usual, or if the two are not far enough apart.
_SAME_MARKERS = 0.55
_SAME_FIT = 0.92
# Languages have a gap between them, where topics shade into each other. The halves of one normal
# distribution lie 2.6 of their standard deviations apart, and its tail lies further off.
_APART, _TAIL_APART = 3.8, 5.6


class _Verdict(NamedTuple):
    languages: I32  # [sentence]
    fits: F32  # [sentence] its likelihood in the likeliest language, for each word
    medians: F32x2  # [language, other] the fit of its sentences to the other's model
    distances: F64x2  # [language, other] between their sentences' votes, in standard deviations

    @property
    def usual(self) -> F32:
        return self.medians.diagonal().copy()


def separate(text: RawText, seed: int, n_languages: int | None = None) -> LanguageIdentifier:
    sample = SentenceSample.of(text, np.random.default_rng(seed))
    everything = np.arange(sample.sentences.n_sentences)
    nothing = np.full(len(everything), MISSING, np.int32)
    verdict = _settled(sample, _seeded(sample, nothing, everything, seed))
    # The graph runs close languages together, and lets a large one swallow small ones. So each
    # is cut in two and its worst fits are clustered again, for as long as that finds more.
    for search in progress(range(1, _SEARCHES + 1), "searching for more languages"):
        halves = _halved(sample, verdict.languages)
        trial = _settled(sample, _seeded(sample, halves, _strangest(verdict), seed + search))
        if len(trial.usual) <= len(verdict.usual):
            break
        verdict = trial
    while n_languages and len(verdict.usual) < n_languages:
        verdict = _with_one_more(sample, verdict, seed)
    while n_languages and len(verdict.usual) > n_languages:
        verdict = _with_one_fewer(sample, verdict)
    return _finished(sample, verdict)


def _with_one_more(sample: SentenceSample, verdict: _Verdict, seed: int) -> _Verdict:
    """Try several cuts of each language, and keep the one that explains the text best."""
    languages, n_found = verdict.languages, len(verdict.usual)
    halves, trials = _halved(sample, languages), []
    for language in range(n_found):
        own = np.flatnonzero(languages == language)
        seeds = _seeds(sample, own[:_SEED_SENTENCES], seed)
        strange = own[np.argsort(verdict.fits[own], kind="stable")[: len(own) // 10]]
        for leaving in (own[halves[own] != language], own[np.flatnonzero(seeds == 1)], strange):
            cut = languages.copy()
            cut[leaving] = n_found
            if len(leaving) >= _MIN_SEED and (trial := _reclassified(sample, cut)):
                trials.append(trial)
    if not trials:
        raise DataError(
            f"the text cannot be divided into more languages than {n_found}; "
            f"give more text, or use --languages {n_found}"
        )
    return max(trials, key=lambda trial: trial.fits @ sample.weights)


def _with_one_fewer(sample: SentenceSample, verdict: _Verdict) -> _Verdict:
    """Merge the two languages that lie closest."""
    distances = verdict.distances + np.diag(np.full(len(verdict.usual), np.inf))
    kept, gone = sorted(divmod(int(distances.argmin()), len(distances)))
    languages = np.where(verdict.languages == gone, np.int32(kept), verdict.languages)
    languages[languages > gone] -= 1
    return _judged(sample, languages)._replace(languages=languages)


def _reclassified(sample: SentenceSample, languages: I32) -> _Verdict | None:
    """Reclassify, without merging, until little changes. None if a language dies out."""
    n_languages = languages.max() + 1
    for _ in range(2 * _ROUNDS):
        verdict = _judged(sample, languages)
        if np.bincount(verdict.languages + 1, minlength=n_languages + 1)[1:].min() < _MIN_SENTENCES:
            return None
        if np.mean(verdict.languages != languages) < _STABLE:
            break
        languages = verdict.languages
    return verdict


def _seeded(sample: SentenceSample, languages: I32, sentences: Array, seed: int) -> I32:
    """`languages` and some new ones, from the co-occurrence graph of some sentences."""
    sentences = sentences[:_SEED_SENTENCES]
    seeds, seeded = _seeds(sample, sentences, seed), languages.copy()
    seeded[sentences[seeds != MISSING]] = languages.max() + 1 + seeds[seeds != MISSING]
    return seeded


def _halved(sample: SentenceSample, languages: I32) -> I32:
    """Cut each language along the first axis of a correspondence analysis of its common words."""
    n_languages, halves = languages.max() + 1, languages.copy()
    for language in range(n_languages):
        sentences = np.flatnonzero(languages == language)
        tokens = sample.tokens[sentences]
        counts = tokens.sum(axis=0)
        common = np.argsort(-counts, kind="stable")[: min(_N_COMMON, np.count_nonzero(counts))]
        table = tokens[:, common].astype(np.float64)
        lengths, counts = table.sum(axis=1) + 1e-9, table.sum(axis=0)
        # Reciprocal averaging: a sentence lies amid its words, and a word amid its sentences.
        places = np.cos(np.arange(len(sentences)) ** 2.0)
        for _ in range(_AVERAGINGS):
            places = table @ (table.T @ places / counts) / lengths
            places -= np.average(places, weights=lengths)
            places /= np.abs(places).max() + 1e-300
        halves[sentences[places > 0]] += n_languages
    return halves


def _seeds(sample: SentenceSample, sentences: Array, seed: int) -> I32:
    """For each of these sentences, the cluster that clearly has most of its words, or MISSING."""
    some = sample.sentences.take(sentences)
    graph = sentence_graph([some])
    clusters = chinese_whispers(graph, seed)
    clusters[(clusters >= _MAX_SEEDS) | (graph.degrees() == 0)] = MISSING
    shape = len(sentences), _MAX_SEEDS
    votes = count_pairs(owners_of(some.offsets), clusters[some.words.ids], shape).toarray()
    most = votes.max(axis=1)
    clear = (most >= 2) & (3 * most >= 2 * votes.sum(axis=1))
    return np.where(clear, votes.argmax(axis=1), MISSING).astype(np.int32)


def _settled(sample: SentenceSample, languages: I32) -> _Verdict:
    """Reclassify and merge until little changes."""
    for round in count():
        languages = _large(languages, _MIN_SEED if round < _GRACE else _MIN_SENTENCES)
        verdict = _judged(sample, languages)
        # A mixed cluster is like each of its parts, so they must have time to drain it.
        homes = _homes(sample, verdict) if round >= _GRACE else np.arange(len(verdict.usual))
        is_merging = (homes != np.arange(len(homes))).any()
        is_stable = np.mean(verdict.languages != languages) < _STABLE or round >= _ROUNDS
        is_large = np.bincount(languages + 1)[1:].min() >= _MIN_SENTENCES or len(homes) == 1
        if round >= _GRACE and is_stable and is_large and not is_merging:
            break
        languages = np.append(homes, MISSING).astype(np.int32)[verdict.languages]
    return verdict._replace(languages=languages)


def _judged(sample: SentenceSample, languages: I32) -> _Verdict:
    scores, weights = _cross_validated(sample, languages), sample.weights
    best, n_languages = scores.votes.argmax(axis=1), languages.max() + 1
    fits = scores.likelihoods / weights[:, np.newaxis]
    medians = np.zeros((n_languages, n_languages), np.float32)
    means, spreads = np.zeros((2, n_languages, n_languages))
    for language in np.unique(best):
        own = best == language
        medians[language] = np.median(fits[own], axis=0)
        votes = scores.votes[own] / weights[own, np.newaxis]
        leads = votes[:, [language]] - votes
        means[language], spreads[language] = leads.mean(axis=0), leads.std(axis=0)
    distances = 2 * (means + means.T) / (spreads + spreads.T + 1e-9)
    decided = decide(scores, weights, medians.diagonal())
    return _Verdict(decided, fits[np.arange(len(best)), best], medians, distances)


def _large(languages: I32, least: int) -> I32:
    """The languages with `least` sentences, largest first. If there is none, all are one."""
    sizes = np.bincount(languages + 1)
    sizes[0] = 0
    kept = sizes[languages + 1] >= least
    if not kept.any():
        return np.zeros_like(languages)
    numbered = np.full_like(languages, MISSING)
    numbered[kept] = by_size(languages[kept])
    return np.where(numbered < MAX_LANGUAGES, numbered, np.int32(MISSING))


def _cross_validated(sample: SentenceSample, languages: I32) -> Scores:
    """Score each sentence by a model that has not seen it, or it would stay wherever it is."""
    n_languages, n_sentences = languages.max() + 1, len(languages)

    def score(fold: int) -> Scores:
        held_out = slice(n_sentences * fold // _FOLDS, n_sentences * (fold + 1) // _FOLDS)
        others = languages.copy()
        others[held_out] = MISSING
        return sample.scores(sample.node_counts(others, n_languages), held_out)

    return Scores(*map(np.vstack, zip(*parallel_map(score, range(_FOLDS)), strict=True)))


def _homes(sample: SentenceSample, verdict: _Verdict) -> Array:
    """For each cluster, a larger one of which it is only a topic or a genre, or else itself."""
    overlaps = _overlaps(sample, verdict.languages, len(verdict.usual))
    fits = verdict.medians / (verdict.usual + 1e-9)
    sizes = np.bincount(verdict.languages + 1, minlength=len(fits) + 1)[1:] + 1
    apart = np.interp(sizes[:, np.newaxis] / sizes, [0, 0.5], [_TAIL_APART, _APART])
    signs = overlaps / _SAME_MARKERS, fits / _SAME_FIT, apart / (verdict.distances + 1e-9)
    likeness = np.max(signs, axis=0)
    homes = np.arange(len(likeness))
    for language in range(1, len(homes)):
        if likeness[language, :language].max() >= 1:
            homes[language] = homes[likeness[language, :language].argmax()]
    return homes


def _overlaps(sample: SentenceSample, languages: I32, n_languages: int) -> F64x2:
    """`overlaps[a, b]`: how much of the use that b makes of its markers a makes too."""
    counts = sample.word_counts(languages, n_languages).toarray() + 1e-12
    rates = counts / counts.sum(axis=1, keepdims=True)
    overlaps = np.empty((len(rates), len(rates)))
    for language, own in enumerate(rates):
        markers = np.argsort(-own, kind="stable")[:_N_MARKERS]
        shared = np.minimum(rates[:, markers], own[markers])
        overlaps[:, language] = shared.sum(axis=1) / own[markers].sum()
    return overlaps


def _strangest(verdict: _Verdict) -> Array:
    """The undecided sentences, and those that fit each language worst."""
    languages, fits = verdict.languages, verdict.fits
    chosen = languages == MISSING
    for language in range(languages.max() + 1):
        own = languages == language
        chosen |= own & (fits <= np.quantile(fits[own], _STRANGEST))
    return np.flatnonzero(chosen)


def _finished(sample: SentenceSample, verdict: _Verdict) -> LanguageIdentifier:
    """The identifier, with the languages in the order of their shares of all sentences."""
    usual = verdict.usual
    counts = np.ceil(sample.node_counts(verdict.languages, len(usual))).astype(np.int32)
    found = _identifier(sample, counts, np.zeros_like(usual), usual).identify(sample.drawn)
    shares = (np.bincount(found + 1, minlength=len(usual) + 1)[1:] / len(found)).astype(np.float32)
    order = np.argsort(-shares, kind="stable")
    return _identifier(sample, counts[:, order], shares[order], usual[order])


def _identifier(
    sample: SentenceSample, counts: I32x2, shares: F32, usual: F32
) -> LanguageIdentifier:
    nodes, classes = np.nonzero(counts)
    parents, values = sample.trie.parents, sample.trie.values.copy()
    is_word = values >= FIRST_WORD
    words = sample.sentences.words.types.take(values[is_word] - FIRST_WORD)
    values[is_word] = FIRST_WORD + np.arange(words.size)
    entries = offsets_of(np.count_nonzero(counts, axis=1)).astype(np.int32)
    trie = Trie(parents, values, entries, classes.astype(np.uint16), counts[nodes, classes])
    return LanguageIdentifier(words, trie, shares, usual)
