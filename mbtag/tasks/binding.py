"""A lexicon that binds words to its tags and lemmas while a model tags, with no training."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, offsets_of, owners_of, ranges
from mbtag.base.cells import column_of_strings, join_ranges
from mbtag.base.given import overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.corpus.formats.conllu.fields import parts_of
from mbtag.corpus.lists.word_lists import Entries
from mbtag.features.attributes import form_of
from mbtag.tasks.given import listed_name


class Sum(NamedTuple):
    """A column such as upos+feats. In a lexicon, `NOUN` stands for all its tags that begin so."""

    place: str
    tags: Symbols

    def first_parts(self, values: Column) -> Column:
        return next(parts_of(self.place, values))[1]

    def with_first_parts(self) -> Symbols:
        return Symbols.of(dict.fromkeys([*self.tags.tolist(), *self._by_first_part()]))

    def choices(self, listed: Symbols) -> Symbols:
        """For each listed tag, those that it stands for, with tabs between."""
        groups = self._by_first_part()
        return Symbols.of("\t".join(groups.get(tag, [tag])) for tag in listed.tolist())

    def _by_first_part(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        firsts = self.first_parts(column_of_strings(self.tags)).tolist()
        for first, tag in zip(firsts, self.tags.tolist(), strict=True):
            groups.setdefault(first, []).append(tag)
        return groups


class BindingLexicon:
    def __init__(
        self,
        entries: Entries,
        tag_column: str | None,
        lemma_column: str | None,
        knows: Callable[[Column], Flags],
        tag_sum: Sum | None = None,
    ) -> None:
        """The columns are the model's or its features. `knows` tells the words of its corpus."""
        self._tag_column, self._lemma_column, self._knows = tag_column, lemma_column, knows
        words, tags, lemmas = entries
        self._index = Index.of(words.types)
        order = np.argsort(words.ids, kind="stable")
        self._offsets = offsets_of(words.frequencies())  # [word] its readings
        self._tags = Column(tags.ids[order], tags.types)
        self._lemmas = Column(lemmas.ids[order], lemmas.types)
        self._sum = tag_sum
        self._choices = tag_sum.choices(tags.types) if tag_sum else tags.types

    def listing(self, sentences: Sentences) -> Sentences:
        """The sentences with the tags that each listed word may have."""
        if self._tag_column is None:
            return sentences
        words, of_token = np.unique(self._entries(sentences), return_inverse=True)
        rows, owners = self._readings(words)
        has_tag = self._tags.ids[rows] != MISSING
        sizes = np.bincount(owners[has_tag], minlength=len(words))
        listed = Column(self._tags.ids[rows[has_tag]], self._choices)
        joined = join_ranges(listed, offsets_of(sizes), "\t")
        ids, choices = distinct(joined.types)
        ids[sizes == 0] = MISSING
        return sentences.with_column(listed_name(self._tag_column), Column(ids[of_token], choices))

    def corrected(self, answers: Column, name: str, sentences: Sentences) -> Column:
        """For the column of lemmas, one that is listed with the token's word and tag, if any is.

        Among several, the model's own answer goes first, and then the first of the list.
        """
        if name != self._lemma_column:
            return answers
        rows, tokens = self._readings(self._entries(sentences))
        fits = self._lemmas.ids[rows] != MISSING
        if self._tag_column is not None:
            tags, listed = sentences.columns[self._tag_column], self._tags.ids[rows]
            index, agrees = Index.of(self._tags.types), listed == MISSING
            for own in [tags, self._sum.first_parts(tags)] if self._sum else [tags]:
                agrees |= listed == own.mapped(index.find(own.types))[tokens]
            fits &= agrees
        tokens, lemmas = tokens[fits], self._lemmas.take(rows[fits])
        answered = answers.mapped(Index.of(lemmas.types).find(answers.types))
        chosen = np.full(sentences.n_tokens, MISSING, np.int32)
        bound, firsts = np.unique(tokens, return_index=True)
        chosen[bound] = lemmas.ids[firsts]
        chosen[tokens[lemmas.ids == answered[tokens]]] = MISSING
        return overlaid(answers, Column(chosen, lemmas.types))

    def _readings(self, words: I32) -> tuple[I64, I32]:
        """The readings of these words, and for each the place of its word. MISSING has none."""
        sizes = np.where(words == MISSING, 0, self._offsets[words + 1] - self._offsets[words])
        return ranges(self._offsets[words], sizes), owners_of(offsets_of(sizes))

    def _entries(self, sentences: Sentences) -> I32:
        """Each token's word in the lexicon, or MISSING.

        A capital may make a name of a word. So the entry for `bill` serves `Bill` only at the start
        of a sentence, or if the model knows neither spelling.
        """
        words = sentences.words.normalized()
        each = np.arange(words.types.size, dtype=np.int32)
        lower = form_of(words.types, "lower")
        is_new = ~(self._knows(Column(each, words.types)) | self._knows(distinct(lower)))
        any_case = is_new[words.ids]
        any_case[sentences.offsets[:-1]] = True
        found = words.mapped(self._index.find(words.types))
        return np.where((found == MISSING) & any_case, words.mapped(self._index.find(lower)), found)
