"""Move a corpus from one format to another, a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mbtag.base.arrays import U8, Flags
from mbtag.base.cells import either, text_of
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import Additions, Batch
from mbtag.corpus.formats.columns import QuotedColumns, unquoted
from mbtag.corpus.formats.conllu import likely_place, read_place
from mbtag.corpus.formats.conllu.afresh import as_conllu
from mbtag.corpus.formats.raw import sentence_ids
from mbtag.corpus.reading import Job, map_jobs
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import is_boundary, is_markup
from mbtag.corpus.spacing import Tokens
from mbtag.models import Model


def convert(
    paths: Sequence[PathLike],
    to: str,
    *,
    columns: Sequence[str] | None = None,
    into: Sequence[str] = (),
    model: Model | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[U8 | bytes]:
    """The files in another format, as pieces of UTF-8. The options are those of the command."""
    if to not in _WRITERS:
        raise UsageError(f"unknown format {to!r}; convert writes {', '.join(_WRITERS)}")
    if into and to != "conllu":
        raise UsageError("--into names fields of CoNLL-U, so it needs --to conllu")
    if columns and to == "raw":
        raise UsageError("raw text holds no columns; leave out --columns")
    fields = tuple(map(Field.named, columns or ()))
    request = Request(format, encoding, fields, spacing=to in ("conllu", "raw"))
    request = request._replace(tokeniser=model.load_tokeniser if model else None)
    places = [Field.named(name) for name in into]
    if len({place.conllu for place in places} - {""}) < len(places):
        raise UsageError("--into needs different fields of CoNLL-U, such as upos,xpos,misc:Chunk")
    # The first chunk with tokens settles the places, so that a column stays in one field.
    guessed: dict[int, list[Field]] = {}

    def scan(job: Job) -> tuple[Job, Batch, list[Column]]:
        batch = job.scan()
        if columns is None and to != "raw":
            return job, batch, _all_columns(job, batch)
        return job, batch, [batch.sentences.columns[field.name] for field in fields]

    for job, batch, values in map_jobs(scan, paths, request):
        if job.format == to == "conllu" and columns is None and not into:
            yield job.chunk.text + job.reader.ending(job.chunk.text[-256:])
        elif batch.sentences.n_tokens:
            if job.format == "conllu" and not into:
                targets = list(fields or map(Field.named, ["upos"] * len(values)))
            else:
                targets = places or guessed.setdefault(len(values), _likely_places(values))
            if len(targets) != len(values):
                raise UsageError(
                    f"--into names {len(targets)} fields, and {job.chunk.source} gives "
                    f"{len(values)} columns; choose some with --columns"
                )
            yield _WRITERS[to](batch, list(zip(targets, values, strict=True)))


def _all_columns(job: Job, batch: Batch) -> list[Column]:
    """UPOS of CoNLL-U, and all but the word of other formats."""
    if job.format == "conllu":
        return [read_place(batch, "upos")]
    if job.format == "raw":
        return []
    spans = zip(batch.starts[1:], batch.ends[1:], strict=True)
    found = [batch.chunk.column(starts, ends) for starts, ends in spans]
    return list(map(unquoted, found)) if isinstance(job.reader, QuotedColumns) else found


def _likely_places(columns: Sequence[Column]) -> list[Field]:
    places: list[str] = []
    for number, column in enumerate(columns, 2):
        place = likely_place(column.types)
        places.append(f"Column{number}" if place in places else place)
    return [Field(place, 0, place) for place in places]


def _refuse(batch: Batch, column: Column, is_bad: Callable[[str], bool], why: str) -> None:
    for i, value in enumerate(column.types.tolist()):
        if is_bad(value):
            raise batch.chunk.error(f"{value!r} {why}", batch.starts[0, np.argmax(column.ids == i)])


def _filled(column: Column) -> Column:
    """With `_` for an empty value, which would lose its column."""
    return Column(column.ids, Symbols.of(value or "_" for value in column.types.tolist()))


def _is_last(batch: Batch) -> Flags:
    flags = np.zeros(batch.sentences.n_tokens, bool)
    flags[batch.sentences.offsets[1:] - 1] = True
    return flags


def _conllu(batch: Batch, additions: Additions) -> U8:
    filled = [(field, _filled(column)) for field, column in additions]
    return as_conllu(batch.sentences, sentence_ids(batch), filled)


def _token_lines(batch: Batch, additions: Additions, opening: str, closing: str) -> U8:
    words, lasts = batch.sentences.words, _is_last(batch)
    if not additions:
        is_special = is_markup if opening else is_boundary
        _refuse(batch, words, is_special, "would not be read as a word; keep a column beside it")
    cells = [("\t", _filled(column)) for _, column in additions]
    before, after = either(np.roll(lasts, 1), "", opening), either(lasts, "\n", f"\n{closing}")
    return text_of([("", before), ("", words), *cells, ("", after)])


def _text(batch: Batch, additions: Additions) -> U8:
    if len(additions) > 1:
        raise UsageError(f"word/TAG holds one tag, not {len(additions)}; choose it with --columns")
    for _, tags in additions:
        why = "cannot be read back from word/TAG; convert to columns"
        _refuse(batch, tags, lambda tag: " " in tag or ("/" in tag and tag != "/"), why)
    ids, (data, offsets) = batch.sentences.words
    spaces = np.flatnonzero(data == ord(" "))
    # A space within a word becomes a no-break space, as in UDPipe's horizontal format.
    data = np.insert(np.where(data == ord(" "), np.uint8(0xA0), data), spaces, 0xC2)
    words = Column(ids, Symbols(data, offsets + np.searchsorted(spaces, offsets)))
    cells = [("/", _filled(tags)) for _, tags in additions]
    return text_of([("", words), *cells, ("", either(_is_last(batch), " ", "\n"))])


def _raw(batch: Batch, _: Additions) -> U8:
    """A sentence a line, and a blank line before each paragraph."""
    tokens, lasts = Tokens.of(batch.sentences), _is_last(batch)
    gaps = np.where(lasts[tokens.words[1:] - 1], 2, tokens.spaced).astype(np.int32)
    opens = tokens.opens.copy()
    opens[0] &= batch.chunk.first_line > 1
    after = Column(gaps, Symbols.of(["", " ", "\n"]))
    return text_of([("", either(opens, "", "\n")), ("", tokens.forms), ("", after)])


_WRITERS: dict[str, Callable[[Batch, Additions], U8]] = {
    "conllu": _conllu,
    "columns": lambda batch, additions: _token_lines(batch, additions, "", "\n"),
    "vertical": lambda batch, additions: _token_lines(batch, additions, "<s>\n", "</s>\n"),
    "text": _text,
    "raw": _raw,
}
