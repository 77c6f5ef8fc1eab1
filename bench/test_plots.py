"""Each plot, from the call to its pixels. Empty axes take most of the time of the quickest."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram

import cluster_ext as ce
from bench.samples import separated
from cluster_ext.interpret.plot._canvas import ACCENT, PALETTE


def tree(X, groups):
    return ce.agglomerate(X), 3


def rows(X, groups):
    return X, groups


def comparison(X, groups):
    scorers = {"discriminant": ce.scoring.DiscriminantScorer()}
    return (ce.scoring.compare(X, groups == 0, None, scorers, n_resamples=5, rng=0),)


# Each plot's arguments, its large number of rows, and colours that it must show.
CLUSTERS = PALETTE[:3]
PLOTS = {
    "dendrogram": (tree, 100_000, CLUSTERS),
    "icicle": (tree, 100_000, CLUSTERS),
    "heatmap": (rows, 100_000, CLUSTERS),
    "profiles": (rows, 100_000, CLUSTERS),
    "ordination": (rows, 100_000, CLUSTERS),
    "silhouette": (rows, 10_000, CLUSTERS),
    "trees": (rows, 100, CLUSTERS),
    "castles": (rows, 100, CLUSTERS),
    "validity_profiles": (lambda *both: (ce.validation.validity_profiles(*both),), 1000, CLUSTERS),
    "memberships": (lambda X, _: (ce.overlapping.cliques(X, 9.0),), 1000, CLUSTERS),
    "stopping_rules": (lambda X, _: (ce.choose_k(X, rules="classic", test=False),), 1000, [ACCENT]),
    "null_distribution": (lambda X, _: (ce.structure_test(X, n_resamples=99),), 1000, [ACCENT]),
    "hit_rates": (comparison, 10_000, PALETTE[:1]),
}


def pixels(plot, *arguments):
    canvas = FigureCanvasAgg(Figure())
    plot(*arguments, ax=canvas.figure.add_subplot())
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def assert_shows(image, colors):
    for color in 255 * to_rgba_array(colors):
        assert (abs(image - color).max(axis=2) < 30).any()


@pytest.mark.parametrize(("name", "n"), [(name, n) for name, (_, n, _) in PLOTS.items()])
def test_plot(race, name, n):
    prepare, _, colors = PLOTS[name]
    plot, arguments = getattr(ce.plot, name), prepare(*separated(n))
    race(lambda: pixels(plot, *arguments), {}, lambda image: assert_shows(image, colors))


@pytest.mark.parametrize("n", [30])
def test_all_13_plots(race, n):
    calls = [(getattr(ce.plot, name), *make(*separated(n))) for name, (make, *_) in PLOTS.items()]

    def check(images):
        for image, (_, _, colors) in zip(images, PLOTS.values(), strict=True):
            assert_shows(image, colors)

    race(lambda: [pixels(*call) for call in calls], {}, check)


@pytest.mark.parametrize("n", [200])
def test_whole_dendrogram(race, n):
    """With no cut, and so no legend, since SciPy draws none."""
    Z = ce.hierarchy.linkage(separated(n)[0], "ward")
    race(
        lambda: pixels(ce.plot.dendrogram, Z),
        {"SciPy": lambda: pixels(lambda ax: dendrogram(Z, no_labels=True, ax=ax))},
        lambda ours, _: assert_shows(ours, CLUSTERS[:1]),
    )
