"""Models with an encoder, and the forests that they teach.

python scripts/bench_encoder.py [speed] [training] [accuracy] [teaching]

It needs the extra `encoder`, and downloads 1.1 GB. `speed` takes a minute or two, and all
together about twenty. The models stay in build/encoder.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from measure import MBTAG, ROOT, SHARED, measure, output_of, unpacked
from tabulate import tabulate

from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request

ENCODER = "FacebookAI/xlm-roberta-base"
BUILD = ROOT / "build" / "encoder"
TREEBANKS = ("en_ewt", "fr_sequoia", "hu_szeged", "tr_imst")
GOLD_EVERY, RAW_EVERY = 41, 8  # sentences, for 5,000 gold tokens and 600,000 of raw_en

# Its classifier is not trained, which changes nothing in its speed.
PIPELINE = """
import sys, transformers
tagger = transformers.pipeline("token-classification", sys.argv[1], dtype=sys.argv[2])
for tags in tagger(open(sys.argv[3], encoding="utf-8").read().splitlines()):
    print(*(tag["entity"] for tag in tags))
"""


def source(corpus: str, split: str) -> Path:
    (path,) = SHARED.glob(f"corpora/{corpus}-{split}.*.gz")
    return path


def tagged_sentences(path: Path) -> list[list[tuple[str, str]]]:
    sentences = read_tagged([path], Request(labels=(Field.named("upos"),))).sentences
    tokens = zip(sentences.words.tolist(), sentences.columns["upos"].tolist(), strict=True)
    return sentences.split(list(tokens))


def write_words(sentences: list[list[tuple[str, str]]], name: str) -> Path:
    lines = (" ".join(word for word, _ in sentence) + "\n" for sentence in sentences)
    (BUILD / name).write_text("".join(lines), "utf-8")
    return BUILD / name


def scores(model: Path, gold: Path, *options: str) -> dict:
    return json.loads(output_of("eval", model, gold, "--json", *options))


def training_command(corpus: str) -> list[object]:
    model = BUILD / f"{corpus}.upos.mbt"
    return [*MBTAG, "train", source(corpus, "train"), "--encoder", ENCODER, "-o", model]


def training() -> None:
    costs = [(name, *measure(training_command(name), 1)) for name in ("hu_szeged", "en_ewt")]
    print(tabulate(costs, ["training UPOS", "seconds", "CPU seconds", "MB"], floatfmt=".0f"))


def speed() -> None:
    """On Hungarian, where the forest is seldom sure, so that hardly any sentence is skipped."""
    if not (model := BUILD / "hu_szeged.upos.mbt").exists():
        measure(training_command("hu_szeged"), 1)
    text = write_words(tagged_sentences(source("hu_szeged", "test")), "hu.txt")
    commands = {
        "mbtag": [*MBTAG, "tag", model, text],
        "pipeline": [sys.executable, "-c", PIPELINE, ENCODER, "float32", text],
        "pipeline, bfloat16": [sys.executable, "-c", PIPELINE, ENCODER, "bfloat16", text],
    }
    costs = {name: measure(command, 1) for name, command in commands.items()}
    rows = [(name, *cost, cost.seconds / costs["mbtag"].seconds) for name, cost in costs.items()]
    print(tabulate(rows, ["tagging", "seconds", "CPU seconds", "MB", "ratio"], floatfmt=".1f"))


def accuracy() -> None:
    rows = []
    for corpus in (*TREEBANKS, "conll2002_nl"):
        model, test = BUILD / f"{corpus}.mbt", source(corpus, "test")
        columns = ["--column", "upos,feats"] if corpus in TREEBANKS else []
        output_of("train", source(corpus, "train"), *columns, "--encoder", ENCODER, "-o", model)
        reports = [scores(model, test), scores(model, test, "--encoder-loss", "0")]
        found = [one.get("ud_scores") or {"span F1": one["span_f1"]} for one in reports]
        rows += [(corpus, name, *(100 * one[name] for one in found)) for name in found[0]]
    print(tabulate(rows, ["corpus", "score", "by default", "all encoded"], floatfmt=".2f"))


def teaching() -> None:
    sentences, gold = tagged_sentences(source("en_ewt", "train")), BUILD / "gold.tsv"
    blocks = ("".join(f"{w}\t{tag}\n" for w, tag in one) for one in sentences[::GOLD_EVERY])
    gold.write_text("\n".join(blocks), "utf-8")
    lines = unpacked("discovery/raw_en.txt.gz", BUILD).read_bytes().splitlines(keepends=True)
    (BUILD / "other.txt").write_bytes(b"".join(lines[RAW_EVERY - 1 :: RAW_EVERY]))
    taught = ["--teacher", BUILD / "teacher.mbt", "--raw"]
    options = {
        "forest": [],
        "teacher": ["--encoder", ENCODER],
        "student of the same domain": [*taught, write_words(sentences, "same.txt")],
        "student of raw_en": [*taught, BUILD / "other.txt"],
    }
    errors = {}
    for name, own in options.items():
        output_of("train", gold, *own, "-o", model := BUILD / f"{name}.mbt")
        errors[name] = 1 - scores(model, source("en_ewt", "test"), "--column", "upos")["accuracy"]
    rows = [(name, 100 * (1 - share), share / errors["forest"]) for name, share in errors.items()]
    print(tabulate(rows, ["from 5,000 tokens", "UPOS", "times the errors"], floatfmt=".2f"))


if __name__ == "__main__":
    if not find_spec("transformers"):
        print("skipped: this needs the extra encoder")
        sys.exit()
    BUILD.mkdir(parents=True, exist_ok=True)
    for part in (training, speed, accuracy, teaching):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
