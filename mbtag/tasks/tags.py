"""The plain task, a tag for each token, and the base of those that encode their labels as tags.

Tags may mark spans, as B-NP does. The taggers then keep them well formed (`tagging/bio.py`), and
the scores include those of spans.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.base.errors import DataError
from mbtag.base.notations import stray_among_chunk_tags
from mbtag.base.repeats import without_repeats
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.tagging.consistent import ConsistentTagger
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tagging.recipes import Recipe
from mbtag.tagging.reminders import SMALL_CORPUS, Reminders, find_reminders
from mbtag.tagging.spelling.respeller import Spelling
from mbtag.tasks.recipes import in_place_of_default, with_settings
from mbtag.tasks.task import Learnt, Task, TrainingData

MAX_TAGS = 65_535

_MIN_TO_JUDGE = 100  # tags that are seen once; a tiny corpus may well have no others
_WRONG_COLUMN = "the column is probably wrong, so name the right one with --column"


class EncodedLabels(NamedTuple):
    tags: Column  # what the tagger learns
    decoder: Callable[[SupervisedTagger], Labeller] | None = None  # wraps it, to give labels again


class TagTask(Task):
    has_tag_set = True

    def encode(self, words: Column, labels: Column) -> EncodedLabels:
        return EncodedLabels(labels)

    def recipe(self, chosen: Recipe) -> Recipe:
        """A built-in recipe for tags stands for its like that suits the task."""
        return chosen

    def check_gold(self, corpus: Corpus, fields: Sequence[Field]) -> None:
        """One mistyped tag would turn off the decoding and the scoring of spans."""
        tags = corpus.sentences.columns[fields[0].name]
        if (token := stray_among_chunk_tags(tags)) is not None:
            raise DataError(
                f"found {tags.types.at(tags.ids[token])!r} among tags that mark spans; "
                "write the letter O outside a span, and a tag such as B-NAME or I-NAME inside one",
                *corpus.place(token),
            )

    def check_tags(self, tags: Column, corpus: Corpus) -> None:
        """Refuse encoded labels that no tagger can learn."""
        if tags.types.size > MAX_TAGS:
            problem = f"a tag set may hold {MAX_TAGS:,} tags, found {tags.types.size:,}"
            raise DataError(f"{problem}; {_WRONG_COLUMN}", corpus.sources[0])
        counts = np.bincount(tags.ids[tags.ids != MISSING])
        n_once = np.count_nonzero(counts == 1)
        if n_once >= max(_MIN_TO_JUDGE, 0.9 * counts.sum()):
            problem = f"{n_once:,} of the {counts.sum():,} tokens have a tag that no other has"
            raise DataError(f"{problem}; {_WRONG_COLUMN}", corpus.sources[0])

    def place(self, field: Field, values: Column, others: Collection[Field]) -> Field:
        from mbtag.corpus.formats.conllu.fields import likely_place

        place = likely_place(values.types)
        taken = any(other.conllu == place for other in others)
        return field._replace(conllu=f"Tag{len(others) + 1}" if taken else place)

    def learn(self, data: TrainingData) -> Learnt:
        sentences, as_tagged, gold = data.sentences, data.as_tagged, data.gold[0]
        tags, decoder = self.encode(sentences.words, gold)
        self.check_tags(tags, data.corpus)
        n_repeats = 0
        if not data.as_mbt:
            kept = counted(data.recipe, sentences, tags)
            n_repeats = sentences.n_sentences - len(kept)
        if n_repeats:
            # Copies bring no new labels, so the types stay.
            tokens = sentences.tokens_of(kept)
            tags, gold = Column(tags.ids[tokens], tags.types), Column(gold.ids[tokens], gold.types)
            sentences, as_tagged = sentences.take(kept), as_tagged.take(kept)
        recipe = self.recipe(data.recipe)
        if data.earlier:
            recipe = in_place_of_default(recipe, "dependent")
        recipe = with_settings(recipe, data.settings)
        if data.encoder:
            recipe = data.encoder.added_to(recipe)
        tagger = recipe.train(
            sentences, tags, list(sentences.columns), data.word_lists, data.silver
        )
        labeller: Labeller = tagger
        if decoder:
            labeller = decoder(tagger)
        elif data.earlier:
            earlier = [field.name for field in data.earlier]
            labeller = ConsistentTagger.of(tagger, sentences, earlier, tags)
        if not data.as_mbt:
            labeller = self.complete(labeller, sentences, gold, data)
            labeller = self.remind(labeller, as_tagged, gold, tags)
        return Learnt(labeller, n_repeats)

    def complete(
        self, labeller: Any, sentences: Sentences, gold: Column, data: TrainingData
    ) -> Labeller:
        """The labeller with what is learnt besides its tagger: how the corpus spells."""
        if data.spelling is None or forest_in(getattr(labeller, "tagger", labeller)) is None:
            return labeller
        return _with_spelling(labeller, data.spelling())

    def remind(self, labeller: Any, sentences: Sentences, gold: Column, tags: Column) -> Labeller:
        """The labeller with reminders of what it forgot. `tags` are the encoded `gold` labels."""
        return with_reminders(labeller, sentences, gold, tags)


def forest_in(tagger: Any) -> Any:
    """The forest that a tagger is or holds, or None."""
    inner = getattr(tagger, "forest", tagger)
    return inner if inner.kind == "forest" else None


def _with_spelling(labeller: Any, spelling: Spelling) -> Labeller:
    for name in ("tagger", "forest"):
        if hasattr(labeller, name):
            return replace(labeller, **{name: _with_spelling(getattr(labeller, name), spelling)})
    return replace(labeller, spelling=spelling)


def with_reminders(
    labeller: Any,
    sentences: Sentences,
    gold: Column,
    tags: Column,
    *,
    anywhere: bool = False,
    irregular: Flags | None = None,
) -> Labeller:
    """See `find_reminders`. The labeller is a tagger, or wraps one as its `tagger`."""
    tagger = getattr(labeller, "tagger", labeller)

    def having(reminders: Reminders) -> Labeller:
        inner = replace(tagger, reminders=reminders)
        return inner if tagger is labeller else replace(labeller, tagger=inner)

    # A small corpus says little about contexts. In a large one a forgotten tag is often a slip, so
    # it holds only in its context.
    is_small = sentences.n_tokens < SMALL_CORPUS and not sentences.columns
    reminders = find_reminders(
        lambda reminders, some: having(reminders).label(some),
        sentences,
        gold,
        tags.mapped(Index.of(tagger.tags).find(tags.types)),
        anywhere=anywhere or is_small,
        irregular=irregular,
    )
    return having(reminders)


def counted(recipe: Recipe, sentences: Sentences, tags: Column) -> I64:
    """The numbers of the sentences that training counts."""
    kept = without_repeats(sentences, tags)
    repeated = 1 - np.diff(sentences.offsets)[kept].sum() / sentences.n_tokens
    if repeated <= recipe.counted_repeats:
        return np.arange(sentences.n_sentences)
    return kept
