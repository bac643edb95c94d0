"""What `mbtag mbtg` does."""

import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mbtag.api.train import fit
from mbtag.api.word_lists import Resources
from mbtag.base import container
from mbtag.base.arrays import offsets_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import replacing
from mbtag.base.overwriting import check_output
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.compat.mbt.flags import (
    DEFAULT_OPTIONS,
    Flags,
    count,
    is_silent,
    read_flags,
    read_options,
    settings_text,
)
from mbtag.compat.mbt.lists import CHECKSUMS, Lists, lines
from mbtag.compat.mbt.reader import GOLD, MbtReader
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field, Request
from mbtag.models import is_model, load_model
from mbtag.tagging.pattern.recipe import PatternRecipe
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.tagging.pattern.training import extract

_LISTS: dict[str, Callable[[Lists], bytes]] = {
    "lexicon": Lists.lexicon,
    "l": Lists.ambiguity_classes,
    "L": Lists.frequent_words,
    "rare": Lists.rare_words,
    "t": Lists.tag_counts,
}

# Files that cannot be made again from the model, and where it keeps their checksums.
_FURTHER_CHECKSUMS = {"s": "settings_crc", "K": "known_cases_crc", "U": "unknown_cases_crc"}


def generate(arguments: list[str]) -> None:
    flags = read_flags(arguments, "TEepPO%MnskulrLtKUD", "X")
    source = flags.get("T") or flags.get("E")
    if not source:
        raise UsageError("name the corpus with -T FILE, or with -E FILE if it has further columns")
    flags = {"e": "<utt>", "p": "ddfa", "P": "dFapsss", "O": DEFAULT_OPTIONS} | flags
    known, unknown = read_options(flags["O"])
    recipe = PatternRecipe(
        known=flags["p"],
        unknown=flags["P"],
        known_learner=known.learner,
        unknown_learner=unknown.learner,
        ambiguity_percent=float(count(flags, "%", 5)),
        frequent_words=count(flags, "M", 100),
        rare_frequency=count(flags, "n", 5),
    )
    paths = _output_paths(flags, source, recipe)
    corpus = _read(source, flags)
    extras = [name for name in corpus.sentences.columns if name != GOLD]
    request = Request(labels=(Field.named(None),), features=tuple(map(Field.named, extras)))
    model = fit(corpus, request, recipe, Resources(), as_mbt=True)
    tagger = model.labeller
    assert isinstance(tagger, PatternTagger)
    contents = _contents(tagger, corpus.sentences, extras, paths)
    named = {key: os.path.relpath(paths[key], paths["s"].parent) for key in "lkuL"}
    settings = {key: (flags | named)[key] for key in "elkupPOL"}
    contents["s"] = settings_text(settings, "E" in flags).encode(errors="surrogateescape")
    _spare_edited_lists(paths, contents)
    _spare_edited_files(paths, contents)
    names = CHECKSUMS | _FURTHER_CHECKSUMS
    checksums = {name: zlib.crc32(contents[key]) for key, name in names.items() if key in contents}
    model = replace(model, training=model.training | checksums)
    contents["k"] = contents["u"] = container.to_bytes(model)
    # The settings come last, so that make never sees them without the rest.
    contents["s"] = contents.pop("s")
    for path, content in {paths[key]: contents[key] for key in contents}.items():
        with replacing(str(path)) as file:
            file.write(content)
    if not is_silent(flags):
        print(f"Constructing a tagger from: {source}")
        print(f"  Creating lexicon: {paths['lexicon']} of {len(tagger.lexicon.words)} entries.")
        print(f"  Creating model: {paths['k']}")
        print(f"      ready: {corpus.sentences.n_tokens} words processed.")
        print(f"  Created settings file '{paths['s']}'")


def _output_paths(flags: Flags, source: str, recipe: PatternRecipe) -> dict[str, Path]:
    """By the flag that names each file, if one does."""
    name = "stdin" if source == "-" else Path(source).name
    settings = Path(flags.get("s", f"{name}.settings"))
    endings = {
        "lexicon": "lex",
        "l": f"lex.ambi.{int(recipe.ambiguity_percent):02}",
        "L": f"top{recipe.frequent_words}",
        "rare": f"{recipe.rare_frequency}paxes",
    }
    if flags.keys() & {"X", "K", "U"}:
        endings |= {"K": f"known.inst.{recipe.known}", "U": f"unknown.inst.{recipe.unknown}"}
    paths = {key: settings.parent / f"{name}.{ending}" for key, ending in endings.items()}
    model = Path(flags.get("k") or flags.get("u") or f"{settings}.mbt")
    paths |= {"s": settings, "k": model, "u": model}
    paths |= {key: Path(flags[key]) for key in "lLKUkut" if key in flags}
    owners: dict[Path, str] = {}
    for key, path in paths.items():
        check_output(str(path), [source], "model" if key in ("k", "u") else "text")
        owner = owners.setdefault(path.resolve(), key)
        if owner != key and {owner, key} != {"k", "u"}:  # one model holds both case bases
            raise UsageError(f"two of the files to write are both named {path}")
    return paths


def _spare_edited_lists(paths: dict[str, Path], contents: dict[str, bytes]) -> None:
    """A list is replaced only if the model that is replaced with it would write the same."""
    for key, make in _LISTS.items():
        path = paths.get(key)
        if path is None or not path.is_file() or path.read_bytes() in (b"", contents[key]):
            continue
        earlier = load_model(paths["k"]).labeller if is_model(paths["k"]) else None
        if not isinstance(earlier, PatternTagger) or path.read_bytes() != make(Lists(earlier)):
            # MBT's help suggests that -l and -L name inputs, but they are outputs.
            use = f", and give it to `mbtag mbt -{key}` to use it" if key in CHECKSUMS else ""
            raise UsageError(
                f"{path} exists, and was edited or belongs to another tagger; move it away{use}"
            )


def _spare_edited_files(paths: dict[str, Path], contents: dict[str, bytes]) -> None:
    """Settings and cases stay if they have changed since the old model was written."""
    recorded = load_model(paths["k"]).training if is_model(paths["k"]) else {}
    for key, name in _FURTHER_CHECKSUMS.items():
        if key in paths and name in recorded and paths[key].is_file():
            content = paths[key].read_bytes()
            if content != contents[key] and zlib.crc32(content) != recorded[name]:
                raise UsageError(f"{paths[key]} exists, and was edited; move it away")


def _read(path: str, flags: Flags) -> Corpus:
    reader = MbtReader(flags["e"], tabbed="tabbed" in flags, n_fields=2 if "T" in flags else 0)
    parts = list(reader.map(lambda batch: batch.sentences, path, flags.get("encoding")))
    if not parts:
        raise DataError("the corpus is empty; expected a word and its tag on each line", path)
    sentences = Sentences.concatenate(parts)
    no_lines = np.broadcast_to(np.int64(0), sentences.n_tokens)
    return Corpus(sentences, no_lines, (path,), offsets_of([sentences.n_tokens]), "columns")


def _contents(
    tagger: PatternTagger, sentences: Sentences, extras: list[str], paths: dict[str, Path]
) -> dict[str, bytes]:
    lists = Lists(tagger)
    contents = {key: make(lists) for key, make in _LISTS.items() if key in paths}
    if "K" in paths:
        tags = sentences.columns[GOLD]
        material = extract(tagger.recipe, sentences, tags, extras, {})
        for key, table in (("K", material.known), ("U", material.unknown)):
            columns = [Column(row, material.vocabulary.strings) for row in table.cases]
            columns = [column.take(slice(None)) for column in columns]
            contents[key] = lines([*columns, Column(table.tags, tags.types)])
    return contents
