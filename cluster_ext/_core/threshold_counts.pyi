import numpy as np

from .source import Source

def count_by_threshold(
    source: Source, codes: np.ndarray, n_groups: int, thresholds: np.ndarray, workers: int
) -> np.ndarray: ...
