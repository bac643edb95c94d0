"""Learn and score dependency trees."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import DataError
from mbtag.base.progress import progress
from mbtag.base.repeats import folds_of, without_repeats
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.metrics.attachment import Attachments
from mbtag.metrics.tags import Verdicts
from mbtag.parsing import recipe, training
from mbtag.parsing.parser import Parser, Trees
from mbtag.parsing.trees import column_of, first_fault, heads_of
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.recipes import built_in
from mbtag.tasks.dependencies.labeller import Roles, TreeLabeller, cast
from mbtag.tasks.jackknife import N_FOLDS, jackknifed
from mbtag.tasks.task import Learnt, Task, TrainingData

_ROLE_OF = {"upos": "tag", "xpos": "fine", "feats": "feats", "lemma": "lemma"}
_SMALL = 60_000  # tokens


class DependencyTask(Task):
    label_noun = "trees"
    default_features = tuple(_ROLE_OF)

    def check_gold(self, corpus: Corpus, fields: Sequence[Field]) -> None:
        heads, relations = (corpus.sentences.columns[field.name] for field in fields)
        if fault := first_fault(heads, corpus.sentences.offsets):
            message = f"{fault.problem}; a sentence must be one tree, or have _ for every head"
            raise DataError(message, *corpus.place(fault.token))
        if heads.types.size and not relations.types.size:
            message = "the words have heads but no relations; give them one, such as dep"
            raise DataError(message, corpus.sources[0])

    def learn(self, data: TrainingData) -> Learnt:
        tagged = [field for field in data.features if field.conllu in _ROLE_OF]
        if data.earlier:
            sentences = jackknifed(data, data.earlier)
        elif tagged and data.corpus.format == "conllu":
            # The tags to be parsed may be a tagger's or a person's, so one fold keeps its own.
            sentences = jackknifed(data, tagged, range(1, N_FOLDS))
        else:
            sentences = data.sentences
        kept = without_repeats(data.sentences, *data.gold)
        roles, gold = _roles([*data.earlier, *data.features]), data.gold
        n_repeats = sentences.n_sentences - len(kept)
        if sentences.n_tokens < _SMALL and sentences is not data.sentences:
            # Two thirds of so little tag worse than the whole does, so the right tags teach too.
            kept = np.append(kept, kept + sentences.n_sentences)
            sentences = Sentences.concatenate([sentences, data.as_tagged])
            gold = tuple(Column.concatenate([column, column]) for column in gold)
        parser = _train(data.corpus, sentences, gold, kept, roles, data.encoder)
        return Learnt(TreeLabeller(data.fields, roles, parser), n_repeats)

    def check_answers(
        self, corpus: Corpus, field: Field, tag_set: Symbols, answers: Column, options: str
    ) -> None:
        """Numbers are no tag set."""

    def score_jointly(
        self, corpus: Corpus, fields: Sequence[Field], answers: Mapping[str, Column]
    ) -> dict[str, Any]:
        return _attachments(corpus, fields, answers).report()

    def judge(
        self, corpus: Corpus, fields: Sequence[Field], answers: Mapping[str, Column]
    ) -> dict[str, Verdicts]:
        found = _attachments(corpus, fields, answers)
        return {
            "las": Verdicts(found.scored, found.labelled),
            "uas": Verdicts(found.scored, found.attached),
        }


def _train(
    corpus: Corpus,
    sentences: Sentences,
    gold: Sequence[Column],
    numbers: I64,
    roles: Roles,
    encoder: EncoderSetup | None,
) -> Parser:
    """Learn from those of the sentences with these numbers that have a tree."""
    numbers = numbers[gold[0].ids[sentences.offsets[numbers]] != MISSING]
    tokens, sentences = sentences.tokens_of(numbers), sentences.take(numbers)
    heads, relations = heads_of(gold[0].take(tokens), sentences.offsets), gold[1].take(tokens)
    if not ((heads < len(heads)) & (relations.ids != MISSING)).any():
        message = "expected words with a relation and another word as their head, found too few"
        raise DataError(message, corpus.sources[0])
    guessing = built_in("tasks/relations")
    columns = cast(roles, sentences)
    return training.train(
        recipe.built_in(), guessing, encoder, sentences, columns, heads, relations.normalized()
    )


def held_out_trees(
    corpus: Corpus, fields: Sequence[Field], features: Sequence[Field], encoder: EncoderSetup | None
) -> Trees:
    """Each sentence's tree by a parser that has not seen it, and that trusts the corpus's tags."""
    sentences, roles = corpus.sentences, _roles(features)
    gold, fold_of = (
        [sentences.columns[field.name] for field in fields],
        folds_of(sentences, N_FOLDS),
    )
    parts, members = [], [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    for own in progress(members, "cross-validating"):
        others = np.setdiff1d(np.arange(len(fold_of)), own)
        parser, part = _train(corpus, sentences, gold, others, roles, encoder), sentences.take(own)
        heads, relations, confidence = parser.parse(part, cast(roles, part))
        parts.append((column_of(heads, part.offsets), relations, confidence))
    order = np.argsort(sentences.tokens_of(np.concatenate(members)))
    numbers, names, shares = zip(*parts, strict=True)
    return Trees(
        heads=heads_of(Column.concatenate(numbers).take(order), sentences.offsets),
        relations=Column.concatenate(names).take(order),
        confidence=np.concatenate(shares)[order],
    )


def _attachments(
    corpus: Corpus, fields: Sequence[Field], answers: Mapping[str, Column]
) -> Attachments:
    gold, offsets = corpus.sentences.columns, corpus.sentences.offsets
    head, relation = (field.name for field in fields)
    pairs = (gold[head], answers[head]), (gold[relation], answers[relation])
    return Attachments.of(*pairs, (offsets, offsets))


def _roles(fields: Sequence[Field]) -> Roles:
    """A column plays the role of its place in CoNLL-U. Others stand in for missing tags."""
    roles: Roles = {}
    others = []
    for field in fields:
        role = _ROLE_OF.get(field.conllu)
        if role and role not in roles:
            roles[role] = (field.name,)
        else:
            others.append(field.name)
    if "tag" not in roles and (others or "fine" in roles):
        roles["tag"] = roles.get("fine") or (others.pop(0),)
    return roles | ({"extra": tuple(others)} if others else {})
