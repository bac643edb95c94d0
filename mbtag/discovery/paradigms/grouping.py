"""Group forms by average linkage, so that one good link cannot chain two words together."""

import heapq

import numpy as np

from mbtag.base.arrays import F64, I32, Array

_NEGLIGIBLE = 0.03


def group(n_words: int, first: Array, second: Array, chances: F64, threshold: float) -> I32:
    """For each word, the first of its group. Pairs that are not listed have no chance."""
    sums: list[dict[int, float]] = [{} for _ in range(n_words)]
    sizes, heads = [1] * n_words, np.arange(n_words, dtype=np.int32)
    kept = chances > _NEGLIGIBLE
    links = list(zip(*(part[kept].tolist() for part in (chances, first, second)), strict=True))
    for chance, one, other in links:
        sums[one][other] = sums[other][one] = chance
    queue = [(-chance, one, other) for chance, one, other in links if chance >= threshold]
    heapq.heapify(queue)

    def mean(one: int, other: int) -> float:
        return sums[one].get(other, 0) / (sizes[one] * sizes[other])

    while queue:
        priority, *pair = heapq.heappop(queue)
        head, gone = sorted(pair)
        if mean(head, gone) != -priority:
            continue  # one of the two has grown since
        heads[gone] = head
        sizes[head] += sizes[gone]
        for other, total in sums[gone].items():
            del sums[other][gone]
            if other != head:
                sums[head][other] = sums[other][head] = sums[head].get(other, 0) + total
        sums[gone] = {}
        for other in sums[head]:
            if mean(head, other) >= threshold:
                heapq.heappush(queue, (-mean(head, other), head, other))
    while (heads[heads] != heads).any():
        heads = heads[heads]
    return heads
