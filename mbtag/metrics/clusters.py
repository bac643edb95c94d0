"""Score clusters against gold labels, which they need not match in name or in number."""

from typing import Any

import numpy as np

from mbtag.base.arrays import Array
from mbtag.base.errors import DataError
from mbtag.base.symbols import MISSING, Column
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.graph import Sparse


def score_clusters(gold: Column, found: Column) -> dict[str, Any]:
    """The usual scores, over the items that have a gold label. The unclustered count as a cluster.

    `many_to_one` maps each cluster to its commonest gold label, and so rises with `classes`.
    `one_to_one` uses each gold label once, in the best way. `perplexity` is that of the gold label
    given the cluster, and 1 at best.
    """
    scored = gold.ids != MISSING
    if not scored.any():
        raise DataError("there are no gold labels to score against")
    table = contingency(gold, found)
    n_items = int(scored.sum())
    sizes = table.sum(axis=1)
    of_found, of_gold = _entropy(sizes), _entropy(table.sum(axis=0))
    shared = max(of_found + of_gold - _entropy(table.data), 0.0)
    return {
        "tokens": n_items,
        "classes": int(np.count_nonzero(sizes)),
        "many_to_one": float(table.max(axis=1).sum() / n_items),
        "one_to_one": _best_matching(table) / n_items,
        "v_measure": 2 * shared / (of_found + of_gold) if of_found + of_gold else 1.0,
        "adjusted_rand": adjusted_rand(table),
        "perplexity": float(np.exp(max(of_gold - shared, 0.0))),
    }


def contingency(gold: Column, found: Column) -> Sparse:
    """`counts[cluster + 1, gold label]`. Row 0 is for the unclustered."""
    return count_pairs(found.ids + 1, gold.ids, (found.types.size + 1, gold.types.size))


def adjusted_rand(table: Sparse) -> float:
    """Agreement on which pairs belong together: 1 at best, and 0 by chance or for one cluster."""
    both, in_found, in_gold, in_all = (
        float(np.sum(counts * (counts - 1.0)))
        for counts in (table.data, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    expected = in_found * in_gold / max(in_all, 1)
    best = (in_found + in_gold) / 2
    return (both - expected) / (best - expected) if best > expected else 1.0


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _best_matching(table: Sparse) -> float:
    """The most items that pairs of a row and a column can hold, if none is used twice."""
    from scipy.sparse import eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A spare column for each row, worth less than an item in all, lets rows go unmatched.
    n_rows, n_columns = table.shape
    padded = hstack([table, eye_array(n_rows) / (n_rows + 1)], format="csr")
    rows, columns = min_weight_full_bipartite_matching(padded, maximize=True)
    return float(padded[rows, columns][columns < n_columns].sum())
