"""Ward and centroid linkage of points that a k-d tree cannot prune, still in memory linear in n.

Each way suits ordinary data, and gives None for the rest, which the caller then links another way.
"""

import numpy as np

from .._core.adjusted import Adjusted
from .._core.cluster_totals import cluster_means
from .._core.clusters import merge_closest
from .._core.observations import Observations
from .._core.source import Source
from ..measures.recipes import Recipe, central_values
from .rows import Linkage, budgeted_rows
from .stages import FEW_OBJECTS, Stages

FEW_CENTROIDS = 1000  # their stages store no matrix, and so pay down to this many
_ROWS_KEPT = 400  # in many dimensions, centroid linkage grows a few clusters by one point at a time
_FINEST = 1e-4  # of a centroid's distance from the origin: a height above this is right to 1e-12


class _Stalled(Exception):
    """The stages prove too little to go on."""


class _CentroidStages(Stages):
    """Ward's stages, whose objects are the clusters' centroids. Heights are squared."""

    def __init__(self, points: np.ndarray, sizes: np.ndarray, workers: int) -> None:
        self.points = points - central_values(points)
        self.least_heights = sizes.max() * _FINEST**2 * (self.points**2).sum(axis=1)
        self.n_from_points = 0  # the first stage's merges, which no centroid has rounded
        super().__init__(*_ward_sources(points, sizes), Linkage("ward", "chain"), sizes, workers)

    def bytes_needed(self) -> float:
        return 3 * self.points.nbytes

    def is_nearly_done(self) -> bool:
        return self.source.n <= FEW_CENTROIDS

    def merge_by_lists(self, merges: np.ndarray) -> int:
        count = super().merge_by_lists(merges)
        if not count and self.source.n > FEW_OBJECTS:
            raise _Stalled
        return count

    def measure_groups(self) -> None:
        self.n_from_points = self.n_from_points or self.n_merges
        members = Observations(self.points, self.masses)
        self.points, _ = cluster_means(members, self.owners, len(self.sizes))
        self.start_from(*_ward_sources(self.points, self.sizes))


def _ward_sources(points: np.ndarray, sizes: np.ndarray) -> tuple[Source, Source | None]:
    recipe = Recipe([points], "squared", "sum")
    exact, sketch = recipe.source(), recipe.sketch()
    if (sizes == 1).all():
        return exact, sketch
    return Adjusted(exact, False, sizes, False), sketch and Adjusted(sketch, False, sizes, False)


def ward_in_stages(points: np.ndarray, sizes: np.ndarray, workers: int) -> np.ndarray | None:
    """Merges (point, point, squared height, unused), in no order of height."""
    stages = _CentroidStages(points, sizes, workers)
    try:
        merges = stages.run()
    except _Stalled:
        return None
    rounded = merges[stages.n_from_points :]
    precise = rounded[:, 2] >= stages.least_heights[rounded[:, 0].astype(np.intp)]
    return merges if precise.all() else None


def centroid_on_rows(points: np.ndarray, sizes: np.ndarray, workers: int) -> np.ndarray | None:
    """Merges (point, point, squared height, unused), in the order made."""
    source, n = Recipe([points], "squared", "sum").source(), len(points)
    merges, limit = np.empty((n - 1, 4)), 8 * n * _ROWS_KEPT
    try:
        merge_closest(
            budgeted_rows(source, Linkage("centroid", "queue"), sizes, workers, limit), merges
        )
    except MemoryError:
        return None
    return merges
