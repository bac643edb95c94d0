"""The default tagger beside MBT, CRFsuite and NLTK: accuracy, speed, training and start-up.

python scripts/bench_forest.py [accuracy] [speed]

The peers take a quarter of an hour to train, so their models stay in build/peers. CRFsuite and
NLTK are not run on the two largest tag sets, where they take hours. `speed` follows `accuracy`,
and draws build/accuracy-speed.svg.
"""

import json
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from measure import MBTAG, ROOT, SHARED, measure, unpacked
from peers import read
from tabulate import tabulate

from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Field, Request

BUILD = ROOT / "build" / "peers"
PEERS = (sys.executable, Path(__file__).with_name("peers.py"))
PEER_SENTENCES = 8000  # the peers tag only these of raw_en, to save time


class Task(NamedTuple):
    corpus: str
    column: str
    feature: str | None = None
    peers: tuple[str, ...] = ("mbt", "nltk", "crf")

    def source(self, split: str) -> Path:
        (path,) = SHARED.glob(f"corpora/{self.corpus}-{split}.*.gz")
        return path

    def file(self, name: str) -> Path:
        return BUILD / f"{self.corpus}.{self.column}.{name}"


EWT = Task("en_ewt", "xpos")
TURKISH = Task("tr_imst", "upos+feats", peers=("mbt",))
BROWN = Task("brown", "2", peers=("mbt",))
TASKS = [
    Task("en_ewt", "upos"),
    EWT,
    Task("fr_sequoia", "upos"),
    Task("hu_szeged", "upos"),
    Task("vi_vtb", "upos"),
    TURKISH,
    Task("conll2000", "2"),
    BROWN,
    Task("conll2000", "3", "2", ("chunk-crf",)),
    Task("conll2002_nl", "3", "2", ("chunk-crf",)),
]


def write_for_peers(sentences: list[list[list[str]]], stem: str) -> None:
    """As STEM.tsv, and as STEM.utt for MBT, which cannot have a space in a word."""
    lines = [["\t".join(token) for token in sentence] for sentence in sentences]
    Path(f"{stem}.tsv").write_text("".join("\n".join(one) + "\n\n" for one in lines), "utf-8")
    marked = "".join("\n".join(one) + "\n<utt>\n" for one in lines)
    Path(f"{stem}.utt").write_text(marked.replace(" ", "_"), "utf-8")


def convert(task: Task, split: str) -> None:
    names = [name for name in (task.feature, task.column) if name]
    request = Request(labels=tuple(map(Field.named, names)))
    text = read_corpus([task.source(split)], request).sentences
    columns = [text.words.tolist(), *(text.columns[name].tolist() for name in names)]
    write_for_peers(text.split(list(zip(*columns, strict=True))), str(task.file(split)))


def train_command(task: Task) -> list[object]:
    options = ["--column", task.column, *(["--features", task.feature] if task.feature else [])]
    return [*MBTAG, "train", task.source("train"), *options, "-o", task.file("mbt")]


def evaluate(*arguments: object) -> float:
    """Span F1 for chunk tags, or else accuracy, in percent."""
    measure([*MBTAG, "eval", *arguments, "--json"], 1, stdout=BUILD / "report")
    report = json.loads((BUILD / "report").read_text("utf-8"))
    return 100 * (report.get("span_f1") or report["accuracy"])


def peer_score(task: Task, peer: str) -> float:
    model, output, gold = task.file(peer + "-model"), BUILD / "output", task.file("test.tsv")
    if peer == "mbt":
        if not model.exists():
            measure(["mbtg", "-T", task.file("train.utt").name, "-s", model.name], 1, cwd=BUILD)
        measure(["mbt", "-s", model.name, "-T", task.file("test.utt")], 1, None, output, BUILD)
    else:
        if not model.exists():
            measure([*PEERS, peer, "train", task.file("train.tsv"), model], 1)
        measure([*PEERS, peer, "tag", model, gold], 1, stdout=output)
    lines = output.read_text("utf-8").split("\n")
    tags = iter(line.split("\t")[-1] for line in lines if line not in ("", "<utt>"))
    write_for_peers([[[t[0], next(tags)] for t in one] for one in read(gold)], str(output))
    return evaluate("--tagged", f"{output}.tsv", gold, "--format", "columns")


def accuracy() -> None:
    rows = []
    for task in TASKS:
        convert(task, "train")
        convert(task, "test")
        measure(train_command(task), 1)
        scores = {peer.removeprefix("chunk-"): peer_score(task, peer) for peer in task.peers}
        scores["mbtag"] = evaluate(task.file("mbt"), task.source("test"))
        rows.append({"corpus": task.corpus, "column": task.column, **scores})
    print(tabulate(rows, "keys", floatfmt=".2f"))
    for peer, aim in (("mbt", 0.48), ("crf", 0.77)):
        tagging = [row for row in rows if peer in row and "mbt" in row]
        ratio = statistics.mean((100 - row["mbtag"]) / (100 - row[peer]) for row in tagging)
        print(f"errors against {peer} on {len(tagging)} tagging rows: {ratio:.3f} (aim: {aim})")
    (BUILD / "ewt.json").write_text(json.dumps(rows[TASKS.index(EWT)]), "utf-8")


def tagging_speed() -> list[list[str]]:
    text = unpacked("discovery/raw_en.txt.gz", BUILD)
    sentences = [line.split() for line in text.read_text("utf-8").split("\n")]
    n_tokens, part = sum(map(len, sentences)), sentences[:PEER_SENTENCES]
    write_for_peers([[[word, "?"] for word in one] for one in part], str(BUILD / "part"))
    commands = {
        "mbt": ["mbt", "-s", EWT.file("mbt-model").name, "-T", "part.utt"],
        **{
            peer: [*PEERS, peer, "tag", EWT.file(f"{peer}-model"), "part.tsv"]
            for peer in EWT.peers[1:]
        },
    }
    n_part = sum(map(len, part))
    rates = {name: n_part / measure(one, 2, cwd=BUILD).seconds for name, one in commands.items()}
    costs = {
        task: measure([*MBTAG, "tag", task.file("mbt"), text]) for task in (EWT, BROWN, TURKISH)
    }
    rates["mbtag"] = n_tokens / costs[EWT].seconds
    plot(rates, json.loads((BUILD / "ewt.json").read_text("utf-8")))
    rows = [
        [f"{name} tags raw_en", f"{rate:,.0f} tokens/s", f"{rate / rates['mbt']:.1f} x mbt", ""]
        for name, rate in rates.items()
    ]
    rows[-1][-1] = ">= 150"
    rows.append(["its memory", f"{costs[EWT].megabytes:.0f} MB", "", "< 250 MB"])
    for task in (BROWN, TURKISH):
        seconds = costs[task].seconds
        ratio = f"{costs[EWT].seconds / seconds:.2f} x EWT's rate"
        rows.append(
            [f"with {task.corpus}", f"{n_tokens / seconds:,.0f} tokens/s", ratio, ">= 0.33"]
        )
    (BUILD / "one").write_text("The owl sleeps .\n", "utf-8")
    start = measure([*MBTAG, "tag", EWT.file("mbt"), BUILD / "one"], 15).seconds
    floor = measure([sys.executable, "-c", "import numpy"], 15).seconds
    rows.append(["one sentence", f"{start:.3f} s", f"{start / floor:.2f} x numpy", "<= 2.5"])
    write_for_peers([[["owl", "?"]]], str(BUILD / "one"))
    peer_start = measure([*commands["mbt"][:-1], "one.utt"], 15, cwd=BUILD).seconds
    rows.append(["one sentence by mbt", f"{peer_start:.3f} s", "", ""])
    rows.append(["first train and tag", f"{first_run():.0f} s", "", "< 30 s"])
    return [*rows, ["EWT model", f"{EWT.file('mbt').stat().st_size / 1e6:.1f} MB", "", "< 8 MB"]]


def first_run() -> float:
    """The seconds to train on the sample and tag it, with no kernel compiled yet."""
    with TemporaryDirectory() as folder:
        fresh, model = ["env", f"MBTAG_CACHE={folder}", *MBTAG], Path(folder, "model")
        train = measure([*fresh, "train", ROOT / "data/train.conllu", "-o", model], 1)
        return train.seconds + measure([*fresh, "tag", model, ROOT / "data/sample.txt"], 1).seconds


def training_speed() -> list[list[str]]:
    peer = measure(["mbtg", "-T", BROWN.file("train.utt").name], 1, cwd=BUILD)
    cost = measure(train_command(BROWN), 2)
    # Ten copies would have no rare words, so each spells its rarer words in its own way.
    text = read_corpus([BROWN.source("train")], Request(labels=(Field.named("2"),))).sentences
    is_rare = (text.words.frequencies() < 20)[text.words.ids]
    words, tags = (
        np.array(text.words.tolist(), object),
        np.array(text.columns["2"].tolist(), object),
    )
    ends = np.full(text.n_tokens, " ", object)
    ends[text.offsets[1:] - 1] = "\n"
    with (BUILD / "brown10.txt").open("w", encoding="utf-8") as file:
        for letter in "abcdefghij":
            file.writelines(np.where(is_rare, letter + words, words) + "/" + tags + ends)
    large = measure([*MBTAG, "train", BUILD / "brown10.txt", "-o", BUILD / "brown10.mbt"], 1)
    time, memory = large.seconds / cost.seconds, large.megabytes / cost.megabytes
    growth = f"{time:.1f} x time, {memory:.1f} x memory"
    return [
        [
            "train on Brown",
            f"{cost.seconds:.1f} s",
            f"{cost.seconds / peer.seconds:.2f} x mbtg",
            "<= 1",
        ],
        ["its memory", f"{cost.megabytes:.0f} MB", "", "< 2000 MB"],
        ["ten times Brown", f"{large.seconds:.0f} s, {large.megabytes:.0f} MB", growth, "<= 10"],
    ]


def plot(rates: dict[str, float], scores: dict[str, float]) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mbtag"})
    names = {"mbt": "MBT 3.6", "nltk": "NLTK perceptron", "crf": "CRFsuite", "mbtag": "mbtag"}
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    for name, rate in rates.items():
        axes.scatter(rate, scores[name], color="crimson" if name == "mbtag" else "gray")
        axes.annotate(names[name], (rate, scores[name]), (6, -3), textcoords="offset points")
    axes.set(
        xscale="log", xlabel="tokens a second, whole process", ylabel="accuracy on EWT XPOS (%)"
    )
    axes.margins(0.2)
    figure.savefig(BUILD.parent / "accuracy-speed.svg", metadata={"Date": None})


def main() -> None:
    parts = sys.argv[1:] or ["accuracy", "speed"]
    BUILD.mkdir(parents=True, exist_ok=True)
    if "accuracy" in parts:
        accuracy()
    if "speed" in parts:
        print(
            tabulate(tagging_speed() + training_speed(), ["forest", "measured", "ratio", "target"])
        )


if __name__ == "__main__":
    main()
