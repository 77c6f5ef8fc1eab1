"""An unrooted tree by neighbour joining, and the evidence in it for sets that cut across it."""

from typing import NamedTuple

import numpy as np


class Sides(NamedTuple):
    """Both sides of each of a tree's 2n − 3 branches. Sides s and s + 2n − 3 are complements.

    The first 2n − 3 face away from the root: the n leaves, then the joins in order.
    """

    members: np.ndarray  # (4n − 6, n) bool
    halves: dict[int, tuple[int, int]]  # the two sides that make up each side but a leaf


def join_neighbors(distances: np.ndarray) -> Sides:
    """Saitou and Nei's method, exact on an additive tree. The root is the last three-way join."""
    n = len(distances)
    count = 2 * n - 3
    members, halves = np.eye(count, n, dtype=bool), {}
    nodes, gaps = list(range(n)), distances.copy()
    for node in range(n, count):
        totals = gaps.sum(axis=1)
        costs = (len(nodes) - 2) * gaps - np.add.outer(totals, totals)
        np.fill_diagonal(costs, np.inf)
        i, j = divmod(int(costs.argmin()), len(nodes))
        left, right = nodes[i], nodes[j]
        members[node], halves[node] = members[left] | members[right], (left, right)
        halves[left + count], halves[right + count] = (right, node + count), (left, node + count)
        gaps[i] = gaps[:, i] = (gaps[i] + gaps[j] - gaps[i, j]) / 2
        gaps, nodes[i] = np.delete(np.delete(gaps, j, 0), j, 1), node
        del nodes[j]
    a, b, c = nodes
    halves.update({a + count: (b, c), b + count: (a, c), c + count: (a, b)})
    return Sides(np.r_[members, ~members], halves)


def crossing_scores(sides: Sides, distances: np.ndarray) -> np.ndarray:
    """How much closer each two disjoint sides x and y are than the tree allows; −inf if undefined.

    The mean of (d_xv + d_yu − d_xy − d_uv)/2 over the objects u and v for which the tree pairs x
    with u and y with v: those where u leaves the path from x to y before v does.
    """
    rows = sides.members.astype(np.float64)
    count, sizes = len(rows), rows.sum(axis=1)
    sums = rows @ distances @ rows.T
    within, totals = sums.diagonal(), rows @ distances.sum(axis=1)
    to_sides = sums.T / sizes  # [side, x]
    # For the path from x to each side y, at [y, x]: the objects that leave it, the pairs (u, v),
    # Σ d_xv over them, and Σ d within the subtrees that leave it.
    passed, quartets, reaches, hanging = np.zeros((4, count, count))
    ahead_of = np.roll(np.eye(count, dtype=bool), count // 2, axis=0)
    for ahead in sorted(sides.halves, key=lambda side: -sizes[side]):
        halves, x = sides.halves[ahead], np.flatnonzero(ahead_of[ahead])
        before = passed[ahead, x]
        for off, y in zip(halves, halves[::-1], strict=True):
            ahead_of[y, x], passed[y, x] = True, before + sizes[off]
            quartets[y, x] = quartets[ahead, x] + before * sizes[off]
            reaches[y, x] = reaches[ahead, x] + before * to_sides[off, x]
            hanging[y, x] = hanging[ahead, x] + within[off]
    own = within - 2 * totals
    among_rest = distances.sum() + np.add.outer(own, own) + 2 * sums
    excess = reaches + reaches.T - (among_rest - hanging.T) / 2
    scores = excess / quartets.clip(1) - sums / np.outer(sizes, sizes)
    return np.where(quartets > 0, scores / 2, -np.inf)
