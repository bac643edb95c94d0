"""Run a pretrained transformer, and turn the states of its subwords into a vector for each word."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from mbtag.base.arrays import I64, Array, offsets_of, owners_of, ranges
from mbtag.base.errors import DataError
from mbtag.base.parallel import in_order
from mbtag.base.progress import progress
from mbtag.base.scripts import is_unspaced
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder.devices import best_device, has_fast_bfloat16, one_thread

_LONGEST_WINDOW = 512  # subwords
_LONGEST_WORD = 16  # subwords; a longer word keeps its start and its end
_SUBWORDS_AT_ONCE = 1024  # more would not stay in the processor's cache
_SUBWORDS_ON_GPU = 16_384
_PADDING_STEP = 4
_SAFELY = {"trust_remote_code": False, "local_files_only": True}


class Span(NamedTuple):
    """Words that go through the network together. Those outside `kept` are only context."""

    read: range
    kept: range


def spans_of(offsets: I64, starts: I64, room: int) -> Iterator[Span]:
    """A span for each sentence, or overlapping ones where it has more than `room` subwords.

    Word i has the subwords `starts[i]:starts[i + 1]`, and at most a quarter of `room`.
    """
    margin = room // 8
    for first, last in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        done = first
        while done < last:
            start = max(first, int(starts.searchsorted(starts[done] - margin)))
            end = min(last, int(starts.searchsorted(starts[start] + room, "right")) - 1)
            stop = end if end == last else int(starts.searchsorted(starts[end] - margin))
            yield Span(read=range(start, end), kept=range(done, stop))
            done = stop


class Network:
    """The lower two thirds of an encoder. The layers above know less of grammar, and take time."""

    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        try:
            with _quietly():
                self._load(folder)
        except Exception as error:  # transformers, tokenizers and safetensors share no base class
            reason = str(error).strip().partition("\n")[0]
            raise DataError(
                f"cannot use this as an encoder ({reason}); choose one of BERT's kind that needs "
                "no code of its own, such as FacebookAI/xlm-roberta-base",
                str(folder),
            ) from None

    def _load(self, folder: Path) -> None:
        config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
        if config.is_encoder_decoder:
            raise ValueError("it has a decoder")
        config.num_hidden_layers = max(round(config.num_hidden_layers * 2 / 3), 1)
        model, loading = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.bfloat16 if has_fast_bfloat16(self._device) else torch.float32,
            output_loading_info=True,
            **_SAFELY,
        )
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"its weights lack {min(missing)}")
        self._model: Any = model.to(self._device).eval()
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            folder, add_prefix_space=True, split_special_tokens=True, **_SAFELY
        )
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ValueError("it has no vocabulary")
        example = self._tokenizer([["a"]], is_split_into_words=True)
        ids, words = example["input_ids"][0], example.word_ids(0)
        self._opening = ids[: words.index(0)]
        self._closing = ids[len(words) - words[::-1].index(0) :]
        # RoBERTa counts its positions from 2.
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW) - 2
        window = min(positions, self._tokenizer.model_max_length, _LONGEST_WINDOW)
        self._room = window // _PADDING_STEP * _PADDING_STEP - len(self._opening + self._closing)
        self.width: int = 2 * config.hidden_size

    def vectors(self, sentences: Sentences) -> Array:
        """`[token, width]` in float16. The words must be in NFC."""
        by_type = [self._subwords_of(word) for word in sentences.words.types.tolist()]
        type_starts = offsets_of([len(subwords) for subwords in by_type])
        lengths = np.diff(type_starts)[sentences.words.ids]
        subwords = np.concatenate(by_type)[ranges(type_starts[sentences.words.ids], lengths)]
        starts = offsets_of(lengths)
        vectors = np.empty((sentences.n_tokens, self.width), np.float16)
        batches = self._batches(spans_of(sentences.offsets, starts, self._room), starts)
        with one_thread():
            encoded = in_order(lambda batch: self._encode(*batch, subwords, starts), iter(batches))
            for tokens, found in progress(encoded, "encoding", len(batches)):
                vectors[tokens] = found
        return vectors

    def _subwords_of(self, word: str) -> list[int]:
        tokenizer = self._tokenizer
        ids = tokenizer([word], is_split_into_words=True, add_special_tokens=False)["input_ids"]
        # In the text that the encoder learnt from, no space stood before such a word.
        is_attached = word and (not word[0].isalnum() or is_unspaced(ord(word[0])))
        if is_attached and ids and not tokenizer.decode(ids[:1]).strip():
            ids = ids[1:]
        half = min(_LONGEST_WORD, self._room // 4) // 2
        if len(ids) > 2 * half:
            ids = ids[:half] + ids[-half:]
        return ids or [tokenizer.unk_token_id or 0]

    def _batches(self, spans: Iterator[Span], starts: I64) -> list[tuple[int, list[Span]]]:
        """Spans with their padded length. It depends on the span alone, and so does the result."""
        by_length: dict[int, list[Span]] = {}
        for span in spans:
            length = int(starts[span.read.stop] - starts[span.read.start])
            length += len(self._opening) + len(self._closing)
            by_length.setdefault(length + -length % _PADDING_STEP, []).append(span)
        at_once = _SUBWORDS_AT_ONCE if self._device.type == "cpu" else _SUBWORDS_ON_GPU
        return [
            (length, alike[first : first + at_once // length])
            for length, alike in by_length.items()
            for first in range(0, len(alike), at_once // length)
        ]

    @one_thread()
    @torch.inference_mode()
    def _encode(
        self, length: int, spans: list[Span], subwords: I64, starts: I64
    ) -> tuple[I64, Array]:
        """The kept words, and the means over their subwords in the low and in the high layers."""
        ids = np.full((len(spans), length), self._tokenizer.pad_token_id or 0)
        mask = np.zeros(ids.shape, np.int64)
        firsts = []  # of each word's subwords, in `ids.ravel()`
        for row, (read, kept) in enumerate(spans):
            own = [
                *self._opening,
                *subwords[starts[read.start] : starts[read.stop]],
                *self._closing,
            ]
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
            shift = row * length + len(self._opening) - starts[read.start]
            firsts.append(starts[kept] + shift)
        tokens = np.concatenate([span.kept for span in spans])
        lengths = starts[tokens + 1] - starts[tokens]
        layers = self._model(
            input_ids=torch.from_numpy(ids).to(self._device),
            attention_mask=torch.from_numpy(mask).to(self._device),
            output_hidden_states=True,
        ).hidden_states
        middle = len(layers) // 2
        halves = layers[1 : middle + 1], layers[middle + 1 :] or layers[-1:]
        means = [torch.stack(half).mean(0, dtype=torch.float32) for half in halves]
        states = torch.cat(means, -1).flatten(0, 1).cpu()[ranges(np.concatenate(firsts), lengths)]
        owners = torch.from_numpy(owners_of(offsets_of(lengths)))
        sums = torch.zeros(len(tokens), self.width).index_add_(0, owners, states)
        return tokens, sums.numpy() / lengths[:, np.newaxis].astype(np.float32)


@contextmanager
def _quietly() -> Iterator[None]:
    """Transformers would list each weight of the layers that are left out."""
    logging = transformers.utils.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
