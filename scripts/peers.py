"""The Python peers as commands, so that they are timed as whole processes like the others.

python scripts/peers.py crf|chunk-crf|nltk train CORPUS MODEL
python scripts/peers.py crf|chunk-crf|nltk tag MODEL CORPUS

A corpus has a token a line, with tabs between columns and the tag last. `tag` prints the tags.
"""

import pickle
import random
import re
import sys
from pathlib import Path

Sentence = list[list[str]]


def read(path: str | Path) -> list[Sentence]:
    blocks = Path(path).read_text("utf-8").strip("\n").split("\n\n")
    return [[line.split("\t") for line in block.split("\n")] for block in blocks]


def shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def crf_features(sentence: Sentence, with_pos: bool) -> list[list[str]]:
    def padded(values: list[str]) -> list[str]:
        return ["<s>", "<s>", *values, "</s>", "</s>"]

    lower = padded([token[0].lower() for token in sentence])
    shapes = padded([shape(token[0]) for token in sentence])
    pos = padded([token[1] for token in sentence])
    rows = []
    for i, token in enumerate(sentence, 2):
        row = ["bias", f"W={token[0]}", *(f"w{k}={lower[i + k]}" for k in range(-2, 3))]
        row += [f"ww{k}={lower[i + k]}|{lower[i + k + 1]}" for k in (-1, 0)]
        row += [f"s{n}={lower[i][-n:]}" for n in range(1, 6)]
        row += [f"p{n}={lower[i][:n]}" for n in range(1, 5)]
        row += [f"h{k}={shapes[i + k]}" for k in (range(-2, 3) if with_pos else range(-1, 2))]
        if with_pos:
            spans = [(k, k + n) for n in (1, 2, 3) for k in range(-2, 4 - n)]
            row += [f"t{a}:{b}={'|'.join(pos[i + a : i + b])}" for a, b in spans]
        else:
            row += [f"x{k}={lower[i + k][-3:]}" for k in (-1, 1)]
        rows.append(row)
    return rows


def train(peer: str, corpus: str, model: str) -> None:
    if peer == "nltk":
        from nltk.tag import PerceptronTagger

        random.seed(0)
        tagger = PerceptronTagger(load=False)
        tagger.train([[(token[0], token[-1]) for token in one] for one in read(corpus)])
        Path(model).write_bytes(pickle.dumps(tagger))
        return
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"c1": 0.03, "c2": 0.03, "max_iterations": 100})
    trainer.verbose = False
    for sentence in read(corpus):
        trainer.append(crf_features(sentence, peer == "chunk-crf"), [t[-1] for t in sentence])
    trainer.train(model)


def tag(peer: str, model: str, corpus: str) -> None:
    if peer == "nltk":
        tagger = pickle.loads(Path(model).read_bytes())
        tagged = ([tag for _, tag in tagger.tag([t[0] for t in one])] for one in read(corpus))
    else:
        import pycrfsuite

        tagger = pycrfsuite.Tagger()
        tagger.open(model)
        tagged = (tagger.tag(crf_features(one, peer == "chunk-crf")) for one in read(corpus))
    for tags in tagged:
        print(*tags, sep="\n")


if __name__ == "__main__":
    name, action, *paths = sys.argv[1:]
    {"train": train, "tag": tag}[action](name, *paths)
