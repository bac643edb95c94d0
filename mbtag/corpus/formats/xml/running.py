"""XML with running text: tokenise it, and put <s>, <w> and <pc> around what was found."""

import unicodedata
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, offsets_of, owners_of, ranges
from mbtag.base.cells import concatenate_ranges, constant, either, only_at
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, join_to_strings, splice
from mbtag.base.symbols import MISSING, Column, Symbols, gather
from mbtag.corpus.batches import LONGEST_TOKEN, SPACE, Batch, Chunk
from mbtag.corpus.formats.xml.document import Document
from mbtag.corpus.formats.xml.elements import ASIDE, BLOCK, IN_WORD, LINE, SENTENCE, Outline
from mbtag.corpus.formats.xml.markup import END
from mbtag.corpus.formats.xml.nesting import ElementParts, enclose
from mbtag.corpus.formats.xml.plain_text import PlainText, running_text, word_breaks
from mbtag.corpus.output.layers import escaped, framed
from mbtag.corpus.protocol import Reader
from mbtag.corpus.xml_text import escape

_IS_ALPHANUMERIC = np.array([code < 0x80 and chr(code).isalnum() for code in range(256)])


class RunningWords(NamedTuple):
    """The words of a chunk. Arrays are by word, and those of one token have the same range."""

    outline: Outline
    sentences: Sentences
    starts: I64  # in the markup
    given_sentences: I64  # the document's own <s> around it, or 0
    text: PlainText
    text_starts: I64
    text_ends: I64
    opens_token: Flags


def read_prose(
    outline: Outline, document: Document, prose_reader: Reader, chunk: Chunk
) -> RunningWords:
    """`prose_reader` is that of raw text."""
    text = running_text(outline, document.entities)
    dropped = word_breaks(text, outline)
    data = text.pieces.data if dropped is None else text.pieces.data[~dropped]
    _refuse_long_words(text, chunk)
    batch = prose_reader.scan(chunk._replace(text=data.tobytes(), parsed=None))
    starts, ends = _word_ranges(batch)
    if dropped is not None:
        places = np.flatnonzero(~dropped)
        starts, ends = places[starts], places[ends - 1] + 1
    pieces = text.piece_at(starts)
    firsts = text.starts_in_markup(starts, pieces)
    lasts = text.ends_in_markup(ends, text.piece_at(ends - 1))
    # No tag fits between the words of `du`, or between those that one entity stands for.
    opens_token = np.ones(len(starts), bool)
    opens_token[1:] = (firsts[1:] >= lasts[:-1]) | (lasts[1:] <= firsts[:-1])
    around = outline.markup.nearest(outline.has(SENTENCE | ASIDE))
    given = around[outline.run_owners[text.items[pieces >> 1]]]
    is_given = outline.has(SENTENCE)[given]
    goes_on = ~opens_token | (is_given & (np.diff(given, prepend=0) == 0))
    offsets = batch.sentences.offsets
    return RunningWords(
        outline=outline,
        sentences=batch.sentences._replace(offsets=offsets[~np.append(goes_on, False)[offsets]]),
        starts=firsts,
        given_sentences=given,
        text=text,
        text_starts=starts,
        text_ends=ends,
        opens_token=opens_token,
    )


def _refuse_long_words(text: PlainText, chunk: Chunk) -> None:
    """The reader of raw text would refuse them too, but cannot know their line."""
    data = text.pieces.data
    if len(data) > LONGEST_TOKEN:
        gaps = np.flatnonzero(np.concatenate([[True], (data <= SPACE) | (data >= 0xE0), [True]]))
        if (too_long := np.diff(gaps) > LONGEST_TOKEN + 1).any():
            start = gaps[:-1][too_long][:1]
            at = text.starts_in_markup(start, text.piece_at(start))[0]
            message = "a token may hold 64 KiB, and this one is longer; pass over its element with"
            raise chunk.error(f"{message} --skip-elements", at - text.markup.n_inherited_bytes)


def _word_ranges(batch: Batch) -> tuple[I64, I64]:
    """Words that spell their token, as `did` and `n't` do, each get their own bytes of it."""
    starts, ends = batch.starts[0].copy(), batch.ends[0].copy()
    offsets = np.append(np.flatnonzero(np.diff(starts, prepend=-1)), len(starts))
    tokens = np.flatnonzero(np.diff(offsets) > 1)
    if not len(tokens):
        return starts, ends
    sizes = np.diff(offsets)[tokens]
    words, edges = ranges(offsets[tokens], sizes), offsets_of(sizes)
    spelled = batch.sentences.words.types.take(batch.sentences.words.ids[words])
    written = gather(batch.chunk.data, starts[offsets[tokens]], ends[offsets[tokens]])
    both = Column.concatenate(
        [concatenate_ranges(spelled, edges), concatenate_ranges(written, np.arange(len(edges)))]
    )
    fits = np.equal(*both.ids.reshape(2, -1)).repeat(sizes)
    shifts = starts[words] - spelled.offsets[edges[:-1]].repeat(sizes)
    starts[words[fits]] = (spelled.offsets[:-1] + shifts)[fits]
    ends[words[fits]] = (spelled.offsets[1:] + shifts)[fits]
    return starts, ends


def write_prose(prose: RunningWords, attributes: dict[str, Column], document: Document) -> U8:
    """The markup with the new elements. Taking their tags out gives back every byte."""
    outline, prefix = prose.outline, document.prefix
    edges = np.append(np.flatnonzero(prose.opens_token), len(prose.opens_token))
    tokens = _token_parts(prose, edges)
    words = edges[tokens.owners]
    is_plain = np.diff(edges)[tokens.owners] == 1
    is_sign = _are_punctuation(prose.sentences.words.types)[prose.sentences.words.ids[words]]
    is_sign &= is_plain
    written = [framed(values, f' {name}="', '"', "") for name, values in attributes.items()]
    own = (Column(np.where(is_plain, ids[words], np.int32(0)), types) for ids, types in written)
    opening = [
        either(is_sign, f"<{prefix}w", f"<{prefix}pc"),
        *own,
        Column(tokens.attribute().ids, _closed(tokens.attribute().types)),
    ]
    closing = [either(is_sign, f"</{prefix}w>", f"</{prefix}pc>")]
    if not is_plain.all():
        holds_words = ~is_plain & ~tokens.have_next
        sizes = np.where(holds_words, np.diff(edges)[tokens.owners], 0)
        closing.insert(0, _inner_words(prose, written, words, sizes, prefix))
    before, after = _sentence_tags(prose, tokens, words, prefix)
    edits = [
        before,
        *(Edit(tokens.starts, tokens.starts, column) for column in opening),
        *(Edit(tokens.ends, tokens.ends, column) for column in closing),
        after,
    ]
    return splice(outline.markup.data, edits)


def _token_parts(prose: RunningWords, edges: I64) -> ElementParts:
    outline = prose.outline
    starts, ends = prose.text_starts[edges[:-1]], prose.text_ends[edges[1:] - 1]
    starts, ends, owners = prose.text.fragments(starts, ends)
    order = np.argsort(starts, kind="stable")
    is_tag = outline.markup.items.kinds <= END
    # Of a skipped element, only the outermost tag counts.
    is_seen = outline.is_read[outline.markup.items.parents]
    misfits = is_tag & is_seen & (~outline.has(IN_WORD) | outline.has(ASIDE))
    return enclose(outline.markup, starts[order], ends[order], owners[order], misfits)


def _sentence_tags(
    prose: RunningWords, tokens: ElementParts, words: I64, prefix: str
) -> tuple[Edit, Edit]:
    """For each part of a token, any tag of <s> before it and after it."""
    outline, markup = prose.outline, prose.outline.markup
    misfits = outline.has(BLOCK | LINE | ASIDE) & outline.is_read[markup.items.parents]
    owners = owners_of(prose.sentences.offsets)[words].astype(np.int64)
    parts = enclose(markup, tokens.starts, tokens.ends, owners, misfits)
    is_new = ~outline.has(SENTENCE)[prose.given_sentences[words[parts.offsets[:-1]]]]
    firsts, lasts = parts.offsets[:-1][is_new], parts.offsets[1:][is_new] - 1
    starts, ends = tokens.starts.copy(), tokens.ends.copy()
    starts[firsts], ends[lasts] = parts.starts[is_new], parts.ends[is_new]
    opens, closes = np.full(len(words), MISSING, np.int32), np.zeros(len(words), bool)
    opens[firsts], closes[lasts] = parts.attribute().ids[is_new], True
    start_tags = framed(Column(opens, parts.attribute().types), f"<{prefix}s", ">", "")
    return Edit(starts, starts, start_tags), Edit(ends, ends, either(closes, "", f"</{prefix}s>"))


def _inner_words(
    prose: RunningWords, attributes: list[Column], firsts: I64, sizes: I64, prefix: str
) -> Column:
    """For each part of a token, an empty <w norm="..."> for each of `sizes` words."""
    words = ranges(firsts, sizes)
    forms = framed(escaped(prose.sentences.words.take(words), escape), ' norm="', '"', "")
    labels = (("", Column(ids[words], types)) for ids, types in attributes)
    elements = join_to_strings([(f"<{prefix}w", forms), *labels, ("", constant("/>", len(words)))])
    filled = np.flatnonzero(sizes)
    return only_at(filled, concatenate_ranges(elements, offsets_of(sizes[filled])), len(sizes))


def _closed(attributes: Symbols) -> Symbols:
    return Symbols.of(f"{attribute}>" for attribute in attributes.tolist())


def _are_punctuation(forms: Symbols) -> Flags:
    doubtful = np.flatnonzero(~_IS_ALPHANUMERIC[forms.data[forms.offsets[:-1]]])
    flags = np.zeros(forms.size, bool)
    flags[doubtful] = [
        all(unicodedata.category(sign)[0] == "P" for sign in form)
        for form in forms.take(doubtful).tolist()
    ]
    return flags
