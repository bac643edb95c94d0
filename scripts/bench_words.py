"""Accuracy and speed of `discover morphs`, `compounds` and `phrases`, through the command line.

Each gold set is halved by a hash. Settings were chosen on the first half, never on the second.
"""

import json
import shutil
import sys
import tempfile
import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path

from mbt_peer import time_mbtg
from measure import MBTAG, ROOT, measure, output_of, rows, unpacked
from sklearn.metrics import average_precision_score
from tabulate import tabulate

sys.path.insert(0, str(ROOT))

from mbtag.metrics.boundaries import score_boundaries

CUTTERS = (
    ("morphs", "freq_en", "morph_en", 0.68),
    ("morphs", "freq_cs", "morph_cs", 0.66),
    ("morphs", "freq_hu", "morph_hu", 0.70),
    ("compounds", "freq_nl", "compounds_nl", 0.76),
)
HALVES = ((0,), (1,), (0, 1))
MORFESSOR_WORDS = 8_000  # it takes minutes on the whole list


def half(text):
    # The lowest bit is taken: mwe_en holds only the expressions for which it is 0.
    return zlib.crc32(text.encode()) >> 1 & 1


def boundary_f(model, gold):
    answers = [row[1].replace("+", " ").split() for row in rows(gold)]
    words = "".join("".join(answer) + "\n" for answer in answers)
    tagged = output_of("tag", model, "--format", "columns", text=words)
    pairs = list(zip(answers, (word.split("+") for word in tagged.split()[1::2]), strict=True))
    return [
        score_boundaries(
            *zip(*(p for p in pairs if half("".join(p[0])) in halves), strict=True)
        ).summary()["boundary_f1"]
        for halves in HALVES
    ]


def filtered_average_precision(model, raw, gold):
    """Over alphabetic pairs seen five times that have none of the 100 commonest tokens."""
    sentences = [line.split() for line in raw.read_text(encoding="utf-8").lower().split("\n")]
    words = Counter(word for sentence in sentences for word in sentence)
    allowed = {word for word, _ in words.most_common()[100:] if word.isalpha()}
    pairs = Counter(pair for sentence in sentences for pair in pairwise(sentence))
    frequent = [" ".join(pair) for pair, n in pairs.items() if n >= 5 and allowed.issuperset(pair)]
    candidates = [pair for pair in frequent if zlib.crc32(pair.encode()) % 2 == 0]
    ranking = json.loads(output_of("inspect", model, "--json"))["phrases"]
    scores = {row["phrase"]: row["score"] for row in ranking}
    expressions = {row[0] for row in rows(gold)}
    return [
        average_precision_score([p in expressions for p in some], [scores.get(p, 0) for p in some])
        for some in ([pair for pair in candidates if half(pair) in halves] for halves in HALVES)
    ]


def accuracy(folder, raw):
    table, model = [], folder / "model"
    for kind, counts, gold, target in CUTTERS:
        listed = unpacked(f"discovery/{counts}.tsv.gz", folder)
        output_of("discover", kind, "--counts", listed, "-o", model)
        scores = boundary_f(model, unpacked(f"discovery/{gold}.tsv.gz", folder))
        table.append([kind, f"boundary F, {gold}", *scores, target])
    output_of("discover", "phrases", raw, "-o", model)
    scores = filtered_average_precision(model, raw, unpacked("discovery/mwe_en.tsv.gz", folder))
    table.append(["phrases", "filtered AP, mwe_en", *scores, 0.43])
    headers = ["kind", "measure", "tuning half", "other half", "all", "target"]
    print(tabulate(table, headers, "github", floatfmt=".3f"), end="\n\n", flush=True)


def speed(folder, raw, jobs):
    """A job is a kind and what it learns from. Its model is left as `folder / kind`."""
    mbtg = time_mbtg(folder)
    tagger, treebank = folder / "tagger", unpacked("corpora/en_ewt-train.conllu.gz", folder)
    output_of("train", treebank, "--column", "xpos", "-o", tagger)
    tagging = measure([*MBTAG, "tag", tagger, raw], repeats=2)
    n_tokens, table = len(raw.read_bytes().split()), []
    for kind, *source in jobs:
        model = folder / kind
        learning = measure([*MBTAG, "discover", kind, *source, "-o", model], repeats=1)
        applying = measure([*MBTAG, "tag", model, raw], repeats=1)
        costs = learning.seconds, learning.seconds / mbtg.seconds, round(learning.megabytes)
        rates = round(n_tokens / applying.seconds), tagging.seconds / applying.seconds
        table.append([kind, source[-1].stem, *costs, *rates])
    headers = ["kind", "from", "seconds", "/ mbtg (3 at most)", "MB", "tags raw_en, tokens/s"]
    headers.append("/ default tagger (0.1 at least)")
    print(tabulate(table, headers, "github", floatfmt=".2f", intfmt=","), end="\n\n", flush=True)


def against_morfessor(folder):
    morfessor = shutil.which("morfessor-train", path=Path(sys.executable).parent)
    if not morfessor:
        sys.exit("this benchmark needs Morfessor: pip install 'mbtag[bench]'")
    entries = rows(folder / "freq_en.tsv")[:MORFESSOR_WORDS]
    counts, types = folder / "counts.tsv", folder / "types.txt"
    counts.write_text("".join(f"{word}\t{n}\n" for word, n in entries), encoding="utf-8")
    types.write_text("".join(f"{word}\n" for word, _ in entries), encoding="utf-8")
    ours = measure([*MBTAG, "discover", "morphs", "--counts", counts, "-o", folder / "model"])
    options = ["--encoding", "utf-8", "--randseed", 1, "-s", folder / "morfessor"]
    peer = measure([morfessor, *options, "--traindata-list", types], repeats=1)
    print(
        f"morphs on {len(entries):,} words: {ours.seconds:.2f} s, Morfessor {peer.seconds:.1f} s, "
        f"{peer.seconds / ours.seconds:.0f} times as fast (10 at least); "
        "on so short a list, start-up is much of our time"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        raw = unpacked("discovery/raw_en.txt.gz", folder)
        accuracy(folder, raw)
        jobs = (
            ("morphs", raw),
            ("morphs", "--counts", folder / "freq_cs.tsv"),
            ("compounds", raw),
            ("compounds", "--counts", folder / "freq_nl.tsv"),
            ("phrases", raw),
        )
        speed(folder, raw, jobs)
        against_morfessor(folder)


if __name__ == "__main__":
    main()
