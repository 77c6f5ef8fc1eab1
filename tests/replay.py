"""A tree checked merge by merge against the definition, which holds under ties too."""

import numpy as np
import pytest
from scipy.spatial.distance import squareform

ROOTED = ["ward", "centroid", "median"]
UPDATES = {
    "single": lambda a, b, gap, na, nb, n: np.minimum(a, b),
    "complete": lambda a, b, gap, na, nb, n: np.maximum(a, b),
    "average": lambda a, b, gap, na, nb, n: (na * a + nb * b) / (na + nb),
    "weighted": lambda a, b, gap, na, nb, n: (a + b) / 2,
    "ward": lambda a, b, gap, na, nb, n: ((n + na) * a + (n + nb) * b - n * gap) / (n + na + nb),
    "centroid": lambda a, b, gap, na, nb, n: (
        (na * a + nb * b - na * nb * gap / (na + nb)) / (na + nb)
    ),
    "median": lambda a, b, gap, na, nb, n: (a + b) / 2 - gap / 4,
}


def replay(Z, y, method):
    """Check that each merge joined a closest pair, at its distance."""
    power = 2 if method in ROOTED else 1
    D = squareform(y) ** power
    np.fill_diagonal(D, np.inf)
    sizes, slot = np.ones(len(D)), list(range(len(D)))
    for left, right, height, size in Z:
        a, b = slot[int(left)], slot[int(right)]
        close = pytest.approx(D[a, b], rel=1e-9, abs=1e-15)
        assert (height**power, D.min(), size) == (close, close, sizes[a] + sizes[b])
        D[b] = D[:, b] = UPDATES[method](D[a], D[b], D[a, b], sizes[a], sizes[b], sizes)
        D[a] = D[:, a] = D[b, b] = np.inf
        sizes[b] = size
        slot.append(b)
