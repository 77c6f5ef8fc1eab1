import numpy as np
import pytest
from sklearn import datasets

import cluster_ext as ce
from bench.linkage_peers import FROM_CENTROIDS, heights, peers_for
from bench.shapes import SHAPES, table

METHODS = ["single", "complete", "average", "weighted", *FROM_CENTROIDS]


def same_heights(ours, theirs):
    np.testing.assert_allclose(heights(ours), heights(theirs), rtol=1e-9)


def same_start(ours, theirs):
    """Ties allow several right trees, and far from the origin the peers' centroids round."""
    assert ce.hierarchy.is_valid_linkage(ours)
    ours, theirs = heights(ours), heights(theirs)
    assert (ours < 1e-7).sum() == pytest.approx((theirs < 1e-7).sum(), abs=len(ours) / 1000)
    assert np.median(ours) == pytest.approx(np.median(theirs), rel=0.05, abs=1e-7)


def run(race, y, method, target, check=same_heights, without=()):
    peers = {name: peer for name, peer in peers_for(y, method).items() if name not in without}
    race(lambda: ce.hierarchy.linkage(y, method), peers, check, target)


@pytest.mark.parametrize("method", METHODS)
def test_condensed(race, method):
    run(race, ce.distance.pdist(table("groups", 10_000, 10)), method, 4)


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid", "median"])
@pytest.mark.parametrize(
    ("shape", "d"), [("uniform", 10), ("duplicates", 10), ("cloud", 30), ("chain", 10)]
)
def test_condensed_shapes(race, shape, d, method):
    y = ce.distance.pdist(table(shape, 10_000, d))
    run(race, y, method, 1 if shape == "chain" else 4, same_start, without=["SciPy"])


def target_for(method, d):
    if method == "single":
        return {2: 1, 10: 2, 100: 4}[d]
    return 5 if method in FROM_CENTROIDS else 8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("d", [2, 10, 100])
def test_observations(race, d, method):
    run(race, table("groups", 10_000, d), method, target_for(method, d), without=["SciPy"])


@pytest.mark.parametrize("method", FROM_CENTROIDS)
@pytest.mark.parametrize(("d", "target"), [(2, 30), (8, 8)])
def test_n50000(race, d, target, method):
    run(race, table("groups", 50_000, d), method, target)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "target"), [(30, 1), (100, 2), (300, None), (1000, 4)])
def test_small(race, n, target, method):
    others = ["SciPy", "fastcluster (vector)", "quitefastmst"]
    run(race, table("groups", n, 10), method, target, without=others)


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
@pytest.mark.parametrize("d", [3, 50])
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "groups"])
def test_shapes(race, shape, d, method):
    run(race, table(shape, 6000, d), method, 1, same_start, without=["SciPy", "quitefastmst"])


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("d", [10, 100])
def test_one_cloud(race, d, method):
    run(race, table("cloud", 10_000, d), method, target_for(method, d), without=["SciPy"])


@pytest.mark.parametrize("method", ["complete", "average", "ward"])
def test_wide_cloud(race, method):
    run(race, table("cloud", 10_000, 400), method, None, without=["SciPy", "fastcluster (vector)"])


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("shape", ["uniform", "sorted", "duplicates", "binary"])
def test_other_data(race, shape, method):
    X = table(shape, 10_000, 10)
    run(race, X, method, target_for(method, 10), same_start, without=["SciPy"])


def test_one_cloud_of_100000_rows(race):
    X = table("cloud", 100_000, 10)

    def is_a_tree(Z):
        assert ce.hierarchy.is_valid_linkage(Z)
        left, right = X[Z[0, :2].astype(int)]
        assert Z[0, 2] == pytest.approx(np.linalg.norm(left - right))

    race(lambda: ce.hierarchy.linkage(X, "average"), {}, is_a_tree)


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("name", ["digits", "pixels"])
def test_real(race, name, method):
    if name == "digits":
        X = datasets.load_digits().data
    else:
        X = datasets.load_sample_image("china.jpg").reshape(-1, 3)[::28].astype(float)
    run(race, X, method, None, same_start)
