"""Give accents back to words, letter by letter. Model files hold the features' weights by hash."""

import numpy as np

from mbtag.base.arrays import I64, U32, Flags, offsets_of, owners_of, ranges
from mbtag.base.parallel import slices
from mbtag.base.symbols import MISSING, Column, distinct
from mbtag.features.casing import base_codes, codes_of, letter_offsets, strings_of, text_of, upper
from mbtag.memory.ranking import Cases, Ranker, cases_for, hashes_of, mix
from mbtag.tagging.spelling.known import KnownWords, longest_parts, magnitudes, shifted

# The letters before and after the one in question that make up a feature.
_WINDOWS = (
    (0, 1), (1, 0), (1, 1), (2, 0), (0, 2), (2, 1), (1, 2),
    (2, 2), (4, 0), (0, 4), (4, 1), (1, 4), (3, 3),
)  # fmt: skip
_REACH = 4
_HINTED = 3  # the head start of the letter that a known word has
_AT_ONCE = 8192  # letters
_RAREST = 1 / 50_000  # of the letters in the corpus


def accented_alphabet(known: KnownWords) -> U32:
    """The small letters with accents that are not rare, and their bases, in the order of those."""
    words = known.by_lower.keys.symbols
    codes, places = np.unique(codes_of(words), return_inverse=True)
    counts = np.bincount(places, known.by_lower.totals[:-1].repeat(np.diff(letter_offsets(words))))
    codes = codes[(base_codes(codes) != codes) & (counts >= max(_RAREST * counts.sum(), 2))]
    codes = np.union1d(codes, base_codes(codes))
    return codes[np.argsort(base_codes(codes), kind="stable")]


class AccentEvidence:
    """For sentences in lower case and without accents. Their letters are numbered throughout."""

    def __init__(self, known: KnownWords, alphabet: U32, words: Column, offsets: I64) -> None:
        self._alphabet, self._bases = alphabet.astype(np.int64), base_codes(alphabet)
        bounds = letter_offsets(words.types)
        codes, owners = codes_of(words.types).astype(np.int64), owners_of(bounds)
        self._near = {n: shifted(codes, bounds, n) for n in range(-_REACH, _REACH + 1)}
        self._to_end = np.minimum(bounds[owners + 1] - np.arange(len(codes)), 5)

        # The strongest hint is the commonest known word with these letters, or with the first ones.
        groups = known.by_letters.keys.find(words.types)
        is_new = groups == MISSING
        groups[is_new] = longest_parts(known.by_letters.keys, words.types.take(is_new))
        commonest, hinted = known.by_letters.commonest[groups], groups != MISSING
        hints = known.by_lower.keys.symbols.take(commonest[hinted])
        self._hints = np.zeros_like(codes)
        self._hints[ranges(bounds[:-1][hinted], np.diff(letter_offsets(hints)))] = codes_of(hints)
        totals = known.by_letters.totals[groups]
        shares = 5 * known.by_lower.totals[commonest] // np.maximum(totals, 1)
        is_last = shifted(self._hints, bounds, 1) == 0
        self._trust = mix(
            (8 * magnitudes(totals, 4) + shares)[owners], 2 * is_new[owners] + is_last
        )
        lasts = np.append(0, codes)  # so that place n holds letter n - 1
        endings = mix(lasts[bounds[1:]], lasts[np.maximum(bounds[1:] - 1, 0)])[words.ids]
        self._endings = [shifted(endings, offsets, n) for n in (-1, 1)]

        lengths, hashes = np.diff(bounds)[words.ids], hashes_of(words.types)[words.ids]
        self._places = ranges(bounds[words.ids], lengths)  # [letter] in the types
        self._offsets = offsets_of(lengths)
        self._tokens = owners_of(self._offsets)
        self._words = [shifted(hashes, offsets, n) for n in (0, -1, 1, -2)]
        self.codes = codes[self._places]
        self.letters = np.flatnonzero(np.isin(self.codes, self._bases))  # that may have had one

    def cases(self, letters: I64) -> tuple[Cases, I64]:
        """The cases of some letters, and the code point of each candidate."""
        places, codes = self._places[letters], self.codes[letters]
        near = {n: found[places] for n, found in self._near.items()}
        word, previous, following, earlier = (words[self._tokens[letters]] for words in self._words)
        to_end, hints = self._to_end[places], self._hints[places]
        features = [mix(to_end, hints > 0), mix(hints, self._trust[places])]
        for before, after in _WINDOWS:
            window = codes
            for n in range(-before, after + 1):
                window = mix(window, near[n])
            features.append(mix(window, hints > 0) if before + after < 4 else window)
        word, ending = mix(word, to_end), mix(to_end, mix(near[1], near[2]))
        features += [word, mix(word, previous), mix(word, following), mix(ending, previous)]
        features += [mix(ending, following), mix(ending, earlier), mix(word, earlier)]
        for endings in self._endings:
            neighbour = endings[self._tokens[letters]]
            features += [mix(word, neighbour), mix(ending, neighbour)]
        starts = self._bases.searchsorted(codes)
        sizes = self._bases.searchsorted(codes, side="right") - starts
        candidates = self._alphabet[ranges(starts, sizes)]
        priors = np.where(candidates == hints.repeat(sizes), np.float32(_HINTED), np.float32(0))
        return cases_for(
            np.stack(features, axis=1), offsets_of(sizes), candidates, priors
        ), candidates

    def restored(self, ranker: Ranker, codes: U32, is_open: Flags, dotless: bool) -> Column:
        """The words with `codes` for letters, and the likeliest accent on each that `is_open`."""
        codes, letters = codes.copy(), self.letters[is_open[self.letters]]
        small = text_of(self._alphabet.astype(np.uint32))
        capitals = np.array([ord(upper(letter, dotless)[0]) for letter in small], np.uint32)
        for part in slices(len(letters), _AT_ONCE):
            some = letters[part]
            chosen = self._bases.searchsorted(self.codes[some]) + ranker.best(self.cases(some)[0])
            is_small = codes[some] == self.codes[some]
            codes[some] = np.where(is_small, self._alphabet[chosen], capitals[chosen])
        return distinct(strings_of(codes, self._offsets))
