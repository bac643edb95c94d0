"""`mbtag timbl` against TiMBL on hyphenation: whole-process time and memory, and equal output.

Each letter of a word is a case of seven letters, whose class says whether a hyphen precedes it.
"""

import filecmp
import shutil
import sys
import tempfile
from pathlib import Path

from measure import MBTAG, measure, unpacked

ROWS = ("-a1", "-a0", "-a0 -mM -k5 -dID", "-a4")
REACH = 3


def write_cases(split: str, folder: Path) -> None:
    words = unpacked(f"discovery/hyph_en_{split}.tsv.gz", folder).read_text("utf-8").splitlines()
    with (folder / split).open("w", encoding="utf-8") as file:
        for word, hyphenated in (line.split("\t") for line in words):
            padded = " ".join("_" * REACH + word + "_" * REACH)
            cuts = "".join("1" + "0" * (len(part) - 1) for part in hyphenated.split("-"))
            for i, cut in enumerate("0" + cuts[1:]):
                file.write(f"{padded[2 * i : 2 * (i + 2 * REACH) + 1]} {cut}\n")


def main() -> None:
    if not shutil.which("timbl"):
        sys.exit("this benchmark needs timbl on the PATH")
    print("options\tTiMBL s\tmbtag s\tspeed\tspeed by CPU time\tTiMBL MB\tmbtag MB\tmemory\toutput")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split in ("train", "test"):
            write_cases(split, folder)
        for options in ROWS:
            flags = ["-f", "train", "-t", "test", *options.split(), "-o"]
            theirs = measure(["timbl", *flags, "theirs"], 1, cwd=folder)
            ours = measure([*MBTAG, "timbl", *flags, "ours"], 3, cwd=folder)
            is_same = filecmp.cmp(folder / "theirs", folder / "ours", shallow=False)
            print(
                f"{options}\t{theirs.seconds:.2f}\t{ours.seconds:.2f}",
                f"{theirs.seconds / ours.seconds:.1f}x",
                f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}x",
                f"{theirs.megabytes:.0f}\t{ours.megabytes:.0f}",
                f"{ours.megabytes / theirs.megabytes:.2f}x\t{'same' if is_same else 'DIFFERENT'}",
                sep="\t",
                flush=True,
            )


if __name__ == "__main__":
    main()
