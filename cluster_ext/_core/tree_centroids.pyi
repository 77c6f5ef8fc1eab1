import numpy as np

from .centroids import Centroids
from .kd_tree import KdTree

class TreeCentroids(Centroids):
    def __init__(self, tree: KdTree, sizes: np.ndarray, method: str) -> None: ...
