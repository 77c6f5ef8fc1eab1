"""The hierarchical methods beyond SciPy's seven, and all that is computed from a tree."""

import re
from functools import cache

import fastcluster
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import cluster_ext as ce
from bench.shapes import table


@pytest.mark.parametrize(
    ("shape", "n", "d"),
    [("cloud", 1000, 10), ("groups", 10_000, 10), ("uniform", 10_000, 2), ("cloud", 10_000, 50)],
)
@pytest.mark.parametrize("method", ["flexible", "flexible-average"])
def test_flexible_against_average(race, method, shape, n, d):
    """No peer has flexible linkage: the check is the priority queue, which `coefficients` use."""
    data = ce.Dissimilarity(ce.distance.pdist(table(shape, n, d)))
    alpha = 0.625 if method == "flexible" else 1.25
    queued = ce.agglomerate(data, method, coefficients=[alpha, alpha, -0.25, 0])
    race(
        lambda: ce.agglomerate(data, method, beta=-0.25),
        {"fastcluster (average)": lambda: fastcluster.linkage(data.values, "average")},
        lambda tree, _: assert_allclose(tree.linkage, queued.linkage, rtol=1e-9),
        target=3 if n == 10_000 else None,
    )


def squares(X):
    return np.square(X - X.mean(axis=0)).sum()


# A merge's height, from the rows on its two sides.
HEIGHTS = {
    "eml": lambda A, B: np.sqrt(2 * (squares(np.r_[A, B]) - squares(A) - squares(B))),
    "within-average": lambda A, B: pdist(np.r_[A, B]).mean(),
    "within-ss": lambda A, B: np.sqrt(squares(np.r_[A, B])),
    "within-variance": lambda A, B: np.sqrt(squares(np.r_[A, B]) / (len(A) + len(B))),
    "dandrade": lambda A, B: np.quantile(cdist(A, B), 0.5, method="lower"),
    "diana": lambda A, B: pdist(np.r_[A, B]).max(),
    "edwards": lambda A, B: np.sqrt(squares(np.r_[A, B])),
}


@pytest.mark.parametrize(
    ("method", "n"), [("dandrade", 10_000), *((m, n) for m in HEIGHTS for n in (50, 500, 5000))]
)
def test_other_methods(race, method, n):
    X = table("uniform", n, 5)
    build = ce.divide if method in ("diana", "edwards") else ce.agglomerate

    def check(tree):
        for node in hierarchy.to_tree(tree.linkage, True)[1][n + n // 20 :: n // 10]:
            sides = X[node.left.pre_order()], X[node.right.pre_order()]
            assert_allclose(node.dist, HEIGHTS[method](*sides))

    race(lambda: build(X, method), {}, check)


@pytest.mark.parametrize(
    ("method", "n"),
    [
        ("density", 10_000),
        *((m, n) for m in ("two-stage", "hybrid") for n in (500, 10_000, 100_000)),
    ],
)
def test_density_methods(race, method, n):
    labels = np.arange(n) % 4
    X = table("uniform", n, 3) + 3 * labels[:, None]
    options = {"rng": 0} if method == "hybrid" else {}
    race(
        lambda: ce.agglomerate(X, method, **options),
        {},
        lambda tree: assert_array_equal(tree.cut(4), labels),
    )


@pytest.mark.parametrize("n", [100, 1000, 10_000])
@pytest.mark.parametrize("door", ["array", "frame", "sas_ties"])
def test_ward_through_agglomerate(race, door, n):
    X = table("cloud", n, 10)
    data, ties = pd.DataFrame(X) if door == "frame" else X, "sas" if door == "sas_ties" else None
    race(
        lambda: ce.agglomerate(data, ties=ties),
        {"fastcluster (vector)": lambda: fastcluster.linkage_vector(data, "ward")},
        lambda tree, Z: assert_allclose(tree.linkage[:, 2], Z[:, 2]),
    )


@cache
def ward_tree(n):
    return ce.agglomerate(table("uniform", n, 3))


def check_newick(text, Z):
    assert_array_equal(np.array(re.findall(r"[(,](\d+):", text), int), hierarchy.leaves_list(Z))


def check_coefficient(value, Z):
    assert_allclose(value, 1 - Z[np.nonzero(Z[:, :2] <= len(Z))[0], 2].mean() / Z[-1, 2])


CHECKS = {
    "history": lambda frame, Z: assert_allclose(np.sqrt(2 * frame.bss), Z[:, 2]),
    "to_newick": check_newick,
    "coefficient": check_coefficient,
}


@pytest.mark.parametrize("n", [100, 10_000, 100_000])
@pytest.mark.parametrize("name", CHECKS)
def test_tree_method(race, name, n):
    tree = ward_tree(n)
    race(getattr(tree, name), {}, lambda result: CHECKS[name](result, tree.linkage))


@pytest.mark.parametrize("n", [100, 10_000, 100_000])
def test_cut(race, n):
    def check(ours, theirs):
        assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == 10

    tree = ward_tree(n)
    peers = {"SciPy": lambda: hierarchy.fcluster(tree.linkage, 10, "maxclust")}
    race(lambda: tree.cut(10), peers, check)


@pytest.mark.parametrize("n", [100, 500, 5000])
def test_cophenetic_correlation(race, n):
    tree, X = ward_tree(n), table("uniform", n, 3)
    peers = {"SciPy": lambda: hierarchy.cophenet(tree.linkage, pdist(X))[0]}
    race(tree.cophenetic_correlation, peers, assert_allclose)


# A function, its arguments after Z, the sizes, and the target at 10,000 rows.
FUNCTIONS = {
    "cut_tree": ("cut_tree", [range(2, 16)], (100, 1000, 10_000), 50),
    "cophenet": ("cophenet", [], (100, 1000, 10_000), 4),
    "maxclust": ("fcluster", [10, "maxclust"], (100, 10_000, 100_000), None),
    "inconsistent": ("fcluster", [1.0], (100, 10_000, 100_000), None),
    "is_valid_linkage": ("is_valid_linkage", [], (100, 100_000), None),
}


@pytest.mark.parametrize(("case", "n"), [(c, n) for c in FUNCTIONS for n in FUNCTIONS[c][2]])
def test_hierarchy(race, case, n):
    (name, arguments, _, target), Z = FUNCTIONS[case], ward_tree(n).linkage
    ours, peer = getattr(ce.hierarchy, name), getattr(hierarchy, name)
    peers, target = {"SciPy": lambda: peer(Z, *arguments)}, target if n == 10_000 else None
    race(lambda: ours(Z, *arguments), peers, assert_array_equal, target)


@pytest.mark.parametrize("n", [20, 200, 2000])
def test_optimal_leaf_ordering(race, n):
    X = table("groups", n, 10)
    y, Z = pdist(X), ce.hierarchy.linkage(X, "average")

    def no_longer(*trees):
        paths = [np.diff(X[hierarchy.leaves_list(tree)], axis=0) for tree in trees]
        ours, theirs = (np.linalg.norm(path, axis=1).sum() for path in paths)
        assert ours <= theirs * (1 + 1e-12)

    peers, target = (
        {"SciPy": lambda: hierarchy.optimal_leaf_ordering(Z, y)},
        10 if n == 2000 else None,
    )
    race(lambda: ce.hierarchy.optimal_leaf_ordering(Z, y), peers, no_longer, target)
