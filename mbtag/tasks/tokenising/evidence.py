"""Count the habits of words, in a corpus or in raw text."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, I64x2
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import NEWLINE
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose import habits
from mbtag.corpus.prose.habits import WordHabits
from mbtag.corpus.prose.rules import Prose
from mbtag.corpus.prose.units import JOIN, SENTENCE_END, Units, units_of

# What is counted of each word. An inner capital is one that no sentence's start explains.
_ALL, _SMALL, _INNER_CAPITAL, _OPENS, _PAUSES, _KEEPS_STOP, _GOES_ON = range(7)
_N_COUNTS = 7
_N_FOLDS = 10
_LONGEST_WORD, _LONGEST_ABBREVIATION = 30, 7  # letters


def corpus_habits(units: Units, after: U8) -> tuple[WordHabits, U8]:
    """The habits of the corpus's words, and those of each unit as the rest of the corpus has them.

    The second is what a forest must learn from, since new text has words that are not known.
    """
    prose = Prose(units, np.zeros(len(after), np.uint8))
    stops = prose.word_stops
    events = _events(prose, np.roll(after, 1) == SENTENCE_END, stops[after[stops - 1] == JOIN])
    ids, types = units.words
    total = _counted(events, ids, types.size)
    held_out = np.empty(len(ids), np.uint8)
    bounds = np.linspace(0, len(ids), _N_FOLDS + 1).astype(np.int64).tolist()
    for fold in map(slice, bounds, bounds[1:]):
        others = total - _counted(events[:, fold], ids[fold], types.size)
        held_out[fold] = _habits(others)[ids[fold]]
    words = WordHabits.of(types, _habits(total))
    clipped = _clipped(words)
    held_out |= clipped.find(types)[ids]
    return words.including(_hyphenated(prose, words, total[_ALL])).including(clipped), held_out


def _clipped(known: WordHabits) -> WordHabits:
    common = known.words.take(np.flatnonzero(known.habits & habits.CASE >= habits.MIXED)).tolist()
    fronts = Symbols.of({word[:n] for word in common for n in (2, 3, 4) if len(word) > n + 2})
    return WordHabits.of(fronts, np.full(fronts.size, habits.CLIPPED, np.uint8))


def with_raw_text(known: WordHabits, texts: Iterable[U8]) -> WordHabits:
    """With the words that raw text has twice, and the abbreviations that it shows."""
    words, counts = Column.of([]), np.zeros((_N_COUNTS, 0), np.int64)
    for text in texts:
        units = units_of(text)
        own = _counted(_raw_events(units, known), units.words.ids, units.words.types.size)
        types = Column(np.arange(own.shape[1], dtype=np.int32), units.words.types)
        words = Column.concatenate([words, types])
        merged = np.zeros((_N_COUNTS, words.types.size), np.int64)
        merged[:, words.ids[: counts.shape[1]]] = counts
        merged[:, words.ids[counts.shape[1] :]] += own
        words, counts = Column(np.arange(words.types.size, dtype=np.int32), words.types), merged
    found = _habits(counts) & ~np.uint8(habits.ABBREVIATION)
    # A verb that ends its clause has a stop as often, but then a new sentence follows.
    stopped = counts[_KEEPS_STOP]
    is_short = (stopped >= 0.85 * counts[_ALL]) & (counts[_GOES_ON] >= np.maximum(stopped / 2, 2))
    in_corpus = known.find(words.types)
    is_short &= (in_corpus & habits.ABBREVIATION > 0) | (in_corpus & habits.CASE < habits.OPENER)
    found[is_short] |= habits.LISTED
    found[counts[_ALL] < 2] = habits.UNKNOWN
    return known.including(WordHabits.of(words.types, found))


def _raw_events(units: Units, known: WordHabits) -> Flags:
    ids, types = units.words
    prose = Prose(units, known.find(types)[ids])
    opens = np.roll(units.gaps, 1) == NEWLINE
    lasts = prose.terminals[1]
    opens[np.minimum(prose.next_word(lasts), len(opens) - 1)] = True
    stops = prose.word_stops
    events = _events(prose, opens, stops)
    # A name is known by its capitals within sentences, or by never having a small letter.
    counts = _counted(events, ids, types.size)
    is_common = (counts[_SMALL] > counts[_INNER_CAPITAL])[ids] | (
        prose.case(np.arange(len(ids))) >= habits.LOWER
    )
    stops = stops[
        (prose.gaps[stops] != NEWLINE) & (prose.lengths[stops - 1] <= _LONGEST_ABBREVIATION)
    ]
    goes_on = prose.is_(stops + 1, roles.NUMBER, roles.COMMA, roles.COLON)
    goes_on |= prose.is_(stops + 1, roles.CAPITAL) & ~is_common[stops + 1]
    if np.count_nonzero(prose.is_(prose.next_word(lasts), roles.SMALL)) < len(lasts) / 2:
        goes_on |= prose.is_(stops + 1, roles.SMALL)
    goes_on |= prose.is_(stops + 1, roles.UNCASED) & (prose.lengths[stops - 1] == 1)
    events[_GOES_ON, stops[goes_on] - 1] = True
    return events


def _events(prose: Prose, opens: Flags, kept_stops: I64) -> Flags:
    """[count, unit] whether the unit adds to that count of its word."""
    units = prose.units
    found = units.roles
    is_word = (found < roles.NUMBER) & (units.lengths <= _LONGEST_WORD)
    opens = opens | (np.roll(opens, 1) & (np.roll(found, 1) > roles.ADDRESS))
    after_word = (np.roll(found, 1) < roles.ADDRESS) | (np.roll(found, 1) == roles.COMMA)
    pauses = (np.roll(found, -1) >= roles.STOP) & (np.roll(found, -1) <= roles.COLON)
    events = np.zeros((_N_COUNTS, len(found)), bool)
    events[_ALL] = True
    events[_SMALL] = found == roles.SMALL
    events[_INNER_CAPITAL] = ((found == roles.CAPITAL) | (found == roles.CAPITALS)) & ~opens
    events[_INNER_CAPITAL] &= after_word
    events[_OPENS] = opens & (found == roles.CAPITAL)
    events[_PAUSES] = pauses | np.roll(opens, -1) & (units.gaps >= NEWLINE)
    events[_KEEPS_STOP, kept_stops - 1] = True
    return events & is_word


def _counted(events: Flags, ids: I64, n_types: int) -> I64x2:
    return np.stack([np.bincount(ids[row], minlength=n_types) for row in events])


def _habits(counts: I64x2) -> U8:
    n, small, capital, opens = counts[[_ALL, _SMALL, _INNER_CAPITAL, _OPENS]]
    is_lower = small > 4 * capital
    cases = np.select(
        [
            n == 0,
            (is_lower & (opens >= 2)) | (opens > 2 * capital + 2),
            is_lower,
            4 * small > capital,
            capital > 0,
        ],
        [habits.UNKNOWN, habits.OPENER, habits.LOWER, habits.MIXED, habits.NAME],
        habits.SEEN,
    ).astype(np.uint8)
    cases[(n >= 15) & (25 * counts[_PAUSES] < n)] |= habits.LEADS_ON
    cases[(n > 0) & (n <= 3) & (counts[_PAUSES] == counts[_KEEPS_STOP])] |= habits.SCARCE
    cases[(n > 0) & (2 * counts[_KEEPS_STOP] >= n)] |= habits.ABBREVIATION
    return cases


def _hyphenated(prose: Prose, known: WordHabits, counts: I64) -> WordHabits:
    """Words such as `e-mail`, whose hyphen at the end of a line would otherwise be misread."""
    words = prose.units.words
    hyphens = prose.between(prose.find(roles.HYPHEN), roles.SMALL, roles.CAPITAL, roles.UNCASED)
    lefts, rights = words.take(hyphens - 1).tolist(), words.take(hyphens + 1).tolist()
    pairs = Counter(zip(lefts, rights, strict=True))
    frequency = dict(zip(words.types.tolist(), counts.tolist(), strict=True))
    leads_on = known.find(Symbols.of(right for _, right in pairs)) & habits.LEADS_ON
    kept = Symbols.of(
        f"{left}-{right}"
        for ((left, right), n), is_common in zip(pairs.items(), leads_on.tolist(), strict=True)
        if n >= frequency.get(left + right, 0) and (is_common or left + right in frequency)
    )
    return WordHabits.of(kept, np.full(kept.size, habits.SEEN, np.uint8))
