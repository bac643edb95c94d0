"""The lines of TiMBL's output file."""

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Array, offsets_of, owners_of
from mbtag.base.cells import constant, either, formatted, join_columns, join_ranges, runs
from mbtag.base.symbols import Column, Symbols
from mbtag.compat.timbl.flags import Settings
from mbtag.compat.timbl.formats import SEPARATORS, Instances
from mbtag.memory.neighbours.answers import Answers, Neighbours, Votes
from mbtag.memory.neighbours.classifier import Classifier
from mbtag.tables.model import TableModel

Parts = list[tuple[str, Column]]

_vote, _distance = "{:#.6g}".format, "{:#.14g}".format


def output_lines(
    settings: Settings, model: TableModel, test: Instances, answers: Answers, is_start: bool
) -> U8:
    """`is_start` says that these are the first lines of the file."""
    separator, verbosity = SEPARATORS[test.format], settings.verbosity
    fields = [*test.features, test.classes, Column(answers.classes, model.classes)]
    parts: Parts = [(separator if i else "", column) for i, column in enumerate(fields)]
    if answers.votes is not None:
        parts += _vote_parts(settings, model, answers.votes, answers.classes, is_start)
    if "di" in verbosity:
        parts.append((" " * 8, formatted(answers.distances, _distance)))
    if "md" in verbosity:
        depths, at_leaf = _matched(model.classifier, answers)
        parts += [(" ", formatted(depths, str)), (":", either(at_leaf, "N", "L"))]
    if answers.neighbours is None:
        parts.append(("\n", constant("", len(answers.classes))))
    else:
        parts.append(("\n", _neighbour_lines(settings, model, test, answers.neighbours)))
    return join_columns(parts).types.data


def _matched(classifier: Classifier, answers: Answers) -> tuple[Array, Array]:
    """TiMBL counts a search, and a path through all the features in use, as the full depth."""
    learner, depths = classifier.learner, answers.depths
    if learner.algorithm == "igtree":
        return depths, answers.at_leaf
    n_levels = len(classifier.order) if learner.algorithm == "tribl2" else learner.tree_levels
    at_leaf = answers.at_leaf | (learner.algorithm != "tribl")
    return np.where(depths >= n_levels, classifier.n_features, depths), at_leaf


def _vote_parts(
    settings: Settings, model: TableModel, votes: Votes, winners: I32, is_start: bool
) -> Parts:
    verbosity, parts = settings.verbosity, []
    if settings.normalization:
        votes = settings.normalization.apply(votes, model.classes.size)
    if "cf" in verbosity:
        confidence = votes.of_class(winners)
        # TiMBL keeps trailing zeros only once it has printed a distribution or a distance.
        padding = {"di", "n", "k"} if settings.max_votes else {"db", "di", "n", "k"}
        n_plain = int(is_start) if verbosity & padding else len(confidence)
        plain = formatted(confidence[:n_plain], "[{:g}]".format)
        padded = formatted(confidence[n_plain:], "[{:#.6g}]".format)
        parts.append((" ", Column.concatenate([plain, padded])))
    if "db" in verbosity or ("k" in verbosity and "n" not in verbosity):
        if settings.max_votes:
            votes = _within_beam(votes, settings.max_votes)
        parts.append((" ", _distributions(votes, model.classes)))
    return parts


def _within_beam(votes: Votes, width: int) -> Votes:
    """Each case's largest votes, and any that tie with the last of those, in their own order."""
    best = votes.strongest(width)
    kept = votes.weights >= best.weights[best.offsets[1:][owners_of(votes.offsets)] - 1]
    return Votes(offsets_of(kept)[votes.offsets], votes.classes[kept], votes.weights[kept])


def _escaped(strings: Symbols) -> Symbols:
    if not np.isin(strings.data, list(b" \t\\")).any():
        return strings
    escapes = str.maketrans({" ": r"\_", "\t": r"\t", "\\": "\\\\"})
    return Symbols.of(text.translate(escapes) for text in strings.tolist())


def _distributions(votes: Votes, classes: Symbols) -> Column:
    shown = votes.weights >= np.finfo(float).eps
    offsets, names = (
        offsets_of(shown)[votes.offsets],
        Column(votes.classes[shown], _escaped(classes)),
    )
    items = join_columns([("", names), (" ", formatted(votes.weights[shown], _vote))])
    closing = either(np.diff(offsets) > 0, "}", " }")
    return join_columns([("{ ", join_ranges(items, offsets, ", ")), ("", closing)])


def _summed(groups: I64, classes: I32, counts: Array) -> Votes:
    """The class counts of each range of neighbours."""
    keys, places = np.unique(
        owners_of(groups).astype(np.int64) << 16 | classes, return_inverse=True
    )
    offsets = offsets_of(np.bincount(keys >> 16, minlength=len(groups) - 1))
    return Votes(offsets, (keys & 0xFFFF).astype(np.int32), np.bincount(places, counts, len(keys)))


def _neighbour_lines(
    settings: Settings, model: TableModel, test: Instances, neighbours: Neighbours
) -> Column:
    """For each case, what `+v n` or `+v k` says of each of its nearest distances."""
    cases = owners_of(neighbours.offsets)
    rings = runs(cases, neighbours.distances)  # the neighbours at one distance from one case
    ring_offsets = np.searchsorted(rings, neighbours.offsets)
    ranks = np.arange(len(rings) - 1) - ring_offsets[cases[rings[:-1]]] + 1
    distances = formatted(neighbours.distances[rings[:-1]], _distance)
    features, classes, counts = model.exemplars(neighbours.entries)
    parts: Parts = [("# k=", formatted(ranks, str))]
    if "n" in settings.verbosity:
        sizes = formatted(np.diff(offsets_of(counts)[rings]), str)
        vectors = _vector_lines(settings, SEPARATORS[test.format], features, classes, counts, rings)
        parts += [(", ", sizes), (" Neighbor(s) at distance: \t", distances), ("\n", vectors)]
    else:
        parts.append(("\t", _distributions(_summed(rings, classes.ids, counts), model.classes)))
        if "di" in settings.verbosity:
            parts.append(("", distances))
        parts.append(("\n", constant("", len(ranks))))
    return join_ranges(join_columns(parts), ring_offsets)


def _vector_lines(
    settings: Settings,
    separator: str,
    features: list[Column],
    classes: Column,
    counts: I32,
    rings: I64,
) -> Column:
    """For each ring, a line for each of its distinct feature vectors."""
    ring_of = owners_of(rings)
    vectors = runs(ring_of, *(column.ids for column in features))
    firsts = vectors[:-1]
    ignored = Symbols.of(["-*-"])
    parts: Parts = []
    for ids, values in features:
        spelled = Column(ids[firsts] + 1, Symbols.concatenate([ignored, _escaped(values)]))
        parts.append((separator if parts else "#\t", spelled))
    if "db" in settings.verbosity:
        ending = _distributions(_summed(vectors, classes.ids, counts), classes.types)
    else:
        ending = constant(" -*-", len(firsts))
    lines = join_columns([*parts, (separator, ending), ("\n", constant("", len(firsts)))])
    offsets = np.searchsorted(vectors, rings)
    is_listed = np.arange(len(firsts)) - offsets[ring_of[firsts]] < settings.max_neighbours
    kept = offsets_of(np.minimum(np.diff(offsets), settings.max_neighbours))
    return join_ranges(Column(lines.ids[is_listed], lines.types), kept)
