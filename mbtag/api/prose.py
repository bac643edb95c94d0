"""Tokenisers for `train`, and raw text from Python."""

from collections.abc import Sequence

from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.corpus.as_written import character_offsets
from mbtag.corpus.batches import Chunk
from mbtag.corpus.formats.raw import reader
from mbtag.corpus.lists.abbreviations import read_abbreviations
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.spacing import Tokens
from mbtag.models import Model
from mbtag.tasks.tokenising.tokeniser import LearntTokeniser


def train_tokeniser(
    sentences: Sentences | None,
    raw: Sequence[PathLike],
    request: Request,
    base: Model | None = None,
) -> LearntTokeniser | None:
    """The sentences' tokeniser or else the base's, with what raw text and the user's list add."""
    from mbtag.tasks.tokenising.evidence import with_raw_text
    from mbtag.tasks.tokenising.training import learn_tokeniser

    if sentences is not None:
        tokeniser = learn_tokeniser(sentences._replace(words=sentences.words.normalized()))
    elif base and base.tokeniser is not None:
        tokeniser = LearntTokeniser.unpacked(base.tokeniser)
    elif request.options.abbreviations is None:
        return None
    else:
        raise UsageError("this model gets no tokeniser, so it has no use for --abbreviations")
    words = tokeniser.words
    if raw:
        batches = read_batches(raw, Request(encoding=request.encoding, tokeniser=lambda: tokeniser))
        words = with_raw_text(words, (Tokens.of(batch).running_text()[0] for batch in batches))
    if (path := request.options.abbreviations) is not None:
        words = words.with_abbreviations(read_abbreviations(path, request.encoding))
    return tokeniser.knowing(words)


def split_text(text: str, request: Request) -> tuple[Sentences, list[tuple[int, int]]]:
    """The sentences and, if the request asks for offsets, the range of each word's token."""
    chunk = Chunk(Symbols.of([text]).data.tobytes(), "<text>", 1, text.count("\n"))
    batch = reader(FileStart(b"", chunk.source), request).scan(chunk)
    if not request.options.offsets:
        return batch.sentences, []
    starts, ends = (character_offsets(chunk.data, edge[0]) for edge in (batch.starts, batch.ends))
    return batch.sentences, list(zip(starts.tolist(), ends.tolist(), strict=True))
