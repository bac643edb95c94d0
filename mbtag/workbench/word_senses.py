"""A word's senses for a reader: typical lines from a text, and the graph of its neighbours."""

from typing import Any

import numpy as np

from mbtag.base.errors import DataError
from mbtag.base.parallel import slices
from mbtag.base.symbols import MISSING
from mbtag.corpus.reading import Corpus
from mbtag.discovery.senses.model import Senses
from mbtag.graphs.similarity import cosine_graph, unit_rows
from mbtag.workbench.concordance import Quote, visible
from mbtag.workbench.neighbourhood import LINKS_PER_WORD, Neighbourhood, edges_of

_TOKENS_AT_ONCE = 1 << 14


def examples(model: Senses, word: str, corpus: Corpus, n_lines: int) -> list[dict[str, Any]]:
    """For each sense, the different lines that it wins by the widest margin."""
    family, chooser = _family(model, word), model.chooser
    words, families = chooser.find(corpus.sentences.words)
    tokens = np.flatnonzero(families == family)
    if not len(tokens):
        raise DataError(f"the text lacks {word!r}, so it has no examples")
    senses = chooser.candidates_of(family)
    prototypes = unit_rows(chooser.candidates.prototypes[chooser.candidates.rows[senses]])
    cosines = np.concatenate(
        [
            chooser.space.contexts(words, corpus.sentences.offsets, tokens[some]) @ prototypes.T
            for some in slices(len(tokens), _TOKENS_AT_ONCE)
        ]
    )
    margins = cosines.max(axis=1) - cosines.mean(axis=1)
    rows: list[dict[str, Any]] = []
    for sense in range(len(senses)):
        own = np.flatnonzero(cosines.argmax(axis=1) == sense)
        lines: dict[str, dict[str, Any]] = {}
        for token in tokens[own[np.argsort(-margins[own], kind="stable")]].tolist():
            row = Quote.of(corpus, token, reach=8).as_row()
            place = {"sense": str(sense + 1), "file": row["file"], "line": row["line"]}
            lines.setdefault(row["context"], place | {"context": visible(row["context"])})
            if len(lines) == n_lines:
                break
        rows += lines.values()
    return rows


def neighbourhood(model: Senses, word: str) -> Neighbourhood:
    """The cues of each sense as its cluster, linked to those that are nearest in topic."""
    cues = model.cues[model.chooser.candidates_of(_family(model, word))]
    senses, words = np.nonzero(cues != MISSING)[0], cues[cues != MISSING]
    if len(words) < 2:
        raise DataError(f"{word!r} has too few neighbours to draw; try a commoner word")
    graph = cosine_graph(model.chooser.space.topics[words], LINKS_PER_WORD).undirected()
    return Neighbourhood(
        word=word,
        words=model.spelled(words),
        weights=[1.0] * len(words),
        clusters=senses.tolist(),
        edges=edges_of(graph),
    )


def _family(model: Senses, word: str) -> int:
    if (family := model.family_of(word)) == MISSING:
        raise DataError(f"the model has no senses for {word!r}; try a commoner content word")
    return family
