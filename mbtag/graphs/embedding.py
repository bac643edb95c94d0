"""Dense vectors from sparse counts, and clusters of vectors."""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import F32, F64, I32, I64, F32x2
from mbtag.base.jit.intrinsics import loose_sum
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map, slices
from mbtag.graphs.graph import Graph, Sparse
from mbtag.graphs.similarity import unit_rows

_SMOOTHING = 0.75  # of the contexts' counts, or PMI would favour the rarest (Levy et al. 2015)
_SPARE_DIMENSIONS = 10
_DIFFUSION_STEPS = 40
_ROWS_AT_ONCE = 2048


def positive_pmi(counts: Sparse) -> Sparse:
    """The pointwise mutual information of row and column, where it is positive."""
    pmi = counts.astype(np.float32)
    rows, columns = pmi.sum(axis=1), pmi.sum(axis=0) ** _SMOOTHING
    expected = np.repeat(rows, np.diff(pmi.indptr)) * columns[pmi.indices] / columns.sum()
    pmi.data = np.maximum(np.log(pmi.data / expected), 0).astype(np.float32)
    pmi.eliminate_zeros()
    return pmi


def reduced(matrix: Sparse, n_dimensions: int, seed: int, power: float = 1.0) -> F32x2:
    """The rows as U * S**power of a randomised singular value decomposition (Halko et al. 2011).

    scipy's `svds` takes about seven times as long, and these vectors need not be exact.
    """
    matrix = matrix.tocsr(copy=True)
    # Long rows belong to common words, which would otherwise take up all the dimensions.
    matrix.data /= np.repeat(matrix.power(2).sum(axis=1) ** 0.25, np.diff(matrix.indptr))
    shape = matrix.shape[0], n_dimensions + _SPARE_DIMENSIONS
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    times, transposed_times = _multiplier(matrix), _multiplier(matrix.T.tocsr())
    for _ in range(2):
        basis = _principal(times(transposed_times(basis)))[0]
    axes, values = _principal(transposed_times(basis))
    scales = np.maximum(values[:n_dimensions], np.float32(1e-6)) ** (power - 1)
    return times(np.ascontiguousarray(axes[:, :n_dimensions])) * scales


def _multiplier(matrix: Sparse) -> Callable[[F32x2], F32x2]:
    """`matrix @ dense`, on threads. scipy gives the same numbers in nearly twice the CPU time."""
    offsets, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    weights = matrix.data.astype(np.float32, copy=False)

    def times(dense: F32x2) -> F32x2:
        product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
        parallel_map(
            lambda rows: _multiply(offsets[rows.start :], columns, weights, dense, product[rows]),
            slices(len(product), _ROWS_AT_ONCE),
        )
        return product

    return times


@kernel
def _multiply(offsets: I64, columns: I32, weights: F32, dense: F32x2, product: F32x2) -> None:
    """Add to `product` a CSR matrix (`offsets`, `columns`, `weights`) times `dense`.

    It adds in scipy's order, but four rows at a time and with the CPU's widest instructions.
    """
    for row in range(len(product)):
        sums, at, end = product[row], offsets[row], offsets[row + 1]
        while at + 4 <= end:
            a, b = dense[columns[at]], dense[columns[at + 1]]
            c, d = dense[columns[at + 2]], dense[columns[at + 3]]
            wa, wb, wc, wd = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
            for j in range(len(sums)):
                sums[j] = sums[j] + wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
            at += 4
        for last in range(at, end):
            a, wa = dense[columns[last]], weights[last]
            for j in range(len(sums)):
                sums[j] += wa * a[j]


def _principal(vectors: F32x2) -> tuple[F32x2, F32]:
    """U and S of a tall matrix. Columns beyond its rank are zero."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    values, axes = np.sqrt(np.maximum(squares[::-1], 0)), axes[:, ::-1]
    scales = np.where(values > 1e-3 * values[0], 1 / np.maximum(values, 1e-20), 0)
    return vectors @ (axes * scales).astype(np.float32), values.astype(np.float32)


def spectral(graph: Graph, n_dimensions: int, seed: int) -> F32x2:
    """Unit vectors that are close for nodes in one dense part of a graph (Ng et al. 2002)."""
    walk = graph.matrix()
    walk = (walk + walk.T).tocsr()
    scales = np.maximum(walk.sum(axis=1), np.float32(1e-9)) ** -0.5
    walk.data *= np.repeat(scales, np.diff(walk.indptr)) * scales[walk.indices]
    shape = graph.n_nodes, n_dimensions + _SPARE_DIMENSIONS
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for step in range(_DIFFUSION_STEPS):
        if step % 5 == 0:
            basis = _principal(basis)[0]
        basis = walk @ basis + basis / 2  # shifted, so that no negative eigenvalue leads
    return unit_rows(_principal(basis)[0][:, :n_dimensions])


def k_means(
    vectors: F32x2, n_clusters: int, random: np.random.Generator, rounds: int = 10, tries: int = 1
) -> tuple[I32, F32x2]:
    """Spherical k-means of unit vectors: the cluster of each, and the centres, some maybe empty."""
    results = []
    for _ in range(tries):
        clusters, cosines = np.zeros(len(vectors), np.int32), np.zeros(len(vectors), np.float32)
        centres = np.empty((n_clusters, vectors.shape[1]), np.float32)
        _k_means(vectors, random.random(n_clusters), rounds, centres, clusters, cosines)
        results.append((cosines.sum(), clusters, centres))
    return max(results, key=lambda result: result[0])[1:]


def dot(one: F32, other: F32) -> float:
    total = np.float32(0)
    for i in range(len(one)):
        total = loose_sum(total, one[i] * np.float32(other[i]))
    return total  # type: ignore[return-value]


def scale_to(vector: F32, length: float) -> None:
    factor = np.float32(length / max(np.sqrt(dot(vector, vector)), 1e-20))
    for i in range(len(vector)):
        vector[i] *= factor


@kernel
def _k_means(
    vectors: F32x2, draws: F64, rounds: int, centres: F32x2, clusters: I32, cosines: F32
) -> None:
    """Fill `centres`, and for each vector its cluster and its cosine with that centre.

    `draws` has a random number from 0 to 1 for each centre. `cosines` starts as zeros.
    """
    # As in k-means++, a vector starts a cluster with a chance that grows with its distance.
    for cluster in range(len(centres)):
        left, chosen = draws[cluster] * (len(vectors) - np.float64(cosines.sum())), 0
        while chosen < len(vectors) - 1 and left > 1 - cosines[chosen]:
            left -= 1 - cosines[chosen]
            chosen += 1
        for j in range(centres.shape[1]):
            centres[cluster, j] = vectors[chosen, j]
        for i in range(len(vectors)):
            cosine = dot(vectors[i], centres[cluster])
            if cosine > cosines[i]:
                cosines[i], clusters[i] = cosine, cluster
    for _ in range(rounds):
        centres[:] = 0
        for i in range(len(vectors)):
            centre, vector = centres[clusters[i]], vectors[i]
            for j in range(len(centre)):
                centre[j] += vector[j]
        for cluster in range(len(centres)):
            scale_to(centres[cluster], 1.0)
        n_moved = 0
        for i in range(len(vectors)):
            old, cosines[i] = clusters[i], -2
            for cluster in range(len(centres)):
                cosine = dot(vectors[i], centres[cluster])
                if cosine > cosines[i]:
                    cosines[i], clusters[i] = cosine, cluster
            if clusters[i] != old:
                n_moved += 1
        if 100 * n_moved < len(vectors):
            break
