import numpy as np

from .grouped import Grouped

def store_groups(source: Grouped, out: np.ndarray, workers: int) -> None: ...
