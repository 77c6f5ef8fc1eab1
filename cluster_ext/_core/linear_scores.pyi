import numpy as np

def linear_scores(
    X: np.ndarray, columns: np.ndarray, origin: np.ndarray, slopes: np.ndarray, intercept: float
) -> np.ndarray: ...
