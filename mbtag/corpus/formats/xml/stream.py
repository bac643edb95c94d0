"""Check a document with expat as it streams by, and cut it into chunks between sentences."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np

from mbtag.base.errors import DataError
from mbtag.base.progress import notify
from mbtag.corpus.batches import LONGEST_LINE, NEWLINE, Chunk, line_start
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.formats.xml.document import Document, judge
from mbtag.corpus.formats.xml.elements import SENTENCE, TOKEN, Outline
from mbtag.corpus.formats.xml.entities import Entities
from mbtag.corpus.formats.xml.markup import END, MAX_DEPTH, Markup
from mbtag.corpus.request import ReaderOptions
from mbtag.corpus.sources import Source, decode

_PROSE_SIZE = CHUNK_SIZE // 4
_MAX_SIZE = 4 * CHUNK_SIZE  # a longer paragraph is cut
_BREAKS = (b". ", b".\n", b".\r\n", "。".encode(), b"\n", b" ")
_ADVICE = {
    expat.errors.XML_ERROR_TAG_MISMATCH: "an element before this end tag is not closed",
    expat.errors.XML_ERROR_INVALID_TOKEN: "in text, write & as &amp; and < as &lt;",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "write the character itself, or declare the entity",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "put one element around the whole file",
    expat.errors.XML_ERROR_NO_ELEMENTS: "the file ends too early",
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "the file ends too early",
    expat.errors.XML_ERROR_MISPLACED_XML_PI: "nothing may stand before <?xml",
}


class Part(NamedTuple):
    """What a chunk of XML carries beside its bytes."""

    document: Document
    markup: Markup


class _Checker:
    """Expat without a handler for external entities, which it therefore never opens."""

    def __init__(self, source: str) -> None:
        self.entities = Entities(source)
        self._source, self._n_bytes = source, 0
        self._parser: Any = expat.ParserCreate("utf-8")
        self._parser.EntityDeclHandler = self._declare
        self._parser.EndDoctypeDeclHandler = self.entities.expand_all
        if hasattr(self._parser, "SetReparseDeferralEnabled"):
            # A newer expat would put off checking bytes that are about to be used.
            self._parser.SetReparseDeferralEnabled(False)

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not is_parameter:
            self.entities.declare(name, value, self._parser.CurrentLineNumber)

    def check(self, block: bytes) -> None:
        """The next bytes. None mean the end."""
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            found = block[max(self._parser.ErrorByteIndex - self._n_bytes, 0) :][:4]
            if found.decode(errors="replace").startswith(("\ufffd", "\0")):
                decode(found, self._source, error.lineno)  # says to name the encoding
            fault = expat.ErrorString(error.code)
            advice = _ADVICE.get(fault, "mend it there")
            message = f"malformed XML in column {error.offset + 1}: {fault}; {advice}"
            raise DataError(message, self._source, error.lineno) from None
        self._n_bytes += len(block)


class Stream:
    """The chunks depend on the bytes alone, and not on how they arrive."""

    def __init__(self, source: Source, head: bytes, options: ReaderOptions) -> None:
        self._source, self._options = source, options
        self._checker = _Checker(source.name)
        self._pending, self._inherited = head, b""
        self._line, self._column = 1, 0  # where `_pending` begins
        self._ended = self._has_told = False
        self._document: Document | None = None
        if head:
            self._checker.check(head)

    def __iter__(self) -> Iterator[Chunk]:
        while self._read(1):
            document, markup = self._next_part()
            n_bytes = len(markup.data) - markup.n_inherited_bytes
            text, self._pending = self._pending[:n_bytes], self._pending[n_bytes:]
            n_lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == NEWLINE))
            yield Chunk(
                text,
                self._source.name,
                first_line=self._line,
                n_lines=n_lines,
                skipped=self._column,
                parsed=Part(document, markup),
            )
            self._inherited, self._line = markup.open_tags(), self._line + n_lines
            self._column = n_bytes - line_start(text, n_bytes) + (0 if n_lines else self._column)

    def _read(self, size: int) -> bool:
        """Whether that many bytes are pending, after reading on if need be."""
        blocks, n_bytes = [self._pending], len(self._pending)
        while n_bytes < size and not self._ended:
            blocks.append(self._source.read(max(size - n_bytes, _PROSE_SIZE)))
            self._checker.check(blocks[-1])
            self._ended, n_bytes = not blocks[-1], n_bytes + len(blocks[-1])
        self._pending = b"".join(blocks)
        return n_bytes >= size

    def _next_part(self) -> Part:
        size = _chunk_size(self._document)
        while True:
            is_last = not self._read(size + 1)
            markup = self._markup(size)
            document = self._document or self._judge(markup)
            if is_last:
                return Part(document, markup)
            if self._document or size >= _MAX_SIZE:
                outline = Outline(markup, document.roles)
                end = _sentence_end(outline, document)
                if not end and size >= _MAX_SIZE:
                    end = self._forced_end(outline)
                if end:
                    return Part(document, markup.before(end))
            if size >= LONGEST_LINE:
                message = "a tag, a comment or a word may hold 16 MiB, and this one is longer"
                raise self._error(f"{message}; is it closed?", markup)
            size *= 2

    def _markup(self, size: int) -> Markup:
        markup, is_too_deep = Markup.of(self._pending[:size], self._inherited)
        if is_too_deep:
            message = f"elements may be nested {MAX_DEPTH:,} deep, and these are deeper"
            raise self._error(f"{message}; are end tags missing?", markup)
        return markup

    def _error(self, message: str, markup: Markup) -> DataError:
        """An error at the end of the markup."""
        line = self._line + int(np.count_nonzero(markup.data == NEWLINE))
        return DataError(message, self._source.name, line)

    def _judge(self, markup: Markup) -> Document:
        source, entities = self._source, self._checker.entities
        document, is_sure = judge(markup, self._options, entities, source.encoding, source.name)
        if is_sure:
            self._document = document
        return document

    def _forced_end(self, outline: Outline) -> int:
        """The last place that is outside a token: within a long run if need be."""
        markup = outline.markup
        ends, first = markup.items.ends, markup.n_inherited_bytes
        is_free = markup.nearest(outline.has(TOKEN))[outline.run_owners] == 0
        end = int(ends[is_free][-1])
        if is_free[-1]:
            run = markup.data[end:].tobytes()
            end += next((run.rindex(mark) + len(mark) for mark in _BREAKS if mark in run), 0)
        if end > first and outline.run_is_read[-1] and not self._has_told:
            self._has_told = True
            notify(
                f"{self._source.name}:{self._line}: no sentence or paragraph ends within 4 MiB, so "
                "this one is read as several; name the elements that end one with --break-elements"
            )
        return end if end > first else 0


def _chunk_size(document: Document | None) -> int:
    """So that chunks have about the same number of tokens."""
    if document is None:
        return CHUNK_SIZE
    if not document.roles.tokenised:
        return _PROSE_SIZE
    return _MAX_SIZE if document.is_folia or len(document.attributes) > 4 else CHUNK_SIZE


def _sentence_end(outline: Outline, document: Document) -> int:
    """The byte after the last tag that no sentence crosses, or 0."""
    markup, items = outline.markup, outline.markup.items
    is_end = outline.ends_paragraph.copy()
    if document.roles.tokenised:
        closers = np.flatnonzero(outline.has(SENTENCE) & (items.kinds == END))
        is_whole = ~markup.has_value(items.parents[closers], "part", ("I", "M"))
        is_end[closers[is_whole & (outline.asides[closers] == 0)]] = True
    is_end &= markup.nearest(outline.has(SENTENCE | TOKEN))[outline.run_owners] == 0
    # The first chunk must have a token, since tagging FoLiA may add to its header.
    is_end[: np.argmax(outline.elements(TOKEN)) if document.is_folia else 0] = False
    end = int(items.ends[is_end].max(initial=0))
    return end if end > markup.n_inherited_bytes else 0
