"""Kleiner and Hartigan's trees and castles: a glyph per row, shaped by a tree of the variables."""

from collections.abc import Hashable, Sequence
from math import ceil, radians, sqrt
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..._inputs.arrays import as_matrix, names_of
from ...measures.pairs import as_pairs
from ...methods.cuts import leaf_order
from ...methods.linkage import LINKAGES, build_linkage
from ._canvas import INK, MUTED, as_groups, canvas, cluster_legend, colors, literal, variable_labels

MAX_GLYPHS = 100
MAX_VARIABLES = 60
_SHORTEST = 0.1  # a variable's least value still shows
_LEAST_FORK, _GREATEST_FORK = radians(30), radians(80)


class _Glyphs(NamedTuple):
    values: np.ndarray  # (n, d), each variable scaled to [_SHORTEST, 1]
    Z: np.ndarray  # complete linkage of the variables
    variables: list[str]
    rows: Sequence[Hashable]
    codes: np.ndarray
    classes: np.ndarray

    def children(self) -> list[tuple[int, int, int]]:
        """(parent, left, right) for each merge, lowest first."""
        d = len(self.variables)
        return [(d + i, int(left), int(right)) for i, (left, right) in enumerate(self.Z[:, :2])]


def trees(X: Any, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """A tree for each row: a twig per variable, as long as the row's value is high.

    Variables that vary together share a branch. The last glyph names the twigs. `labels` colour
    the glyphs by cluster. At most 100 rows and 60 variables: pass cluster means for large data.
    """
    glyphs = _read(X, labels)
    n, d = glyphs.values.shape
    counts = np.r_[np.ones(d), glyphs.Z[:, 3]]
    lengths = np.ones((n + 1, 2 * d - 1))  # the last row is the key
    lengths[:n, :d] = glyphs.values
    for parent, left, right in glyphs.children():
        lengths[:, parent] = lengths[:, [left, right]] @ counts[[left, right]] / counts[parent]
    directions = np.exp(1j * _branch_angles(glyphs, counts))
    starts = np.zeros(lengths.shape, complex)
    for parent, left, right in reversed(glyphs.children()):
        starts[:, left] = starts[:, right] = (
            starts[:, parent] + lengths[:, parent] * directions[parent]
        )
    ends = starts + lengths * directions
    half = 1j * directions * (0.03 + 0.17 * counts / d)
    shapes = np.stack([starts - half, starts + half, ends + half, ends - half], axis=-1)
    # The key's names are spread evenly on an arc, since twigs may cross or crowd.
    tips = ends[n, :d]
    bearings = np.angle(tips / 1j).argsort().argsort()
    slants = np.pi / 2 + (bearings - (d - 1) / 2) * min(radians(18), radians(170) / d)
    return _draw(
        ax,
        glyphs,
        shapes,
        tips,
        1.15 * abs(tips).max() * np.exp(1j * slants),
        np.degrees(slants),
        outline=False,
    )


def _branch_angles(glyphs: _Glyphs, counts: np.ndarray) -> np.ndarray:
    """Each branch's direction. They depend on the tree of variables alone, never on a row."""
    spread = np.log1p(glyphs.Z[:, 2])
    share = (spread - spread[0]) / np.ptp(spread) if np.ptp(spread) else np.ones(len(spread))
    forks = _LEAST_FORK + (_GREATEST_FORK - _LEAST_FORK) * share
    angles, sides = np.full(len(counts), np.pi / 2), np.ones(len(counts))
    trunk = len(counts) - 1
    for (parent, left, right), fork in zip(glyphs.children()[::-1], forks[::-1], strict=True):
        thick, thin = (left, right) if counts[left] >= counts[right] else (right, left)
        side = sides[parent]
        angles[thick] = angles[parent] + side * fork * counts[thin] / counts[parent]
        angles[thin] = angles[parent] - side * fork * counts[thick] / counts[parent]
        # The trunk alternates; elsewhere the thicker branch keeps turning away from it.
        sides[thick] = sides[thin] = -side if parent == trunk else side
        trunk = thick if parent == trunk else trunk
    return angles


def castles(X: Any, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """A castle for each row: a tower per variable, as high as the row's value.

    Variables that vary together stand side by side, on a wall as high as the least of them.
    The last glyph names the towers. Arguments and limits are those of `trees`.
    """
    glyphs = _read(X, labels)
    n, d = glyphs.values.shape
    tops = np.full((n + 1, 2 * d - 1), 0.45)  # the last row is the key
    tops[:n, :d] = glyphs.values
    first, last = np.empty((2, 2 * d - 1))
    first[leaf_order(glyphs.Z)] = np.arange(d) / d
    last[:d] = first[:d] + 1 / d
    depths = np.zeros(2 * d - 1)
    for parent, left, right in reversed(glyphs.children()):
        depths[[left, right]] = depths[parent] + 1
    step = 0.25 / depths.max()
    tops[:, :d] += 0.25  # a plinth, so that no wall steps below the ground
    bottoms = np.zeros(tops.shape)
    for parent, left, right in glyphs.children():
        tops[:, parent] = tops[:, [left, right]].min(axis=1) - step
        bottoms[:, left] = bottoms[:, right] = tops[:, parent]
        first[parent], last[parent] = first[left], last[right]
    corners = [(first, bottoms), (last, bottoms), (last, tops), (first, tops)]
    shapes = np.stack([1.25 * x + 1j * y for x, y in corners], axis=-1)
    tips = 1.25 * (first + last)[:d] / 2 + 1j * (tops[n, :d] + 0.03)
    return _draw(ax, glyphs, shapes, tips, tips, np.full(d, 90.0), outline=True)


def _read(X: Any, labels: Any) -> _Glyphs:
    values, names = as_matrix(X, min_rows=2), names_of(X)
    n, d = values.shape
    if n > MAX_GLYPHS or not 2 <= d <= MAX_VARIABLES:
        raise ValueError(
            f"X must have at most {MAX_GLYPHS} rows and from 2 to {MAX_VARIABLES} columns, got "
            f"shape {values.shape}. For many rows, pass describe(X, labels).means"
        )
    ranges = np.ptp(values, axis=0)
    scaled = (values - values.min(axis=0)) / np.where(ranges > 0, ranges, 1.0)
    codes, classes = as_groups(labels, n)
    return _Glyphs(
        _SHORTEST + (1 - _SHORTEST) * scaled,
        build_linkage(as_pairs(scaled.T), LINKAGES["complete"], 1),
        variable_labels(names.columns or range(d)),
        range(n) if names.rows is None else list(names.rows),
        codes,
        classes,
    )


def _draw(
    ax: Axes | None,
    glyphs: _Glyphs,
    shapes: np.ndarray,
    tips: np.ndarray,
    anchors: np.ndarray,
    slants: np.ndarray,
    outline: bool,
) -> Axes:
    """Lay out (n + 1, parts, 4) complex corners in a grid, with the last enlarged as the key.

    Each variable's name starts at its anchor, at its slant, and is joined to its tip.
    """
    ax, n = canvas(ax, (10, 5.5)), len(glyphs.values)
    across = ceil(sqrt(n))
    down = ceil(n / across)
    middle = (shapes[:n].real.min() + shapes[:n].real.max()) / 2
    width, height = np.ptp(shapes[:n].real), np.ptp(shapes[:n].imag)
    cell = max(1.15 * width, 1.1 * height), 1.4 * height
    origins = np.arange(n) % across * cell[0] - 1j * (np.arange(n) // across) * cell[1]
    placed = shapes[:n] - middle + origins[:, None, None]
    for origin, name in zip(origins, glyphs.rows, strict=True):
        position = origin.real, origin.imag + shapes[:n].imag.min() - 0.03 * height
        ax.text(
            *position,
            fill(literal(name, 22), 12, break_long_words=False),
            ha="center",
            va="top",
            size=min(9, 45 / across),
        )
    room = max(down * cell[1], 0.6 * across * cell[0])
    extent = np.r_[shapes[n].ravel(), anchors]
    zoom = 0.6 * room / max(np.ptp(extent.real), np.ptp(extent.imag))
    margin = 0.05 * room if outline else 0.2 * room  # for the names
    shift = (across - 0.5) * cell[0] + margin - zoom * extent.real.min()
    shift += 1j * (height - (down * cell[1] + 0.75 * room) / 2)
    key = zoom * shapes[n] + shift
    size = 8 if len(tips) <= 20 else 6
    leaders = zoom * np.array([tips, anchors]) + shift
    ax.plot(leaders.real, leaders.imag, color=MUTED, linewidth=0.5, linestyle=":")
    for tip, slant, name in zip(leaders[1], slants, glyphs.variables, strict=True):
        flipped = abs(slant) > 90
        style = {"rotation": slant + 180 * flipped, "ha": "right" if flipped else "left"}
        ax.text(
            tip.real,
            tip.imag,
            name,
            va="center",
            rotation_mode="anchor",
            size=size,
            color=INK,
            **style,
        )
    corners = np.concatenate([placed.reshape(-1, 4), key])
    fills = np.repeat(colors(np.r_[glyphs.codes, -1]), shapes.shape[1], axis=0)
    ax.add_collection(
        PolyCollection(
            list(np.stack([corners.real, corners.imag], axis=-1)),
            facecolors=fills,
            edgecolors="white" if outline else fills,
            linewidths=0.4,
        )
    )
    ax.update_datalim([(leaders.real.max() + margin, leaders.imag.max() + 0.2 * room)])
    ax.set_aspect("equal")
    ax.autoscale_view()
    ax.set_axis_off()
    cluster_legend(ax, glyphs.classes, np.bincount(glyphs.codes[glyphs.codes >= 0]))
    return ax
