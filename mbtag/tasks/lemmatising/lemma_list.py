"""The lemmas that exist, and the ranking of a word's candidates with their help."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, Flags, I32x2, are_within, owners_of
from mbtag.base.cells import formatted, join_columns
from mbtag.base.errors import DataError, require
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct, intern
from mbtag.features.casing import (
    HAS_LETTERS,
    LOWER_CASE,
    cases_of,
    has_dotless_i,
    kinds_in,
    lowered,
)
from mbtag.memory.ranking import Cases, Ranker, hashes_of
from mbtag.tasks.lemmatising.candidates import HASH, LemmaCandidates, Memory, SoughtWords, propose
from mbtag.tasks.lemmatising.evidence import describe
from mbtag.tasks.lemmatising.readings import AT_START, Edits, IndexedReadings, Readings
from mbtag.tasks.lemmatising.shortlists import WIDTH, Ranked, RankingCache, Shortlists, empty_rows

if TYPE_CHECKING:
    from mbtag.corpus.lists.word_lists import Entries

_N_FOLDS = 16
_RUN = 300  # tokens that go to a fold together
_MAX_CASES = 30_000  # to fit the weights on
_N_SETTINGS = 8
_RATE = 0.1
_SWAPPED = 0.2  # of the cases, see `_with_mistakes`
_UNSEEN = 0.03  # the count that a remembered word keeps for lemmas that it has not had


@dataclass(frozen=True)
class LemmaList:
    columns: tuple[str, ...]  # that it reads; the first holds the tags
    tags: Symbols
    dotless: bool  # see `casing.py`
    corpus: Readings
    listed: Readings  # from the user's lexicon
    edits: Edits
    n_parts: int  # how many values of the other columns are features
    ranker: Ranker

    @staticmethod
    def learn(
        sentences: Sentences, lemmas: Column, columns: Sequence[str], lexicon: "Entries | None"
    ) -> "LemmaList":
        """The weights are fitted on the words that each fold has and the other folds lack."""
        tokens = np.flatnonzero(lemmas.ids != MISSING)
        words, lemmas = sentences.words.normalized().take(tokens), lemmas.normalized().take(tokens)
        tags = _tags(sentences, columns).take(tokens).by_spelling()
        contexts = _contexts(sentences, columns, tokens)
        settings = _settings(sentences)[tokens]
        dotless = has_dotless_i(words.types)
        corpus, reading_of = Readings.of(words, settings & 1 > 0, tags.ids, lemmas, dotless)
        edits, edit_of = Edits.of(corpus, dotless)
        listed = _listed(lexicon, tags.types if columns else None, dotless)
        n_parts = max(len(re.findall("[^\t|]+", text)) for text in contexts.types.tolist())
        whole = _memory(corpus, listed, edits)
        wanted = hashes_of(lemmas.types)[lemmas.ids]
        folds = np.arange(len(tokens)) // min(_RUN, len(tokens) // (4 * _N_FOLDS) + 1) % _N_FOLDS
        examples, n_cases = [], 0
        for fold in np.unique(folds):
            own = np.flatnonzero(folds == fold)
            counts = corpus.counts - np.bincount(reading_of[own], minlength=len(corpus.counts))
            n_edited = np.bincount(edit_of[counts > 0] + 1, minlength=len(edits.counts) + 1)[1:]
            memory = whole._replace(
                corpus=IndexedReadings.of(corpus._replace(counts=counts.astype(np.int32))),
                edits=edits._replace(counts=n_edited.astype(np.int32)),
            )
            own = own[np.unique(_paired(reading_of[own], contexts.ids[own]), return_index=True)[1]]
            asked = _words(words.types.take(words.ids[own]), tags.ids[own], settings[own], dotless)
            own = own[_recall(memory, asked)[0][:, 0] == MISSING]
            donors = _with_mistakes(own, words)
            asked = _words(
                words.types.take(words.ids[own]), tags.ids[donors], settings[own], dotless
            )
            around = contexts.types.take(contexts.ids[donors])
            for first, found, cases in _described(memory, asked, around, n_parts):
                owners = owners_of(found.offsets)
                is_right = found.notes[:, HASH] == wanted[own[first + owners]]
                is_right[found.offsets[:-1]] = np.bincount(owners, is_right) == 0
                examples.append((cases, is_right))
            if (n_cases := n_cases + len(own)) >= _MAX_CASES:
                break
        return LemmaList(
            columns=tuple(columns),
            tags=tags.types,
            dotless=dotless,
            corpus=corpus,
            listed=listed,
            edits=edits,
            n_parts=n_parts,
            ranker=Ranker.fit(examples, 32 * n_cases, _RATE),
        )

    @cached_property
    def _memory(self) -> Memory:
        return _memory(self.corpus, self.listed, self.edits)

    @cached_property
    def _tag_index(self) -> Index:
        return Index.of(self.tags)

    @cached_property
    def _cache(self) -> RankingCache:
        return RankingCache()

    def has(self, lemmas: Symbols) -> Flags:
        """Whether the corpus or the lexicon has each of these lemmas."""
        in_corpus, listed = self._memory.corpus.lemmas, self._memory.listed.lemmas
        return (in_corpus.find(lemmas) != MISSING) | (listed.find(lemmas) != MISSING)

    def is_only_listed(self, words: Symbols) -> Flags:
        """Whether the lexicon has each of these words, and the corpus has not."""
        forms, corpus, listed = (
            lowered(words, self.dotless),
            self._memory.corpus,
            self._memory.listed,
        )
        return (listed.forms.find(forms) != MISSING) & (corpus.forms.find(forms) == MISSING)

    def forms_of(self, lemma: str, listed: bool = False) -> list[str]:
        """The forms that have a lemma in the corpus, commonest first, or else in the lexicon."""
        known = self._memory.listed if listed else self._memory.corpus
        readings = known.readings
        own = np.flatnonzero(readings.lemmas == known.lemmas.find(Symbols.of([lemma]))[0])
        own = own[np.argsort(-readings.counts[own], kind="stable")]
        forms = readings.offsets.searchsorted(own, side="right") - 1
        return list(dict.fromkeys(readings.forms.take(forms).tolist()))

    def readings_of(self, word: str) -> list[dict[str, Any]]:
        """Of a word in any case, from the corpus and then from the lexicon."""
        found, forms = [], lowered(Symbols.of([word]), self.dotless)
        for source, known in (("corpus", self._memory.corpus), ("lexicon", self._memory.listed)):
            (form,), readings = known.forms.find(forms), known.readings
            counts: Counter[tuple[int, int]] = Counter()
            for i in range(*readings.offsets[form : form + 2]) if form != MISSING else ():
                counts[readings.lemmas[i], readings.tags[i]] += int(readings.counts[i])
            found += [
                {
                    "lemma": readings.spellings.at(lemma),
                    "tag": "" if tag == MISSING else self.tags.at(tag),
                    "count": count,
                    "source": source,
                }
                for (lemma, tag), count in counts.most_common()
            ]
        return found

    def shortlists(self, sentences: Sentences) -> Shortlists:
        """For words in NFC."""
        words, tags = sentences.words, _tags(sentences, self.columns)
        tag_ids = tags.mapped(self._tag_index.find(tags.types))
        settings = _settings(sentences)
        rows, firsts = _distinct_pairs(2 * words.ids + (settings & 1), tag_ids)
        asked = _words(
            words.types.take(words.ids[firsts]), tag_ids[firsts], settings[firsts], self.dotless
        )
        remembered, shares = _recall(self._memory, asked)
        tokens = np.flatnonzero((remembered[:, 0] == MISSING)[rows])
        contexts = _contexts(sentences, self.columns, tokens)
        settings = settings[tokens]
        new_rows, firsts = _distinct_pairs(rows[tokens], contexts.ids * _N_SETTINGS + settings)
        settings = settings[firsts]
        rows[tokens] = len(remembered) + new_rows
        around, tokens = contexts.take(firsts), tokens[firsts]
        new_words, new_tags = words.take(tokens), tag_ids[tokens]

        def rank(some: I64) -> Ranked:
            asked = _words(
                new_words.types.take(new_words.ids[some]),
                new_tags[some],
                settings[some],
                self.dotless,
            )
            return self._ranked(asked, around.types.take(around.ids[some]))

        parts = new_words, tags.take(tokens), around, formatted(settings, str)
        keys = join_columns([("\0", part) for part in parts]).types
        found = Ranked.concatenate(
            [Ranked.of(remembered, shares, self.corpus.spellings), self._cache.of(keys, rank)]
        )
        is_given = np.diff(found.lemmas.offsets) > 0
        return Shortlists(
            rows=rows,
            lemmas=np.where(is_given, np.arange(len(is_given), dtype=np.int32), MISSING).reshape(
                -1, WIDTH
            ),
            probabilities=found.probabilities,
            is_remembered=np.arange(len(found.probabilities)) < len(remembered),
            spellings=found.lemmas,
        )

    def _ranked(self, words: SoughtWords, contexts: Symbols) -> Ranked:
        parts = [Ranked.of(*empty_rows(0), words.forms)]
        for _, found, cases in _described(self._memory, words, contexts, self.n_parts):
            best, shares = empty_rows(len(found.offsets) - 1)
            _keep_best(found.offsets, self.ranker.probabilities(cases), best, shares)
            parts.append(Ranked.of(best, shares, found.lemmas))
        return Ranked.concatenate(parts)

    def check(self) -> None:
        require(self.n_parts >= 0, "lemmas")
        for readings in (self.corpus, self.listed):
            require(are_within(readings.tags, self.tags.size, MISSING), "readings")


def _with_mistakes(tokens: I64, words: Column) -> I64:
    """For each token, the one whose tags it is given: mostly itself, or one that ends alike.

    The tags of new words are often wrong, and the weights must allow for that.
    """
    endings = [word[::-1] for word in words.types.take(words.ids[tokens]).tolist()]
    order = np.array(sorted(range(len(tokens)), key=endings.__getitem__), np.int64)
    donors = tokens.copy()
    swapped = np.flatnonzero(np.random.RandomState(0).random(len(tokens)) < _SWAPPED)
    donors[order[swapped]] = tokens[order[swapped - 1]]
    return donors


def _settings(sentences: Sentences) -> I32:
    """For each token, what tells why it has a capital. It is 0 for a token without one.

    The bits say whether it begins its sentence, and whether its two neighbours have capitals.
    """
    words, starts = sentences.words, sentences.offsets[:-1]
    has_capital = (cases_of(words.types) != LOWER_CASE)[words.ids]
    is_first = np.zeros(len(has_capital), bool)
    is_first[starts] = True
    before, after = np.roll(has_capital, 1) & ~is_first, np.roll(has_capital & ~is_first, -1)
    # An opening quote or dash does not count as the beginning.
    is_word = (kinds_in(words.types) & HAS_LETTERS > 0)[words.ids]
    is_first |= np.roll(is_first & ~is_word, 1)
    bits = [flags.view(np.uint8) for flags in (is_first, before, after)]
    return np.where(has_capital, bits[0] | bits[1] << 1 | bits[2] << 2, 0).astype(np.int32)


def _tags(sentences: Sentences, columns: Sequence[str]) -> Column:
    for name in set(columns) - set(sentences.columns):
        raise DataError(f"the model also reads column {name}, which the input lacks")
    if not columns:
        return Column(np.zeros(sentences.n_tokens, np.int32), Symbols.of([""]))
    return sentences.columns[columns[0]].normalized()


def _contexts(sentences: Sentences, columns: Sequence[str], tokens: I64) -> Column:
    """All but the first column of some tokens, with tabs between them."""
    if len(columns) < 2:
        return Column(np.zeros(len(tokens), np.int32), Symbols.of([""]))
    first, *others = (sentences.columns[name].take(tokens) for name in columns[1:])
    return distinct(join_columns([("", first), *(("\t", column) for column in others)]).types)


def _listed(lexicon: "Entries | None", tags: Symbols | None, dotless: bool) -> Readings:
    words, listed_tags, lemmas = lexicon or [Column.of([])] * 3
    rows = np.flatnonzero(lemmas.ids != MISSING)
    ids = np.full(len(rows), MISSING, np.int32)
    if tags is not None:
        ids = listed_tags.mapped(Index.of(tags).find(listed_tags.types))[rows]
    return Readings.of(
        words.take(rows), np.zeros(len(rows), bool), ids, lemmas.take(rows), dotless
    )[0]


def _memory(corpus: Readings, listed: Readings, edits: Edits) -> Memory:
    in_corpus, in_lexicon, prefix, suffix = (
        int(np.diff(strings.offsets).max(initial=0))
        for strings in (corpus.spellings, listed.spellings, edits.new_prefixes, edits.new_suffixes)
    )
    return Memory(
        corpus=IndexedReadings.of(corpus),
        listed=IndexedReadings.of(listed),
        edits=edits,
        suffixes=Index.of(edits.suffixes),
        longest=max(in_corpus, in_lexicon, prefix + suffix),
    )


def _words(spellings: Symbols, tags: I32, settings: I32, dotless: bool) -> SoughtWords:
    forms = lowered(spellings, dotless)
    return SoughtWords(
        spellings=spellings,
        forms=forms,
        cases=cases_of(spellings),
        tags=tags,
        settings=settings,
    )


def _paired(first: I32 | I64, second: I32) -> I64:
    return first.astype(np.int64) << 32 | (second + 1)


def _distinct_pairs(first: I32, second: I32) -> tuple[I32, I64]:
    """A number for each pair, the same for equal ones; and a place of each number."""
    bounds = np.arange(0, 8 * len(first) + 1, 8)
    numbers = intern(_paired(first, second).view(np.uint8), bounds[:-1], bounds[1:])
    places = np.empty(numbers.types.size, np.int64)
    places[numbers.ids] = np.arange(len(first))
    return numbers.ids, places


def _described(
    memory: Memory, words: SoughtWords, contexts: Symbols, n_parts: int
) -> Iterator[tuple[int, LemmaCandidates, Cases]]:
    first = 0
    while first < len(words.tags):
        found = propose(memory, words, first)
        yield first, found, describe(memory, words, contexts, first, found, n_parts)
        first += len(found.offsets) - 1


def _recall(memory: Memory, words: SoughtWords) -> tuple[I32x2, F32x2]:
    """The lemmas that each word had in this case and with this tag, and their shares."""
    lemmas, shares = empty_rows(len(words.tags))
    forms = memory.corpus.forms.find(words.forms)
    _fill_recalled(memory.corpus.readings, forms, words, lemmas, shares)
    return lemmas, shares


def _insert(item: int, value: float, items: I32, values: F32) -> None:
    """Put an item into a short list that is in order of falling value."""
    place = len(items)
    while place > 0 and (items[place - 1] == MISSING or values[place - 1] < value):
        if place < len(items):
            items[place], values[place] = items[place - 1], values[place - 1]
        place -= 1
    if place < len(items):
        items[place], values[place] = item, value


@kernel
def _fill_recalled(
    readings: Readings, forms: I32, words: SoughtWords, lemmas: I32x2, shares: F32x2
) -> None:
    """Fill the rows of `lemmas` and `shares`. `forms[word]` is its form's id, or MISSING."""
    for i in range(len(forms)):
        if forms[i] != MISSING:
            total, case = _UNSEEN, words.cases[i] + AT_START * (words.settings[i] & 1)
            for row in range(readings.offsets[forms[i]], readings.offsets[forms[i] + 1]):
                fits = readings.cases[row] == case and readings.tags[row] == words.tags[i]
                if fits and readings.counts[row]:
                    _insert(readings.lemmas[row], readings.counts[row], lemmas[i], shares[i])
                    total += readings.counts[row]
            for rank in range(WIDTH):
                shares[i, rank] /= total


@kernel
def _keep_best(offsets: I64, probabilities: F32, best: I32x2, shares: F32x2) -> None:
    """Fill `best[word]` and `shares[word]` with its likeliest candidates but for the empty one."""
    for word in range(len(offsets) - 1):
        for row in range(offsets[word] + 1, offsets[word + 1]):
            _insert(row, probabilities[row], best[word], shares[word])
