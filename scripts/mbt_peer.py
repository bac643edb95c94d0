"""MBT as the yardstick of several benchmarks: its input files, and its time to learn Brown."""

import json
import shutil
import sys
import time
from pathlib import Path

from measure import ROOT, Cost, measure, unpacked

MBT_IGTREE = "-O+vS K: -a1 U: -a1"

_SAVED = ROOT / "build" / "mbtg-on-brown.json"
_FRESH_MINUTES = 15  # about one `make bench`; a machine's speed drifts over longer times


def require_mbt() -> None:
    if not shutil.which("mbtg"):
        sys.exit("this benchmark needs MBT: apt-get install mbt")


def write_for_mbt(sentences: list[list[str]], path: Path) -> Path:
    path.write_text("".join("\n".join([*lines, "<utt>\n"]) for lines in sentences), "utf-8")
    return path


def ewt_xpos(conllu: Path) -> list[list[str]]:
    blocks = conllu.read_text("utf-8").strip().split("\n\n")
    tables = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    return [
        [f"{row[1].replace(' ', '_')} {row[4]}" for row in rows if row[0].isdecimal()]
        for rows in tables
    ]


def write_brown(folder: Path) -> Path:
    """Brown's training part as it is distributed. MBT's copy is `folder / "brown"`."""
    brown = unpacked("corpora/brown-train.txt.gz", folder)
    lines = filter(str.strip, brown.read_text("utf-8").split("\n"))
    sentences = [[" ".join(token.rsplit("/", 1)) for token in line.split()] for line in lines]
    write_for_mbt(sentences, folder / "brown")
    return brown


def time_mbtg(folder: Path) -> Cost:
    """The default `mbtg` on Brown. Benchmarks that follow one another share one measurement."""
    if _SAVED.exists() and (age := time.time() - _SAVED.stat().st_mtime) < 60 * _FRESH_MINUTES:
        print(f"mbtg's time on Brown was taken {age:.0f} s ago; delete {_SAVED.name} to retake it")
        return Cost(*json.loads(_SAVED.read_text("utf-8")))
    require_mbt()
    write_brown(folder)
    cost = measure(["mbtg", "-T", "brown"], 1, cwd=folder)
    _SAVED.parent.mkdir(exist_ok=True)
    _SAVED.write_text(json.dumps(cost), "utf-8")
    return cost
