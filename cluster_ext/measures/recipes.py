"""How each metric prepares its rows, once, and which kernel then compares them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf, nan
from typing import Any

import numpy as np
lazy from scipy.stats import rankdata

from .._core import rowwise
from .._core.metrics import Kernel, Points, cross_distances
from .._core.sketch import Sketch
from .._inputs.arrays import as_floats, check_finite, extent_of
from .._inputs.options import as_number, as_vector
from .._interruptible import eigh, product

Tables = Sequence[np.ndarray]  # one table for pdist, two for cdist
# The kernels that are a Euclidean distance (True) or its square (False), times a factor.
_FROM_CHORD = {
    ("squared", "root"): (True, 1.0),
    ("squared", "sum"): (False, 1.0),
    ("product", "cosine"): (False, 0.5),
}


@dataclass(slots=True)
class Recipe:
    """Prepared rows, and the term and finish of ``formulas.pxd`` that compare them."""

    tables: Tables
    term: str
    finish: str
    weights: np.ndarray | None = None
    power: float = 2.0
    total: float = 0.0
    gaps: bool = False  # NaN marks a cell to leave out of its row's pairs
    # Rows, through all tables, that have no distance to anything: by reason, a mask and the value.
    undefined: dict[str, tuple[np.ndarray, float]] = field(default_factory=dict)

    def kernel(self, gain: float = 1.0) -> Kernel:
        stride = self.tables[0].shape[1]
        return Kernel(
            self.term, self.finish, stride, self.weights, self.power, self.total, gain, self.gaps
        )

    def source(self, gain: float = 1.0) -> Points:
        return Points(self.kernel(gain), self.tables[0])

    def sketch(self) -> Sketch | None:
        """Quick lower bounds on the first table's distances, if the metric has them."""
        shape = _FROM_CHORD.get((self.term, self.finish))
        return None if shape is None else sketch_of(self.unweighted_points(), *shape)

    def unweighted_points(self) -> np.ndarray:
        """The first table, stretched so that a squared or absolute term needs no weights."""
        if self.weights is None:
            return self.tables[0]
        stretch = np.sqrt(self.weights) if self.term == "squared" else self.weights
        return (self.tables[0] - central_values(self.tables[0])) * stretch


def sketch_of(points: np.ndarray, root: bool = False, gain: float = 1.0) -> Sketch:
    """Lower bounds on `gain` times the squared Euclidean distances, or on their roots."""
    extent = extent_of(points)
    largest = max(extent.highest - extent.lowest, 1e-150)
    return Sketch(points, central_values(points), largest, root, gain)


def central_values(table: np.ndarray) -> np.ndarray:
    """An origin near the data, made of their own values, so that subtracting it rounds little."""
    sample = np.sort(table[:: 1 + len(table) // 100], axis=0)
    return np.nan_to_num(sample[len(sample) // 2], posinf=0, neginf=0)


def summed(term: str, finish: str, tables: Tables, w: np.ndarray | None = None) -> Recipe:
    return Recipe(tables, term, finish, w, total=tables[0].shape[1] if w is None else w.sum())


def chebyshev(tables: Tables, w: np.ndarray | None = None) -> Recipe:
    return summed("largest", "sum", tables)  # columns of zero weight are gone; the rest count alike


def minkowski(tables: Tables, w: np.ndarray | None = None, p: float = 2.0) -> Recipe:
    if p == inf:
        return chebyshev(tables)
    if as_number(p, "p") <= 0:
        raise ValueError(f"p must be greater than 0, got {p}")
    term, finish = {1.0: ("absolute", "sum"), 2.0: ("squared", "root")}.get(
        float(p), ("power", "power-root")
    )
    return replace(summed(term, finish, tables, w), power=float(p))


def _varying(rows: np.ndarray, what: str, least: int) -> np.ndarray:
    """Rows that can estimate variances."""
    if len(rows) < least:
        raise ValueError(f"{what}: it needs at least {least} observations, got {len(rows)}")
    constant = ~(np.fmax.reduce(rows) > np.fmin.reduce(rows))
    if constant.any():
        raise ValueError(f"{what}: column {constant.argmax()} has no variance")
    return rows


def seuclidean(tables: Tables, V: Any = None) -> Recipe:
    if V is None:
        rows = _varying(np.concatenate(tables), "seuclidean cannot scale the columns", 2)
        V = np.nanvar(rows, axis=0, ddof=1)
    V = as_vector(V, "V", tables[0].shape[1])
    if (V <= 0).any():
        raise ValueError(f"V must be positive, but column {(V <= 0).argmax()} has no variance")
    return summed("squared", "root", tables, 1 / V)


def mahalanobis(tables: Tables, VI: Any = None) -> Recipe:
    """Euclidean distance between whitened rows."""
    d = tables[0].shape[1]
    if VI is None:
        rows = np.concatenate(tables)
        rows = rows[np.isfinite(rows).all(axis=1)]
        _varying(rows, "mahalanobis found a singular covariance matrix", d + 1)
        rows -= rows[0].copy()
        rows -= rows.mean(axis=0)
        matrix = product(rows.T, rows) / (len(rows) - 1)
    else:
        matrix = as_floats(VI, "VI")
        matrix = matrix.reshape(1, 1) if matrix.size == 1 else matrix
        if matrix.shape != (d, d):
            raise ValueError(f"VI must have shape {(d, d)}, got {matrix.shape}")
        check_finite(matrix, "VI")
    # On a unit diagonal, the eigenvalues do not depend on the columns' units.
    scale = np.sqrt(abs(matrix.diagonal()))
    scale[scale == 0] = 1
    values, vectors = eigh((matrix + matrix.T) / 2 / np.outer(scale, scale))
    noise = 16 * d * np.finfo(float).eps * abs(values).max()
    if VI is None:
        if values[0] <= noise:
            raise ValueError(
                "mahalanobis found a singular covariance matrix: column "
                f"{abs(vectors[:, 0]).argmax()} is a linear combination of others"
            )
        whitener = vectors / np.sqrt(values) / scale[:, None]
    elif values[0] < -1e6 * noise:  # an inverse carries its matrix's condition number in its error
        raise ValueError("VI must be positive semidefinite, as an inverse covariance matrix is")
    else:
        whitener = vectors * np.sqrt(values.clip(0)) * scale[:, None]
    origin = central_values(tables[0])
    # Our own product, unlike BLAS's, gives equal rows equal bits.
    kernel = Recipe(tables, "product", "sum").kernel()
    whitened = [np.empty_like(table) for table in tables]
    for table, out in zip(tables, whitened, strict=True):
        cross_distances(kernel, table - origin, np.ascontiguousarray(whitener.T), out, 1)
    return Recipe(whitened, "squared", "root")


def cosine(
    tables: Tables, w: np.ndarray | None = None, centered: bool = False, workers: int = 1
) -> Recipe:
    weights = np.ones(tables[0].shape[1]) if w is None else w
    units = [np.empty_like(table) for table in tables]
    flat = [np.empty(len(table), bool) for table in tables]
    for table, out, mask in zip(tables, units, flat, strict=True):
        rowwise.unit_rows(table, weights, centered, out, mask.view(np.uint8), workers)
    reason = "is constant" if centered else "has zero norm"
    return Recipe(units, "product", "cosine", undefined={reason: (np.concatenate(flat), nan)})


def cosine_with_gaps(tables: Tables, w: np.ndarray | None = None, centered: bool = False) -> Recipe:
    """Each pair has its own means and norms, so rows are only brought near to those."""
    rows = []
    for table in tables:
        if centered:
            table = table - np.fmin.reduce(table, axis=1, keepdims=True)
        rows.append(np.ldexp(table, -np.frexp(np.fmax.reduce(abs(table), axis=1))[1][:, None]))
    return Recipe(rows, "product", "correlation" if centered else "cosine", w)


def spearman(tables: Tables) -> Recipe:
    return cosine([as_floats(rankdata(table, axis=1), "ranks") for table in tables], centered=True)


def intraclass(finish: str, tables: Tables) -> Recipe:
    if tables[0].shape[1] < 2:
        raise ValueError("an intraclass correlation needs at least two columns")
    rows = []
    for table in tables:
        shifted = table - table[:, :1]  # so that a constant row is exactly zero
        mean = shifted.mean(axis=1, keepdims=True)
        centered = shifted - mean
        rows.append(np.c_[centered, table[:, :1] + mean, (centered**2).sum(axis=1)])
    return Recipe(rows, "squared", finish)


def gower(tables: Tables, nominal: np.ndarray, w: np.ndarray | None = None) -> Recipe:
    """Over its range a number differs by at most 1, and different codes differ by at least 1."""
    stacked = np.concatenate(tables)
    check_finite(stacked, "the data", allow_missing=True)
    low, high = np.fmin.reduce(stacked), np.fmax.reduce(stacked)
    ranges = np.where(nominal | ~(high > low), 1, high - low)
    return summed("capped", "mean", [(table - low) / ranges for table in tables], w)


def jensenshannon(tables: Tables) -> Recipe:
    with np.errstate(all="ignore"):
        shares = [table / table.sum(axis=1, keepdims=True) for table in tables]
    improper = np.concatenate([(t < 0).any(axis=1) | ~t.any(axis=1) for t in tables])
    undefined = {"is not a distribution: it has a negative entry, or only zeros": (improper, inf)}
    return Recipe(shares, "divergence", "half-root", undefined=undefined)


def _bit_packed(tables: Tables) -> tuple[Tables, bool]:
    packed = [np.empty((len(table), (table.shape[1] + 63) // 64 + 1)) for table in tables]
    only_ones = [rowwise.pack_bits(*pair) for pair in zip(tables, packed, strict=True)]
    return packed, all(only_ones)


def binary(finish: str, tables: Tables, w: np.ndarray | None = None) -> Recipe:
    """Nonzero is true. Each prepared row ends with its total weight of ones."""
    if w is None:
        recipe = Recipe(_bit_packed(tables)[0], "bits", finish, total=tables[0].shape[1])
    else:  # cumsum adds in the kernel's order, so that equal rows differ by exactly 0
        rows = [np.c_[table != 0, ((table != 0) * w).cumsum(axis=1)[:, -1]] for table in tables]
        recipe = Recipe(rows, "product", finish, w, total=w.cumsum()[-1])
    if finish in ("ochiai", "phi"):
        ones = np.concatenate([table[:, -1] for table in recipe.tables])
        recipe.undefined["is all zeros"] = (ones == 0, nan)
        if finish == "phi":
            recipe.undefined["has no zeros"] = (ones == recipe.total, nan)
    return recipe


def binary_with_gaps(finish: str, tables: Tables, w: np.ndarray | None = None) -> Recipe:
    return Recipe([abs(np.sign(table)) for table in tables], "product", finish, w)


def hamming(tables: Tables, w: np.ndarray | None = None) -> Recipe:
    if w is None and np.isin(tables[0][0], (0, 1)).all():
        packed, is_binary = _bit_packed(tables)
        if is_binary:
            return Recipe(packed, "bits", "mismatch", total=tables[0].shape[1])
    return summed("unequal", "mean", tables, w)


def two_empty_rows(binary_rows: np.ndarray) -> tuple[int, int, str] | None:
    empty = np.flatnonzero(binary_rows[:, -1] == 0)
    return (int(empty[0]), int(empty[1]), "are both all zeros") if len(empty) > 1 else None


def two_opposite_rows(rows: np.ndarray) -> tuple[int, int, str] | None:
    seen: dict[bytes, int] = {}
    for j in np.flatnonzero(~rows.any(axis=1)) if rows.min() >= 0 else range(len(rows)):
        if (i := seen.get((0.0 - rows[j]).tobytes())) is not None:
            return i, int(j), "sum to zero in every column"
        seen[(rows[j] + 0.0).tobytes()] = int(j)
    return None
