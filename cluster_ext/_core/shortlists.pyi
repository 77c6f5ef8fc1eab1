import numpy as np

from .source import Source

class Shortlists:
    def __init__(self, source: Source, workers: int) -> None: ...
    def floors(self) -> np.ndarray: ...
