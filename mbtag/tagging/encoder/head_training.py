"""Train a head on vectors that are already made."""

import math
import re
from typing import Any

import numpy as np
import torch

from mbtag.base.arrays import I32, I64
from mbtag.base.symbols import MISSING
from mbtag.tagging.encoder.devices import has_fast_bfloat16, one_thread
from mbtag.tagging.encoder.heads import REACH, Head, Heads, Inputs, scores_of

_INPUTS_PER_UNIT = 8
_RUN = 16  # tokens that are drawn together, so that each has its neighbours at no further cost
_RUNS_AT_ONCE = 32
_EPOCHS = (20, 40)  # as a rule, and for a small corpus
_STEPS = (300, 3000)  # below the first a corpus is small; the second is the most
_RATE = 3e-3
_DECAY = 0.1
_DROPOUT = ((10, 20, 40), (0.25, 0.4, 0.5))  # the more epochs, the greater the share
_MASKS = 4096


def parts_of_classes(names: list[str]) -> Any:
    """`[part, class]`: 1 where a tag has a part, such as Case=Nom. Each is also a part of itself.

    A class's weights are the sum of its parts', so a rare tag learns from those like it.
    """
    numbers: dict[str, int] = {}
    pairs = [
        (len(names) + numbers.setdefault(part, len(numbers)), number)
        for number, name in enumerate(names)
        for part in re.split(r"[|+]|(?<=^.)-", name)
        if part != name
    ]
    parts = torch.eye(len(names) + len(numbers), len(names))
    for pair in pairs:
        parts[pair] = 1
    return parts


@one_thread()
def train_head(
    heads: Heads, inputs: Inputs, classes: I32, tokens: I64, names: list[str], seed: int
) -> Head:
    """Learn the `classes` of these `tokens`, which are whole sentences. Some may be MISSING."""
    chance, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    dtype = torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32
    n_units = math.ceil(len(heads.means) / _INPUTS_PER_UNIT)
    tagged = np.flatnonzero(classes[tokens] != MISSING)
    epoch = max(len(tagged) / (_RUN * _RUNS_AT_ONCE), 1)  # in steps
    n_steps = int(min(np.clip(_EPOCHS[0] * epoch, *_STEPS), _EPOCHS[1] * epoch))
    dropped = float(np.interp(n_steps / epoch, *_DROPOUT))
    parts = parts_of_classes(names).to(dtype)

    def layer(n_inputs: int, n_outputs: int) -> Any:
        bound = 1 / math.sqrt(n_inputs)
        return torch.empty(n_inputs + 1, n_outputs).uniform_(-bound, bound, generator=generator)

    # Drawing a mask costs more than a layer does, so each step takes its masks from these.
    draws = torch.rand(_MASKS, len(heads.means), generator=generator)
    masks = (draws >= dropped).to(dtype) / (1 - dropped)

    def dropout(values: Any) -> Any:
        first = chance.integers(_MASKS - len(values))
        return values * masks[first : first + len(values), : values.shape[1]]

    weights: Any = Head(
        word=layer(len(heads.means), n_units),
        values=torch.zeros(heads.n_values, n_units),
        context=layer((2 * REACH + 1) * n_units, n_units),
        output=torch.zeros(n_units + 1, len(parts)),
    )

    def current() -> Any:
        head = Head(*(one.to(dtype) for one in weights))
        return head._replace(output=head.output @ parts)

    parameters = [one.requires_grad_() for one in weights]
    optimiser = torch.optim.AdamW(parameters, _RATE, weight_decay=_DECAY, fused=True)
    for step in range(n_steps if len(tagged) else 0):
        # The rate rises over the first twentieth of the steps, and then falls to nothing.
        optimiser.param_groups[0]["lr"] = _RATE * min(20 * (step + 1) / n_steps, 1 - step / n_steps)
        firsts = chance.choice(tagged, _RUNS_AT_ONCE) - _RUN // 2
        drawn = tokens.take(firsts[:, np.newaxis] + np.arange(_RUN), mode="wrap").ravel()
        batch: Any = heads.standardised(inputs.take(drawn))
        batch = batch._replace(vectors=dropout(batch.vectors.to(dtype)))
        scores = scores_of(current(), batch, dropout).float()
        answers = torch.from_numpy(classes[drawn]).long()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, answers, ignore_index=MISSING).backward()
        optimiser.step()
    return Head(*(one.detach().half().numpy() for one in current()))
