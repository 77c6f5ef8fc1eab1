import numpy as np

from .source import Source

class Grouped(Source):
    def __init__(
        self,
        inner: Source,
        kind: str,
        rooted: bool,
        owners: np.ndarray,
        masses: np.ndarray,
        sizes: np.ndarray,
        spreads: np.ndarray,
    ) -> None: ...
