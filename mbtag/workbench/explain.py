"""Find the tokens that a user asks about, and have the tagger's family explain them."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I64, offsets_of, owners_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.batches import Chunk
from mbtag.corpus.detection import detect, open_reader
from mbtag.corpus.reading import (
    ChunkJob,
    Corpus,
    CorpusInput,
    input_files,
    read_corpus,
    read_tagged,
)
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart
from mbtag.metrics.scores import predict
from mbtag.models import Model
from mbtag.tagging.adapted.labeller import Adapted
from mbtag.tagging.explanation import (
    Condition,
    Explanation,
    Question,
    Report,
    StoredCases,
    TrainingText,
    counts_in_words,
)
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tasks.lemmas import Lemmatiser
from mbtag.tasks.tags import TagTask, counted, forest_in
from mbtag.workbench.concordance import Quote, visible
from mbtag.workbench.differences import differing, renamer, shared
from mbtag.workbench.explain_arcs import ArcExplainer, ArcExplanations, asks_for_arcs
from mbtag.workbench.lemma_reports import LemmaQuestion, support_lines
from mbtag.workbench.outputs import check_outputs, write_file

_CANDIDATES = 5
_QUOTES_PER_TAG = 2
_DEFAULT_REQUEST = Request()
_MAX_TOKENS = 20
_ARGUMENT = "<argument>"


class Explanations(NamedTuple):
    reports: list[Report]  # one for each token
    notes: list[str]  # what the user should know about them
    family: Explanation

    def as_text(self, top: int) -> str:
        """For people, with at most `top` patterns or neighbours for each token."""
        texts = ("\n".join(map(visible, self._lines(report, top))) for report in self.reports)
        return "\n\n".join(texts)

    def _lines(self, report: Report, top: int) -> Iterator[str]:
        candidates = report["candidates"]
        listed = candidates[:2] + [one for one in candidates[2:] if one["probability"] > 1e-3]
        tag, is_lemma = report["tag"], "asks_context" in report
        first, *others = (one["tag"] for one in listed)
        names = [first, *(differing(first, other)[1] for other in others)]
        shares = (
            f"{name} {one['probability']:.1%}" for name, one in zip(names, listed, strict=True)
        )
        lexicon = counts_in_words(report["lexicon"]) or "the word is not in the training corpus"
        yield report["context"]
        if report.get("read_as", report["word"]) != report["word"]:
            yield f"Read as: {report['read_as']}"
        yield ("Lemmas:  " if is_lemma else "Tags:    ") + ", ".join(shares)
        yield f"Lexicon: {lexicon}"
        yield ""
        if is_lemma:
            yield from support_lines(report)
            if not (report["asks_context"] or report["remembered"] or "base" in report):
                yield f"The spelling and the tags settle it without the context, and give {tag}."
                return
            yield "In context, where the counts are of words that change in the same way:"
        pair = report["winner"], report.get("rival") or report["winner"]
        if not is_lemma and (common := shared(*pair)):
            yield f"Both of the best tags have {common}, which is left out below."
            yield from map(renamer(pair, differing(*pair)), self.family.lines(report, top))
        else:
            yield from self.family.lines(report, top)
        if "base" in report:
            yield f"The base model says {report['base']}. Weighed with that, the answer is {tag}."
        elif report["remembered"]:
            yield f"A reminder from the training corpus has the last word, and gives {tag}."
        elif report["winner"] != tag:
            yield f"After all passes and rules, the answer is {tag}."


def explain(
    model: Model,
    sentence: str | None,
    paths: CorpusInput,
    *,
    line: int | None = None,
    word: str | None = None,
    position: int | None = None,
    versus: str | None = None,
    corpus: CorpusInput = (),
    column: str | None = None,
    features: Sequence[str] = (),
    draw: str | None = None,
    **reading: Any,
) -> Explanations | ArcExplanations:
    """What `mbtag explain` does, for tokens of `sentence` or else of the files in `paths`."""
    if sentence is not None and model.features:
        raise UsageError("this model reads further columns; use standard input or --at")
    request = model.request(features=features, **reading)
    check_outputs({"drawing": draw}, input_files(paths), None, {})
    explainer: Explainer | ArcExplainer
    if asks_for_arcs(model, column, draw):
        if versus is not None or corpus:
            raise UsageError("--versus and --corpus explain tags, not trees; leave them out")
        explainer = ArcExplainer(model)
    else:
        explainer = Explainer(model, corpus, request, column)
    if sentence is None:
        text = read_corpus(paths, request)
    else:
        text = read_argument(sentence, model.request(request.format))
    text = text._replace(sentences=explainer.with_earlier_columns(text.sentences))
    tokens = _find_tokens(text, explainer.confidence, word, position, line).tolist()
    notes = []
    if len(tokens) > _MAX_TOKENS:
        notes.append(
            f"explained the first {_MAX_TOKENS} of {len(tokens):,} tokens; pick one with --at"
        )
    tokens = tokens[:_MAX_TOKENS]
    if isinstance(explainer, ArcExplainer):
        found = ArcExplanations([explainer.explain(text, token) for token in tokens], notes)
        if draw:
            write_file(draw, found.as_svg())
        return found
    reports = [explainer.explain(text, token, versus) for token in tokens]
    if explainer.corpus_differs:
        notes.append("the corpus is not quite what the model was trained on, so its counts differ")
    return Explanations(reports, notes, explainer.family)


class Explainer:
    """With the training corpus, each pattern also gets some of the sentences behind it."""

    def __init__(
        self,
        model: Model,
        corpus: CorpusInput = (),
        request: Request = _DEFAULT_REQUEST,
        column: str | None = None,
    ) -> None:
        self._model = model = _up_to(model, column)
        tagger = model.outputs[-1].tagger
        if not isinstance(tagger, SupervisedTagger):
            raise UsageError(
                f"explain needs a model from `mbtag train`, found a {tagger.kind} model; "
                "try `mbtag inspect MODEL --word W`"
            )
        self.tagger, self._names = tagger, tagger.tags.tolist()
        self.family = tagger.recipe.explanation()
        self._unit = "letter" if model.format == "letters" else "word"
        self._sources = _TrainingCorpus(model, corpus, request) if corpus else None

    @property
    def corpus_differs(self) -> bool:
        """Whether a pattern so far had other counts in the corpus than in the model."""
        return self._sources is not None and self._sources.differ

    def with_earlier_columns(self, sentences: Sentences) -> Sentences:
        """As the tagger sees them, when it fills a later column of its model."""
        for field, labeller in self._model.outputs[:-1]:
            sentences = sentences.with_column(field.name, labeller.label(sentences))
        return sentences

    def confidence(self, sentences: Sentences) -> F32:
        confidence = predict(self._model.outputs[-1].labeller, sentences).confidence
        assert confidence is not None
        return confidence

    def explain(self, corpus: Corpus, token: int, versus: str | None = None) -> Report:
        """`versus` is the tag to weigh the winner against, if not the runner-up."""
        labeller = self._model.outputs[-1].labeller
        own_labeller = labeller.own if isinstance(labeller, Adapted) else labeller
        is_lemma = isinstance(own_labeller, Lemmatiser)
        if versus is not None and versus not in self._names and not is_lemma:
            raise UsageError(
                f"the model has no tag {versus!r}; it has {self._names[0]!r} and so on"
            )
        number = np.searchsorted(corpus.sentences.offsets, token, side="right") - 1
        sentence = corpus.sentences.take(np.array([number]))
        own = int(token - corpus.sentences.offsets[number])
        sentence = self.with_earlier_columns(sentence)
        answers = labeller.label(sentence)
        ranked, shares = self.tagger.rank(sentence, min(_CANDIDATES, len(self._names)))
        candidates = [
            {"tag": self._names[tag], "probability": share}
            for tag, share in zip(ranked[own].tolist(), shares[own].tolist(), strict=True)
            if tag != MISSING
        ]
        quote = Quote.of(corpus, token, 15)
        report = quote.as_row() | {
            "position": own + 1,
            "tag": answers.types.at(answers.ids[own]),
            "lexicon": self.tagger.describe_word(quote.word).get("tags", {}),
            "candidates": candidates,
            "remembered": bool(self.tagger.reminders.recall(sentence)[own] == ranked[own, 0]),
        }
        if isinstance(labeller, Adapted):
            report["base"] = labeller.base.opinion(sentence, False).answers.tolist()[own]
        examples = self._sources.examples if self._sources else None
        question = Question(sentence, own, versus=versus, unit=self._unit, examples=examples)
        if self._sources:
            question = question._replace(training=self._sources.text)
        if isinstance(own_labeller, Lemmatiser):
            lemmas = LemmaQuestion(own_labeller, sentence, own)
            question = question._replace(sentence=lemmas.sentence, versus=lemmas.script_for(versus))
            report = lemmas.reworded(report | self.family.explain(self.tagger, question))
            return report | {"asks_context": True} if versus else report
        if forest := forest_in(self.tagger):
            report["read_as"] = forest.respelled(sentence).tolist()[own]
            report["lexicon"] = report["lexicon"] or forest.describe_word(report["read_as"])["tags"]
        return report | self.family.explain(self.tagger, question)


class _TrainingCorpus:
    def __init__(self, model: Model, paths: CorpusInput, asked: Request) -> None:
        fields = tuple(output.field for output in model.outputs)
        request = model.request(None, asked.encoding)._replace(labels=fields, options=asked.options)
        self._corpus, self._tagger = read_tagged(paths, request), model.outputs[-1].tagger
        self._inputs, columns = self._corpus.inputs(request), self._corpus.sentences.columns
        for field in fields[:-1]:
            self._inputs = self._inputs.with_column(field.name, columns[field.name])
        self._tags = columns[fields[-1].name]
        if isinstance(task := model.outputs[-1].task, TagTask):
            self._tags = task.encode(self._inputs.words, self._tags).tags
        self._tokens = np.arange(self._inputs.n_tokens)  # those that training counted
        if "repeated_sentences" in model.training:
            kept = counted(self._tagger.recipe, self._inputs, self._tags)
            self._tokens = self._inputs.tokens_of(kept)
            self._inputs = self._inputs.take(kept)
        self.differ = False

    @property
    def text(self) -> TrainingText:
        def quote(token: int) -> Report:
            return Quote.of(self._corpus, int(self._tokens[token]), 6).as_row()

        return TrainingText(self._inputs, self._tags.take(self._tokens), quote)

    @cached_property
    def _bases(self) -> Mapping[Any, StoredCases]:
        family = self._tagger.recipe.explanation()
        return family.stored_cases(self._tagger, self._inputs, self._tags.take(self._tokens))

    def examples(
        self, base: Any, conditions: list[Condition], counts: dict[str, int]
    ) -> list[Report]:
        """For each tag of `counts`, the first tokens with it that meet the conditions."""
        if not counts:
            return []
        tokens, rows = self._tokens[self._bases[base].matching(conditions)], []
        ids = Index.of(self._tags.types).find(Column.of(counts).types)
        for (tag, count), i in zip(counts.items(), ids.tolist(), strict=True):
            own = tokens[self._tags.ids[tokens] == i]
            self.differ |= len(own) != count
            quotes = (Quote.of(self._corpus, token, 6) for token in own[:_QUOTES_PER_TAG].tolist())
            rows += [{"tag": tag, **quote.as_row()} for quote in quotes]
        return rows


def _up_to(model: Model, column: str | None) -> Model:
    """The model without the outputs after that column, or after its first."""
    names = [output.field.name for output in model.outputs]
    if column is not None and column not in names:
        raise UsageError(f"the model has no column {column!r}; it fills {', '.join(names)}")
    return replace(model, outputs=model.outputs[: names.index(column or names[0]) + 1])


def read_argument(text: str, request: Request) -> Corpus:
    """Text from the command line, with spaces between its tokens unless it is plainly prose."""
    data = os.fsencode(text) + b"\n"
    sample = FileStart(data, _ARGUMENT, ended=True)
    if request.format is None and detect(sample, request) != "raw":
        request = request._replace(format="text")
    name, reader = open_reader(sample, request)
    batch = ChunkJob(Chunk(data, _ARGUMENT, 1, data.count(b"\n")), name, reader).scan()
    offsets = offsets_of([batch.sentences.n_tokens])
    return Corpus(batch.sentences, batch.lines(), (_ARGUMENT,), offsets, name)


def _find_tokens(
    corpus: Corpus,
    confidence_of: Callable[[Sentences], F32],
    word: str | None,
    position: int | None,
    line: int | None,
) -> I64:
    """Those that fit all that is given. With no word or position, each sentence's least sure."""
    sentences = corpus.sentences
    if not sentences.n_tokens:
        raise DataError('there is no sentence; give one, as in "The owl sleeps ."')
    tokens, owners = np.arange(sentences.n_tokens), owners_of(sentences.offsets)
    if line is not None and not len(tokens := tokens[corpus.lines == line]):
        raise DataError("there is no token on this line", corpus.sources[0], line)
    if position is not None:
        longest = np.diff(sentences.offsets)[owners[tokens]].max()
        if not len(tokens := tokens[tokens - sentences.offsets[owners[tokens]] + 1 == position]):
            raise UsageError(f"there is no word {position} there; the sentence has {longest}")
    if word is not None:
        return _tokens_of_word(corpus, tokens, unicodedata.normalize("NFC", word))
    if position is not None:
        return tokens
    numbers = np.unique(owners[tokens])
    confidence = confidence_of(sentences.take(numbers))
    tokens = tokens[
        np.argsort(confidence[np.isin(sentences.tokens_of(numbers), tokens)], kind="stable")
    ]
    return tokens[np.unique(owners[tokens], return_index=True)[1]]


def _tokens_of_word(corpus: Corpus, tokens: I64, word: str) -> I64:
    words = corpus.sentences.words.normalized()
    for column, wanted in ((words, word), (words.lowered(), word.lower())):
        fits = np.array([spelling == wanted for spelling in column.types.tolist()])
        if len(found := tokens[fits[column.ids[tokens]]]):
            return found
    raise UsageError(
        f"the sentence has no word {word!r}; check how it is tokenised, "
        "or give the word's number with --position"
    )
