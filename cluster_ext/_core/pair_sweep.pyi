import numpy as np

from .source import Source

def sweep_pairs(
    source: Source,
    order: np.ndarray,
    starts: np.ndarray,
    atom_of: np.ndarray,
    clusters: np.ndarray,
    grouped: np.ndarray,
    sizes: np.ndarray,
    links: np.ndarray | None,
    link_rows: np.ndarray | None,
    table_bytes: int,
    own: np.ndarray,
    nearest: np.ndarray,
    totals: np.ndarray,
    extremes: np.ndarray | None,
    workers: int,
) -> tuple[float, np.ndarray]: ...
