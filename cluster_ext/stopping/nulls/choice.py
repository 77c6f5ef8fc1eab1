"""The null models by name."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ..._inputs.arrays import as_matrix, extent_of, safe_shift
from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.options import look_up
from ...measures.pairs import as_pairs
from ...methods.ordination.classical import classical_scaling
from .clouds import Box, Elliptical, Normal, Permutation, Sampler, Uniform
from .copula import Copula
from .strays import KeepingStrays, is_binary

_NEGLIGIBLE_AXIS = 1e-3  # a negative eigenvalue this small, relatively, comes of rounded distances

NULLS: dict[str, Callable[[np.ndarray], Sampler]] = {
    "permutation": Permutation,
    "uniform": Uniform,
    "normal": Normal,
    "box": partial(KeepingStrays, Box),
    "elliptical": partial(KeepingStrays, Elliptical),
    "copula": partial(KeepingStrays, Copula),
}
# The default. Between them these cover flat, skewed, discrete and heavy-tailed clouds.
_UNIMODAL = ("box", "copula", "elliptical")
# These depend on the distances alone, whatever the axes.
_ROTATION_FREE = ("normal", "box", "elliptical")


def null_models(null: Any, data: Any) -> dict[str, Callable[[Any], Sampler]]:
    """The models that `null` stands for, by name, not yet fitted."""
    if callable(null):
        return {getattr(null, "__name__", "callable"): lambda data: partial(_draw, null, data)}
    if isinstance(data, np.ndarray):
        safe_shift(extent_of(np.ascontiguousarray(data)), "data")  # refuses what cannot be summed
    names = list(null) if isinstance(null, list | tuple) and null else [null]
    choices = {"unimodal": _UNIMODAL} | {name: (name,) for name in NULLS}
    if isinstance(data, np.ndarray) and is_binary(data):
        choices["unimodal"] = ("copula",)  # binary metrics mean nothing on continuous draws
    return {model: NULLS[model] for name in names for model in look_up(choices, name, "null")}


def _draw(null: Callable[[Any, Generator], Any], data: Any, rng: Generator) -> Any:
    """One data set from a user's model, checked."""
    drawn = null(data, rng)
    if isinstance(data, np.ndarray) and not isinstance(drawn, Dissimilarity):
        drawn = as_matrix(drawn, "the result of null")
    elif isinstance(data, Dissimilarity) and not isinstance(drawn, Dissimilarity):
        raise TypeError(f"null must return a Dissimilarity, as data is one; got {type(drawn)}")
    if len(drawn) != len(data):
        raise ValueError(f"null must return the {len(data)} rows it is given, got {len(drawn)}")
    return drawn


def coordinates_for(models: Iterable[str], data: Dissimilarity) -> np.ndarray:
    """Points at these distances, provided that they exist and the models need nothing more."""
    if needy := [name for name in models if name not in _ROTATION_FREE]:
        raise ValueError(
            f"the {needy[0]} null is built from the variables, which dissimilarities do not hold, "
            "and shuffled dissimilarities would be rejected for any points at all. Pass the "
            "observations, or a callable null. Euclidean distances can also be tested with "
            "null=['box', 'elliptical'], though that takes a skewed cloud for clusters"
        )
    coordinates, eigenvalues, _ = classical_scaling(as_pairs(data), data.n, 1)
    if eigenvalues[-1] < -_NEGLIGIBLE_AXIS * eigenvalues[0]:
        raise ValueError(
            "data must be Euclidean distances to be compared with a cloud of points, but its "
            f"least eigenvalue is {eigenvalues[-1] / eigenvalues[0]:.2g} times its greatest. "
            "Pass the observations with metric=, or a callable null"
        )
    return coordinates[:, : max(1, np.count_nonzero(eigenvalues > 2 * abs(eigenvalues[-1])))]
