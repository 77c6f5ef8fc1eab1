"""Density linkage: single linkage along links between neighbours, densest first.

A link's length is the inverse of the density along it. Lengths are held as logarithms, since a
volume in many dimensions soon leaves float64.
"""

from collections.abc import Callable
from math import log2
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from .._core.density_links import follow_links, nearest_objects
from .._core.numbering import linkage_matrix
from .._core.tie_rule import TOLERANCE
from .._inputs.dissimilarity import Dissimilarity
from .._inputs.memory import require_memory
from .._inputs.options import Seed, as_count, as_number
from .._interruptible import interruptibly
from ..measures.pairs import Pairs, as_pairs
from .cuts import subtree_maxima
from .history import first_leaves, subtree_sums
from .leaves import Leaves, Request
from .linkage import LINKAGES, build_linkage
from .tree import Tree
lazy from .partitioning import kmeans

HYBRID_LIMIT = 2_000  # preliminary clusters: finding which are adjacent is cubic in them
_LONGEST = 690.0  # the logarithm of a height that float64 can still double
_KD_TREE_ROWS, _KD_TREE_COLUMNS = 2_000, 8  # with fewer rows or more columns, scanning is quicker

# From (leaves, m) to the scaled distances and indices of their m nearest.
type Search = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]


class Links(NamedTuple):
    ends: np.ndarray  # (m, 2), the lower leaf first
    lengths: np.ndarray  # logarithms, 0 at the greatest density


class Joins(NamedTuple):
    merges: np.ndarray  # (leaf, leaf, height, whether tied), in the order made
    n_linked: int  # the rest join groups that no link connects


def neighbourhoods(
    two_stage: bool,
    request: Request,
    k: Any = None,
    radius: Any = None,
    mode: Any = None,
    dim: Any = None,
) -> Tree:
    """Wong and Lane's kth-nearest-neighbour estimate, or a uniform kernel of fixed radius."""
    _refuse_squaring(request)
    leaves = request.leaves
    leaves.require_non_negative("densities are estimated from distances")
    if radius is None:
        total = int(leaves.masses.sum() * (1 + TOLERANCE / 2))
        if total < 2:
            raise ValueError("k counts cases, so the weights must add up to at least 2")
        k = min(round(2 * log2(total)), total // 3 + 2) if k is None else k
        k = as_count(k, "k", 2, total)
    elif k is not None:
        raise ValueError("give k or radius, not both")
    elif as_number(radius, "radius") <= 0:
        raise ValueError(f"radius must be greater than 0, got {radius}")
    mode = (k or 2) if mode is None else as_count(mode, "mode")
    dim = leaves.n_columns if dim is None else as_number(dim, "dim", 1)
    radii, counts, ends = _balls(leaves, k, radius, request.workers)
    # A ball around k equal rows has no volume: it is given that of the smallest ball that has.
    radii = np.maximum(radii, radii[radii > 0].min() if radii.any() else 1.0)
    sparsity = dim * np.log(radii / radii.min()) - np.log(counts)
    sparsity -= sparsity.min()
    links = Links(ends, np.logaddexp(*sparsity[ends].T) - np.log(2))
    joins = _join(request, leaves.pairs, links, leaves.masses, mode if two_stage else np.inf)
    return _tree(request, joins, mode, 100 * np.exp(-sparsity))


def _refuse_squaring(request: Request) -> None:
    if request.squared:
        raise ValueError(f"method {request.method!r} has nothing to square: leave square as None")


def _neighbour_search(leaves: Leaves, workers: int) -> tuple[Search, np.ndarray]:
    """A search, and all the leaves in the order in which it is quickest."""
    if leaves.is_euclidean and leaves.pairs.n > _KD_TREE_ROWS:
        X = leaves.coordinates()
        if X.shape[1] <= _KD_TREE_COLUMNS:
            index = interruptibly(200 * X.size, KDTree, X)
            return lambda rows, m: index.query(X[rows], m, workers=workers), index.indices
    source = leaves.pairs.source(scaled=True)

    def scan(rows: np.ndarray, m: int) -> tuple[np.ndarray, np.ndarray]:
        distances, neighbours = nearest_objects(source, rows, m, workers)
        order = distances.argsort(axis=1)
        return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbours, order, 1)

    return scan, np.arange(leaves.pairs.n)


def _balls(
    leaves: Leaves, k: int | None, radius: Any, workers: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each leaf's radius and the weight within it, and the pairs of which one holds the other."""
    n, masses = leaves.pairs.n, leaves.masses
    # A leaf is unfinished while its ball may hold more than the neighbours yet found.
    search, unfinished = _neighbour_search(leaves, workers)
    radii = np.full(n, np.inf if k else radius / leaves.pairs.unit)
    counts, wanted = np.empty(n), int((k or 30) / max(masses.mean(), 1)) + 2
    codes: list[np.ndarray] = []
    while len(unfinished):
        wanted = min(wanted, n)
        require_memory(
            64.0 * (len(unfinished) * wanted + sum(map(len, codes))),
            f"density linkage with {wanted:,} neighbours to a row",
            "Use a smaller k or radius, or replace repeated rows by one row and a weight.",
        )
        found = [
            _fill_balls(rows, *search(rows, wanted), masses, k, radii, counts)
            for rows in np.array_split(unfinished, 1 + len(unfinished) * wanted // 2**17)
            if len(rows)
        ]
        unfinished = np.concatenate([rows for rows, _ in found])
        codes += [pairs for _, pairs in found]
        wanted *= 4
    ordered = np.sort(np.concatenate(codes))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return radii, counts, np.c_[np.divmod(distinct, n)][:, ::-1]


def _fill_balls(
    rows: np.ndarray,
    distances: np.ndarray,
    neighbours: np.ndarray,
    masses: np.ndarray,
    k: int | None,
    radii: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Set these rows' radii and counts. Return the unfinished, and the rest's pairs as numbers."""
    n, near_masses = len(masses), masses[neighbours]
    if k:
        enough = near_masses.cumsum(axis=1) >= k * (1 - TOLERANCE)
        radii[rows] = np.where(enough, distances, np.inf).min(axis=1)
    inside = distances <= radii[rows, None] * (1 + TOLERANCE)
    counts[rows] = (near_masses * inside).sum(axis=1)
    unfinished = inside[:, -1] & (inside.shape[1] < n)
    place, rank = np.nonzero(inside & ~unfinished[:, None] & (neighbours != rows[:, None]))
    a, b = rows[place], neighbours[place, rank]
    return rows[unfinished], np.maximum(a, b) * n + np.minimum(a, b)


def hybrid(request: Request, k: Any = None, mode: Any = None, rng: Seed = None) -> Tree:
    """Wong's hybrid: K-means into k clusters, then density linkage of the adjacent ones."""
    _refuse_squaring(request)
    leaves, workers = request.leaves, request.workers
    if not leaves.is_euclidean:
        raise ValueError("method 'hybrid' needs complete observations and a Euclidean metric")
    X, masses = leaves.coordinates(), leaves.masses
    X, (n, dim) = np.ldexp(X, -np.frexp(abs(X).max())[1]), X.shape  # K-means refuses extreme units
    k = min(round(7 * (n / np.log(n)) ** (1 / 3)), n // 2 + 1) if k is None else k
    k = as_count(k, "k", 2, min(n, HYBRID_LIMIT))
    mode = None if mode is None else as_count(mode, "mode")
    found = kmeans(X, k, weights=leaves.weights, rng=rng, workers=workers)
    # Clusters are renumbered by their first rows, which the tie rule goes by.
    firsts = np.sort(np.unique(found.labels, return_index=True)[1])
    if len(firsts) < 2:
        raise ValueError("method 'hybrid' needs at least two distinct rows")
    numbers = np.empty(k, np.intp)
    numbers[found.labels[firsts]] = np.arange(len(firsts))
    labels, centers = numbers[found.labels], found.centers[found.labels[firsts]]
    sizes = np.bincount(labels, masses)
    squares = np.bincount(labels, masses * ((X - centers[labels]) ** 2).sum(axis=1))
    apart = as_pairs(centers, "sqeuclidean", workers=workers).square(workers)
    ends = _gabriel_graph(apart)
    joint = sizes[ends].sum(axis=1)
    spread = squares[ends].sum(axis=1) + joint * apart[*ends.T] / 4
    lengths = dim / 2 * np.log(spread) - (1 + dim / 2) * np.log(joint)
    between = as_pairs(Dissimilarity(apart))
    joins = _join(request, between, Links(ends, lengths - lengths.min()), sizes, mode or np.inf)
    joins.merges[:, :2] = firsts[joins.merges[:, :2].astype(np.intp)]
    others = np.delete(np.arange(n), firsts)
    inner = np.c_[firsts[labels[others]], others, np.zeros((len(others), 2))]
    joins = Joins(np.r_[inner, joins.merges], len(inner) + joins.n_linked)
    return _tree(request, joins, mode, None, len(firsts))


def _gabriel_graph(squares: np.ndarray) -> np.ndarray:
    """The pairs of points with no other in the ball that has them at its poles."""
    detours = squares + np.diag(np.full(len(squares), np.inf))
    adjacent = np.zeros(squares.shape, bool)
    for later in range(1, len(squares)):
        shortest = (detours[:later] + detours[later]).min(axis=1)
        adjacent[later, :later] = squares[later, :later] < shortest
    return np.argwhere(adjacent)[:, ::-1]


def _join(request: Request, pairs: Pairs, links: Links, masses: np.ndarray, mode: float) -> Joins:
    """Follow links, at first sparing clusters of size `mode`. They come ordered by later end."""
    order = links.lengths.argsort()
    starts = np.diff(links.lengths[order], prepend=-np.inf) > TOLERANCE
    level_at, m = starts.cumsum() - 1, len(order)
    heights = np.exp(links.lengths[order[starts]].clip(max=_LONGEST))
    # Tied links go from the last rows to the first, which gives SAS's printed history of iris.
    order = level_at * m - np.sort(level_at * m - order)
    ends, levels = np.ascontiguousarray(links.ends[order]), np.r_[starts.nonzero()[0], m]
    parent, sizes = np.arange(pairs.n), masses.copy()
    link, tied = np.concatenate(
        [
            follow_links(ends, levels, parent, sizes, least, request.tie_rule)
            for least in sorted({mode, np.inf})
        ]
    ).T
    merges = np.c_[ends[link], heights[level_at[link]], tied]
    if len(merges) < pairs.n - 1:
        Z = build_linkage(pairs, LINKAGES["single"], request.workers)
        # Each side of a single-linkage merge is connected by then, so any leaf can stand for it.
        ends = np.ascontiguousarray(first_leaves(Z)[Z[:, :2].astype(np.intp)])
        bridges = follow_links(ends, np.arange(pairs.n), parent, sizes, np.inf, False)[:, 0]
        above = [2 * merges[:, 2].max(initial=1), 0]
        merges = np.r_[merges, np.c_[ends[bridges], np.tile(above, (len(bridges), 1))]]
    return Joins(merges, len(link))


def _tree(
    request: Request,
    joins: Joins,
    mode: int | None,
    densities: np.ndarray | None,
    n_preliminary: int | None = None,
) -> Tree:
    Z, leaves = linkage_matrix(np.ascontiguousarray(joins.merges), False, 1.0), request.leaves
    children, n_groups = Z[:, :2].astype(np.intp), len(Z) + 1 - joins.n_linked
    fusion = np.zeros(len(Z))
    np.divide(100, Z[:, 2], out=fusion, where=(np.arange(len(Z)) < joins.n_linked) & (Z[:, 2] > 0))
    columns: dict[str, np.ndarray] = {"fusion_density": fusion}
    n_modes, notes = None, []
    if densities is not None:
        of_leaves = np.r_[densities, np.zeros(len(Z))][children].max(axis=1)
        peaks = np.r_[densities, subtree_maxima(Z, of_leaves)][children]
        columns.update(lesser_peak=peaks.min(axis=1), greater_peak=peaks.max(axis=1))
    if mode is not None:
        large = subtree_sums(Z, leaves.masses) >= mode
        columns["modal_fusion"] = large[children].all(axis=1) & (fusion > 0)
        merged = np.zeros(len(large), bool)
        merged[children[: joins.n_linked]] = True
        n_large_groups = (large & ~merged)[: len(Z) + 1 + joins.n_linked].sum()
        n_modes = int(columns["modal_fusion"].sum() + n_large_groups)
    if request.tie_rule:
        columns["tie"] = joins.merges[:, 3] > 0
    if n_preliminary:
        notes.append(f"The rows were first put into {n_preliminary} clusters by K-means.")
    if n_groups > 1:
        notes.append(
            f"No link connects the last {n_groups} clusters: single linkage of distances joins "
            "them, at twice the greatest height."
        )
    return Tree(
        Z,
        request.method,
        leaves,
        _columns=columns,
        _n_preliminary=n_preliminary,
        n_modes=n_modes,
        notes=tuple(notes),
    )
