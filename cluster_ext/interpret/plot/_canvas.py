"""What all the plots share: axes, colours, and users' text kept as text."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
lazy from matplotlib import pyplot

from ..._inputs.options import as_labels
from ...methods.dispatch import labels_of
from ..wording import variable_name

INK, MUTED, FAINT, ACCENT = "#2b3138", "#8a929b", "#e4e7eb", "#d55e00"
# The first seven are Okabe and Ito's, which readers with any common colour blindness tell apart.
PALETTE = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d6c521"),
    *("#6a51a3", "#8c564b", "#7fb800", "#00555a", "#a0153e"),
]
MARKERS = "os^Dv<>Pph*X"  # so that colour is not the only cue
MAX_NAMED = 60  # more tick labels than this would overlap
MAX_LEGEND = len(PALETTE)  # past this, colours repeat


def canvas(ax: Axes | None, size: tuple[float, float] = (7.5, 4.2)) -> Axes:
    """The caller's axes, or those of a new pyplot figure, with no top or right border."""
    if ax is None:
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, got {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_groups(labels: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes and classes of labels, or of a result that has them. Without any, all rows are one."""
    return as_labels(np.zeros(n) if labels is None else labels_of(labels), n)


def colors(codes: Any) -> Any:
    """RGBA by cluster code, the same in every plot; -1 is grey."""
    codes = np.asarray(codes, np.intp)
    return np.where(
        codes[..., None] < 0, to_rgba(MUTED), to_rgba_array(PALETTE)[codes % len(PALETTE)]
    )


def literal(text: object, limit: int = 28) -> str:
    """One short line that matplotlib draws as typed, rather than as a formula."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", str(text))
    if len(line) > limit:  # names that share a beginning often differ at the end
        line = f"{line[: limit - 9]}…{line[-8:]}"
    return line.replace("$", r"\$")


def variable_labels(names: Iterable[Hashable]) -> list[str]:
    return [literal(variable_name(name)) for name in names]


def name_ticks(axis: Any, positions: Any, names: Sequence[Hashable]) -> None:
    """Label rows along an axis, unless there are too many to read."""
    if len(names) > MAX_NAMED:
        axis.set_ticks([])
        return
    labels = [literal(name) for name in names]
    upright = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 60
    size = 9 if len(labels) <= 25 else 7 if len(labels) <= 40 else 6
    axis.set_ticks(positions, labels, rotation=90 * upright, fontsize=size)
    axis.set_tick_params(length=0)


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str = "") -> None:
    """A key to the right of the plot, where it hides nothing."""
    key = ax.legend(
        handles,
        ["-"] * len(labels),  # matplotlib would skip a label that starts with an underscore
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        alignment="left",
    )
    for text, label in zip(key.get_texts(), labels, strict=True):
        text.set_text(label)


def cluster_legend(ax: Axes, classes: Iterable[Hashable], sizes: Any, markers: str = "s") -> None:
    labels = [f"{literal(name)} ({size:,})" for name, size in zip(classes, sizes, strict=True)]
    if 1 < len(labels) <= MAX_LEGEND:
        handles = [
            Line2D([], [], color=colors(code), marker=markers[code % len(markers)], linestyle="")
            for code in range(len(labels))
        ]
        legend(ax, handles, labels, "cluster (rows)")


def require(result: Any, kind: type, name: str, source: str) -> None:
    if not isinstance(result, kind):
        raise TypeError(f"{name} must be the result of {source}, got {type(result).__name__}")
