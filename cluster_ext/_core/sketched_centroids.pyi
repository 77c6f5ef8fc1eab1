import numpy as np

from .centroids import Centroids
from .sketch import Sketch

class SketchedCentroids(Centroids):
    def __init__(
        self, X: np.ndarray, sketch: Sketch, sizes: np.ndarray, method: str, workers: int
    ) -> None: ...

def blurred_share(sketch: Sketch) -> float: ...
