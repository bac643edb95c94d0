"""An encoder as a model file names it, and the vectors that it has made lately."""

import os
import re
import threading
from collections import deque
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from mbtag.base.arrays import Array
from mbtag.base.errors import DataError, require
from mbtag.base.extras import require_extra
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder.files import checksum_of_weights, folder_on_hub

if TYPE_CHECKING:
    from mbtag.tagging.encoder.network import Network

_RECENT_TOKENS = 200_000  # about a batch of text, whose later columns need the same vectors
_lock = threading.Lock()  # one batch is encoded at a time, on all threads

Wording = tuple[str, ...]


@dataclass(frozen=True)
class Encoder:
    name: str  # on the Hugging Face Hub, or the whole path of a folder
    revision: str  # the commit on the Hub; empty for a folder
    sha256: str  # of the weights

    @staticmethod
    def named(name: str) -> "Encoder":
        """Pin the encoder of this name or in this folder, as it is now."""
        require_extra("encoder", "--encoder")
        if Path(name).is_dir():
            return Encoder(str(Path(name).resolve()), "", checksum_of_weights(Path(name)))
        if Path(name).is_absolute() or name.startswith(".") or Path(name).exists():
            raise DataError("expected a folder with an encoder, or a Hugging Face name", name)
        folder = folder_on_hub(name)
        return Encoder(name, folder.name, checksum_of_weights(folder))

    def vectors(self, sentences: Sentences, keeper: dict[Wording, Array] | None = None) -> Array:
        """`[token, width]` in float16. Whatever goes into `keeper` is never encoded again."""
        words = sentences.words.normalized()
        wordings = list(map(tuple, sentences.split(words.tolist())))
        with _lock:
            found = _loaded(self).vectors(wordings)
        if keeper is not None:
            keeper.update(found)
        return np.concatenate([found[wording] for wording in wordings])

    def check(self) -> None:
        require(self.name and "\0" not in self.name, "encoder")
        require(re.fullmatch("([0-9a-f]{40})?", self.revision), "encoder")


class _Store:
    """A sentence's vectors stay for as long as they are recent or someone holds them."""

    def __init__(self, network: "Network") -> None:
        self._network = network
        self._known: WeakValueDictionary[Wording, Array] = WeakValueDictionary()
        self._recent: deque[Array] = deque()
        self._n_recent = 0

    def vectors(self, wordings: list[Wording]) -> dict[Wording, Array]:
        found = {one: vectors for one in wordings if (vectors := self._known.get(one)) is not None}
        if new := [wording for wording in dict.fromkeys(wordings) if wording not in found]:
            sentences = Sentences.of(new)
            vectors = self._network.vectors(sentences)
            for wording, (start, end) in zip(new, pairwise(sentences.offsets), strict=True):
                found[wording] = self._known[wording] = vectors[start:end].copy()
                self._recent.append(found[wording])
            self._n_recent += sentences.n_tokens
        while self._n_recent > _RECENT_TOKENS:
            self._n_recent -= len(self._recent.popleft())
        return found


@cache
def _loaded(encoder: Encoder) -> _Store:
    require_extra("encoder", "this model")
    folder = _folder_of(encoder)
    from mbtag.tagging.encoder.network import Network

    return _Store(Network(folder))


def _folder_of(encoder: Encoder) -> Path:
    """One that has the pinned weights."""
    moved = os.environ.get("MBTAG_ENCODER")
    if moved and checksum_of_weights(Path(moved)) == encoder.sha256:
        return Path(moved)
    if encoder.revision:
        folder = folder_on_hub(encoder.name, encoder.revision)
    else:
        folder = Path(encoder.name)
    if not folder.is_dir():
        message = "the model's encoder is not here; set MBTAG_ENCODER to the folder that has it"
        raise DataError(message, str(folder))
    if checksum_of_weights(folder) != encoder.sha256:
        raise DataError(
            f"these are not the weights of {encoder.name} that the model was trained with; "
            "set MBTAG_ENCODER to a folder that has those, or train the model again",
            str(folder),
        )
    return folder
