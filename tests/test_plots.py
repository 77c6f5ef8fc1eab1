import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

import cluster_ext as ce
from cluster_ext.interpret.plot._canvas import colors
from cluster_ext.methods.overlapping.result import OverlappingClusters
from tests.samples import B_LABELS, B, P, R, T

AWKWARD = ["$x$", "<b>&", r"$\frac{$", "_under", r"a\$b", "100%"]
NAMED = pd.DataFrame(R(0).random((6, 6)), AWKWARD, AWKWARD)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn_text(ax):
    out = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(out, format="svg")
    return [node.text for node in ElementTree.fromstring(out.getvalue()).findall(".//{*}text")]


def tick_names(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: ce.plot.dendrogram(ce.agglomerate(NAMED), 2, ax=ax),
        lambda ax: ce.plot.icicle(ce.agglomerate(NAMED), 2, ax=ax),
        lambda ax: ce.plot.heatmap(NAMED, ax=ax),
        lambda ax: ce.plot.profiles(NAMED, [0, 1] * 3, ax=ax),
        lambda ax: ce.plot.ordination(NAMED, ax=ax),
        lambda ax: ce.plot.ordination(B[:60], AWKWARD * 10, ax=ax),
        lambda ax: ce.plot.silhouette(B[:60], AWKWARD * 10, ax=ax),
        lambda ax: ce.plot.trees(NAMED, ax=ax),
        lambda ax: ce.plot.castles(NAMED, ax=ax),
        lambda ax: ce.plot.memberships(OverlappingClusters(np.eye(6) > 0, "", AWKWARD), ax=ax),
        lambda ax: ce.plot.validity_profiles(
            ce.validation.validity_profiles(B[:12], AWKWARD * 2), ax=ax
        ),
    ],
)
def test_names_are_drawn_as_typed(draw, ax):
    assert draw(ax) is ax
    words = " ".join(filter(None, drawn_text(ax))).split()
    assert set(AWKWARD) <= set(words)


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_dendrogram_has_scipys_shape(method, ax):
    Z = hierarchy.linkage(R(1).random((25, 2)), method)
    expected = hierarchy.dendrogram(Z, no_plot=True)
    ce.plot.dendrogram(Z, 3, ax=ax)
    assert tick_names(ax) == expected["ivl"]
    stems = [(10 * elbow[0, 0], *elbow[:2, 1]) for elbow in ax.collections[0].get_segments()]
    pairs = list(zip(expected["icoord"], expected["dcoord"], strict=True))
    theirs = [(x[end], y[end], y[1]) for x, y in pairs for end in (0, 3)]
    np.testing.assert_allclose(
        sorted(np.round(stems, 9).tolist()), sorted(np.round(theirs, 9).tolist())
    )


def test_dendrogram_colours_leaves_by_the_cut(ax):
    tree = ce.agglomerate(T, "centroid")
    lines = ce.plot.dendrogram(tree, 3, ax=ax).collections[0]
    leaves = sorted(
        (s[0, 0], tuple(c))
        for s, c in zip(lines.get_segments(), lines.get_colors(), strict=True)
        if s[0, 1] == 0
    )
    order = list(map(int, tick_names(ax)))
    np.testing.assert_array_equal([color for _, color in leaves], colors(tree.cut(3)[order]))


def test_a_deep_tree_of_100000_leaves_is_drawn_as_a_few_branches(ax):
    n = 100_000
    Z = np.c_[np.r_[0, n : 2 * n - 2], 1:n, 1:n, 2 : n + 1].astype(float)
    lines, wedges = ce.plot.dendrogram(Z, 4, ax=ax).collections
    assert len(lines.get_segments()) == 78
    assert np.ptp(wedges.get_paths()[0].vertices[:, 0]) == pytest.approx(n - 39)
    assert "100,000 rows, in 40 branches" in drawn_text(ax)


def test_icicle_runs_are_the_clusters_at_each_level(ax):
    tree = ce.agglomerate(R(2).random((12, 2)))
    paths = ce.plot.icicle(tree, ax=ax).collections[0].get_paths()
    order = list(map(int, tick_names(ax)))
    for k in range(1, 13):
        runs = [
            {row for x, row in enumerate(order) if path.contains_point((x + 0.5, k))}
            for path in paths
        ]
        clusters = [set(np.flatnonzero(tree.cut(k) == c)) for c in range(k)]
        assert sorted(sorted(r) for r in runs if r) == sorted(
            sorted(c) for c in clusters if len(c) > 1
        )


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: ce.Dissimilarity(pdist(X))])
def test_heatmap_is_the_matrix_in_blocks(wrap, ax):
    labels = np.array([1, 0, -1, 0, 1, 0])
    ce.plot.heatmap(wrap(T), labels, ax=ax)
    order = list(map(int, tick_names(ax)))
    assert labels[order].tolist() == [0, 0, 0, 1, 1, -1]
    np.testing.assert_allclose(ax.images[0].get_array(), squareform(pdist(T[order])))


def test_heatmap_says_when_it_samples(ax):
    ce.plot.heatmap(B, B_LABELS, tree=ce.agglomerate(B), max_rows=20, ax=ax)
    assert ax.get_xlabel() == "20 evenly spaced rows of 100"
    assert ax.images[0].get_array().shape == (20, 20)


def test_silhouette_draws_scikit_learns_widths(ax):
    ce.plot.silhouette(B, B_LABELS, ax=ax)
    expected = -np.sort(-silhouette_samples(B, B_LABELS).reshape(2, 50))
    np.testing.assert_allclose([patch.get_data().values for patch in ax.patches], expected)


def test_stopping_rules_marks_each_pick(ax):
    choice = ce.choose_k(B, rules="classic", test=False)
    dots = [
        line for line in ce.plot.stopping_rules(choice, ax=ax).lines if line.get_marker() == "o"
    ]
    assert [dot.get_xdata()[0] for dot in dots] == list(choice.picks.values())


def test_null_distribution(ax):
    test = ce.structure_test(B, n_resamples=19, rng=0)
    ce.plot.null_distribution(test, ax=ax)
    assert ax.patches[0].get_data().values.sum() == 19
    assert ax.lines[0].get_xdata()[0] == test.statistic


def test_hit_rates(ax):
    scorers = {"$x$": ce.scoring.DiscriminantScorer()}
    hit = B_LABELS == 1
    comparison = ce.scoring.compare(B, hit, hit * 1.0, scorers, n_resamples=2, rng=0)
    ce.plot.hit_rates(comparison, scorers=["$x$"], ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), comparison.mean["$x$"])
    assert "$x$" in drawn_text(ax)


def test_memberships_has_a_dot_for_each_member(ax):
    member = R(3).random((9, 4)) < 0.4
    ce.plot.memberships(OverlappingClusters(member, ""), ax=ax)
    order = np.array(tick_names(ax), int)
    assert [sorted(order[line.get_xdata()]) for line in ax.lines[1::2]] == [
        list(np.flatnonzero(c)) for c in member.T
    ]


def test_glyphs_grow_with_the_values():
    X = np.array([[0, 0, 0], [1, 1, 1], [0.5, 0.2, 0.9]])
    expected = 0.1 + 0.9 * X
    twigs = ce.plot.trees(X, ax=Figure().add_subplot()).collections[0].get_paths()
    lengths = [np.linalg.norm(path.vertices[2] - path.vertices[1]) for path in twigs]
    np.testing.assert_allclose(np.reshape(lengths, (4, 5))[:3, :3], expected)
    towers = ce.plot.castles(X, ax=Figure().add_subplot()).collections[0].get_paths()
    heights = np.array([path.vertices[:, 1] for path in towers]).reshape(4, 5, -1)[:3]
    np.testing.assert_allclose(
        heights.max(axis=2)[:, :3] - heights.min(axis=(1, 2))[:, None], expected + 0.25
    )


def test_without_ax_a_figure_is_made():
    from matplotlib import pyplot

    matplotlib.use("agg")
    figure = ce.plot.dendrogram(hierarchy.linkage(P)).figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


def test_bad_input(ax):
    with pytest.raises(ValueError, match="linkage matrix"):
        ce.plot.dendrogram([[0, 7, 1, 2.0]], ax=ax)
    with pytest.raises(ValueError, match="k must be from 1 to 5"):
        ce.plot.icicle(hierarchy.linkage(P), 6, ax=ax)
    with pytest.raises(TypeError, match="result of choose_k"):
        ce.plot.stopping_rules(B, ax=ax)
    with pytest.raises(ValueError, match="at most 100 rows"):
        ce.plot.trees(np.r_[B, B], ax=ax)
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        ce.plot.heatmap(T, ax=Figure().subplots(2))


@pytest.mark.parametrize(
    "name", ["castles", "heatmap", "ordination", "profiles", "silhouette", "trees"]
)
def test_a_partition_stands_for_its_labels(name):
    X = R(0).normal(size=(12, 3))
    partition = ce.kmeans(X, 3, rng=0)
    ours, plain = (
        getattr(ce.plot, name)(X, labels, ax=Figure().add_subplot())
        for labels in (partition, partition.labels)
    )
    assert list(map(str, ours.findobj(Text))) == list(map(str, plain.findobj(Text)))
