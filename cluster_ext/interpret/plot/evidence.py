"""Pictures of the evidence: for a number of clusters, for any clusters, and for a scorer."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..._inputs.lists import as_list
from ..._inputs.options import as_labels, as_number
from ...inference.validation.profiles import ValidityProfiles
from ...measures.pairs import MetricLike
from ...methods.dispatch import labels_of
from ...scoring.comparison import Comparison
from ...stopping.choice import Choice
from ...stopping.criteria import silhouette_samples
from ...stopping.monte_carlo import StructureTest
from ..wording import rule_name
from ._canvas import (
    ACCENT,
    FAINT,
    INK,
    MARKERS,
    MAX_LEGEND,
    MUTED,
    canvas,
    colors,
    legend,
    literal,
    require,
)

_MAX_STEPS = 300  # in the outline of one cluster's silhouette
_DASHED = (0, (4, 3))


def stopping_rules(choice: Choice, *, ax: Axes | None = None) -> Axes:
    """A line for each rule of a `choose_k` result: its index over k, with a dot at its pick.

    Each index has its own scale, and its own idea of best. The chosen k is shaded.
    """
    require(choice, Choice, "choice", "choose_k")
    names, ks = list(choice.picks), np.array(choice.ks)
    if not names:
        raise ValueError("choice must have a rule that voted, but all were skipped")
    ax = canvas(ax, (7.5, 1.2 + 0.4 * max(len(names), 3)))
    for row, (name, pick) in enumerate(choice.picks.items()):
        values = choice.values[name].to_numpy()
        finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        shares = ((values - finite.min()) / (np.ptp(finite) or 1)).clip(0, 1)
        y, color = row + 0.33 - 0.66 * shares, ACCENT if pick == choice.k else INK
        ax.plot(ks, y, ".-", color=MUTED, linewidth=1.2, markersize=3)
        ax.plot(pick, np.nan_to_num(y[ks == pick], nan=row), "o", color=color, markersize=7)
        ax.axhline(row + 0.5, color=FAINT, linewidth=0.8, zorder=0)
    if choice.k is not None:
        ax.axvspan(choice.k - 0.4, choice.k + 0.4, color=ACCENT, alpha=0.1, linewidth=0)
    labels = [rule_name(name) + " (sample)" * (name in choice.sampled) for name in names]
    ax.set_yticks(range(len(names)), labels)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel("number of clusters" + f"; shaded: the choice, {choice.k}" * bool(choice.k))
    ax.margins(x=0.02)
    return ax


def silhouette(
    data: Any,
    labels: Any,
    *,
    metric: MetricLike = "euclidean",
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Each row's silhouette width, sorted within its cluster. Rows labelled -1 are left out.

    The widths are exact, at a cost of n² distances.
    """
    codes, classes = as_labels(labels_of(labels))
    rows = np.flatnonzero(codes >= 0)
    widths, codes = silhouette_samples(data, codes, metric=metric, **options)[rows], codes[rows]
    ax, gap, top, middles, names = canvas(ax), 0.02 * len(rows), 0.0, [], []
    for code, name in enumerate(classes):
        own = widths[codes == code]
        own = np.sort(own)[::-1]
        edges = np.linspace(0, len(own), min(len(own), _MAX_STEPS) + 1).round().astype(int)
        steps = np.add.reduceat(own, edges[:-1]) / np.diff(edges)
        ax.stairs(steps, top + edges, orientation="horizontal", fill=True, color=colors(code))
        middles.append(top + len(own) / 2)
        names.append(f"{literal(name)} ({own.mean():.2f})")
        top += len(own) + gap
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.axvline(widths.mean(), color=INK, linestyle=_DASHED, linewidth=1)
    ax.set_yticks(*((middles, names) if len(names) <= 20 else ([], [])))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set(xlim=(min(widths.min(), 0) - 0.02, 1), ylim=(top, -gap), ylabel="cluster (mean width)")
    ax.set_xlabel(f"silhouette width; dashed: the mean, {widths.mean():.2f}")
    return ax


def null_distribution(test: Any, *, ax: Axes | None = None) -> Axes:
    """A test's statistic beside its null distribution. Takes SciPy's Monte Carlo results too."""
    if not hasattr(test, "null_distribution"):
        raise TypeError(f"test must be the result of structure_test, got {type(test).__name__}")
    ax, null = canvas(ax, (7.5, 3.2)), np.asarray(test.null_distribution)
    source = (
        f"draws from the {literal(test.null)} null"
        if isinstance(test, StructureTest)
        else "resamples"
    )
    bins = int(np.clip(np.sqrt(len(null)), 5, 30))
    bars = ax.stairs(
        *np.histogram(null[np.isfinite(null)], bins), fill=True, color=MUTED, alpha=0.6
    )
    line = ax.axvline(test.statistic, color=ACCENT, linewidth=2)
    several = isinstance(test, StructureTest) and len(test.values) > 1
    ax.set(xlabel="statistic" + ", as its largest z-score over k" * several, ylabel="count")
    ax.locator_params(axis="y", integer=True)
    labels = [
        f"observed: p = {test.pvalue:.2g}",
        f"{len(null):,} {source}".replace("from ", "from\n", 1),
    ]
    legend(ax, [line, bars], labels)
    return ax


def validity_profiles(profiles: ValidityProfiles, *, ax: Axes | None = None) -> Axes:
    """Bailey and Dubes's profiles. A valid cluster is low on both curves over a wide range."""
    require(profiles, ValidityProfiles, "profiles", "validation.validity_profiles")
    ax, shown = canvas(ax), profiles.clusters[:MAX_LEGEND]
    for code, curves in enumerate(zip(profiles.compactness, profiles.isolation, strict=True)):
        for curve, style in zip(curves, ("-", _DASHED), strict=True):
            ax.plot(profiles.thresholds, curve, color=colors(code), linestyle=style)
    handles = [Line2D([], [], color=INK, linestyle=style) for style in ("-", _DASHED)]
    handles += [Line2D([], [], color=color, linewidth=5) for color in colors(range(len(shown)))]
    legend(ax, handles, ["compactness", "isolation", *(f"cluster {literal(c)}" for c in shown)])
    ax.set(xlabel="dissimilarity threshold", ylabel="log10 of the p-value (low is valid)")
    return ax


def hit_rates(
    comparison: Comparison, *, scorers: Any = None, max_cutoff: float = 100, ax: Axes | None = None
) -> Axes:
    """Each scorer's mean hit rate against the share of cases selected, best scorer first.

    `scorers` names those to draw. With at most four, bands show one SD over the replicates.
    """
    require(comparison, Comparison, "comparison", "scoring.compare")
    names = as_list(comparison.summary().index if scorers is None else scorers)
    if unknown := [name for name in names if name not in comparison.names]:
        raise ValueError(f"scorers must be among {comparison.names}, got {unknown[0]!r}")
    last = as_number(max_cutoff, "max_cutoff", comparison.cutoffs.min())
    means, sds = (table.sort_index().loc[:last] for table in (comparison.mean, comparison.sd))
    ax, handles, labels = canvas(ax), [], []
    for code, name in enumerate(names):
        x, mean, sd = means.index, means[name], sds[name]
        # Hollow markers, so that a scorer with the same rates as another still shows.
        hollow: dict[str, Any] = {"marker": MARKERS[code % len(MARKERS)], "mfc": "none", "ms": 5}
        style = "-" if code < MAX_LEGEND else _DASHED
        handles += ax.plot(
            x, mean, color=colors(code), linestyle=style, zorder=3 - code / len(names), **hollow
        )
        if len(names) <= 4:
            low, high = (mean - sd).clip(0, 1), (mean + sd).clip(0, 1)
            ax.fill_between(x, low, high, color=colors(code), alpha=0.12, linewidth=0)
        failed = comparison.failures[name]
        labels.append(literal(name) + f" ({failed} failed)" * bool(failed))
    handles.append(ax.axhline(comparison.base_rate, color=MUTED, linestyle=":"))
    legend(ax, handles, [*labels, "random selection"])
    if means.index[-1] > 20 * means.index[0]:  # the first few percent are what matter
        ax.set_xscale("log")
        ticks = [
            t
            for t in (0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 50, 100)
            if means.index[0] <= t <= means.index[-1]
        ]
        ax.set_xticks(ticks)
        ax.minorticks_off()
    ax.xaxis.set_major_formatter("{x:g}%")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(color=FAINT)
    ax.set_axisbelow(True)
    ax.set(xlabel="cases selected, from the highest score", ylabel="mean hit rate", ylim=(0, None))
    return ax
