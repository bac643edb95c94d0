"""The `jsonl` format: a JSON object for each sentence, with lists of words and of tags."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, U8, Flags
from mbtag.base.cells import constant, join_columns, join_ranges, join_to_bytes
from mbtag.base.errors import DataError
from mbtag.base.given import given_name, overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus import headings
from mbtag.corpus.batches import Additions, Batch, Chunk, line_end, line_start, without
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.json_lists import JsonLists, find_lists
from mbtag.corpus.keeping import without_blanks
from mbtag.corpus.output.layers import json_strings
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart

_OPENING = re.compile(r'(\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_IGNORED = "-100"  # the label that Hugging Face gives to a token that is not to be learnt
# Lists that data sets such as WikiANN, or a transformer's tokeniser, put after the tags.
_NO_TAGS = ("langs", "spans", "input_ids", "attention_mask", "word_ids", "trailing_whitespace")
_ONE_A_LINE = "put each object on a line of its own, as `jq -c '.[]'` does for a list of them"


class JsonLines(Reader):
    def __init__(self, sample: FileStart, request: Request) -> None:
        self.request = request
        line, number = sample.first_line_of_text()
        if line[:1] == "{" and len(sample.head) >= CHUNK_SIZE and b"\n" not in sample.head.strip():
            message = "the first line may hold 1 MiB, and this one is longer; put a short one first"
            raise DataError(message, sample.source, number)
        first = _record(line, sample.source, number) if line else {"tokens": []}
        self._all_keys = list(first)
        names = [key for key, value in first.items() if _is_flat_list(value)]
        word = _word_place(first, names, request, sample.source, number)
        n_words = len(first[names[word]])
        spare = [i for i, key in enumerate(names) if i != word and len(first[key]) == n_words]
        spare = [i for i in spare if names[i] not in _NO_TAGS]
        places = {}
        if line:
            places = headings.places_of_fields(
                request, names, len(names), word=word, spare=spare, source=sample.source
            )
        self._spare = [names[i] for i in spare]
        self._keys = [names[word], *(names[i] for i in places.values())]
        self._fields = list(places)
        # The kernel compares bytes, and a file either escapes all that is not ASCII or none of it.
        self._spelled = {key: _quoted(key, escapes=_quoted(key) not in line) for key in names}
        # For `tag --keep`, the key of each of the model's columns. Any line may lack it.
        self._kept = {}
        for field, new in zip(
            request.kept, headings.new_headings(request.kept, first), strict=True
        ):
            found = headings.find_name(names, headings.heading_of(field))
            self._kept[field.name] = new if found is None else names[found]
            self._spelled.setdefault(new, _quoted(new))
        tags = request.known_tags
        self._has_numbers = bool(tags) and all(map(_INTEGER.fullmatch, tags))

    def keeping(self, sample: FileStart, request: Request) -> "JsonLines":
        return self

    def _lists(self, chunk: Chunk, keys: Sequence[str], optional: Sequence[str] = ()) -> JsonLists:
        spelled = Symbols.of(self._spelled[key][1:-1] for key in (*keys, *optional))
        lists = find_lists(chunk.data, spelled, n_required=len(keys))
        if lists.fault >= 0:
            number = chunk.first_line + chunk.text.count(b"\n", 0, lists.fault)
            record = _record(_line_at(chunk, lists.fault), chunk.source, number)
            keys = [*keys, *(key for key in optional if key in record)]
            raise DataError(_complaint(record, keys), chunk.source, number)
        return lists

    def scan(self, chunk: Chunk) -> Batch:
        lists = self._lists(chunk, self._keys)
        words, *others = _columns(chunk, lists)
        if len(blank := np.flatnonzero(np.diff(words.types.offsets) == 0)):
            words = words.retyped(words.types.changed(blank, lambda _: "_"))
        columns = dict(zip(self._fields, others, strict=True))
        for field in self.request.labels:
            if field.name in columns:
                columns[field.name] = without(without(columns[field.name], ""), _IGNORED)
        for field in self.request.kept:
            (cells,) = _columns(chunk, self._kept_list(chunk, field))
            columns[given_name(field.name)] = without(without_blanks(cells), _IGNORED)
        sentences = Sentences(np.unique(lists.offsets), words, columns)
        return Batch(chunk, sentences, lists.starts, lists.ends)

    def write(self, batch: Batch, additions: Additions) -> U8:
        """A sentence without words is copied as it is."""
        chunk, offsets = batch.chunk, batch.sentences.offsets
        others = [field for field, _ in additions if field.name not in self._kept]
        names = iter(headings.new_headings(others, self._all_keys))
        members = []
        for field, values in additions:
            is_lacking = np.ones(len(offsets) - 1, bool)
            if name := self._kept.get(field.name):
                lists = self._kept_list(chunk, field)
                is_there = lists.starts[0] != MISSING
                is_blank = batch.sentences.columns[given_name(field.name)].ids == MISSING
                chunk = self._filled(chunk, lists, field, values, is_blank & is_there)
                is_lacking = ~is_there[offsets[:-1]]
            else:
                _refuse_key(chunk, name := next(names))
            member = _member(name, self._items(field, values), offsets)
            ids = np.where(is_lacking, member.ids, np.int32(MISSING))
            members.append(overlaid(constant("", len(ids)), Column(ids, member.types)))
        lists = self._lists(chunk, self._keys[:1])
        ends = lists.closings[np.diff(lists.offsets) > 0]
        return splice(chunk.data, [Edit(ends, ends, member) for member in members])

    def _kept_list(self, chunk: Chunk, field: Field) -> JsonLists:
        lists = self._lists(chunk, self._keys[:1], optional=[self._kept[field.name]])
        return lists._replace(starts=lists.starts[1:], ends=lists.ends[1:])

    def _filled(
        self, chunk: Chunk, lists: JsonLists, field: Field, values: Column, is_blank: Flags
    ) -> Chunk:
        """With the values in place of the blank items, each of which is a string, null or -100."""
        if not is_blank.any():
            return chunk
        starts, ends = lists.starts[0, is_blank], lists.ends[0, is_blank]
        is_string = chunk.data[starts - 1] == ord('"')
        ends = np.where(is_string, ends + 1, np.where(starts == ends, ends + len("null"), ends))
        items = self._items(field, values.take(np.flatnonzero(is_blank)))
        edit = Edit(np.where(is_string, starts - 1, starts), ends, items)
        return chunk._replace(text=splice(chunk.data, [edit]).tobytes())

    def _items(self, field: Field, values: Column) -> Column:
        """Labels that were learnt as numbers are written as numbers."""
        is_label = self._has_numbers and field.conllu != "lemma"
        if is_label and all(map(_INTEGER.fullmatch, values.types.tolist())):
            return values
        return values if field.name in ("Confidence", "LemmaConfidence") else json_strings(values)

    def default_columns(self, batch: Batch) -> list[Column]:
        return _columns(batch.chunk, self._lists(batch.chunk, [self._keys[0], *self._spare]))[1:]

    def default_names(self) -> list[str]:
        return self._spare


def _quoted(text: str, escapes: bool = False) -> str:
    import json  # here and below, so that other formats do not wait for it

    return json.dumps(text, ensure_ascii=escapes)


def _line_at(chunk: Chunk, at: int) -> str:
    line = chunk.text[line_start(chunk.text, at) : line_end(chunk.text, at)]
    return line.decode().removeprefix("\ufeff")


def _refuse_key(chunk: Chunk, key: str) -> None:
    """Of two equal keys in an object, a program would read only one."""
    for match in re.finditer(re.escape(_quoted(key).encode()) + rb"[ \t]*:", chunk.text):
        if key in _record(_line_at(chunk, match.start()), chunk.source, chunk.first_line):
            raise chunk.error(
                f"this line has the key {key!r} already, and the first line lacks it; put this "
                "line first, or give --keep to keep its values",
                match.start(),
            )


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _record(line: str, source: str, number: int) -> dict[str, Any]:
    import json

    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        if line.strip() in ("{", "[", "[{") or line.lstrip().startswith("["):
            raise DataError(
                f"this is JSON, not JSON Lines; {_ONE_A_LINE}", source, number
            ) from None
        reason = getattr(error, "msg", "too deep or too long").removesuffix(" at").lower()
        message = f"this line is not valid JSON ({reason}); correct it or remove it"
        raise DataError(message, source, number) from None
    if not isinstance(record, dict):
        raise DataError(f"expected a JSON object; {_ONE_A_LINE}", source, number)
    return record


def _word_place(
    record: dict[str, Any], names: list[str], request: Request, source: str, number: int
) -> int:
    asked, place = request.options.word_column, headings.find_words(names)
    worded = [name for name in names if any(isinstance(item, str) for item in record[name])]
    if not names or (asked is None and place is None and not worded):
        raise DataError(
            'expected a list of words such as "tokens", found no list of strings; to tag running '
            "text, take it out, as `jq -r .text` does, and read that with --format raw",
            source,
            number,
        )
    if asked is not None:
        return headings.place_of_option("--word-column", asked, names, len(names), source)
    if place is None:
        message = f"say which list has the words, as in --word-column {worded[0]!r}"
        raise DataError(f"{message}; the lists are {', '.join(names[:30])}", source, number)
    return place


def _complaint(record: dict[str, Any], keys: Sequence[str]) -> str:
    for key in keys:
        if not _is_flat_list(record.get(key)):
            return f"expected a list of strings or numbers under {key!r}"
        if len(record[key]) != len(record[keys[0]]):
            n_words, n_found = len(record[keys[0]]), len(record[key])
            return f"expected {n_words} items in {key!r}, one for each word, found {n_found}"
    return "expected the keys to be spelled as on the first line, with the same escapes"


def _columns(chunk: Chunk, lists: JsonLists) -> list[Column]:
    return [_decoded(chunk, *ranges) for ranges in zip(lists.starts, lists.ends, strict=True)]


def _decoded(chunk: Chunk, starts: I64, ends: I64) -> Column:
    """Without escapes. Tabs and line ends, which no other format allows, become spaces."""
    import json

    column = chunk.column(starts, ends)
    types = column.types
    changing = types.holding((types.data == ord("\\")) | (types.data == ord(" ")))

    def decode(item: str) -> str:
        try:
            text = json.loads(f'"{item}"')
            text.encode()  # half of a surrogate pair is no character
        except ValueError:
            at = chunk.text.find(item.encode())
            raise chunk.error(f"{item[:40]} has an escape that is not valid", at) from None
        return re.sub("[\0\t\n\r]", " ", text).strip(" ")

    return column.retyped(types.changed(changing, decode)) if len(changing) else column


def _member(name: str, items: Column, offsets: I64, before: str = ", ") -> Column:
    """For each sentence, such as `, "tag": ["DET", "NOUN"]`."""
    opening = f"{before}{_quoted(name)}: ["
    lists = join_ranges(items, offsets, ", ")
    return join_columns([(opening, lists), ("", constant("]", len(lists.ids)))])


def _write(batch: Batch, additions: Additions) -> U8:
    offsets = batch.sentences.offsets
    names = headings.new_headings([field for field, _ in additions], ["tokens"])
    members = [_member("tokens", json_strings(batch.sentences.words), offsets, before="{")]
    for name, (_, values) in zip(names, additions, strict=True):
        members.append(_member(name, json_strings(values), offsets))
    return join_to_bytes([("", part) for part in (*members, constant("}\n", len(offsets) - 1))])


def _recognises(sample: FileStart, _: Request) -> bool:
    return bool(_OPENING.match(sample.head[:1000].decode(errors="ignore").lstrip("\ufeff \t\r\n")))


FORMAT = Format(
    name="jsonl",
    reader=JsonLines,
    endings=(".jsonl", ".ndjson"),
    recognises=_recognises,
    write=_write,
)
