"""Clustering into several ks by a name or a callable."""

import pickle

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.cluster import AgglomerativeClustering

import cluster_ext as ce
from cluster_ext.methods import dispatch
from cluster_ext.methods.dispatch import Clusterer, as_ks
from tests.samples import B_LABELS, B, R, same_partition

X = R(0).random((60, 3))


@pytest.mark.parametrize("method", [*dispatch._tree_builders(), *dispatch._PARTITIONING])
def test_every_name_finds_two_clear_groups(method):
    clusterer = pickle.loads(pickle.dumps(Clusterer(method)))
    solutions = clusterer(B, [1, 2], rng=0)
    assert not solutions.labels[0].any() and same_partition(solutions.labels[1], B_LABELS)
    assert (solutions.tree is not None) == clusterer.hierarchical


@pytest.mark.parametrize("keep_tree", [True, False])
@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "cityblock")])
def test_cuts_match_scipy(method, metric, keep_tree):
    labels = Clusterer(method, metric)(X, [2, 5, 9], keep_tree=keep_tree).labels
    assert all(
        map(same_partition, labels, cut_tree(linkage(X, method, metric), [2, 5, 9]).T, strict=True)
    )


def test_a_partition_does_not_depend_on_the_other_ks():
    clusterer = Clusterer("kmeans", options={"n_init": 1})
    assert np.array_equal(clusterer(X, [3, 7], 1).labels[1], clusterer(X, [7], 1).labels[0])
    assert not np.array_equal(clusterer(X, [7], 1).labels, clusterer(X, [7], 2).labels)


def test_callables_return_labels_estimators_partitions_or_trees():
    expected = Clusterer("ward")(X, [1, 4]).labels
    for method in (
        lambda data, k: ce.agglomerate(data).cut(k).astype(str),
        lambda data, k: AgglomerativeClustering(k).fit(data),
        lambda data, k: ce.agglomerate(data),
    ):
        assert all(map(same_partition, Clusterer(method)(X, [1, 4]).labels, expected, strict=True))
    by_name, by_function = (Clusterer(each)(X, [6], 3).labels for each in ("kmeans", ce.kmeans))
    assert np.array_equal(by_name, by_function)


def test_dropped_rows_are_in_no_cluster():
    gappy = np.r_[[[np.nan] * 8], B]
    labels = Clusterer(options={"missing": "drop"})(gappy, [2]).labels
    assert labels[0].tolist() == [-1, *B_LABELS]


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"method must be one of .*'kmeans'.*got 'wart'"):
        Clusterer("wart")
    with pytest.raises(ValueError, match="takes no metric"):
        Clusterer("kmeans", "cosine")
    with pytest.raises(ValueError, match="the result of <lambda> must be a vector of 60"):
        Clusterer(lambda data, k: [0, 1])(X, [2])
    with pytest.raises(ValueError, match="each of ks must be from 1 to 5, got 6"):
        as_ks(range(2, 10**12), 5)
    with pytest.raises(ValueError, match="at least one"):
        as_ks([], 5)
    assert as_ks(np.array([4, 2, 4]), 5) == (2, 4)
