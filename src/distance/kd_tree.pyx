"""Exact nearest-neighbour search among points or moving centroids.

The cost between two items is their squared distance over the sum of their inverse sizes: Ward's
criterion, or plain squared distance when every inverse size is 1/2. Items that share the query's
label are ignored. Boxes prune in float64, eight at a time. Leaves are screened in float32, each
in its own coordinates and with a margin that covers all rounding; what passes is decided in
float64. So the answer does not depend on the tree's shape, the vector width or the threads.
"""

cimport cython
from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from .arena cimport Arena
from .heap cimport Entry
from .kd_order cimport LEAF, split_cell
from .norms cimport CHEBYSHEV, CITYBLOCK, EUCLIDEAN, squared_distance
from .simd cimport (
    FLANES, LANES, f_all, f_differ, f_fma, f_least, f_load, f_min, f_select, f_store, f_within,
    fvec, lowest_bit, v_all, v_eq, v_load, v_max, v_min, v_select, v_store, v_store_floats,
    v_within, vec,
)
from .threads cimport Team, blocks_of

import numpy as np


cdef extern from *:
    """
    #define FAN_VECTORS (8 / LANES)
    #define LEAF_VECTORS (64 / FLANES)
    """
    enum:
        FAN_VECTORS
        LEAF_VECTORS

cdef enum:
    PROBES = 24

# The screen uses (a + b)² <= (1 + MARGIN) a² + (1 + 1/MARGIN) b², where b is the rounding error.
cdef double MARGIN = 1.0 / 8192
cdef double FARTHEST = 1e9  # leaf coordinates are clamped here, which only shortens distances

NORMS = {"euclidean": EUCLIDEAN, "cityblock": CITYBLOCK, "chebyshev": CHEBYSHEV}


@cython.final
cdef class KdTree:
    """An index of the rows of X, renumbered so that near ones are near in memory.

    `sizes` is None for plain distance. `moving` items can be replaced by centroids.
    """

    def __init__(self, const double[:, ::1] X, str norm, sizes, bint moving, Py_ssize_t workers):
        cdef Py_ssize_t item, n = X.shape[0], d = X.shape[1], n_leaves = blocks_of(n, LEAF)
        cdef const double[::1] size_of = sizes
        cdef Arena arena = Arena()
        self.n, self.n_alive, self.d, self.padded_d = n, n, d, blocks_of(d, 16) * 16
        self.norm, self.arena, self.team = NORMS[norm], arena, Team(workers, 50.0 * n * d)
        self.sized = sizes is not None
        self.stretch = d if self.norm == CHEBYSHEV else 1
        self.inverse, self.slot_of = arena.doubles(n), arena.indices(n)
        self.entries = <Entry*>arena.take(n * sizeof(Entry))
        self.labels = <int32_t*>arena.take(n_leaves * LEAF * sizeof(int32_t))
        self.slot_inverse = arena.floats(n_leaves * LEAF)
        self.panels = arena.floats(n_leaves * LEAF * d)
        self.origins = arena.doubles(n_leaves * d + LANES)
        self.leaves = <Leaf*>arena.take(n_leaves * sizeof(Leaf))
        self.scratch = arena.floats(self.team.size * (self.padded_d + 32))
        for item in range(MAX_LEVELS):
            n_leaves = blocks_of(n_leaves, FAN)
            self.levels[item].bounds = arena.doubles(n_leaves * FAN * 2 * d)
            self.levels[item].inverse = arena.doubles(n_leaves * FAN)
            self.levels[item].labels = arena.doubles(n_leaves * FAN)
            if n_leaves == 1:
                break
        cdef double* points = arena.doubles(n * d + LANES)
        if moving:
            self.low = arena.doubles(n * d)
            memset(self.low, 0, n * d * sizeof(double))
        self.rows = np.empty(n, np.intp)
        cdef Py_ssize_t[::1] rows = self.rows
        with nogil:
            memset(self.slot_of, 0, n * sizeof(Py_ssize_t))
            self.high = <double*>&X[0, 0]
            self.arrange()
            self.high = points
            for item in range(n):
                rows[item], self.entries[item].item = self.entries[item].item, item
                memcpy(points + item * d, &X[rows[item], 0], d * sizeof(double))
                self.inverse[item] = 1 / size_of[rows[item]] if self.sized else 0.5
            self.index()

    @property
    def scanned_share(self):
        """The share of the items that a typical search scans."""
        return self.effort * <double>LEAF / self.n

    cdef int arrange(self) except -1 nogil:
        """List the live items in k-d order."""
        cdef Py_ssize_t item
        self.n_slots = 0
        for item in range(self.n):
            if self.slot_of[item] >= 0:
                self.entries[self.n_slots].item = item
                self.n_slots += 1
        self.cell = LEAF
        while self.cell < self.n_slots:
            self.cell *= 2
        return self.team.lead(split_all, <void*>self)

    cdef int index(self) except -1 nogil:
        """Fill the leaves and boxes for the arranged items, and measure how well they prune."""
        cdef Py_ssize_t node, feature, count = blocks_of(self.n_slots, LEAF)
        cdef Level* level
        cdef Query query
        cdef int tier
        self.n_levels = 0
        while self.n_levels == 0 or count > 1:
            level = &self.levels[self.n_levels]
            level.count, count = count, blocks_of(count, FAN)
            for node in range(count * FAN):
                level.inverse[node], level.labels[node] = 0, -1
                for feature in range(self.d):
                    box(self, level, node)[2 * FAN * feature] = INFINITY
                    box(self, level, node)[2 * FAN * feature + FAN] = -INFINITY
            self.n_levels += 1
        self.team.each(fill_leaves, <void*>self, blocks_of(self.levels[0].count, FAN))
        for tier in range(1, self.n_levels):
            level = &self.levels[tier - 1]
            for node in range(level.count):
                enclose(
                    self, level + 1, node // FAN, box(self, level, node),
                    box(self, level, node) + FAN, 2 * FAN, level.inverse[node],
                )
        self.effort = 0
        count = min(self.levels[0].count, <Py_ssize_t>PROBES)
        for node in range(count):
            self.begin(&query, self.entries[node * self.n_slots // count].item, INFINITY, 0)
            query.cost = INFINITY  # a twin in its own leaf would hide what later searches cost
            self.climb(&query, self.n_levels)
            self.effort += query.leaves / <double>count
        return 0

    cdef int move(self, Py_ssize_t item, Py_ssize_t gone, bint take_its_slot) except -1 nogil:
        """Remove `gone`, and take account of new coordinates and a larger size for `item`."""
        cdef Py_ssize_t node, slot = self.slot_of[gone if take_its_slot else item]
        cdef const double* point = self.high + item * self.d
        cdef int tier
        self.slot_inverse[self.slot_of[item if take_its_slot else gone]] = NAN
        self.slot_of[gone] = -1
        self.n_alive -= 1
        # Rebuilding drops the empty slots and shrinks the boxes. Costly searches repay it sooner.
        if self.n_slots > LEAF and self.n_alive < (0.8 if self.effort > 20 else 0.5) * self.n_slots:
            self.arrange()
            return self.index()
        place(self, item, slot)
        node = slot // LEAF
        for tier in range(self.n_levels):
            if not enclose(self, &self.levels[tier], node, point, point, 1, 0):
                break
            node //= FAN
        return 0

    cdef void relabel(self, const Py_ssize_t* labels) noexcept nogil:
        """Give each item a label in place of its own number. No item has been removed."""
        cdef Py_ssize_t slot, node, child
        cdef int32_t differ
        cdef Level* below
        cdef int tier
        for node in range(self.levels[0].count):
            differ = 0
            for slot in range(node * LEAF, min(node * LEAF + LEAF, self.n)):
                self.labels[slot] = <int32_t>labels[slot]
                differ |= <int32_t>(labels[slot] ^ labels[node * LEAF])
            self.levels[0].labels[node] = -1 if differ else labels[node * LEAF]
        for tier in range(1, self.n_levels):
            below = &self.levels[tier - 1]
            for child in range(below.count):
                if child % FAN == 0:
                    self.levels[tier].labels[child // FAN] = below.labels[child]
                elif below.labels[child] != below.labels[child - 1]:
                    self.levels[tier].labels[child // FAN] = -1

    cdef void begin(self, Query* query, Py_ssize_t item, double limit, int thread) noexcept nogil:
        """Start a search, with the item's own leaf."""
        cdef Py_ssize_t feature, slot = self.slot_of[item]
        query.cost, query.nearest, query.item, query.leaves = limit, -1, item, 0
        query.label, query.error = self.labels[slot], 0
        query.local = self.scratch + thread * (self.padded_d + 32)
        if self.low != NULL:
            for feature in range(self.d):
                query.error += (2 * DBL_EPSILON * self.high[item * self.d + feature]) ** 2
        if self.levels[0].labels[slot // LEAF] != query.label:
            scan_leaf(self, query, slot // LEAF)

    cdef void climb(self, Query* query, int tiers) noexcept nogil:
        """Search the siblings of the query's leaf, then of its parent, for so many tiers."""
        cdef Py_ssize_t node = self.slot_of[query.item] // LEAF
        cdef int tier
        for tier in range(tiers):
            search_siblings(self, query, tier, node // FAN, node % FAN)
            node //= FAN

    cdef void search_group(self, Query* query, Py_ssize_t group, int thread) noexcept nogil:
        """Search one group of leaves, but for the query's own leaf."""
        cdef Py_ssize_t leaf = self.slot_of[query.item] // LEAF
        query.local = self.scratch + thread * (self.padded_d + 32)
        search_siblings(self, query, 0, group, leaf % FAN if leaf // FAN == group else FAN)


cdef int split_all(void* tree) except -1 nogil:
    while (<KdTree>tree).cell > LEAF:
        (<KdTree>tree).team.each(
            split_cells, tree, blocks_of((<KdTree>tree).n_slots, max((<KdTree>tree).cell, 1024))
        )
        (<KdTree>tree).cell = (<KdTree>tree).cell // 2
    return 0


cdef void split_cells(void* tree, Py_ssize_t task, int thread) noexcept nogil:
    cdef Py_ssize_t cell = (<KdTree>tree).cell, start = task * max(cell, 1024)
    cdef Py_ssize_t stop = min(start + max(cell, 1024), (<KdTree>tree).n_slots)
    while start < stop:
        split_cell(
            (<KdTree>tree).high, (<KdTree>tree).d, (<KdTree>tree).entries + start,
            min(cell, stop - start), cell // 2,
        )
        start += cell


cdef inline double* box(KdTree tree, const Level* level, Py_ssize_t node) noexcept nogil:
    """Feature f runs from box[2 * FAN * f] to box[2 * FAN * f + FAN]."""
    return level.bounds + node // FAN * (2 * FAN * tree.d) + node % FAN


cdef inline bint enclose(
    KdTree tree, Level* level, Py_ssize_t node, const double* low, const double* high,
    Py_ssize_t step, double inverse,
) noexcept nogil:
    """Widen a node's box to hold another, and say whether it had to."""
    cdef double* bounds = box(tree, level, node)
    cdef Py_ssize_t feature
    cdef bint widened = False
    level.inverse[node] = max(level.inverse[node], inverse)
    for feature in range(tree.d):
        widened |= (low[feature * step] < bounds[0]) | (high[feature * step] > bounds[FAN])
        bounds[0] = min(bounds[0], low[feature * step])
        bounds[FAN] = max(bounds[FAN], high[feature * step])
        bounds += 2 * FAN
    return widened


cdef inline void place(KdTree tree, Py_ssize_t item, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t feature, d = tree.d, leaf = slot // LEAF
    cdef float* lane = tree.panels + leaf * LEAF * d + slot % LEAF
    cdef double x, radius = 0
    for feature in range(d):
        x = tree.high[item * d + feature] - tree.origins[leaf * d + feature]
        x = max(-FARTHEST, min(x * tree.leaves[leaf].scale, FARTHEST))
        lane[feature * LEAF] = <float>x
        radius += x * x
    tree.leaves[leaf].radius = max(tree.leaves[leaf].radius, radius)
    tree.entries[slot].item, tree.slot_of[item] = item, slot
    tree.labels[slot], tree.slot_inverse[slot] = <int32_t>item, <float>tree.inverse[item]


cdef void fill_leaves(void* tree, Py_ssize_t group, int thread) noexcept nogil:
    cdef Py_ssize_t leaf
    for leaf in range(group * FAN, min(group * FAN + FAN, (<KdTree>tree).levels[0].count)):
        fill_leaf(<KdTree>tree, leaf)


cdef void fill_leaf(KdTree tree, Py_ssize_t leaf) noexcept nogil:
    cdef Py_ssize_t slot, item, feature, d = tree.d, stop = min(leaf * LEAF + LEAF, tree.n_slots)
    cdef const double* bounds = box(tree, &tree.levels[0], leaf)
    cdef const double* point
    cdef double side = 0
    for slot in range(leaf * LEAF, stop):
        item = tree.entries[slot].item
        point = tree.high + item * d
        enclose(tree, &tree.levels[0], leaf, point, point, 1, tree.inverse[item])
    for feature in range(d):
        tree.origins[leaf * d + feature] = bounds[2 * FAN * feature]
        side = max(side, bounds[2 * FAN * feature + FAN] - bounds[2 * FAN * feature])
    tree.leaves[leaf] = Leaf(1 / max(side, 1e-150) if side > 0 else 1, 1)
    if stop < leaf * LEAF + LEAF:
        memset(tree.panels + leaf * LEAF * d, 0, LEAF * d * sizeof(float))
    for slot in range(leaf * LEAF, stop):
        place(tree, tree.entries[slot].item, slot)
    for slot in range(stop, leaf * LEAF + LEAF):
        tree.slot_inverse[slot], tree.labels[slot] = NAN, -1


cdef void search_siblings(
    KdTree tree, Query* query, int tier, Py_ssize_t group, int done
) noexcept nogil:
    """Visit, nearest first, the nodes of a group that could hold the answer, but for `done`."""
    cdef const Level* level = &tree.levels[tier]
    cdef const double* bounds = level.bounds + group * 2 * FAN * tree.d
    cdef const double* point = tree.high + query.item * tree.d
    cdef double blur = 0 if tree.low == NULL else 2 * DBL_EPSILON
    cdef double least[FAN]
    cdef vec gap, total
    cdef Py_ssize_t feature
    cdef unsigned rest, open_nodes = 0
    cdef int v, node
    for v in range(FAN_VECTORS):
        total = v_all(0)
        for feature in range(tree.d):
            gap = v_max(
                v_load(bounds + 2 * FAN * feature + v * LANES) - point[feature],
                point[feature] - v_load(bounds + 2 * FAN * feature + FAN + v * LANES),
            )
            gap = v_max(gap - blur * fabs(point[feature]), v_all(0))
            if tree.norm == EUCLIDEAN:
                total = total + gap * gap
            elif tree.norm == CITYBLOCK:
                total = total + gap
            else:
                total = v_max(total, gap)
        if tree.norm != EUCLIDEAN:
            total = total * total
        total = total * (1 - 8 * blur) / (
            v_load(level.inverse + group * FAN + v * LANES) + tree.inverse[query.item]
        )
        total = v_select(
            v_eq(v_load(level.labels + group * FAN + v * LANES), v_all(query.label)),
            v_all(NAN), total,
        )
        v_store(&least[v * LANES], total)
        open_nodes |= v_within(total, v_all(query.cost)) << v * LANES
    open_nodes &= ~(1u << done) & ((1u << min(<Py_ssize_t>FAN, level.count - group * FAN)) - 1)
    while open_nodes:
        node, rest = lowest_bit(open_nodes), open_nodes & (open_nodes - 1)
        while rest:
            v = lowest_bit(rest)
            node = v if least[v] < least[node] else node
            rest &= rest - 1
        if least[node] > query.cost:
            return
        open_nodes &= ~(1u << node)
        if tier == 0:
            scan_leaf(tree, query, group * FAN + node)
        else:
            search_siblings(tree, query, tier - 1, group * FAN + node, FAN)


cdef inline uint64_t slots_within(const float* estimates, float limit) noexcept nogil:
    cdef uint64_t slots = 0
    cdef int v
    for v in range(LEAF_VECTORS):
        slots |= <uint64_t>f_within(f_load(estimates + v * FLANES), f_all(limit)) << v * FLANES
    return slots


cdef void scan_leaf(KdTree tree, Query* query, Py_ssize_t leaf) noexcept nogil:
    cdef Py_ssize_t feature, d = tree.d, first = leaf * LEAF
    cdef const float* panel = tree.panels + first * d
    cdef const double* point = tree.high + query.item * d
    cdef double scale = tree.leaves[leaf].scale
    cdef fvec sums[LEAF_VECTORS]
    cdef float estimates[LEAF]
    cdef fvec gap, x, lowest = f_all(INFINITY)
    cdef vec local
    cdef int v
    query.leaves += 1
    for v in range(blocks_of(d, LANES)):
        local = (v_load(point + v * LANES) - v_load(tree.origins + leaf * d + v * LANES)) * scale
        local = v_max(v_all(-FARTHEST), v_min(local, v_all(FARTHEST)))
        v_store_floats(query.local + v * LANES, local)
    x = f_all(<float>(-4 / MARGIN * (
        <double>FLT_EPSILON * FLT_EPSILON * tree.leaves[leaf].radius + query.error * scale * scale
    )))
    for v in range(LEAF_VECTORS):
        sums[v] = f_all(0)
    for feature in range(d):
        for v in range(LEAF_VECTORS):
            gap = f_load(panel + feature * LEAF + v * FLANES) - f_all(query.local[feature])
            sums[v] = f_fma(gap, gap, sums[v])
    for v in range(LEAF_VECTORS):
        gap = f_load(tree.slot_inverse + first + v * FLANES)
        gap = gap + f_all(<float>tree.inverse[query.item])
        gap = (sums[v] + x) / gap if tree.sized else (sums[v] + x) * gap  # unsized, it is 1 or NaN
        gap = f_select(f_differ(tree.labels + first + v * FLANES, query.label), gap, f_all(NAN))
        f_store(&estimates[v * FLANES], gap)
        lowest = f_min(gap, lowest)
    # The estimates are now lower bounds on cost * to_leaf; NaN never passes.
    cdef double to_leaf = scale * scale * tree.stretch * (1 + MARGIN + (d + 16) * FLT_EPSILON)
    if not f_within(lowest, f_all(<float>(query.cost * to_leaf))):
        return
    cdef uint64_t slots = slots_within(estimates, f_least(lowest))
    cdef uint64_t tried = slots & -slots
    if tried:  # the likeliest first, so that few others pass
        consider(tree, query, tree.entries[first + lowest_bit(tried)].item)
    slots = slots_within(estimates, <float>(query.cost * to_leaf)) & ~tried
    while slots:
        if estimates[lowest_bit(slots)] <= <float>(query.cost * to_leaf):
            consider(tree, query, tree.entries[first + lowest_bit(slots)].item)
        slots &= slots - 1


cdef inline void consider(KdTree tree, Query* query, Py_ssize_t other) noexcept nogil:
    cdef double cost = squared_distance(tree.norm, tree.high, tree.low, tree.d, query.item, other)
    if tree.sized:
        cost /= tree.inverse[query.item] + tree.inverse[other]
    if cost < query.cost or (cost == query.cost and <size_t>other < <size_t>query.nearest):
        query.cost, query.nearest = cost, other
