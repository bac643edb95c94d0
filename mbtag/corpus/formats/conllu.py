"""CoNLL-U. Words are tagged; comments, multiword tokens and empty nodes are copied."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, owners_of
from mbtag.base.cells import (
    column_of_strings,
    constant,
    either,
    filled,
    formatted,
    join_columns,
    join_to_bytes,
    runs,
)
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.notations import UNIVERSAL_TAGS, are_chunk_tags
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, join_to_strings, splice
from mbtag.base.symbols import MISSING, Column, Symbols, distinct, gather
from mbtag.corpus.as_written import spacing_items
from mbtag.corpus.batches import (
    Additions,
    Batch,
    Chunk,
    line_end,
    line_start,
    with_underscores,
    without,
)
from mbtag.corpus.delimited import words_of
from mbtag.corpus.protocol import Format
from mbtag.corpus.request import CONLLU_FIELDS, Field, Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.spacing import Tokens
from mbtag.corpus.token_lines import TokenLines

_FORM, _MISC = CONLLU_FIELDS.index("form"), CONLLU_FIELDS.index("misc")
_CONLLU_COMMENT = re.compile(r"# *(sent_id|text|newdoc id|global\.columns) *=|# new(doc|par)$")
_CONLLU_WORD = re.compile(r"[0-9]+([-.][0-9]+)?\s")
_RANGE = re.compile(rb"^[ \t]*(\d{1,9})-(\d{1,9}) *\t *([^\t\n]*[^\t\n ]) *\t(.*)", re.MULTILINE)
_EMPTY_NODE = re.compile(rb"^(\d+)\.\d+\t.*\n?", re.MULTILINE)
_NEW_PARAGRAPH = re.compile(rb"# *new(?:par|doc)\b")
# What `tag --confidence`, `--n-best` and `--mark-unknown` put in MISC.
_EXTRA_KEYS = ("Confidence", "ArcConfidence", "NBest", "Word", "LemmaOrigin")
_EXTRA = re.compile(
    r"(Arc|Lemma)?Confidence=[01](\.\d+)?|NBest=.+:[01](\.\d+)?|Word=(un)?known"
    r"|LemmaOrigin=(known|invented)"
)
_ESCAPES = {"\\": "\\", "|": "p", " ": "s"}  # as in UD's SpacesAfter
_UNESCAPES = {"\\" + letter: plain for plain, letter in _ESCAPES.items()}
_BLANKS = "\t_" * 7 + "\t"


class Conllu(TokenLines):
    def __init__(self, sample: FileStart, request: Request) -> None:
        super().__init__(len(CONLLU_FIELDS), tabs=True, conllu=True)
        self.request = request
        for field in request.fields:
            if not field.conllu:
                raise UsageError(
                    f"CoNLL-U has no column {field.name} with tags; use upos, xpos, feats, lemma, "
                    "a sum such as upos+feats, or misc:Key"
                )
        read = {name for field in request.features for name in field.conllu.split("+")}
        for field in request.labels:
            if read.intersection(field.conllu.split("+")):
                raise UsageError(f"{field.conllu} cannot be both tag and feature")

    def complaint(self, n_found: int) -> str:
        if n_found < 0:
            return "expected an id such as 3, 3-4 or 3.1 in the first field; is this CoNLL-U?"
        return (
            f"expected 10 tab-separated fields, found {n_found}; CoNLL-U has tabs, not spaces, "
            "between its fields, and _ in an empty one"
        )

    def scan(self, chunk: Chunk) -> Batch:
        offsets, starts, ends = self.fields(chunk)
        if (empty := starts[_FORM] == ends[_FORM]).any():
            raise chunk.error("expected a word, found an empty field", starts[0, empty.argmax()])
        words = chunk.column(starts[_FORM], ends[_FORM])
        batch = Batch(chunk, Sentences(offsets, words), starts, ends)
        columns = {field.name: read_place(batch, field.conllu) for field in self.request.labels}
        for field in self.request.features:
            columns[field.name] = _feature(batch, field)
        for field in self.request.kept:
            columns[given_name(field.name)] = _given(batch, field.conllu)
        if self.request.spacing:
            columns |= _tokens(batch).columns()
        return batch._replace(sentences=Sentences(offsets, words, columns))

    def keeping(self, sample: FileStart, request: Request) -> "Conllu":
        return self

    def write(self, batch: Batch, additions: Additions) -> U8:
        parts = _by_place(additions)
        outdated = None if "misc" in parts else _outdated_extras(batch, parts)
        stale = _stale_graphs(batch, parts)
        if stale is not None:
            deps = _field(batch, "deps")
            parts["deps"] = Column(np.where(stale, np.int32(MISSING), deps.ids), deps.types)
        edits = [
            Edit(batch.starts[i], batch.ends[i], parts.pop(name))
            for i, name in enumerate(CONLLU_FIELDS)
            if name in parts
        ]
        if parts or outdated is not None:
            edits += _misc_edits(batch, parts, outdated)
        written = splice(batch.chunk.data, edits)
        return written if stale is None else _without_empty_nodes(written, batch, stale)

    def default_columns(self, batch: Batch) -> list[Column]:
        return [read_place(batch, "upos")]

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """Comments, multiword tokens and empty nodes belong to the sentence too."""
        start, end = line_start(text, first), line_end(text, last)
        while start and text[line_start(text, start - 1) : start].strip():
            start = line_start(text, start - 1)
        while text[end : line_end(text, end)].strip():
            end = line_end(text, end)
        return super().excerpt(text, start, end - 1, words) + b"\n"


def _recognises(sample: FileStart, _: Request) -> bool:
    rows = [row for row in sample.rows if not row.startswith("#")]
    n_tabs = {row.count("\t") for row in rows[:20]}
    if n_tabs and n_tabs.isdisjoint({0, 8, 9}):  # another table with numbered tokens
        return False
    if any(map(_CONLLU_COMMENT.match, sample.rows)) and all(map(_CONLLU_WORD.match, rows[:1])):
        return True
    if not rows or not all(map(_CONLLU_WORD.match, rows[:5])):
        return False
    # With spaces for tabs it is still meant as CoNLL-U, and its reader says what is wrong.
    spaced = len(words_of(rows[0])) == 10 and "_" in words_of(rows[0])
    return spaced or rows[0].count("\t") == 9


def likely_place(values: Symbols) -> str:
    """For a column from another format. It follows from the values alone, so that all agree."""
    if UNIVERSAL_TAGS.issuperset({*values.tolist()} - {"_"}):
        return "upos"
    return "Chunk" if are_chunk_tags(values) else "xpos"


def _field(batch: Batch, name: str) -> Column:
    i = CONLLU_FIELDS.index(name)
    return batch.chunk.column(batch.starts[i], batch.ends[i])


def read_place(batch: Batch, place: str) -> Column:
    """The values in a field, a sum of fields or a key of MISC. `_` is MISSING, except in FEATS."""
    if place[0].isupper():
        misc = _field(batch, "misc")
        values = Column.of(_misc_value(items, place) for items in misc.types.tolist())
        return Column(misc.mapped(values.ids), values.types)
    parts = [without(_field(batch, name), "") for name in place.split("+")]
    parts = [
        part if name == "feats" else without(part, "_")
        for name, part in zip(place.split("+"), parts, strict=True)
    ]
    return sum_of(parts)


def sum_of(parts: Sequence[Column]) -> Column:
    """The values joined by `+`. A sum with a MISSING part is MISSING."""
    if len(parts) == 1:
        return parts[0]
    sums = distinct(join_to_strings([("+" if i else "", part) for i, part in enumerate(parts)]))
    sums.ids[np.any([part.ids == MISSING for part in parts], axis=0)] = MISSING
    return sums.take(slice(None))


def _given(batch: Batch, place: str) -> Column:
    return given_sum([read_place(batch, name) for name in place.split("+")])


def given_sum(columns: Sequence[Column]) -> Column:
    """Here `_` is a blank in FEATS too. In a sum of fields, a blank one is an empty part."""
    parts = [without(column, "_") for column in columns]
    if len(parts) == 1:
        return parts[0]
    pieces = [("+" if i else "", filled(part, "")) for i, part in enumerate(parts)]
    return without(distinct(join_to_strings(pieces)), "+" * (len(parts) - 1))


def _feature(batch: Batch, field: Field) -> Column:
    column = read_place(batch, field.conllu)
    if not (column.ids == MISSING).any():
        return column
    if batch.chunk.first_line == 1 and not column.types.size:
        raise DataError(
            f"the model reads {field.conllu} as a feature, and it is blank here; "
            "fill it first with `mbtag tag` and another model",
            batch.chunk.source,
            int(batch.lines()[0]),
        )
    return filled(column)


def _tokens(batch: Batch) -> Tokens:
    """What ranges, SpaceAfter and comments say. They are on the lines between words."""
    text, (offsets, words, _), misc = batch.chunk.text, batch.sentences, _field(batch, "misc")
    spaced = np.array(list(map(_has_space_after, misc.types.tolist())), bool)
    spaced = spaced[misc.ids]
    opens, begins = np.zeros(len(spaced), bool), np.ones(len(spaced) + 1, bool)
    gap_starts, gap_ends = np.append(0, batch.ends[_MISC])[:-1], batch.starts[0]
    gapped = np.flatnonzero(gap_ends - gap_starts > len("\r\n"))
    limits = offsets[np.searchsorted(offsets, gapped, side="right")]
    forms = words.ids.copy()
    ranges: list[str] = []
    gaps = (array.tolist() for array in (gapped, limits, gap_starts[gapped], gap_ends[gapped]))
    for word, limit, start, end in zip(*gaps, strict=True):
        opens[word] = bool(_NEW_PARAGRAPH.search(text, start, end))
        last_line = max(text.rfind(b"\n", start, max(text.rfind(b"\n", start, end), 0)), start)
        if match := _RANGE.search(text, last_line, end):
            begins[word + 1 : min(word + 1 + max(int(match[2]) - int(match[1]), 0), limit)] = False
            spaced[word] = _has_space_after(match[4].decode().rstrip().rpartition("\t")[2])
            forms[word] = words.types.size + len(ranges)
            ranges.append(match[3].decode())
    edges = np.flatnonzero(begins)
    types, firsts = Symbols.concatenate([words.types, Symbols.of(ranges)]), edges[:-1]
    return Tokens(
        forms=Column(forms[firsts], types).retyped(types),
        words=edges,
        spaced=spaced[firsts],
        opens=opens[firsts],
    )


def _has_space_after(misc: str) -> bool:
    return "SpaceAfter=No" not in map(str.strip, misc.split("|"))


def _by_place(additions: Additions) -> dict[str, Column]:
    """The values for each field, and for each key in MISC."""
    parts = dict(part for field, values in additions for part in parts_of(field.conllu, values))
    if "misc" in parts and parts.keys() - set(CONLLU_FIELDS):
        raise UsageError("this model fills MISC, so nothing more can be put there")
    return parts


def parts_of(place: str, values: Column) -> Iterator[tuple[str, Column]]:
    """A column for a sum of fields, as a column for each."""
    names = place.split("+")
    if len(names) == 1:
        yield place, values
        return
    # Only XPOS and lemmas can hold a plus sign themselves.
    free = next((i for i, name in enumerate(names) if name in ("xpos", "lemma")), len(names) - 1)
    rows = []
    for tag in values.types.tolist():
        *before, rest = tag.split("+", free)
        rows.append([*before, *rest.rsplit("+", len(names) - free - 1), *"_" * len(names)])
    for i, name in enumerate(names):
        yield name, Column(values.ids, Symbols.of(row[i] for row in rows))


def _misc_value(items: str, key: str) -> str | None:
    for item in items.split("|"):
        name, _, value = item.partition("=")
        if name == key:
            return re.sub(r"\\[\\ps]", lambda match: _UNESCAPES[match[0]], value)
    return None


def _stale_graphs(batch: Batch, parts: Collection[str]) -> Flags | None:
    """For each token, whether its sentence gets a new tree, which its DEPS would contradict."""
    if "head" not in parts or "deps" in parts:
        return None
    offsets, columns = batch.sentences.offsets, batch.sentences.columns
    if given_name("head") not in columns:
        return np.ones(offsets[-1], bool)
    blank = (_given(batch, "head").ids == MISSING) | (_given(batch, "deprel").ids == MISSING)
    return np.logical_or.reduceat(blank, offsets[:-1]).repeat(np.diff(offsets))


def _without_empty_nodes(written: U8, batch: Batch, stale: Flags) -> U8:
    """Empty nodes are a part of the graph in DEPS, and are not valid without it."""
    nodes = list(_EMPTY_NODE.finditer(batch.chunk.text))
    if not nodes or not len(stale):
        return written
    # Node 0.1 comes before the first word of its sentence, and any other after a word.
    words = [np.searchsorted(batch.starts[0], node.start()) - (node[1] != b"0") for node in nodes]
    is_stale = iter(stale.take(words, mode="clip").tolist())
    text = _EMPTY_NODE.sub(lambda node: b"" if next(is_stale) else node[0], written.tobytes())
    return np.frombuffer(text, np.uint8)


def _outdated_extras(batch: Batch, places: Collection[str]) -> Flags | None:
    """For each token, whether an earlier model's confidence and the like no longer hold.

    They stay where this model only fills a blank, as a lemmatiser does after a tagger. None if
    the chunk has none.
    """
    if not any(f"{key}=".encode() in batch.chunk.text for key in _EXTRA_KEYS):
        return None
    outdated = np.full(batch.sentences.n_tokens, not {"upos", *_EXTRA_KEYS}.isdisjoint(places))
    for place in places:
        outdated |= without(read_place(batch, place), "_").ids != MISSING
    return outdated


def _misc_edits(batch: Batch, values: dict[str, Column], outdated: Flags | None) -> Iterator[Edit]:
    """Add `Key=value` items to MISC, in place of any with the same keys, and of outdated extras."""

    def rest_of(items: str, keeps_extras: bool) -> str:
        kept = [
            item
            for item in items.split("|")
            if item.partition("=")[0] not in values and (keeps_extras or not _EXTRA.fullmatch(item))
        ]
        if not values:
            return "|".join(kept) if kept else "_"
        return "" if kept == ["_"] else "".join(f"{item}|" for item in kept)

    ids, types = _field(batch, "misc")
    rests = [rest_of(items, keeps_extras=True) for items in types.tolist()]
    if outdated is not None:
        rests += [rest_of(items, keeps_extras=False) for items in types.tolist()]
        ids = np.where(outdated, ids + types.size, ids)
    ends = batch.ends[_MISC]
    yield Edit(batch.starts[_MISC], ends, Column(ids, Symbols.of(rests)))
    yield from (Edit(ends, ends, column, prefix) for prefix, column in _misc_items(values))


def _misc_items(values: dict[str, Column]) -> Iterator[tuple[str, Column]]:
    """For each key, what stands before its value, and the values as MISC holds them."""
    for i, (key, column) in enumerate(values.items()):
        yield f"|{key}=" if i else f"{key}=", Column(column.ids, _escaped(column.types))


def _escaped(strings: Symbols) -> Symbols:
    letters = np.zeros(256, np.uint8)
    letters[list(map(ord, _ESCAPES))] = list(map(ord, _ESCAPES.values()))
    places = np.flatnonzero(letters[strings.data])
    data = strings.data.copy()
    data[places] = letters[data[places]]
    offsets = strings.offsets + np.searchsorted(places, strings.offsets)
    return Symbols(np.insert(data, places, ord("\\")), offsets)


def as_conllu(batch: Batch, additions: Additions) -> U8:
    """With `# sent_id`, `# text`, multiword tokens and SpaceAfter, and these columns filled."""
    sentences, ids = batch.sentences, sentence_ids(batch)
    tokens, offsets, words = Tokens.of(sentences), sentences.offsets, sentences.words
    if batch.is_prose:
        words, forms = words.normalized(), tokens.forms.normalized()
        additions = [(field, values.normalized()) for field, values in additions]
        spacing, tokens = spacing_items(batch, tokens, forms), tokens._replace(forms=forms)
    else:
        spacing = either(tokens.spaced, "SpaceAfter=No|", "")
    numbers = np.arange(1, sentences.n_tokens + 1) - offsets[owners_of(offsets)]
    firsts, sizes = tokens.words[:-1], np.diff(tokens.words)
    multiword = np.flatnonzero(sizes > 1)
    ranges = join_columns(
        [
            ("", formatted(numbers[firsts[multiword]], str)),
            ("-", formatted(numbers[firsts[multiword]] + sizes[multiword] - 1, str)),
            ("\t", tokens.forms.take(multiword)),
            (_BLANKS, _as_misc(spacing.take(multiword))),
            ("\n", constant("", len(multiword))),
        ]
    )
    singles = np.flatnonzero(sizes == 1)
    spacing = only_at(firsts[singles], spacing._replace(ids=spacing.ids[singles]), len(numbers))
    comments = _comments(tokens, offsets, ids, batch.chunk)
    counting = Symbols.of(f"{number}\t" for number in range(numbers.max() + 1))
    return join_to_bytes(
        [
            ("", only_at(offsets[:-1], comments, sentences.n_tokens)),
            ("", only_at(firsts[multiword], ranges, sentences.n_tokens)),
            ("", Column(numbers.astype(np.int32), counting)),
            ("", words),
            *_after_form(additions, spacing),
            ("", either(np.append(numbers[1:] == 1, True), "\n", "\n\n")),
        ]
    )


def sentence_ids(batch: Batch, prefix: str = "") -> Column:
    """`12-3` is the third sentence that begins on line 12, so chunks need no shared count.

    Where a chunk begins within that line, after 900 bytes say, its own third is `12+900-3`.
    The second file's ids begin with `2:`.
    """
    lines = batch._replace(starts=batch.starts[:1, batch.sentences.offsets[:-1]]).lines()
    offsets = runs(lines)
    places = np.arange(len(lines)) - offsets[:-1].repeat(np.diff(offsets)) + 1
    chunk = batch.chunk
    skipped = either(lines == chunk.first_line, "", f"+{chunk.skipped}" if chunk.skipped else "")
    file = f"{chunk.file_number}:" if chunk.file_number > 1 else ""
    return join_columns(
        [(prefix + file, formatted(lines, str)), ("", skipped), ("-", formatted(places, str))]
    )


def _after_form(additions: Additions, spacing: Column) -> Iterator[tuple[str, Column]]:
    """The fields from LEMMA on, each with the tabs and the blank fields before it."""
    parts, blanks = _by_place(additions), "\t"
    for name in CONLLU_FIELDS[2:]:
        if name in parts:
            yield blanks, parts.pop(name)
            blanks = "\t"
        elif name != "misc":
            blanks += "_\t"
        elif parts:
            yield blanks, constant("", len(spacing.ids)) if "SpaceAfter" in parts else spacing
        else:
            yield blanks, _as_misc(spacing)
    yield from _misc_items(parts)


def _as_misc(items: Column) -> Column:
    """Without the `|` after the last item, and with `_` where there is none."""
    data, offsets = items.types
    starts, ends = offsets[:-1], offsets[1:] - 1
    is_empty = ends < starts
    starts, ends = np.where(is_empty, len(data), starts), np.where(is_empty, len(data) + 1, ends)
    return Column(items.ids, gather(np.append(data, np.uint8(ord("_"))), starts, ends))


def _comments(tokens: Tokens, offsets: I64, ids: Column, chunk: Chunk) -> Column:
    text, starts, ends = tokens.running_text()
    edges = np.searchsorted(tokens.words, offsets)
    texts = gather(text, starts[edges[:-1]], ends[edges[1:] - 1])
    begins_file = np.zeros(texts.size, bool)
    begins_file[0] = chunk.shares_output and not chunk.preceding
    name = "".join(sign if sign.isprintable() else " " for sign in chunk.source)
    newdoc = f"# newdoc id = {'_'.join(unicodedata.normalize('NFC', name).split())}\n"
    return join_columns(
        [
            ("", either(begins_file, "", newdoc)),
            ("", either(tokens.opens[edges[:-1]], "", "# newpar\n")),
            ("", constant("# sent_id = ", texts.size)),  # a prefix would be put into every type
            ("", ids),
            ("", constant("\n# text = ", texts.size)),
            ("", column_of_strings(texts)),
            ("\n", constant("", texts.size)),
        ]
    )


def only_at(rows: I64, values: Column, n_rows: int) -> Column:
    """A column that is empty but for these rows."""
    ids = np.zeros(n_rows, np.int32)
    ids[rows] = values.ids + 1
    return Column(ids, Symbols.concatenate([Symbols.of([""]), values.types]))


def _write(batch: Batch, additions: Additions) -> U8:
    return as_conllu(batch, [(field, with_underscores(values)) for field, values in additions])


FORMAT = Format(
    name="conllu",
    reader=Conllu,
    endings=(".conllu",),
    recognises=_recognises,
    write=_write,
    has_named_fields=True,
    has_spacing=True,
)
