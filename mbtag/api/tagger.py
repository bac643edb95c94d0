"""A model as Python programs use it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import Any

import numpy as np

from mbtag.api.arguments import as_list, explaining_options
from mbtag.api.given import Given, check_given, with_given
from mbtag.api.lemma_extras import has_lemmas, lemma_facts, lemma_output
from mbtag.base import container
from mbtag.base.arrays import Array
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.parallel import in_order
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.in_memory import Sentence, checked, in_batches, sentences_of
from mbtag.corpus.request import ReaderOptions, Request
from mbtag.models import Model, Output, checksum_of, class_of_kind, load_model
from mbtag.tagging.protocol import Ranking, SupervisedTagger

Lexicons = PathLike | Sequence[PathLike]


class Tagger:
    """A trained or discovered model. Threads may share one, and it can be pickled.

    A sentence is a list of words. For a model that was trained with `features`, each token is a
    tuple: the word, then those features in order.
    """

    def __init__(self, model: Model) -> None:
        """Get one from `mbtag.train`, `mbtag.discover` or `mbtag.load`."""
        self.model = model
        if len(model.outputs) == 1 and not model.features:
            model = model.suited_to("text")
        self._on_tokens = model
        n_features = len(model.features)
        self._features = [f._replace(number=i - n_features) for i, f in enumerate(model.features)]
        # A tag set is decoded once, and not for each sentence.
        self._tag_names: list[Array | None] = []
        for output in model.outputs:
            if len(output.fields) == 1 and isinstance(output.labeller, SupervisedTagger):
                self._tag_names.append(_name_array(output.labeller.tags.tolist()))
            else:
                self._tag_names += [None] * len(output.fields)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the model fills. Most fill one."""
        return tuple(field.name for field in self.model.fields)

    @cached_property
    def checksum(self) -> str:
        """What tells this model from others, as in the signature of a report."""
        return self.to_bytes()[-4:].hex()

    def tag(
        self,
        sentence: Sentence,
        column: str | None = None,
        *,
        keep: Given | None = None,
        lexicon: Lexicons = (),
    ) -> list[str]:
        """A tag for each token. `column` is one of `columns`, by default the first.

        `keep` has a tag or None for each token, and `lexicon` names files, as for `mbtag tag`.
        """
        if keep is not None or lexicon:
            rows = None if keep is None else [keep]
            return self.tag_many([sentence], column, keep=rows, lexicon=lexicon)[0]
        number = 0 if column is None else self._number_of(column)
        sentence, names = checked(sentence), self._tag_names[0]
        quick = self._sentence_tagger if number == 0 else None
        if quick and names is not None and (ids := quick.label(sentence)) is not None:
            return names[ids].tolist()
        return self._tags([sentence], number)

    def tag_many(
        self,
        sentences: Iterable[Sentence],
        column: str | None = None,
        *,
        keep: Sequence[Given] | None = None,
        lexicon: Lexicons = (),
    ) -> list[list[str]]:
        """`tag` for each sentence, many times as fast as a loop."""
        number = 0 if column is None else self._number_of(column)
        if keep is not None or lexicon:
            name = self.columns[number]
            given = None if keep is None else {name: keep}
            return self.annotate(sentences, keep=given, lexicon=lexicon)[name]

        def tag_batch(batch: list[Sentence]) -> list[list[str]]:
            return _split(self._tags(batch, number), batch)

        # The sentences are drawn on this thread: a database cursor, say, allows no other.
        batches, tagged = in_batches(sentences), []
        while some := list(islice(batches, 16)):
            for part in in_order(tag_batch, iter(some)):
                tagged += part
        return tagged

    def annotate(
        self,
        sentences: Iterable[Sentence],
        *,
        keep: Mapping[str, Sequence[Given]] | None = None,
        lexicon: Lexicons = (),
    ) -> dict[str, list[list[str]]]:
        """`tag_many` for all of `columns`, in one pass. `keep` has some of them, by name."""
        from mbtag.api.binding import read_binding

        binding = read_binding(self.model, as_list(lexicon)) if lexicon else None
        keep = {self.columns[self._number_of(name)]: rows for name, rows in (keep or {}).items()}
        if keep:
            sentences = list(map(checked, sentences))
            check_given(keep, sentences)
        tagged: dict[str, list[list[str]]] = {name: [] for name in self.columns}
        for batch in in_batches(sentences):
            done = len(tagged[self.columns[0]])
            inputs = sentences_of(batch, self._features)
            inputs = with_given(inputs, keep, slice(done, done + len(batch)))
            labels = self._on_tokens.label(inputs, lexicon=binding) if inputs.n_tokens else []
            for number, name in enumerate(self.columns):
                tags = labels[number][1].tolist() if labels else []
                tagged[name] += _split(tags, batch)
        return tagged

    def rank(self, sentence: Sentence, n_best: int = 3) -> list[dict[str, float]]:
        """For each token, up to `n_best` tags with their probabilities, the chosen one first."""
        labeller, names = self._on_tokens.labeller, self._tag_names[0]
        if n_best < 1:
            raise UsageError(f"expected n_best of 1 or more, found {n_best}")
        if lemma_output(self.model) is self.model.outputs[0]:
            return [dict(islice(one.items(), n_best)) for one in self.rank_lemmas(sentence)]
        if names is None:
            raise UsageError(f"a {labeller.kind} model has no probabilities")
        inputs = sentences_of([checked(sentence)], self._features)
        if not inputs.n_tokens:
            return []
        self._on_tokens.review_features(inputs)
        ranking = labeller.rank(inputs, min(n_best, len(names) - 1))  # type: ignore[attr-defined]
        return _as_dicts(ranking, names)

    def rank_lemmas(self, sentence: Sentence) -> list[dict[str, float]]:
        """For each token, up to four lemmas with their probabilities, the chosen one first."""
        output, inputs = self._lemmas, sentences_of([checked(sentence)], self._features)
        if not inputs.n_tokens:
            return []
        facts = lemma_facts(output, inputs, self._on_tokens.label(inputs))
        return _as_dicts(facts.ranking, facts.lemmas.tolist())

    def has_lemma(self, lemma: str) -> bool:
        """Whether the corpus or its lexicon has this lemma. Any other is invented."""
        return bool(has_lemmas(self._lemmas, Column.of([lemma]).normalized().types)[0])

    @property
    def _lemmas(self) -> Output:
        if not (output := lemma_output(self.model)):
            raise UsageError("this model has no list of lemmas; train a forest with column='lemma'")
        return output

    def tokenise(
        self,
        text: str,
        *,
        sentence_per_line: bool = False,
        offsets: bool = False,
        abbreviations: PathLike | None = None,
    ) -> list[list[Any]]:
        """Split raw text into sentences of words, as `mbtag tag --format raw` does.

        With `offsets`, each is (word, start, end), and `text[start:end]` is its token.
        """
        from mbtag.api.prose import split_text

        options = ReaderOptions(
            sentence_per_line=sentence_per_line, offsets=offsets, abbreviations=abbreviations
        )
        request = Request(tokeniser=self.model.load_tokeniser, options=options)
        sentences, spans = split_text(text, request)
        words: list[Any] = sentences.words.tolist()
        if offsets:
            words = [(word, *span) for word, span in zip(words, spans, strict=True)]
        return sentences.split(words)

    def tag_text(
        self, text: str, column: str | None = None, *, offsets: bool = False, **options: Any
    ) -> list[list[tuple[Any, ...]]]:
        """`tokenise` and tag. Each word is (word, tag); `offsets` adds its start and end."""
        found = self.tokenise(text, offsets=True, **options)
        tagged = self.tag_many([[word for word, _, _ in words] for words in found], column)
        return [
            [
                (word, tag, start, end) if offsets else (word, tag)
                for (word, start, end), tag in zip(words, tags, strict=True)
            ]
            for words, tags in zip(found, tagged, strict=True)
        ]

    @explaining_options
    def tag_file(self, path: PathLike, output: PathLike, **reading: Any) -> None:
        """Write `path` with the model's columns put in, as `mbtag tag -o` does."""
        from mbtag.api.tag import Options, tag_to_file

        tag_to_file(self.model, [path], output, Options.of(**reading))

    def with_encoder_loss(self, points: float) -> "Tagger":
        """A copy that skips its encoder at a cost of at most so many points of accuracy."""
        from mbtag.api.encoders import with_encoder_loss

        return Tagger(with_encoder_loss(self.model, points))

    def describe(self, word: str | None = None) -> dict[str, Any]:
        """What `mbtag inspect --json` prints of the model, or of one word."""
        return self.model.describe() if word is None else self.model.describe_word(word)

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        self.model.save(path)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return container.to_bytes(self.model)

    @staticmethod
    def from_bytes(content: bytes) -> "Tagger":
        """The inverse of `to_bytes`. As `load` does, it checks the content and runs none of it."""
        return Tagger(container.from_bytes(Model, bytes(content), class_of_kind))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<mbtag.Tagger: {self.model.labeller.kind}, for {', '.join(self.columns)}>"

    @cached_property
    def _sentence_tagger(self) -> Any:
        labeller = self._on_tokens.labeller
        if self._features or not isinstance(labeller, SupervisedTagger):
            return None
        if labeller is not self._on_tokens.outputs[0].tagger:  # it has a base model too
            return None
        return labeller.recipe.sentence_tagger(labeller)

    def _number_of(self, column: str) -> int:
        if column not in self.columns:
            raise UsageError(f"no column {column!r}; the model fills {', '.join(self.columns)}")
        return self.columns.index(column)

    def _tags(self, batch: Sequence[Sentence], number: int) -> list[str]:
        inputs = sentences_of(batch, self._features)
        return self._strings(self._label(inputs, number), number) if inputs.n_tokens else []

    def _label(self, inputs: Sentences, number: int) -> Column:
        if number == 0:
            self._on_tokens.review_features(inputs)
            return self._on_tokens.labeller.label(inputs)
        return self._on_tokens.label(inputs)[number][1]

    def _strings(self, labels: Column, number: int) -> list[str]:
        names = self._tag_names[number]
        return labels.tolist() if names is None else names[labels.ids].tolist()


def load(path: PathLike) -> Tagger:
    """Read a model file. A damaged one raises `ModelError`, and no file can run code."""
    tagger = Tagger(load_model(path))
    tagger.checksum = checksum_of(path)
    return tagger


def _as_dicts(ranking: Ranking, names: Any) -> list[dict[str, float]]:
    return [
        {names[tag]: share for tag, share in zip(*row, strict=True) if tag != MISSING}
        for row in zip(ranking.tags.tolist(), ranking.probabilities.tolist(), strict=True)
    ]


def _name_array(tags: list[str]) -> Array:
    return np.array([*tags, "_"], object)  # the last is for MISSING


def _split(tags: list[str], batch: list[Sentence]) -> list[list[str]]:
    return [tags[start:end] for start, end in pairwise(accumulate(map(len, batch), initial=0))]
