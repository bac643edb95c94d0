"""Raw text to tags, against UDPipe 1 trained on the same data, by the official UD scorer.

UDPipe takes many minutes to train, so its models are kept in build/udpipe and used again.
"""

import argparse
import io
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from measure import MBTAG, ROOT, measure, unpacked
from udtools import udeval
from ufal import udpipe

CACHE = ROOT / "build" / "udpipe"
TREEBANKS = ("en_ewt", "fr_sequoia")
TYPED = str.maketrans(
    dict.fromkeys("“”«»", '"') | {"’": "'", "‘": "'", "–": "-", "—": "--", "…": "...", "\xad": ""}
)
COPIES = 10  # of the test text, for timing

# One column, no lemmas: the fastest that UDPipe's tagger can be. It is timed, not scored.
UDPIPE_TAGGER = (
    "iterations=1;models=1;use_lemma=0;provide_lemma=0;use_xpostag=0;provide_xpostag=0;"
    "use_feats=0;provide_feats=0"
)
RUN_UDPIPE = """
import sys
from ufal.udpipe import Model, Pipeline
model = Model.load(sys.argv[1])
pipeline = Pipeline(model, "tokenize", sys.argv[2], Pipeline.NONE, "conllu")
sys.stdout.buffer.write(pipeline.process(sys.stdin.buffer.read().decode()).encode())
"""


def udpipe_sentences(path):
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(path.read_text(encoding="utf-8"))
    sentences, sentence = udpipe.Sentences(), udpipe.Sentence()
    while reader.nextSentence(sentence):
        sentences.push_back(sentence)
        sentence = udpipe.Sentence()
    return sentences


def udpipe_model(name, train, dev, tokeniser, tagger="none"):
    path = CACHE / f"{name}.udpipe"
    if not path.exists():
        error = udpipe.ProcessingError()
        corpora = udpipe_sentences(train), udpipe_sentences(dev)
        model = udpipe.Trainer.train(
            "morphodita_parsito", *corpora, tokeniser, tagger, "none", error
        )
        if error.occurred():
            sys.exit(error.message)
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(model)
    return path


def scorable(path):
    """The scorer insists on a tree, so every word is hung on the first. Typesetting is undone."""
    lines = []
    for line in path.read_text(encoding="utf-8").split("\n"):
        fields = line.split("\t")
        if len(fields) == 10:
            fields[1] = fields[1].translate(TYPED)
        if len(fields) == 10 and fields[0].isdecimal():
            fields[6:9] = "0" if fields[0] == "1" else "1", "dep", "_"
        if len(fields) < 10 or "." not in fields[0]:
            lines.append("\t".join(fields))
    return udeval.load_conllu(io.StringIO("\n".join(lines)), str(path), {})


def prose_of(gold):
    """The `# text` lines, run together into the paragraphs that the treebank marks."""
    parts = []
    for line in gold.read_text(encoding="utf-8").split("\n"):
        if line.startswith(("# newpar", "# newdoc")):
            parts.append("\n\n")
        elif line.startswith("# text = "):
            parts.append(line.removeprefix("# text = ") + " ")
    return "".join(parts).lstrip() + "\n\n"


def typeset(text, is_french):
    """With a printer's quotes, dashes and ellipses, soft hyphens, and lines of 72 characters."""
    opening, closing = ("«\xa0", "\xa0»") if is_french else "“”"
    text = re.sub(r'(?<![^\s(\'])"(?=\S)', opening, text)
    text = re.sub(r'(?<=\S)"', closing, text)
    text = re.sub(r"(?<!\S)'", "‘", text).replace("'", "’")
    text = re.sub(r"(?<!-)--(?!-)", "—", text).replace(" - ", " – ")
    text = re.sub(r"(?<!\.)\.\.\.(?!\.)", "…", text)
    text = re.sub(r"(?<= )([^\W\d_]{4})(?=[^\W\d_]{4,} )", "\\1\xad", text)
    wrapper = textwrap.TextWrapper(72, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(map(wrapper.fill, text.split("\n\n")))


def print_scores(name, gold, answer):
    scores = udeval.evaluate(scorable(gold), scorable(answer))
    metrics = ("Tokens", "Words", "Sentences", "UPOS")[: 3 + (name != "UDPipe")]
    print(f"  {name:8}", *(f"{metric} {100 * scores[metric].f1:.2f} " for metric in metrics))


def compare(treebank, folder, epochs, split):
    train, dev, gold = (
        unpacked(f"corpora/{treebank}-{part}.conllu.gz", folder) for part in ("train", "dev", split)
    )
    model, prose, answer = folder / "model.mbt", folder / "prose.txt", folder / "answer.conllu"
    prose.write_text(prose_of(gold), encoding="utf-8")
    print(f"{treebank} {split}, F1 from raw text (UDPipe: {epochs} epochs)")
    measure([*MBTAG, "train", train, "-o", model], 1)
    ours = [*MBTAG, "tag", model, "--format", "raw"]
    measure(ours, 1, prose, answer)
    print_scores("mbtag", gold, answer)
    retyped = folder / "retyped.txt"
    retyped.write_text(typeset(prose_of(gold), treebank.startswith("fr")), encoding="utf-8")
    measure(ours, 1, retyped, answer)
    print_scores("retyped", gold, answer)
    if not epochs:
        return
    name = f"{treebank}-{epochs}-epochs"
    tokeniser = udpipe_model(name, train, dev, f"epochs={epochs}")
    measure([sys.executable, "-c", RUN_UDPIPE, tokeniser, "none"], 1, prose, answer)
    print_scores("UDPipe", gold, answer)
    if treebank == TREEBANKS[0]:
        both = udpipe_model(
            f"{name}-tagger", train, dev, f"from_model=file:{tokeniser}", UDPIPE_TAGGER
        )
        print_speed(ours, [sys.executable, "-c", RUN_UDPIPE, both, ""], prose)


def print_speed(ours, theirs, prose):
    text = prose.read_bytes()
    for copies in (1, COPIES):
        prose.write_bytes(text * copies)
        own, peer = measure(ours, 3, prose), measure(theirs, 1, prose)
        print(
            f"  raw text to tags, {copies * len(text) / 1e6:.1f} MB: mbtag {own.seconds:.2f} s, "
            f"UDPipe {peer.seconds:.2f} s, {peer.seconds / own.seconds:.1f} times as fast "
            f"({peer.cpu_seconds / own.cpu_seconds:.1f} by CPU time)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--epochs", type=int, default=30, help="UDPipe's own default is 100; 0 leaves it out"
    )
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("treebanks", nargs="*", default=TREEBANKS)
    arguments = parser.parse_args()
    for treebank in arguments.treebanks:
        with tempfile.TemporaryDirectory() as folder:
            compare(treebank, Path(folder), arguments.epochs, arguments.split)


if __name__ == "__main__":
    main()
