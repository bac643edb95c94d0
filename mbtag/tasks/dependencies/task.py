"""Learn and score dependency trees."""

from collections.abc import Mapping, Sequence
from typing import Any

from mbtag.base.errors import DataError
from mbtag.base.repeats import without_repeats
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.metrics.attachment import Attachments
from mbtag.metrics.tags import Verdicts
from mbtag.parsing import recipe, training
from mbtag.parsing.trees import first_fault, heads_of
from mbtag.tagging.recipes import built_in
from mbtag.tasks.dependencies.labeller import Roles, TreeLabeller, cast
from mbtag.tasks.jackknife import N_FOLDS, jackknifed
from mbtag.tasks.task import Learnt, Task, TrainingData

_ROLE_OF = {"upos": "tag", "xpos": "fine", "feats": "feats", "lemma": "lemma"}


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
        heads, relations = data.gold
        kept = without_repeats(data.sentences, heads, relations)
        n_repeats = sentences.n_sentences - len(kept)
        kept = kept[heads.ids[sentences.offsets[kept]] != MISSING]
        tokens = sentences.tokens_of(kept)
        sentences, relations = sentences.take(kept), relations.take(tokens).normalized()
        gold = heads_of(heads.take(tokens), sentences.offsets)
        if not ((gold < len(gold)) & (relations.ids != MISSING)).any():
            message = "no word has both another word as its head and a relation; check --column"
            raise DataError(message, data.corpus.sources[0])
        guessing = built_in("tasks/relations")
        if data.encoder:
            guessing = data.encoder.added_to(guessing)
        roles = _roles([*data.earlier, *data.features])
        parser = training.train(
            recipe.built_in(), guessing, sentences, cast(roles, sentences), gold, relations
        )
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
