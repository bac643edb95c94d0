"""Keep chunk tags well formed: no I-NP where no NP has begun."""

import math
from typing import Literal

import numpy as np

from mbtag.base.arrays import I32, I64, F32x2, I32x2, U8x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.notations import CHUNK_ROLES, are_chunk_tags
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.tagging.allowed import Allowed

# iob2 opens each chunk with B, iob1 uses B only between two chunks of a type, and bioes also
# closes each chunk with E, or has S for a chunk of one token.
Scheme = Literal["none", "iob2", "iob1", "bioes"]

_ANY, _CLOSED = -1, 0  # other states are the chunk types, from 1
_NEEDS, _LEAVES, _STAND_IN = range(3)
_UNLIKELY = 1e-9  # the probability of a stand-in that the tagger did not propose
_PREFERRED = 1e-3  # and of the tag that is preferred beside a given one


def scheme_of(tags: Column, offsets: I64) -> Scheme:
    """The scheme that a corpus's tags follow, give or take some slips."""
    if not are_chunk_tags(tags.types):
        return "none"
    roles = {CHUNK_ROLES[tag[0]] for tag in tags.types.tolist() if tag != "O"}
    if "I" not in roles and "E" not in roles:
        return "none"
    schemes: list[Scheme] = ["bioes"] if roles & {"E", "S"} else ["iob2", "iob1"]
    for scheme in schemes:
        transitions = _transitions(tags.types, scheme)
        before = np.roll(tags.ids, 1)
        states = transitions[before, _LEAVES]
        states[offsets[:-1]] = _CLOSED
        needs = transitions[tags.ids, _NEEDS]
        bound = (needs > _CLOSED) & (tags.ids != MISSING) & (before != MISSING)
        if (needs != states)[bound].sum() <= 0.1 * bound.sum():
            return scheme
    return "none"


def _transitions(tags: Symbols, scheme: Scheme) -> I32x2:
    """For each tag: the state it needs, the state it leaves, and a tag to use if it cannot be."""
    names = tags.tolist()
    ids = {name: i for i, name in enumerate(names)}
    states: dict[str, int] = {}
    transitions = np.zeros((len(names), 3), np.int32)
    bound, free = {"iob1": ("B", "I"), "bioes": ("IE", "SUW")}.get(scheme, ("I", "B"))
    for tag, name in enumerate(names):
        role = CHUNK_ROLES.get(name[:1], "O")
        state = states.setdefault(name[2:], len(states) + 1)
        unbound = _CLOSED if scheme == "bioes" else _ANY
        transitions[tag, _NEEDS] = state if role in bound else unbound
        transitions[tag, _LEAVES] = state if role in "BI" else _CLOSED
        stand_ins = [*(other + name[1:] for other in free), "O"]
        transitions[tag, _STAND_IN] = next((ids[other] for other in stand_ins if other in ids), tag)
    return transitions


def neighbours_of(given: Symbols, tags: Symbols, scheme: Scheme) -> tuple[Symbols, Symbols]:
    """For each given tag, those of `tags` that may stand before it, and after it.

    They are joined by tabs. The string is empty where the given tag asks nothing of that neighbour.
    """
    names, own = np.array(tags.tolist(), object), _transitions(tags, scheme)
    # Tags that open or close a span come first, since they ask nothing more of the next token out.
    order = np.argsort(own[:, _NEEDS] == own[:, _LEAVES], kind="stable")
    names, own, before, after = names[order], own[order], [], []
    for needs, leaves, _ in _transitions(Symbols.concatenate([tags, given]), scheme)[tags.size :]:
        before.append("" if needs == _ANY else "\t".join(names[own[:, _LEAVES] == needs]))
        after.append("\t".join(names[own[:, _NEEDS] == leaves]) if scheme == "bioes" else "")
    return Symbols.of(before), Symbols.of(after)


class Grammar:
    """Picks the likeliest well-formed sequence from each token's candidates, by Viterbi search."""

    def __init__(self, tags: Symbols, scheme: Scheme) -> None:
        self._transitions = _transitions(tags, scheme)
        self._must_close = scheme == "bioes"

    def best(
        self, candidates: I32x2, probabilities: F32x2, offsets: I64, allowed: Allowed | None = None
    ) -> I32:
        """`candidates[token]` are tags, likeliest first, then MISSING. There is at least one."""
        if allowed:
            candidates, probabilities = _with_preferred(candidates, probabilities, allowed)
        n_tokens, width = candidates.shape
        chosen = np.empty(n_tokens, np.int32)
        backpointers = np.empty((n_tokens, width + 1), np.uint8)
        scratch = np.empty((2, width + 1), np.float32)
        _viterbi(
            self._transitions,
            self._must_close,
            candidates,
            probabilities,
            offsets,
            backpointers,
            scratch,
            chosen,
        )
        return chosen

    def repair(self, tags: I32, offsets: I64, allowed: Allowed | None = None) -> I32:
        """For a tagger that has no second choices."""
        return self.best(tags[:, np.newaxis], np.ones((len(tags), 1), np.float32), offsets, allowed)


def _with_preferred(candidates: I32x2, shares: F32x2, allowed: Allowed) -> tuple[I32x2, F32x2]:
    """With one more for a bound token, which can open or close a span that the user has begun."""
    candidates = np.pad(candidates, ((0, 0), (0, 1)), constant_values=MISSING)
    shares = np.pad(shares, ((0, 0), (0, 1)))
    places = np.arange(len(candidates)), (candidates == MISSING).argmax(axis=1)
    candidates[places], shares[places] = allowed.first, _PREFERRED
    return candidates, shares


def _option(transitions: I32x2, candidates: I32x2, token: int, place: int) -> int:
    """Place 0 holds the stand-in for the likeliest candidate; the candidates follow."""
    return candidates[token, place - 1] if place else transitions[candidates[token, 0], _STAND_IN]


@kernel
def _viterbi(
    transitions: I32x2,
    must_close: bool,
    candidates: I32x2,
    probabilities: F32x2,
    offsets: I64,
    backpointers: U8x2,
    scratch: F32x2,
    chosen: I32,
) -> None:
    """Fill in `chosen[token]` with the best path through `candidates[token, rank]`.

    `offsets` bound the sentences. `backpointers[token, place]` is scratch, and the two rows of
    `scratch` take turns to hold the scores by place for the last token and for this one.
    """
    width = backpointers.shape[1]
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        n_before, last = 1, 0
        scratch[start % 2, 0] = 0
        for token in range(start, end):
            before, now = scratch[token % 2], scratch[(token + 1) % 2]
            place = last = 0
            while place < width and _option(transitions, candidates, token, place) != MISSING:
                tag = _option(transitions, candidates, token, place)
                best = -math.inf
                backpointers[token, place] = 0
                for other in range(n_before):
                    state = _CLOSED
                    if token > start:
                        state = transitions[
                            _option(transitions, candidates, token - 1, other), _LEAVES
                        ]
                    # A breach is very costly rather than barred, so that there is always a path.
                    fits = transitions[tag, _NEEDS] == _ANY or transitions[tag, _NEEDS] == state
                    score = before[other] - (0 if fits else 1e3)
                    if score > best:
                        best, backpointers[token, place] = score, other
                if must_close and token == end - 1 and transitions[tag, _LEAVES] != _CLOSED:
                    best -= 1e3
                probability = probabilities[token, place - 1] if place else 0.0
                now[place] = best + math.log(probability + _UNLIKELY)
                last = place if now[place] > now[last] else last
                place += 1
            n_before, top = place, now[last]
            for other in range(n_before):
                now[other] -= top
        for token in range(end - 1, start - 1, -1):
            chosen[token] = _option(transitions, candidates, token, last)
            last = backpointers[token, last]
