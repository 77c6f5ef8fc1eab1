import numpy as np

from .cluster_totals import Totals
from .codebook import Codebook
from .observations import Observations

class Assignment:
    labels: np.ndarray
    book: Codebook
    totals: Totals
    out_of_range: bool
    def __init__(
        self, data: Observations, book: Codebook, magnitude: float, tracking: bool, workers: int
    ) -> None: ...
    @property
    def bounds_age(self) -> int: ...
    def distances(self) -> np.ndarray: ...
    def assign(self, centers: np.ndarray | None = None) -> np.ndarray: ...
