"""Pictures of the clusters themselves: their profiles, their places and their members."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._inputs.options import as_count
from ...measures.pairs import MetricLike
from ...methods.ordination import Ordination, mds
from ...methods.overlapping.result import OverlappingClusters
from ..description import Description, describe
from ..wording import number
from ._canvas import (
    FAINT,
    INK,
    MARKERS,
    MAX_NAMED,
    MUTED,
    as_groups,
    canvas,
    cluster_legend,
    colors,
    literal,
    name_ticks,
    require,
    variable_labels,
)

_MAX_VECTOR_POINTS = 2000  # more are drawn as an image inside SVG and PDF files


def profiles(
    data: Any, labels: Any = None, *, max_variables: int = 20, ax: Axes | None = None
) -> Axes:
    """Each cluster's mean on each variable, in standard deviations from the overall mean.

    Takes a `describe` result, or data and labels. Variables that separate best are at the top.
    """
    if labels is None:
        require(data, Description, "without labels, data", "describe")
    found = data if labels is None else describe(data, labels)
    shown = found.separation.index[: as_count(max_variables, "max_variables")]
    ax, y = canvas(ax, (7.5, 1.3 + 0.27 * max(len(shown), 5))), np.arange(len(shown))
    for code, means in enumerate(found.deviations[shown].to_numpy()):
        color = colors(code)
        ax.plot(means, y, color=color, linewidth=1, alpha=0.45)
        ax.plot(means, y, MARKERS[code % len(MARKERS)], color=color, markersize=6)
    ax.axvline(0, color=MUTED, linewidth=0.8, zorder=1)
    ax.set_yticks(y, variable_labels(shown))
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.grid(axis="y", color=FAINT)
    ax.set_axisbelow(True)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel("cluster mean, in standard deviations from the overall mean")
    if len(shown) < len(found.separation):
        ax.set_ylabel(f"{len(shown)} of {len(found.separation)} variables")
    cluster_legend(ax, found.sizes.index, found.sizes, MARKERS)
    return ax


def ordination(
    data: Any,
    labels: Any = None,
    *,
    metric: MetricLike = "euclidean",
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Rows in two dimensions, coloured by `labels`. Up to 30 rows are named.

    Takes an `ordination.mds` result. Observations or a `Dissimilarity` get classical scaling,
    which for Euclidean distances gives the principal components.
    """
    layout = data if isinstance(data, Ordination) else mds(data, metric=metric, **options)
    n = len(layout.coordinates)
    x, y = np.c_[layout.coordinates, np.zeros(n)].T[:2]
    codes, classes = as_groups(labels, n)
    ax = canvas(ax, (7.5, 4.8))
    style: dict[str, Any] = {
        "markersize": float(np.clip(24 / n**0.28, 1, 7)),
        "alpha": float(np.clip(8 / n**0.3, 0.25, 0.85)),
        "rasterized": n > _MAX_VECTOR_POINTS,
    }
    for code in range(len(classes)):
        marker, rows = MARKERS[code % len(MARKERS)], codes == code
        ax.plot(x[rows], y[rows], marker, color=colors(code), markeredgewidth=0, **style)
    ax.plot(x[codes < 0], y[codes < 0], "x", color=MUTED, markersize=4, zorder=1)
    if layout.names is not None and n <= 30:
        for name, *point in zip(layout.names, x, y, strict=True):
            ax.annotate(
                literal(name), tuple(point), (0, 5), textcoords="offset points", size=8, ha="center"
            )
    for axis, side in enumerate([ax.xaxis, ax.yaxis][: layout.coordinates.shape[1]]):
        share = "" if layout.explained is None else f" ({layout.explained[axis]:.0%} of variance)"
        side.set_label_text(f"dimension {axis + 1}{share}")
    if layout.explained is None and layout.stress is not None:
        ax.set_title(f"{layout.method} scaling, stress {layout.stress:.3f}", loc="left", size=10)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.08)
    cluster_legend(ax, classes, np.bincount(codes[codes >= 0]), MARKERS)
    return ax


def memberships(
    result: OverlappingClusters, *, max_clusters: int = 40, ax: Axes | None = None
) -> Axes:
    """Overlapping clusters: a line for each, with a dot at each member.

    Objects with the same memberships stand together, and those in several clusters are shaded.
    """
    require(result, OverlappingClusters, "result", "an overlapping method")
    member = result.membership[:, : as_count(max_clusters, "max_clusters")]
    n, k = member.shape
    counts = member.sum(axis=1)
    centers = np.where(counts, member @ np.arange(k) / np.maximum(counts, 1), k)
    order = np.lexsort((*~member.T[::-1], centers))
    ax = canvas(ax, (7.5, 1.8 + 0.25 * max(k, 3)))
    for row, inside in enumerate(member[order].T):
        x, color = np.flatnonzero(inside), colors(row)
        ax.plot(x, np.full(len(x), row), color=color, linewidth=1, alpha=0.5)
        marker, size = ("o", min(8, 300 / n)) if n <= MAX_NAMED else ("|", 9)
        ax.plot(x, np.full(len(x), row), marker, color=color, markersize=size)
    shared = result.membership[order].sum(axis=1) > 1
    ax.bar(np.flatnonzero(shared), k, width=1, bottom=-0.5, color=FAINT, linewidth=0, zorder=0)
    names = list(range(n) if result.names is None else result.names)
    name_ticks(ax.xaxis, np.arange(n), [names[row] for row in order])
    weights = (
        [""] * k if result.weights is None else [f" ({number(w)})" for w in result.weights[:k]]
    )
    ax.set_yticks(range(k), [f"{row}{weight}" for row, weight in enumerate(weights)], color=INK)
    ax.tick_params(length=0)
    ax.set(xlim=(-0.7, n - 0.3), ylim=(max(k, 1) - 0.5, -0.5))
    which = "cluster" if k == result.n_clusters else f"first {k} of {result.n_clusters} clusters"
    ax.set_ylabel(which + " (weight)" * (result.weights is not None))
    ax.set_xlabel(f"{n:,} objects; shaded: {shared.sum():,} in more than one cluster")
    ax.spines[:].set_visible(False)
    return ax
