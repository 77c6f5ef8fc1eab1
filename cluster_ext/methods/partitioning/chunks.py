"""Tables that are met one block of rows at a time: Dask arrays, and files that need converting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import getitem
from typing import Any

import numpy as np
lazy import dask
lazy import dask.array as da

from ..._inputs.arrays import as_floats, check_finite, check_table_shape, extent_of, is_lazy
from ..._inputs.options import as_workers

_CELLS_PER_CHUNK = 2**20


def _read(chunk: Any, first_row: int) -> np.ndarray:
    rows = as_floats(chunk, "X", keep_float32=True)
    if not extent_of(rows).finite:
        check_finite(rows, "X", first_row=first_row)
    return rows


def _apply(function: Callable[..., Any], chunk: Any, first_row: int, *arguments: Any) -> Any:
    # Dask unpacks arrays in place, at any address in the message that brought them.
    aligned = [np.require(a, None, "A") if isinstance(a, np.ndarray) else a for a in arguments]
    return function(_read(chunk, first_row), *aligned)


class Chunks:
    """A memory-mapped table, converted a few megabytes at a time.

    `map` calls ``function(rows, *arguments)`` on each chunk. Arguments wrapped in `Each` differ
    from chunk to chunk.
    """

    def __init__(self, X: Any, workers: int) -> None:
        self.workers, (self.n, self.d) = workers, X.shape
        self.bounds = np.r_[0 : self.n : max(1, _CELLS_PER_CHUNK // self.d), self.n]
        self.parts: Sequence[Any] = np.split(X, self.bounds[1:-1])

    def spread(self, vector: np.ndarray | None) -> Each | None:
        """Cut a vector of one value per row to match the chunks."""
        return None if vector is None else Each(np.split(vector, self.bounds[1:-1]))

    def map(
        self, function: Callable[..., Any], *arguments: Any, only: Sequence[int] | None = None
    ) -> list[Any]:
        """The function's result for each chunk, or for those listed in `only`."""
        return self._calls(_apply, function, arguments, only)

    def keep(self, function: Callable[..., Any], *arguments: Any) -> Each:
        """As `map`, but the results stay beside their chunks, to be passed to later calls."""
        return Each(self.map(function, *arguments))

    def labels(self, function: Callable[..., np.ndarray], *arguments: Any) -> Any:
        """The function's labels for all the rows."""
        return np.concatenate(self.map(function, *arguments), dtype=np.intp)

    def gather(
        self, function: Callable[..., Any], homes: np.ndarray, keys: np.ndarray, *arguments: Any
    ) -> np.ndarray:
        """A float64 row for each key, which ``function(rows, *arguments, keys)`` finds at home."""
        wanted = Each([keys[homes == c] for c in range(len(self.parts))])
        found = self.map(function, *arguments, wanted, only=np.unique(homes).tolist())
        out = np.empty((len(keys), self.d))
        out[homes.argsort(kind="stable")] = np.concatenate(found)
        return out

    def take(self, rows: np.ndarray) -> np.ndarray:
        homes = self.bounds.searchsorted(rows, "right") - 1
        return self.gather(getitem, homes, rows - self.bounds[homes])

    def _calls(
        self,
        apply: Callable[..., Any],
        function: Callable[..., Any],
        arguments: Sequence[Any],
        only: Sequence[int] | None = None,
    ) -> list[Any]:
        return [
            apply(
                function,
                self.parts[c],
                int(self.bounds[c]),
                *(value.items[c] if isinstance(value, Each) else value for value in arguments),
            )
            for c in (range(len(self.parts)) if only is None else only)
        ]


@dataclass(frozen=True)
class Each:
    items: Sequence[Any]


class DaskChunks(Chunks):
    """A Dask array, whose chunks stay where its scheduler puts them."""

    def __init__(self, X: Any, workers: int) -> None:
        self.workers, (self.n, self.d) = workers, X.shape
        blocks = X.rechunk({1: -1}).to_delayed().ravel()
        sizes = [size for size in X.chunks[0] if size]
        self.parts = [block for block, size in zip(blocks, X.chunks[0], strict=True) if size]
        self.bounds = np.cumsum([0, *sizes])

    def spread(self, vector: np.ndarray | None) -> Each | None:
        parts = super().spread(vector)
        return parts and Each(dask.persist(*map(dask.delayed, parts.items)))

    def map(
        self, function: Callable[..., Any], *arguments: Any, only: Sequence[int] | None = None
    ) -> list[Any]:
        return list(dask.compute(*self._tasks(function, arguments, only)))

    def keep(self, function: Callable[..., Any], *arguments: Any) -> Each:
        return Each(dask.persist(*self._tasks(function, arguments)))

    def labels(self, function: Callable[..., np.ndarray], *arguments: Any) -> Any:
        tasks, sizes = self._tasks(function, arguments), np.diff(self.bounds).tolist()
        return da.concatenate(
            [
                da.from_delayed(task, (size,), np.intp)
                for task, size in zip(tasks, sizes, strict=True)
            ]
        )

    def _tasks(
        self,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        only: Sequence[int] | None = None,
    ) -> list[Any]:
        # A shared array is one node of the graph, and not a copy in every task.
        shared = [dask.delayed(a) if isinstance(a, np.ndarray) else a for a in arguments]
        return self._calls(dask.delayed(_apply), function, shared, only)


def as_chunks(X: Any, workers: int | None) -> Chunks | None:
    """None for a table that is in memory, or that the kernels can read in place from its file."""
    if is_lazy(X):
        X = X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X
        check_table_shape(X, "X", 1)
        # Dask runs a task on each core already.
        return DaskChunks(X, as_workers(1 if workers is None else workers))
    if isinstance(X, np.memmap) and not (
        X.flags.c_contiguous and X.flags.aligned and X.dtype in (np.float32, np.float64)
    ):
        check_table_shape(X, "X", 1)
        return Chunks(X, as_workers(workers))
    return None
