"""``scipy.cluster.vq``, several times faster, and exact far from the origin."""

import warnings
from collections.abc import Callable
from math import inf
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import vq as _scipy
from scipy.cluster.vq import ClusterError as ClusterError
lazy from scipy.cluster.vq import py_vq as py_vq  # SciPy 1.20 is to remove it

from ._core.codebook import Codebook
from ._core.observations import Observations
from ._core.residuals import residuals
from ._core.seeding import spread_seeds
from ._inputs.arrays import as_floats, check_table_shape, extent_of, names_of
from ._inputs.memory import require_memory
from ._inputs.options import as_count, as_number, as_workers, look_up
from ._inputs.partitions import VALUE_LIMIT, Sample, as_centers, as_sample
from ._inputs.seeds import as_generator
from ._interruptible import thin_svd
from ._thread_limits import one_thread
from .methods.partitioning.nearest import assign_once, column_moments, track_clusters
from .methods.partitioning.seeds import as_cluster_count

__all__ = list(_scipy.__all__)

_EMPTY = "One of the clusters is empty. Re-run kmeans with a different initialization."


def whiten(
    obs: ArrayLike, check_finite: bool | None = None, *, workers: int | None = None
) -> np.ndarray:
    """Divide each column by its standard deviation. A constant column is left, with a warning.

    With ``check_finite=False`` there is no warning, and a column that is not finite becomes NaN.

    Examples
    --------
    >>> whiten([[1.0, 10.0], [3.0, 50.0]])
    array([[1. , 0.5],
           [3. , 2.5]])
    """
    values, workers = as_floats(obs, "obs", keep_float32=True), as_workers(workers)
    if values.size == 0:
        return values.copy()
    table = values.reshape(len(values), -1) if values.ndim else values
    checking = check_finite is None or check_finite
    if checking or extent_of(table, workers).finite:
        as_sample(obs if values.ndim == 2 else table, workers, name="obs")
    deviations = np.sqrt(column_moments(Observations(table))[1])
    if checking and not deviations.all():
        warnings.warn(
            "Some columns have standard deviation zero. "
            "The values of these columns will not change.",
            RuntimeWarning,
            stacklevel=2,
        )
    deviations[deviations == 0] = 1
    return (table / deviations.astype(table.dtype)).reshape(values.shape)


def vq(
    obs: ArrayLike, code_book: ArrayLike, check_finite: bool = True, *, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's nearest code, and its distance from it. Ties go to the lowest index.

    Values that are not finite are always refused: noticing them costs nothing.

    Examples
    --------
    >>> vq([[0.0], [4.0], [9.0]], [[1.0], [9.0]])
    (array([0, 0, 1], dtype=int32), array([1., 3., 0.]))
    """
    workers = as_workers(workers)
    values = as_floats(obs, "obs", keep_float32=True)
    book = as_floats(code_book, "code_book", keep_float32=True)
    rows, centers = _columns(values), _shaped_book(book, "code_book", values)
    codebook = Codebook(centers.astype(float, copy=False))
    if codebook.magnitude > VALUE_LIMIT:
        as_centers(centers, "code_book", None, rows.shape[1])
    if len(rows):
        sample = Sample(Observations(rows), names_of(obs), "obs", workers)
        state = assign_once(sample, codebook, workers)
        codes, distances = state.labels, state.distances()
    else:
        codes, distances = np.empty(0, np.int32), np.empty(0)
    if obs is values and code_book is book and values.itemsize == 8:
        return codes, distances
    given = np.promote_types(_given_type(obs, values), _given_type(code_book, book))
    return (
        codes if given.kind == "f" else codes.astype(np.intp),
        distances.astype(np.float32) if given == np.float32 else distances,
    )


def kmeans(
    obs: ArrayLike,
    k_or_guess: ArrayLike,
    iter: int = 20,
    thresh: float = 1e-5,
    check_finite: bool = True,
    *,
    rng: Any = None,
    seed: Any = None,
    workers: int | None = None,
) -> tuple[np.ndarray, np.floating]:
    """The best code book of `iter` runs from random rows, or of one run from a guess.

    Returns the code book, without any code that lost its rows, and the mean distance from rows to
    their codes. A run ends when that mean changes by at most `thresh`, which is in the units of
    `obs`. `rng`, and the older `seed`, give SciPy's draws.

    Examples
    --------
    >>> kmeans([0.0, 1.0, 9.0, 10.0], [0.0, 1.0])
    (array([0.5, 9.5]), np.float64(0.5))
    """
    workers, thresh = as_workers(workers), as_number(thresh, "thresh", 0)
    runs, generator = as_count(iter, "iter"), _generator(rng, seed)
    values, sample = _observations(obs, "obs", workers)
    guess = as_floats(k_or_guess, "k_or_guess")
    if guess.size != 1 or guess.ndim == 2:
        books = [_code_book(guess, "k_or_guess", values)]
    elif not guess.item().is_integer():
        raise ValueError("If k_or_guess is a scalar, it must be an integer.")
    else:
        books = [_points(sample, int(guess.item()), generator, workers) for _ in range(runs)]
    book, distortion = min(
        (_refine(sample, book, thresh, workers) for book in books), key=itemgetter(1)
    )
    return _like(values, book), values.dtype.type(distortion)


def kmeans2(
    data: ArrayLike,
    k: ArrayLike,
    iter: int = 10,
    thresh: float = 1e-5,
    minit: str = "random",
    missing: str = "warn",
    check_finite: bool = True,
    *,
    rng: Any = None,
    seed: Any = None,
    workers: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The centroids after `iter` passes, and the labels whose means they are.

    `minit` is "random" (drawn from a normal distribution fitted to the data), "points", "++" or
    "matrix" (`k` holds the centroids). An empty cluster keeps its centroid, and `missing` says
    whether to "warn" or "raise". `thresh` is unused, as in SciPy.

    Examples
    --------
    >>> kmeans2([0.0, 1.0, 9.0, 10.0], [0.0, 1.0])
    (array([0.5, 9.5]), array([0, 0, 1, 1], dtype=int32))
    """
    workers, passes = as_workers(workers), as_count(iter, "iter")
    strict = look_up({"warn": False, "raise": True}, missing, "missing")
    generator = _generator(rng, seed)
    values, sample = _observations(data, "data", workers)
    book = as_floats(k, "k")
    if minit == "matrix" or book.size != 1 or book.ndim == 2:
        book = _code_book(book, "k", values)
    else:
        count = as_count(int(as_number(book.item(), "k")), "k")
        if count != book.item():
            warnings.warn("k was not an integer, was converted.", stacklevel=2)
        book = look_up(_STARTS, minit, "minit")(sample, count, generator, workers)
    state = track_clusters(sample, book, workers)
    for _ in range(passes):
        labels = state.assign(book)
        means, sizes = state.totals.means()
        if not sizes.all():
            if strict:
                raise ClusterError(_EMPTY)
            warnings.warn(_EMPTY, stacklevel=2)
            means[sizes == 0] = book[sizes == 0]
        before, book = book, _rounded(sample, means)
        if (before == book).all():
            break
    return _like(values, book), labels


def _refine(
    sample: Sample, book: np.ndarray, thresh: float, workers: int
) -> tuple[np.ndarray, float]:
    state, distortion, change = track_clusters(sample, book, workers), inf, inf
    while True:
        if len(book) < state.book.k:
            state = track_clusters(sample, book, workers)
        total = residuals(sample.data, book, state.assign(book), True, None, workers)
        if not change > thresh:  # one pass late, so that the distortion is this book's
            return book, total / sample.data.n
        means, sizes = state.totals.means()
        book = _rounded(sample, means if sizes.all() else means[sizes > 0])
        distortion, change = total / sample.data.n, abs(distortion - total / sample.data.n)


def _generator(rng: Any, seed: Any) -> Any:
    """SciPy's rule: `seed` is read the old way, and with neither NumPy's global state is used."""
    if rng is not None:
        if seed is not None:
            raise TypeError("pass rng or its older form seed, not both")
        return as_generator(rng)
    if seed is None or seed is np.random:
        return np.random
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return seed
    return np.random.RandomState(as_count(seed, "seed", 0))


def _points(sample: Sample, k: int, generator: Any, workers: int) -> np.ndarray:
    n = sample.data.n
    return sample.X[generator.choice(n, as_cluster_count(k, n), replace=False)].astype(float)


def _spread(sample: Sample, k: int, generator: Any, workers: int) -> np.ndarray:
    require_memory(8.0 * k * sample.data.d, "a code book of k codes", "Lower k.")
    is_new = isinstance(generator, np.random.Generator)
    first = (generator.integers if is_new else generator.randint)(sample.data.n)
    return spread_seeds(sample.data, first, generator.uniform(size=(k - 1, 1)), workers)


def _normal(sample: Sample, k: int, generator: Any, workers: int) -> np.ndarray:
    (n, d), mean = sample.X.shape, column_moments(sample.data)[0]
    centred = (sample.X - mean) / max(n - 1, 1) ** 0.5
    with one_thread():
        try:
            root = np.linalg.cholesky(centred.T @ centred).T if d <= n else _root(centred)
        except np.linalg.LinAlgError:
            root = _root(centred)
        return generator.standard_normal((k, len(root))) @ root + mean


def _root(centred: np.ndarray) -> np.ndarray:
    """A square root of a covariance matrix that may be singular."""
    _, lengths, axes = thin_svd(centred)
    return lengths[:, None] * axes


_STARTS: dict[str, Callable[[Sample, int, Any, int], np.ndarray]] = {
    "random": _normal,
    "points": _points,
    "++": _spread,
}


def _columns(values: np.ndarray) -> np.ndarray:
    """SciPy reads a vector as one variable."""
    return values[:, None] if values.ndim == 1 else values


def _observations(obs: Any, name: str, workers: int) -> tuple[np.ndarray, Sample]:
    values = as_floats(obs, name, keep_float32=True)
    return values, as_sample(_columns(values), workers, name=name)


def _code_book(book: np.ndarray, name: str, values: np.ndarray) -> np.ndarray:
    centers = _shaped_book(book, name, values)
    return as_centers(centers, name, None, centers.shape[1])


def _shaped_book(book: np.ndarray, name: str, values: np.ndarray) -> np.ndarray:
    """A table of codes that suits the observations. Its values have not been read."""
    if book.ndim != values.ndim or book.ndim not in (1, 2):
        raise ValueError(
            f"{name} and the observations should have the same rank, 1 or 2, "
            f"but have shapes {book.shape} and {values.shape}"
        )
    centers = _columns(book)
    if book.shape[1:] != values.shape[1:] or not book.size:
        check_table_shape(_columns(values), "the observations", 0)
        as_centers(centers, name, None, _columns(values).shape[1])
    return centers


def _given_type(given: Any, values: np.ndarray) -> np.dtype:
    if isinstance(given, np.ndarray | list) and (dtype := np.asarray(given).dtype).kind in "biuf":
        return dtype
    return values.dtype


def _rounded(sample: Sample, book: np.ndarray) -> np.ndarray:
    """SciPy keeps the codes in the observations' type."""
    return book if sample.X.itemsize == 8 else book.astype(np.float32).astype(float)


def _like(values: np.ndarray, book: np.ndarray) -> np.ndarray:
    return book.astype(values.dtype).reshape(-1, *values.shape[1:])
