"""The vectors of words, and the files that they come from."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from mbtag import DataError, Tagger, train
from mbtag.base.arrays import offsets_of
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder import encoder as encoders
from mbtag.tagging.encoder.encoder import Encoder
from mbtag.tagging.encoder.files import folder_on_hub
from mbtag.tagging.encoder.network import Network, spans_of


@pytest.fixture(scope="module")
def network(name):
    return Network(folder_on_hub(name))


@pytest.fixture
def folder(name, tmp_path):
    return shutil.copytree(folder_on_hub(name), tmp_path / "encoder")


def test_a_vector_is_the_mean_of_its_subwords_in_the_whole_model(network, name):
    words = ["Unbelievably", ",", "the", "hedgehogs", "sleep"]
    folder = folder_on_hub(name)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(folder)
        layers = torch.cat(model(**inputs, output_hidden_states=True).hidden_states)
    states = torch.cat([layers[1:3].mean(0), layers[3:5].mean(0)], 1).numpy()
    owners = np.array(inputs.word_ids())
    expected = [states[owners == word].mean(0) for word in range(len(words))]
    assert np.abs(network.vectors(Sentences.of([words])) - expected).mean() < 0.01


def test_a_vector_is_blind_to_the_other_sentences(network, english):
    sentences = Sentences.of([[word for word, _ in one] for one in english[1][:60]])
    alone = [network.vectors(sentences.take(np.array([i]))) for i in range(60)]
    assert np.allclose(network.vectors(sentences), np.concatenate(alone), atol=0.01)


@given(st.lists(st.lists(st.integers(1, 8), min_size=1, max_size=60), min_size=1, max_size=4))
def test_spans_keep_each_word_once_and_fit_the_window(lengths):
    offsets = offsets_of(list(map(len, lengths)))
    starts = offsets_of(np.concatenate(lengths))
    spans = list(spans_of(offsets, starts, 32))
    assert [word for span in spans for word in span.kept] == list(range(offsets[-1]))
    for read, kept in spans:
        assert starts[read.stop] - starts[read.start] <= 32
        assert read.start <= kept.start < kept.stop <= read.stop
        assert not set(offsets.tolist()) & set(read[1:])


@pytest.mark.parametrize(
    "odd", ["\u200b", "\u00ad", " ", "[SEP]", "x" * 5000, "?!" * 900, "我们", "ไทย"]
)
def test_an_odd_word_gets_a_vector_and_shifts_no_other(network, odd):
    words = ["The", "owl", "sleeps", "during", "daylight"]
    plain = network.vectors(Sentences.of([words])).astype(float)
    found = network.vectors(Sentences.of([[*words[:2], odd, *words[2:]]])).astype(float)
    assert np.isfinite(found).all() and found[2].any()
    assert (np.delete(found, 2, 0) @ plain.T).argmax(1).tolist() == [0, 1, 2, 3, 4]


def test_only_recent_and_kept_vectors_stay(name, monkeypatch, encoded):
    monkeypatch.setattr(encoders, "_RECENT_TOKENS", 4)
    encoder, keeper = Encoder.named(name), {}
    kept, old, new = (Sentences.of([["a", "stored", word]]) for word in ("kept", "old", "new"))
    encoder.vectors(kept, keeper)
    for sentences in (old, new, kept, new, old):
        encoder.vectors(sentences)
    assert [words[-1] for words in encoded] == ["kept", "old", "new", "old"]


def test_a_model_pins_its_weights(folder, english, monkeypatch):
    content = train(english[0][:40], encoder=folder, encoder_loss=0).to_bytes()
    assert len(content) < (folder / "model.safetensors").stat().st_size / 10

    def tag():
        encoders._loaded.cache_clear()
        return Tagger.from_bytes(content).tag(["The", "owl", "sleeps"])

    expected, moved = tag(), folder.rename(folder.with_name("moved"))
    with pytest.raises(DataError, match="set MBTAG_ENCODER"):
        tag()
    monkeypatch.setenv("MBTAG_ENCODER", str(moved))
    assert tag() == expected
    moved.rename(folder)
    monkeypatch.delenv("MBTAG_ENCODER")
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"\1\2\3\4")
    with pytest.raises(DataError, match="not the weights"):
        tag()


def test_weights_must_be_safetensors(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(DataError, match=r"no model\.safetensors"):
        Encoder.named(str(folder))


def test_an_encoder_that_needs_its_own_code_is_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    with pytest.raises(DataError, match="no code of its own"):
        Network(folder)
    assert not (folder / "ran").exists()


def test_an_encoder_without_its_vocabulary_is_refused(folder):
    for file in ("tokenizer.json", "vocab.txt"):
        (folder / file).unlink()
    with pytest.raises(DataError, match="cannot use this as an encoder"):
        Network(folder)


def test_offline_an_empty_cache_is_a_clear_error(mbtag, data, name, tmp_path):
    environment = {**os.environ, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    arguments = "train", data / "train.conllu", "--encoder", name, "-o", tmp_path / "m"
    assert "nor in the cache" in mbtag(*arguments, status=1, env=environment).stderr


def test_a_download_is_announced_first(name, tmp_path, monkeypatch, capsys):
    import huggingface_hub as hub

    def download(*arguments, **options):
        assert f"downloading the encoder {name}" in capsys.readouterr().err
        return tmp_path

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr(hub, "is_offline_mode", lambda: False)
    monkeypatch.setattr(hub, "snapshot_download", download)
    assert folder_on_hub(name) == tmp_path
