"""An analysis as HTML. Users' text is escaped by the template, and plots are inert images."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from io import BytesIO
from typing import Any

lazy from jinja2 import Environment, StrictUndefined
lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure

from .. import __version__
from ..interpret import plot
from ..interpret.plot._canvas import PALETTE
from ..interpret.wording import listing, number
from ..stopping.sampling import sample_rows
lazy from .result import Analysis

_MAX_ROWS = 5000  # for the plots whose cost is n²
_MAX_SCALED_ROWS = 1000  # for scaling under a metric that has no coordinates


def render(analysis: Analysis, title: str, whole_page: bool) -> str:
    """The notebook's view is the page less its head and its evidence."""
    found = analysis.description
    clusters = [
        {
            "name": cluster,
            "color": PALETTE[cluster % len(PALETTE)],
            "size": f"{size:,}",
            "share": f"{size / found.sizes.sum():.0%}",
            "traits": found.traits(cluster),
            "typical": listing(found.typical[cluster]),
        }
        for cluster, size in found.sizes.items()
    ]
    outside = [
        (f"Rows by {name}", counts.T.map("{:,}".format)) for name, counts in found.crosstabs.items()
    ]
    if found.outside_means.size:
        outside.insert(0, ("Means", found.outside_means.T.map(number)))
    figures = {
        name: {"source": _image(draw, height), "title": heading, "caption": caption}
        for name, height, draw, heading, caption in _figures(analysis)
        if whole_page or name in ("ordination", "profiles")
    }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = (files(__package__) / "report.html.jinja").read_text("utf-8")
    return environment.from_string(template).render(
        analysis=analysis,
        title=title,
        whole_page=whole_page,
        clusters=clusters,
        profiles=found.profile_table(),
        outside=outside,
        figures=figures,
        version=__version__,
    )


def _image(draw: Callable[..., Any], height: float) -> str:
    """An SVG data address. Its text is left to the browser, whose fonts cover every script."""
    figure, out = Figure((8, height), layout="constrained"), BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "cluster_ext", "text.usetex": False}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from font|Matplotlib currently does not"
        )
        draw(ax=figure.add_subplot())
        figure.savefig(
            out,
            format="svg",
            dpi=150,
            metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]),
        )
    return f"data:image/svg+xml;base64,{b64encode(out.getvalue()).decode()}"


def _figures(analysis: Analysis) -> Iterator[tuple[str, float, Callable[..., Any], str, str]]:
    """Each plot that applies: its name, height, drawing, heading and caption."""
    data, labels, measure = analysis.data, analysis.labels[analysis.rows], analysis.measure
    k, tree = analysis.k, analysis.tree

    def sampled(function: Callable[..., Any], size: int) -> tuple[Callable[..., Any], str]:
        rows = sample_rows(labels[None], size, 0)
        note = f" Drawn from a random sample of {len(rows):,} rows." * (len(rows) < len(data))
        return partial(function, data.iloc[rows], labels[rows], **measure), note

    euclidean = measure["metric"] == "euclidean"
    draw, note = sampled(plot.ordination, len(data) if euclidean else _MAX_SCALED_ROWS)
    caption = "The two dimensions of greatest spread, by classical scaling."
    caption += " Clusters that overlap here may differ in others." * (k > 1 and data.shape[1] > 2)
    yield "ordination", 4.6, draw, "The rows", caption + note
    if k > 1:
        height = 1.0 + 0.27 * min(max(data.shape[1], 4), 20)
        caption = "The variables that separate the clusters best are at the top."
        yield (
            "profiles",
            height,
            partial(plot.profiles, analysis.description),
            "Cluster means",
            caption,
        )
    if analysis.structure is not None:
        draw = partial(plot.null_distribution, analysis.structure)
        caption = (
            "The data against the model of a single cloud that explains them best. "
            "A line far to the right of the bars is evidence of clusters."
        )
        yield "null_distribution", 2.8, draw, "Test of structure", caption
    if analysis.choice.picks:
        height = 1.2 + 0.45 * len(analysis.choice.picks)
        caption = "Each rule's index on its own scale, with a dot at its choice."
        yield (
            "stopping_rules",
            height,
            partial(plot.stopping_rules, analysis.choice),
            "Stopping rules",
            caption,
        )
    if tree is not None:
        caption = "Long stems mark distinct groups."
        caption += " Colours and sizes are those before K-means moved any rows." * (
            analysis.partition is not None
        )
        yield "dendrogram", 4.2, partial(plot.dendrogram, tree, k), "The tree", caption
    if 1 < k < min(len(data), _MAX_ROWS // 2):
        draw, note = sampled(plot.silhouette, _MAX_ROWS)
        caption = "A row near 1 is well inside its cluster; one below 0 is nearer to another."
        yield "silhouette", 3.8, draw, "Silhouettes", caption + note
    draw = partial(
        plot.heatmap, data, labels if k > 1 else None, tree=tree, max_rows=300, **measure
    )
    yield (
        "heatmap",
        5.0,
        draw,
        "Dissimilarities",
        "Distinct clusters show as dark blocks on the diagonal.",
    )
