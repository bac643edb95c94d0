"""The mbt and frog recipes, and the mbtg and mbt commands, against MBT with the same settings."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mbt_peer import MBT_IGTREE, ewt_xpos, require_mbt, time_mbtg, write_brown, write_for_mbt
from measure import MBTAG, measure, unpacked
from tabulate import tabulate

FROG = ["-pdddwfWawa", "-PchnppdddwFawasss", "-n1", "-M500"]
FROG += ["-O+vS -G0 +D K: -w1 -a1 U: -a0 -w1 -mM -k9 -dIL"]
# recipe: mbtg's flags, the sentences that MBT tags to save time, our runs, and the target
SET_UPS = {
    "igtree": ([MBT_IGTREE], 12_000, 3, 50),
    "mbt": ([], 2_000, 1, 20),
    "frog": (FROG, 800, 1, 20),
}


def peer_rate(folder: Path, sentences: list[list[str]], flags: list[str]) -> float:
    """MBT's tokens per second, without its start-up, which a whole text would hide."""
    measure(["mbtg", "-T", "ewt", "-s", "theirs", *flags], 1, cwd=folder)
    parts = (write_for_mbt(sentences[:n], folder / f"part{n}") for n in (len(sentences), 1))
    whole, start = (measure(["mbt", "-s", "theirs", "-t", part], 1, cwd=folder) for part in parts)
    return sum(map(len, sentences)) / (whole.seconds - start.seconds)


def tagging(folder: Path) -> list[list[str]]:
    conllu = unpacked("corpora/en_ewt-train.conllu.gz", folder)
    text = unpacked("discovery/raw_en.txt.gz", folder)
    sentences = [line.split() for line in text.read_text("utf-8").split("\n")]
    n_tokens, model, rows = sum(map(len, sentences)), folder / "ewt.mbt", []
    write_for_mbt(ewt_xpos(conllu), folder / "ewt")
    (folder / "one").write_text("The owl sleeps .\n", "utf-8")
    for recipe, (flags, n_sentences, runs, target) in SET_UPS.items():
        theirs = peer_rate(folder, sentences[:n_sentences], flags)
        measure([*MBTAG, "train", conllu, "--column", "xpos", "--recipe", recipe, "-o", model], 1)
        commands = {f"tag, --recipe {recipe}": [*MBTAG, "tag", model]}
        if recipe == "igtree":  # the quickest tagger shows most of what translating costs
            measure([*MBTAG, "mbtg", "-T", "ewt", "-s", "ours", *flags], 1, cwd=folder)
            commands["mbt, two IGTrees"] = [*MBTAG, "mbt", "-s", "ours", "-e", "NL", "-t"]
        for name, command in commands.items():
            measure([*command, "one"], 1, cwd=folder)  # compiles
            cost = measure([*command, text], runs, cwd=folder)
            rate = n_tokens / cost.seconds
            speeds = [f"{theirs:,.0f} tokens/s", f"{rate:,.0f} tokens/s", f"{rate / theirs:.0f}"]
            rows.append([name, *speeds, f">= {target}", f"{cost.megabytes:.0f}"])
    return rows


def training(folder: Path) -> list[list[str]]:
    brown = write_brown(folder)
    theirs = time_mbtg(folder).seconds
    commands = {
        "train on Brown, --recipe mbt": ["train", brown, "--recipe", "mbt", "-o", "brown.mbt"],
        "mbtg on Brown": ["mbtg", "-T", "brown"],
    }
    rows = []
    for name, command in commands.items():
        cost = measure([*MBTAG, *command], cwd=folder)
        times = [f"{theirs:.2f} s", f"{cost.seconds:.2f} s", f"{theirs / cost.seconds:.1f}"]
        rows.append([name, *times, ">= 10", f"{cost.megabytes:.0f}"])
    return rows


def main() -> None:
    require_mbt()
    with TemporaryDirectory() as folder:
        rows = tagging(Path(folder)) + training(Path(folder))
    print(tabulate(rows, ["", "MBT", "mbtag", "times as fast", "target", "MB"]))
    counts = ", ".join(f"{n:,} for {recipe}" for recipe, (_, n, *_) in SET_UPS.items())
    print(f"MBT's rate is taken without its start-up, on the first sentences: {counts}.")


if __name__ == "__main__":
    main()
