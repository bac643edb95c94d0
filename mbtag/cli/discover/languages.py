"""`mbtag discover languages`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import click

from mbtag.base.arrays import I32
from mbtag.base.errors import UsageError
from mbtag.base.files import replacing
from mbtag.base.parallel import in_order
from mbtag.cli.discover.job import Job, discovery_options
from mbtag.corpus import reading
from mbtag.corpus.batches import Batch
from mbtag.corpus.formats import FORMATS
from mbtag.corpus.formats.writers import WRITERS
from mbtag.corpus.output.sorting import sort_sentences
from mbtag.discovery.languages import LanguageIdentifier, discover


@click.command("languages")
@discovery_options
@click.option(
    "--split",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write each language's sentences, unchanged, to a file in this new or empty folder.",
)
def command(job: Job, split: Path | None) -> None:
    """Separate the languages of a mixed corpus.

    They are named L1, L2... from the largest down. A sentence that fits none gets `_`.

    \b
    mbtag discover languages crawl.txt -o languages.mbt --split by-language
    mbtag inspect languages.mbt
    """
    if split is None:
        identifier = discover(job.read(), seed=job.seed)
    else:
        if split.exists() and any(split.iterdir()):
            raise UsageError(f"{split} already holds files; give --split a new or empty folder")
        # Kept, since a pipe cannot be read again.
        request = job.request._replace(spacing=True)
        chunks = list(reading.map_jobs(_splittable, job.texts, request))
        batches = in_order(lambda chunk: chunk.scan().sentences._replace(columns={}), iter(chunks))
        identifier = discover(job.read(batches), seed=job.seed)
        _write_languages(identifier, chunks, split)
    n_languages = identifier.names.size
    job.save(identifier, f"{n_languages} language{'s' * (n_languages > 1)}")


def _splittable(chunk: reading.ChunkJob) -> reading.ChunkJob:
    if chunk.format not in ("text", "tagged", "columns", "conllu", "raw"):
        raise UsageError(
            f"--split cannot take the {chunk.format} format apart; "
            "leave it out, and mark each sentence's language with `mbtag tag`"
        )
    return chunk


def _sorted_prose(batch: Batch, languages: I32) -> dict[int, bytes]:
    """A sentence on each line, spaced as it was."""
    lines = filter(None, WRITERS["raw"](batch, []).tobytes().split(b"\n"))
    texts: dict[int, list[bytes]] = {}
    for language, line in zip(languages.tolist(), lines, strict=True):
        texts.setdefault(language, []).append(line + b"\n")
    return {language: b"".join(own) for language, own in texts.items()}


def _write_languages(
    identifier: LanguageIdentifier, chunks: Sequence[reading.ChunkJob], folder: Path
) -> None:
    def sort(chunk: reading.ChunkJob) -> tuple[str, dict[int, bytes]]:
        batch = chunk.scan()
        ending = (*FORMATS[chunk.format], ".txt")[0]
        if not batch.sentences.n_tokens:
            return ending, {}
        languages = identifier.identify(batch.sentences)
        if chunk.format == "raw":
            return ending, _sorted_prose(batch, languages)
        return ending, sort_sentences(batch, chunk.reader, languages)

    folder.mkdir(parents=True, exist_ok=True)
    names = [*identifier.names.tolist(), "undecided"]
    files: dict[str, BinaryIO] = {}
    with ExitStack() as stack:
        for ending, texts in in_order(sort, iter(chunks)):
            for language, text in texts.items():
                if (name := names[language] + ending) not in files:
                    files[name] = stack.enter_context(replacing(folder / name))
                files[name].write(text)
