"""Torgerson's classical scaling, also called principal coordinates analysis."""

import numpy as np

from ..._core.pairwise import write_square
from ..._inputs.memory import require_memory
from ...measures.pairs import Pairs
from ..leaves import has_coordinates
from .axes import Axes, factor_products, principal_axes


def classical_scaling(pairs: Pairs, dims: int, workers: int) -> Axes:
    """In the units of the scaled dissimilarities.

    Euclidean observations need no distances: their principal components are the answer.
    """
    if has_coordinates(pairs):
        recipe = pairs.recipe
        return principal_axes(recipe.tables[0], dims, center=True, weights=recipe.weights)
    require_memory(
        8.0 * pairs.n**2,
        f"classical scaling of {pairs.n:,} objects",
        "Euclidean observations need no matrix; otherwise scale a sample of the rows.",
    )
    distances = np.empty((pairs.n, pairs.n))
    write_square(pairs.source(scaled=True), distances, workers)
    return factor_products(inner_products(distances), dims)


def inner_products(distances: np.ndarray) -> np.ndarray:
    """Overwrite a square of distances with the objects' inner products about their mean."""
    products = np.square(distances, out=distances)
    margins = products.mean(axis=1)
    margins -= margins.mean() / 2
    products -= margins
    products -= margins[:, None]
    products *= -0.5
    return products
