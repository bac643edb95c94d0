"""The reader of one XML file, whether it is tokenised or has running text."""

import codecs
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.cells import filled
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.batches import LONGEST_TOKEN, Additions, Batch, Chunk
from mbtag.corpus.formats import raw
from mbtag.corpus.formats.conllu.fields import given_sum
from mbtag.corpus.formats.xml.attributes import as_attributes
from mbtag.corpus.formats.xml.document import Document, holds_features, holds_lemmas
from mbtag.corpus.formats.xml.elements import SKIPPED, Outline
from mbtag.corpus.formats.xml.labels import read_label, write_labels
from mbtag.corpus.formats.xml.running import RunningWords, read_prose, write_prose
from mbtag.corpus.formats.xml.stream import Stream
from mbtag.corpus.formats.xml.structures import structure_lines
from mbtag.corpus.formats.xml.tokenised import TokenElements, first_loose_text, read_tokens
from mbtag.corpus.protocol import Reader
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.sources import Source
from mbtag.corpus.xml_text import escape

_USUAL_COLUMNS = ("upos", "lemma", "feats")
_MARKUP_SHARE = 8  # a token with its tags is about this many times as long as its word


class Xml(Reader):
    preamble = (
        b'<?xml version="1.0" encoding="UTF-8"?>\n'
        b'<text xmlns="http://www.tei-c.org/ns/1.0"><body><ab>\n'
    )
    postamble = b"</ab></body></text>\n"

    def __init__(self, sample: FileStart, request: Request) -> None:
        self._sample, self._request = sample, request
        self._has_told = False
        self._default_names: list[str] = []
        for field in request.fields:
            # A model's own columns have numbers too, but also a place.
            if field.name.isdecimal() and not (field.conllu and request.tokeniser):
                raise UsageError(f"{sample.source} is XML, so name an attribute, such as pos")

    @cached_property
    def _prose_reader(self) -> Reader:
        return raw.reader(self._sample, self._request)

    def chunks(self, source: Source, head: bytes) -> Iterator[Chunk]:
        return iter(Stream(source, head, self._request.options))

    def text_size(self, chunk: Chunk) -> int:
        is_tokenised = chunk.parsed.document.roles.tokenised
        return len(chunk.text) // (_MARKUP_SHARE if is_tokenised else 1)

    def keeping(self, sample: FileStart, request: Request) -> "Xml":
        return self

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        return 0

    def ending(self, tail: bytes) -> bytes:
        raise UsageError("two XML documents cannot share one output; write them with --out-dir")

    def scan(self, chunk: Chunk) -> Batch:
        document, markup = chunk.parsed
        outline = Outline(markup, document.roles)
        found: RunningWords | TokenElements
        if document.roles.tokenised:
            options, spacing = self._request.options, self._request.spacing
            self._check_options(document, chunk)
            # A tokeniser that learnt from such a text would never have seen a full stop.
            spacing = spacing and not (self._request.labels and document.hides_punctuation)
            found = read_tokens(outline, document, options, spacing=spacing)
            self._tell_of_loose_text(outline, document, chunk)
            sentences = self._with_columns(found, document, chunk)
        else:
            if self._request.fields:
                raise UsageError(
                    f"{chunk.source} is XML with running text, which has no tags or other columns; "
                    "add them first with `mbtag tag`"
                )
            self._tell_of_tokens(outline, chunk)
            found = read_prose(outline, document, self._prose_reader, chunk)
            sentences = found.sentences
        starts = found.starts[np.newaxis] - markup.n_inherited_bytes
        if (too_long := np.diff(sentences.words.types.offsets) > LONGEST_TOKEN).any():
            at = starts[0, too_long[sentences.words.ids].argmax()]
            raise chunk.error("a token may hold 64 KiB, and this one is longer; is it closed?", at)
        return Batch(chunk, sentences, starts, starts, parsed=found)

    def _check_options(self, document: Document, chunk: Chunk) -> None:
        options, own = self._request.options, {name.lower() for name in document.attributes}
        for name in (options.word_column, options.sentence_column):
            if name and str(name).lower() not in own:
                raise _lacking(str(name), document, chunk, "name one of them")

    def _tell_of_loose_text(self, outline: Outline, document: Document, chunk: Chunk) -> None:
        """Only where tokens hold text, since treebanks keep titles and the like beside theirs."""
        if self._has_told or document.is_folia or {"form", "word"} & set(document.attributes):
            return
        if (at := first_loose_text(outline)) is not None:
            self._has_told = True
            message = "most of this file is tokenised, so text outside its tokens is left alone"
            notify(str(chunk.error(message, at - outline.markup.n_inherited_bytes)))

    def _tell_of_tokens(self, outline: Outline, chunk: Chunk) -> None:
        is_seen = outline.is_read[outline.markup.items.parents]
        if not self._has_told and (outline.named("w", "pc") & outline.has(SKIPPED) & is_seen).any():
            self._has_told = True
            notify(
                f"most of {chunk.source} is running text, so its own <w> and <pc> are left alone"
            )

    def _with_columns(self, tokens: TokenElements, document: Document, chunk: Chunk) -> Sentences:
        request, sentences = self._request, tokens.sentences
        names = document.names_for(request.fields)
        if len(set(map(tuple, names))) < len(names):
            twice = next("+".join(own) for own in names if names.count(own) > 1)
            raise UsageError(
                f"the attribute {twice} of {chunk.source} would be read as two columns; "
                "name another with --column, or name the gold files to score against"
            )
        labels = {name for own in names[: len(request.labels)] for name in own}
        for field, own in zip(request.fields, names, strict=True):
            values = read_label(tokens, document, own)
            is_needed = field in request.features or len(request.labels) == 1
            is_known = document.is_folia or set(own) <= set(document.attributes)
            if is_needed and not is_known and sentences.n_tokens and not values.types.size:
                fix = "fill it first with `mbtag tag`"
                fix = "name another with --column" if field in request.labels else fix
                raise _lacking("+".join(own), document, chunk, fix)
            if field in request.features:
                if labels.intersection(own):
                    raise UsageError(f"{'+'.join(own)} cannot be both tag and feature")
                values = filled(values)
            sentences = sentences.with_column(field.name, values)
        for field, own in zip(request.extras, document.names_for(request.extras), strict=True):
            sentences = sentences.with_column(field.name, read_label(tokens, document, own))
        for field, own in zip(request.kept, document.names_for(request.kept), strict=True):
            given = given_sum([read_label(tokens, document, [name]) for name in own])
            sentences = sentences.with_column(given_name(field.name), given)
        return sentences

    def write(self, batch: Batch, additions: Additions) -> U8:
        document, markup = batch.chunk.parsed
        attributes = as_attributes(additions, document)
        if isinstance(batch.parsed, RunningWords):
            output = write_prose(batch.parsed, attributes, document)
        else:
            output = write_labels(batch.parsed, attributes, document)
        return _encoded(output[markup.n_inherited_bytes :], batch.chunk)

    def unchanged(self, batch: Batch) -> U8:
        return _encoded(batch.chunk.data, batch.chunk)

    def default_columns(self, batch: Batch) -> list[Column]:
        """The tag, the lemma and the features, as far as the first tokens have them."""
        document = batch.chunk.parsed.document
        if isinstance(batch.parsed, RunningWords):
            return []
        names = document.names_for([Field.named(name) for name in _USUAL_COLUMNS])
        known = (
            names[:2] if document.is_folia else [n for n in names if n[0] in document.attributes]
        )
        columns = [read_label(batch.parsed, document, own) for own in known]
        if not self._default_names and batch.sentences.n_tokens:
            self._default_names = list(map(_usual_name, known, columns))
        return columns

    def default_names(self) -> list[str]:
        return self._default_names

    def structures(self, batch: Batch) -> dict[int, str]:
        found, document = batch.parsed, batch.chunk.parsed.document
        offsets = batch.sentences.offsets
        return structure_lines(
            found.outline, document, offsets, found.starts, found.given_sentences
        )

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """In new elements, since a sentence may begin in one of the file's and end in another."""
        tokens = " ".join(f"<w>{escape(word)}</w>" for word in words)
        return f"<s>{tokens}</s>\n".encode()


def _usual_name(names: list[str], values: Column) -> str:
    """An attribute's name, or that of the field of CoNLL-U whose values it has."""
    if holds_features(names[0]) and ord("=") in values.types.data:
        return "feats"
    return "lemma" if holds_lemmas(names[0]) else names[0]


def _lacking(name: str, document: Document, chunk: Chunk, fix: str) -> DataError:
    found = ", ".join(document.attributes[:20]) or "none"
    message = f"expected the attribute {name} on the tokens, found {found}; {fix}"
    return DataError(message, chunk.source)


def _encoded(output: U8, chunk: Chunk) -> U8:
    """In the encoding of the input, so that the document's declaration stays true."""
    encoding = codecs.lookup(chunk.parsed.document.encoding).name
    if encoding == "utf-8":
        return output
    encoder = codecs.getincrementalencoder(encoding)("xmlcharrefreplace")
    mark = encoder.encode("")  # of the byte order, which only the first chunk needs
    is_first = chunk.first_line == 1 and not chunk.skipped
    text = encoder.encode(output.tobytes().decode(), final=True)
    return np.frombuffer(mark + text if is_first else text, np.uint8)
