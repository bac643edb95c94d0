"""Apply several models to files, and write all their layers together."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from mbtag.base.arrays import U8
from mbtag.base.cells import constant, filled
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import Notation, bracket_spans, chunk_spans
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.output import nested_xml
from mbtag.corpus.output.layers import Layer, write_columns, write_json_lines
from mbtag.corpus.output.sinks import open_output, write_pieces
from mbtag.corpus.reading import ChunkJob, map_jobs
from mbtag.corpus.request import Field, Request
from mbtag.discovery import PROCEDURES
from mbtag.models import Model, is_model, load_model


class _LayerWriter(NamedTuple):
    write: Callable[[Sentences, Sequence[Layer]], U8]
    head: bytes = b""
    tail: bytes = b""


def annotate(
    paths: Sequence[str],
    output: str | None = None,
    *,
    to: str | None = None,
    header: bool = False,
    **reading: Any,
) -> None:
    """Write the layers of the models among `paths` for the files that follow them."""
    models = [paths[0], *takewhile(_names_models, paths[1:])]
    files = paths[len(models) :]
    if late := list(filter(_names_models, files)):
        raise UsageError(f"{late[0]} comes after {files[0]}, which is no model; name models first")
    endings = Path(output or "").name.lower().split(".")[1:][-2:]
    to = to or next((name for name in _WRITERS if name in endings), "columns")
    if header and to != "columns":
        raise UsageError(f"--header is for columns; {to} names its layers anyway")
    inputs = [str(file) for model in models for file in _model_files(Path(model))]
    with open_output(output, [*inputs, *(files or ["-"])]) as file:
        annotator = Annotator(models)
        if header:
            file.write(("\t".join(["word", *annotator.names]) + "\n").encode())
        write_pieces(file, annotator.write(files, _WRITERS[to], Request.of(**reading)))


class _PlannedLayer(NamedTuple):
    """A layer that a model will make."""

    name: str
    notation: Notation
    field: Field
    named: bool  # its model was named by the user, and not found in a folder


class Annotator:
    """Models in order. A folder stands for the models in it, discovered ones first."""

    def __init__(self, paths: Sequence[PathLike]) -> None:
        self._planned: list[_PlannedLayer] = []
        self._inputs: dict[str, Field] = {}
        self._tags: set[str] = set()
        # Each model, with the earlier layer, by number, that stands for each feature it reads.
        self._steps: list[tuple[Model, dict[str, int]]] = []
        for given in map(Path, paths):
            for path in _model_files(given):
                self._add(load_model(path).suited_to("text"), path, path == given)

    @property
    def names(self) -> list[str]:
        return [layer.name for layer in self._planned]

    def layers(self, sentences: Sentences) -> list[Layer]:
        columns: list[Column] = []
        for model, sources in self._steps:
            features = {name: filled(columns[number]) for name, number in sources.items()}
            given = sentences._replace(columns={**sentences.columns, **features})
            columns += [column for _, column in model.label(given)]
        pairs = zip(self._planned, columns, strict=True)
        return [Layer(planned.name, planned.notation, column) for planned, column in pairs]

    def write(
        self,
        paths: Sequence[PathLike],
        writer: _LayerWriter,
        request: Request,
    ) -> Iterator[U8 | bytes]:
        """The annotated files as pieces of UTF-8, each as soon as it is ready."""
        features = tuple(self._inputs.values())
        request = request._replace(features=features, known_tags=self._tags)
        learnt = (model.load_tokeniser for model, _ in self._steps if model.tokeniser is not None)
        request = request._replace(tokeniser=next(learnt, None))

        def write(job: ChunkJob) -> U8 | bytes:
            sentences = job.scan().sentences
            return writer.write(sentences, self.layers(sentences)) if sentences.n_tokens else b""

        yield writer.head
        yield from map_jobs(write, paths, request)
        yield writer.tail

    def _add(self, model: Model, path: Path, named: bool) -> None:
        sources = self._sources(model.features)
        for feature in model.features:
            if feature.name not in sources:
                self._inputs[feature.name] = feature
            source = self.names[sources[feature.name]] if feature.name in sources else None
            origin = f"the layer {source}" if source else "the input"
            notify(f"{path} takes its column {feature.name} from {origin}")
        self._steps.append((model, sources))
        self._tags.update(model.request().known_tags)
        for output in model.outputs:
            for field in output.fields:
                name = path.stem if len(model.fields) == 1 else field.name
                if procedure := PROCEDURES.get(output.labeller.kind):
                    name = procedure.layer
                layer = _PlannedLayer(self._free_name(name), output.notation, field, named)
                self._planned.append(layer)

    def _sources(self, features: Sequence[Field]) -> dict[str, int]:
        """A named column comes from a model of that column; numbered ones from the last models."""
        layers = list(enumerate(self._planned))
        sources = {
            feature.name: number
            for feature in features
            for number, layer in layers
            if not feature.number and feature.conllu == layer.field.conllu
        }
        numbered = sorted((field for field in features if field.number), key=lambda f: f.number)
        latest = [number for number, layer in layers if layer.named]
        return sources | {f.name: n for f, n in zip(numbered[::-1], latest[::-1], strict=False)}

    def _free_name(self, name: str) -> str:
        """A name that XML and JSON take as it is, and that no other layer has."""
        name = re.sub(r"[^A-Za-z0-9_]", "_", name)
        name = name if re.match("(?i)(?!xml)[a-z]", name) else f"layer_{name}"
        taken = {"word", "tags", *self.names}
        spellings = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
        return next(spelling for spelling in spellings if spelling not in taken)


def _names_models(path: str) -> bool:
    return Path(path).is_dir() or is_model(path)


def _model_files(path: Path) -> list[Path]:
    """The file itself, or the `.mbt` files of a folder."""
    if not path.is_dir():
        return [path]
    ranks = {kind: rank for rank, kind in enumerate(PROCEDURES)}
    files = sorted(path.glob("*.mbt"), key=lambda file: (ranks.get(file.stem, len(ranks)), file))
    if not files:
        raise UsageError(f"{path} holds no .mbt files; fill it with `mbtag discover all`")
    return files


def _write_xml(sentences: Sentences, layers: Sequence[Layer]) -> U8:
    spans = [layer for layer in layers if layer.notation in ("brackets", "chunks")]
    spans.sort(key=lambda layer: (layer.notation == "chunks", layer.name == "mwu"))
    return nested_xml.write_xml(sentences, layers, [_elements(layer, sentences) for layer in spans])


def _elements(layer: Layer, sentences: Sentences) -> nested_xml.Elements:
    name, attributes = layer.name, []
    if layer.notation == "brackets":
        firsts, lasts = bracket_spans(layer.labels)
    else:
        types, (firsts, lasts, kinds) = chunk_spans(layer.labels.normalized(), sentences.offsets)
        if name != "mwu":
            name, source = "chunk", constant(layer.name, len(kinds))
            typed = Column(kinds, Symbols.of(types))
            attributes = [Layer("layer", "tags", source), Layer("type", "tags", typed)]
    tags = nested_xml.start_tags(name, attributes, len(firsts))
    return nested_xml.Elements(firsts, lasts, tags, f"</{name}>")


_WRITERS = {
    "jsonl": _LayerWriter(write_json_lines),
    "xml": _LayerWriter(_write_xml, head=nested_xml.HEAD, tail=nested_xml.TAIL),
    "columns": _LayerWriter(write_columns),
}
