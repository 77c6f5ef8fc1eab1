import numpy as np

from .source import Source

def sum_within(source: Source, order: np.ndarray, starts: np.ndarray) -> float: ...
