import numpy as np

from .source import Source

class Sketch(Source):
    def __init__(
        self, X: np.ndarray, origin: np.ndarray, largest: float, root: bool, gain: float
    ) -> None: ...
