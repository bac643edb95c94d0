"""Outside evidence on words, for training: a user's lexicon, word clusters and raw text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mbtag.base.errors import ModelError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.lists.word_lists import read_brown_clusters, read_lexicon
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.corpus.spacing import Tokeniser
from mbtag.features.vocabulary import WordList
from mbtag.models import is_model, load_model

_BROWN_PREFIXES = (4, 8, 16)  # bits: a coarse, a middling and a fine class


class Resources(NamedTuple):
    lexicons: Sequence[PathLike] = ()
    clusters: Sequence[PathLike] = ()  # models from `discover pos`, or Brown cluster files
    raw: Sequence[PathLike] = ()  # untagged text, to induce word classes from
    seed: int = 0
    entries: Mapping[str, set[str]] | None = None  # of all the lexicons, once they are read

    def with_entries(self, tags: Column, encoding: str | None = None) -> "Resources":
        """With the lexicons read, so that many training runs read them and report on them once."""
        if self.entries is not None:
            return self
        known = set(tags.types.tolist())
        entries: dict[str, set[str]] = {}
        for path in self.lexicons:
            own = read_lexicon(path, known, encoding)
            _report_other_tags(path, own, known)
            for word, listed in own.items():
                entries.setdefault(word, set()).update(listed)
        return self._replace(entries=entries)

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
        if entries := self.with_entries(tags, encoding).entries:
            lists["lexicon"] = _word_list({w: ";".join(sorted(entries[w])) for w in entries})
        return lists


def _report_other_tags(path: PathLike, entries: Mapping[str, set[str]], known: set[str]) -> None:
    if words := [word for word, tags in entries.items() if not tags <= known]:
        notify(
            f"{path}: {len(words):,} of {len(entries):,} words have a tag that the corpus lacks, "
            f"such as {min(entries[words[0]] - known)!r} for {words[0]!r}; "
            "the model never gives such a tag, so check its spelling"
        )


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
