"""Tag from left to right with any two learners and a beam of any width.

A hypothesis scores the product of its steps, each the tag's share of the votes. As in MBT,
hypotheses with the same recent tags are not merged, and of equal ones the first made wins.
"""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I64, F64x2, I32x2
from mbtag.base.jit.intrinsics import widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map
from mbtag.base.symbols import MISSING, Symbols
from mbtag.features.vocabulary import NOTHING
from mbtag.features.window import Window, value_at
from mbtag.memory.neighbours.metrics import Texts
from mbtag.memory.neighbours.space import SearchSpace, SearchWorkspace
from mbtag.memory.neighbours.voting import clear, decide
from mbtag.tagging.pattern.patterns import TAG, TAG_ROW

if TYPE_CHECKING:
    from mbtag.tagging.pattern.tagger import PatternTagger

_TOKENS_PER_JOB = 4096
_CACHE_CELLS = 1 << 21
_MIXER = -0x61C8864680B583EB  # 2**64 over the golden ratio
_TINY = 2.0**-256  # scaling by a power of two keeps long sentences from 0, and changes no tie


class _Base(NamedTuple):
    space: SearchSpace
    texts: Texts
    work: SearchWorkspace
    tags: I32  # [class]


class _BeamWorkspace(NamedTuple):
    """One thread's view of the two case bases, and its cache of the answers to recent cases."""

    known: _Base
    unknown: _Base
    levels: I32x2  # [is known, level] the window's feature, then -1
    tag_values: I32
    reach: int  # how many chosen tags the features read
    case: I32  # scratch: 1 + is known, then the values
    cases: I32x2  # [slot]
    tags: I32x2  # [slot, rank] the best tags, then MISSING
    shares: F64x2  # [slot, rank]


class _Hypotheses(NamedTuple):
    tags: I32x2  # [token in the sentence, hypothesis], best first
    parents: I32x2
    scores: F64
    new_scores: F64


class BeamDecoder:
    def __init__(self, tagger: "PatternTagger", strings: Symbols) -> None:
        """`strings` spells the values, for the metrics that read them."""
        self._tagger, self._width = tagger, tagger.recipe.beam
        self._texts = [b.classifier.texts([strings] * len(b.features)) for b in tagger.bases]
        self._spare: list[_BeamWorkspace] = []

    def decode(self, window: Window, offsets: I64, tags: I32) -> None:
        def run(span: tuple[int, int]) -> None:
            some, width = offsets[span[0] : span[1] + 1], self._width
            longest = np.diff(some).max(initial=0)
            beam = _Hypotheses(
                tags=np.empty((longest, width), np.int32),
                parents=np.empty((longest, width), np.int32),
                scores=np.empty(width),
                new_scores=np.empty(width),
            )
            try:
                work = self._spare.pop()
            except IndexError:
                work = self._new_workspace()
            _decode(work, window, some, beam, tags)
            self._spare.append(work)

        cuts = np.searchsorted(offsets, np.arange(0, len(tags), _TOKENS_PER_JOB)).tolist()
        parallel_map(run, pairwise(sorted({*cuts, len(offsets) - 1})))

    def _new_workspace(self) -> _BeamWorkspace:
        tagger = self._tagger
        known, unknown = (
            _Base(
                base.classifier.space,
                texts,
                SearchWorkspace.of(base.classifier.space, texts),
                base.tags,
            )
            for base, texts in zip(tagger.bases, self._texts, strict=True)
        )
        levels = np.full((2, max(map(len, tagger.levels))), -1, np.int32)
        for row, features in zip(levels[::-1], tagger.levels, strict=True):
            row[: len(features)] = features
        reach = max((-f.offset for f in tagger.features if f.name == TAG), default=0)
        length = levels.shape[1] + 1
        room = max(_CACHE_CELLS // (length + 3 * self._width), 1)
        n_slots = 2 ** (room.bit_length() - 1)  # a power of two, so that a mask finds a slot
        return _BeamWorkspace(
            known=known,
            unknown=unknown,
            levels=levels,
            tag_values=tagger.tag_values,
            reach=reach,
            case=np.zeros(length, np.int32),
            cases=np.zeros((n_slots, length), np.int32),
            tags=np.empty((n_slots, self._width), np.int32),
            shares=np.empty((n_slots, self._width)),
        )


@kernel
def _decode(
    work: _BeamWorkspace, window: Window, offsets: I64, beam: _Hypotheses, tags: I32
) -> None:
    """Search each sentence of `offsets`, and put its best tags in `tags` and in `window`.

    A tag that is not MISSING in `tags` stays. `beam` is scratch with a row for each token of the
    longest sentence.
    """
    width, scores = len(beam.scores), beam.scores
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        first = widen(window.positions[start])
        n_alive, scores[0] = 1, 1.0
        for step in range(length):
            n_new = 0
            for parent in range(n_alive):
                if tags[start + step] != MISSING:
                    n_new = _enter(beam, step, n_new, tags[start + step], parent, scores[parent])
                    continue
                _write_tags(work, window, beam, first, step, parent, min(work.reach, step))
                slot = _answer(work, window, first + step)
                for rank in range(width):
                    tag = work.tags[slot, rank]
                    if tag == MISSING:
                        break
                    score = scores[parent] * work.shares[slot, rank]
                    n_new = _enter(beam, step, n_new, tag, parent, score)
            n_alive, scale = n_new, _TINY if beam.new_scores[0] < _TINY else 1.0
            for i in range(n_alive):
                scores[i] = beam.new_scores[i] / scale
        best = 0
        for step in range(length - 1, -1, -1):
            tags[start + step], best = beam.tags[step, best], beam.parents[step, best]
            window.padded[TAG_ROW, first + step] = work.tag_values[tags[start + step]]


def _write_tags(
    work: _BeamWorkspace,
    window: Window,
    beam: _Hypotheses,
    first: int,
    step: int,
    hypothesis: int,
    n: int,
) -> None:
    """Put a hypothesis's last `n` tags before `step` in the padded sequence."""
    for earlier in range(step - 1, step - 1 - n, -1):
        window.padded[TAG_ROW, first + earlier] = work.tag_values[beam.tags[earlier, hypothesis]]
        hypothesis = beam.parents[earlier, hypothesis]


def _enter(beam: _Hypotheses, step: int, n_new: int, tag: int, parent: int, score: float) -> int:
    """Put a hypothesis among the best so far, if it belongs there. Returns their number."""
    tags, parents, scores = beam.tags[step], beam.parents[step], beam.new_scores
    place = n_new
    while place > 0 and scores[place - 1] < score:
        if place < len(scores):
            tags[place], parents[place] = tags[place - 1], parents[place - 1]
            scores[place] = scores[place - 1]
        place -= 1
    if place < len(scores):
        tags[place], parents[place], scores[place] = tag, parent, score
    return min(n_new + 1, len(scores))


def _answer(work: _BeamWorkspace, window: Window, position: int) -> int:
    """The slot of the cache that holds the best tags for the case at a position."""
    case, is_known = work.case, widen(value_at(window, 0, position) != NOTHING)
    case[0] = state = 1 + is_known
    for level in range(len(case) - 1):
        feature = work.levels[is_known, level]
        case[level + 1] = value_at(window, feature, position) if feature >= 0 else 0
        state = (state + case[level + 1]) * _MIXER
    slot = (((state ^ (state >> 32)) * _MIXER) >> 32) & (len(work.cases) - 1)
    is_cached = True
    for i in range(len(case)):
        is_cached &= work.cases[slot, i] == case[i]
        work.cases[slot, i] = case[i]
    if not is_cached:
        base = work.known if is_known else work.unknown
        _classify(base, case[1:], work.tags[slot], work.shares[slot])
    return slot


def _classify(base: _Base, case: I32, tags: I32, shares: F64) -> None:
    """The answer, then the other tags by falling vote; of equals, the later class goes first."""
    values, tally = base.work.query.values, base.work.tally
    for level in range(len(values)):
        values[level] = case[level]
    decision = decide(base.space, base.texts, base.work, -1, -1)
    voted, votes, total = tally.classes[: decision.n_voted], tally.votes, 0.0
    for label in voted:
        total += votes[label]
    best = decision.winner
    for rank in range(len(tags)):
        if best < 0:
            tags[rank] = MISSING
            break
        tags[rank], shares[rank] = base.tags[best], 1.0
        if 0 < total < math.inf:
            shares[rank] = votes[best] / total
        votes[best], best, most = 0.0, -1, 0.0
        for label in voted:
            if votes[label] > most or (votes[label] == most and 0 <= best < label):
                best, most = label, votes[label]
    clear(tally, decision.n_voted)
