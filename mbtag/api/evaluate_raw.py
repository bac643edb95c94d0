"""Score a whole pipeline, tokeniser included, as the CoNLL 2018 shared task did."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mbtag.api.arguments import Columns, column_names
from mbtag.api.tagger import Tagger, load
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.version import __version__
from mbtag.corpus.reading import Corpus, CorpusInput, input_name, read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.corpus.spacing import TOKEN, Tokens
from mbtag.metrics.alignment import TextSpans, partners_of, span_f1
from mbtag.metrics.attachment import Attachments
from mbtag.metrics.ud import ud_scores
from mbtag.tasks.columns import ALL, check_gold, label_fields


def evaluate_from_raw(
    tagger: Tagger | PathLike,
    gold: CorpusInput,
    *,
    column: Columns = None,
    encoder_loss: float | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Tag the running text of a treebank, with its paragraphs but not its sentence ends."""
    tagger = tagger if isinstance(tagger, Tagger) else load(tagger)
    if encoder_loss is not None:
        tagger = tagger.with_encoder_loss(encoder_loss)
    if tagger.model.features:
        raise UsageError("this model reads further columns, which raw text lacks; drop --from-raw")
    places = [place for field in tagger.model.fields for place in field.conllu.split("+")]
    fields = _fields(column_names(column), filled=places)
    corpus = _read(gold, fields, reading)
    check_gold(corpus, fields)
    with tempfile.TemporaryDirectory() as folder:
        prose, tagged = Path(folder, "text.txt"), Path(folder, "tagged.conllu")
        text = Tokens.of(corpus.sentences).running_text()[0].tobytes()
        prose.write_bytes(text.replace(b"\n", b"\n\n"))
        tagger.tag_file(prose, tagged, format="raw")
        answers = _read([tagged], fields, {})
    return _report(corpus, answers, fields, tagger.checksum)


def evaluate_file_from_raw(
    tagged: PathLike, gold: Sequence[PathLike], *, column: Columns = None, **reading: Any
) -> dict[str, Any]:
    """Score CoNLL-U that any program made from the text of the gold files."""
    if not gold:
        raise UsageError(f"name the gold files to score {tagged} against")
    fields = _fields(column_names(column))
    corpus, answers = _read(gold, fields, reading), _read([tagged], fields, reading)
    check_gold(corpus, fields)
    if not column:
        fields = [field for field in fields if answers.sentences.columns[field.name].types.size]
    return _report(corpus, answers, fields, "-")


def _fields(names: Sequence[str], filled: Sequence[str] | None = None) -> list[Field]:
    """Those that the official scorer knows: the named ones, or all that a model has `filled`."""
    scored = [f for f in label_fields([ALL]) if filled is None or f.conllu in filled]
    named = {place for field in label_fields(names or [ALL]) for place in field.conllu.split("+")}
    return [field for field in scored if field.conllu in named]


def _read(given: CorpusInput, fields: Sequence[Field], reading: dict[str, Any]) -> Corpus:
    corpus = read_corpus(given, Request.of(**reading)._replace(labels=tuple(fields), spacing=True))
    if TOKEN not in corpus.sentences.columns or corpus.format != "conllu":
        message = "--from-raw needs sentences in CoNLL-U, which shows where the text had spaces"
        raise DataError(message, input_name(given))
    return corpus


def _report(gold: Corpus, answers: Corpus, fields: Sequence[Field], model: str) -> dict[str, Any]:
    expected, found = TextSpans.of(gold.sentences), TextSpans.of(answers.sentences)
    if expected.text != found.text:
        at = len(os.path.commonprefix([expected.text, found.text]))  # noqa: RUF071 (it is no path)
        word = np.searchsorted([word.end for word in expected.words[:-1]], at, side="right")
        raise DataError(
            f"expected the text {expected.text[at : at + 20]!r} in the answer, found "
            f"{found.text[at : at + 20]!r}; apart from spaces, both must have the same characters",
            *gold.place(int(word)),
        )
    partners = partners_of(expected.words, found.words)
    sides = gold.sentences, answers.sentences
    pairs = {f.conllu: (sides[0].columns[f.name], sides[1].columns[f.name]) for f in fields}
    offsets = sides[0].offsets, sides[1].offsets
    report: dict[str, Any] = {"sentences": sides[0].n_sentences, "tokens": sides[0].n_tokens}
    if "head" in pairs and "deprel" in pairs:
        report |= Attachments.of(pairs["head"], pairs["deprel"], offsets, partners).report()
    division = {
        "Tokens": span_f1(expected.tokens, found.tokens),
        "Sentences": span_f1(expected.sentences, found.sentences),
        "Words": 2 * int((partners >= 0).sum()) / (len(expected.words) + len(found.words)),
    }
    return report | {
        "ud_scores": division | ud_scores(pairs, offsets, partners),
        "signature": f"model:{model}|column:{','.join(pairs)}|from:raw|mbtag:{__version__}",
    }
