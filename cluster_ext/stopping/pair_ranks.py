"""How the pairs within clusters rank among all pairs, from one sort of the dissimilarities."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from .._core.pair_keys import tag_pairs, tally_ranks
from .._core.pairwise import write_condensed
from .._inputs.arrays import extent_of
from .._inputs.memory import require_memory
from ..measures.pairs import Pairs
from .among import check_non_negative
from .pair_sums import ratio
from .partitions import Partitions

MAX_ROWS = 90_000  # beyond 92,682, sums of ranks would pass 64 bits
_PIECE = 2**21  # keys sorted in one call, during which Ctrl-C waits
_ALTERNATIVE = "Use a sample of the rows, or silhouette or point_biserial, which need no matrix."


class PairRanks:
    """Over all combinations of a pair within a cluster and a pair between clusters, how many
    have the first closer (`concordant`) and how many further (`discordant`), in each partition.

    `least` and `most` are the sums of as many of the smallest, and of the largest, dissimilarities
    as there are pairs within, in units of ``pairs.unit``.
    """

    def __init__(self, pairs: Pairs, partitions: Partitions, workers: int = 1) -> None:
        check_non_negative(pairs)
        task = f"ranking the pairs of {pairs.n:,} rows"
        tag_bytes = 3.0 * len(partitions.atom_sizes) ** 2
        require_memory(8.0 * partitions.n_pairs + tag_bytes, task, _ALTERNATIVE)
        if pairs.n > MAX_ROWS:
            raise MemoryError(f"{task} is past the limit of {MAX_ROWS:,} rows. {_ALTERNATIVE}")
        self.partitions = partitions
        self._values = np.empty(partitions.n_pairs)
        counts: list[tuple[int, int]] = []
        while len(counts) < partitions.m:
            write_condensed(pairs.source(scaled=True), self._values, workers)
            counts += self._rank(len(counts), workers)
        self.concordant, self.discordant = np.array(counts, float).T

    def _rank(self, first: int, workers: int) -> list[tuple[int, int]]:
        """Sort the values, and count for as many partitions from `first` on as the tags allow."""
        partitions, keys = self.partitions, self._values.view(np.uint64)
        extent = extent_of(self._values, workers)
        span = [extent.finest, extent.highest] if extent.highest else [1.0, 1.0]
        low, high = np.array(span).view(np.uint64).tolist()
        base, bits = low - 1, min(8, 64 - (high - low + 1).bit_length())
        # A tag counts the nested partitions that join the pair; others take a bit each.
        stop = first + (2**bits - 1 if partitions.nested else bits)
        clusters = partitions.clusters[first:stop]
        tag, place = np.arange(2**bits)[:, None], np.arange(len(clusters))
        together = (tag > place if partitions.nested else tag >> place & 1).astype(np.uint8)
        tags = np.zeros((clusters.shape[1],) * 2, np.uint8)
        for p, row in enumerate(clusters):
            tags += (row[:, None] == row).view(np.uint8) << (0 if partitions.nested else p)
        tag_pairs(keys, partitions.atoms, tags, base, bits, workers)
        sort_in_pieces(keys, workers)
        doubled_ranks, ties = tally_ranks(keys, together, base, bits, workers)
        counts = []
        for within, doubled, tied in zip(
            map(int, partitions.n_within[first:stop]),
            doubled_ranks.tolist(),
            ties.tolist(),
            strict=True,
        ):
            discordant = (doubled - within * (within - 1) - tied) // 2  # Mann and Whitney's count
            counts.append((within * (len(keys) - within) - tied - discordant, discordant))
        return counts

    @property
    def gamma(self) -> np.ndarray:
        """Baker and Hubert's gamma; NaN where every comparison is tied, or there is none."""
        return ratio(self.concordant - self.discordant, self.concordant + self.discordant)

    @property
    def least(self) -> np.ndarray:
        return _leading_sums(self._values, self.partitions.n_within)

    @property
    def most(self) -> np.ndarray:
        return _leading_sums(self._values[::-1], self.partitions.n_within)


def _leading_sums(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    stops, which = np.unique(lengths.astype(np.intp), return_inverse=True)
    return np.cumsum([piece.sum() for piece in np.split(values, stops)[:-1]])[which]


def _halve(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    middle = len(keys) // 2
    keys.partition(middle)
    return keys[:middle], keys[middle:]


def sort_in_pieces(keys: np.ndarray, workers: int) -> None:
    """NumPy's vectorised sort, in pieces that threads share and that Ctrl-C can come between."""
    if len(keys) <= _PIECE:
        keys.sort()
        return
    with ThreadPoolExecutor(workers) as pool:
        pieces = [keys]
        while len(pieces[0]) > _PIECE:
            pieces = list(chain.from_iterable(pool.map(_halve, pieces)))
        list(pool.map(np.ndarray.sort, pieces))
