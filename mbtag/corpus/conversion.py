"""Move a corpus from one format to another, a chunk at a time."""

from collections.abc import Iterator, Sequence

from mbtag.base.arrays import U8
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Batch
from mbtag.corpus.formats import FORMATS, WRITABLE_FORMATS
from mbtag.corpus.formats.conllu.fields import likely_place
from mbtag.corpus.formats.vertical import write_vertical
from mbtag.corpus.protocol import TAIL_SIZE
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import CONLLU_FIELDS, Field, Request


def convert_files(
    paths: Sequence[PathLike],
    request: Request,
    to: str,
    columns: Sequence[str] | None,
    into: Sequence[str],
) -> Iterator[U8 | bytes]:
    """The files in the format `to`, as pieces of UTF-8. See `api.convert` for the options."""
    target = FORMATS.get(to)
    if target is None or target.write is None:
        raise UsageError(f"unknown format {to!r}; convert writes {', '.join(WRITABLE_FORMATS)}")
    if into and not target.has_named_fields:
        raise UsageError("--into names fields of CoNLL-U, so it needs --to conllu")
    if columns and not target.has_columns:
        raise UsageError(f"{to} text holds no columns; leave out --column")
    fields = tuple(map(Field.named, columns or ()))
    request = request._replace(labels=fields, spacing=target.has_spacing)
    places = [Field.named(name) for name in into]
    if len({place.conllu for place in places} - {""}) < len(places):
        raise UsageError("--into needs different fields of CoNLL-U, such as upos,xpos,misc:Chunk")
    keeps_all = columns is None and target.has_columns
    # The first chunk with tokens settles the places, so that a column stays in one field.
    guessed: dict[int, list[Field]] = {}
    head = b""

    def scan(job: ChunkJob) -> tuple[ChunkJob, Batch, list[Column]]:
        batch = job.scan()
        if keeps_all:
            return job, batch, job.reader.default_columns(batch)
        return job, batch, [batch.sentences.columns[field.name] for field in fields]

    for job, batch, values in map_jobs(scan, paths, request):
        keeps_fields = FORMATS[job.format].has_named_fields and not into
        if job.format == to and keeps_fields and keeps_all:
            yield job.chunk.text + job.reader.ending(job.chunk.text[-TAIL_SIZE:])
        elif to == "vertical" and (structures := job.reader.structures(batch)) is not None:
            yield write_vertical(batch, values, structures)
        elif batch.sentences.n_tokens:
            if keeps_fields:
                targets = [Field.named("upos")] if keeps_all else list(fields)
            else:
                targets = places or guessed.setdefault(len(values), _likely_places(values))
            if len(targets) != len(values):
                raise UsageError(
                    f"--into names {len(targets)} fields, and {job.chunk.source} gives "
                    f"{len(values)} columns; choose some with --column"
                )
            names = job.reader.default_names() if keeps_all else [f.heading for f in fields]
            if names and not into and not keeps_fields:
                targets = _named(targets, names)
            if target.head and (own := target.head(targets)) != head:
                if head:
                    message = f"{job.chunk.source} has other columns than the files before it"
                    raise UsageError(f"{message}; choose some with --column")
                head = own
                yield head
            yield target.write(batch, list(zip(targets, values, strict=True)))


def _named(guessed: Sequence[Field], names: Sequence[str]) -> list[Field]:
    """Columns keep their names. One that is called as a field of CoNLL-U goes to that field."""
    own = [name.lower() if name.lower() in CONLLU_FIELDS[2:] else "" for name in names]
    fields = []
    for number, (field, name, place) in enumerate(zip(guessed, names, own, strict=True), 2):
        place = place or (f"Column{number}" if field.conllu in own else field.conllu)
        fields.append(field._replace(conllu=place, heading=name))
    return fields


def _likely_places(columns: Sequence[Column]) -> list[Field]:
    places: list[str] = []
    for number, column in enumerate(columns, 2):
        place = likely_place(column.types)
        places.append(f"Column{number}" if place in places else place)
    return [Field(name=place, number=0, conllu=place) for place in places]
