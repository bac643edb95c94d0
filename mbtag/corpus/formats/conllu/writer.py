"""Write sentences afresh as CoNLL-U, for input that was in another format."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import I64, U8, owners_of
from mbtag.base.cells import (
    column_of_strings,
    constant,
    either,
    formatted,
    join_columns,
    join_to_bytes,
    only_at,
    runs,
)
from mbtag.base.symbols import Column, Symbols, gather
from mbtag.corpus.as_written import spacing_items
from mbtag.corpus.batches import (
    Additions,
    Batch,
    Chunk,
    with_underscores,
)
from mbtag.corpus.formats.conllu.fields import by_place, misc_items
from mbtag.corpus.request import CONLLU_FIELDS
from mbtag.corpus.spacing import Tokens

_BLANKS = "\t_" * 7 + "\t"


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
    parts, blanks = by_place(additions), "\t"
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
    yield from misc_items(parts)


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


def write(batch: Batch, additions: Additions) -> U8:
    return as_conllu(batch, [(field, with_underscores(values)) for field, values in additions])
