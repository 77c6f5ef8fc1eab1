"""Fast, exact cluster analysis: SciPy's interface, and the seven steps of Milligan and Cooper.

Names are imported on first use, so that ``import cluster_ext`` costs almost nothing.
"""

from . import _core as _core  # an unbuilt checkout fails here, and says how to build
lazy from . import datasets, distance, estimators, hierarchy, scoring, simulate, vq
lazy from ._inputs.dissimilarity import Dissimilarity
lazy from .analysis import Analysis, analyze
lazy from .inference import agreement, validation
lazy from .inference.replication import compare_methods, replicate, stability
lazy from .inference.structure import structure_test
lazy from .interpret import plot
lazy from .interpret.description import describe
lazy from .methods import ordination, overlapping
lazy from .methods.agglomerative import agglomerate
lazy from .methods.divisive import divide
lazy from .methods.partitioning import (
    Partition,
    friedman_rubin,
    isodata,
    kmeans,
    kmedians,
    leader,
    normix,
)
lazy from .methods.summary import summary_tree
lazy from .methods.tree import Tree
lazy from .prepare.components import principal_components
lazy from .prepare.outliers import find_outliers
lazy from .prepare.standardization import standardize
lazy from .prepare.weighting import variable_weights
lazy from .stopping import criteria
lazy from .stopping.choice import choose_k

__version__ = "0.3.0"
__all__ = [
    "Analysis",
    "Dissimilarity",
    "Partition",
    "Tree",
    "agglomerate",
    "agreement",
    "analyze",
    "choose_k",
    "compare_methods",
    "criteria",
    "datasets",
    "describe",
    "distance",
    "divide",
    "estimators",
    "find_outliers",
    "friedman_rubin",
    "hierarchy",
    "isodata",
    "kmeans",
    "kmedians",
    "leader",
    "normix",
    "ordination",
    "overlapping",
    "plot",
    "principal_components",
    "replicate",
    "scoring",
    "simulate",
    "stability",
    "standardize",
    "structure_test",
    "summary_tree",
    "validation",
    "variable_weights",
    "vq",
]


def __dir__() -> list[str]:
    return __all__
