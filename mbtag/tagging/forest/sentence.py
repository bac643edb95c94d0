"""Tag one short sentence in one kernel call.

This is knowingly a second driver beside `run_passes`, whose hooks cannot run in a kernel. The
batch path makes some twenty calls with numpy between them. On Hungarian sentences of up to twelve
tokens that took 205 microseconds of CPU time each, against 28 here. Every step is the batch path's
own kernel, in the same order, on buffers that are kept. Each token is its own word type.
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
from mbtag.memory.forest.parts import add_part_votes
from mbtag.memory.trie import Trie
from mbtag.tagging.forest.layout import N_BASES
from mbtag.tagging.forest.passes import finish_pass
from mbtag.tagging.forest.stage import Stage
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.reminders import ReminderTable, promote, recall_into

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
    max_running: int
    n_bases: I32  # [group]
    tag_values: I32x2
    listed: Trie
    listed_nodes: I32  # [word id + 1]
    reminders: ReminderTable


class _Words(NamedTuple):
    """Buffers for the words and their forms."""

    text: U8  # the input: each word and a NUL, then a byte that UTF-8 never has
    words: Symbols
    lower: U8
    forms: Symbols
    form_ids: I32
    hashes: I64


class _Work(NamedTuple):
    """Buffers for the passes. A case is a token on which the current pass votes."""

    window: Window
    offsets: I64  # 0 and the number of tokens
    types: I32  # [token] its own number
    candidates: Candidates
    recalled: I32  # [token]
    tags: I32  # [token] the output
    tokens: I64  # [case]
    positions: I32  # [case] in the window
    groups: I32  # [case]
    n_bases: I32  # [case]
    listed_nodes: I32  # [case] its word's node in the user's lexicon
    cases: I32x2  # [feature, case]
    nodes: I32x2  # [level, case]
    match_scratch: I32x2
    vote_scratch: I64x2
    totals: F32  # [tag]
    part_totals: F32  # [part]


class _BoundCall(NamedTuple):
    """The kernel, bound to buffers that serve one thread at a time."""

    text: memoryview
    work: _Work
    run: Callable[[], int]


class SentenceTagger:
    """For a forest that reads no further columns. Safe on several threads."""

    def __init__(self, tagger: ForestTagger) -> None:
        self._tagger = tagger
        self._free: list[_BoundCall] = []  # as many as there have been calls at once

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
        tagger = self._tagger
        if (
            tagger.respeller.may_change(text)
            if tagger.respeller
            else tagger.typography.concerns(text)
        ):
            return None
        if not text.isascii():
            character_table(np.frombuffer(data[:-1], np.uint8))
        try:
            call = self._free.pop()
        except IndexError:
            call = self._new_call()
        call.text[: len(data)] = data
        n = call.run()
        if self._tagger.scheme == "none":
            tags = call.work.tags[:n].copy()
        else:
            offsets, running, *rest = call.work.candidates
            candidates = Candidates(offsets[: n + 1], running[:n], *rest)
            tags = self._tagger.tags_of(candidates, call.work.offsets)
        self._free.append(call)
        return tags

    def _new_call(self) -> _BoundCall:
        tagger = self._tagger
        stages = tagger.stages
        word_ids = np.arange(-1, tagger.vocabulary.strings.size, dtype=np.int32)
        model = _Model(
            plan=tagger.windowing.attributes.plan,
            characters=character_table(np.empty(0, np.uint8)),
            reach=tagger.windowing.reach,
            n_passes=len(stages),
            max_running=tagger.recipe.candidates,
            n_bases=N_BASES,
            tag_values=tagger.tag_values,
            listed=tagger.listed.trie,
            listed_nodes=tagger.listed.nodes(word_ids),
            reminders=tagger.reminders.table,
        )
        fillers = [stages[0]] * (len(_Stages._fields) - len(stages))
        words, work = _word_buffers(len(model.plan.speller.forms)), _work_buffers(tagger)
        run = _tag.bound(model, _Stages(*stages, *fillers), words, work)
        return _BoundCall(text=words.text.data, work=work, run=run)


def _word_buffers(n_forms: int) -> _Words:
    n_bytes = 2 * _MAX_BYTES + MAX_EXTRA_BYTES * (_MAX_TOKENS + 1)  # for one form of all words
    return _Words(
        text=np.zeros(_MAX_BYTES, np.uint8),
        words=_blank_symbols(_MAX_TOKENS, _MAX_BYTES),
        lower=np.zeros(n_bytes, np.uint8),
        forms=_blank_symbols(_MAX_TOKENS * n_forms, n_bytes * n_forms),
        form_ids=np.zeros(_MAX_TOKENS * n_forms, np.int32),
        hashes=np.zeros(_MAX_TOKENS, np.int64),
    )


def _blank_symbols(size: int, n_bytes: int) -> Symbols:
    return Symbols(data=np.zeros(n_bytes, np.uint8), offsets=np.zeros(size + 1, np.int64))


def _work_buffers(tagger: ForestTagger) -> _Work:
    n, n_tags = _MAX_TOKENS, tagger.tags.size
    n_levels = max(len(forest.levels) for forest in tagger.forests)
    n_features = max(len(stage.features) for stage in tagger.stages)
    return _Work(
        window=tagger.windowing.window(Sentences.of([list(map(str, range(n)))])),
        offsets=np.zeros(2, np.int64),
        types=np.arange(n, dtype=np.int32),
        candidates=Candidates.allocate(np.arange(n + 1) * min(tagger.recipe.candidates, n_tags)),
        recalled=np.zeros(n, np.int32),
        tags=np.zeros(n, np.int32),
        tokens=np.zeros(n, np.int64),
        positions=np.zeros(n, np.int32),
        groups=np.zeros(n, np.int32),
        n_bases=np.zeros(n, np.int32),
        listed_nodes=np.zeros(n, np.int32),
        cases=np.zeros((n_features, n), np.int32),
        nodes=np.zeros((n_levels, n), np.int32),
        match_scratch=np.zeros((3, 2 * BLOCK), np.int32),
        vote_scratch=vote_scratch(tagger.stages[0].vote_table, n_levels),
        totals=np.zeros(n_tags, np.float32),
        part_totals=np.zeros(tagger.stages[0].parts.size, np.float32),
    )


@kernel
def _tag(model: _Model, stages: _Stages, words: _Words, work: _Work) -> int:
    """Tag the sentence in `words.text` into `work.tags`, and return the number of tokens."""
    window, candidates = work.window, work.candidates
    n_tokens = work.offsets[1] = _describe_sentence(model, words, window.table)
    lay_out(window, work.offsets, work.types, model.reach)
    for number in range(model.n_passes):
        features, matcher, vote_table, pass_weights, parts, part_votes = stages[number]
        n = _list_cases(model, work, n_tokens, number == 0)
        tokens, cases, nodes = work.tokens[:n], work.cases, work.nodes[: len(matcher.levels)]
        fill_cases(window, features, work.positions[:n], cases)
        match_into(matcher, cases, work.n_bases[:n], nodes, work.match_scratch)
        if number == 0:
            top_candidates_into(
                vote_table,
                pass_weights,
                nodes,
                work.groups[:n],
                model.max_running,
                1,
                model.listed,
                work.listed_nodes,
                work.totals,
                candidates,
            )
        add_votes_into(
            vote_table, pass_weights, nodes, tokens, work.groups, work.vote_scratch, candidates
        )
        add_part_votes(part_votes, parts, nodes, tokens, work.part_totals, candidates)
        finish_pass(window, candidates, tokens, number, pass_weights.cutoff, model.tag_values)
    types = Symbols(words.words.data, words.words.offsets[: n_tokens + 1])
    recalled = work.recalled[:n_tokens]
    recall_into(model.reminders, types, work.types, work.offsets, words.hashes, recalled)
    promote(recalled, candidates.offsets, candidates.classes, candidates.probabilities)
    for token in range(n_tokens):
        work.tags[token] = candidates.classes[candidates.offsets[token]]
    return n_tokens


def _describe_sentence(model: _Model, buffers: _Words, table: I32x2) -> int:
    """Split the text into words, fill in `table[token, attribute]`, and count the tokens."""
    text, (data, offsets) = buffers.text, buffers.words
    n = at = 0
    while text[at] != 0xFF:
        data[at - n] = text[at]
        if text[at] == 0:
            offsets[n + 1] = at - n
            n += 1
        at += 1
    n_forms = n * len(model.plan.speller.forms)
    words = Symbols(data, offsets[: n + 1])
    forms = Symbols(buffers.forms.data, buffers.forms.offsets[: n_forms + 1])
    describe_words(
        model.plan, model.characters, words, buffers.lower, forms, buffers.form_ids[:n_forms], table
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
            work.listed_nodes[n] = model.listed_nodes[table[token, 1] + 1]
            n += 1
    return n
