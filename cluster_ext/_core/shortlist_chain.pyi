import numpy as np

from .chain import Chain
from .shortlists import Shortlists
from .source import Source

class ShortlistChain(Chain):
    def __init__(
        self,
        shortlists: Shortlists,
        source: Source,
        kind: str,
        rooted: bool,
        masses: np.ndarray,
        heights: np.ndarray,
    ) -> None: ...

def join_nearest(shortlists: Shortlists, merges: np.ndarray) -> int: ...
