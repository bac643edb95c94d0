"""What `mbtag similar` does: look a word up in a thesaurus, or export all of it."""

import os
import re
from collections.abc import Iterator
from typing import Any, Literal

from mbtag.api.files import open_output
from mbtag.api.graphs import WordGraph
from mbtag.api.tagger import Tagger, load
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.discovery.thesaurus.model import Thesaurus


def similar(model: Tagger | PathLike, word: str, *, top: int = 10) -> dict[str, Any]:
    """The `top` nearest words with the contexts that they share, and the word's neighbours."""
    return _thesaurus(model, top).describe_word(word, top)


def export_thesaurus(
    model: Tagger | PathLike,
    output: PathLike | None,
    *,
    to: Literal["edges", "word2vec"],
    top: int = 10,
) -> None:
    """Write each word's `top` nearest words as an edge list, or its vector as word2vec text."""
    if to not in ("edges", "word2vec"):
        raise UsageError(f"a thesaurus is exported to edges or word2vec, found {to!r}")
    thesaurus = _thesaurus(model, top)
    inputs = [] if isinstance(model, Tagger) else [os.fspath(model)]
    with open_output(None if output is None else os.fspath(output), inputs) as file:
        if to == "edges":
            for piece in WordGraph.of(thesaurus.words, thesaurus.graph(top)).lines():
                file.write(piece.data)
        else:
            file.writelines(line.encode() for line in _word2vec_lines(thesaurus))
        file.flush()


def _thesaurus(model: Tagger | PathLike, top: int) -> Thesaurus:
    if top < 1:
        raise UsageError(f"top must be a whole number from 1 up, found {top!r}")
    labeller = (model if isinstance(model, Tagger) else load(model)).model.labeller
    if not isinstance(labeller, Thesaurus):
        raise UsageError(f"{model} is no thesaurus; make one with `mbtag discover thesaurus`")
    return labeller


def _word2vec_lines(thesaurus: Thesaurus) -> Iterator[str]:
    n_words, n_dimensions = thesaurus.vectors.shape
    yield f"{n_words} {n_dimensions}\n"
    numbers = " %.4f" * n_dimensions + "\n"
    for word, vector in zip(thesaurus.words.tolist(), thesaurus.unit_vectors, strict=True):
        # The format has no way to quote a space.
        yield re.sub(r"\s", "_", word) + numbers % tuple(vector.tolist())
