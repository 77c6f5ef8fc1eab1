"""B_k, Peay's cliques, two-diameter clusters and Ling's clusters, against their definitions."""

import pickle
from itertools import combinations

import networkx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import pdist, squareform

import cluster_ext as ce
from cluster_ext.methods.overlapping import bk, bk_dissimilarity, cliques, ling, two_diameter
from tests.samples import B_LABELS, B, P, R, T

N = 8
SUBSETS = [list(s) for size in range(1, N + 1) for s in combinations(range(N), size)]
CASES = [R(seed).random(28) for seed in range(4)]
CASES += [R(seed).integers(1, 6, 28) / 6 for seed in range(3)] + [pdist(R(0).random((N, 2)))]
LEVELS = [0.2, 0.35, 0.5, 0.7]


def found(result):
    clusters = [tuple(cluster) for cluster in result.clusters]
    assert len(set(clusters)) == len(clusters)
    return set(clusters)


def maximal(graph, qualifies):
    sets = [set(s) for s in SUBSETS if qualifies(graph[s][:, s])]
    return {tuple(sorted(s)) for s in sets if not any(s < other for other in sets)}


def naive_bk_matrix(values, k):
    """While some k + 2 objects have a single largest dissimilarity, lower it to the second."""
    values, index = values.copy(), squareform(np.arange(len(values)))
    sets = np.array(list(combinations(range(len(index)), k + 2)))
    cells = np.array([index[sets[:, i], sets[:, j]] for i, j in combinations(range(k + 2), 2)])
    while True:
        second, largest = np.sort(values[cells], axis=0)[-2:]
        if (second == largest).all():
            return values
        np.minimum.at(values, cells[values[cells].argmax(axis=0), np.arange(len(sets))], second)


@pytest.mark.parametrize("k", [1, 2, 3, 4])
@pytest.mark.parametrize("values", [*CASES, pdist(R(0).random((15, 2))), R(0).random(105)])
def test_bk_matrix(values, k):
    ours = bk_dissimilarity(ce.Dissimilarity(values), k)
    assert_array_equal(ours.values, naive_bk_matrix(values, k))


@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize("values", CASES[::2])
def test_bk_fuses_cliques_that_share_k_objects(values, k):
    for level in LEVELS:
        graph, before = squareform(values) <= level, None
        while (sets := maximal(graph, np.all)) != before:
            before = sets
            for a, b in combinations(sets, 2):
                graph[np.ix_(a + b, a + b)] |= len(set(a) & set(b)) >= k
        assert found(bk(ce.Dissimilarity(values), k, level)) == sets


def test_b1_is_single_linkage_and_a_large_k_changes_nothing():
    X = R(0).normal(size=(150, 3))
    assert_allclose(bk_dissimilarity(X, 1).values, cophenet(linkage(X)))
    assert_allclose(bk_dissimilarity(T, 5).values, pdist(T))
    labels = fcluster(linkage(X), 0.5, "distance")
    expected = {tuple(np.flatnonzero(labels == label)) for label in labels}
    assert found(bk(X, 1, 0.5)) == found(cliques(X, 0.5, links=10**9)) == expected
    assert found(ling(X, 1, 0.5)) == {cluster for cluster in expected if len(cluster) > 1}


@pytest.mark.parametrize("k", [2, 3, 4])
def test_bk_beyond_one_word_of_objects(k):
    X = R(k).random((140, 2))
    result = bk(X, k, 0.13)
    shared = result.membership.T.astype(int) @ result.membership
    assert np.triu(shared, 1).max() == k - 1
    assert found(result) == found(cliques(bk_dissimilarity(X, k), 0.13))
    graph, before = squareform(pdist(X)) <= 0.13, None
    while (sets := sorted(map(sorted, networkx.find_cliques(networkx.Graph(graph))))) != before:
        before = sets
        for a, b in combinations(sets, 2):
            if len(set(a) & set(b)) >= k:
                graph[np.ix_(a + b, a + b)] = True
    assert result.clusters == sets


@pytest.mark.parametrize("values", CASES)
def test_peay(values):
    reach = square = squareform(values)
    for links in 1, 2, 3:
        for level in LEVELS[:3]:
            ours = cliques(ce.Dissimilarity(values), level, links)
            assert found(ours) == maximal(reach <= level, np.all)
        reach = np.maximum(reach[:, :, None], square).min(axis=1)


@pytest.mark.parametrize(("links", "level"), [(1, 0.2), (2, 0.07), (3, 0.06), (6, 0.05)])
def test_cliques_of_a_large_graph_are_those_of_networkx(links, level):
    X = R(0).random((300, 2))
    graph = networkx.Graph(shortest_path(squareform(pdist(X)) <= level) <= links)
    expected = sorted(map(sorted, networkx.find_cliques(graph)))
    assert cliques(X, level, links).clusters == expected
    assert cliques(ce.Dissimilarity(pdist(X)), level, links, workers=3).clusters == expected


@pytest.mark.parametrize("values", CASES)
def test_two_diameter(values):
    for level in LEVELS:
        expected = maximal(squareform(values) <= level, lambda graph: (graph @ graph).all())
        assert found(two_diameter(ce.Dissimilarity(values), level)) == expected


def test_two_diameter_allows_no_path_through_an_outsider():
    angles = np.arange(6) * np.pi / 3
    hexagon = np.c_[np.cos(angles), np.sin(angles)]
    assert found(cliques(hexagon, 1.1, 2)) - found(two_diameter(hexagon, 1.1)) == {
        (0, 2, 4),
        (1, 3, 5),
    }


@pytest.mark.parametrize("k", [1, 2, 3, 7])
@pytest.mark.parametrize("values", CASES)
def test_ling(values, k):
    first, last, data = {}, {}, ce.Dissimilarity(values)
    levels = np.unique(values)
    for level, following in zip(levels, [*levels[1:], np.inf], strict=True):
        graph, core = squareform(values <= level), np.arange(N)
        while (weak := graph[core][:, core].sum(axis=1) < k).any():
            core = core[~weak]
        labels = connected_components(graph[core][:, core])[1]
        present = {tuple(core[labels == label]) for label in labels}
        assert found(ling(data, k, level)) == present
        for cluster in present:
            first.setdefault(cluster, (values <= level).sum())
            last[cluster] = (values <= following).sum() if following < np.inf else np.inf
    table = ling(data, k).summary()
    ours = {tuple(row.members): (row.rank, row.isolation) for row in table.itertuples()}
    assert ours == {cluster: (rank, last[cluster] - rank) for cluster, rank in first.items()}


def test_planted_groups_and_a_bridge():
    groups = {tuple(np.flatnonzero(label == B_LABELS)) for label in (0, 1)}
    assert found(bk(B, 3, 7)) == found(two_diameter(B, 7)) == found(cliques(B, 9)) == groups
    assert found(ling(B, 3, min_isolation=500)) == groups | {tuple(range(100))}
    planted = np.array([[1] * 6 + [0] * 4, [0] * 5 + [1] * 5], bool).T
    data = ce.Dissimilarity(squareform(~(planted @ planted.T), checks=False) + R(0).random(45) / 2)
    assert_array_equal(bk(data, 2, 0.5).membership, planted)
    assert_array_equal(cliques(data, 0.5).membership, planted)
    assert bk(data, 1, 0.5).n_clusters == 1


def test_explosions_are_refused():
    triples = np.arange(60) // 3  # 3^20 maximal cliques
    data = ce.Dissimilarity(squareform(triples[:, None] == triples, checks=False))
    with pytest.raises(ValueError, match="max_clusters=10,000"):
        cliques(data, 0.5)
    with pytest.raises(ValueError, match="max_clusters"):
        two_diameter(ce.Dissimilarity(R(0).random(4950)), 0.15, max_clusters=500)
    with pytest.raises(ValueError, match="max_clusters=4"):
        bk(P, 2, 0, max_clusters=4)
    with pytest.raises(ValueError, match="max_clusters"):
        cliques(R(0).random((1000, 5)), 1.0)
    for call in bk, cliques, ling:
        with pytest.raises(ValueError, match="limited to 5,000 objects"):
            call(np.zeros((5001, 1)), 1, 1)


def test_names_options_and_printing():
    frame = pd.DataFrame(T, index=list("abcdef"))
    result = pickle.loads(pickle.dumps(cliques(frame, 2.05, min_size=2)))
    assert result.clusters == [["a", "b"]]
    assert list(result.to_frame().index) == list(bk_dissimilarity(frame, 2).names) == list("abcdef")
    assert repr(result).endswith("0: a, b")
    assert cliques(frame, 2.5, metric="cityblock", w=[1, 0]).n_clusters == 2
    assert "and 90 more clusters" in repr(bk(B, 2, 0))
    for empty in bk(P, 2, 0, min_size=2), ling(P, 2, 0):
        assert empty.membership.shape == (5, 0)
        assert empty.summary().empty
    assert found(bk(T * 1e200, 2, 3e200)) == found(bk(T + 1e9, 2, 3)) == {(0, 1, 2), (3, 4, 5)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bk(T, 11, 1), "k must be from 1 to 10"),
        (lambda: bk(T, 2, np.nan), "level must be finite"),
        (lambda: cliques(T, 1, 0), "links must be at least 1"),
        (lambda: ling(T, 6), "k must be from 1 to 5"),
        (lambda: two_diameter([[0, 1], [np.nan, 2]], 1), "row 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
