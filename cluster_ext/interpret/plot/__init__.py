"""Plots, drawn with matplotlib. Each takes ``ax``, or makes a new figure, and returns the axes."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        "plots need matplotlib: pip install matplotlib Jinja2", name="matplotlib"
    )

from .clusters import memberships, ordination, profiles
from .evidence import hit_rates, null_distribution, silhouette, stopping_rules, validity_profiles
from .glyphs import castles, trees
from .heat import heatmap
from .hierarchies import dendrogram, icicle

__all__ = [
    "castles",
    "dendrogram",
    "heatmap",
    "hit_rates",
    "icicle",
    "memberships",
    "null_distribution",
    "ordination",
    "profiles",
    "silhouette",
    "stopping_rules",
    "trees",
    "validity_profiles",
]
