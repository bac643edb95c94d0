"""Word lists, lemmas and treebank models: accuracy, and speed against Pyphen and TiMBL."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from measure import MBTAG, Cost, measure, unpacked
from tabulate import tabulate

PYPHEN = """
import sys, pyphen
hyphenate = pyphen.Pyphen(lang="en_US", left=1, right=1).inserted
sys.stdout.writelines(f"{word}\\t{hyphenate(word)}\\n" for word in sys.stdin.read().split())
"""


def scores(model: Path, gold: str) -> dict[str, Any]:
    folder = model.parent
    command = [*MBTAG, "eval", model, unpacked(gold, folder), "--json"]
    measure(command, 1, stdout=folder / "scores")
    return json.loads((folder / "scores").read_text("utf-8"))


def against(cost: Cost, peer: Cost, name: str) -> str:
    wall, cpu = peer.seconds / cost.seconds, peer.cpu_seconds / cost.cpu_seconds
    return f"{cost.seconds:.2f} s, {wall:.1f} x as fast as {name} ({cpu:.1f} x in CPU time)"


def write_windows(answers: Sequence[str], path: Path) -> Path:
    """TiMBL's cases: seven letters, and whether a cut follows the middle one."""
    with path.open("w", encoding="utf-8") as file:
        for answer in answers:
            padded = f"___{answer.replace('-', '')}___"
            cuts = "1".join("0" * (len(piece) - 1) for piece in answer.split("-")) + "0"
            file.writelines(f"{' '.join(padded[i : i + 7])} {cut}\n" for i, cut in enumerate(cuts))
    return path


def hyphenation(folder: Path) -> list[list[str]]:
    source, model = unpacked("discovery/hyph_en_train.tsv.gz", folder), folder / "hyph.mbt"
    words, answers = zip(*map(str.split, source.read_text("utf-8").splitlines()), strict=True)
    training = measure([*MBTAG, "train", source, "--format", "letters", "-o", model], 2)
    cases = write_windows(answers, folder / "cases")
    one_word = write_windows(answers[:1], folder / "test")  # TiMBL wants something to test
    timbl = measure(["timbl", "-a0", "-f", cases, "-t", one_word], 2)
    (folder / "words").write_text("\n".join(words) + "\n", "utf-8")
    tagging = measure([*MBTAG, "tag", model], stdin=folder / "words")
    pyphen = measure([sys.executable, "-c", PYPHEN], 2, stdin=folder / "words")
    found = scores(model, "discovery/hyph_en_test.tsv.gz")
    return [
        ["hyph_en, whole words", f"{found['word_accuracy']:.2%}", ">= 88%"],
        ["hyph_en, boundary F", f"{found['boundary_f1']:.2%}", ""],
        [f"hyphenate {len(words):,} words", against(tagging, pyphen, "Pyphen"), ">= 2 x"],
        ["train on them", against(training, timbl, "timbl -a0"), ">= 1 x"],
        ["", f"{training.megabytes:.0f} MB, for a model of {model.stat().st_size >> 20} MB", ""],
    ]


def nettalk(folder: Path) -> list[list[str]]:
    source, model = unpacked("discovery/nettalk_train.tsv.gz", folder), folder / "nettalk.mbt"
    rows = []
    for name, column, target in (("phonemes", 2, ">= 92.5%"), ("stress", 3, ">= 90%")):
        measure([*MBTAG, "train", source, "--column", column, "-o", model], 1)
        found = scores(model, "discovery/nettalk_test.tsv.gz")
        figures = "{letter_accuracy:.2%} of letters, {word_accuracy:.2%} of words".format(**found)
        rows.append([f"nettalk, {name}", figures, target])
    return rows


def treebanks(folder: Path) -> list[list[str]]:
    model, rows = folder / "treebank.mbt", []
    for corpus, columns, target in (
        ("en_ewt", "lemma", ">= 96.5%"),
        ("en_ewt", "upos,xpos,feats,lemma", ""),
        ("tr_imst", "upos,xpos,feats,lemma", ""),
    ):
        source = unpacked(f"corpora/{corpus}-train.conllu.gz", folder)
        measure([*MBTAG, "train", source, "--column", columns, "-o", model], 1)
        found = scores(model, f"corpora/{corpus}-test.conllu.gz")["ud_scores"]
        figures = ", ".join(f"{name} {value:.2%}" for name, value in found.items())
        rows.append([f"{corpus}, {columns}", figures, target])
    return rows


def main() -> None:
    if not shutil.which("timbl"):
        sys.exit("this benchmark needs TiMBL: apt-get install timbl")
    with TemporaryDirectory() as folder:
        rows = [row for part in (hyphenation, nettalk, treebanks) for row in part(Path(folder))]
    print(tabulate(rows, ["task", "measured", "target"]))


if __name__ == "__main__":
    main()
