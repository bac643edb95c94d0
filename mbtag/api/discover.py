"""Find structure in raw text: `mbtag.discover`, and the command of that name."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mbtag.api.arguments import as_list, explaining_options
from mbtag.api.tagger import Tagger, load
from mbtag.base.dask import on_cluster
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.overwriting import check_output
from mbtag.base.progress import notify
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.headings import WORD
from mbtag.corpus.in_memory import Sentence, Text, in_batches, paths_or_sentences, sentences_of
from mbtag.corpus.lists.counts import WordCounts, count_list_among, read_counts
from mbtag.corpus.lists.sheets import as_plain_list
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request, pop_reader_options
from mbtag.corpus.sources import read_text
from mbtag.discovery import PROCEDURES, discoverer_of
from mbtag.discovery.discoverer import COUNTS, Discoverer, Option
from mbtag.discovery.text import FILE, RawText
from mbtag.models import Model

__all__ = ["PROCEDURES", "Discoverer", "Option", "discover", "discover_all", "discoverer_of"]


@explaining_options
def discover(
    kind: str,
    text: Text = (),
    *,
    using: Tagger | PathLike | Sequence[Tagger | PathLike] = (),
    seed: int = 0,
    scheduler: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Tagger:
    """Find structure in raw text: a path, several paths, or sentences as lists of words.

    The kinds and the options are those of `mbtag discover`, as in `classes=45`. In place of a
    file, `counts` may be a dict from word to count, and `words` a list.
    """
    discoverer = discoverer_of(kind)
    request = Request.of(format, encoding, **pop_reader_options(settings))
    settings = _checked_settings(kind, discoverer.options, settings)
    earlier = [_discovered(model) for model in as_list(using)]
    paths, sentences = paths_or_sentences(text)

    if "words" in settings:
        settings["words"] = _words(settings["words"], encoding)
    if "counts" in settings:
        settings["counts"] = _counts(settings["counts"], encoding)
    elif COUNTS in discoverer.options and format is None and count_list_among(paths, encoding):
        settings["counts"], paths = read_counts(paths[0], encoding), []

    with on_cluster(scheduler):
        if "counts" in settings and not paths and sentences == ():
            counts = settings.pop("counts")
            return Tagger(Model.of(discoverer.run(counts, seed, earlier, settings)))
        splitter = None
        if "split" in settings:
            from mbtag.api.split import LanguageSplitter

            splitter = LanguageSplitter(paths, request, Path(settings.pop("split")))
        batches = splitter.batches() if splitter else _batches(paths, sentences, request)
        if settings.get("nodes") == "files":
            batches = _batches_by_file(paths, request)
        # A thesaurus serves by its vectors. Its labels are slow to find, and nothing reads them.
        raw = RawText.read(batches, [model for model in earlier if model.kind != "thesaurus"])
        labeller = discoverer.run(raw, seed, earlier, settings)
        if splitter:
            splitter.write(labeller)
    return Tagger(_model(labeller, raw))


@explaining_options
def discover_all(
    text: Text,
    output: PathLike,
    *,
    seed: int = 0,
    scheduler: str | None = None,
    **reading: Any,
) -> dict[str, str]:
    """Write a model of each kind into the folder `output`. Returns the path for each kind."""
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{output} is a file; `discover all` needs a folder to write into")
    if output == "-":
        raise UsageError("`discover all` writes several models; after -o, name a folder")
    paths, sentences = paths_or_sentences(text)
    raw = RawText.read(_batches(paths, sentences, Request.of(**reading)))
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {kind: str(folder / f"{kind}.mbt") for kind in PROCEDURES}
    for path in outputs.values():
        check_output(path, paths, "model")
    # All are learnt before any is written, so that a failure leaves no mix of old and new models.
    labellers: list[Labeller] = []
    models = {}
    with on_cluster(scheduler):
        for kind in PROCEDURES:
            labellers.append(discoverer_of(kind).run(raw, seed, labellers, {}))
            models[kind] = _model(labellers[-1], raw)
            notify(f"learnt {kind} ({len(labellers)} of {len(PROCEDURES)})")
            if kind == "languages":
                raw = _of_largest_language(raw, labellers[-1])
    for kind, model in models.items():
        model.save(outputs[kind])
    return outputs


def _checked_settings(
    kind: str, options: Sequence[Option], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings without those that are None, which ask for the default."""
    by_name = {option.name: option for option in options}
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name not in by_name:
            raise UsageError(f"discovering {kind} has no option {name!r}")
        by_name[name].check(value)
    return given


def _batches(
    paths: Sequence[PathLike], sentences: Iterable[Sentence], request: Request
) -> Iterable[Sentences]:
    return read_batches(paths, request) if paths else map(sentences_of, in_batches(sentences))


def _batches_by_file(paths: Sequence[PathLike], request: Request) -> Iterable[Sentences]:
    if len(paths) < 2:
        raise UsageError("--nodes files needs several files; name one for each document")
    for number, path in enumerate(paths):
        for batch in read_batches([path], request):
            source = Column(np.zeros(batch.n_tokens, np.int32), Symbols.of([str(number)]))
            yield batch.with_column(FILE, source)


def _of_largest_language(text: RawText, languages: Labeller) -> RawText:
    """The text without the sentences of its other languages. Undecided sentences stay."""
    found = np.concatenate([languages.label(batch).ids for batch in text])
    firsts = text.whole.offsets[:-1].clip(max=len(found) - 1)
    is_foreign = found[firsts] > 0
    if not is_foreign.any():
        return text
    notify(
        f"{is_foreign.mean():.1%} of the sentences are in other languages, and the other kinds "
        "learn without them; `discover languages --split` writes a file for each language"
    )
    return RawText.read([text.whole.take(np.flatnonzero(~is_foreign))])


def _model(labeller: Labeller, text: RawText) -> Model:
    return Model.of(labeller, tokens=text.whole.n_tokens, sentences=text.whole.n_sentences)


def _discovered(model: Tagger | PathLike) -> Labeller:
    """What a discovered model holds, for another to build on."""
    loaded = (model if isinstance(model, Tagger) else load(model)).model
    if loaded.is_supervised:
        raise UsageError(f"--using takes a model from `mbtag discover`, and {model} is not one")
    return loaded.labeller


def _words(words: PathLike | Collection[str], encoding: str | None) -> Collection[str]:
    if not isinstance(words, str | os.PathLike):
        return words
    text = as_plain_list(read_text(words, encoding), os.fspath(words), (WORD,))
    return [line.strip() for line in text.splitlines() if line.strip()]


def _counts(counts: PathLike | Mapping[str, float], encoding: str | None) -> WordCounts:
    if not isinstance(counts, Mapping):
        return read_counts(counts, encoding)
    for word, count in counts.items():
        if not isinstance(word, str) or not 0 <= count < math.inf:
            raise DataError(f"expected a word and a count from 0, found {word!r}: {count!r}")
    if not any(counts.values()):
        raise DataError("expected words with counts, found none")
    return WordCounts.of(counts.items())
