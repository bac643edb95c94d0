"""A probabilistic right-linear grammar of chunks (Ponvert, Baldridge and Erk 2011).

A token begins a chunk, is inside one, is outside, or is a stop: punctuation or a sentence's end.
No chunk crosses a stop, so what is seen next to stops teaches what chunks begin and end with.
"""

import numpy as np

from mbtag.base.arrays import F64, I32, I64, F64x2, Flags, owners_of
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel

STOP, BEGIN, INSIDE, OUTSIDE = range(4)  # STOP is also the unit of all stops
N_STATES = 4

# [state, next state]: a chunk has at least two tokens.
ALLOWED = np.array([[1, 1, 0, 1], [0, 0, 1, 0], [1, 1, 1, 1], [1, 1, 0, 1]], np.float64)


def stream_of(units: I32, offsets: I64) -> I32:
    """The units with a stop before and after each sentence."""
    return np.insert(units, offsets, STOP)


def expect(steps: F64x2, stream: I32) -> tuple[F64x2, F64]:
    """The expected count of each step, and for each token the chance that it is INSIDE."""
    counts, inside = np.zeros(steps.shape), np.zeros(len(stream))
    _forward_backward(steps, stream, np.empty((len(stream), N_STATES)), counts, inside)
    return counts, inside


def joined(steps: F64x2, units: I32, offsets: I64) -> Flags:
    """For each token, whether it is more likely than not in one chunk with the token before."""
    inside = expect(steps, stream_of(units, offsets))[1]
    return inside[np.arange(1, len(units) + 1) + owners_of(offsets)] > 0.5


@kernel
def _forward_backward(steps: F64x2, stream: I32, before: F64x2, counts: F64x2, inside: F64) -> None:
    """`steps[unit, state * 4 + next state]` weighs the unit and the next state, given the state."""
    for i in range(len(stream)):
        now = before[i]
        now[:] = 0
        if stream[i] == STOP or i == 0:
            now[STOP] = 1
            continue
        step, last, total = steps[unsigned(stream[i - 1])], before[i - 1], 1e-300
        for state in range(1, N_STATES):
            for old in range(N_STATES):
                now[state] += last[old] * step[old * N_STATES + state]
            total += now[state]
        for state in range(1, N_STATES):
            now[state] *= 1 / total
    after = (1.0, 0.0, 0.0, 0.0)
    for i in range(len(stream) - 2, -1, -1):
        step, count, now = steps[unsigned(stream[i])], counts[unsigned(stream[i])], before[i]
        ahead = (
            _ahead(step, STOP, after),
            _ahead(step, BEGIN, after),
            _ahead(step, INSIDE, after),
            _ahead(step, OUTSIDE, after),
        )
        total = now[0] * ahead[0] + now[1] * ahead[1] + now[2] * ahead[2] + now[3] * ahead[3]
        scale = 1 / (total + 1e-300)
        for state in range(N_STATES):
            for new in range(N_STATES):
                cell = state * N_STATES + new
                count[cell] += now[state] * scale * step[cell] * after[new]
        inside[i] = now[INSIDE] * ahead[INSIDE] * scale
        if stream[i] == STOP:
            after = (1.0, 0.0, 0.0, 0.0)
        else:
            after = (0.0, ahead[1] * scale, ahead[2] * scale, ahead[3] * scale)


def _ahead(step: F64, state: int, after: tuple[float, float, float, float]) -> float:
    at = state * N_STATES
    early = step[at] * after[0] + step[at + 1] * after[1]
    return early + step[at + 2] * after[2] + step[at + 3] * after[3]
