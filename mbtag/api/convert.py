"""Move a corpus from one format to another, a chunk at a time."""

from collections.abc import Iterator, Sequence

from mbtag.base.arrays import U8
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Batch
from mbtag.corpus.formats.columns import Columns
from mbtag.corpus.formats.conllu import likely_place, read_place
from mbtag.corpus.formats.writers import WRITERS
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import Field, Request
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
    if to not in WRITERS:
        raise UsageError(f"unknown format {to!r}; convert writes {', '.join(WRITERS)}")
    if into and to != "conllu":
        raise UsageError("--into names fields of CoNLL-U, so it needs --to conllu")
    if columns and to == "raw":
        raise UsageError("raw text holds no columns; leave out --column")
    fields = tuple(map(Field.named, columns or ()))
    request = Request(format, encoding, fields, spacing=to in ("conllu", "raw"))
    request = request._replace(tokeniser=model.load_tokeniser if model else None)
    places = [Field.named(name) for name in into]
    if len({place.conllu for place in places} - {""}) < len(places):
        raise UsageError("--into needs different fields of CoNLL-U, such as upos,xpos,misc:Chunk")
    # The first chunk with tokens settles the places, so that a column stays in one field.
    guessed: dict[int, list[Field]] = {}

    def scan(job: ChunkJob) -> tuple[ChunkJob, Batch, list[Column]]:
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
                    f"{len(values)} columns; choose some with --column"
                )
            yield WRITERS[to](batch, list(zip(targets, values, strict=True)))


def _all_columns(job: ChunkJob, batch: Batch) -> list[Column]:
    """UPOS of CoNLL-U, and all but the word of other formats."""
    if job.format == "conllu":
        return [read_place(batch, "upos")]
    if job.format == "raw":
        return []
    spans = zip(batch.starts[1:], batch.ends[1:], strict=True)
    found = [batch.chunk.column(starts, ends) for starts, ends in spans]
    return list(map(job.reader.values, found)) if isinstance(job.reader, Columns) else found


def _likely_places(columns: Sequence[Column]) -> list[Field]:
    places: list[str] = []
    for number, column in enumerate(columns, 2):
        place = likely_place(column.types)
        places.append(f"Column{number}" if place in places else place)
    return [Field(place, 0, place) for place in places]
