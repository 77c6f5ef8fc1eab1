"""Ward, centroid and median linkage from centroids, under both searches; and a matrix's points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

import cluster_ext as ce
from bench.shapes import SHAPES, table
from cluster_ext._core.sketched_centroids import SketchedCentroids
from cluster_ext._core.tree_centroids import TreeCentroids
from cluster_ext.hierarchy import linkage
from cluster_ext.measures.pairs import Stored
from cluster_ext.methods import centroids
from cluster_ext.methods import linkage as routes
from cluster_ext.methods.coordinates import points_behind
from tests.replay import replay
from tests.samples import R

METHODS = ["ward", "centroid", "median"]


@pytest.fixture(params=["sketch", "tree"])
def either_search(request, monkeypatch):
    monkeypatch.setattr(routes, "SQUARE_LIMIT", 1)
    monkeypatch.setattr(centroids, "_WELL_PRUNED", -1)
    monkeypatch.setattr(centroids, "_TOO_BLURRED", 2 if request.param == "sketch" else -1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_merge_is_a_closest_pair(shape, method, either_search):
    for d in (1, 4, 31):
        X = table(shape, 210, d)
        replay(linkage(X, method), pdist(X), method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "n", "d"), [("cloud", 3300, 65), ("hubs", 1100, 600)])
def test_matches_scipy_at_any_thread_count(shape, n, d, method):
    X = table(shape, n, d)
    Z = linkage(X, method, workers=3)
    assert_allclose(Z, scipy_hierarchy.linkage(ce.distance.pdist(X), method), rtol=1e-11)
    assert_array_equal(Z, linkage(X, method, workers=1))


@pytest.mark.parametrize("method", METHODS)
def test_ties_fall_alike_at_any_thread_count(method):
    X = table("binary", 3300, 64)
    assert_array_equal(linkage(X, method, workers=3), linkage(X, method, workers=1))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decades", [1, 12])
def test_weights(method, decades, monkeypatch, either_search):
    X, weights = table("cloud", 300, 7) + 1e6, 10 ** R(0).uniform(-decades, decades, 300)
    Z = ce.agglomerate(X, method, weights=weights).linkage
    monkeypatch.undo()
    assert_allclose(Z, ce.agglomerate(X, method, weights=weights).linkage, rtol=1e-9)


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_memory_is_linear_where_no_tree_prunes(method, traced_peak):
    X = table("cloud", 6000, 60)
    assert traced_peak(lambda: linkage(X, method))[1] < 6 * X.nbytes


@pytest.mark.parametrize(
    ("shape", "n", "d", "search"),
    [
        ("cloud", 1000, 10, SketchedCentroids),
        ("groups", 6000, 10, TreeCentroids),
        ("cloud", 6000, 40, SketchedCentroids),
        ("cloud", 6000, 2, TreeCentroids),
        ("far", 1000, 40, TreeCentroids),
    ],
)
def test_the_search_suits_the_data(shape, n, d, search):
    assert type(centroids.searchable(table(shape, n, d), np.ones(n), "ward", 1)[0]) is search


def test_ward_takes_a_tree_sooner_than_centroid_linkage_does():
    X = table("groups", 1000, 10)
    assert type(centroids.searchable(X, np.ones(1000), "ward", 1)[0]) is TreeCentroids
    assert type(centroids.searchable(X, np.ones(1000), "centroid", 1)[0]) is SketchedCentroids


@pytest.mark.parametrize("method", ["centroid", "median"])
@pytest.mark.parametrize(("d", "scale"), [(6, 1), (6, 1e200), (32, 1)])
def test_a_matrix_of_few_dimensions_is_linked_through_its_points(method, d, scale):
    y = pdist(table("groups", 2100, d))
    assert points_behind(Stored(y * scale, "y", 1), 1).shape == (2100, d)
    Z, expected = linkage(y * scale, method), scipy_hierarchy.linkage(y, method)
    assert_allclose(Z, expected * [1, 1, scale, 1], rtol=1e-11)
    assert Z[0, 2] == y.min() * scale


@pytest.mark.parametrize("method", ["centroid", "median"])
@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_matrix_through_its_points(shape, method, monkeypatch):
    monkeypatch.setattr(routes, "_POINTS_FROM", 1)
    y = pdist(table(shape, 200, 3))
    replay(linkage(y, method), y, method)


def test_points_must_reproduce_every_distance():
    X = table("groups", 300, 4)
    square = squareform(pdist(X))
    for i, j in [(298, 299), (5, 6), (7, 290), *R(0).choice(300, (20, 2), replace=False)]:
        bent = square.copy()
        bent[i, j] = bent[j, i] = square[i, j] * (1 + 1e-9)
        assert points_behind(Stored(squareform(bent), "y", 1), 2) is None
    for y in (pdist(X, "cityblock"), pdist(table("cloud", 300, 33)), np.zeros(45)):
        assert points_behind(Stored(y, "y", 1), 1) is None


def test_dimensions_that_a_sample_misses_are_found():
    X = np.c_[table("cloud", 300, 3), np.zeros((300, 45))]
    X[1, 3] = 1
    assert points_behind(Stored(pdist(X), "y", 1), 1).shape == (300, 4)
    X[1::4, 3:] = table("cloud", 75, 45)
    assert points_behind(Stored(pdist(X), "y", 1), 1) is None
