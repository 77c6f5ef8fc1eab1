import numpy as np

class Codebook:
    k: int
    d: int
    magnitude: float
    def __init__(self, centers: np.ndarray) -> None: ...
    def centers(self) -> np.ndarray: ...
