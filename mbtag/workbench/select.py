"""Choose the sentences to annotate next."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I64, I64x2, offsets_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.sentences import Sentences
from mbtag.corpus.batches import Chunk
from mbtag.corpus.output.sorting import excerpt
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import Request
from mbtag.metrics.scores import predict
from mbtag.models import Model
from mbtag.workbench.active_learning import choose


class Selected(NamedTuple):
    row: dict[str, Any]
    format: str
    text: bytes  # the sentence as its file has it, ready to be joined to others


class _Part(NamedTuple):
    sentences: Sentences
    chunk: Chunk
    format: str
    spans: I64x2  # [sentence] where in the chunk its first and its last word start
    lines: I64  # [sentence]


def select(
    model: Model,
    paths: Sequence[PathLike],
    *,
    top: int | None = None,
    tokens: int | None = None,
    features: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[Selected]:
    """The best sentences first, until there are `top` of them or they hold `tokens`."""
    if not model.is_supervised:
        raise UsageError(f"a {model.labeller.kind} model has no doubts; use one from `mbtag train`")
    request = model.request(format, encoding, features)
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
            "file": part.chunk.source,
            "line": int(part.lines[own]),
            "tokens": len(words),
            "unknown": int((~known[span]).sum()),
            "expected_errors": round(float(doubt[span].sum()), 2),
            "score": round(score, 3),
            "text": " ".join(words),
        }
        if part.format == "raw":  # tokenised, since sentences of prose have no lines of their own
            text = f"{row['text']}\n".encode()
        else:
            text = excerpt(part.chunk.text, part.format, *part.spans[own].tolist())
        yield Selected(row, part.format, text)
        n_tokens += len(words)
        if rank == top or (tokens is not None and n_tokens >= tokens):
            return


def _scan(request: Request, job: ChunkJob) -> _Part:
    batch = job.scan()
    firsts, lasts = batch.sentences.offsets[:-1], batch.sentences.offsets[1:] - 1
    spans = np.column_stack([batch.starts[0, firsts], batch.starts[0, lasts]])
    columns = {field.name: batch.sentences.columns[field.name] for field in request.features}
    sentences = batch.sentences._replace(columns=columns)
    return _Part(sentences, job.chunk, job.format, spans, batch.lines()[firsts])
