"""Fast, exact cluster analysis: SciPy's interface, and the seven steps of Milligan and Cooper.

Names are imported on first use, so that ``import cluster_ext`` costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _core as _core  # an unbuilt checkout fails here, and says how to build

__version__ = "0.3.0"

# Each module's public names. A module listed under its own last name is public itself.
_EXPORTS = {
    "distance": ["distance"],
    "hierarchy": ["hierarchy"],
    "vq": ["vq"],
    "estimators": ["estimators"],
    "datasets": ["datasets"],
    "simulate": ["simulate"],
    "scoring": ["scoring"],
    "_inputs.dissimilarity": ["Dissimilarity"],
    "prepare.standardization": ["standardize"],
    "prepare.components": ["principal_components"],
    "prepare.outliers": ["find_outliers"],
    "prepare.weighting": ["variable_weights"],
    "methods.tree": ["Tree"],
    "methods.agglomerative": ["agglomerate"],
    "methods.divisive": ["divide"],
    "methods.partitioning": [
        "Partition",
        "kmeans",
        "kmedians",
        "leader",
        "isodata",
        "friedman_rubin",
        "normix",
    ],
    "methods.summary": ["summary_tree"],
    "methods.overlapping": ["overlapping"],
    "methods.ordination": ["ordination"],
    "stopping.criteria": ["criteria"],
    "stopping.choice": ["choose_k"],
    "inference.agreement": ["agreement"],
    "inference.structure": ["structure_test"],
    "inference.validation": ["validation"],
    "inference.replication": ["replicate", "stability", "compare_methods"],
    "interpret.description": ["describe"],
    "interpret.plot": ["plot"],
    "analysis": ["analyze", "Analysis"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __dir__() -> list[str]:
    return __all__


if TYPE_CHECKING:  # the same names, for editors and type checkers
    from . import datasets as datasets
    from . import distance as distance
    from . import estimators as estimators
    from . import hierarchy as hierarchy
    from . import scoring as scoring
    from . import simulate as simulate
    from . import vq as vq
    from ._inputs.dissimilarity import Dissimilarity as Dissimilarity
    from .analysis import Analysis as Analysis
    from .analysis import analyze as analyze
    from .inference import agreement as agreement
    from .inference import validation as validation
    from .inference.replication import compare_methods as compare_methods
    from .inference.replication import replicate as replicate
    from .inference.replication import stability as stability
    from .inference.structure import structure_test as structure_test
    from .interpret import plot as plot
    from .interpret.description import describe as describe
    from .methods import ordination as ordination
    from .methods import overlapping as overlapping
    from .methods.agglomerative import agglomerate as agglomerate
    from .methods.divisive import divide as divide
    from .methods.partitioning import Partition as Partition
    from .methods.partitioning import friedman_rubin as friedman_rubin
    from .methods.partitioning import isodata as isodata
    from .methods.partitioning import kmeans as kmeans
    from .methods.partitioning import kmedians as kmedians
    from .methods.partitioning import leader as leader
    from .methods.partitioning import normix as normix
    from .methods.summary import summary_tree as summary_tree
    from .methods.tree import Tree as Tree
    from .prepare.components import principal_components as principal_components
    from .prepare.outliers import find_outliers as find_outliers
    from .prepare.standardization import standardize as standardize
    from .prepare.weighting import variable_weights as variable_weights
    from .stopping import criteria as criteria
    from .stopping.choice import choose_k as choose_k
else:

    def __getattr__(name: str) -> object:
        if name not in _HOME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f".{_HOME[name]}", __name__)
        is_module = _HOME[name].rpartition(".")[2] == name
        globals()[name] = module if is_module else getattr(module, name)
        return globals()[name]
