"""The dissimilarities among some rows, and what criteria ask of any dissimilarities."""

import numpy as np

from .._core.source import Source
from .._core.subset import Subset
from ..measures.pairs import Pairs, Stored


class Among(Pairs):
    """The dissimilarities among some rows, read in place."""

    def __init__(self, pairs: Pairs, rows: np.ndarray) -> None:
        check_non_negative(pairs)
        self.pairs, self.rows, self.n, self.unit = pairs, rows, len(rows), pairs.unit

    def source(self, scaled: bool = False) -> Source:
        return Subset(self.pairs.source(scaled), self.rows)


def check_non_negative(pairs: Pairs) -> None:
    if isinstance(pairs, Stored) and pairs.has_negatives:
        raise ValueError(f"dissimilarities must not be negative, but the least is {pairs.lowest:g}")


def is_stored(pairs: Pairs) -> bool:
    return is_stored(pairs.pairs) if isinstance(pairs, Among) else isinstance(pairs, Stored)
