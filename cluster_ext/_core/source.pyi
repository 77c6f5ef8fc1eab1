import numpy as np

class Source:
    n: int
    cost: float
    is_stored: bool
    def hasten(self, floors: np.ndarray) -> bool: ...

class Condensed(Source):
    def __init__(self, values: np.ndarray, n: int, gain: float = 1, floor: float = ...) -> None: ...

def condensed_index(n: int, i: int, j: int) -> int: ...
