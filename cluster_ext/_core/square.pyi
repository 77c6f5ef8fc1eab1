import numpy as np

from .source import Source

def square_linkage(
    source: Source,
    squared: bool,
    update: str,
    rooted: bool,
    coefficients: tuple[float, float, float, float],
    weights: np.ndarray | None,
    unit: float,
) -> np.ndarray: ...
