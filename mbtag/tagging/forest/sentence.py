"""Tag one short sentence in one kernel call.

`ForestTagger.label` makes some twenty calls with numpy between them, which for a dozen tokens
costs five times the work itself. Here the same kernels run in the same order, on buffers that
are kept. Each token is its own word type.
"""

import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, U8, I32x2, I64x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.features.attributes import Plan, describe_words
from mbtag.features.forms import MAX_EXTRA_BYTES
from mbtag.features.letters import character_table
from mbtag.features.vocabulary import PADDING
from mbtag.features.window import Window, fill_cases, lay_out
from mbtag.memory.forest.candidates import Candidates
from mbtag.memory.forest.decoding import (
    add_votes_into,
    top_candidates_into,
    vote_scratch,
)
from mbtag.memory.forest.matching import BLOCK, match_into
from mbtag.memory.trie import Trie
from mbtag.tagging.forest.layout import N_BASES
from mbtag.tagging.forest.passes import finish_pass
from mbtag.tagging.forest.tagger import ForestTagger, Stage
from mbtag.tagging.reminders import Table, promote, recall_into

_MAX_TOKENS = 100  # in a longer sentence the calls no longer matter
_MAX_BYTES = 4000


class _Stages(NamedTuple):
    """A loop over these inlines each kernel once. The last may be fillers."""

    first: Stage
    second: Stage
    third: Stage


class _Model(NamedTuple):
    plan: Plan
    characters: I32x2
    reach: int
    n_passes: int
    most_candidates: int
    n_bases: I32  # [group]
    tag_values: I32x2
    listed: Trie
    listed_nodes: I32  # [word id + 1]
    reminders: Table


class _Words(NamedTuple):
    """Room to spell the words and their forms."""

    text: U8  # the input: each word and a NUL, then a byte that UTF-8 never has
    words: Symbols
    lower: U8
    forms: Symbols
    form_ids: I32
    hashes: I64


class _Work(NamedTuple):
    """Room for the passes. `tokens` and the four vectors after it are by case."""

    window: Window
    candidates: Candidates
    recalled: I32
    tags: I32  # the output
    sentence: I64
    types: I32
    tokens: I64
    positions: I32
    groups: I32
    n_bases: I32
    places: I32
    cases: I32x2
    nodes: I32x2
    paths: I32x2
    voters: I64x2
    totals: F32


class _Desk(NamedTuple):
    """Buffers, and the call that works on them."""

    text: memoryview
    work: _Work
    run: Callable[[], int]


class SentenceTagger:
    """For a forest that reads no further columns. Safe on several threads."""

    def __init__(self, tagger: ForestTagger) -> None:
        self._tagger = tagger
        self._free: list[_Desk] = []  # as many as there have been calls at once

    def label(self, words: Any) -> I32 | None:
        """The ids that the forest's `label` gives, or None for a sentence that needs that."""
        if not 0 < len(words) <= _MAX_TOKENS:
            return None
        try:
            text = unicodedata.normalize("NFC", "\0".join(words))
            data = text.encode() + b"\0\xff"
        except (TypeError, UnicodeError):
            return None
        if len(data) > _MAX_BYTES or text.count("\0") >= len(words):
            return None
        if self._tagger.typography.concerns(text):
            return None
        if not text.isascii():
            character_table(np.frombuffer(data[:-1], np.uint8))
        try:
            desk = self._free.pop()
        except IndexError:
            desk = self._new_desk()
        desk.text[: len(data)] = data
        n = desk.run()
        if self._tagger.scheme == "none":
            tags = desk.work.tags[:n].copy()
        else:
            offsets, running, *rest = desk.work.candidates
            candidates = Candidates(offsets[: n + 1], running[:n], *rest)
            tags = self._tagger.tags_of(candidates, desk.work.sentence)
        self._free.append(desk)
        return tags

    def _new_desk(self) -> _Desk:
        tagger = self._tagger
        stages = tagger.stages
        model = _Model(
            tagger.windowing.attributes.plan,
            character_table(np.empty(0, np.uint8)),
            tagger.windowing.reach,
            len(stages),
            tagger.recipe.candidates,
            N_BASES,
            tagger.tag_values,
            tagger.listed.trie,
            tagger.listed.nodes(np.arange(-1, tagger.vocabulary.strings.size, dtype=np.int32)),
            tagger.reminders.table,
        )
        words, work = _room_for_words(len(model.plan.speller.forms)), _room_for_work(tagger)
        run = _tag.bound(model, _Stages(*(stages * 3)[:3]), words, work)
        return _Desk(words.text.data, work, run)


def _room_for_words(n_forms: int) -> _Words:
    room = 2 * _MAX_BYTES + MAX_EXTRA_BYTES * (_MAX_TOKENS + 1)
    return _Words(
        np.zeros(_MAX_BYTES, np.uint8),
        Symbols(np.zeros(_MAX_BYTES, np.uint8), np.zeros(_MAX_TOKENS + 1, np.int64)),
        np.zeros(room, np.uint8),
        Symbols(np.zeros(room * n_forms, np.uint8), np.zeros(_MAX_TOKENS * n_forms + 1, np.int64)),
        np.zeros(_MAX_TOKENS * n_forms, np.int32),
        np.zeros(_MAX_TOKENS, np.int64),
    )


def _room_for_work(tagger: ForestTagger) -> _Work:
    n, n_tags = _MAX_TOKENS, tagger.tags.size
    n_levels = max(len(forest.levels) for forest in tagger.forests)
    return _Work(
        tagger.windowing.window(Sentences.of([list(map(str, range(n)))])),
        Candidates.allocate(np.arange(n + 1) * min(tagger.recipe.candidates, n_tags)),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros(2, np.int64),
        np.arange(n, dtype=np.int32),
        np.zeros(n, np.int64),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros((max(len(stage.features) for stage in tagger.stages), n), np.int32),
        np.zeros((n_levels, n), np.int32),
        np.zeros((3, 2 * BLOCK), np.int32),
        vote_scratch(tagger.stages[0].vote_table, n_levels),
        np.zeros(n_tags, np.float32),
    )


@kernel
def _tag(model: _Model, stages: _Stages, words: _Words, work: _Work) -> int:
    """Returns the number of tokens."""
    window, candidates = work.window, work.candidates
    n_tokens = work.sentence[1] = _describe_sentence(model, words, window.table)
    lay_out(window, work.sentence, work.types, model.reach)
    for number in range(model.n_passes):
        features, matcher, vote_table, pass_weights = stages[number]
        n = _list_cases(model, work, n_tokens, number == 0)
        tokens, cases, nodes = work.tokens[:n], work.cases[:, :n], work.nodes[: len(matcher.levels)]
        fill_cases(window, features, work.positions[:n], cases)
        match_into(matcher, cases, work.n_bases, nodes, work.paths)
        if number == 0:
            top_candidates_into(
                vote_table,
                pass_weights,
                nodes,
                work.groups[:n],
                model.most_candidates,
                1,
                model.listed,
                work.places,
                work.totals,
                candidates,
            )
        add_votes_into(
            vote_table, pass_weights, nodes, tokens, work.groups, work.voters, candidates
        )
        finish_pass(window, candidates, tokens, number, pass_weights.cutoff, model.tag_values)
    types = Symbols(words.words.data, words.words.offsets[: n_tokens + 1])
    recalled = work.recalled[:n_tokens]
    recall_into(model.reminders, types, work.types, work.sentence, words.hashes, recalled)
    promote(recalled, candidates.offsets, candidates.classes, candidates.probabilities)
    for token in range(n_tokens):
        work.tags[token] = candidates.classes[candidates.offsets[token]]
    return n_tokens


def _describe_sentence(model: _Model, room: _Words, table: I32x2) -> int:
    text, (data, offsets), n, at = room.text, room.words, 0, 0
    while text[at] != 0xFF:
        data[at - n] = text[at]
        if text[at] == 0:
            offsets[n + 1] = at - n
            n += 1
        at += 1
    n_forms = n * len(model.plan.speller.forms)
    words = Symbols(data, offsets[: n + 1])
    forms = Symbols(room.forms.data, room.forms.offsets[: n_forms + 1])
    describe_words(
        model.plan, model.characters, words, room.lower, forms, room.form_ids[:n_forms], table
    )
    return n


def _list_cases(model: _Model, work: _Work, n_tokens: int, is_first: bool) -> int:
    """The tokens on which a pass votes: all for the first, and then those that are still open."""
    n, table = 0, work.window.table
    for token in range(n_tokens):
        if is_first or work.candidates.running[token] > 1:
            group = max(table[token, 0] - PADDING, 0)
            work.tokens[n], work.positions[n] = token, work.window.positions[token]
            work.groups[n], work.n_bases[n] = group, model.n_bases[group]
            work.places[n] = model.listed_nodes[table[token, 1] + 1]
            n += 1
    return n
