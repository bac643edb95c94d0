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
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.characters import role_of
from mbtag.corpus.prose.respelling import TYPESET
from mbtag.corpus.prose.rules import Prose, verdicts
from mbtag.corpus.prose.units import JOIN, SENTENCE_END, TOKEN_END, Units, units_of
from mbtag.corpus.spacing import Tokens
from mbtag.tagging.forest.training import Training
from mbtag.tagging.recipes import built_in
from mbtag.tagging.reminders import SMALL_CORPUS, find_reminders
from mbtag.tasks.tokenising.cases import COLUMNS, cases_of, within_clauses
from mbtag.tasks.tokenising.evidence import corpus_habits
from mbtag.tasks.tokenising.splits import SplitRule, clitic_endings, splits_for
from mbtag.tasks.tokenising.tokeniser import N_ENDS, LearntTokeniser
from mbtag.tasks.tokenising.usual_spacing import with_usual_spacing

_MAX_SPLITS = 200
_FEW_SPLITS = 10  # beyond these, a rule must have been needed twice
# The most tokens to learn from. Spacing that was only supplied has less to teach.
_MAX_SPACED, _MAX_UNSPACED = 1_000_000, 120_000
_N_STRETCHES = 50  # that a larger corpus is sampled in
_TOLERANCE = 1 / 2000  # errors that a sound rule may add, for each sentence
# Where spacing was supplied, the corpus cannot tell against these rules.
_OF_SPACING = ("closers", "openers", "asides", "reported", "ellipses", "addresses")
_RARE_END = 0.01
_LARGE_CORPUS = 100_000  # units; beyond this, single cases add size and no accuracy
_MIN_SIGNS = 3  # to learn how a sign is used


def learn_tokeniser(sentences: Sentences) -> LearntTokeniser:
    """A corpus that does not show its spacing is given the usual one."""
    tokens, closes = _tokens_of(sentences)
    shows_spacing = not tokens.spaced[~closes].all()
    sentences = _sampled(sentences, _MAX_SPACED if shows_spacing else _MAX_UNSPACED)
    tokens, closes = _tokens_of(sentences)
    if not shows_spacing:
        tokens = with_usual_spacing(tokens, closes)
    if 2 * tokens.spaced[~closes].sum() > (~closes).sum() and tokens.spaced[closes].mean() < 0.5:
        # Some corpora say SpaceAfter=No of every sentence's end, having no text after it.
        tokens = tokens._replace(spaced=tokens.spaced | closes)
    text, _, ends = tokens.running_text()
    signs = _taught_signs(text)
    units = units_of(text, signs)
    # A token that ends within a unit, as `can` in `cannot`, is one with the next.
    lasts = np.minimum(np.searchsorted(units.ends, ends), len(units.ends) - 1)
    whole = units.ends[lasts] == ends
    lasts, words = lasts[whole], np.append(0, tokens.words[1:][whole])
    after = np.full(len(units.ends), JOIN, np.uint8)
    after[lasts] = np.where(closes[whole], SENTENCE_END, TOKEN_END)
    known, habits = corpus_habits(units, after)
    if not shows_spacing and not _has_sentences(units, after):
        return LearntTokeniser(None, (), np.empty(0, np.int32), words=known, signs=signs)
    splits, numbers = _choose_splits(text, units, lasts, words, sentences.words)
    tags = _without_unmarked_ends(units, after).astype(np.int32)
    tags[lasts] += N_ENDS * numbers
    tokeniser = LearntTokeniser(
        forest=None,
        splits=splits,
        joiners=_joiners(text, units, after == JOIN),
        words=known,
        signs=signs,
        sure_splits=_sure_splits(splits, units, tags),
    )
    tokeniser = _with_forest(tokeniser, text, units, habits, tags)
    if shows_spacing:
        return tokeniser
    overruled = (name for name in tokeniser.overruled if not name.startswith(_OF_SPACING))
    return replace(tokeniser, overruled=tuple(overruled))


def _without_unmarked_ends(units: Units, after: U8) -> U8:
    """Leave out the sentence ends between two words in small letters, if they are rare.

    They cannot be foreseen, and looking for them would keep most units open after the first pass.
    """
    is_plain = within_clauses(units)
    unmarked = is_plain & (after == SENTENCE_END)
    if (
        np.count_nonzero(unmarked) > _RARE_END * np.count_nonzero(is_plain)
        or len(after) < SMALL_CORPUS
    ):
        return after
    return np.where(unmarked, np.uint8(TOKEN_END), after)


def _with_forest(
    tokeniser: LearntTokeniser, text: U8, units: Units, habits: U8, tags: I32
) -> LearntTokeniser:
    names = Symbols.of(map(str, range(N_ENDS * (len(tokeniser.splits) + 1))))
    recipe: Any = built_in("tasks/tokeniser")
    if len(tags) > _LARGE_CORPUS:
        recipe = replace(
            recipe, passes=tuple(replace(one, fewest_cases=2) for one in recipe.passes)
        )
    answers = Column(tags, names)
    training = Training(recipe, cases_of(units, habits), answers.take(slice(None)), COLUMNS, {})
    forest, right = training.tagger, (tags % N_ENDS).astype(np.uint8)
    meanings = Index.of(names).find(forest.tags)
    guessed, _ = tokeniser.read_tags(text, units, meanings[training.held_out(1).tags[:, 0]])
    tolerance = 1 + _TOLERANCE * np.count_nonzero(right == SENTENCE_END)
    overruled = _harmful_verdicts(Prose(units, habits), guessed, right, tolerance)
    if len(tags) < SMALL_CORPUS:  # a small corpus is split exactly as it was
        habits = tokeniser.words.find(units.words.types)[units.words.ids]
        overruled += _harmful_verdicts(Prose(units, habits), right.copy(), right)
        reminders = find_reminders(
            lambda reminders, some: replace(forest, reminders=reminders).label(some),
            cases_of(units, habits),
            answers,
            Index.of(forest.tags).find(names)[tags],
        )
        forest = replace(forest, reminders=reminders)
    return replace(tokeniser, forest=forest, overruled=tuple(sorted(set(overruled))))


def _harmful_verdicts(prose: Prose, after: U8, right: U8, tolerance: float = 0) -> list[str]:
    """Those that would spoil more of the guesses in `after` than they mend.

    A verdict that mostly holds may spoil `tolerance` more, since the forest will guess less well
    on other text than on its own corpus.
    """
    harmful = []
    for name, verdict in verdicts(prose):
        units = verdict.units
        before, truth = after[units], right[units]
        verdict.apply(after)
        harm = np.count_nonzero(after[units] != truth) - np.count_nonzero(before != truth)
        n_wrong = np.count_nonzero((truth < verdict.least) | (truth > verdict.most))
        if harm > (tolerance if n_wrong <= 2 + len(units) / 4 else 0):
            harmful.append(name)
            after[units] = before
    return harmful


def _tokens_of(sentences: Sentences) -> tuple[Tokens, Flags]:
    """The tokens, and whether each ends its sentence."""
    tokens = Tokens.of(sentences)
    is_edge = np.zeros(sentences.n_tokens + 1, bool)
    is_edge[sentences.offsets] = True
    return tokens, is_edge[tokens.words[1:]]


def _sampled(sentences: Sentences, most: int) -> Sentences:
    """Stretches from all over the corpus, with about `most` tokens, and no sentence twice."""
    if sentences.n_tokens > most:
        period = sentences.n_tokens / _N_STRETCHES
        sentences = sentences.take(
            np.flatnonzero(sentences.offsets[:-1] % period < most / _N_STRETCHES)
        )
    return sentences.take(without_repeats(sentences))


def _taught_signs(text: U8) -> tuple[str, ...]:
    codes = np.frombuffer(text.tobytes().decode().encode("utf-32-le"), np.uint32)
    counts = np.bincount(codes)
    common = np.flatnonzero(counts >= (_MIN_SIGNS if len(codes) > SMALL_CORPUS else 1))
    signs = (sign for sign in map(chr, common.tolist()) if role_of(sign) > roles.ADDRESS)
    return tuple(sign for sign in signs if sign not in TYPESET)


def _has_sentences(units: Units, after: U8) -> bool:
    """Whether the corpus is more than a list of words or of phrases without punctuation."""
    closing = np.isin(units.roles[after == SENTENCE_END], (roles.STOP, roles.TERMINAL))
    joins = (after == JOIN) & ((units.gaps == SPACE) | (units.roles == roles.SYLLABLE))
    return bool((closing.mean() > 0.3 and len(closing) >= 20) or joins.mean() > 0.02)


def _sure_splits(splits: tuple[SplitRule, ...], units: Units, tags: I32) -> tuple[int, ...]:
    sure = []
    for number, lasts in enumerate(clitic_endings(splits, units)):
        # A corpus may write the same clitic as a token of its own, too.
        made = (tags[lasts] >= N_ENDS) | (tags[lasts - 2] != JOIN)
        if len(made) >= 2 and made.mean() >= 0.8:
            sure.append(number)
    return tuple(sure)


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

    def merit(split: SplitRule) -> tuple[bool, int]:
        """`you're` is a case of `'re` rather than of `you`, since any word may take the clitic."""
        return split.clitic is not None and shared[split] > 1, shared[split]

    chosen = {case: max(reversed(own), key=merit, default=None) for case, own in options.items()}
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
