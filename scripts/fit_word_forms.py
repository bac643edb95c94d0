"""Fit the weights with which `discover paradigms` and `morphs` combine their evidence.

Each command writes its weights into the package. It also prints, for each language, the score of
weights that were fitted without that language, which is what a new language can expect.
"""

import gzip
import json
import sys
from collections import Counter, defaultdict

import click
import numpy as np
from bench_words import half
from measure import ROOT
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

sys.path.insert(0, str(ROOT))

from mbtag.base.symbols import Symbols
from mbtag.corpus.lists.counts import WordCounts
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery import morphs, paradigms
from mbtag.discovery.network import SmallNetwork
from mbtag.discovery.paradigms import induction
from mbtag.discovery.spelling import Runs
from mbtag.discovery.text import RawText
from mbtag.metrics.base_forms import pairwise_scores

TREEBANKS = ("fr_sequoia", "hu_szeged", "tr_imst", "en_ewt", "la_perseus")
FOR_PARADIGMS = {"n_units": 20, "penalty": 0.1}
FOR_MORPHS = {"n_units": 6, "penalty": 3.0}  # with only three languages, more would overfit
CASES = 16_000  # from each source, so that each counts the same


@click.group()
def main():
    pass


def fit(sources, n_units, penalty):
    """A network from sources that are pairs of measures and answers."""
    random = np.random.default_rng(0)
    drawn = [(x[some], y[some]) for x, y in sources for some in [random.choice(len(y), CASES)]]
    measures, answers = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
    mean, spread = measures.mean(axis=0), measures.std(axis=0)
    settings = {"alpha": penalty, "batch_size": 1000, "learning_rate_init": 0.02, "max_iter": 50}
    learner = MLPClassifier((n_units,), "tanh", random_state=0, **settings)
    learner.fit((measures - mean) / spread, answers)
    hidden = learner.coefs_[0] / spread[:, np.newaxis]
    return SmallNetwork(
        np.vstack([hidden, learner.intercepts_[0] - mean @ hidden]).astype(np.float32),
        np.append(learner.coefs_[1], learner.intercepts_[1]).astype(np.float32),
    )


def write(network, path):
    rows = [json.dumps(row) for row in network.hidden.astype(float).round(4).tolist()]
    output = json.dumps(network.output.astype(float).round(4).tolist())
    hidden = ",\n  ".join(rows)
    path.write_text(f'{{"hidden": [\n  {hidden}],\n "output": {output}}}\n', "utf-8")


def lines_of(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def with_lemmas(text, treebank):
    """The candidates of a text, and a number for each word's commonest lemma, or -1."""
    counts = defaultdict(Counter)
    for row in lines_of(treebank):
        if row[0].isdigit():
            counts[row[1].lower()][row[2].lower()] += 1
    found = induction.Candidates.of(RawText.read(read_batches([text], Request())), 0)
    lemmas = ["", *(max(counts[word], key=counts[word].get, default="") for word in found.words)]
    return found, np.unique(lemmas, return_inverse=True)[1][1:] - 1


@main.command("paradigms")
@click.argument("data")
def fit_paradigms(data):
    """Fit on the lemmas of the training files in DATA/corpora."""
    paths = {name: f"{data}/corpora/{name}-train.conllu.gz" for name in TREEBANKS}
    texts = {name: with_lemmas(path, path) for name, path in paths.items()}
    # The weights must hold for a large text too.
    texts["en_raw"] = with_lemmas(f"{data}/discovery/raw_en.txt.gz", paths["en_ewt"])
    sources = {}
    for name, (found, lemmas) in texts.items():
        first, second = lemmas[found.pairs.first], lemmas[found.pairs.second]
        known = (first >= 0) & (second >= 0)
        sources[name] = found.measures[known], (first == second)[known]
    network = fit(sources.values(), **FOR_PARADIGMS)
    write(network, induction.WEIGHTS)
    for name, (found, lemmas) in texts.items():
        without = fit([one for key, one in sources.items() if key[:2] != name[:2]], **FOR_PARADIGMS)
        for weights, title in (network, "with"), (without, "without"):
            for threshold in (paradigms.THRESHOLD, 0.65):
                heads = found.heads(weights, threshold)[lemmas >= 0]
                scores = pairwise_scores(lemmas[lemmas >= 0], heads)
                figures = (f"{key} {value:.2f}" for key, value in scores.items())
                print(name, title, threshold, len(set(heads)), "groups", *figures, flush=True)


@main.command("morphs")
@click.argument("data")
def fit_morphs(data):
    """Fit on the tuning halves of the gold sets in DATA/discovery."""
    sources, models = {}, {}
    for name in ("hu", "en", "cs"):
        counts = lines_of(f"{data}/discovery/freq_{name}.tsv.gz")
        models[name] = model = morphs.discover(WordCounts.of((w, float(n)) for w, n in counts))
        gold = [
            row[1].replace("+", " ").split()
            for row in lines_of(f"{data}/discovery/morph_{name}.tsv.gz")
        ]
        gold = [one for one in gold if "".join(one).isalpha() and half("".join(one)) == 0]
        runs = Runs.of(Symbols.of(map("".join, gold)))
        cuts, scores = model._scored(runs)
        ends = np.cumsum([len(morph) for one in gold for morph in one])
        sources[name] = model._evidence(runs, cuts, scores), np.isin(cuts.at, ends)
    network = fit(sources.values(), **FOR_MORPHS)
    write(network, morphs.WEIGHTS)
    for name, (measures, answers) in sources.items():
        without = fit([one for key, one in sources.items() if key != name], **FOR_MORPHS)
        for weights, title in (network, "with"), (without, "without"):
            made = (
                weights.probabilities(measures) >= morphs.with_network(models[name], weights).likely
            )
            print(name, title, f"boundary F {f1_score(answers, made):.3f}", flush=True)


if __name__ == "__main__":
    main()
