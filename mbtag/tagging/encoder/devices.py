"""Where torch computes, and how."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where the processor has it, it is several times as fast as float32, and as accurate."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch from dividing its sums among threads, since their number would change a result.

    Whole jobs go to threads instead. Use this around each job, and around them all.
    """
    before = torch.get_num_threads()
    if before > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)
