"""Split a string as `--format raw` splits a file."""

from mbtag.base.symbols import Symbols
from mbtag.corpus.batches import Chunk
from mbtag.corpus.formats.raw import reader
from mbtag.corpus.sample import FileStart
from mbtag.models import Model


def tokenise(model: Model, text: str) -> list[list[str]]:
    """The words of each sentence, by the model's tokeniser or else by Unicode's rules."""
    content = Symbols.of([text]).data.tobytes()
    raw = reader(FileStart(b"", "<text>"), model.request()._replace(features=()))
    sentences = raw.scan(Chunk(content, "<text>", 1, text.count("\n"))).sentences
    return sentences.split(sentences.words.tolist())
