"""XML in which each token is an element: its words, sentences and spacing."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.base.cells import runs
from mbtag.base.given import overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, gather, intern
from mbtag.corpus.batches import SPACE, changed_types, without
from mbtag.corpus.formats.xml.document import FORM_ATTRIBUTES, Document
from mbtag.corpus.formats.xml.elements import ASIDE, BLOCK, BREAK, LINE, SENTENCE, TOKEN, Outline
from mbtag.corpus.formats.xml.markup import REFERENCE, Markup
from mbtag.corpus.formats.xml.plain_text import NOTHING, PARAGRAPH, PlainText
from mbtag.corpus.request import ReaderOptions
from mbtag.corpus.spacing import Tokens

_LINE_BREAK = re.compile(r"[-\xac\xad\u2010\u2e17]? *+\n[\n ]*")
_FULL_STOP = re.compile(r"[.!?…。！？؟।։።]+")
_CLOSING = re.compile(r"[)\]”’»]+")
_EARLIER_PARTS, _LATER_PARTS = ("I", "M"), ("M", "F")
_LOOSE_LENGTH = 30  # bytes; a shorter run is mostly indentation or punctuation


class TokenElements(NamedTuple):
    """The words of a chunk."""

    outline: Outline
    sentences: Sentences
    starts: I64  # [word], in the markup
    given_sentences: I64  # [word]: the document's own <s> around it, if that is what this is
    elements: I64  # those that take labels: one for each word, or for each part of it
    offsets: I64  # word i is `elements[offsets[i]:offsets[i + 1]]`

    @property
    def first_elements(self) -> I64:
        return self.elements[self.offsets[:-1]]


def read_tokens(
    outline: Outline, document: Document, options: ReaderOptions, *, spacing: bool
) -> TokenElements:
    """A token that holds others, as `du` holds `de` and `le`, is no word itself."""
    markup, parents = outline.markup, outline.markup.items.parents
    is_token = outline.elements(TOKEN)
    # Within a word, <c> is one of its letters.
    is_token &= ~outline.named("c") | (markup.nearest(is_token)[parents] == 0)
    tokens = markup.nearest(is_token)
    outer = np.where(outline.asides[tokens[parents]] == outline.asides, tokens[parents], 0)
    is_word = is_token.copy()
    is_word[outer[is_token]] = False
    elements = outline.in_reading_order(np.flatnonzero(is_word), outline.asides)
    elements, offsets = _join_parts(markup, elements, outer)
    written = _texts(outline, document, tokens, elements, offsets)
    words = _forms(written, markup, document, elements[offsets[:-1]], options)

    has_form = words.ids != MISSING  # PROIEL's empty nodes have none
    if not has_form.all():
        elements = elements[has_form.repeat(np.diff(offsets))]
        offsets = np.append(0, np.cumsum(np.diff(offsets)[has_form]))
        words, written = words.take(has_form), written.take(has_form)
    firsts = elements[offsets[:-1]]
    given = markup.nearest(outline.has(SENTENCE | ASIDE))[firsts]
    opens_paragraph = _opens_paragraph(outline, firsts)
    opens = _opens_sentence(outline, firsts, given, words, opens_paragraph, options)
    sentences = Sentences(np.append(np.flatnonzero(opens), len(opens)), words)
    found = TokenElements(
        outline=outline,
        sentences=sentences,
        starts=markup.items.starts[firsts],
        given_sentences=given,
        elements=elements,
        offsets=offsets,
    )
    if not spacing or not len(firsts):
        return found
    wholes = np.where(outer[elements] > 0, outer[elements], elements)
    edges = runs(wholes[offsets[:-1]], np.cumsum(opens))
    forms = _token_forms(found, document, tokens, outer, edges)
    spaced = _spaced(found, document, wholes, offsets[edges], written.take(edges[1:] - 1))
    layout = Tokens(
        forms=forms, words=edges, spaced=spaced, opens=(opens & opens_paragraph)[edges[:-1]]
    )
    return found._replace(sentences=sentences._replace(columns=layout.columns()))


def _join_parts(markup: Markup, elements: I64, outer: I64) -> tuple[I64, I64]:
    """The elements that are words or parts of one, and the range of them that each word is."""
    is_inner = outer[elements] > 0
    wholes = np.where(is_inner, outer[elements], elements)
    goes_on = markup.has_value(wholes, "part", _LATER_PARTS)
    if not goes_on.any():
        return elements, np.arange(len(elements) + 1)
    goes_on &= np.append(False, markup.has_value(wholes[:-1], "part", _EARLIER_PARTS))
    words = np.cumsum(~goes_on)
    # Where the last part holds the words of the token, the parts before it are none.
    kept = is_inner | ~np.isin(words, words[is_inner])
    return elements[kept], runs(words[kept])


def first_loose_text(outline: Outline) -> int | None:
    """The byte where a stretch of words begins that is in no token, and in no note or the like."""
    markup, ends = outline.markup, outline.markup.run_ends()
    runs = np.flatnonzero((ends - markup.items.ends >= _LOOSE_LENGTH) & outline.run_is_read)
    if len(runs):
        runs = runs[markup.nearest(outline.has(TOKEN | ASIDE))[outline.run_owners[runs]] == 0]
    texts = gather(markup.data, markup.items.ends[runs], ends[runs])
    loose = runs[texts.holding(texts.data >= ord("A"))]
    return int(markup.items.ends[loose[0]]) if len(loose) else None


def attribute_values(markup: Markup, document: Document, elements: I64, name: str) -> Column:
    """With references resolved and white space tidied. An empty value is MISSING."""
    values = markup.attribute(elements, name)
    if not values.types.size:
        return values
    types = changed_types(values, b"&", document.entities.resolved)
    return _tidied(Column(values.ids, types))


def _tidied(values: Column) -> Column:
    def tidy(text: str) -> str:
        return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")

    types = values.types
    return without(values.retyped(types.changed(types.holding(types.data <= SPACE), tidy)), "")


def _texts(
    outline: Outline, document: Document, owners: I64, elements: I64, offsets: I64
) -> Column:
    """The text in each range of the elements. `owners` [item] has the element that it is in."""
    markup, owners = outline.markup, owners[outline.run_owners]
    ranks = np.full(markup.size, -1)
    ranks[elements] = np.arange(len(elements))
    is_text = outline.run_is_read & (outline.asides[outline.run_owners] == outline.asides[owners])
    if document.is_folia:
        is_text &= _in_current_text(outline)
    items = np.flatnonzero(is_text & (ranks[owners] >= 0))
    items = items[np.argsort(ranks[owners[items]], kind="stable")]
    is_break = outline.has(BREAK)
    is_break[np.delete(elements, offsets[:-1])] = True  # between the parts of a word
    separators = np.where(is_break[items], PARAGRAPH, NOTHING)
    pieces = PlainText.of(markup, items, separators, document.entities).pieces
    edges = pieces.offsets[2 * np.searchsorted(ranks[owners[items]], offsets)]
    texts = intern(pieces.data, edges[:-1], edges[1:])
    return Column(texts.ids, changed_types(texts, b"\n", lambda text: _LINE_BREAK.sub("", text)))


def _in_current_text(outline: Outline) -> Flags:
    """FoLiA may give other spellings of a word, in a <t> with another class."""
    markup, is_current = outline.markup, outline.named("t")
    texts = np.flatnonzero(is_current)
    has_class = markup.find_attribute(texts, "class") >= 0
    is_current[texts] = ~has_class | markup.has_value(texts, "class", ("current",))
    return markup.nearest(is_current)[outline.run_owners] > 0


def _forms(
    written: Column, markup: Markup, document: Document, elements: I64, options: ReaderOptions
) -> Column:
    """From the attribute that the user names, or else the text, or else a usual attribute."""
    forms = _tidied(written)
    if options.word_column:
        forms = _or_else(
            attribute_values(markup, document, elements, str(options.word_column)), forms
        )
    for name in FORM_ATTRIBUTES:
        if (forms.ids == MISSING).any():
            forms = _or_else(forms, attribute_values(markup, document, elements, name))
    return forms


def _or_else(first: Column, second: Column) -> Column:
    return overlaid(second, first).take(slice(None)) if second.types.size else first


def _where(column: Column, holds: Callable[[str], object]) -> Flags:
    """Only types that begin with no letter or digit of ASCII are tried."""
    types = column.types
    doubtful = np.flatnonzero(~np.strings.isalnum(types.data[types.offsets[:-1]].view("S1")))
    flags = np.zeros(types.size, bool)
    flags[doubtful] = [bool(holds(text)) for text in types.take(doubtful).tolist()]
    return flags[column.ids]


def _opens_paragraph(outline: Outline, words: I64) -> Flags:
    blocks = outline.markup.nearest(outline.has(BLOCK | ASIDE))[words]
    paragraphs = np.cumsum(outline.ends_paragraph)[words]
    return (np.diff(blocks, prepend=-1) != 0) | (np.diff(paragraphs, prepend=-1) != 0)


def _opens_sentence(
    outline: Outline,
    elements: I64,
    given: I64,
    words: Column,
    opens_paragraph: Flags,
    options: ReaderOptions,
) -> Flags:
    """Outside the document's own sentences, one ends with its paragraph or at a full stop."""
    markup = outline.markup
    opens = np.diff(given, prepend=-1) != 0
    is_free = ~outline.has(SENTENCE)[given]
    changes = np.flatnonzero(opens & ~is_free)
    goes_on = markup.has_value(given[changes], "part", _LATER_PARTS)
    opens[changes[goes_on & markup.has_value(given[changes - 1], "part", _EARLIER_PARTS)]] = False
    if options.sentence_column:
        ids = markup.attribute(elements, str(options.sentence_column)).ids
        opens |= np.diff(ids, prepend=ids[:1]) != 0
    elif is_free.any():
        is_stop = _where(words, _FULL_STOP.fullmatch)
        trails = is_stop | _where(words, _CLOSING.fullmatch)
        stretches = runs(trails)
        n_stops = np.append(0, np.cumsum(is_stop))[stretches]
        ends = stretches[1:][np.diff(n_stops) > 0]
        ends = ends[ends < len(opens)]
        opens[ends] |= is_free[ends]
    opens |= opens_paragraph & (is_free | bool(options.break_elements))
    opens |= np.diff(outline.asides[elements], prepend=-1) != 0
    return opens


def _token_forms(
    found: TokenElements, document: Document, tokens: I64, outer: I64, edges: I64
) -> Column:
    forms, wholes = found.sentences.words.take(edges[:-1]), outer[found.first_elements[edges[:-1]]]
    nested = np.flatnonzero(wholes)
    if not len(nested):
        return forms
    owners = np.where(outer[tokens] > 0, outer[tokens], tokens)
    offsets = np.arange(len(nested) + 1)
    texts = _tidied(_texts(found.outline, document, owners, wholes[nested], offsets))
    ids = np.full(len(wholes), MISSING, np.int32)
    ids[nested] = texts.ids
    return _or_else(Column(ids, texts.types), forms)


def _spaced(
    found: TokenElements, document: Document, elements: I64, offsets: I64, written: Column
) -> Flags:
    """For each token, which is a range of the elements, whether a space follows."""
    outline, markup = found.outline, found.outline.markup
    firsts, lasts = elements[offsets[:-1]], elements[offsets[1:] - 1]
    if document.is_folia:
        return ~markup.has_value(lasts, "space", ("no",))
    if "join" in document.attributes:
        joins = markup.has_value(lasts, "join", ("right", "both"))
        joins[:-1] |= markup.has_value(firsts[1:], "join", ("left", "both"))
        return ~joins
    if "presentation-after" in document.attributes:
        after, before = (
            _is_filled(markup.attribute(tokens, f"presentation-{side}"))
            for tokens, side in ((lasts, "after"), (firsts, "before"))
        )
        return after | np.append(before[1:], True)
    has_text = np.diff(written.types.offsets)[written.ids] > 0
    if not (document.has_blanks and has_text.any()):
        return np.ones(len(firsts), bool)
    items = markup.items
    is_gap = (markup.run_ends() > items.ends) | (items.kinds == REFERENCE)
    is_gap = (is_gap | outline.has(BLOCK | LINE | BREAK)) & outline.run_is_read

    def lie_between(gaps: Flags) -> Flags:
        counts = np.append(0, np.cumsum(gaps))
        return np.append(counts[firsts[1:]] != counts[items.closers[lasts[:-1]]], True)

    # The blanks within a note do not part the words around it.
    in_main_text = lie_between(is_gap & (outline.asides[outline.run_owners] == 0))
    is_apart = np.where(outline.asides[lasts] > 0, lie_between(is_gap), in_main_text)
    # The BNC keeps the space within the word before it.
    last_bytes = np.append(0, written.types.data)[written.types.offsets[1:]]
    return is_apart | ((last_bytes == SPACE)[written.ids] & has_text)


def _is_filled(values: Column) -> Flags:
    return np.append(np.diff(values.types.offsets) > 0, False)[values.ids]
