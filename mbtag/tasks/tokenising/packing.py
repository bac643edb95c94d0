"""Compress a tokeniser, most of which is arrays of small or rising integers.

zlib does poorly on those as they are. So each block is first stored in the way that leaves the
longest runs: with the like bytes of its integers together, and perhaps as differences.
"""

import zlib

import numpy as np

from mbtag.base.arrays import U8, U8x2

_MAGIC = b"blocks"  # without it, the content is plain zlib, as release 0.1 wrote it
_BLOCK = 4096
_WAYS = ((1, False), (4, False), (4, True), (8, True))  # the integers' width; as differences?
_PREFER_PLAIN = 0.75  # text has no runs in any way, and compresses best as it is


def compress(content: bytes) -> U8:
    blocks = np.frombuffer(content + bytes(-len(content) % _BLOCK), np.uint8).reshape(-1, _BLOCK)
    stored = np.stack([_rearranged(blocks, *way) for way in _WAYS])
    changes = (stored[:, :, 1:] != stored[:, :, :-1]).sum(axis=2).astype(float)
    changes[0] *= _PREFER_PLAIN
    ways = changes.argmin(axis=0).astype(np.uint8)
    body = stored[ways, np.arange(len(ways))].tobytes()
    packed = zlib.compress(len(content).to_bytes(8, "little") + ways.tobytes() + body)
    return np.frombuffer(_MAGIC + packed, np.uint8)


def decompress(packed: U8) -> bytes:
    """Raises ValueError or zlib.error if it is damaged."""
    data = packed.tobytes()
    if not data.startswith(_MAGIC):
        return zlib.decompress(data)
    data = zlib.decompress(data[len(_MAGIC) :])
    size = int.from_bytes(data[:8], "little")
    n_blocks = -(-size // _BLOCK)
    ways, rest = np.split(np.frombuffer(data, np.uint8, offset=8), [min(n_blocks, len(data))])
    blocks = rest.reshape(len(ways), _BLOCK).copy()
    for number, (width, as_differences) in enumerate(_WAYS[1:], 1):
        planes = blocks[ways == number].reshape(-1, width, _BLOCK // width)
        integers = np.stack(list(planes.swapaxes(0, 1)), axis=2).view(f"<u{width}")[:, :, 0]
        if as_differences:
            integers = integers.cumsum(axis=1, dtype=integers.dtype)
        blocks[ways == number] = np.ascontiguousarray(integers).view(np.uint8)
    return blocks.tobytes()[:size]


def _rearranged(blocks: U8x2, width: int, as_differences: bool) -> U8x2:
    integers = blocks.view(f"<u{width}")
    if as_differences:
        integers = np.diff(integers, axis=1, prepend=integers.dtype.type(0))
    planes = integers.view(np.uint8).reshape(len(blocks), -1, width).swapaxes(1, 2)
    return planes.reshape(len(blocks), _BLOCK)
