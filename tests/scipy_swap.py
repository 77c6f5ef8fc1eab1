"""A pytest plugin that puts our functions in SciPy's modules before its own tests import them."""

import sys
import types

import scipy.cluster.hierarchy
import scipy.cluster.vq
import scipy.spatial.distance
from scipy._lib._array_api import xp_capabilities_table as capabilities

import cluster_ext as ce


def swap(theirs, ours):
    # A copy, so that what we delegate to SciPy still reaches SciPy.
    swapped = types.ModuleType(theirs.__name__)
    vars(swapped).update(vars(theirs))
    for name in theirs.__all__:
        function, original = getattr(ours, name), getattr(theirs, name)
        setattr(swapped, name, function)
        if original in capabilities:  # where SciPy's tests look up its array libraries
            capabilities[function] = capabilities[original]
    package, _, leaf = theirs.__name__.rpartition(".")
    sys.modules[theirs.__name__] = swapped
    setattr(sys.modules[package], leaf, swapped)


def pytest_configure():
    """Runs only when this is loaded as a plugin: a mere import must leave SciPy as it is."""
    swap(scipy.spatial.distance, ce.distance)
    swap(scipy.cluster.hierarchy, ce.hierarchy)
    swap(scipy.cluster.vq, ce.vq)
