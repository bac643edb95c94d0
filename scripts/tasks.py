"""Task-based evaluation: one learner, given no, induced or supervised classes. See tasks.mk."""

import csv
from pathlib import Path

import click
import numpy as np

from mbtag.base.progress import progress
from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.discovery import PROCEDURES
from mbtag.metrics.scores import predict, score
from mbtag.models import load_model
from mbtag.tagging.recipes import load_recipe

SIZES = (100, 300, 1000, 3000)
CONDITIONS = {"none": [], "induced": ["induced"], "supervised": ["supervised"]}


@click.group()
def main():
    pass


@main.command()
@click.argument("train")
@click.argument("test")
@click.option("--induced", required=True, help="A model from `discover pos`.")
@click.option("--supervised", help="The column that holds the supervised classes.")
@click.option("--tagger", help="Or a model that adds them.")
@click.option("-o", "--output", type=click.File("w", atomic=True), default="-")
def curve(train, test, induced, supervised, tagger, output):
    """Learn the last column from ever more of TRAIN, and score on TEST."""
    if (supervised is None) == (tagger is None):
        raise click.UsageError("give either --supervised or --tagger")
    features = (Field.named(supervised)._replace(name="supervised"),) if supervised else ()
    request = Request(labels=(Field.named(None),), features=features)
    corpora = [read_tagged([path], request).sentences for path in (train, test)]
    for name, path in ("induced", induced), ("supervised", tagger):
        if path:
            labeller = load_model(path).labeller
            corpora = [one.with_column(name, predict(labeller, one).tags) for one in corpora]
    train, test = corpora
    order = np.random.default_rng(0).permutation(train.n_sentences)
    print("sentences", "measure", *CONDITIONS, sep="\t", file=output)
    for size in progress([*(size for size in SIZES if size < len(order)), len(order)], "sizes"):
        part = train.take(np.sort(order[:size]))
        results = [learn_and_score(part, test, columns) for columns in CONDITIONS.values()]
        print(size, results[0][0], *(figure for _, figure in results), sep="\t", file=output)


@main.command()
@click.argument("train")
@click.argument("test")
@click.option("--models", required=True, type=Path, help="A folder from `discover all`.")
@click.option("--sentences", default=1000, help="How many sentences of TRAIN to learn from.")
@click.option("-o", "--output", type=click.File("w", atomic=True), default="-")
def kinds(train, test, models, sentences, output):
    """Learn the last column with each kind of discovered label as a feature, and with all."""
    request = Request(labels=(Field.named(None),))
    train, test = (read_tagged([path], request).sentences for path in (train, test))
    train = train.take(np.sort(np.random.default_rng(0).permutation(train.n_sentences)[:sentences]))
    for kind in PROCEDURES:
        labeller = load_model(models / f"{kind}.mbt").labeller
        train, test = (one.with_column(kind, labeller.label(one)) for one in (train, test))
    conditions = {"none": [], **{kind: [kind] for kind in PROCEDURES}, "all": list(PROCEDURES)}
    print("features", "measure", "score", sep="\t", file=output)
    for name, columns in progress(conditions.items(), "kinds"):
        print(name, *learn_and_score(train, test, columns), sep="\t", file=output)


def learn_and_score(train, test, columns):
    """The name of the measure, and the score in per cent."""
    learnt = load_recipe("forest").train(train, train.columns["tag"], columns)
    report = score(test.columns["tag"], predict(learnt, test), test.offsets)
    measure = "span_f1" if "span_f1" in report else "accuracy"
    return measure, f"{100 * report[measure]:.2f}"


@main.command()
@click.argument("picture")
@click.argument("tables", nargs=-1, required=True, type=Path)
def plot(picture, tables):
    """Draw the curves, a panel for each table."""
    from matplotlib.figure import Figure

    figure = Figure((4 * len(tables), 3.6), layout="constrained")
    for path, axes in zip(tables, figure.subplots(1, len(tables), squeeze=False)[0], strict=True):
        rows = list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))
        sizes = [int(row["sentences"]) for row in rows]
        for condition, marker in zip(CONDITIONS, "os^", strict=True):
            axes.plot(sizes, [float(row[condition]) for row in rows], marker + "-", label=condition)
        measure = rows[0]["measure"].replace("_f1", " F1")
        axes.set(title=path.stem, xscale="log", xlabel="training sentences", ylabel=f"{measure}, %")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        axes.legend(title="classes", loc="lower right")
    figure.savefig(picture, dpi=130)


if __name__ == "__main__":
    main()
