"""One run of `mbtag timbl`: read, train or load, test, and write."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mbtag.base import container
from mbtag.base.arrays import I32, offsets_of, owners_of
from mbtag.base.cells import runs
from mbtag.base.errors import DataError, UsageError
from mbtag.base.overwriting import check_output
from mbtag.base.parallel import n_threads, parallel_map, set_threads, slices
from mbtag.base.symbols import Column, Symbols
from mbtag.compat.accuracy import accuracy_lines, count_answers
from mbtag.compat.timbl import log
from mbtag.compat.timbl.flags import CROSS_VALIDATE, LEAVE_ONE_OUT, Settings, parse
from mbtag.compat.timbl.formats import Instances, read_instances
from mbtag.compat.timbl.output import output_lines
from mbtag.compat.timbl.weights import weights_text
from mbtag.corpus.output.sinks import open_output
from mbtag.corpus.sources import read_text
from mbtag.memory.neighbours.answers import Answers, Neighbours
from mbtag.memory.neighbours.learner import MetricRange
from mbtag.memory.neighbours.training import train_on_stored
from mbtag.tables.model import TableModel, extend
from mbtag.tables.scanner import TableText

_LINES_AT_ONCE = 1 << 14


def run(arguments: Sequence[str]) -> None:
    settings = parse(arguments)
    if settings.threads:
        set_threads(min(settings.threads, os.cpu_count() or 1))
    if settings.test == CROSS_VALIDATE:
        return _cross_validate(settings)
    source = settings.input_path(settings.training)
    tested = source if settings.test == LEAVE_ONE_OUT else settings.input_path(settings.test)
    if tested not in ("", "-"):
        Path(tested).stat()  # a typing error should not cost a training run
    if settings.load:
        model = _load(settings)
    output = tested and settings.output_path(tested)
    outputs = [*_result_files(settings, output), *_model_files(settings)]
    _check_outputs(outputs, settings.inputs, settings.save)
    if not settings.load:
        training = _read(settings, source, settings.numbered_training)
        model = _train(settings, training)
        _save_weights(settings, model, training)
        settings.format = training.format
        # A pipe can be read only once. Any other training cases can now be freed.
        test = training if tested == source else None
        del training
    if settings.save:
        container.save(model, settings.save)
    if tested:
        if settings.load or test is None:
            test = _read(settings, tested, settings.numbered_test, len(model.features))
        _test(settings, model, test, tested)


def _result_files(settings: Settings, output: str) -> list[str]:
    if output == "-" and settings.percent_file:
        raise UsageError("+% names its file after the output; name a file with -o")
    if output in ("", "-"):
        return []
    if settings.percent_file or settings.test == CROSS_VALIDATE:
        return [output, output.removesuffix(".out") + ".%"]
    return [output]


def _weights_files(settings: Settings) -> list[str]:
    is_tree = settings.save and settings.training and settings.learner.algorithm == "igtree"
    beside_tree = f"{settings.save}.wgt" if is_tree else ""
    return list(dict.fromkeys(filter(None, [settings.save_weights, beside_tree])))


def _model_files(settings: Settings) -> list[str]:
    return [*filter(None, [settings.save]), *_weights_files(settings)]


def _check_outputs(outputs: Sequence[str], inputs: Sequence[str], model: str = "") -> None:
    seen = set()
    for output in outputs:
        check_output(output, inputs, "model" if output == model else "text")
        path = Path(output).resolve()
        if path in seen and not path.is_char_device():
            raise UsageError(f"two outputs are both named {output}; give each its own name")
        seen.add(path)


def _read(
    settings: Settings, path: str, numbered: bool, n_features: int | None = None
) -> Instances:
    file = TableText.read(path, settings.encoding)
    instances = read_instances(file, settings.format, settings.target, numbered, n_features)
    counts = instances.numbers
    if settings.counted and counts is not None and ((counts % 1 > 0) | (counts < 1)).any():
        raise DataError("--occurrences needs whole counts from 1; for weights use -s", file.name)
    return instances


def _repeats(settings: Settings, training: Instances) -> I32 | None:
    numbers = training.numbers
    return numbers.astype(np.int32) if settings.counted and numbers is not None else None


def _train(settings: Settings, training: Instances) -> TableModel:
    learner, repeats = settings.learner, _repeats(settings, training)
    weights = training.numbers if learner.exemplars == "given" else None
    model = TableModel.train(
        learner, training.features, training.classes, repeats, weights, lenient=True
    )
    names = [*model.features, model.column]
    column = names.pop((settings.target or 0) - 1)
    return replace(model, features=tuple(names), column=column)


def _save_weights(settings: Settings, model: TableModel, training: Instances) -> None:
    for path in _weights_files(settings):
        text = weights_text(
            model, training.features, training.classes, _repeats(settings, training)
        )
        _write(path, text)


def _load(settings: Settings) -> TableModel:
    """As in TiMBL, the flags of this run say how the stored cases are searched."""
    from mbtag.tables.classify import load_classifier

    model = load_classifier(settings.load)
    old, learner = model.classifier, settings.learner
    if old.learner.algorithm == "igtree":
        if learner.algorithm != "igtree":
            raise UsageError(f"{settings.load} is an IGTree; add -a1, or save it again without")
        return model
    # What was ignored in training is not stored, so it stays ignored.
    exceptions = list(learner.exceptions)
    for feature, metric in enumerate(old.metrics, 1):
        if metric == "ignore" and learner.metrics(old.n_features)[feature - 1] != "ignore":
            exceptions.append(MetricRange("ignore", feature, feature))
    learner = replace(learner, exceptions=tuple(exceptions), exemplars=old.learner.exemplars)
    if learner == old.learner:
        return model
    if learner.algorithm == "ib2":  # the choice of cases has been made
        learner = replace(learner, algorithm="ib1", bootstrap=0)
    return replace(model, classifier=train_on_stored(old, learner, model.values))


def _cross_validate(settings: Settings) -> None:
    """Each file that the training file names is one fold."""
    from mbtag.metrics.crossvalidation import hold_out_each

    listing = settings.input_path(settings.training)
    names = filter(None, map(str.strip, read_text(listing).splitlines()))
    paths = [settings.input_path(name) for name in names]
    if len(paths) < 2 or not Path(paths[0]).exists():
        raise DataError("for cross_validate, expected a data file's name on each line", listing)
    outputs = [
        name for path in paths for name in _result_files(settings, settings.output_path(path))
    ]
    _check_outputs(outputs, [*settings.inputs, *paths])
    folds = [_read(settings, paths[0], settings.numbered_training)]
    settings.format, n_features = folds[0].format, len(folds[0].features)
    folds += [_read(settings, path, settings.numbered_training, n_features) for path in paths[1:]]
    class_order = Symbols.of([])  # as in TiMBL, it carries over from fold to fold
    for kept, (held,) in hold_out_each(np.arange(len(folds))):
        others = Instances.concatenate([folds[i] for i in kept])
        others = others._replace(classes=extend(class_order, others.classes))
        class_order = others.classes.types
        _test(settings, _train(settings, others), folds[held], paths[held])


def _test(settings: Settings, model: TableModel, test: Instances, tested: str) -> None:
    verbosity, output = settings.verbosity, settings.output_path(tested)
    if "s" not in verbosity:
        _log(_preamble(settings, model, tested, output), output)
    answers = _answers(settings, model, test)
    if answers.neighbours is not None and answers.ties.any():
        answers = answers._replace(neighbours=_with_tie_breakers(settings, model, test, answers))

    def lines_of(span: slice) -> memoryview:
        some = answers.take(np.arange(span.start, span.stop))
        return output_lines(settings, model, test.take(span), some, span.start == 0).data

    spans = slices(len(answers.classes), _LINES_AT_ONCE)
    with open_output(output, ()) as file:
        for some in slices(len(spans), 4 * n_threads()):
            file.writelines(parallel_map(lines_of, spans[some]))
    gold = extend(model.classes, test.classes)
    for path in _result_files(settings, output)[1:]:
        _write(path, log.percent_text(gold.ids, answers.classes))
    _log(_scores(settings, model, gold, answers), output)


def _answers(settings: Settings, model: TableModel, test: Instances) -> Answers:
    votes = bool(settings.verbosity & {"db", "cf", "k"})
    neighbours = bool(settings.verbosity & {"n", "k"})
    if settings.test != LEAVE_ONE_OUT:
        return model.classify(test.features, votes, neighbours)
    return model.leave_one_out(
        test.features, test.classes, sloppy=settings.sloppy, votes=votes, neighbours=neighbours
    )


def _with_tie_breakers(
    settings: Settings, model: TableModel, test: Instances, answers: Answers
) -> Neighbours:
    """After a tie TiMBL lists one more distance, even if that did not settle the vote."""
    learner = model.classifier.learner
    wider = replace(model.classifier, learner=replace(learner, k=learner.k + 1))
    neighbours: Any = _answers(settings, replace(model, classifier=wider), test).neighbours
    cases = owners_of(neighbours.offsets)
    rings = owners_of(runs(cases, neighbours.distances))
    kept = rings - rings[neighbours.offsets[cases]] < learner.k + answers.ties[cases]
    return Neighbours(offsets_of(kept)[neighbours.offsets], *(a[kept] for a in neighbours[1:]))


def _preamble(settings: Settings, model: TableModel, tested: str, output: str) -> Iterable[str]:
    classifier = model.classifier
    yield f"Lines of data     : {classifier.class_counts.sum()}"
    yield f"Number of Classes : {classifier.n_classes}"
    yield f"Number of Features: {classifier.n_features}"
    yield f"Starting to test, Testfile: {tested}"
    yield f"Writing output in:          {output}"
    yield f"Learner       : {classifier.learner}"
    if "f" in settings.verbosity:
        yield from (f"Feature {f}\t : {w:.15f}" for f, w in enumerate(classifier.weights, 1))
    yield ""


def _scores(settings: Settings, model: TableModel, gold: Column, answers: Answers) -> Iterable[str]:
    verbosity, names = settings.verbosity, model.classes.tolist()
    if verbosity & {"as", "cs", "cm"}:
        yield from log.class_lines(gold.ids, answers.classes, names, "cs" in verbosity)
    ties = answers.ties & (answers.depths >= settings.learner.tree_levels)  # a default is no vote
    is_igtree = settings.learner.algorithm == "igtree"
    counts = count_answers(gold.ids == answers.classes, answers.distances, ties, is_igtree)
    yield from accuracy_lines(counts)
    if "cm" in verbosity:
        yield from log.confusion_lines(gold.ids, answers.classes, names)


def _log(lines: Iterable[str], output: str) -> None:
    """The log makes way when the answers go to standard output."""
    print("\n".join(lines), file=sys.stderr if output == "-" else sys.stdout, flush=True)


def _write(path: str, text: str) -> None:
    with open_output(path, ()) as file:
        file.write(text.encode())
