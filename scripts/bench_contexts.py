"""Speed of `discover senses`, `classes` and `brackets`, and of `annotate`, on raw_en.

Their accuracy is measured by `make discovery`.
"""

import tempfile
from pathlib import Path

from bench_words import speed
from measure import MBTAG, ROOT, measure, output_of, unpacked
from tabulate import tabulate

KINDS = ("senses", "classes", "brackets")


def annotating(folder, raw):
    models, n_tokens, table = [folder / kind for kind in KINDS], len(raw.read_bytes().split()), []
    for form in ("columns", "jsonl", "xml"):
        output_of("annotate", *models, ROOT / "data/sample.txt", "--to", form)  # compiles
        cost = measure([*MBTAG, "annotate", *models, raw, "--to", form], repeats=1)
        table.append([form, cost.seconds, round(n_tokens / cost.seconds), round(cost.megabytes)])
    headers = ["annotate with all three, as", "seconds", "tokens/s", "MB"]
    print(tabulate(table, headers, "github", floatfmt=".2f", intfmt=","))


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        raw = unpacked("discovery/raw_en.txt.gz", folder)
        for kind in KINDS:  # compiles
            output_of("discover", kind, ROOT / "data/train.conllu", "-o", folder / kind)
        speed(folder, raw, [(kind, raw) for kind in KINDS])
        annotating(folder, raw)


if __name__ == "__main__":
    main()
