import numpy as np

def grow_clumps(
    similarities: np.ndarray,
    totals: np.ndarray,
    product: bool,
    members: np.ndarray,
    cohesions: np.ndarray,
    workers: int,
) -> None: ...
