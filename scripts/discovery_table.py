"""Score the models that `make discovery` has left in a folder, and print the tables.

Each gold set is halved by a hash. Settings were chosen on the first half, never on the second.
"""

import json
import sys
from pathlib import Path

import numpy as np
from bench_words import HALVES, boundary_f, filtered_average_precision, half
from measure import output_of, rows
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tabulate import tabulate

from mbtag.base.arrays import offsets_of
from mbtag.base.symbols import Column
from mbtag.metrics.induced import score_brackets

UNSCORED_TAGS = {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "#", "$"}
SOURCES = {"own": "its own text", "both": "its own text and raw_en", "raw": "raw_en"}


def labels_of(model, sentences):
    """For each sentence, given as a string, the labels of its tokens."""
    text = "".join(sentence.replace(" ", "\n") + "\n\n" for sentence in sentences)
    output = output_of("annotate", model, "--format", "columns", "--to", "jsonl", text=text)
    return [list(json.loads(line).values())[1] for line in output.splitlines()]


def by_half(score, items, key):
    return [score([item for item in items if half(key(item)) in halves]) for halves in HALVES]


def by_target(items):
    """Items that begin with a row of senses_en, grouped by its target."""
    targets = sorted({row[0] for row, *_ in items})
    return [[item for item in items if item[0][0] == target] for target in targets]


def brackets(model, gold):
    def f1(some):
        scored = np.array([tag not in UNSCORED_TAGS for row, _ in some for tag in row[2].split()])
        starts = offsets_of([int(row[0]) for row, _ in some])
        spans = [
            [start + int(end) for end in span.split("-")]
            for (row, _), start in zip(some, starts, strict=False)
            for span in row[3].split()
        ]
        found = Column.of(label for _, labels in some for label in labels)
        offsets = offsets_of([len(labels) for _, labels in some])
        return score_brackets(np.array(spans).T, found, offsets, scored)["f1"]

    items = list(zip(gold, labels_of(model, [row[1] for row in gold]), strict=True))
    return by_half(f1, items, lambda item: item[0][1])


def accuracy_rows(folder):
    files = (folder / name for name in ("phrases-raw.mbt", "raw_en.txt", "mwe_en.tsv"))
    yield "phrases", "raw_en", "filtered AP", *filtered_average_precision(*files), 0.43
    for kind, language, name, target in (
        ("compounds", "nl", "compounds", 0.76),
        ("morphs", "en", "morph", 0.68),
        ("morphs", "cs", "morph", 0.66),
    ):
        scores = boundary_f(folder / f"{kind}-{language}.mbt", folder / f"{name}_{language}.tsv")
        yield kind, f"freq_{language}", "boundary F", *scores, target
    gold = rows(folder / "brackets_en.tsv")
    short = [row for row in gold if int(row[0]) <= 10]
    for name, source in SOURCES.items():
        scores = brackets(folder / f"brackets-{name}.mbt", short)
        yield "brackets", source, "F1, up to ten words", *scores, 0.73
    yield "brackets", "raw_en", "F1, any length", *brackets(folder / "brackets-raw.mbt", gold), None


def features_of(row, tags):
    """The words of the context, and the words and any tags at the five places around the target."""
    words, at = row[3].split(), int(row[2])
    places = range(max(at - 2, 0), min(at + 3, len(words)))
    near_tags = [f"tag {i - at} {tags[i]}" for i in places] if tags else []
    return [*words, *(f"word {i - at} {words[i]}" for i in places), *near_tags]


def task_rows(folder):
    """Supervised disambiguation by a linear SVM, in five folds, with each source of tags."""
    gold = rows(folder / "senses_en.tsv")
    learner = make_pipeline(TfidfVectorizer(analyzer=list, binary=True), LinearSVC(random_state=0))
    for name, model in (("none", None), ("induced", "pos.mbt"), ("supervised", "supervised.mbt")):
        tags = labels_of(folder / model, [row[3] for row in gold]) if model else [None] * len(gold)
        scores = {}
        for group in by_target(list(zip(gold, tags, strict=True))):
            cases, answers = [features_of(*item) for item in group], [row[1] for row, _ in group]
            folds = PredefinedSplit(np.arange(len(group)) % 5)
            scores[group[0][0][0]] = cross_val_score(learner, cases, answers, cv=folds).mean()
        yield {"parts of speech": name, **scores, "mean": np.mean(list(scores.values()))}


def main(folder):
    headers = ["kind", "learnt from", "measure", "tuning half", "other half", "all", "target"]
    print(tabulate(accuracy_rows(folder), headers, "github", floatfmt=".3f"), end="\n\n")
    print("Accuracy of supervised sense disambiguation:\n")
    print(tabulate(task_rows(folder), "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
