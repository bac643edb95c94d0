"""Train a pointer: a network for each fold, which learns from the others and points in its own."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from mbtag.base.arrays import I32, I64, Array, owners_of
from mbtag.base.parallel import parallel_map
from mbtag.base.repeats import folds_of
from mbtag.base.sentences import Sentences
from mbtag.parsing.pointer import (
    BLOCK,
    REACH,
    Pointed,
    Pointer,
    PointerNetwork,
    arc_scores,
    pieces_of,
)
from mbtag.tagging.encoder.devices import one_thread
from mbtag.tagging.encoder.recipe import EncoderSetup

_N_FOLDS = 3
_SIZE = 192
_DROPOUT = 0.15
_RATE = 0.002
_EPOCHS, _MAX_EPOCHS, _MIN_TOKENS = 4, 15, 300_000  # a small corpus is seen more often
_SAMPLE = 20_000  # vectors to standardise by


def train_pointer(setup: EncoderSetup, sentences: Sentences, heads: I32) -> tuple[Pointer, Pointed]:
    """The pointer, and where the network that has not seen each sentence points in it."""
    vectors, pieces = setup.vectors(sentences), pieces_of(sentences.offsets)
    sample = vectors[:: 1 + len(vectors) // _SAMPLE].astype(np.float32)
    pointer = Pointer(setup.encoder, sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-3), ())
    fold_of = folds_of(sentences, _N_FOLDS)[owners_of(sentences.offsets)]
    targets = np.where(heads == len(heads), np.arange(len(heads)), heads)
    held_out = Pointed.blank(len(heads))

    def run(fold: int) -> PointerNetwork:
        own = [piece for piece in pieces if fold_of[piece[0]] == fold]
        others = [piece for piece in pieces if fold_of[piece[0]] != fold]
        network = _train(pointer, vectors, targets, others or own, seed=fold)
        replace(pointer, networks=(network,)).enter(held_out, vectors, own)
        return network

    with one_thread():
        networks = parallel_map(run, np.unique(fold_of).tolist())
    return replace(pointer, networks=tuple(networks)), held_out


def _train(
    pointer: Pointer, vectors: Array, targets: I64, pieces: list[I64], seed: int
) -> PointerNetwork:
    random, width = np.random.default_rng(seed), vectors.shape[1]
    start = (
        random.normal(0, width**-0.5, (width, 2 * _SIZE)),
        np.zeros(2 * _SIZE),
        np.zeros((_SIZE, _SIZE + 2 * REACH + 1)),
    )
    weights: Any = [torch.tensor(one, dtype=torch.float32, requires_grad=True) for one in start]
    optimiser = torch.optim.AdamW(weights, weight_decay=0.05, fused=True)
    n_epochs = int(np.clip(_MIN_TOKENS // sum(map(len, pieces)), _EPOCHS, _MAX_EPOCHS))
    batches = [batch for _ in range(n_epochs) for batch in _batches(pieces, random)]
    for step, batch in enumerate(batches):
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / len(batches))
        tokens, piece_of = (
            np.concatenate(batch),
            np.arange(len(batch)).repeat(list(map(len, batch))),
        )
        inputs = pointer.standardised(vectors[tokens])
        kept = random.random(inputs.shape, np.float32) > _DROPOUT
        dropped: Any = torch.from_numpy(np.where(kept, inputs / np.float32(1 - _DROPOUT), 0))
        scores: Any = arc_scores(*PointerNetwork(*weights).layers(dropped))
        is_apart = piece_of != piece_of[:, np.newaxis]
        chances = scores.masked_fill(torch.from_numpy(is_apart), -1e4).log_softmax(dim=1)
        # A head beyond the cut in a long sentence is no candidate, and teaches nothing.
        is_right = (targets[tokens][:, np.newaxis] == tokens) & ~is_apart
        optimiser.zero_grad()
        (-chances[np.nonzero(is_right)].sum() / BLOCK).backward()
        optimiser.step()
    return PointerNetwork(*(one.detach().numpy() for one in weights))


def _batches(pieces: list[I64], random: np.random.Generator) -> list[list[I64]]:
    """All pieces in a random order, about BLOCK tokens at a time."""
    batches: list[list[I64]] = []
    n_tokens = BLOCK
    for number in random.permutation(len(pieces)).tolist():
        if n_tokens >= BLOCK:
            batches.append([])
            n_tokens = 0
        batches[-1].append(pieces[number])
        n_tokens += len(pieces[number])
    return batches
