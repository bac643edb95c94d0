"""What holds for `--encoder` without its extra. The real path is tested in tests/encoder."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mbtag
from mbtag.base import extras
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder.mixing import Skipping

INSTALL = 'needs the encoder extra; install it with: pip install "torch'


def test_training_and_tagging_name_the_command_that_installs_it(data, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(mbtag.UsageError, match=INSTALL):
        mbtag.train(data / "train.conllu", encoder=data)
    tagger = mbtag.load(data.parent / "tests/sturdiness/models/encoder.mbt").model.labeller
    never = Skipping(doubts=np.zeros(1, np.float32), losses=np.ones(1, np.float32))
    with pytest.raises(mbtag.UsageError, match=INSTALL):
        replace(tagger, skipping=never).label(Sentences.of([["owl"]]))


def test_a_plain_model_imports_none_of_it(data):
    code = f"""import mbtag, sys
mbtag.train({str(data / "test.conllu")!r}, tokeniser=False).tag(["owl"])
assert not {{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
