import numpy as np

from .observations import Observations

MAX_TRIALS: int
TIED_GAINS: float

def spread_seeds(
    data: Observations, first: int, uniforms: np.ndarray, workers: int
) -> np.ndarray: ...
def chances_left(data: Observations, nearest: np.ndarray, candidates: np.ndarray) -> np.ndarray: ...
