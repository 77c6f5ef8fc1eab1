"""The dissimilarity matrix, with rows ordered so that clusters show as blocks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..._inputs.arrays import as_matrix, is_frame
from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.incomplete import take_rows
from ..._inputs.options import as_count, as_workers
from ..._inputs.trees import as_linkage, check_same_objects
from ...measures.pairs import MetricLike, as_pairs
from ...methods.cuts import leaf_order
from ...methods.linkage import LINKAGES, build_linkage
from ._canvas import MAX_LEGEND, as_groups, canvas, colors, literal, name_ticks


def heatmap(
    data: Any,
    labels: Any = None,
    *,
    tree: Any = None,
    metric: MetricLike = "euclidean",
    max_rows: int = 600,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Dissimilarities of observations or a `Dissimilarity`, dark where rows are alike.

    Rows are grouped by `labels`, and follow `tree` (by default, average linkage) within each group.
    Beyond `max_rows`, evenly spaced rows of that order are drawn, and the axis says so.
    """
    data = data if is_frame(data) or isinstance(data, Dissimilarity) else as_matrix(data, "data")
    n, workers = len(data), as_workers(None)
    codes, classes = (np.full(n, -1), np.empty(0)) if labels is None else as_groups(labels, n)
    ranks = np.arange(n)
    if tree is not None:
        Z = as_linkage(getattr(tree, "linkage", tree), "tree")
        check_same_objects(Z, n, "data")
        ranks = leaf_order(Z).argsort()
    blocks = codes % (len(classes) + 1)  # rows in no cluster come last
    places = np.linspace(0, n - 1, min(n, as_count(max_rows, "max_rows", 2))).round().astype(int)
    rows = np.sort(np.lexsort((ranks, blocks))[places])
    pairs = as_pairs(
        data if len(rows) == n else take_rows(data, rows), metric, options, workers=workers
    )
    if tree is None:
        ranks[rows] = leaf_order(build_linkage(pairs, LINKAGES["average"], workers)).argsort()
    order = np.lexsort((ranks[rows], blocks[rows]))
    square = pairs.square(workers)[np.ix_(order, order)]

    ax, m = canvas(ax, (7, 5)), len(rows)
    top = np.quantile(square, 0.99) or square.max()  # one outlier would otherwise darken the rest
    image = ax.imshow(
        square, cmap="bone", vmax=top, extent=(0, m, m, 0), interpolation="antialiased"
    )
    beyond = "max" if top < square.max() else "neither"
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="dissimilarity", extend=beyond)
    sizes = np.bincount(blocks[rows], minlength=len(classes))[: len(classes)]
    starts = sizes.cumsum() - sizes
    for start, size, color in zip(
        starts.tolist(), sizes.tolist(), colors(range(len(classes))), strict=True
    ):
        ax.add_patch(
            Rectangle((start, start), size, size, fill=False, ec=color, lw=2, clip_on=False)
        )
    names = rows.tolist() if pairs.names is None else list(pairs.names)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, np.arange(m) + 0.5, [names[row] for row in order])
    if 0 < len(classes) <= MAX_LEGEND and not len(ax.get_yticks()):
        ax.set_yticks(starts + sizes / 2, [literal(name) for name in classes])
        ax.set_ylabel("cluster")
        ax.tick_params(length=0)
    if m < n:
        ax.set_xlabel(f"{m:,} evenly spaced rows of {n:,}")
    ax.spines[:].set_visible(False)
    return ax
