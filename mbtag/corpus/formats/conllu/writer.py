"""Write sentences afresh as CoNLL-U, for input that was in another format."""

from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import I32, I64, U8, owners_of
from mbtag.base.cells import constant, either, formatted, join, rows_of, text_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols, gather
from mbtag.corpus.batches import Additions
from mbtag.corpus.formats.conllu import by_place, misc_items
from mbtag.corpus.request import CONLLU_FIELDS
from mbtag.corpus.spacing import Tokens

_BLANKS = "\t_" * 7 + "\t"
_MISC = (f"{_BLANKS}_\n", f"{_BLANKS}SpaceAfter=No\n")


def as_conllu(sentences: Sentences, ids: Column, additions: Additions) -> U8:
    """With `# sent_id`, `# text`, multiword tokens and SpaceAfter, and these columns filled."""
    tokens, offsets = Tokens.of(sentences), sentences.offsets
    numbers = np.arange(1, sentences.n_tokens + 1) - offsets[owners_of(offsets)]
    firsts, sizes = tokens.words[:-1], np.diff(tokens.words)
    multiword = np.flatnonzero(sizes > 1)
    ranges = join(
        [
            ("", formatted(numbers[firsts[multiword]], str)),
            ("-", formatted(numbers[firsts[multiword]] + sizes[multiword] - 1, str)),
            ("\t", tokens.forms.take(multiword)),
            ("", either(~tokens.spaced[multiword], *_MISC)),
        ]
    )
    touching = np.zeros(sentences.n_tokens, np.int32)
    touching[firsts] = ~tokens.spaced & (sizes == 1)
    counting = Symbols.of(f"{number}\t" for number in range(numbers.max() + 1))
    return text_of(
        [
            ("", _only_at(offsets[:-1], _comments(tokens, offsets, ids), sentences.n_tokens)),
            ("", _only_at(firsts[multiword], ranges, sentences.n_tokens)),
            ("", Column(numbers.astype(np.int32), counting)),
            ("", sentences.words),
            *_after_form(additions, touching),
            ("", either(np.append(numbers[1:] == 1, True), "\n", "\n\n")),
        ]
    )


def _after_form(additions: Additions, touching: I32) -> Iterator[tuple[str, Column]]:
    """The fields from LEMMA on, each with the tabs and the blank fields before it."""
    parts, blanks = by_place(additions), "\t"
    for name in CONLLU_FIELDS[2:]:
        if name in parts:
            yield blanks, parts.pop(name)
            blanks = "\t"
        elif name != "misc":
            blanks += "_\t"
        elif parts:
            item = "" if "SpaceAfter" in parts else "SpaceAfter=No|"
            yield blanks, Column(touching, Symbols.of(["", item]))
        else:
            yield blanks, Column(touching, Symbols.of(["_", "SpaceAfter=No"]))
    yield from misc_items(parts)


def _comments(tokens: Tokens, offsets: I64, ids: Column) -> Column:
    text, starts, ends = tokens.running_text()
    edges = np.searchsorted(tokens.words, offsets)
    texts = gather(text, starts[edges[:-1]], ends[edges[1:] - 1])
    return join(
        [
            ("", either(tokens.opens[edges[:-1]], "", "# newpar\n")),
            ("# sent_id = ", ids),
            ("\n# text = ", rows_of(texts)),
            ("\n", constant("", texts.size)),
        ]
    )


def _only_at(rows: I64, values: Column, n_rows: int) -> Column:
    """A column that is empty but for these rows."""
    ids = np.zeros(n_rows, np.int32)
    ids[rows] = values.ids + 1
    return Column(ids, Symbols.concatenate([Symbols.of([""]), values.types]))
