"""Prepared data that can be passed wherever the data themselves can."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
lazy import pandas as pd

from .._inputs.arrays import Names


@dataclass(frozen=True, eq=False, repr=False)
class Table(NDArrayOperatorsMixin):
    """An array with a frame's names.

    Indexing, arithmetic and array methods act on `values` and return plain arrays. A table with
    names also has a frame's `columns`, `index`, `dtypes` and `items`, so the names carry through.
    """

    values: Any  # (n, d): a NumPy array, or a Dask array if that is what was given
    names: Names

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, Table) for out in options.get("out", ())):
            raise TypeError(f"{type(self).__name__} cannot be changed in place: copy its values")
        arrays = [each.values if isinstance(each, Table) else each for each in inputs]
        return getattr(ufunc, method)(*arrays, **options)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and self.names.columns is not None:
            return dict(self.items())[key]
        return self.values[key]

    def __getattr__(self, name: str) -> Any:
        # Dask's protocol passes through, so that lazy values are seen as lazy and not gathered.
        private = name.startswith("_") and not name.startswith("__dask_")
        if private or name == "values" or not hasattr(self.values, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.values, name)

    @property
    def columns(self) -> Sequence[Hashable]:
        if self.names.columns is None:
            raise AttributeError("columns")
        return self.names.columns

    @property
    def index(self) -> Sequence[Hashable] | None:
        return self.names.rows

    @property
    def dtypes(self) -> list[np.dtype]:
        return [self.values.dtype] * len(self.columns)

    def items(self) -> Iterator[tuple[Hashable, np.ndarray]]:
        """Each column's name and values."""
        return zip(self.names.columns or range(self.values.shape[1]), self.values.T, strict=True)

    def to_frame(self) -> pd.DataFrame:
        """A copy as a pandas frame."""
        return pd.DataFrame(np.array(self.values), self.names.rows, self.names.columns)

    def _heading(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        shown = self.values if self.names.columns is None else self.to_frame()
        return f"{self._heading()}\n{shown}"
