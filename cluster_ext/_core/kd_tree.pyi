import numpy as np

class KdTree:
    n: int
    d: int
    rows: np.ndarray
    def __init__(
        self, X: np.ndarray, norm: str, sizes: np.ndarray | None, moving: bool, workers: int
    ) -> None: ...
    @property
    def scanned_share(self) -> float: ...
