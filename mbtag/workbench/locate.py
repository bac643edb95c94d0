"""Find the column and the tokens that a user asks about."""

import os
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, offsets_of, owners_of
from mbtag.base.errors import DataError, UsageError
from mbtag.corpus.batches import Chunk
from mbtag.corpus.detection import detect, open_reader
from mbtag.corpus.reading import ChunkJob, Corpus
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart
from mbtag.metrics.scores import predict
from mbtag.models import Model
from mbtag.tagging.protocol import SupervisedTagger

_NAME = "<argument>"


def up_to(model: Model, column: str | None) -> Model:
    """The model without the outputs after that column, or after its first."""
    names = [output.field.name for output in model.outputs]
    if column is not None and column not in names:
        raise UsageError(f"the model has no column {column!r}; it fills {', '.join(names)}")
    return replace(model, outputs=model.outputs[: names.index(column or names[0]) + 1])


def tagger_of(model: Model) -> Any:
    """What ranks the tags of the last column."""
    return model.outputs[-1].tagger


def read_argument(text: str, request: Request) -> Corpus:
    """Text from the command line, with spaces between its tokens unless it is plainly prose."""
    data = os.fsencode(text) + b"\n"
    sample = FileStart(data, _NAME, ended=True)
    if request.format is None and detect(sample, request) != "raw":
        request = request._replace(format="text")
    name, reader = open_reader(sample, request)
    batch = ChunkJob(Chunk(data, _NAME, 1, data.count(b"\n")), name, reader).scan()
    offsets = offsets_of([batch.sentences.n_tokens])
    return Corpus(batch.sentences, batch.lines(), (_NAME,), offsets, name)


def find_tokens(
    corpus: Corpus,
    tagger: SupervisedTagger,
    word: str | None = None,
    position: int | None = None,
    line: int | None = None,
) -> I64:
    """Those that fit all that is given. With no word or position, each sentence's least sure."""
    sentences = corpus.sentences
    if not sentences.n_tokens:
        raise DataError('there is no sentence; give one, as in "The owl sleeps ."')
    tokens, owners = np.arange(sentences.n_tokens), owners_of(sentences.offsets)
    if line is not None and not len(tokens := tokens[corpus.lines == line]):
        raise DataError("there is no token on this line", corpus.sources[0], line)
    if position is not None:
        longest = np.diff(sentences.offsets)[owners[tokens]].max()
        if not len(tokens := tokens[tokens - sentences.offsets[owners[tokens]] + 1 == position]):
            raise UsageError(f"there is no word {position} there; the sentence has {longest}")
    if word is not None:
        return _spelled(corpus, tokens, unicodedata.normalize("NFC", word))
    if position is not None:
        return tokens
    heard = np.unique(owners[tokens])
    confidence = predict(tagger, sentences.take(heard)).confidence
    assert confidence is not None
    tokens = tokens[
        np.argsort(confidence[np.isin(sentences.tokens_of(heard), tokens)], kind="stable")
    ]
    return tokens[np.unique(owners[tokens], return_index=True)[1]]


def _spelled(corpus: Corpus, tokens: I64, word: str) -> I64:
    words = corpus.sentences.words.normalized()
    for column, wanted in ((words, word), (words.lowered(), word.lower())):
        fits = np.array([spelling == wanted for spelling in column.types.tolist()])
        if len(found := tokens[fits[column.ids[tokens]]]):
            return found
    raise UsageError(
        f"the sentence has no word {word!r}; check how it is tokenised, "
        "or give the word's number with --position"
    )
