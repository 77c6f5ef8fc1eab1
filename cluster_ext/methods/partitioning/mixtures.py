"""Wolfe's NORMIX and NORMAP: mixtures of normal distributions, fitted by EM."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf, isfinite, log, pi
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..._core import mixture
from ..._core.cluster_totals import cluster_means
from ..._core.observations import Observations
from ..._inputs.memory import require_memory
from ..._inputs.options import Seed, as_number, as_workers, look_up
from ..._inputs.partitions import Sample, as_passes, as_sample
from ..._thread_limits import one_thread
from .k_means import fit_lloyd
from .nearest import check_columns_vary, column_moments, seeded_labels, sum_of_squares
from .partition import Partition
from .seeds import LINKAGE_NAMES, as_cluster_count, hierarchical_labels, plan_starts

_LEAST_MASS = 1e-14  # keeps a component that has lost all its rows finite
_SINGULAR = 1e-14  # a column's variance given the earlier ones, as a share of its own


class _Model(NamedTuple):
    proportions: np.ndarray
    means: np.ndarray
    covariances: np.ndarray  # (k, d, d), or (1, d, d) if it is common

    def expect(
        self, data: Observations, scatter: bool, posteriors: np.ndarray | None, workers: int
    ) -> tuple[float, np.ndarray]:
        (k, d), width = self.means.shape, mixture.padded_width(data.d)
        roots = _cholesky(self.covariances)
        factors = np.zeros((len(roots), width, width))
        factors[:, :d, :d] = np.linalg.inv(roots)
        means, offsets = np.zeros((2, k, width))
        means[:, :d] = self.means
        if len(roots) < k:
            offsets = (means - means[0]) @ factors[0].T
        log_scales = np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1) + d * log(2 * pi) / 2
        constants = np.log(self.proportions) - log_scales
        likelihood, moments = mixture.expect(
            data, means, factors, offsets, constants, scatter, posteriors, workers
        )
        if not isfinite(likelihood):
            raise ValueError("a row of X is too far from every component for float64")
        return float(likelihood), moments

    def posteriors(self, data: Observations, workers: int) -> tuple[float, np.ndarray]:
        require_memory(8.0 * data.n * len(self.means), "the posteriors", "Use fewer rows.")
        out = np.empty((data.n, len(self.means)))
        return self.expect(data, False, out, workers)[0], out


def _cholesky(covariances: np.ndarray) -> np.ndarray:
    try:
        roots = np.linalg.cholesky(covariances)
        left, whole = roots.diagonal(0, 1, 2) ** 2, covariances.diagonal(0, 1, 2)
        if (left > _SINGULAR * whole).all():
            return roots
    except np.linalg.LinAlgError:
        pass
    raise ValueError(
        "a component's covariance matrix is singular: raise ridge, use covariance='common', "
        "or use fewer clusters or columns"
    )


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Partition):
    """A fitted normal mixture. `centers` are its means, and `labels` the likeliest components.

    Attributes
    ----------
    posteriors : ndarray of shape (n, k)
    log_likelihood : float
        Of all the rows together.
    proportions : ndarray of shape (k,)
    covariances : ndarray of shape (k, d, d)
    covariance : {"separate", "common"}
    """

    posteriors: np.ndarray
    log_likelihood: float
    proportions: np.ndarray
    covariances: np.ndarray
    covariance: str

    @property
    def n_parameters(self) -> int:
        k, d = self.centers.shape
        return k - 1 + k * d + (1 if self.covariance == "common" else k) * d * (d + 1) // 2

    @property
    def bic(self) -> float:
        """Schwarz's criterion. Lower is better."""
        return self.n_parameters * log(len(self.labels)) - 2 * self.log_likelihood

    def predict_proba(self, X: Any, *, workers: int | None = None) -> np.ndarray:
        """The posteriors of new rows."""
        workers = as_workers(workers)
        return self._posteriors(self._new_rows(X, workers), workers)

    def _without_rows(self) -> Self:
        return replace(super()._without_rows(), posteriors=np.empty((0, self.k)))

    def _posteriors(self, sample: Sample, workers: int) -> np.ndarray:
        covariances = self.covariances[: 1 if self.covariance == "common" else None]
        with one_thread():
            model = _Model(self.proportions, self.centers, covariances)
            return model.posteriors(sample.checked(), workers)[1]

    def _classify(self, sample: Sample, workers: int) -> np.ndarray:
        return self._posteriors(sample, workers).argmax(axis=1)

    def _fit(self) -> str:
        return f"log-likelihood={self.log_likelihood:.6g}"


class _Run:
    """EM from one partition."""

    def __init__(
        self,
        sample: Sample,
        labels: np.ndarray,
        k: int,
        common: bool,
        ridge: float,
        variances: np.ndarray,
    ) -> None:
        self.data, self.common = sample.data, common
        means, sizes = cluster_means(sample.data, labels, k)
        # A start has empty or equal clusters only if it has run out of distinct rows.
        if (distinct := len(np.unique(means[sizes > 0], axis=0))) < k:
            raise ValueError(f"k = {k} is too many: X has only {distinct} distinct rows")
        gaps = (sample.X[labels == j] - means[j] for j in range(k))
        scatters = np.array([block.T @ block for block in gaps])
        within = scatters.sum(axis=0)
        pooled = within.diagonal() / self.data.n
        self.ridge = np.diag(ridge * np.where(pooled > 0, pooled, variances))
        # A common scatter is the fixed total less the means' share, unless that would cancel.
        self.total = None
        if common and (pooled > 1e-4 * variances).all():
            self.total = within + _between(sizes, means)
        self.model = self._model(sizes, means, scatters)

    def _model(self, masses: np.ndarray, means: np.ndarray, scatters: np.ndarray) -> _Model:
        if self.common:
            covariances = scatters.sum(axis=0, keepdims=True) / self.data.n
        else:
            covariances = scatters / masses[:, None, None]
        return _Model(masses / masses.sum(), means, covariances + self.ridge)

    def step(self, workers: int) -> float:
        """Improve the model, and return the log-likelihood that it had before."""
        d, width = self.data.d, mixture.padded_width(self.data.d)
        likelihood, moments = self.model.expect(self.data, self.total is None, None, workers)
        masses = np.maximum(moments[:, 0], _LEAST_MASS)
        shifts = moments[:, 1 : 1 + d] / masses[:, None]
        means = self.model.means + shifts
        if self.total is None:
            lower = moments[:, 1 + width :].reshape(-1, width, width)[:, :d, :d]
            scatters = np.where(np.tri(d, dtype=bool), lower, lower.mT)
            scatters -= masses[:, None, None] * (shifts[:, :, None] * shifts[:, None])
        else:
            scatters = (self.total - _between(masses, means))[None]
        self.model = self._model(masses, means, scatters)
        return likelihood


def _between(masses: np.ndarray, means: np.ndarray) -> np.ndarray:
    gaps = means - means[0]
    gaps = (gaps - masses @ gaps / masses.sum()) * np.sqrt(masses)[:, None]
    return gaps.T @ gaps


def _starting_labels(
    sample: Sample, k: int, init: Any, n_init: int | None, rng: Seed, workers: int
) -> Iterator[np.ndarray]:
    for start in plan_starts(sample, k, init, n_init, rng):
        if not isinstance(init, str):
            yield seeded_labels(sample, start(workers), workers)
        elif init in LINKAGE_NAMES:
            yield hierarchical_labels(sample.X, k, init, workers)
        else:
            yield fit_lloyd(sample, k, start(workers), None, workers).labels.astype(np.intp)


def normix(
    X: ArrayLike,
    k: int,
    *,
    covariance: str = "separate",
    init: str | ArrayLike = "ward",
    n_init: int | None = None,
    ridge: float = 1e-6,
    max_iter: int = 1000,
    tol: float = 1e-6,
    rng: Seed = None,
    workers: int | None = None,
) -> Mixture:
    """Fit a mixture of k normal distributions by maximum likelihood.

    Parameters
    ----------
    covariance : {"separate", "common"}
        A matrix for each component (NORMIX), or one for all (NORMAP).
    init : str or array_like
        The starting partition: a linkage's k clusters, those of K-means from any of its named
        seeds, or the rows nearest to given centres. On large data, "k-means++" is far quicker.
    ridge : float
        This share of each column's variance within the starting clusters is added to the
        covariances' diagonals, so that no component can collapse.
    tol : float
        EM stops when the log-likelihood per row changes by less.

    Examples
    --------
    >>> fit = normix([[0.0], [1.0], [2.0], [9.0], [11.0]], 2)
    >>> fit.labels, fit.proportions.round(2)
    (array([0, 0, 0, 1, 1]), array([0.6, 0.4]))
    """
    workers, max_iter = as_workers(workers), as_passes(max_iter)
    common = look_up({"separate": False, "common": True}, covariance, "covariance")
    ridge, tol = as_number(ridge, "ridge", 0), as_number(tol, "tol", 0)
    sample = as_sample(X, workers)
    (n, d), k = sample.X.shape, as_cluster_count(k, sample.data.n)
    require_memory(8.0 * k * (n + 16 * d * d), "normix", "Use fewer columns or clusters.")
    variances = column_moments(sample.data)[1]
    check_columns_vary(variances, sample.names, "normix")

    def run(labels: np.ndarray) -> tuple[float, np.ndarray, _Model, int, bool]:
        with one_thread():
            state = _Run(sample, labels, k, common, ridge, variances)
            likelihood, n_iter, converged = -inf, 0, False
            while n_iter < max_iter and not converged:
                before, likelihood = likelihood, state.step(workers)
                n_iter, converged = n_iter + 1, abs(likelihood - before) < tol * n
            return *state.model.posteriors(sample.data, workers), state.model, n_iter, converged

    runs = map(run, _starting_labels(sample, k, init, n_init, rng, workers))
    likelihood, posteriors, model, n_iter, converged = max(runs, key=itemgetter(0))
    labels = posteriors.argmax(axis=1)
    return Mixture(
        labels,
        model.means,
        sum_of_squares(sample.data, model.means, labels, workers),
        n_iter,
        converged,
        "normix",
        sample.names,
        posteriors,
        likelihood,
        model.proportions,
        np.broadcast_to(model.covariances, (k, d, d)),
        covariance,
    )
