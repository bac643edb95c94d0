"""From tagged files to a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mbtag.api.word_lists import Resources
from mbtag.base.arrays import I64
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.notations import stray_among_chunk_tags
from mbtag.base.progress import notify
from mbtag.base.repeats import without_repeats
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.formats.conllu import likely_place
from mbtag.corpus.letter_labels import is_cut_label
from mbtag.corpus.reading import Corpus, read_corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.corpus.tag_columns import closed_tag_set
from mbtag.features.vocabulary import WordList
from mbtag.models import Model, Output
from mbtag.tagging.consistent import ConsistentTagger
from mbtag.tagging.recipes import Recipe, as_fields, built_in, load_recipe
from mbtag.tagging.reminders import SMALL_CORPUS, Reminders, find_reminders
from mbtag.tasks.lemmas import Lemmatiser, Scripts, edit_scripts, irregular_tokens
from mbtag.tasks.tokenising.training import learn_tokeniser

MAX_TAGS = 65_535
LEMMA = "lemma"

_SEVEN_LETTERS = "wwwFWwww"
_THRESHOLDS = {"ambiguity_percent", "rare_frequency"}  # the settings that every family has
_MIN_TO_JUDGE = 100  # tags that are seen once; a tiny corpus may well have no others
_USUAL_REPEATS = 0.1  # of the tokens; ordinary text repeats fewer, in headings and greetings


def train(
    paths: Sequence[PathLike],
    *,
    recipe: str | Recipe = "forest",
    settings: Mapping[str, Any] | None = None,
    column: str | None = None,
    features: Sequence[str] = (),
    evidence: Resources | None = None,
    format: str | None = None,
    encoding: str | None = None,
    tokeniser: bool = True,
) -> Model:
    """Learn a tagger from tagged files. The options are those of `mbtag train`.

    `settings` change the recipe, or the one that stands in for it in a task such as lemmas.
    """
    recipe = load_recipe(recipe) if isinstance(recipe, str) else recipe
    if len(set(features)) < len(features):
        raise UsageError("--features names a column twice")
    request = Request(format, encoding, label_fields(column), tuple(map(Field.named, features)))
    corpus = read_labelled(paths, request._replace(spacing=tokeniser and not features))
    check_spans(corpus, request.labels)
    learnt = learn_tokeniser(_some(corpus.sentences, without_repeats(corpus.sentences)))
    request = request._replace(tokeniser=lambda: learnt)
    model = fit(corpus, request, recipe, evidence or Resources(), settings)
    return replace(model, tokeniser=learnt.packed()) if learnt else model


def read_labelled(paths: Sequence[PathLike], request: Request) -> Corpus:
    """Like `read_tagged`, but of several labels some may be blank."""
    if len(request.labels) == 1:
        return read_tagged(paths, request)
    corpus = read_corpus(paths, request)
    if not any(corpus.sentences.columns[label.name].types.size for label in request.labels):
        message = "expected tagged sentences, found none; check --column"
        raise DataError(message, name_of(*paths))
    return corpus


def choose_recipe(name: str | None, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A recipe by name or file. By default it is the forest, unless that lacks some `settings`."""
    of_patterns = sorted(set(settings or ()) - _THRESHOLDS)
    recipe = load_recipe(name or ("igtree" if of_patterns else "forest"))
    _changed(recipe, settings)  # so that a mistake shows before the corpus is read
    if of_patterns and not name:
        option = "--" + of_patterns[0].replace("_", "-")
        notify(f"the default recipe, forest, has no {option}, so this trains the recipe igtree")
    return recipe


def _changed(recipe: Any, settings: Mapping[str, Any] | None) -> Recipe:
    if not settings:
        return recipe
    if recipe.family == "forest" and _THRESHOLDS.issuperset(settings):
        recipe = replace(recipe, **as_fields(recipe, settings))
        recipe.check()
        return recipe
    from mbtag.tagging.pattern.recipe import customize

    return customize(recipe, **settings)


def label_fields(column: str | None) -> tuple[Field, ...]:
    """The columns that `--column` names, such as `upos,lemma`. Lemmas come last, to use the rest.

    Among numbered columns, `lemma` is the last, and `lemma:3` the third.
    """
    fields = []
    for name in [None] if column is None else map(str.strip, column.split(",")):
        kind, _, number = (name or "").lower().partition(":")
        if kind == LEMMA:
            fields.append(Field(LEMMA, Field.named(number).number if number else -1, LEMMA))
        else:
            fields.append(Field.named(name))
    if len({field.name for field in fields}) < len(fields):
        raise UsageError("--column names a column twice")
    return tuple(sorted(fields, key=lambda field: field.name == LEMMA))


def one_label_field(column: str | None) -> Field:
    first, *others = label_fields(column)
    if others:
        raise UsageError("name one --column at a time; a sum such as upos+feats counts as one")
    return first


def holds_lemmas(field: Field, format: str) -> bool:
    return format != "letters" and (field.conllu if format == "conllu" else field.name) == LEMMA


def suited(recipe: Recipe, corpus: Corpus, label: Field) -> Recipe:
    """A built-in recipe for words stands for its like that suits the task."""
    if corpus.format == "letters":
        if recipe in (built_in("igtree"), built_in("mbt")):
            return replace(recipe, known=_SEVEN_LETTERS, frequent_words=0)  # type: ignore[type-var]
        return _unless_chosen(recipe, "letters")
    return _unless_chosen(recipe, "lemmas") if holds_lemmas(label, corpus.format) else recipe


def _unless_chosen(recipe: Recipe, name: str) -> Recipe:
    return built_in(f"tasks/{name}") if recipe == built_in("forest") else recipe


def fit(
    corpus: Corpus, request: Request, recipe: Recipe, evidence: Resources,
    settings: Mapping[str, Any] | None = None, *, as_mbt: bool = False,
) -> Model:  # fmt: skip
    """Learn from a corpus that was read with `request`. Each label may use those before it.

    `as_mbt` counts every copy of a sentence and makes no reminders.
    """
    labels, sentences = _filled_labels(corpus, request), corpus.inputs(request)
    features: list[Field] = []
    for i, field in enumerate(request.features):
        features.append(_placed(field, i - len(request.features), corpus, features))
    first = corpus.sentences.columns[labels[0].name]
    if evidence.lexicons and holds_lemmas(labels[0], corpus.format):
        raise UsageError("--lexicon lists tags, not lemmas; use it with --column upos,lemma")
    word_lists = evidence.word_lists(sentences, first, request.encoding, request.tokeniser)
    outputs: list[Output] = []
    as_tagged, n_repeats = sentences, 0  # `as_tagged` gains the model's own answers
    for i, label in enumerate(labels):
        earlier = [output.field for output in outputs]
        values = corpus.sentences.columns[label.name]
        tags, scripts = values, None
        if holds_lemmas(label, corpus.format):
            tags, scripts = edit_scripts(sentences.words, values)
        check_tags(tags, corpus)
        kept = np.arange(sentences.n_sentences) if as_mbt else counted(recipe, sentences, tags)
        n_repeats = max(n_repeats, sentences.n_sentences - len(kept))
        tags, own_recipe = _labels_of(tags, sentences, kept), suited(recipe, corpus, label)
        labeller = _learn(
            _some(sentences, kept), tags, scripts, earlier, own_recipe, settings, word_lists
        )
        if not as_mbt:
            text, gold = _some(as_tagged, kept), _labels_of(values, sentences, kept)
            labeller = _reminded(labeller, text, gold, tags)
        label = _placed(label, i - len(labels), corpus, [*features, *earlier])
        if corpus.format == "conllu" and label.name == "tag":
            label = label._replace(name=label.conllu)
        outputs.append(Output(label, labeller))
        sentences = sentences.with_column(label.name, values)
        if i + 1 < len(labels):
            as_tagged = as_tagged.with_column(label.name, labeller.label(as_tagged))
        word_lists.pop("lexicon", None)  # its tags are those of the first column
    training = {
        "sentences": sentences.n_sentences,
        "tokens": sentences.n_tokens,
        "missing_tags": int(np.count_nonzero(first.ids == MISSING)),
        "tags": first.types.size,
    }
    if n_repeats:
        training["repeated_sentences"] = n_repeats
    tag_sets = {
        field.name: closed_tag_set(sentences.columns[field.name], sentences.words)
        for field in features
    }
    return Model(tuple(outputs), tuple(features), corpus.format, training, tag_sets=tag_sets)


def _filled_labels(corpus: Corpus, request: Request) -> list[Field]:
    """Many treebanks lack XPOS or lemmas, and one command should serve for them all."""
    labels = []
    for label in request.labels:
        if corpus.sentences.columns[label.name].types.size:
            labels.append(label)
        else:
            notify(f"the {label.name} column is blank, so the model leaves it alone")
    if not labels:
        raise DataError("the column is blank; name another with --column", corpus.sources[0])
    return sorted(labels, key=lambda label: holds_lemmas(label, corpus.format))


def counted(recipe: Recipe, sentences: Sentences, tags: Column) -> I64:
    """The numbers of the sentences that training counts.

    Patterns fit nothing, so they count the repeats of an ordinary text, and agree with MBT.
    """
    kept = without_repeats(sentences, tags)
    repeated = 1 - np.diff(sentences.offsets)[kept].sum() / sentences.n_tokens
    if recipe.family == "pattern" and repeated <= _USUAL_REPEATS:
        return np.arange(sentences.n_sentences)
    return kept


def _some(sentences: Sentences, kept: I64) -> Sentences:
    return sentences if len(kept) == sentences.n_sentences else sentences.take(kept)


def _labels_of(labels: Column, sentences: Sentences, kept: I64) -> Column:
    """Those of the kept sentences. Copies bring no new labels, so the types stay."""
    if len(kept) == sentences.n_sentences:
        return labels
    return labels._replace(ids=labels.ids[sentences.tokens_of(kept)])


def _learn(
    sentences: Sentences, tags: Column, scripts: Scripts | None, earlier: Sequence[Field],
    recipe: Recipe, settings: Mapping[str, Any] | None, word_lists: Mapping[str, WordList],
) -> Labeller:  # fmt: skip
    if earlier:
        recipe = _unless_chosen(recipe, "dependent")
    tagger = _changed(recipe, settings).train(sentences, tags, list(sentences.columns), word_lists)
    if scripts is not None:
        return Lemmatiser.of(tagger, tags.types, scripts)
    if earlier:
        return ConsistentTagger.of(tagger, sentences, [field.name for field in earlier], tags)
    return tagger


def _reminded(labeller: Any, sentences: Sentences, values: Column, tags: Column) -> Labeller:
    """The labeller with reminders of what it forgot. `tags` are the `values` as it learnt them."""
    tagger = getattr(labeller, "tagger", labeller)

    def having(reminders: Reminders) -> Labeller:
        inner = replace(tagger, reminders=reminders)
        return inner if tagger is labeller else replace(labeller, tagger=inner)

    # A forgotten lemma is irregular wherever it stands, and a small corpus says little about
    # contexts. In a large one a forgotten tag is often a slip, so it holds only in its context.
    is_lemma = isinstance(labeller, Lemmatiser)
    is_small = sentences.n_tokens < SMALL_CORPUS and not sentences.columns
    reminders = find_reminders(
        lambda reminders, some: having(reminders).label(some),
        sentences,
        values.normalized() if is_lemma else values,
        tags.mapped(Index.of(tagger.tags).find(tags.types)),
        anywhere=is_lemma or is_small,
        every_error=is_small,
        irregular=irregular_tokens(sentences.words, tags) if is_lemma else None,
    )
    return having(reminders)


def check_tags(tags: Column, corpus: Corpus) -> None:
    if tags.types.size > MAX_TAGS:
        raise DataError(
            f"a tag set may hold {MAX_TAGS:,} tags, found {tags.types.size:,}; "
            "the column is probably wrong, so name the right one with --column",
            corpus.sources[0],
        )
    counts = np.bincount(tags.ids[tags.ids != MISSING])
    n_once = np.count_nonzero(counts == 1)
    if n_once >= max(_MIN_TO_JUDGE, 0.9 * counts.sum()):
        raise DataError(
            f"{n_once:,} of the {counts.sum():,} tokens have a tag that no other has; "
            "the column is probably wrong, so name the right one with --column",
            corpus.sources[0],
        )
    if corpus.format == "letters" and len(set(map(is_cut_label, tags.types.tolist()))) > 1:
        message = "some lists mark cuts and others give a symbol for each letter; train on one kind"
        raise DataError(message, corpus.sources[-1])


def check_spans(corpus: Corpus, labels: Sequence[Field]) -> None:
    """One mistyped tag would turn off the decoding and the scoring of spans."""
    for label in labels if corpus.format != "letters" else ():
        tags = corpus.sentences.columns[label.name]
        if not holds_lemmas(label, corpus.format) and (
            (token := stray_among_chunk_tags(tags)) is not None
        ):
            raise DataError(
                f"found {tags.types.at(tags.ids[token])!r} among tags that mark spans; "
                "write the letter O outside a span, and a tag such as B-NAME or I-NAME inside one",
                *corpus.place(token),
            )


def _placed(field: Field, from_end: int, corpus: Corpus, others: Collection[Field]) -> Field:
    """The field with a place in the kind of format that the model was not trained on, too."""
    if corpus.format == "conllu":
        return field._replace(number=from_end)
    if corpus.format == "letters":
        return field._replace(conllu=f"Letters{len(others) or ''}")
    if holds_lemmas(field, corpus.format):
        return field
    place = likely_place(corpus.sentences.columns[field.name].types)
    taken = any(other.conllu == place for other in others)
    return field._replace(conllu=f"Tag{len(others) + 1}" if taken else place)
