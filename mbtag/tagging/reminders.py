"""Reminders: the training tokens whose labels a tagger would forget.

They are found by tagging the training text, so they hold whatever the votes say. Each is a tag
under a key: a hash of the word, above a short hash of the two words on either side. A great many
contexts share each short hash, so the keys do not spell out the text. Where the same five
words have several tags in the corpus, the short hash is of the whole sentence and the place in it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, owners_of, ranges
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols

SMALL_CORPUS = 10_000  # tokens; below this, the votes are unreliable and reminders are cheap
CONFIDENCE = 0.95  # about how often a recalled tag is right in new text; its rivals share the rest

# Model files hold keys, so these four numbers and the hash functions must never change.
_REACH = 2
_CONTEXT_MASK = (1 << 20) - 1
_ANYWHERE = 0  # in place of a context's hash, which is never 0
_MIXER = -0x61C8864680B583EB

_MARK_SHIFT = 47  # the 16 bits above this are a word's place in `Table.marks`
_KEY_MARK_MASK = (1 << 17) - 1
_RADII = (0, 1, 2, 4, 8, 32)  # see `find_reminders`


class ReminderTable(NamedTuple):
    """Reminders as kernels need them, built on loading."""

    keys: I64
    tags: I32
    marks: Flags  # spares most words the hashing of their context
    key_marks: Flags  # spares most other keys the search in `keys`; see `_look_up`


@dataclass(frozen=True)
class Reminders:
    keys: I64 = field(default_factory=partial(np.empty, 0, np.int64))  # rising
    tags: I32 = field(default_factory=partial(np.empty, 0, np.int32))  # [key]

    @cached_property
    def table(self) -> ReminderTable:
        marks = np.zeros(1 << (63 - _MARK_SHIFT), bool)
        marks[self.keys >> _MARK_SHIFT] = True
        key_marks = np.zeros(_KEY_MARK_MASK + 1, bool)
        key_marks[(self.keys ^ (self.keys >> _MARK_SHIFT)) & _KEY_MARK_MASK] = True
        return ReminderTable(keys=self.keys, tags=self.tags, marks=marks, key_marks=key_marks)

    def recall(self, sentences: Sentences) -> I32:
        """Each token's remembered tag. For nearly all it is MISSING."""
        recalled = np.full(sentences.n_tokens, MISSING, np.int32)
        if len(self.keys):
            words = sentences.words.normalized()
            hashes = np.empty(words.types.size, np.int64)
            recall_into(self.table, words.types, words.ids, sentences.offsets, hashes, recalled)
        return recalled

    def including(self, keys: I64, tags: I32) -> "Reminders":
        """With these as well. Of equal keys, the first holds."""
        keys, firsts = np.unique(np.concatenate([self.keys, keys]), return_index=True)
        return Reminders(keys=keys, tags=np.concatenate([self.tags, tags])[firsts])

    def check(self) -> None:
        require(len(self.keys) == len(self.tags) and (self.keys >= 0).all(), "reminders")


def find_reminders(
    label: Callable[[Reminders, Sentences], Column],
    sentences: Sentences,
    gold: Column,
    tags: I32,
    *,
    anywhere: bool = False,
    irregular: Flags | None = None,
) -> Reminders:
    """The reminders with which `label` gives each token its `gold` label, or that of a copy.

    `tags` holds the tag that yields each token's gold label. With `anywhere`, a word that has
    only one label is reminded of it in any context. `irregular` marks tokens that get a reminder
    even if their label is right.

    One round is enough unless tags must form spans. Then a tag may need its neighbours' tags
    too, so later rounds add those in a growing radius.
    """
    words, offsets = sentences.words.normalized(), sentences.offsets
    labels, is_tagged = Index.of(gold.types), gold.ids != MISSING
    bases = words.ids.astype(np.int64) * (gold.types.size + 1) + 1

    def forgotten_in(some: Sentences, tokens: I64, reminders: Reminders) -> I64:
        answers = label(reminders, some)
        found = answers.mapped(labels.find(answers.types))
        wrong = is_tagged[tokens] & (found != gold.ids[tokens])
        tokens, found = tokens[wrong], found[wrong]
        return tokens[must_be_gold[tokens] | ~np.isin(bases[tokens] + found, pairs)]

    pairs = np.unique((bases + gold.ids)[is_tagged])
    keys, of_sentences = np.empty((2, sentences.n_tokens), np.int64)
    hashes = np.empty(words.types.size, np.int64)
    _fill_keys(words.types, words.ids, offsets, hashes, keys, of_sentences)
    keys = np.where(_unanimous(keys, gold.ids), keys, of_sentences)
    if anywhere:
        n_labels = np.bincount(pairs // (gold.types.size + 1), minlength=words.types.size)
        keys[n_labels[words.ids] == 1] &= ~_CONTEXT_MASK
    leaders = _leaders(keys, gold.ids)
    tags, must_be_gold = tags[leaders], gold.ids == gold.ids[leaders]
    reminders, owners = Reminders(), owners_of(offsets)
    forgotten = forgotten_in(sentences, np.arange(sentences.n_tokens), reminders)
    if irregular is not None:
        forgotten = np.union1d(forgotten, np.flatnonzero(irregular))
    for radius in _RADII:
        if not len(forgotten):
            break
        starts = np.maximum(forgotten - radius, offsets[owners[forgotten]])
        ends = np.minimum(forgotten + radius + 1, offsets[owners[forgotten] + 1])
        tokens = ranges(starts, ends - starts)
        tokens = tokens[is_tagged[tokens]]
        reminders = reminders.including(keys[tokens], tags[tokens])
        changed = np.unique(owners[reminders.recall(sentences) != MISSING])
        forgotten = forgotten_in(sentences.take(changed), sentences.tokens_of(changed), reminders)
    return reminders


def _unanimous(keys: I64, labels: I32) -> Flags:
    """For each token, whether all that have its key and a label have the same one."""
    tagged = labels != MISSING
    distinct, numbers = np.unique(keys, return_inverse=True)
    some_label = np.empty(len(distinct), np.int32)
    some_label[numbers[tagged]] = labels[tagged]
    is_disputed = np.zeros(len(distinct), bool)
    is_disputed[numbers[tagged & (labels != some_label[numbers])]] = True
    return ~is_disputed[numbers]


def _leaders(keys: I64, labels: I32) -> I64:
    """For each token, one with its key and the commonest label there. Of equals, the last wins.

    So a corrected copy of a sentence overrules the original, if its file is named after that one.
    """
    numbers = np.unique(keys, return_inverse=True)[1]
    pairs = numbers * (int(labels.max(initial=0)) + 2) + labels + 1
    _, pair_of, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    order = np.lexsort((np.where(labels == MISSING, 0, counts[pair_of]), numbers))
    return order[np.cumsum(np.bincount(numbers)) - 1][numbers]


def _hash_words(words: Symbols, hashes: I64) -> None:
    data, offsets = words
    for word in range(len(offsets) - 1):
        state = widen(1)
        for at in range(offsets[word], offsets[word + 1]):
            state = _mixed(state, widen(data[unsigned(at)]))
        hashes[word] = (_mixed(state, 0) & 0x7FFFFFFFFFFFFFFF) & ~_CONTEXT_MASK


def _mixed(state: int, value: int) -> int:
    state = (state ^ value) * _MIXER
    return state ^ (state >> 32)


def _hash_context(hashes: I64, words: I32, start: int, end: int, token: int) -> int:
    state = widen(1)
    for other in range(token - _REACH, token + _REACH + 1):
        state = _mixed(state, hashes[words[other]] if start <= other < end else 1)
    return max(state & _CONTEXT_MASK, _ANYWHERE + 1)


def _hash_sentence(hashes: I64, words: I32, start: int, end: int) -> int:
    state = widen(2)
    for token in range(start, end):
        state = _mixed(state, hashes[unsigned(words[unsigned(token)])])
    return state


def _hash_place(sentence: int, place: int) -> int:
    return max(_mixed(sentence, place) & _CONTEXT_MASK, _ANYWHERE + 1)


@kernel
def _fill_keys(
    types: Symbols, words: I32, offsets: I64, hashes: I64, keys: I64, of_sentences: I64
) -> None:
    """Fill in each token's key by its context, and by its sentence. `hashes` is scratch by type."""
    _hash_words(types, hashes)
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        whole = _hash_sentence(hashes, words, start, end)
        for token in range(start, end):
            keys[token] = hashes[words[token]] | _hash_context(hashes, words, start, end, token)
            of_sentences[token] = hashes[words[token]] | _hash_place(whole, token - start)


def _look_up(table: ReminderTable, key: int) -> int:
    if not table.key_marks[unsigned((key ^ (key >> _MARK_SHIFT)) & _KEY_MARK_MASK)]:
        return MISSING
    low, high = 0, len(table.keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if table.keys[middle] < key else (low, middle)
    return table.tags[low] if low < len(table.keys) and table.keys[low] == key else MISSING


@kernel
def recall_into(
    table: ReminderTable, types: Symbols, words: I32, offsets: I64, hashes: I64, recalled: I32
) -> None:
    """Fill in each token's remembered tag, or MISSING. `hashes` is scratch by word type."""
    _hash_words(types, hashes)
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        whole = _hash_sentence(hashes, words, start, end)
        for token in range(start, end):
            word, tag = hashes[unsigned(words[unsigned(token)])], MISSING
            if table.marks[unsigned(word >> _MARK_SHIFT)]:
                tag = _look_up(table, word | _hash_context(hashes, words, start, end, token))
                if tag == MISSING:
                    tag = _look_up(table, word | _hash_place(whole, token - start))
                if tag == MISSING:
                    tag = _look_up(table, word | _ANYWHERE)
            recalled[unsigned(token)] = tag


@kernel
def promote(recalled: I32, offsets: I64, tags: I32, probabilities: F32) -> None:
    """Put each token's recalled tag first in its range of `tags`, pushing out the last if new."""
    for token in range(len(recalled)):
        if recalled[token] != MISSING:
            first = row = offsets[token]
            for other in range(first, offsets[token + 1]):
                probabilities[other] *= 1 - CONFIDENCE
            while row + 1 < offsets[token + 1] and tags[row] != recalled[token]:
                row += 1
            while row > first:
                tags[row], probabilities[row] = tags[row - 1], probabilities[row - 1]
                row -= 1
            tags[first], probabilities[first] = recalled[token], CONFIDENCE
