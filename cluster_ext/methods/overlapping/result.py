"""What every overlapping method returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd

_SHOWN = 10  # clusters, and members of each, in the printed form


@dataclass(frozen=True, eq=False, repr=False)
class OverlappingClusters:
    """Clusters that may share objects. `cluster_ext.plot.memberships` draws them.

    Attributes
    ----------
    membership : bool ndarray of shape (n_objects, n_clusters)
        An object may be in any number of clusters, or in none.
    method : str
    names : sequence or None
        The objects' names, where the input had them.
    weights : ndarray of shape (n_clusters,) or None
        Each cluster's weight in an additive model.
    fit : float or None
        The share of the variance of the proximities that the model accounts for.
    constant : float or None
        ADCLUS's additive constant.
    details : dict of ndarrays of shape (n_clusters,)
        What else the method knows of each cluster, by name.
    """

    membership: np.ndarray
    method: str
    names: Sequence[Hashable] | None = None
    weights: np.ndarray | None = None
    fit: float | None = None
    constant: float | None = None
    details: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def n_clusters(self) -> int:
        return self.membership.shape[1]

    @property
    def clusters(self) -> list[list[Hashable]]:
        """Each cluster's members, by name or else by row number."""
        return self._members(self.membership)

    def _members(self, membership: np.ndarray) -> list[list[Hashable]]:
        names = list(range(len(membership)) if self.names is None else self.names)
        return [[names[row] for row in np.flatnonzero(column).tolist()] for column in membership.T]

    def to_frame(self) -> pd.DataFrame:
        """The membership matrix, under the objects' names."""
        return pd.DataFrame(self.membership, index=self.names).rename_axis(columns="cluster")

    def summary(self) -> pd.DataFrame:
        """One row for each cluster: its size, weight, details and members."""
        weights = {} if self.weights is None else {"weight": self.weights}
        columns = {"size": self.membership.sum(axis=0), **weights, **self.details}
        return pd.DataFrame({**columns, "members": self.clusters}).rename_axis("cluster")

    def __repr__(self) -> str:
        shared = int((self.membership.sum(axis=1) > 1).sum())
        fit = "" if self.fit is None else f", fit={self.fit:.4f}"
        lines = [
            f"{type(self).__name__}(method={self.method!r}, n={len(self.membership)}, "
            f"n_clusters={self.n_clusters}, shared={shared}{fit})"
        ]
        for index, members in enumerate(self._members(self.membership[:, :_SHOWN])):
            weight = "" if self.weights is None else f" (weight {self.weights[index]:.4g})"
            more = f" and {len(members) - _SHOWN} more" if len(members) > _SHOWN else ""
            lines.append(f"  {index}{weight}: {', '.join(map(str, members[:_SHOWN]))}{more}")
        if self.n_clusters > _SHOWN:
            lines.append(f"  and {self.n_clusters - _SHOWN} more clusters")
        return "\n".join(lines)


def listing_order(membership: np.ndarray) -> np.ndarray:
    """The columns in dictionary order: by first member, then by second, and so on."""
    return as_keys(~membership.T).argsort(kind="stable")


def as_keys(rows: np.ndarray) -> np.ndarray:
    """Each row of booleans as one value, for sorting and comparing."""
    packed = np.packbits(rows, axis=1) if rows.shape[1] else np.zeros((len(rows), 1), np.uint8)
    return np.ascontiguousarray(packed).view(f"S{packed.shape[1]}").ravel()
