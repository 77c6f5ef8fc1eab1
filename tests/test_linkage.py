"""linkage against SciPy, and merge by merge against the definition, on every route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

import cluster_ext as ce
from bench.shapes import SHAPES, table
from cluster_ext import hierarchy
from cluster_ext.hierarchy import linkage
from cluster_ext.measures.metrics import METRICS
from cluster_ext.measures.pairs import as_pairs
from cluster_ext.methods import linkage as routes
from cluster_ext.methods import spatial
from tests.replay import ROOTED, replay
from tests.samples import P, R, T, like_scipy_to_the_bit
from tests.test_distance import SCIPY_METRICS, sample

METHODS = list(routes.LINKAGES)


@pytest.fixture
def large_routes(monkeypatch):
    """Send small inputs the way that large ones go."""
    monkeypatch.setattr(routes, "SQUARE_LIMIT", 1)
    monkeypatch.setattr(routes, "_FEW_WIDE_ROWS", 1)
    monkeypatch.setattr(spatial, "tree_beats_prim", lambda tree, n: True)


@pytest.fixture(params=["small", "large"])
def any_route(request):
    if request.param == "large":
        request.getfixturevalue("large_routes")


def test_every_public_name_is_there():
    assert all(callable(getattr(hierarchy, name)) for name in scipy_hierarchy.__all__)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("n", "d"), [(2, 1), (9, 2), (100, 3), (500, 20), (501, 4), (1700, 2), (1500, 70), (3000, 31)]
)
def test_matches_scipy_without_ties(method, n, d):
    X = table("groups", n, d)
    y = pdist(X)
    expected = scipy_hierarchy.linkage(y, method)
    for data in (X, y):
        assert_allclose(getattr(hierarchy, method)(data), expected, rtol=1e-10)


@pytest.mark.parametrize("metric", SCIPY_METRICS)
@pytest.mark.parametrize("method", ["single", "average"])
def test_every_metric(metric, method, any_route):
    X = sample(metric, 210, 40)
    y = pdist(X, metric)
    Z = linkage(X, method, metric)
    if len(np.unique(y)) == len(y):
        assert_allclose(Z, scipy_hierarchy.linkage(y, method), rtol=1e-10)
    else:
        replay(Z, y, method)


@pytest.mark.parametrize("method", METHODS[:5])
@like_scipy_to_the_bit
def test_ties_fall_as_scipys_up_to_500_rows(method):
    for X in (ce.datasets.iris().iloc[:, :4], R(0).integers(0, 5, (500, 3)) / 10):
        assert_allclose(linkage(X, method), scipy_hierarchy.linkage(X, method), rtol=1e-14)


@pytest.mark.parametrize("method", METHODS)
def test_with_ties_each_merge_is_a_closest_pair(method, any_route):
    for X in (R(0).integers(0, 4, (30, 2)), table("grid", 260, 3), table("binary", 230, 12)):
        for data in (X, pdist(X)):
            Z = linkage(data, method)
            replay(Z, pdist(X), method)
            assert_array_equal(Z, linkage(data, method))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid", "median"])
def test_hostile_shapes(shape, method, large_routes):
    for d in (2, 30):
        X = table(shape, 220, d)
        replay(linkage(X, method), pdist(X), method)


@pytest.mark.parametrize("seed", range(14))
def test_routes_agree(seed):
    rng = R(seed)
    n, d = rng.integers(1001, 3000), rng.choice([1, 2, 3, 5, 9, 33])
    X = table(rng.choice(["groups", "cloud", "sorted", "pairs", "hubs"]), n, d + 1, seed)
    X *= 10.0 ** rng.integers(-3, 4, d + 1)
    method = METHODS[seed % 7]
    assert_allclose(linkage(X, method), linkage(pdist(X), method), rtol=1e-9)


def test_rows_wide_enough_to_share_between_threads(monkeypatch):
    monkeypatch.setattr(routes, "STAGES_FROM", 10**9)
    pairs = as_pairs(table("cloud", 20_000, 2))
    from_rows = routes.linkage_of(pairs.source(), routes.LINKAGES["ward"], None, 1.0, workers=3)
    assert_allclose(from_rows, linkage(pairs.X, "ward"), rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_small_trees_tell_apart_values_that_differ_in_their_last_bits(method):
    y = 1 + R(0).permutation(15 * 14 // 2) * 2.0**-51
    Z = linkage(y, method)
    assert Z[0, 2] == 1
    assert squareform(y)[tuple(Z[0, :2].astype(int))] == 1


@pytest.mark.parametrize("method", METHODS)
def test_plain_small_tables_get_the_tree_of_any_other_form(method):
    X = table("groups", 70, 5)
    expected = linkage(X, method)
    for same in (X.tolist(), np.asfortranarray(X), X.astype(">f8")):
        assert_allclose(linkage(same, method), expected, rtol=1e-14)
    assert_allclose(linkage(X, method, workers=1), expected, rtol=1e-14)


@pytest.mark.parametrize("method", METHODS)
def test_repeated_rows_join_at_zero(method, any_route):
    heights = linkage(np.repeat(P, 3, axis=0), method)[:, 2]
    assert heights[:10].tolist() == [0] * 10
    assert heights[10] > 0
    assert linkage(np.ones((70, 2)), method)[:, 2].tolist() == [0] * 69


@pytest.mark.parametrize("metric", [*METRICS])
@pytest.mark.parametrize("method", ["single", "average", "weighted"])
def test_equal_rows_are_joined_first_under_every_metric(metric, method, large_routes):
    X = sample("jaccard" if metric in ("phi", "ochiai") else metric, 90, 70)
    X = np.r_[X, X[R(0).integers(0, 30, 60)]]
    replay(linkage(X, method, metric), ce.distance.pdist(X, metric), method)


@pytest.mark.parametrize("n", [10, 300])
def test_rounding_never_puts_a_parent_first(n, any_route):
    Z = linkage(np.full(n * (n - 1) // 2, 0.1), "average")
    assert hierarchy.is_valid_linkage(Z)
    assert hierarchy.is_monotonic(Z)
    assert_allclose(Z[:, 2], 0.1, rtol=1e-14)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
@pytest.mark.parametrize("method", METHODS)
def test_extreme_scales(scale, method, any_route):
    expected = scipy_hierarchy.linkage(P, method) * [1, 1, scale, 1]
    assert_allclose(linkage(pdist(P) * scale, method), expected, rtol=1e-12)
    assert_allclose(linkage(P * scale, method), expected, rtol=1e-12)


def test_a_square_matrix_is_observations_unless_marked(any_route):
    square = squareform(pdist(P))
    with pytest.warns(scipy_hierarchy.ClusterWarning, match=r"Dissimilarity\(y\)"):
        assert_allclose(linkage(square, "ward"), linkage(pdist(square), "ward"))
    assert_allclose(linkage(ce.Dissimilarity(square), "ward"), linkage(P, "ward"))


@pytest.mark.parametrize("method", ROOTED)
def test_squaring_methods_need_euclidean_distances(method):
    with pytest.raises(ValueError, match="Euclidean"):
        linkage(T, method, metric="cityblock")
    with pytest.raises(ValueError, match="must not be negative"):
        linkage([-1.0, 2, 3], method)
    assert linkage([-1e-16, 2, 3], method)[0, 2] == 0


def test_negative_dissimilarities():
    assert linkage([-1e-16, 2, 3], "average")[:, 2].tolist() == [0, 2.5]
    assert linkage([-1.0, 2, 3], "average")[:, 2].tolist() == [-1, 2.5]
    y = R(0).normal(size=40 * 39 // 2)
    for method in METHODS[:4]:
        replay(linkage(y, method), y, method)


@pytest.mark.parametrize("metric", [*SCIPY_METRICS, "gower", lambda u, v: 1.0])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_missing_values_are_named(metric, bad):
    with pytest.raises(ValueError, match="row 1, column 0"):
        linkage([[0, 1], [bad, 2], [3, 4]], metric=metric)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (P.ravel(), {}, "length 5.*pass a column"),
        (np.empty((0, 2)), {}, "two rows"),
        (np.ones((1, 2)), {}, "two rows"),
        ([], {}, "two rows"),
        (np.ones((2, 2, 2)), {}, "table of rows"),
        ([1, 2, np.nan], {}, "rows 1 and 2 is nan"),
        (P, {"method": "wards"}, "one of 'single'"),
        ([[0, 0], [1, 2], [2, 1]], {"metric": "cosine"}, "row 0 has zero norm"),
        ([[1, 2, 4], [0.1, 0.1, 0.1]], {"metric": "correlation"}, "row 1 is constant"),
        ([[1, 2], [3, 4], [-1, -2]], {"metric": "braycurtis"}, "rows 0 and 2"),
        (P, {"workers": 0}, "workers"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(y, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_mapped_matrix_is_used_in_place(method, dtype, tmp_path, traced_peak):
    y = pdist(table("groups", 2500, 5)).astype(dtype)
    np.save(tmp_path / "y.npy", y)
    mapped = np.load(tmp_path / "y.npy", mmap_mode="r")
    Z, peak = traced_peak(lambda: linkage(mapped, method))
    assert peak < 4 * len(y)
    assert_array_equal(Z, linkage(y.astype(float), method))


@pytest.mark.parametrize("method", ["single", *ROOTED])
def test_memory_is_linear_in_n(method, traced_peak):
    X = R(0).random((10**5, 3))
    Z, peak = traced_peak(lambda: linkage(X, method))
    assert peak < 400 * len(X)
    assert hierarchy.is_valid_linkage(Z)


def test_work_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"needs [\d,]+ bytes.*Ward"):
        linkage(np.c_[:5e6], "average")
