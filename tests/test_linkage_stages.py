"""Reducible linkage in stages, and the sketches that those sweep."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

import cluster_ext as ce
from bench.shapes import SHAPES, table
from cluster_ext._core.pairwise import write_condensed, write_square
from cluster_ext._core.shortlists import Shortlists
from cluster_ext._core.subset import Subset
from cluster_ext.hierarchy import linkage
from cluster_ext.measures.pairs import as_pairs
from cluster_ext.methods import linkage as routes
from cluster_ext.methods import stages
from tests.replay import replay
from tests.samples import R

REDUCIBLE = ["complete", "average", "weighted", "ward"]


@pytest.fixture
def staged(monkeypatch):
    """Send small inputs through stages. Gives the size of each stage after the first."""
    monkeypatch.setattr(routes, "SQUARE_LIMIT", 1)
    monkeypatch.setattr(routes, "_FEW_WIDE_ROWS", 1)
    monkeypatch.setattr(routes, "STAGES_FROM", 40)
    monkeypatch.setattr(stages, "FEW_OBJECTS", 40)
    sizes, regroup = [], stages.Stages.regroup

    def counted(self, made):
        regroup(self, made)
        sizes.append(self.source.n)

    monkeypatch.setattr(stages.Stages, "regroup", counted)
    return sizes


@pytest.mark.parametrize("method", ["single", *REDUCIBLE])
@pytest.mark.parametrize(("shape", "d"), [("groups", 8), ("cloud", 40)])
def test_matches_scipy_at_any_thread_count(method, shape, d):
    X = table(shape, 4321, d)
    y = pdist(X)
    expected = scipy_hierarchy.linkage(y, method)
    for data in (X, y):
        Z = linkage(data, method, workers=3)
        assert_allclose(Z, expected, rtol=1e-11)
        assert_array_equal(Z, linkage(data, method, workers=1))


@pytest.mark.parametrize("method", ["single", *REDUCIBLE])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_merge_from_a_matrix_is_a_closest_pair(shape, method, staged):
    for d in (2, 12):
        y = pdist(table(shape, 300, d))
        replay(linkage(y, method), y, method)
    assert staged or shape in ("chain", "hubs")


@pytest.mark.parametrize("allowance", [4000, 1e9])
@pytest.mark.parametrize("method", REDUCIBLE[:3])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_merge_from_observations_is_a_closest_pair(
    shape, method, allowance, staged, monkeypatch
):
    monkeypatch.setattr(stages, "allowance_for", lambda n: allowance)
    X = table(shape, 270, 9)
    replay(linkage(X, method), pdist(X), method)


@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "cosine", "correlation", "seuclidean", "mahalanobis", "cityblock"]
)
@pytest.mark.parametrize("scale", [1, 1e-100])
def test_other_metrics(metric, scale, staged):
    X = table("groups", 700, 7) * 10.0 ** R(0).integers(-1, 2, 7) * scale
    expected = scipy_hierarchy.linkage(pdist(X, metric), "average")
    assert_allclose(linkage(X, "average", metric), expected, rtol=1e-8)
    assert len(staged) > 1


@pytest.mark.parametrize("allowance", [20_000, 1e9])
@pytest.mark.parametrize("square", [None, True, False])
@pytest.mark.parametrize("method", REDUCIBLE)
def test_weights_and_squares(method, square, allowance, monkeypatch, request):
    X, weights = table("cloud", 450, 6), R(0).uniform(1, 3, 450)
    weights[:40] = 10 ** R(0).uniform(-20, 20, 40)
    options = {"square": square, "weights": weights}
    if square is None:
        X = ce.Dissimilarity(pdist(X))
    else:
        options["metric"] = "cityblock"
    expected = ce.agglomerate(X, method, **options).linkage
    sizes = request.getfixturevalue("staged")
    monkeypatch.setattr(stages, "allowance_for", lambda n: allowance)
    assert_allclose(ce.agglomerate(X, method, **options).linkage, expected, rtol=1e-10)
    assert sizes


@pytest.mark.parametrize("method", ["single", *REDUCIBLE[:3]])
def test_dissimilarities_need_not_be_a_metric_or_positive(method, staged):
    y = R(0).normal(size=400 * 399 // 2)
    assert_allclose(linkage(y, method), scipy_hierarchy.linkage(y, method), rtol=1e-10)
    assert staged


def test_whole_number_means_stay_whole(staged):
    y = pdist(np.repeat(np.eye(40), 7, axis=0), "cityblock")
    assert set(linkage(y, "average")[:, 2]) == {0, 2}
    assert staged


@pytest.mark.parametrize("shape", ["groups", "cloud", "uniform"])
def test_memory_stays_within_what_was_asked_for(shape, monkeypatch, traced_peak):
    asked = []
    monkeypatch.setattr(stages, "require_memory", lambda n_bytes, *_: asked.append(n_bytes))
    X = table(shape, 5000, 10)
    y = pdist(X)
    assert traced_peak(lambda: linkage(y, "ward"))[1] < y.nbytes / 2
    monkeypatch.setattr(stages, "allowance_for", lambda n: 2e6)
    assert traced_peak(lambda: linkage(X, "average"))[1] < min(asked[-1], y.nbytes / 5)


def test_a_matrix_is_linked_in_place_when_its_clusters_would_not_fit(monkeypatch, staged):
    monkeypatch.setattr(stages, "memory_allowance", lambda wanted: 0)
    y = pdist(table("groups", 300, 4))
    assert_allclose(linkage(y, "average"), scipy_hierarchy.linkage(y, "average"), rtol=1e-12)
    assert not staged


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("d", [2, 33, 700])
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape not in ("binary", "grid")])
def test_a_sketch_is_a_lower_bound(shape, d, metric):
    pairs = as_pairs(table(shape, 150, d), metric)
    bounds, exact = np.empty((150, 150)), pairs.square(1)
    write_square(Subset(pairs.recipe.sketch(), np.arange(150)), bounds, 1)
    rounding = d * 1e-15 if metric == "cosine" else 0  # of the product that it takes from 1
    assert (bounds <= exact + rounding).all()
    if shape in ("cloud", "uniform") and d > 2:
        assert_allclose(bounds, exact, rtol=2e-3)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("shape", SHAPES)
def test_squares_are_expanded_only_where_little_cancels(shape, metric):
    X = table(shape, 200, 70)
    recipe, exact, values = as_pairs(X, metric).recipe, pdist(X, metric), np.empty(19900)
    floors, source = Shortlists(recipe.sketch(), 1).floors(), recipe.source()
    assert (floors <= (squareform(exact) + np.diag(np.full(200, np.inf))).min(axis=1)).all()
    hostile = shape in ("chain", "pairs", "duplicates", "far")
    assert source.hasten(floors) != hostile
    write_condensed(source, values, 2)
    assert_allclose(values, exact, rtol=0 if shape in ("binary", "grid") else 1e-13)


@pytest.mark.parametrize("metric", ["cityblock", "seuclidean", "cosine"])
def test_other_sums_are_not_expanded(metric):
    source = as_pairs(table("cloud", 50, 70), metric).source()
    assert not source.hasten(np.full(50, 1e3))


@pytest.mark.parametrize("allowance", [4000, 1e9])
@pytest.mark.parametrize("method", REDUCIBLE[:3])
@pytest.mark.parametrize("shape", ["groups", "cloud", "binary", "hubs", "outlier"])
def test_each_merge_of_wide_rows_is_a_closest_pair(shape, method, allowance, staged, monkeypatch):
    monkeypatch.setattr(stages, "allowance_for", lambda n: allowance)
    X = table(shape, 270, 50)
    y, Z = pdist(X), linkage(X, method)
    replay(Z, y, method)
    assert method != "complete" or np.isin(Z[:, 2], ce.distance.pdist(X)).all()


@pytest.mark.parametrize("method", REDUCIBLE[:3])
def test_a_wide_cloud_keeps_to_stages(method, staged):
    linkage(table("cloud", 6000, 400), method)
    assert min(staged, default=6000) < 3000
