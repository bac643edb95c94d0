"""Precision and cost of `audit`, and `select` against random choice, through the command line.

The ranking of `audit` was fitted on other corpora than Brown. The settings of `select` were chosen
on development data with another seed.
"""

import json
import random
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from measure import MBTAG, ROOT, measure, output_of, unpacked
from tabulate import tabulate

SEEDS = (101, 102, 103)
START, STEP, ROUNDS = 2000, 4000, 2  # tokens annotated at random first, then in each round


def plant_errors(source, target, chance):
    """Give 1% of the tokens another tag, half drawn from the tag set and half from the tokens."""
    text = source.read_text(encoding="utf-8")
    sentences = [[t.rsplit("/", 1) for t in line.split()] for line in text.splitlines()]
    rows = [row for sentence in sentences if sentence for row in (*sentence, [])]
    tokens = [i for i, row in enumerate(rows) if row]
    tags = [rows[i][1] for i in tokens]
    pools, planted = (sorted(set(tags)), tags), set()
    for number, i in enumerate(chance.sample(tokens, len(tokens) // 100)):
        right = rows[i][1]
        while rows[i][1] == right:
            rows[i][1] = chance.choice(pools[number % 2])
        planted.add(i + 1)
    target.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return planted


def bench_audit(folder):
    corpus, found = folder / "noisy.tsv", folder / "audit.json"
    brown = unpacked("corpora/brown-train.txt.gz", folder)
    planted = plant_errors(brown, corpus, random.Random(SEEDS[0]))
    output_of("audit", ROOT / "data/train.conllu")  # so that no compiling is timed
    training = measure([*MBTAG, "train", corpus, "-o", folder / "brown.mbt"], 1)
    audit = measure([*MBTAG, "audit", corpus, "--top", 5000, "--json"], 1, stdout=found)
    hits = [row["line"] in planted for row in json.loads(found.read_bytes())]
    rows = [
        ("planted errors among the top 500", fmean(hits[:500]), "at least 0.90"),
        ("among the top 5,000", fmean(hits), ""),
        ("time, audit / train", audit.seconds / training.seconds, "at most 2"),
        ("CPU time, audit / train", audit.cpu_seconds / training.cpu_seconds, ""),
    ]
    heading = f"audit on Brown, {len(planted):,} errors"
    print(tabulate(rows, [heading, "measured", "target"], floatfmt=".3f"), end="\n\n")


def sentences_of(text):
    return [block + b"\n\n" for block in text.split(b"\n\n") if block.strip()]


def size_of(sentence):
    return sum(line.split(b"\t")[0].isdigit() for line in sentence.split(b"\n"))


def first(sentences, n_tokens):
    """The shortest run from the start that holds that many tokens."""
    totals = enumerate(accumulate(map(size_of, sentences)), 1)
    return sentences[: next(n for n, total in totals if total >= n_tokens)]


def bench_select(folder):
    everything = sentences_of(unpacked("corpora/en_ewt-train.conllu.gz", folder).read_bytes())
    test = unpacked("corpora/en_ewt-test.conllu.gz", folder)
    corpus, pool, model = (folder / name for name in ("done.conllu", "pool.conllu", "m.mbt"))

    def train(sentences):
        corpus.write_bytes(b"".join(sentences))
        output_of("train", corpus, "-o", model)

    def accuracy(sentences):
        train(sentences)
        return json.loads(output_of("eval", model, test, "--json"))["accuracy"]

    rows = []
    for seed in SEEDS:
        shuffled = random.Random(seed).sample(everything, len(everything))
        done = first(shuffled, START)
        for _ in range(ROUNDS):
            train(done)
            taken = set(done)
            pool.write_bytes(b"".join(s for s in everything if s not in taken))
            done += sentences_of(
                output_of("select", model, pool, "--tokens", STEP, "-o", "-").encode()
            )
        n_tokens, selected = sum(map(size_of, done)), accuracy(done)
        same, twice = (accuracy(first(shuffled, n * n_tokens)) for n in (1, 2))
        rows.append((seed, n_tokens, selected, same, (1 - selected) / (1 - same), twice))
    headings = [
        "select on EWT: seed",
        "tokens",
        "selected",
        "random",
        "errors",
        "random, 2x tokens",
    ]
    print(tabulate(rows, headings, floatfmt=".4f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        bench_audit(Path(name))
        bench_select(Path(name))
