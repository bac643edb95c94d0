"""`discover languages --split`: write each language's sentences, unchanged, to its own file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike, replacing
from mbtag.base.parallel import in_order
from mbtag.base.sentences import Labeller, Sentences
from mbtag.corpus.formats import FORMATS
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import Request
from mbtag.discovery.languages.identifier import LanguageIdentifier


class LanguageSplitter:
    """Keeps the input in memory between learning and writing, since a pipe cannot be read again."""

    def __init__(self, paths: Sequence[PathLike], request: Request, folder: Path) -> None:
        if not paths:
            raise UsageError("--split takes files apart; give the text as paths")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} already holds files; give --split a new or empty folder")
        self._folder = folder
        self._chunks = list(map_jobs(_splittable, paths, request._replace(spacing=True)))

    def batches(self) -> Iterator[Sentences]:
        return in_order(
            lambda chunk: chunk.scan().sentences._replace(columns={}), iter(self._chunks)
        )

    def write(self, identifier: Labeller) -> None:
        assert isinstance(identifier, LanguageIdentifier)
        self._folder.mkdir(parents=True, exist_ok=True)
        names = [*identifier.names.tolist(), "undecided"]
        files: dict[str, BinaryIO] = {}
        with ExitStack() as stack:
            for chunk, texts in in_order(lambda c: (c, _sorted(c, identifier)), iter(self._chunks)):
                for language, text in texts.items():
                    name = names[language] + FORMATS[chunk.format].usual_ending
                    if name not in files:
                        files[name] = stack.enter_context(replacing(self._folder / name))
                        if chunk.reader.preamble.rstrip() not in text:
                            files[name].write(chunk.reader.preamble)
                    files[name].write(text)


def _splittable(chunk: ChunkJob) -> ChunkJob:
    if not FORMATS[chunk.format].can_split:
        raise UsageError(
            f"--split cannot take the {chunk.format} format apart; "
            "leave it out, and mark each sentence's language with `mbtag tag`"
        )
    return chunk


def _sorted(chunk: ChunkJob, identifier: LanguageIdentifier) -> dict[int, bytes]:
    """The chunk's text in each language."""
    batch = chunk.scan()
    if not batch.sentences.n_tokens:
        return {}
    return chunk.reader.sort_sentences(batch, identifier.identify(batch.sentences))
