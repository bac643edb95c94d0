"""What a text says of each word: its neighbours and its spelling."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Array, Flags, I32x2
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.discovery.text import RawText
from mbtag.features.attributes import form_of
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.graph import Sparse

# The kinds of word, by how they start.
SMALL, CAPITAL, DIGIT, NO_LETTERS = range(4)
# Each form, and how many sightings of a neighbour it is worth.
SPELLING = {"kind": 3.0, "suffix1": 0.5, "suffix2": 1.0, "suffix3": 0.5}

_N_OWN_CONTEXTS = 100
_FUNCTION_SHARE = 0.003  # of all tokens


class WordStatistics(NamedTuple):
    """Words are numbered as in `text`. The number after the last is the end of a sentence."""

    text: RawText  # without the capitals that only mark the start of a sentence
    numbers: I32x2  # [original word] its word in `text`: inside a sentence, and at the start
    left: Sparse  # [word, neighbour] counts
    right: Sparse
    forms: dict[str, I32]  # for each form in SPELLING, [word] its value, commonest first

    @staticmethod
    def of(original: RawText) -> "WordStatistics":
        text, numbers = _truecased(original)
        pairs = add_up(_count_bigrams, text).astype(np.float32)
        forms = {name: _form(text.words, name) for name in SPELLING}
        return WordStatistics(text, numbers, pairs.T.tocsr()[:-1], pairs[:-1], forms)

    @property
    def frequencies(self) -> I64:
        return self.text.frequencies

    @property
    def function_words(self) -> Flags:
        return self.frequencies > _FUNCTION_SHARE * self.frequencies.sum()

    def contexts(self, classes: Array) -> list[Sparse]:
        """`counts[word, class]` of left and of right neighbours. A last class is the boundary."""
        members = membership(np.append(classes, classes.max() + 1))
        return [self.left @ members, self.right @ members]


def with_own_contexts(classes: I32) -> I32:
    """What each word counts as when it is a neighbour: itself if very common, or else its class."""
    own = np.arange(len(classes), dtype=np.int32)[:_N_OWN_CONTEXTS]
    return np.append(own, classes[len(own) :] + len(own))


def membership(classes: Array, weights: Array | float = 1.0) -> Sparse:
    """The matrix with each item's weight in the column of its class."""
    from scipy.sparse import csr_array

    rows = np.arange(len(classes) + 1, dtype=np.int32)
    cells = np.full(len(classes), weights, np.float32), classes.astype(np.int32), rows
    return csr_array(cells, (len(classes), classes.max() + 1))


def _count_bigrams(batch: Sentences) -> Sparse:
    ids, boundary = batch.words.ids, batch.words.types.size
    firsts = np.append(ids, np.full(batch.n_sentences, boundary, np.int32))
    seconds = np.append(shifted(ids, batch.offsets, 1, boundary), ids[batch.offsets[:-1]])
    return count_pairs(firsts, seconds, (boundary + 1, boundary + 1))


def _kinds(words: Symbols) -> I32:
    shapes = distinct(form_of(words, "shape"))
    kinds = [
        {"X": CAPITAL, "d": DIGIT}.get(shape[:1], SMALL if set(shape) & set("Xxa") else NO_LETTERS)
        for shape in shapes.types.tolist()
    ]
    return shapes.mapped(np.array(kinds, np.int32))


def _form(words: Symbols, name: str) -> I32:
    return _kinds(words) if name == "kind" else distinct(form_of(words, name)).by_frequency().ids


def _truecased(text: RawText) -> tuple[RawText, I32x2]:
    """Lower a sentence's first word if it is more often lower-cased inside sentences."""
    ids, starts = text.whole.words.ids, text.whole.offsets[:-1]
    own = np.arange(text.words.size, dtype=np.int32)
    lower = Index.of(text.words).find(form_of(text.words, "lower"))
    opening = np.bincount(ids[starts], minlength=len(own))
    inside = text.frequencies - opening
    first = np.where((lower != MISSING) & (inside[lower] > inside), lower, own)
    # Where such a word is not first, it mostly follows a quotation mark or a colon.
    later = np.where(opening > 2 * inside, first, own)
    counts = np.bincount(later, inside, len(own)) + np.bincount(first, opening, len(own))
    order = np.argsort(-counts, kind="stable")
    numbers = np.argsort(order).astype(np.int32)[np.column_stack([later, first])]
    order = order[: np.count_nonzero(counts)]
    cased = numbers[:, 0][ids]
    cased[starts] = numbers[ids[starts], 1]
    whole = Sentences(text.whole.offsets, Column(cased, text.words.take(order)), {})
    return RawText(whole, counts[order].astype(np.int64)), numbers
