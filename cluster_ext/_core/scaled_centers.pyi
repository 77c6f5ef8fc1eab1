import numpy as np

def scaled_nearest(
    X: np.ndarray, centers: np.ndarray, sds: np.ndarray, workers: int
) -> tuple[np.ndarray, np.ndarray]: ...
