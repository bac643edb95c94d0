"""The `letters` format: a word a line, whose letters are the tokens, and then its answers."""

import re
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column, Symbols, gather
from mbtag.corpus.batches import LONGEST_TOKEN, Additions, Batch, Chunk
from mbtag.corpus.delimited import split_line
from mbtag.corpus.formats.columns import places
from mbtag.corpus.keeping import (
    features_before,
    filling,
    in_file_order,
    kept_places,
    without_blanks,
)
from mbtag.corpus.letter_labels import (
    Style,
    are_cuts,
    folded,
    read_cuts,
    read_spaced_symbols,
    read_symbols,
    spell,
    split,
)
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart, are_quoted, usual_width
from mbtag.corpus.token_lines import TokenLines

_EXPECTED: dict[Style, str] = {
    read_cuts: "{word!r} with a mark such as - at each cut",
    read_symbols: "a symbol for each of the {n} letters of {word!r} (- for a silent one)",
    read_spaced_symbols: "{n} symbols with spaces between them, one for each letter of {word!r}",
}
_CSV_ROW = re.compile(r"[^,;]+[,;].")
_HYPHEN = ord("-")
_MIN_ROWS = 20  # on which a list of symbols is recognised


class _Fit(NamedTuple):
    """How a column of the sample is best read."""

    style: Style
    share: float  # of the rows that fit


class Letters(TokenLines):
    load = 4

    def __init__(self, sample: FileStart, request: Request) -> None:
        rows, tabs = _rows(sample)
        n_csv = sum(bool(_CSV_ROW.match(row[0])) for row in rows if not tabs)
        if 2 * n_csv > len(rows) or are_quoted(sample.rows):
            message = "this looks like CSV; save the list as tab-separated text, without quotes"
            raise DataError(message, sample.source)
        if not tabs and not request.fields and not _is_word_list(sample):
            rows, tabs = [], True  # words alone, some perhaps with a space inside
        super().__init__(usual_width(rows)[0], tabs=tabs)
        self.request, self._source = request, sample.source
        self._kept: list[int] = []
        # A list of hyphenated words alone holds both the words and the answers.
        self._bare = self.layout.n_fields == 1 and bool(request.labels) and bool(rows)
        if self._bare and not any("-" in word.strip("-") for word, *_ in rows):
            message = "expected word<TAB>answer or hyphenated words, found only plain words"
            raise DataError(message, sample.source)
        self._fits = _fits(rows) if request.fields else {}
        for place, fit in self._fits.items():
            if fit.style is read_symbols and _are_respelt_pieces(rows, place):
                raise DataError(
                    f"{rows[0][place][:60]!r} could be {rows[0][0][:60]!r} in pieces, or a symbol "
                    "for each letter; spell pieces as in the word, or put spaces between symbols",
                    sample.source,
                )
        if len(request.labels) == 1 and request.labels[0].number == -1 and not request.features:
            self.request = request._replace(labels=(self._default(request.labels[0]),))

    def keeping(self, sample: FileStart, request: Request) -> "Letters":
        """An answer is given for a whole word or not at all, so it is context for no other."""
        rows, tabs = _rows(sample)
        rows = rows if tabs or self.layout.n_fields > 1 else []
        self._kept = kept_places(rows, request._replace(known_tags=()))
        first = min(self._kept)
        self.allow_short_lines(first, max(self.layout.n_fields, max(self._kept) + 1))
        self.request = request._replace(features=features_before(first, request))
        return self

    def _default(self, label: Field) -> Field:
        """The last column or, if that holds no answers, the only one that does."""
        numbers = [place + 1 for place, fit in self._fits.items() if fit.share > 0.5]
        if not numbers or self.layout.n_fields in numbers:
            return label
        if len(numbers) > 1:
            choices = " or ".join(f"--column {number}" for number in numbers)
            raise DataError(f"the list has several answers; choose {choices}", self._source)
        return label._replace(number=numbers[0])

    # Each line is a sentence, though its fields are found as those of a token are.
    sentence_end = Reader.sentence_end
    ending = Reader.ending

    def complaint(self, n_found: int) -> str:
        return (
            f"expected {self.layout.n_fields} columns as on the other lines, found {n_found}; "
            "put a word on each line and a tab before each answer, or name another --format"
        )

    def scan(self, chunk: Chunk) -> Batch:
        _, starts, ends = self.fields(chunk)
        overlong = ends[0] - starts[0] > LONGEST_TOKEN
        chunk.column(starts[0][overlong], ends[0][overlong])  # refuses them
        words = gather(chunk.data, starts[0], ends[0])
        letters = split(_without_hyphens(words) if self._bare else words)
        found = dict.fromkeys((field.name for field in self.request.fields), 0)
        if words.size and not self._bare:
            found = places(self.request, self.layout.n_fields, chunk, starts[0, 0])
        columns = {}
        for name, place in found.items():
            answers = gather(chunk.data, starts[place], ends[place])
            columns[name] = self._labels(letters, answers, place, chunk, starts[0])
        sentences = folded(letters)._replace(columns=columns)
        # Each letter has the byte ranges of its word and of its line's last field.
        lengths = np.diff(letters.offsets)
        return Batch(chunk, sentences, _by_letter(starts, lengths), _by_letter(ends, lengths))

    def _labels(
        self, letters: Sentences, answers: Symbols, place: int, chunk: Chunk, lines: I64
    ) -> Column:
        if (empty := np.diff(answers.offsets) == 0).any():
            raise chunk.error(f"expected an answer in column {place + 1}", lines[empty.argmax()])
        style = self._fits[place].style if place in self._fits else read_cuts
        labels, fits = style(letters, answers)
        if style is read_cuts and self._wants_symbols() and read_symbols(letters, answers)[1].all():
            return read_symbols(letters, answers).column  # each word is pronounced as it is spelt
        if not fits.all():
            row = int(np.argmin(fits))
            word = letters.take(np.array([row])).words.tolist()
            expected = _EXPECTED[style].format(word="".join(word)[:60], n=len(word))
            raise chunk.error(
                f"expected {expected}, found {answers.at(row)[:60]!r}; mend the line, "
                "remove it if it is a header, or name another --column",
                lines[row],
            )
        return labels

    def _wants_symbols(self) -> bool:
        return bool(self.request.known_tags) and not are_cuts(self.request.known_tags)

    def write(self, batch: Batch, additions: Additions) -> U8:
        firsts = batch.sentences.offsets[:-1]
        letters = split(gather(batch.chunk.data, batch.starts[0][firsts], batch.ends[0][firsts]))
        answers, separator = [spell(letters, labels) for _, labels in additions], self.separator
        edits: list[Edit] = []
        if self._kept:
            _, starts, ends = self.fields(batch.chunk)
            for i in in_file_order(self._kept):
                place = self._kept[i]
                given = without_blanks(batch.chunk.column(starts[place], ends[place]))
                edits += filling(starts, ends, place, given, answers[i], separator)
        last = batch.ends[-1][firsts]
        edits += [Edit(last, last, added, separator) for added in answers[len(self._kept) :]]
        return splice(batch.chunk.data, edits)


def _recognises(sample: FileStart, request: Request) -> bool:
    """Only where answers are wanted, and no model of words has asked."""
    return bool(request.labels) and not request.known_tags and _is_word_list(sample)


def _is_word_list(sample: FileStart) -> bool:
    """Whether some column follows the letters of the words as no column of tags would."""
    rows = _rows(sample)[0]
    if not all(sample.lines[:-1]) or len({row[0] for row in rows}) < 0.9 * len(rows):
        return False
    for place, (style, share) in _fits(rows).items():
        pairs = [(row[0].lower(), row[place].lower()) for row in rows if len(row) > place]
        changed = sum(word != answer for word, answer in pairs) / len(pairs)
        if style is read_cuts and share >= 0.9 and changed - (1 - share) >= 0.2:
            return True
        varied = len(rows) >= _MIN_ROWS and len({len(word) for word, _ in pairs}) > 2
        if varied and share >= 0.95 and changed >= 0.5:
            return True
    return False


def _rows(sample: FileStart) -> tuple[list[list[str]], bool]:
    """The cells of each line, and whether only tabs separate them."""
    lines = list(filter(None, sample.lines))
    tabs = any("\t" in line for line in lines)
    return [split_line(line, "\t" if tabs else " ") for line in lines], tabs


def _fits(rows: list[list[str]]) -> dict[int, _Fit]:
    """For each column after the word, counted from 0."""
    width = usual_width(rows)[0]
    rows = [row for row in rows if len(row) == width and all(row)]
    if not rows:
        return {}
    letters, fits = split(Symbols.of(row[0] for row in rows)), {}
    for place in range(1, width):
        answers = Symbols.of(row[place] for row in rows)
        tried = (_Fit(style, float(style(letters, answers).fits.mean())) for style in _EXPECTED)
        fits[place] = max(tried, key=lambda fit: fit.share)
    return fits


def _are_respelt_pieces(rows: list[list[str]], place: int) -> bool:
    """As in `cities` and `city-s`, which only by chance has a symbol for each letter."""
    pairs = [(row[0].lower(), row[place].lower()) for row in rows if len(row) > place]
    alike = [
        answer
        for word, answer in pairs
        if word[:3] == answer.replace("-", "")[:3] and all(map(str.isalpha, answer.split("-")))
    ]
    return len(alike) == len(pairs) and any("-" in answer for answer in alike)


def _without_hyphens(words: Symbols) -> Symbols:
    """One at the start stays, so that no word becomes empty."""
    kept = words.data != _HYPHEN
    kept[words.offsets[:-1]] = True
    return Symbols(words.data[kept], offsets_of(kept)[words.offsets])


def _by_letter(places: I64x2, lengths: I64) -> I64x2:
    return places[[0, -1] if len(places) > 1 else [0]].repeat(lengths, axis=1)


FORMAT = Format(name="letters", reader=Letters, recognises=_recognises, can_split=False)
