"""The Python API beside NLTK's perceptron, on lists of strings. Both learn EWT's XPOS.

Each figure is the best of some rounds over a text, in CPU time over all threads. Every
round has a freshly loaded model, so none profits from words that an earlier round looked up.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from functools import partial

from measure import ROOT, SHARED
from nltk.tag.perceptron import PerceptronTagger

sys.path.insert(0, str(ROOT))

import mbtag
from mbtag.corpus.reading import read_corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.integrations.nltk import MemoryBasedTagger

Words = list[list[str]]


def tagged(split: str) -> list[list[tuple[str, str]]]:
    path = SHARED / f"corpora/en_ewt-{split}.conllu.gz"
    text = read_tagged([path], Request(labels=(Field.named("xpos"),))).sentences
    return text.split(list(zip(text.words.tolist(), text.columns["xpos"].tolist(), strict=True)))


def one_by_one(tag: Callable[[list[str]], object], sentences: Words) -> object:
    return [tag(sentence) for sentence in sentences]


def seconds(work: Callable[[Words], object], sentences: Words) -> float:
    start = time.process_time()
    work(sentences)
    return time.process_time() - start


def compare(peer: PerceptronTagger, model: bytes, sentences: Words, n_rounds: int) -> None:
    def fresh() -> mbtag.Tagger:
        tagger = mbtag.Tagger.from_bytes(model)
        tagger.tag(["Ready", "?"])  # builds the look-up tables, which is part of loading
        return tagger

    ways = {
        "NLTK's perceptron": lambda: peer.tag_sents,
        "tag (target 3)": lambda: partial(one_by_one, fresh().tag),
        "tag_many (target 20)": lambda: fresh().tag_many,
        "NLTK adapter, tag": lambda: partial(one_by_one, MemoryBasedTagger(fresh()).tag),
        "NLTK adapter, tag_sents": lambda: MemoryBasedTagger(fresh()).tag_sents,
    }
    rounds = [[seconds(way(), sentences) for way in ways.values()] for _ in range(n_rounds)]
    best = list(map(min, zip(*rounds, strict=True)))
    n_tokens = sum(map(len, sentences))
    print(f"{n_tokens:,} tokens in {len(sentences):,} sentences")
    for name, time_taken in zip(ways, best, strict=True):
        print(f"  {name:25} {n_tokens / time_taken:11,.0f} tokens/s {best[0] / time_taken:6.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=5, help="of NLTK's training")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    train, test = tagged("train"), tagged("test")
    random.seed(0)
    peer = PerceptronTagger(load=False)
    peer.train(train, nr_iter=options.iterations)
    tagger = mbtag.train(train)
    ours = MemoryBasedTagger(tagger).accuracy(test)
    print(f"accuracy on EWT test: mbtag {ours:.4f}, NLTK {peer.accuracy(test):.4f}")
    for name in "en_ewt-test.conllu.gz", "conll2000-train.txt.gz":
        text = read_corpus([SHARED / "corpora" / name], Request()).sentences
        print(name, end=": ")
        compare(peer, tagger.to_bytes(), text.split(text.words.tolist()), options.rounds)


if __name__ == "__main__":
    main()
