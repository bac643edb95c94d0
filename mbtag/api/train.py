"""From tagged text to a model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mbtag.api import base_model, teaching
from mbtag.api.arguments import Columns, as_corpus_input, as_list, column_names, explaining_options
from mbtag.api.encoders import report_gains
from mbtag.api.prose import train_tokeniser
from mbtag.api.tagger import Tagger
from mbtag.api.word_lists import Resources
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.overwriting import check_output
from mbtag.corpus.in_memory import Text
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field, Request, pop_reader_options
from mbtag.models import Model, Output
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.recipes import Recipe, file_of
from mbtag.tasks.cascade import filled_steps, learn_cascade
from mbtag.tasks.columns import label_fields, read_for_training
from mbtag.tasks.recipes import choose_recipe
from mbtag.tasks.task import task_of_format


@explaining_options
def train(
    corpus: Text,
    *,
    recipe: PathLike | None = None,
    column: Columns = None,
    features: Columns = None,
    lexicon: PathLike | Sequence[PathLike] | None = None,
    spelling: PathLike | None = None,
    raw: PathLike | Sequence[PathLike] = (),
    clusters: PathLike | Sequence[PathLike] = (),
    encoder: PathLike | None = None,
    encoder_loss: float | None = None,
    base: PathLike | Tagger | None = None,
    teacher: PathLike | Tagger | None = None,
    tokeniser: bool = True,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Tagger:
    """Learn a tagger. The options are those of `mbtag train`, with `_` for `-`.

    `corpus` is a path, several paths, or sentences. A token of a sentence is a tuple such as
    (word, tag), whose items `column` and `features` count from 1.
    """
    given, reading = as_corpus_input(corpus), pop_reader_options(settings)
    settings = {key: value for key, value in settings.items() if value is not None}
    chosen = choose_recipe(None if recipe is None else os.fspath(recipe), settings)
    feature_names = column_names(features)
    if len(set(feature_names)) < len(feature_names):
        raise UsageError("--features names a column twice")
    request = Request.of(format, encoding, **reading)._replace(
        labels=label_fields(column_names(column)),
        features=tuple(map(Field.named, feature_names)),
    )
    if teacher is not None and (encoder or base or chosen.family != "forest"):
        raise UsageError(
            "--teacher makes a plain forest; give --encoder, --base or another recipe when you "
            "train the teacher"
        )
    teaches = None if teacher is None else teaching.load_teacher(teacher, as_list(raw))
    adapted = None if base is None else base_model.load_base(base)
    if adapted:
        request = base_model.with_columns_of(adapted, request, given, is_named=bool(column))
        adapted = adapted if tokeniser else replace(adapted, tokeniser=None)
        tokeniser = tokeniser and adapted.tokeniser is None and not adapted.features
    request = request._replace(spacing=tokeniser and not feature_names)
    tagged, request = read_for_training(given, request)
    if adapted:
        request = base_model.without_blank_features(request, tagged)
    learns = tokeniser and not request.features and not task_of_format(tagged.format)
    learnt = train_tokeniser(tagged.sentences if learns else None, as_list(raw), request, adapted)
    request = request._replace(spacing=False)
    resources = Resources(
        lexicons=as_list(lexicon or ()), clusters=as_list(clusters), raw=as_list(raw), seed=seed
    )
    resources = resources.with_spelling(spelling, encoding)
    resources = resources._replace(encoder=EncoderSetup.of(encoder, encoder_loss))
    request = request._replace(tokeniser=lambda: learnt)
    if teaches:
        silver = teaching.silver_text(teaches, resources.raw, tagged, request)
        resources = resources._replace(raw=(), silver=silver)
    model = fit(tagged, request, chosen, resources, settings, base=adapted)
    if adapted:
        model = base_model.completed(model, adapted, is_named=bool(column))
    if encoder:
        report_gains(model)
    return Tagger(replace(model, tokeniser=learnt.packed()) if learnt else model)


def train_to_file(paths: Sequence[str], output: str, **options: Any) -> Model:
    """`train` and save. An output that would cost a file is refused before any work."""
    inputs = [*paths, *options["lexicon"], *options["raw"], *options["clusters"]]
    if recipe_file := file_of(options["recipe"]):
        inputs.append(recipe_file)
    inputs += filter(None, [options["base"], options["teacher"], options["spelling"]])
    inputs += as_list(options.get("abbreviations") or ())
    check_output(output, inputs, "model")
    model = train(paths, **options).model
    model.save(output)
    return model


def fit(
    corpus: Corpus,
    request: Request,
    recipe: Recipe,
    resources: Resources,
    settings: Mapping[str, Any] | None = None,
    *,
    as_mbt: bool = False,
    base: Model | None = None,
) -> Model:
    """Learn from a corpus that was read with `request`.

    `settings` change the recipe, or the one that stands in for it in a task such as lemmas.
    `as_mbt` counts every copy of a sentence and makes no reminders.
    """
    steps = filled_steps(corpus, request)
    task, fields = steps[0]
    if resources.encoder and task_of_format(corpus.format):
        raise UsageError(f"an encoder describes words, not {task.token_noun}; leave out --encoder")
    tags = corpus.sentences.columns[fields[0].name]
    if resources.equivalences and (task_of_format(corpus.format) or recipe.family != "forest"):
        raise UsageError("--spelling needs a forest that tags words; leave it out")
    resources = resources.for_steps(steps, corpus, request)
    lists = resources.word_lists(corpus.inputs(request), tags, request.encoding, request.tokeniser)
    cascade = learn_cascade(
        corpus,
        request,
        steps,
        recipe=recipe,
        settings=settings or {},
        word_lists=lists,
        as_mbt=as_mbt,
        base=base_model.parts_for(base, corpus) if base else None,
        encoder=resources.encoder,
        lexicon=resources.entries,
        equivalences=resources.equivalences,
        silver=resources.silver,
    )
    return Model(
        outputs=tuple(Output(field, labeller) for field, labeller in cascade.labellers),
        features=cascade.features,
        format=corpus.format,
        training=cascade.counts,
        tag_sets=cascade.tag_sets,
    )


def summary_of(model: Model) -> str:
    """Such as `17 tags from 2,000 tokens in 100 sentences`."""
    task, counts = task_of_format(model.format) or model.outputs[0].task, model.training
    learnt = f"{counts['tags']:,} {task.label_noun}"
    if len(model.fields) > 1:
        learnt = "the columns " + ", ".join(field.name for field in model.fields)
    summary = (
        f"{learnt} from {counts['tokens']:,} {task.token_noun} "
        f"in {counts['sentences']:,} {task.sentence_noun}"
    )
    if counts["missing_tags"]:
        summary += f" (the tag was missing on {counts['missing_tags']:,})"
    return summary


def help_on_settings() -> dict[str, str]:
    """The notations that settings are written in, by title."""
    from mbtag.memory.neighbours.learner import LEARNER_HELP
    from mbtag.tagging.pattern.patterns import PATTERN_HELP

    return {"Patterns": PATTERN_HELP, "Learners": LEARNER_HELP}
