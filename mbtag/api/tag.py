"""Apply a model to files, and answer in the format of each."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mbtag.api.lemma_extras import lemma_facts, lemma_output
from mbtag.base.arrays import F32, U8, Flags
from mbtag.base.cells import column_of_strings, either, join_columns, join_ranges
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.overwriting import refuse_overwriting
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.batches import Additions
from mbtag.corpus.output.sinks import open_output, write_pieces, writing
from mbtag.corpus.reading import rewrite
from mbtag.corpus.request import Field, ReaderOptions, Request
from mbtag.models import Model, load_model
from mbtag.tagging.chooser import Chooser
from mbtag.tagging.protocol import Ranking, SupervisedTagger
from mbtag.tasks.given import is_given
from mbtag.tasks.task import JointLabeller

if TYPE_CHECKING:
    from mbtag.tasks.binding import BindingLexicon

_STEPS = 1000  # probabilities are written with three decimals


class Extras(NamedTuple):
    """What to write after the tag, in this order. They describe the model's first column."""

    confidence: bool = False
    n_best: int = 0
    mark_unknown: bool = False


_NO_EXTRAS = Extras()


class Options(NamedTuple):
    """How to read the input, and what to add to the tags."""

    extras: Extras = _NO_EXTRAS
    features: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None
    reader: ReaderOptions = ReaderOptions()
    keep: bool = False  # leave filled cells as they are
    encoder_loss: float | None = None  # in place of the model's own
    lexicons: tuple[PathLike, ...] = ()  # they bind words to their tags and lemmas

    @staticmethod
    def of(
        extras: Extras = _NO_EXTRAS,
        features: Sequence[str] = (),
        keep: bool = False,
        lexicon: PathLike | Sequence[PathLike] = (),
        encoder_loss: float | None = None,
        **reading: Any,
    ) -> "Options":
        request = Request.of(**reading)
        return Options(
            extras=extras,
            features=tuple(features),
            format=request.format,
            encoding=request.encoding,
            reader=request.options,
            keep=keep,
            encoder_loss=encoder_loss,
            lexicons=(lexicon,) if isinstance(lexicon, str | os.PathLike) else tuple(lexicon or ()),
        )

    def request(self, model: Model) -> Request:
        request = model.suited_to(self.format).request(self.format, self.encoding, self.features)
        if self.keep:
            # The tags inside a lemmatiser are edit scripts, which no file holds.
            tags = request.known_tags if model.outputs[0].task.has_tag_set else ()
            request = request._replace(kept=tuple(model.fields), known_tags=tags)
        return request._replace(options=self.reader)


def tag_to_output(model: str, paths: Sequence[str], output: str | None, options: Options) -> None:
    """Tag with a model file. Without paths or an output, it uses the standard streams."""
    with open_output(output, [model, *map(str, options.lexicons), *(paths or ["-"])]) as file:
        pieces = tag_files(load_model(model), paths, options)
        # A bar would get in the way of tags on the terminal, and slow the start of a pipe.
        write_pieces(file, progress(pieces, "tagging") if output else pieces)


def tag_to_file(
    model: Model, paths: Sequence[PathLike], output: PathLike, options: Options
) -> None:
    """Write the tagged files as one, whole or not at all."""
    refuse_overwriting(output, [*paths, *options.lexicons])
    with writing(output) as file:
        write_pieces(file, tag_files(model, paths, options))


def tag_files(model: Model, paths: Sequence[PathLike], options: Options) -> Iterator[U8 | bytes]:
    """The tagged files as pieces of UTF-8, each as soon as it is ready."""
    extras, request = options.extras, options.request(model)
    model = model.suited_to(options.format)
    if options.encoder_loss is not None:
        from mbtag.api.encoders import with_encoder_loss

        model = with_encoder_loss(model, options.encoder_loss)
    tagger = model.labeller
    request = request._replace(batch_size=request.batch_size // (1 + extras.n_best))
    lexicon = None
    if options.lexicons:
        from mbtag.api.binding import read_binding

        lexicon = read_binding(model, options.lexicons, options.encoding)
    if not any(extras):
        return rewrite(partial(model.label, lexicon=lexicon), paths, request)
    if lemma_output(model) is model.outputs[0]:
        return rewrite(partial(_with_lemma_extras, model, extras, lexicon), paths, request)
    if isinstance(tagger, JointLabeller):
        return rewrite(partial(_with_joint_extras, model, tagger, extras, lexicon), paths, request)
    if isinstance(tagger, Chooser) and not isinstance(tagger, SupervisedTagger):
        if extras.n_best:
            raise UsageError("this model gives one answer for each token; leave out --n-best")
        return rewrite(partial(_with_chosen_extras, model, tagger, extras, lexicon), paths, request)
    if not isinstance(tagger, SupervisedTagger):
        raise UsageError(f"a {tagger.kind} model has no confidence, n best or unknown words")
    return rewrite(
        lambda batch: _with_extras(model, tagger, batch, extras, lexicon), paths, request
    )


def _with_extras(
    model: Model,
    tagger: SupervisedTagger,
    sentences: Sentences,
    extras: Extras,
    lexicon: "BindingLexicon | None",
) -> Additions:
    added: dict[str, Column] = {}
    if extras.confidence or extras.n_best:
        first = model.outputs[0]
        inputs = first.input(lexicon.listing(sentences) if lexicon else sentences)
        ranking = tagger.rank(inputs, min(max(extras.n_best, 1), tagger.tags.size))
        joint: dict[str, F32] = {}
        chosen = Column(ranking.tags[:, 0].copy(), tagger.tags)
        labels = model.label(sentences, chosen, lexicon, joint)
        given = is_given(sentences, first.field)
        ranking, tags = _certain(ranking, tagger.tags, labels[0][1], given)
        if extras.confidence:
            added["Confidence"] = _decimals(ranking.probabilities[:, 0])
            added |= {key: _decimals(confidence) for key, confidence in joint.items()}
        if extras.n_best:
            added["NBest"] = _n_best(ranking, tags)
    else:
        labels = model.label(sentences, lexicon=lexicon)
    if extras.mark_unknown:
        added["Word"] = either(tagger.knows(sentences.words), "unknown", "known")
    if (extras.confidence or extras.mark_unknown) and (output := lemma_output(model)):
        facts = lemma_facts(output, sentences, labels)
        if extras.confidence:
            added["LemmaConfidence"] = _decimals(facts.ranking.probabilities[:, 0])
        if extras.mark_unknown:
            added["LemmaOrigin"] = either(facts.exists, "invented", "known")
    return [*labels, *_as_additions(added)]


def _with_lemma_extras(
    model: Model, extras: Extras, lexicon: "BindingLexicon | None", sentences: Sentences
) -> Additions:
    """For a model that begins with lemmas."""
    labels, added = model.label(sentences, lexicon=lexicon), {}
    facts = lemma_facts(model.outputs[0], sentences, labels)
    if extras.confidence:
        added["Confidence"] = _decimals(facts.ranking.probabilities[:, 0])
    if extras.n_best:
        ranking = Ranking(*(table[:, : extras.n_best] for table in facts.ranking))
        added["NBest"] = _n_best(ranking, facts.lemmas)
    if extras.mark_unknown:
        known = model.labeller.knows(sentences.words)  # type: ignore[attr-defined]
        added["Word"] = either(known, "unknown", "known")
        added["LemmaOrigin"] = either(facts.exists, "invented", "known")
    return [*labels, *_as_additions(added)]


def _with_chosen_extras(
    model: Model,
    chooser: Chooser,
    extras: Extras,
    lexicon: "BindingLexicon | None",
    sentences: Sentences,
) -> Additions:
    """For a model that begins with a labeller that knows only its best answer's probability."""
    first, added = model.outputs[0], {}
    inputs = first.input(lexicon.listing(sentences) if lexicon else sentences)
    chosen, probabilities = chooser.choose(inputs)
    labels = model.label(sentences, chosen, lexicon)
    if extras.confidence:
        added["Confidence"] = _decimals(np.maximum(probabilities, is_given(sentences, first.field)))
    if extras.mark_unknown:
        added["Word"] = either(chooser.knows(sentences.words), "unknown", "known")
    return [*labels, *_as_additions(added)]


def _with_joint_extras(
    model: Model,
    labeller: JointLabeller,
    extras: Extras,
    lexicon: "BindingLexicon | None",
    sentences: Sentences,
) -> Additions:
    """For a model that begins with a labeller of several columns."""
    joint: dict[str, F32] = {}
    labels, added = model.label(sentences, None, lexicon, joint), {}
    if extras.confidence and labeller.confidence_key in joint:
        added["Confidence"] = _decimals(joint[labeller.confidence_key])
    if extras.mark_unknown and (known := labeller.knows(sentences.words)) is not None:
        added["Word"] = either(known, "unknown", "known")
    if len(added) < sum(map(bool, extras)):
        lacking = "n best" if extras.n_best else "confidence or unknown words"
        raise UsageError(f"a model of {model.labeller.kind} has no {lacking}")
    return [*labels, *_as_additions(added)]


def _as_additions(extras: dict[str, Column]) -> Additions:
    return [(Field(key, -1, key), column) for key, column in extras.items()]


def _certain(
    ranking: Ranking, tags: Symbols, labels: Column, given: Flags
) -> tuple[Ranking, Symbols]:
    """The ranking with no rivals for a given tag, and the tag set with any that the model lacks."""
    if not given.any():
        return ranking, tags
    ids, tags = Column.concatenate([column_of_strings(tags), labels])
    ranking.tags[given], ranking.probabilities[given] = MISSING, 0
    ranking.tags[given, 0], ranking.probabilities[given, 0] = ids[-len(given) :][given], 1
    return ranking, tags


@cache
def _spelled_steps() -> Symbols:
    return Symbols.of(f"{step / _STEPS:.3f}" for step in range(_STEPS + 1))


def _decimals(probabilities: F32) -> Column:
    steps = np.rint(np.clip(probabilities, 0, 1) * _STEPS).astype(np.int32)
    return Column(steps, _spelled_steps())


def _n_best(ranking: Ranking, tags: Symbols) -> Column:
    """Such as `NOUN:0.912,VERB:0.080`."""
    tokens, ranks = np.nonzero(ranking.tags != MISSING)
    names = Column(ranking.tags[tokens, ranks], tags)
    items = join_columns([("", names), (":", _decimals(ranking.probabilities[tokens, ranks]))])
    return join_ranges(items, np.searchsorted(tokens, np.arange(len(ranking.tags) + 1)), ",")
