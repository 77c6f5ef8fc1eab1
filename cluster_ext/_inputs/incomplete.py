"""Find and leave out rows of observations or dissimilarities."""

from typing import Any

import numpy as np

from .arrays import as_matrix, frame_columns, is_frame, is_missing
from .dissimilarity import Dissimilarity, row_offsets


def complete_rows(data: Any, name: str) -> np.ndarray:
    """Whether each row has no missing value. A frame's columns may be of any type."""
    if isinstance(data, Dissimilarity):
        return np.ones(data.n, bool)
    if not is_frame(data):
        return ~np.isnan(as_matrix(data, name, allow_missing=True)).any(axis=1)
    complete = np.ones(data.shape[0], bool)
    for _, series in frame_columns(data):
        complete &= ~is_missing(np.asarray(series))
    return complete


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """These rows, given in rising order, of an array, a frame or a `Dissimilarity`."""
    if isinstance(data, Dissimilarity):
        offsets = row_offsets(data.n, rows)
        parts = [data.values[offset + rows[i + 1 :]] for i, offset in enumerate(offsets)]
        names = None if data.names is None else [data.names[row] for row in rows]
        return Dissimilarity(np.concatenate(parts), names)
    return data.iloc[rows] if hasattr(data, "iloc") else data[rows]
