"""The `vertical` format of CWB and Sketch Engine: columns, with XML on lines of its own."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from mbtag.base.arrays import U8, Flags
from mbtag.base.cells import either, only_at
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import Additions, Batch, Chunk, changed_types
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats.columns import BOUNDARIES, Columns, write_token_lines
from mbtag.corpus.protocol import Format
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart, is_markup, usual_width
from mbtag.corpus.spacing import Tokens
from mbtag.corpus.xml_text import escape_markup, unescape

_CLOSING_TAGS = ("</s>", "</p>", "</doc>", "</text>")
_MORE_BOUNDARIES = ("</sentence>", "</paragraph>", "</head>", "</u>", "</S>", "</P>")
_GLUE = re.compile(rb"<g ?/>[ \t\r]*\n")
_PARAGRAPH = re.compile(rb"<(p|paragraph|head|doc|text)[ >]")
_TAG = re.compile(r"<[^\W\d][^<>]*[\"'/]>|<\w+>[^\t]")
_TEXT_AND_TAG = re.compile(r"<[^<>]++> *+[^<>\t]++<[^<>]++>")


class Vertical(Columns):
    def scan(self, chunk: Chunk) -> Batch:
        batch = super().scan(chunk)
        if not self.request.spacing:
            return batch
        sentences = batch.sentences
        tokens = Tokens(
            forms=sentences.words,
            words=np.arange(sentences.n_tokens + 1),
            spaced=~_follow(batch, _GLUE)[1:],
            opens=_follow(batch, _PARAGRAPH)[:-1] & np.roll(batch.ends_sentence(), 1),
        )
        columns = {**sentences.columns, **tokens.columns()}
        return batch._replace(sentences=sentences._replace(columns=columns))

    def values(self, cells: Column) -> Column:
        types = changed_types(cells, b"&", unescape)
        return cells if types is cells.types else cells.retyped(types)

    def _encoded(self, values: Column) -> Column:
        return _escaped(values)


def _follow(batch: Batch, markup: re.Pattern[bytes]) -> Flags:
    """For each token, and for the chunk's end, whether such markup stands just before it."""
    places = [match.start() for match in markup.finditer(batch.chunk.text)]
    flags = np.zeros(batch.sentences.n_tokens + 1, bool)
    tokens = np.searchsorted(batch.starts[0], places, side="right")
    flags[tokens[np.append(0, batch.ends[-1])[tokens] <= places]] = True
    return flags


def _reader(sample: FileStart, request: Request) -> Columns:
    rows = [row for row in sample.rows if not is_markup(row)]
    boundaries = (*_CLOSING_TAGS, *_MORE_BOUNDARIES, *BOUNDARIES)
    return Vertical(request, rows, boundaries, markup=True).checked(sample.source)


def has_tabs(rows: Sequence[str]) -> bool:
    """Whether at least half of the lines are words with columns."""
    return bool(rows) and 2 * sum("\t" in row and not _TAG.match(row) for row in rows) >= len(rows)


def _recognises(sample: FileStart, _: Request) -> bool:
    opened = bool(sample.rows) and re.match(r"<(\?xml|!--|\w+( +[\w:-]+=|>$))", sample.rows[0])
    if not (opened and is_markup(sample.rows[0])) and not set(_CLOSING_TAGS) & set(sample.rows):
        return False
    rows = [row for row in sample.rows if not is_markup(row)]
    if has_tabs(rows):
        return True
    # In other XML, text shares its lines with tags, or the words are attributes.
    is_mixed = any(map(_TEXT_AND_TAG.search, sample.rows))
    return bool(rows) and not is_mixed and usual_width(list(map(words_of, rows)))[0] <= 3


def _escaped(values: Column) -> Column:
    return Column(values.ids, changed_types(values, b"&<", escape_markup))


def write_vertical(
    batch: Batch, columns: Sequence[Column], structures: Mapping[int, str] | None = None
) -> U8:
    """`structures` has the markup before each token, and after the last. By default it is <s>."""
    n_tokens, is_last = batch.sentences.n_tokens, batch.ends_sentence()
    if structures is None:
        lines = either(np.roll(is_last, 1), "", "</s>\n<s>\n")
        before = Column(lines.ids, Symbols.of([*lines.types.tolist(), "<s>\n"]))
        before.ids[0], ending = 2, "</s>\n"
    else:
        places = [place for place in structures if place < n_tokens]
        texts = Column.of(structures[place] for place in places)
        before = only_at(np.array(places, np.int64), texts, n_tokens)
        ending = structures.get(n_tokens, "")
    last_lines = np.frombuffer(ending.encode(), np.uint8)
    if not n_tokens:
        return last_lines
    after = either(_are_glued(batch.sentences) & ~is_last, "\n", "\n<g/>\n")
    words, cells = _escaped(batch.sentences.words), list(map(_escaped, columns))
    return np.concatenate([write_token_lines(batch, words, cells, before, after), last_lines])


def _are_glued(sentences: Sentences) -> Flags:
    """For each word, whether the next touches it. So `did` touches `n't`, but `de` not `le`."""
    tokens, words = Tokens.of(sentences), sentences.words
    n_bytes = np.add.reduceat(np.diff(words.types.offsets)[words.ids], tokens.words[:-1])
    is_spelled = n_bytes == np.diff(tokens.forms.types.offsets)[tokens.forms.ids]
    flags = is_spelled.repeat(np.diff(tokens.words))
    flags[tokens.words[1:] - 1] = ~tokens.spaced
    return flags


def _write(batch: Batch, additions: Additions) -> U8:
    return write_vertical(batch, [values for _, values in additions])


FORMAT = Format(
    name="vertical",
    reader=_reader,
    endings=(".vrt", ".vert"),
    recognises=_recognises,
    write=_write,
    has_spacing=True,
    can_split=False,
)
