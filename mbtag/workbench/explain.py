"""Explain a tagger's choice for a token, as a report in JSON's types."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mbtag.api.train import counted
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.reading import Corpus, read_tagged
from mbtag.models import Model
from mbtag.tagging.conditions import Condition, in_words
from mbtag.tagging.forest.explanation import Replay
from mbtag.tagging.forest.explanation import stored_cases as forest_cases
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.pattern.explanation import evidence
from mbtag.tagging.pattern.stored import stored_cases as pattern_cases
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.tasks.lemmas import Lemmatiser, edit_scripts
from mbtag.workbench.concordance import Quote
from mbtag.workbench.locate import tagger_of, up_to

_CANDIDATES = 5
_QUOTES_PER_TAG = 2
_MAX_QUOTED_NEIGHBOURS = 100


class Explainer:
    """With the training corpus, each pattern also gets some of the sentences behind it."""

    def __init__(
        self,
        model: Model,
        corpus: Sequence[PathLike] = (),
        encoding: str | None = None,
        column: str | None = None,
    ) -> None:
        self._model = model = up_to(model, column)
        tagger = tagger_of(model)
        if not isinstance(tagger, ForestTagger | PatternTagger):
            raise UsageError(
                f"explain needs a model from `mbtag train`, found a {tagger.kind} model; "
                "try `mbtag inspect MODEL --word W`"
            )
        self.tagger, self._names = tagger, tagger.tags.tolist()
        self._unit = "letter" if model.format == "letters" else "word"
        self._sources = _Sources(model, corpus, encoding) if corpus else None

    @property
    def corpus_differs(self) -> bool:
        """Whether a pattern so far had other counts in the corpus than in the model."""
        return self._sources is not None and self._sources.differ

    def with_earlier_columns(self, sentences: Sentences) -> Sentences:
        """As the tagger sees them, when it fills a later column of its model."""
        for field, labeller in self._model.outputs[:-1]:
            sentences = sentences.with_column(field.name, labeller.label(sentences))
        return sentences

    def explain(self, corpus: Corpus, token: int, versus: str | None = None) -> dict[str, Any]:
        """`versus` is the tag to weigh the winner against, if not the runner-up."""
        if versus is not None and versus not in self._names:
            raise UsageError(
                f"the model has no tag {versus!r}; it has {self._names[0]!r} and so on"
            )
        number = np.searchsorted(corpus.sentences.offsets, token, side="right") - 1
        sentence = corpus.sentences.take(np.array([number]))
        own = int(token - corpus.sentences.offsets[number])
        sentence = self.with_earlier_columns(sentence)
        answers = self._model.outputs[-1].labeller.label(sentence)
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
        if isinstance(self.tagger, ForestTagger):
            return report | self._of_forest(Replay(self.tagger, sentence, own), versus)
        return report | self._of_pattern(self.tagger, sentence, own, versus)

    def _of_forest(self, replay: Replay, versus: str | None) -> dict[str, Any]:
        contest = replay.contest(None if versus is None else self._names.index(versus))
        names, scores = [self._names[tag] for tag in contest.tags.tolist()], contest.scores()
        second = (names.index(versus) if versus in names else 0) or min(1, len(names) - 1)
        pair = names[0], names[second]

        def by_tag(values: Any) -> dict[str, float]:
            return dict(zip(names, values.tolist(), strict=True))

        patterns = [
            {
                "margin": float(vote.points[0] - vote.points[second]),
                "pass": vote.base[0] + 1,
                "rare_words_only": vote.base[1] > 0,
                "points": by_tag(vote.points),
                **self._pattern(vote.base, vote.conditions, self._named(vote.counts), pair),
            }
            for vote in contest.votes
        ]
        return {
            "method": "forest",
            "word_group": replay.group,
            "pass": contest.number + 1,
            "winner": pair[0],
            "rival": pair[1],
            "margin": float(scores[0] - scores[second]),
            "scores": by_tag(scores),
            "priors": by_tag(contest.priors),
            "lexicon_bonuses": by_tag(contest.bonuses),
            "patterns": sorted(patterns, key=lambda pattern: -abs(pattern["margin"])),
        }

    def _of_pattern(
        self, tagger: PatternTagger, sentence: Sentences, token: int, versus: str | None
    ) -> dict[str, Any]:
        found = evidence(tagger, sentence, token)
        base, features = int(not found.is_known), found.base.features
        rivals = [tag for tag in (versus, *found.votes) if tag not in (None, found.answer)]
        pair = found.answer, rivals[0] if rivals else found.answer
        steps = [Condition(f, value) for f, value, _ in found.path if f and value is not None]
        path = [
            {"step": in_words(steps[:depth][-1:], self._unit)}
            | self._pattern(base, steps[:depth], step.counts, pair)
            for depth, step in enumerate(found.path)
        ]
        neighbours: list[dict[str, Any]] = []
        for values, tag, n_cases, distance in found.neighbours:
            own = [Condition(f, v) for f, v in zip(features, values, strict=True) if v is not None]
            other = [c for c in own if c.value != found.values[features.index(c.feature)]]
            quoted = [tag] if len(neighbours) < _MAX_QUOTED_NEIGHBOURS else []
            neighbours.append(
                {
                    "tag": tag,
                    "distance": distance,
                    "differs": in_words(other, self._unit) if other else None,
                }
                | self._pattern(base, own, {tag: n_cases}, quoted)
            )
        return {
            "method": found.base.classifier.learner.algorithm,
            "case_base": "known words" if found.is_known else "unknown words",
            "winner": pair[0],
            "rival": pair[1],
            "scores": found.votes,
            "tie": found.is_tie,
            "case": dict(zip(map(str, features), found.values, strict=True)),
            "path": path,
            "neighbours": neighbours,
        }

    def _named(self, counts: dict[int, int]) -> dict[str, int]:
        return {self._names[tag]: counts[tag] for tag in sorted(counts, key=lambda t: -counts[t])}

    def _pattern(
        self, base: Any, conditions: list[Condition], counts: dict[str, int], quoted: Sequence[Any]
    ) -> dict[str, Any]:
        row = {
            "pattern": in_words(conditions, self._unit),
            "features": {str(feature): value for feature, value in conditions},
            "counts": counts,
        }
        if self._sources is None:
            return row
        wanted = {tag: counts.get(tag, 0) for tag in quoted}
        return row | {"examples": self._sources.examples(base, conditions, wanted)}


class _Sources:
    def __init__(self, model: Model, paths: Sequence[PathLike], encoding: str | None) -> None:
        fields = tuple(output.field for output in model.outputs)
        request = model.request(None, encoding)._replace(labels=fields)
        self._corpus, self._tagger = read_tagged(paths, request), tagger_of(model)
        self._inputs, columns = self._corpus.inputs(request), self._corpus.sentences.columns
        for field in fields[:-1]:
            self._inputs = self._inputs.with_column(field.name, columns[field.name])
        self._tags = columns[fields[-1].name]
        if isinstance(model.outputs[-1].labeller, Lemmatiser):
            self._tags = edit_scripts(self._inputs.words, self._tags)[0]
        self._tokens = np.arange(self._inputs.n_tokens)  # those that training counted
        if "repeated_sentences" in model.training:
            kept = counted(self._tagger.recipe, self._inputs, self._tags)
            self._tokens = self._inputs.tokens_of(kept)
            self._inputs = self._inputs.take(kept)
        self.differ = False

    @cached_property
    def _bases(self) -> Any:
        recall: Any = forest_cases if isinstance(self._tagger, ForestTagger) else pattern_cases
        return recall(self._tagger, self._inputs, self._tags.take(self._tokens))

    def examples(
        self, base: Any, conditions: list[Condition], counts: dict[str, int]
    ) -> list[dict[str, Any]]:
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
