"""A small fixed network that turns measures of evidence into a probability.

Its weights come with the package, and `scripts/fit_word_forms.py` makes them.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, F32x2
from mbtag.base.errors import require


class SmallNetwork(NamedTuple):
    hidden: F32x2  # [measure and then the bias, unit]
    output: F32  # [unit and then the bias]

    @staticmethod
    def read(path: Path) -> "SmallNetwork":
        weights = json.loads(path.read_text("utf-8"))
        return SmallNetwork(*(np.array(weights[name], np.float32) for name in SmallNetwork._fields))

    def probabilities(self, measures: F32x2) -> F64:
        units = np.tanh(measures @ self.hidden[:-1] + self.hidden[-1])
        logits = (units @ self.output[:-1] + self.output[-1]).astype(np.float64)
        # Rounded, so that the order in which BLAS adds does not decide a tie.
        return ((1 + np.tanh(logits / 2)) / 2).round(3)

    def check(self) -> None:
        require(self.hidden.shape[1] + 1 == len(self.output), "network")
        require(all((np.abs(weights) < 1e6).all() for weights in self), "network")
