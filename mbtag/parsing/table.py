"""All that the parser knows of each word, as a row of numbers.

Row i is token i of a batch. One more row stands for no word at all: what lies below the stack,
beyond the sentence, or above the root. Links hold the number of a row.
"""

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, I32x2

# The names that recipes use, in the order of the columns.
LINKS = {
    "below": "the next word down the stack",
    "next": "the next word",
    "previous": "the word before",
    "head": "its head",
    "left": "its outermost dependent on the left",
    "left2": "the dependent on the left before that one",
    "right": "its outermost dependent on the right",
    "right2": "the dependent on the right before that one",
    "first": "the first word of its phrase",
    "last": "the last word of its phrase",
    "verb": "the next verb",
    "noun": "the next noun",
    "pointed": "the head that an encoder points at",
    "rival": "the encoder's second choice",
    "follower": "the last word for which the encoder points at it",
}
VALUES = {
    "relation": "the relation that a tagger guessed for it",
    "n_left": "its number of dependents on the left",
    "n_right": "its number of dependents on the right",
    "left_set": "the relations of its dependents on the left",
    "right_set": "the relations of its dependents on the right",
    "verbs": "the number of verbs from it to the end",
    "marks": "the number of punctuation marks from it to the end",
    "inflection": "its case, number, gender and person",
    "sureness": "how sure an encoder is of its head",
}
(BELOW, NEXT, PREVIOUS, HEAD, LEFT, LEFT2, RIGHT, RIGHT2, FIRST, LAST, VERB, NOUN) = range(12)
(POINTED, RIVAL, FOLLOWER) = range(12, len(LINKS))
(RELATION, N_LEFT, N_RIGHT, LEFT_SET, RIGHT_SET, VERBS, MARKS, INFLECTION, SURENESS) = range(
    len(LINKS), len(LINKS) + len(VALUES)
)
N_FIXED = len(LINKS) + len(VALUES)  # the attributes of words follow

NO_VALUE = 0  # every value of no word
MAX_COUNTED = 4  # dependents on one side
SET_SIZE = 18  # relations, commonest first, that sets tell apart; the rarer ones share a bit


def empty_table(offsets: I64, n_attributes: int) -> I32x2:
    """The table of sentences that have no arcs yet."""
    nobody = int(offsets[-1])
    blank = np.full(N_FIXED + n_attributes, NO_VALUE, np.int32)
    blank[: len(LINKS)] = nobody
    table = np.tile(blank, (nobody + 1, 1))
    tokens = np.arange(nobody, dtype=np.int32)
    table[:-1, FIRST] = table[:-1, LAST] = tokens
    table[:-1, NEXT], table[:-1, PREVIOUS] = tokens + 1, tokens - 1
    table[offsets[1:] - 1, NEXT] = table[offsets[:-1], PREVIOUS] = nobody
    return table


def counts_to_end(flags: Flags, offsets: I64) -> I64:
    """For each token, the flagged ones from it to the end of its sentence."""
    before = np.append(0, np.cumsum(flags))
    return before[offsets[1:]].repeat(np.diff(offsets)) - before[:-1]


def next_flagged(flags: Flags, offsets: I64) -> I32:
    """For each token, the first flagged one after it in its sentence, or no word."""
    nobody = len(flags)
    found = np.append(np.flatnonzero(flags), nobody)[np.cumsum(flags)]
    return np.where(found < offsets[1:].repeat(np.diff(offsets)), found, nobody).astype(np.int32)
