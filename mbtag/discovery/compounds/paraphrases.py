"""Paraphrases of compounds: their two parts with function words between (Holz and Biemann 2008)."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, I32x2
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.discovery.compounds.splitter import Splitter
from mbtag.discovery.spelling import N_FUNCTION_WORDS, Runs, function_word_floor
from mbtag.discovery.text import RawText
from mbtag.graphs.cooccurrence import ONE_PERCENT, log_likelihood
from mbtag.graphs.counting import shifted

_LONGEST_GAP = 3


class Paraphrases(NamedTuple):
    """The commonest significant paraphrase of each compound that has one, commonest first."""

    compounds: I32  # ids of the splitter's words
    wordings: Symbols
    counts: I64

    @staticmethod
    def none() -> "Paraphrases":
        return Paraphrases(np.empty(0, np.int32), Symbols.of([]), np.empty(0, np.int64))

    def check(self) -> None:
        require(len(self.compounds) == self.wordings.size == len(self.counts), "paraphrases")


def find_paraphrases(splitter: Splitter, text: RawText) -> Paraphrases:
    """Search the text for the modifier and the head of each compound, in either order."""
    splits = splitter.chosen(Runs.of(splitter.words))
    # A function word stands near anything, so it shows nothing as a part.
    commoner = splitter.frequencies[np.minimum(splits.modifiers, splits.heads)]
    splits = splits.take(commoner <= function_word_floor(splitter.frequencies))
    # Of two compounds with the same parts, the later keeps them: the commoner, or the one whose
    # head comes first, so that "dog of the house" is a housedog and no doghouse.
    compound_of: dict[int, int] = {}
    splits = splits.take(np.arange(len(splits.runs))[::-1])
    for first, last in ((splits.modifiers, splits.heads), (splits.heads, splits.modifiers)):
        compound_of.update(zip(_pairs(first, last).tolist(), splits.runs.tolist(), strict=True))
    text = text.lowered()
    words, parts = text.words.tolist(), splitter.index.find(text.words)
    is_word = np.array([any(map(str.isalpha, word)) for word in words[:N_FUNCTION_WORDS]])
    wanted = np.array(sorted(compound_of), np.int64)
    found: Counter[tuple[int, str]] = Counter()
    ends: dict[str, list[int]] = {}
    for batch in text:
        for gap in range(1, _LONGEST_GAP + 1):
            rows = _frames(batch, gap, is_word)
            pairs = _pairs(parts[rows[:, 0]], parts[rows[:, -1]])
            hits = np.isin(pairs, wanted)
            for pair, row in zip(pairs[hits].tolist(), rows[hits].tolist(), strict=True):
                wording = " ".join(words[word] for word in row)
                found[compound_of[pair], wording] += 1
                ends[wording] = [row[0], row[-1]]
    best: dict[int, tuple[str, int]] = {}
    for (compound, wording), count in sorted(found.items(), key=lambda item: (-item[1], item[0])):
        n_first, n_last = text.frequencies[ends[wording]]
        if (
            count > 1
            and log_likelihood(np.array(count), n_first, n_last, text.whole.n_tokens) >= ONE_PERCENT
        ):
            best.setdefault(compound, (wording, count))
    return Paraphrases(
        np.array(list(best), np.int32),
        Symbols.of(wording for wording, _ in best.values()),
        np.array([count for _, count in best.values()], np.int64),
    )


def _pairs(first: I32, last: I32) -> I64:
    return (first.astype(np.int64) << 32) | last


def _frames(batch: Sentences, gap: int, is_word: Flags) -> I32x2:
    """As rows, all stretches of two words with `gap` commoner function words between them."""
    ids = batch.words.ids
    # Words are numbered by frequency, and the end of a sentence gives MISSING, the lowest of all.
    bound = np.minimum(np.minimum(ids, shifted(ids, batch.offsets, gap + 1)), len(is_word))
    starts = np.flatnonzero(bound > 0)
    for offset in range(1, gap + 1):
        starts = starts[ids[starts + offset] < bound[starts]]
        starts = starts[is_word[ids[starts + offset]]]
    return ids[starts[:, None] + np.arange(gap + 2)]
