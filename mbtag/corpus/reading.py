"""Read files whole, or stream them through a function on several threads."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from threading import Lock
from typing import NamedTuple, TypeVar
from weakref import WeakSet

import numpy as np

from mbtag.base.arrays import I64, U8, offsets_of
from mbtag.base.errors import DataError, MbtagError
from mbtag.base.files import PathLike, name_of
from mbtag.base.parallel import in_order, n_threads
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Additions, Batch, Chunk
from mbtag.corpus.chunks import CHUNK_SIZE, cut
from mbtag.corpus.detection import detect, open_reader
from mbtag.corpus.formats.conllu import read_place
from mbtag.corpus.in_memory import SentenceList
from mbtag.corpus.protocol import TAIL_SIZE, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart, is_markup
from mbtag.corpus.sentence_breaks import with_breaks
from mbtag.corpus.sources import LineSource, Source, decode
from mbtag.corpus.tag_columns import foreign_tag, without_placeholders

R = TypeVar("R")
CorpusInput = Sequence[PathLike] | SentenceList

_PATIENCE = 0.02  # seconds of silence after which a pipe's format is decided from what has come
_PRELUDE = re.compile(r"# |sep=.$|.*[,;]{2}$")  # a comment, or a title in a spreadsheet
_told_of_breaks: WeakSet[Reader] = WeakSet()  # so that each file gets one note


class ChunkJob(NamedTuple):
    """A chunk, and how to read it."""

    chunk: Chunk
    format: str
    reader: Reader

    def scan(self) -> Batch:
        decode(self.chunk.text, self.chunk.source, self.chunk.first_line)
        batch = self.reader.scan(self.chunk)
        if self.reader.longest_sentence is None:
            return batch
        sentences = with_breaks(batch.sentences, self.reader.longest_sentence)
        if sentences is not batch.sentences and self.reader not in _told_of_breaks:
            _told_of_breaks.add(self.reader)
            notify(
                f"{self.chunk.source} lacks sentence breaks, so they are put after full stops "
                "and the like"
            )
        return batch._replace(sentences=sentences)


class Corpus(NamedTuple):
    """Whole files, and where in them each token is."""

    sentences: Sentences
    lines: I64  # by token
    sources: tuple[str, ...]  # by chunk
    offsets: I64  # the tokens of each chunk
    format: str  # of the first file; "" if there was no input

    def place(self, token: int) -> tuple[str, int]:
        """The file and the line of a token."""
        chunk = np.searchsorted(self.offsets, token, side="right") - 1
        return self.sources[chunk], int(self.lines[token])

    def inputs(self, request: Request) -> Sentences:
        """The sentences as a model may see them: with the features, but without the labels."""
        columns = {field.name: self.sentences.columns[field.name] for field in request.features}
        return self.sentences._replace(columns=columns)


def input_files(given: CorpusInput) -> Sequence[PathLike]:
    return () if isinstance(given, SentenceList) else given


def input_name(given: CorpusInput) -> str:
    """As messages name it."""
    return given.name if isinstance(given, SentenceList) else name_of(*given)


def read_corpus(given: CorpusInput, request: Request) -> Corpus:
    """All sentences of the files or the list. No file, or `-`, is standard input."""
    if not isinstance(given, SentenceList):
        return _read_files(given, request)
    sentences, numbers = given.read(request)
    offsets = offsets_of([sentences.n_tokens])
    return Corpus(
        sentences, lines=numbers, sources=(given.name,), offsets=offsets, format="columns"
    )


def _read_files(paths: Sequence[PathLike], request: Request) -> Corpus:
    def read(job: ChunkJob) -> tuple[Sentences, I64, str, str, object]:
        batch = job.scan()
        sentences = batch.sentences
        if job.format == "conllu" and sentences.n_tokens:
            for field in request.extras:
                sentences = sentences.with_column(field.name, read_place(batch, field.conllu))
        layout = len(batch.starts), *job.reader.default_names()
        return sentences, batch.lines(), job.chunk.source, job.format, layout

    parts = [part for part in map_jobs(read, paths, request) if part[0].n_tokens]
    if not parts:
        columns = {field.name: Column.of([]) for field in request.fields}
        nothing = Sentences.of([])._replace(columns=columns)
        return Corpus(
            nothing, lines=np.empty(0, np.int64), sources=(), offsets=offsets_of([]), format=""
        )
    batches, lines, sources, formats, layouts = zip(*parts, strict=True)
    if "letters" in formats and len(set(formats)) > 1:
        message = "this is a word list, and not all the other files are; say which with --format"
        raise DataError(message, sources[formats.index("letters")])
    # Only some of the files may have spacing and extras.
    names = [name for name in batches[0].columns if all(name in b.columns for b in batches)]
    batches = tuple(b._replace(columns={n: b.columns[n] for n in names}) for b in batches)
    offsets = offsets_of([batch.n_tokens for batch in batches])
    sentences = Sentences.concatenate(batches)
    corpus = Corpus(
        sentences=sentences,
        lines=np.concatenate(lines),
        sources=sources,
        offsets=offsets,
        format=formats[0],
    )
    if corpus.format == "letters":
        return corpus
    for label in request.labels:
        if len(set(layouts)) > 1 and label.conllu != "lemma":
            _require_one_tag_set(corpus, label.name, np.array(list(map(layouts.index, layouts))))
        if set(formats) != {"conllu"}:
            tags = without_placeholders(sentences.columns[label.name], sentences.offsets)
            sentences = sentences.with_column(label.name, tags)
    return corpus._replace(sentences=sentences)


def _require_one_tag_set(corpus: Corpus, name: str, layouts: I64) -> None:
    """Where files differ in their columns, the last may be a different thing in each."""
    tags, by_token = corpus.sentences.columns[name], layouts.repeat(np.diff(corpus.offsets))
    first, *others = (np.flatnonzero(by_token == layout) for layout in dict.fromkeys(layouts))
    own = tags.take(first)
    for tokens in others:
        theirs = tags.take(tokens)
        found = foreign_tag(theirs, set(own.types.tolist()))
        if found and (expected := foreign_tag(own, set(theirs.types.tolist()))):
            raise DataError(
                f"expected tags such as {expected!r} in {corpus.sources[0]}, found ones such as "
                f"{found!r}; the files have different columns, so check --column",
                corpus.place(tokens[0])[0],
            )


def read_tagged(given: CorpusInput, request: Request) -> Corpus:
    """A corpus to learn from or to score on: it has tokens, and no label is wholly blank."""
    corpus = read_corpus(given, request)
    names = input_name(given)
    if not corpus.sentences.n_tokens:
        raise DataError("the corpus is empty; expected tagged sentences", names)
    for field in request.labels:
        if not corpus.sentences.columns[field.name].types.size:
            column = field.conllu if corpus.format == "conllu" else field.name
            raise DataError(f"the {column} column is blank; name another with --column", names)
    return corpus


def read_batches(paths: Sequence[PathLike], request: Request) -> Iterator[Sentences]:
    """The sentences of the files, up to a megabyte at a time. No batch is empty."""
    batches = map_jobs(lambda job: job.scan().sentences, paths, request)
    return (batch for batch in batches if batch.n_tokens)


def rewrite(
    label: Callable[[Sentences], Additions], paths: Sequence[PathLike], request: Request
) -> Iterator[U8 | bytes]:
    """The files in pieces, with the columns that `label` gives put in."""

    def write(job: ChunkJob) -> tuple[Reader, U8]:
        batch = job.scan()
        if not batch.sentences.n_tokens:
            return job.reader, job.reader.unchanged(batch)
        return job.reader, job.reader.write(batch, label(batch.sentences))

    previous, tail = None, b""
    for reader, output in map_jobs(write, paths, request):
        if previous is not None and reader is not previous:
            yield previous.ending(tail)
        previous, tail = reader, (tail + output[-TAIL_SIZE:].tobytes())[-TAIL_SIZE:]
        yield output


def map_jobs(
    function: Callable[[ChunkJob], R], paths: Sequence[PathLike], request: Request
) -> Iterator[R]:
    """`function` of each chunk of the files, in order."""
    one_at_a_time = Lock()

    def run(job: ChunkJob) -> R:
        # A sentence that fills a whole chunk takes the memory that is meant for all threads.
        is_large = job.reader.text_size(job.chunk) > CHUNK_SIZE // 2
        with one_at_a_time if is_large else nullcontext():
            return function(job)

    return in_order(run, _jobs(paths or ["-"], request))


def format_of(path: PathLike, request: Request) -> str:
    """The format in which a file would be read."""
    with closing(LineSource(path, request.encoding)) as source:
        return _begin(source, request)[1]


def _jobs(paths: Sequence[PathLike], request: Request) -> Iterator[ChunkJob]:
    for number, path in enumerate(paths, 1):
        source = LineSource(path, request.encoding)
        try:
            sample, name, reader = _begin(source, request)
            if name == "raw" and not (request.format or request.options.raw_text_flag):
                notify(f"{source.name} looks like prose, so it is read as --format raw, not text")
            size = request.batch_size // n_threads()
            if (chunks := reader.chunks(source, sample.head)) is None:
                chunks = cut(source, sample.head, reader, size)
                chunks = chunks if sample.is_final else _confirmed(chunks, name, reader, request)
            for chunk in chunks:
                yield ChunkJob(
                    chunk._replace(file_number=number, shares_output=len(paths) > 1), name, reader
                )
        finally:
            source.close()


def _begin(source: Source, request: Request) -> tuple[FileStart, str, Reader]:
    """Read enough to decide the format: a chunk, or from a waiting pipe a whole sentence."""
    head = b""
    while len(head) < CHUNK_SIZE and (block := source.read(CHUNK_SIZE - len(head))):
        head += block
        if not request.labels and b"\n" in block and not source.has_more(_PATIENCE):
            sample = FileStart(head, source.name, ended=False)
            if opened := _open_early(sample, request):
                return sample, *opened
    sample = FileStart(head, source.name, len(head) < CHUNK_SIZE)
    sample.is_final = True
    return sample, *open_reader(sample, request)


def _open_early(sample: FileStart, request: Request) -> tuple[str, Reader] | None:
    """None if no sentence has ended. A doubt waits too, since more lines may settle it."""
    is_told = request.format or request.options.raw_text_flag
    if all(is_markup(row) or (_PRELUDE.match(row) and not is_told) for row in sample.rows):
        return None
    try:
        name, reader = open_reader(sample, request)
    except MbtagError:
        if sample.is_final or not sample.lines[-1]:
            raise
        return None
    head = sample.head
    first = len(head) - len(head.lstrip())
    is_ready = name == "raw" or reader.sentence_end(head, 0, len(head)) > first
    return (name, reader) if is_ready else None


def _confirmed(
    chunks: Iterator[Chunk], name: str, reader: Reader, request: Request
) -> Iterator[Chunk]:
    """The chunks of a pipe that was judged by its first sentence.

    A file is judged by more lines. When those have come, they must not say otherwise.
    """

    def confirm(sample: FileStart) -> None:
        later, is_same = name, True
        if sample.is_final:
            later, other = open_reader(sample, request)
            is_same = other.decisions == reader.decisions
        elif not request.format:
            with suppress(MbtagError):
                later = detect(sample, request)
        if later != name:
            raise DataError(
                f"the first lines were read as {name}, but what came later shows that this is "
                f"{later}; say --format {later}",
                sample.source,
            )
        if not is_same:
            raise DataError(
                "the lines that came later are laid out otherwise than the first; save the input "
                "to a file, and read that",
                sample.source,
            )

    head, source = b"", ""
    for chunk in chunks:
        head, source = head + chunk.text, chunk.source
        sample = FileStart(head, source, ended=False)
        confirm(sample)
        yield chunk
        if sample.is_final or len(head) >= CHUNK_SIZE:
            yield from chunks
            return
    confirm(FileStart(head, source))
