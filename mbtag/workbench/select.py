"""Active learning: which sentences would teach a tagger the most for each token annotated?

A token is worth the tagger's doubt about it, plus its doubt about the word's other tokens, which
one example would also help to clear up. Each time a word is chosen its worth shrinks, so that a
batch does not teach one thing many times.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I64, Flags, I64x2, offsets_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.overwriting import check_output
from mbtag.base.sentences import Sentences
from mbtag.corpus.output.sinks import open_output
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import Request
from mbtag.metrics.scores import predict
from mbtag.models import Model, load_model

_DEFAULT_TOP = 20
_OVERHEAD = 3  # tokens' worth of effort that any sentence costs, so that scraps do not win
_DECAY = 0.3  # what is left of an unknown word's worth once it has been chosen
_KNOWN_SHARE = 0.1  # one more example of a known word says little about its other tokens


class Selected(NamedTuple):
    row: dict[str, Any]
    format: str
    text: bytes  # the sentence as its file has it, ready to be joined to others
    preamble: bytes  # what that file begins with, such as a header
    postamble: bytes


class _Part(NamedTuple):
    sentences: Sentences
    job: ChunkJob
    spans: I64x2  # [sentence] where in the chunk its first and its last word start
    lines: I64  # [sentence]


def select_from_files(
    model: str,
    paths: Sequence[str],
    *,
    top: int | None,
    tokens: int | None,
    output: str | None,
    **reading: Any,
) -> list[dict[str, Any]]:
    """What `mbtag select` does. The sentences go to `output`, and a row on each is returned."""
    inputs = [model, *(paths or ["-"])]
    if output and output != "-":
        check_output(output, inputs)
    if top is None and tokens is None:
        top = _DEFAULT_TOP
    chosen = list(select(load_model(model), paths, top=top, tokens=tokens, **reading))
    if output is not None:
        if len(formats := sorted({one.format for one in chosen})) > 1:
            raise UsageError(f"one file cannot hold {' and '.join(formats)}; convert them first")
        if len(preambles := {one.preamble for one in chosen}) > 1:
            raise UsageError(
                "one file cannot hold tables with different headers; convert them first"
            )
        with open_output(output, inputs) as file:
            file.writelines(preambles)
            file.writelines(one.text for one in chosen)
            file.writelines({one.postamble for one in chosen})
    return [one.row for one in chosen]


def select(
    model: Model,
    paths: Sequence[PathLike],
    *,
    top: int | None = None,
    tokens: int | None = None,
    features: Sequence[str] = (),
    **reading: Any,
) -> Iterator[Selected]:
    """The best sentences first, until there are `top` of them or they hold `tokens`."""
    if not model.is_supervised:
        raise UsageError(f"a {model.labeller.kind} model has no doubts; use one from `mbtag train`")
    request = model.request(features=features, **reading)
    parts = [
        part
        for part in map_jobs(partial(_scan, request), paths, request)
        if part.sentences.n_tokens
    ]
    if not parts:
        raise DataError("there are no sentences to choose from", name_of(*paths))
    pool = Sentences.concatenate([part.sentences for part in parts])
    starts = offsets_of([part.sentences.n_sentences for part in parts])
    _, known, confidence = predict(model.labeller, pool)
    assert known is not None and confidence is not None
    doubt, n_tokens = np.clip(1 - confidence.astype(float), 0, 1), 0
    for rank, (sentence, score) in enumerate(choose(pool, doubt, known), 1):
        number = np.searchsorted(starts, sentence, side="right") - 1
        part, own = parts[number], sentence - starts[number]
        span = slice(*pool.offsets[sentence : sentence + 2])
        words = pool.words.types.take(pool.words.ids[span]).tolist()
        row: dict[str, Any] = {
            "file": part.job.chunk.source,
            "line": int(part.lines[own]),
            "tokens": len(words),
            "unknown": int((~known[span]).sum()),
            "expected_errors": round(float(doubt[span].sum()), 2),
            "score": round(score, 3),
            "text": " ".join(words),
        }
        first, last = part.spans[own].tolist()
        reader = part.job.reader
        text = reader.excerpt(part.job.chunk.text, first, last, words)
        yield Selected(row, part.job.format, text, reader.preamble, reader.postamble)
        n_tokens += len(words)
        if rank == top or (tokens is not None and n_tokens >= tokens):
            return


def _scan(request: Request, job: ChunkJob) -> _Part:
    batch = job.scan()
    firsts, lasts = batch.sentences.offsets[:-1], batch.sentences.offsets[1:] - 1
    spans = np.column_stack([batch.starts[0, firsts], batch.starts[0, lasts]])
    columns = {field.name: batch.sentences.columns[field.name] for field in request.features}
    sentences = batch.sentences._replace(columns=columns)
    return _Part(sentences, job, spans, batch.lines()[firsts])


class Choice(NamedTuple):
    sentence: int
    score: float  # its worth for each token, given the sentences chosen before it


def choose(sentences: Sentences, doubt: F64, known: Flags) -> Iterator[Choice]:
    """All sentences but repeats, best first. `doubt` is each token's chance of a wrong tag."""
    offsets, words = sentences.offsets, sentences.words.normalized().lowered().ids
    elsewhere = np.bincount(words, doubt)[words] - doubt
    worth = doubt * (1 + np.where(known, _KNOWN_SHARE, 1) * elsewhere)
    costs = np.diff(offsets) + _OVERHEAD
    novelty = np.ones(words.max(initial=0) + 1)
    decay = np.where(known, 1 - (1 - _DECAY) * doubt, _DECAY)
    # Scores only fall, so an old one is an upper bound, and most are never worked out again.
    bounds = np.add.reduceat(worth, offsets[:-1]) / costs
    heap = [(-bound, sentence) for sentence, bound in enumerate(bounds.tolist())]
    heapq.heapify(heap)
    seen: set[bytes] = set()
    while heap:
        sentence = heapq.heappop(heap)[1]
        span = slice(offsets[sentence], offsets[sentence + 1])
        if words[span].tobytes() in seen:
            continue
        types, firsts = np.unique(words[span], return_index=True)
        score = float(worth[span][firsts] @ novelty[types] / costs[sentence])
        if heap and score < -heap[0][0]:
            heapq.heappush(heap, (-score, sentence))
            continue
        seen.add(words[span].tobytes())
        novelty[types] *= decay[span][firsts]
        yield Choice(sentence, score)
