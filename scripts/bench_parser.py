"""The parser: its accuracy on five treebanks, the cost of training, and its speed against peers.

    python scripts/bench_parser.py speed --folder build/parser --spacy-model en_core_web_sm

Models are kept in the folder and used again; delete en_ewt.mbt to train it anew. UDPipe's is
trained for one iteration on the development file, which changes its accuracy but not its work.
"""

import argparse
import json
import sys
from importlib.util import find_spec
from pathlib import Path

from measure import MBTAG, ROOT, measure, output_of, unpacked

# LAS from gold words, as UDPipe's authors publish it for UDPipe 1 on UD 2.5.
UDPIPE_LAS = {
    "en_ewt": 81.1,
    "fr_sequoia": 84.1,
    "hu_szeged": 67.6,
    "tr_imst": 57.1,
    "la_perseus": 47.2,
}
COPIES = 40  # of the test text for mbtag, which then has a million words; a peer gets one

# Each peer prints the words that it found, and its seconds and CPU seconds without loading.
TIMED = """
import sys, time
text = sys.stdin.read()
{load}
start = time.perf_counter(), time.process_time()
n_words = {run}
print(n_words, time.perf_counter() - start[0], time.process_time() - start[1])
"""
RUN_UDPIPE = TIMED.format(
    load="from ufal.udpipe import Model, Pipeline\nmodel = Model.load(sys.argv[1])\n"
    "pipeline = Pipeline(model, 'tokenize', '', '', 'conllu')",
    run="sum(line.split('\\t')[0].isdecimal() for line in pipeline.process(text).split('\\n'))",
)
RUN_SPACY = TIMED.format(
    load="import spacy\nnlp = spacy.load(sys.argv[1], exclude=['ner'])",
    run="sum(map(len, nlp.pipe(text.split('\\n\\n'))))",
)


def part(treebank, name, folder):
    return unpacked(f"corpora/{treebank}-{name}.conllu.gz", folder)


def train(treebank, folder):
    model = folder / f"{treebank}.mbt"
    corpus = part(treebank, "train", folder)
    cost = measure([*MBTAG, "train", corpus, "--column", "all", "-o", model], 1)
    print(
        f"{treebank}: trained in {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU s and "
        f"{cost.megabytes:,.0f} MB; the model has {model.stat().st_size / 1e6:.1f} MB"
    )
    return model


def accuracy(folder, treebanks):
    gains = []
    for treebank in treebanks:
        model, test = train(treebank, folder), part(treebank, "test", folder)
        for name, options in (("gold words", ()), ("raw text", ("--from-raw",))):
            scores = json.loads(output_of("eval", model, test, "--json", *options))["ud_scores"]
            shown = ("UPOS", "UAS", "LAS", "CLAS", "MLAS", "BLEX")
            print(f"  from {name:10}", *(f"{key} {100 * scores[key]:.2f} " for key in shown))
            if not options:
                gains.append(100 * scores["LAS"] - UDPIPE_LAS[treebank])
    print(
        f"LAS over UDPipe 1: {min(gains):+.2f} at least, {sum(gains) / len(gains):+.2f} on average"
    )


def udpipe_model(folder):
    from bench_raw import udpipe_sentences
    from ufal import udpipe

    path = folder / "en_ewt.udpipe"
    if not path.exists():
        sentences, error = udpipe_sentences(part("en_ewt", "dev", folder)), udpipe.ProcessingError()
        options = "epochs=1", "iterations=1", "iterations=1"
        model = udpipe.Trainer.train(
            "morphodita_parsito", sentences, udpipe.Sentences(), *options, error
        )
        if error.occurred():
            sys.exit(error.message)
        path.write_bytes(model)
    return path


def peers(folder, spacy_model):
    if find_spec("ufal") and find_spec("udtools"):
        yield "UDPipe 1", RUN_UDPIPE, udpipe_model(folder)
    else:
        print("UDPipe 1 is skipped: install ufal.udpipe and udtools")
    if find_spec("spacy") and (Path(spacy_model).is_dir() or find_spec(Path(spacy_model).stem)):
        yield "spaCy", RUN_SPACY, spacy_model
    else:
        print(f"spaCy is skipped: install it and {spacy_model}")


def speed(folder, spacy_model):
    """mbtag is timed as a whole process, and the peers without their loading."""
    model, text, output = folder / "en_ewt.mbt", folder / "prose.txt", folder / "output.txt"
    if not model.exists():
        train("en_ewt", folder)
    prose = output_of("convert", part("en_ewt", "test", folder), "--to", "raw") + "\n"
    text.write_text(prose * COPIES, encoding="utf-8")
    own = measure([*MBTAG, "tag", model, "--format", "raw"], 2, text, output)
    with output.open("rb") as lines:
        n_words = sum(line.partition(b"\t")[0].isdigit() for line in lines)
    rate, cpu_rate = n_words / own.seconds, n_words / own.cpu_seconds
    print(
        f"mbtag: {rate:,.0f} words a second, {cpu_rate:,.0f} a CPU second, {own.megabytes:.0f} MB"
    )
    text.write_text(prose, encoding="utf-8")
    for name, program, peer_model in peers(folder, spacy_model):
        measure([sys.executable, "-c", program, peer_model], 1, text, output)
        words, seconds, cpu_seconds = map(float, output.read_text(encoding="utf-8").split())
        print(
            f"{name}: {words / seconds:,.0f} words a second; mbtag is {rate * seconds / words:.1f} "
            f"times as fast, and {cpu_rate * cpu_seconds / words:.1f} times by CPU time"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["accuracy", "training", "speed"])
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "parser")
    parser.add_argument("--spacy-model", default="en_core_web_sm", help="a package or a folder")
    parser.add_argument("--treebanks", nargs="+", choices=UDPIPE_LAS, default=list(UDPIPE_LAS))
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.what in ("accuracy", None):
        accuracy(folder, arguments.treebanks)
    if arguments.what == "training":
        train("en_ewt", folder)
    if arguments.what in ("speed", None):
        speed(folder, arguments.spacy_model)


if __name__ == "__main__":
    main()
