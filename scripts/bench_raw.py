"""Raw text to tags, against UDPipe 1 trained on the same data, by the official UD scorer.

UDPipe takes many minutes to train, so its models are kept in build/udpipe and used again.
"""

import argparse
import io
import sys
import tempfile
from pathlib import Path

from measure import MBTAG, ROOT, measure, unpacked
from ufal import udpipe

CACHE = ROOT / "build" / "udpipe"
TREEBANKS = ("en_ewt", "fr_sequoia")
COPIES = 20  # of the test text, for timing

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
