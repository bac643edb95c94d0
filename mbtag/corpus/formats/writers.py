"""Write a batch afresh in any format, for `convert`. To answer in its own, see `Reader.write`."""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import U8, Flags
from mbtag.base.cells import either, text_of
from mbtag.base.errors import UsageError
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import Additions, Batch
from mbtag.corpus.formats.conllu import as_conllu
from mbtag.corpus.formats.raw import sentence_ids
from mbtag.corpus.formats.vertical import escaped
from mbtag.corpus.sample import is_boundary
from mbtag.corpus.spacing import Tokens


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
    if opening:
        words, additions = escaped(words), [(field, escaped(tags)) for field, tags in additions]
    if not additions:
        _refuse(batch, words, is_boundary, "would not be read as a word; keep a column beside it")
    cells = [("\t", _filled(column)) for _, column in additions]
    before, after = either(np.roll(lasts, 1), "", opening), either(lasts, "\n", f"\n{closing}")
    return text_of([("", before), ("", words), *cells, ("", after)])


def _text(batch: Batch, additions: Additions) -> U8:
    if len(additions) > 1:
        raise UsageError(f"word/TAG holds one tag, not {len(additions)}; choose it with --column")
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


WRITERS: dict[str, Callable[[Batch, Additions], U8]] = {
    "conllu": _conllu,
    "columns": lambda batch, additions: _token_lines(batch, additions, "", "\n"),
    "vertical": lambda batch, additions: _token_lines(batch, additions, "<s>\n", "</s>\n"),
    "text": _text,
    "raw": _raw,
}
