"""Graphs, languages, word classes and `train --raw`, each beside its target or its peer.

python scripts/bench_discovery.py [whispers] [languages] [classes] [raw]
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from mbt_peer import time_mbtg
from measure import MBTAG, SHARED, measure, output_of, rows, unpacked
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import v_measure_score
from sklearn.metrics.cluster import contingency_matrix
from tabulate import tabulate

PEER = """
import sys, chinese_whispers, networkx
graph = networkx.read_weighted_edgelist(sys.argv[1], comments=None, delimiter="\\t")
chinese_whispers.chinese_whispers(graph, seed=0)
sys.stdout.writelines(f"{node}\\t{label}\\n" for node, label in graph.nodes(data="label"))
"""


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def show(table, *headers, decimals=3):
    print(tabulate(table, headers, "github", f".{decimals}f", ","), end="\n\n", flush=True)


def whispers(folder, raw):
    mix = rows(unpacked("discovery/langmix.tsv.gz", folder))
    seen = defaultdict(Counter)
    for language, sentence in mix:
        for word in sentence.split():
            seen[word][language] += 1
    words = write(folder / "words", (" ".join(filter(str.isalpha, s.split())) for _, s in mix))
    edges, found, table = folder / "edges", folder / "found", []
    for name, text in (("langmix", words), ("raw_en", raw)):
        output_of("graph", "build", text, "--format", "text", "-o", edges)
        graph, row, times = rows(edges), [], []
        for command, repeats in (
            ([*MBTAG, "graph", "cluster"], 3),
            ([sys.executable, "-c", PEER], 1),
        ):
            times.append(measure([*command, edges], repeats, stdout=found).seconds)
            clusters = dict(rows(found))
            if name == "langmix":
                languages = [seen[word].most_common(1)[0][0] for word in clusters]
                row.append(v_measure_score(languages, list(clusters.values())))
            else:
                inside = sum(float(w) for a, b, w in graph if clusters[a] == clusters[b])
                row.append(inside / sum(float(w) for _, _, w in graph))
        quality = "V-measure by language" if name == "langmix" else "weight inside clusters"
        table.append([name, len(graph), *times, times[1] / times[0], quality, *row])
    show(table, "graph", "edges", "seconds", "peer", "ratio (50)", "quality", "mbtag", "peer")


def separation(folder, mix, seed):
    """The number of languages, and F with the best one-to-one match."""
    text, model = write(folder / "mix", (sentence for _, sentence in mix)), folder / "model"
    output_of("discover", "languages", text, "--format", "text", "--seed", seed, "-o", model)
    tagged = output_of("tag", model, text, "--format", "text").split("\n")
    pairs = [(gold, line.rsplit("/", 1)[1]) for (gold, _), line in zip(mix, tagged, strict=False)]
    decided = [pair for pair in pairs if pair[1] != "_"]
    table = contingency_matrix(*zip(*decided, strict=True))
    correct = table[linear_sum_assignment(table, maximize=True)].sum()
    return table.shape[1], 2 * correct / (len(decided) + len(mix))


def languages(folder, raw):
    mix, by_language = rows(unpacked("discovery/langmix.tsv.gz", folder)), defaultdict(list)
    for row in mix:
        by_language[row[0]].append(row)
    english = [("en", line) for (line,) in rows(raw)[:19_000]]
    others = [row for name, own in by_language.items() if name != "en" for row in own[:167]]
    table = []
    for name, sample, n_seeds, target in (
        ("langmix", mix, 5, 0.995),
        ("100 of each", [row for own in by_language.values() for row in own[:100]], 5, 0.95),
        ("95% English, six others", english + others, 1, None),
        ("English alone", english, 1, None),
    ):
        counts, scores = zip(*(separation(folder, sample, s) for s in range(n_seeds)), strict=True)
        table.append([name, n_seeds, " ".join(map(str, counts)), min(scores), target])
    show(table, "mixture", "seeds", "languages found", "worst F", "target", decimals=4)


def classes(folder, raw):
    sentences = rows(unpacked("discovery/brackets_en.tsv.gz", folder))
    words, model = write(folder / "words", (row[1] for row in sentences)), folder / "model"
    pairs = [zip(row[1].split(), row[2].split(), strict=True) for row in sentences]
    gold = write(folder / "gold.tsv", ("".join(f"{w}\t{t}\n" for w, t in one) for one in pairs))
    discover = "discover", "pos", "--classes", 45, "-o", model
    cost = measure([*MBTAG, *discover, "--format", "text", raw, words], repeats=2)
    keys = "many_to_one", "one_to_one", "v_measure", "perplexity"

    def scores(gold):
        report = json.loads(output_of("eval", model, gold, "--json"))
        return [report[key] for key in keys]

    table = [["brackets_en (targets 0.76 and, for V, 0.70)", *scores(gold)]]
    tagging = measure([*MBTAG, "tag", model, raw], repeats=2)
    for name in ("en_ewt", "fr_sequoia", "tr_imst"):
        treebank = SHARED / f"corpora/{name}-train.conllu.gz"
        output_of(*discover, treebank)
        table.append([f"{name} UPOS, from its own words", *scores(treebank)])
    show(table, "45 classes", *keys)
    rate = round(len(raw.read_bytes().split()) / tagging.seconds)
    row = cost.seconds, cost.seconds / time_mbtg(folder).seconds, round(cost.megabytes), rate
    show([row], "induction, seconds", "/ mbtg on Brown (1)", "MB (2,000)", "tags, tokens/s")


def raw_text(folder, raw):
    train, model = unpacked("corpora/en_ewt-train.conllu.gz", folder), folder / "model"
    first = train.read_text(encoding="utf-8").split("\n\n")[:100]
    table = []
    for corpus in train, write(folder / "first-100.conllu", (f"{one}\n" for one in first)):
        row = []
        for options in (), ("--raw", raw):
            output_of("train", corpus, *options, "-o", model)
            report = output_of("eval", model, SHARED / "corpora/en_ewt-test.conllu.gz", "--json")
            row.append(100 * json.loads(report)["accuracy"])
        table.append([corpus.stem, *row, 100 * (row[1] - row[0]) / (100 - row[0])])
    headers = "EWT UPOS", "without", "with --raw (96.0 on all)", "% fewer errors (25 on 100)"
    show(table, *headers, decimals=2)


PARTS = {"whispers": whispers, "languages": languages, "classes": classes, "raw": raw_text}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        raw_en = unpacked("discovery/raw_en.txt.gz", Path(temporary))
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(temporary), raw_en)
