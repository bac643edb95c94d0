"""Outside evidence on words, for training: a user's lexicon, word clusters and raw text."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import ModelError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, intern
from mbtag.corpus.lists.word_lists import (
    Entries,
    read_brown_clusters,
    read_equivalences,
    read_lexicon,
)
from mbtag.corpus.reading import Corpus, read_batches
from mbtag.corpus.request import Request
from mbtag.corpus.spacing import Tokeniser
from mbtag.features.vocabulary import WordList
from mbtag.models import is_model, load_model
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.protocol import Silver
from mbtag.tasks.task import Step

_BROWN_PREFIXES = (4, 8, 16)  # bits: a coarse, a middling and a fine class


class Resources(NamedTuple):
    lexicons: Sequence[PathLike] = ()
    clusters: Sequence[PathLike] = ()  # models from `discover pos`, or Brown cluster files
    raw: Sequence[PathLike] = ()  # untagged text, to induce word classes from
    seed: int = 0
    entries: Entries | None = None  # of all the lexicons, once they are read
    encoder: EncoderSetup | None = None
    equivalences: Sequence[Sequence[str]] = ()  # of letters, from `--spelling`
    lists_tags: bool = True  # whether the first column to learn has the lexicons' tags

    def with_spelling(self, path: PathLike | None, encoding: str | None = None) -> "Resources":
        return self._replace(equivalences=read_equivalences(path, encoding)) if path else self

    def for_steps(self, steps: Sequence[Step], corpus: Corpus, request: Request) -> "Resources":
        """With the lexicons read for these tasks. What none of them could use is refused."""
        task, fields = steps[0]
        if not self.lexicons:
            return self
        learns_lemmas = any(step.task.label_noun == "lemmas" for step in steps)
        if not (task.has_tag_set or learns_lemmas):
            raise UsageError(f"--lexicon lists tags and lemmas, not {task.label_noun}")
        with_tags = fields[:1] if task.has_tag_set else request.features[:1]
        tags = corpus.sentences.columns[with_tags[0].name] if with_tags else Column.of([])
        read = self.with_entries(tags, request.encoding)._replace(lists_tags=task.has_tag_set)
        assert read.entries
        if not (learns_lemmas or read.entries.tags.types.size):
            raise UsageError("the lexicon lists lemmas, not tags; add lemma to --column")
        if not (task.has_tag_set or read.entries.lemmas.types.size):
            raise UsageError("the lexicon lists tags, not lemmas; use it with --column upos,lemma")
        return read

    silver: Mapping[str, Silver] | None = None  # from a teacher, by column

    def with_entries(self, tags: Column, encoding: str | None = None) -> "Resources":
        """With the lexicons read, so that many training runs read them and report on them once."""
        if self.entries is not None or not self.lexicons:
            return self
        return self._replace(entries=read_lexicons(self.lexicons, tags.types.tolist(), encoding))

    def word_lists(
        self,
        sentences: Sentences,
        tags: Column,
        encoding: str | None = None,
        tokeniser: Callable[[], Tokeniser | None] | None = None,
    ) -> dict[str, WordList]:
        """The evidence by the names that recipes know: lexicon, cluster1, cluster2..."""
        clusters = [found for path in self.clusters for found in _clusters(path, encoding)]
        if self.raw:
            from mbtag.discovery.pos import word_lists_from_text

            request = Request(encoding=encoding, tokeniser=tokeniser)
            clusters += word_lists_from_text(
                lambda: read_batches(self.raw, request), sentences, self.seed, tags
            )
        lists = {f"cluster{i}": word_list for i, word_list in enumerate(clusters, 1)}
        entries = self.with_entries(tags, encoding).entries
        if self.lists_tags and entries and entries.tags.types.size:
            lists["lexicon"] = _tag_sets(entries)
        return lists


def read_lexicons(
    paths: Sequence[PathLike], known_tags: Collection[str], encoding: str | None = None
) -> Entries:
    """The entries of one or more files, with a note on any tags that are not known."""
    known, parts = set(known_tags), []
    for path in paths:
        parts.append(read_lexicon(path, known, encoding))
        if known:
            _report_other_tags(path, parts[-1], known)
    return Entries.concatenate(parts)


def _report_other_tags(path: PathLike, entries: Entries, known: set[str]) -> None:
    words, tags, _ = entries
    others = [i for i, tag in enumerate(tags.types.tolist()) if tag not in known]
    rows = np.flatnonzero(np.isin(tags.ids, others))
    if len(rows):
        tag, word = tags.types.at(tags.ids[rows[0]]), words.types.at(words.ids[rows[0]])
        notify(
            f"{path}: {len(np.unique(words.ids[rows])):,} of {words.types.size:,} words have a tag "
            f"that the corpus lacks, such as {tag!r} for {word!r}; "
            "the model never gives such a tag, so check its spelling"
        )


def _tag_sets(entries: Entries) -> WordList:
    """For each word that has tags, those tags in order, as in `NOUN;VERB`."""
    tags = entries.tags.by_spelling()
    keys = entries.words.ids.astype(np.int64) * tags.types.size + tags.ids
    words, members = np.divmod(np.unique(keys[tags.ids != MISSING]), tags.types.size)
    starts = np.flatnonzero(np.diff(words, prepend=-1))
    pieces = Symbols.of(f";{tag}" for tag in tags.types.tolist()).take(members)
    bounds = pieces.offsets[np.append(starts, len(members))]
    values = intern(pieces.data, bounds[:-1] + 1, bounds[1:])
    return WordList(entries.words.types.take(words[starts]), values)


def _word_list(values: Mapping[str, str]) -> WordList:
    words = sorted(values)
    return WordList(Symbols.of(words), Column.of(values[word] for word in words))


def _clusters(path: PathLike, encoding: str | None) -> list[WordList]:
    if not is_model(path):
        bits = read_brown_clusters(path, encoding)
        return [_word_list({word: bits[word][:n] for word in bits}) for n in _BROWN_PREFIXES]
    labeller: Any = load_model(path).labeller
    if not hasattr(labeller, "word_list"):
        message = f"expected word classes, found a {labeller.kind} model; use `mbtag discover pos`"
        raise ModelError(message, str(path))
    return [labeller.word_list()]
