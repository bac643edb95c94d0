"""A user's lexicon: the tags that it allows for words that the corpus lacks."""

from collections.abc import Mapping

import numpy as np

from mbtag.base.arrays import offsets_of, ranges
from mbtag.base.errors import DataError
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.features.attributes import form_of
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.tagging.lexicon import Lexicon

USERS_LIST = "lexicon"

_LONG = 200_000  # words
_LOOKED_UP = ("word", "lower", "title", "firstpart", "lastpart")


def with_other_cases(word_lists: Mapping[str, WordList], corpus: Symbols) -> dict[str, WordList]:
    """The lists, where an entry of the user's for `zorp` also serves `Zorp` and `ZORP`.

    A spelling that is listed keeps its own entry. Nothing is added for a word that the corpus has
    in any case, since the trees know better what a capital does to it. Nor is anything added to a
    long list, which shares enough words with the corpus for the trees to learn that.
    """
    if USERS_LIST not in word_lists or word_lists[USERS_LIST].words.size > _LONG:
        return dict(word_lists)
    words, values = word_lists[USERS_LIST]
    seen = set(map(str.lower, corpus.tolist()))
    own = dict(zip(words.tolist(), values.ids.tolist(), strict=True))
    others = {
        spelling: own[word]
        for word in sorted(own)  # lower case comes last, and so wins
        if word.lower() not in seen
        for spelling in (word.lower(), word.capitalize(), word.upper())
        if spelling.lower() not in seen
    }
    spellings, ids = zip(*sorted((others | own).items()), strict=True)
    extended = WordList(Symbols.of(spellings), Column(np.array(ids, np.int32), values.types))
    return {**word_lists, USERS_LIST: extended}


def met_in(word_lists: Mapping[str, WordList], corpus: Symbols) -> dict[str, WordList]:
    """The lists, with only those of the user's entries that training on these words looks up."""
    if USERS_LIST not in word_lists:
        return dict(word_lists)
    words, values = word_lists[USERS_LIST]
    forms = distinct(Symbols.concatenate([form_of(corpus, name) for name in _LOOKED_UP]))
    met = np.flatnonzero(Index.of(forms.types).find(words) != MISSING)
    return {**word_lists, USERS_LIST: WordList(words.take(met), values.take(met))}


def listed_tags(
    word_lists: Mapping[str, WordList], vocabulary: Vocabulary, known: Lexicon, tags: Symbols
) -> Lexicon:
    """The entries of the user's list for unknown words, less any tags that the corpus lacks.

    Trees can learn what such a list is worth only where it overlaps with the corpus, and it need
    not, so tagging also holds these words to their listed tags.
    """
    if USERS_LIST not in word_lists:
        return Lexicon.of(np.empty(0, np.int32), np.empty(0, np.int32), tags.size)
    words, values = word_lists[USERS_LIST]
    ids = {tag: i for i, tag in enumerate(tags.tolist())}
    most_pieces = 1 + max(tag.count(";") for tag in ids)
    members = [_tags_in(value, ids, most_pieces) for value in values.types.tolist()]
    if members and not any(members):
        raise DataError(
            f"none of the lexicon's tags, such as {values.types.at(0)!r}, is in the corpus, "
            f"which has tags such as {tags.at(0)!r}; check --column"
        )
    word_ids = vocabulary.index.find(words)
    new = ~known.has(word_ids) & (values.ids != MISSING)
    starts = offsets_of([len(one) for one in members])
    sizes = np.diff(starts)[values.ids[new]]
    flat = np.array([tag for one in members for tag in one], np.int32)
    pairs = np.repeat(word_ids[new], sizes), flat[ranges(starts[values.ids[new]], sizes)]
    return Lexicon.of(*pairs, tags.size)


def _tags_in(value: str, ids: dict[str, int], most_pieces: int) -> list[int]:
    """The tags in `A;B`. A tag may itself hold a semicolon, so runs of pieces are tried too."""
    pieces = value.split(";")
    runs = (
        ";".join(pieces[start : start + length])
        for start in range(len(pieces))
        for length in range(1, most_pieces + 1)
    )
    return sorted({ids[run] for run in runs if run in ids})
