"""Small inputs that clustering libraries get wrong, beyond those in each topic's own tests."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import cluster_ext as ce
from cluster_ext.distance import pdist, squareform
from cluster_ext.hierarchy import ClusterWarning, linkage
from tests.public_calls import assert_same_numbers
from tests.samples import B_LABELS, B, P, R, T, same_partition

# Each gives the distance between two rows, by way of a different function.
GAPS = {
    "pdist": lambda X: pdist(X)[0],
    "cdist": lambda X: ce.distance.cdist(X, X)[0, 1],
    "linkage": lambda X: linkage(X)[0, 2],
    "agglomerate": lambda X: ce.agglomerate(X, "average").linkage[0, 2],
    "divide": lambda X: ce.divide(X).linkage[0, 2],
    "kmeans": lambda X: np.sqrt(2 * ce.kmeans(X, 1).sse),
    "vq": lambda X: ce.vq.vq(X, X[:1])[1][1],
}


@pytest.mark.parametrize("name", GAPS)
def test_narrow_types_are_converted_before_subtracting(name):
    tables = np.uint8([[3], [250]]), np.float16([[0, 0], [300, 400]]), np.eye(3, dtype=bool)[:2]
    assert_allclose([GAPS[name](X) for X in tables], [247, 500, np.sqrt(2)])


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_cosine_at_extreme_scales(scale):
    assert_allclose(pdist(np.array([[1, 2.0], [2, 1]]) * scale, "cosine"), [0.2])


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_kmeans_refuses_a_sum_of_squares_that_float64_cannot_hold(scale):
    with pytest.raises(ValueError, match="magnitude"):
        ce.kmeans(P * scale, 2, rng=0)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_angles_stay_in_range(metric):
    rows = R(4).random(7) * R(5).normal(size=(60, 1))
    distances = pdist(rows, metric)
    assert distances.min() >= 0 and distances.max() <= 2


def test_silhouettes_of_single_rows_are_zero():
    values = ce.criteria.silhouette_samples(P, [0, 0, 0, 1, 2])
    assert_allclose(values, [5 / 7, 0.75, 0.375, 0, 0])


def test_a_deep_tree_is_drawn_exported_and_pickled():
    tree = pickle.loads(pickle.dumps(ce.agglomerate(np.c_[np.arange(3000.0) ** 2], "single")))
    assert tree.to_newick().count("(") == 2999
    for draw in ce.plot.dendrogram, ce.plot.icicle:
        ax = Figure().add_subplot()
        draw(tree, ax=ax)
        assert ax.has_data()


@pytest.mark.parametrize(
    "run",
    [
        ce.divide,
        lambda X: ce.hierarchy.fclusterdata(X, 1),
        ce.hierarchy.ward,
        lambda X: ce.estimators.AgglomerativeClustering().fit(X),
    ],
)
def test_an_unmarked_distance_matrix_warns_on_every_route(run):
    with pytest.warns(ClusterWarning, match="Dissimilarity|precomputed"):
        run(squareform(pdist(P)))


def test_mapped_read_only_files_are_accepted(tmp_path):
    def mapped(name, array):
        np.save(tmp_path / name, array)
        return np.load(tmp_path / name, mmap_mode="r")

    def use(X, y, Z):
        return [
            ce.agglomerate(X).linkage,
            ce.divide(ce.Dissimilarity(y)).linkage,
            ce.criteria.silhouette(ce.Dissimilarity(y), [0, 0, 0, 1, 1, 1]),
            ce.hierarchy.cophenet(Z, y),
            ce.hierarchy.cut_tree(Z),
            ce.hierarchy.fcluster(Z, 1),
            ce.hierarchy.optimal_leaf_ordering(Z, y),
        ]

    arrays = T, pdist(T), linkage(T)
    assert_same_numbers(
        use(*map(mapped, ("X.npy", "y.npy", "Z.npy"), arrays, strict=True)), use(*arrays)
    )


def test_the_estimator_does_not_cancel_between_far_groups():
    X = np.r_[B, B + 1e10]
    labels = ce.estimators.KMeans(4, init=X[::50]).fit_predict(X)
    assert_array_equal(labels, np.arange(200) // 50)


@pytest.mark.parametrize("method", ["kmedians", "isodata", "friedman_rubin", "normix"])
def test_every_partitioning_method_works_far_from_the_origin(method):
    fit = getattr(ce, method)(B + 1e9, 2, rng=0)
    assert same_partition(fit.labels, B_LABELS)
    assert_array_equal(fit.predict(B + 1e9), fit.labels)
