"""The paper's tagger against MBT: tagging rate by format, training, start-up and memory."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mbt_peer import MBT_IGTREE, ewt_xpos, require_mbt, write_brown, write_for_mbt
from measure import MBTAG, measure, unpacked
from tabulate import tabulate

PEER_SENTENCES = 15_000  # MBT tags only these, to save time; its start-up is negligible


def tagging(folder: Path) -> list[list[str]]:
    conllu = unpacked("corpora/en_ewt-train.conllu.gz", folder)
    text = unpacked("discovery/raw_en.txt.gz", folder)
    sentences = [line.split() for line in text.read_text("utf-8").split("\n")]
    n_tokens, model = sum(map(len, sentences)), folder / "ewt.mbt"
    measure([*MBTAG, "train", conllu, "--column", "xpos", "--recipe", "igtree", "-o", model], 1)
    write_for_mbt(ewt_xpos(conllu), folder / "ewt")
    measure(["mbtg", "-T", "ewt", MBT_IGTREE], 1, cwd=folder)
    part = write_for_mbt(sentences[:PEER_SENTENCES], folder / "part")
    peer = measure(["mbt", "-s", "ewt.settings", "-t", part], 1, cwd=folder)
    peer_rate = sum(map(len, sentences[:PEER_SENTENCES])) / peer.seconds

    tag = [*MBTAG, "tag", model]
    cost = measure([*tag, text], 5)
    rate = n_tokens / cost.seconds
    rows = [["tag raw_en", f"{rate:,.0f} tokens/s", f"{rate / peer_rate:.0f} x mbt", ">= 50"]]
    columns = write_for_mbt(sentences, folder / "raw.tsv")
    conllu.write_bytes(conllu.read_bytes() * 2)  # about as large as the text
    for name, path in (("columns", columns), ("CoNLL-U", conllu)):
        seconds = measure([*tag, path], 5).seconds
        ratio = seconds / path.stat().st_size / (cost.seconds / text.stat().st_size)
        rows.append([f"tag {name}", f"{seconds:.2f} s", f"{ratio:.2f} x text per byte", "<= 1"])
    piped = measure(["sh", "-c", 'cat | "$@"', "sh", *tag], stdin=text).seconds
    rows.append(["tag a pipe", f"{piped:.2f} s", f"{piped / cost.seconds:.2f} x a file", ""])
    peak = measure([*tag, *[text] * 10], 1).megabytes
    rows.append(["tag raw_en ten times", f"{peak:.0f} MB", "", "< 250 MB"])
    (folder / "one").write_text("The owl sleeps .\n", "utf-8")
    start = measure([*tag, folder / "one"], 15).seconds
    floor = measure([sys.executable, "-c", "import numpy"], 15).seconds
    return [*rows, ["tag one sentence", f"{start:.3f} s", f"{start / floor:.2f} x numpy", "<= 2.5"]]


def training(folder: Path) -> list[list[str]]:
    brown = write_brown(folder)
    peer = measure(["mbtg", "-T", "brown", MBT_IGTREE], 1, cwd=folder)
    cost = measure([*MBTAG, "train", brown, "--recipe", "igtree", "-o", folder / "brown.mbt"])
    speed = f"{peer.seconds / cost.seconds:.1f} x as fast as mbtg"
    return [
        ["train on Brown", f"{cost.seconds:.2f} s", speed, ">= 10"],
        ["train on Brown", f"{cost.megabytes:.0f} MB", "", "< 400 MB"],
    ]


def main() -> None:
    require_mbt()
    with TemporaryDirectory() as folder:
        rows = tagging(Path(folder)) + training(Path(folder))
    print(tabulate(rows, ["recipe igtree", "measured", "ratio", "target"]))
    print(f"MBT's rate is taken on the first {PEER_SENTENCES:,} sentences.")


if __name__ == "__main__":
    main()
