"""The overlapping methods, at a hundredth, a tenth and the whole of each one's size limit."""

import networkx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import cluster_ext as ce
from bench.shapes import table

SIZES = pytest.mark.parametrize("n", [50, 500, 5000])


def scattered(n, degree):
    """Points in a cube, and the level at which each has so many links on average."""
    X = table("uniform", n, 3)
    return X, np.partition(pdist(X), n * degree // 2)[n * degree // 2] * (1 + 1e-9)


def graph_of(X, level):
    graph = networkx.empty_graph(len(X))
    graph.add_edges_from(KDTree(X).query_pairs(level))
    return graph


def same_sets(result, sets):
    assert result.clusters == sorted(map(sorted, sets))


def features(n, k):
    return np.random.default_rng(0).random((n, k)) < 0.3


@SIZES
def test_cliques(race, n):
    X, level = scattered(n, 10)
    peers = {"networkx": lambda: list(networkx.find_cliques(graph_of(X, level)))}
    race(lambda: ce.overlapping.cliques(X, level), peers, same_sets)


@SIZES
def test_b3(race, n):
    """Clique percolation is B_k without the links that fusion adds, so its sets lie within ours."""
    X, level = scattered(n, 10)

    def check(result, communities):
        ours = list(map(set, result.clusters))
        assert all(any(found <= cluster for cluster in ours) for found in communities)
        assert all(len(a & b) < 3 for i, a in enumerate(ours) for b in ours[:i])

    def percolation():
        return list(networkx.community.k_clique_communities(graph_of(X, level), 4))

    race(lambda: ce.overlapping.bk(X, 3, level), {"networkx (percolation)": percolation}, check)


@SIZES
def test_b2_dissimilarity(race, n):
    X = table("cloud", n, 5)

    def check(result):
        below, above = cophenet(linkage(X)), pdist(X)
        assert (
            (below * (1 - 1e-12) <= result.values) & (result.values <= above * (1 + 1e-12))
        ).all()
        assert below.mean() < result.values.mean() < above.mean()

    race(lambda: ce.overlapping.bk_dissimilarity(X, 2), {}, check)


@SIZES
def test_two_diameter(race, n):
    X, level = scattered(n, 4)

    def check(result):
        graph = graph_of(X, level)
        assert all(networkx.diameter(graph.subgraph(c)) <= 2 for c in result.clusters[::10])
        assert all(result.membership[[v, *graph[v]]].all(axis=0).any() for v in range(0, n, 10))

    race(lambda: ce.overlapping.two_diameter(X, level), {}, check)


@SIZES
def test_ling_all_levels(race, n):
    X, level = scattered(n, 6)

    def check(result):
        alive = result.membership[:, result.details["level"] <= level]
        core = networkx.k_core(graph_of(X, level), 3)
        assert_array_equal(np.flatnonzero(alive.any(axis=1)), sorted(core))
        assert all(sorted(c) in result.clusters for c in networkx.connected_components(core))

    race(lambda: ce.overlapping.ling(X, 3), {}, check)


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_clumps(race, n):
    labels = np.arange(n) % 5
    noise = table("uniform", n, n) / 20
    similarities = (labels == labels[:, None]) + noise + noise.T
    planted = [np.flatnonzero(labels == label) for label in range(5)]
    race(lambda: ce.overlapping.clumps(similarities), {}, lambda found: same_sets(found, planted))


@pytest.mark.parametrize("n", [20, 200, 2000])
def test_adclus(race, n):
    planted, noise = features(n, 3), table("cloud", n, n) / 10
    similarities = planted * [3, 2, 1] @ planted.T + noise + noise.T
    race(
        lambda: ce.overlapping.adclus(similarities, 3, rng=0),
        {},
        lambda model: assert_array_equal(model.membership, planted),
    )


@pytest.mark.parametrize("n", [10, 30, 300])
def test_extended_tree(race, n):
    X = table("uniform", n, 3)

    def check(tree):
        sets, weights = np.c_[np.eye(n), tree.membership], np.r_[tree.leaf_weights, tree.weights]
        errors = pdist(sets, "cityblock", w=weights) - pdist(X)
        assert_allclose(tree.fit, 1 - np.square(errors).mean() / pdist(X).var())
        assert tree.fit > ce.overlapping.extended_tree(X, 0).fit

    race(lambda: ce.overlapping.extended_tree(X), {}, check)


@pytest.mark.parametrize("n", [100, 10_000, 100_000])
def test_omega_of_partitions(race, n):
    a, b = np.random.default_rng(0).integers(0, 10, (2, n))
    peers = {"scikit-learn (adjusted Rand)": lambda: adjusted_rand_score(a, b)}
    race(lambda: ce.overlapping.omega(a, b), peers, assert_allclose)
