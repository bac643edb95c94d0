"""Learn a tokeniser from a corpus's own spacing and multiword tokens."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, offsets_of, ranges
from mbtag.base.repeats import without_repeats
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Index, Symbols, gather
from mbtag.corpus.batches import SPACE
from mbtag.corpus.spacing import TOKEN, Tokens
from mbtag.tagging.recipes import built_in
from mbtag.tagging.reminders import SMALL_CORPUS, find_reminders
from mbtag.tasks.tokenising.splits import SplitRule, splits_for
from mbtag.tasks.tokenising.tokeniser import JOIN, N_ENDS, SENTENCE_END, TOKEN_END, LearntTokeniser
from mbtag.tasks.tokenising.units import Units, units_of

_MAX_SPLITS = 200
_FEW_SPLITS = 10  # beyond these, a rule must have been needed twice
_CLOSING, _OPENING = {*".,;:!?)]}%…”»", "..."}, {*"([{“«"}


def learn_tokeniser(sentences: Sentences) -> LearntTokeniser | None:
    """None if the corpus does not show how its text was spaced."""
    if TOKEN not in sentences.columns:
        return None
    if len(kept := without_repeats(sentences)) < sentences.n_sentences:
        sentences = sentences.take(kept)
    tokens = Tokens.of(sentences)
    closes = np.isin(tokens.words[1:], sentences.offsets)
    if tokens.spaced[~closes].all():
        # Words of several syllables, as in Vietnamese, are worth learning even so.
        if np.count_nonzero(_where(tokens.forms, lambda form: " " in form)) < 0.02 * len(closes):
            return None
        tokens = _with_usual_spacing(tokens, closes)
    if 2 * tokens.spaced[~closes].sum() > (~closes).sum() and tokens.spaced[closes].mean() < 0.5:
        # Some corpora say SpaceAfter=No of every sentence's end, having no text after it.
        tokens = tokens._replace(spaced=tokens.spaced | closes)
    text, _, ends = tokens.running_text()
    units = units_of(text)
    # A token that ends within a unit, as `can` in `cannot`, is one with the next.
    lasts = np.minimum(np.searchsorted(units.ends, ends), len(units.ends) - 1)
    whole = units.ends[lasts] == ends
    lasts, words = lasts[whole], np.append(0, tokens.words[1:][whole])
    splits, numbers = _choose_splits(text, units, lasts, words, sentences.words)
    tags = np.full(len(units.ends), JOIN, np.int32)
    tags[lasts] = np.where(closes[whole], SENTENCE_END, TOKEN_END) + N_ENDS * numbers
    names = Symbols.of(map(str, range(N_ENDS * (len(splits) + 1))))
    recipe: Any = built_in("tasks/tokeniser")
    forest = recipe.train(units.cases, Column(tags, names).take(slice(None)), ["unit"])
    if len(tags) < SMALL_CORPUS:
        reminders = find_reminders(
            lambda reminders, some: replace(forest, reminders=reminders).label(some),
            units.cases,
            Column(tags, names),
            Index.of(forest.tags).find(names)[tags],
            every_error=True,
        )
        forest = replace(forest, reminders=reminders)
    return LearntTokeniser(forest, splits, _joiners(text, units, tags == JOIN))


def _where(column: Column, holds: Any) -> Flags:
    return np.fromiter(map(holds, column.types.tolist()), bool)[column.ids]


def _with_usual_spacing(tokens: Tokens, closes: Flags) -> Tokens:
    """In every other sentence, set punctuation against its word, as prose will have it."""
    touching = _where(tokens.forms, _OPENING.__contains__)
    touching[:-1] |= _where(tokens.forms, _CLOSING.__contains__)[1:]
    quotes = np.flatnonzero(_where(tokens.forms, '"'.__eq__))
    sentences = np.cumsum(closes) - closes
    closing = (np.arange(len(quotes)) - np.searchsorted(sentences[quotes], sentences[quotes])) % 2
    touching[quotes - closing] = True
    return tokens._replace(spaced=closes | ~touching | (sentences % 2 == 0))


def _choose_splits(
    text: U8, units: Units, lasts: I64, offsets: I64, words: Column
) -> tuple[tuple[SplitRule, ...], I32]:
    """The rules, and each token's by number from 1. A token gets the one that most types share."""
    tokens = np.flatnonzero(np.diff(offsets) > 1)
    starts = units.starts[np.append(0, lasts[:-1] + 1)]
    forms = gather(text, starts[tokens], units.ends[lasts[tokens]]).tolist()
    sizes = np.diff(offsets)[tokens]
    spelled = words.take(ranges(offsets[tokens], sizes)).tolist()
    spans = pairwise(offsets_of(sizes).tolist())
    cases = [(form, tuple(spelled[a:b])) for form, (a, b) in zip(forms, spans, strict=True)]
    options = {case: list(splits_for(*case)) for case in dict.fromkeys(cases)}
    shared = Counter(split for splits in set(map(tuple, options.values())) for split in splits)
    chosen = {
        case: max(reversed(splits), key=shared.__getitem__, default=None)
        for case, splits in options.items()
    }
    used = sorted(split for case in cases if (split := chosen[case]))  # not in the corpus's order
    uses = Counter(used).most_common(_MAX_SPLITS)
    kept = tuple(split for i, (split, n) in enumerate(uses) if n > 1 or i < _FEW_SPLITS)
    number_of: dict[SplitRule | None, int] = {split: i for i, split in enumerate(kept, 1)}
    numbers = np.zeros(len(lasts), np.int32)
    numbers[tokens] = [number_of.get(chosen[case], 0) for case in cases]
    return kept, numbers


def _joiners(text: U8, units: Units, joins: Flags) -> I32:
    signs = units.signs[joins | np.append(False, joins[:-1])]
    joiners = set(signs.tolist()) - {0}
    if (text[units.ends[joins]] == SPACE).any():
        joiners.add(SPACE)
    return np.array(sorted(joiners), np.int32)
