"""Each row's nearest centre, kept up to date as the centres move.

Three filters stand before the exact distances of `Codebook`, and none can change a label:

1. A row is skipped while the centres have moved less than its slack (Hamerly 2010).
2. The other rows are grouped by cluster. Only centres within twice their distance of that
   cluster's centre can take them (Phillips 2002).
3. Those centres are screened in float32, and only rows left in doubt are measured exactly.

Where the second rules out little, a bound for each row and centre may take its place.

The rows are read in place. Slack and queues take 12 bytes a row, and those bounds at most 256 MB.
"""

cimport cython
from libc.math cimport frexp, ldexp, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

import numpy as np

from .arena cimport Arena
from .bounds_plan cimport limit_bounds, plan_bounds, review_bounds
from .cluster_totals cimport Totals
from .codebook cimport Codebook, squared_gap
from .examination cimport (
    EXACT_COST, HUBS, MAX_PIECE, Outcome, Piece, Shared, Workspace, examine, examine_by_bounds,
    examine_by_hubs,
)
from .observations cimport Observations
from .pair_bounds cimport bounded_rows
from .residuals cimport residual_blocks, sum_residuals
from .screen cimport PANEL, TILE, Shortlist, enlist, precision_for
from .threads cimport Team, blocks_of

cdef enum:
    ROWS_PER_CLUSTER = 512  # in a stretch: enough to fill tiles and repay each shortlist
    SORT_COST = 200         # of grouping one row by cluster, in screened coordinates

cdef enum:  # the centres that a stretch's queued rows meet
    EVERYONE
    GROUPED  # those near their cluster's
    BOUNDED  # those that their own bounds let through

cdef struct Plan:
    Py_ssize_t queued
    int route


cdef void queue_stretch(void* context, Py_ssize_t stretch, int thread) noexcept nogil:
    queue_rows(<Assignment>context, stretch)


cdef void queue_rows(Assignment self, Py_ssize_t stretch) noexcept nogil:
    """Charge the centres' drift to each row's slack, and queue the rows that have none left."""
    cdef Py_ssize_t base = stretch * self.stretch, k = self.book.k, i, j, queued = 0
    cdef Py_ssize_t count = min(self.stretch, self.data.n - base)
    cdef const int32_t* owners = self.owners + base
    cdef const float* decay = self.decay
    cdef float* slack = self.slack + base
    cdef int32_t* ends = self.ends + stretch * k
    cdef int32_t* queue = self.queue + base
    cdef int32_t* ungrouped = self.former + base
    cdef Plan* plan = <Plan*>self.plans + stretch
    cdef float left
    cdef Py_ssize_t bounded = min(count, bounded_rows(&(<Shared*>self.shared).bounds) - base)
    if bounded > 0:  # all of these are queued, so that they fill the tiles of their bounds
        memset(slack, 0, bounded * sizeof(float))
    for i in range(count):
        left = (slack[i] - decay[owners[i]]) * <float>0.9999997  # rounded down
        slack[i] = left
        ungrouped[queued] = <int32_t>i
        queued += left <= 0
    plan[0] = Plan(queued, EVERYONE)
    if bounded > 0:
        plan.route = BOUNDED
    elif (
        # Each cluster's shortlist costs k exact distances, and half a tile goes unfilled.
        queued * self.local_cost + k * (EXACT_COST * k + PANEL * self.local_cost)
        + queued * <double>SORT_COST / (self.data.d + 4) < queued * self.global_cost
    ):
        plan.route = GROUPED
    if plan.route != GROUPED:
        for i in range(queued):
            queue[i] = ungrouped[i]
        return
    memset(ends, 0, k * sizeof(int32_t))
    for i in range(queued):
        ends[owners[ungrouped[i]]] += 1
    count = 0
    for j in range(k):
        ends[j], count = <int32_t>count, count + ends[j]
    for i in range(queued):
        j = owners[ungrouped[i]]
        queue[ends[j]] = ungrouped[i]
        ends[j] += 1


cdef void examine_task(void* context, Py_ssize_t index, int thread) noexcept nogil:
    examine_piece(<Assignment>context, index, thread)


cdef void examine_piece(Assignment self, Py_ssize_t index, int thread) noexcept nogil:
    cdef Workspace* work = <Workspace*>self.workspaces + thread
    cdef Py_ssize_t first = index * self.piece, stretch = first // self.stretch
    cdef Py_ssize_t base = stretch * self.stretch, skipped = first - base
    cdef Plan* plan = <Plan*>self.plans + stretch
    cdef Piece piece = Piece(base, work.rows, NULL, 0, Outcome(0, 0, 0, False))
    cdef Py_ssize_t r, cluster, stop, start = 0
    piece.count = min(self.piece, plan.queued - skipped)
    if self.queue:
        piece.rows, piece.former = self.queue + first, self.former + first
    if self.passes == 0:
        for r in range(piece.count):
            piece.rows[r] = <int32_t>(skipped + r)
        memset(self.owners + first, 255, piece.count * sizeof(int32_t))
    work.rest -= 1
    if (<Shared*>self.shared).hubs.count and work.rest < 0:
        examine_by_hubs(self, work, &piece)
    elif first < bounded_rows(&(<Shared*>self.shared).bounds):
        examine_by_bounds(self, work, &piece)
    elif plan.route != GROUPED:
        examine(self, work, &piece, 0, piece.count, -1)
    elif piece.count > 0:
        for cluster in range(self.book.k):
            stop = min(self.ends[stretch * self.book.k + cluster] - skipped, piece.count)
            if stop > start:
                examine(self, work, &piece, start, stop, cluster)
                start = stop
    (<Outcome*>self.outcomes)[index] = piece.outcome


cdef void total_task(void* context, Py_ssize_t share, int thread) noexcept nogil:
    total_share(<Assignment>context, share)


cdef void total_share(Assignment self, Py_ssize_t share) noexcept nogil:
    """Each cluster belongs to one share, so it meets its rows in one order on any team."""
    cdef Py_ssize_t index, first, k = self.book.k
    for index in range(self.first_piece, self.stop_piece):
        first = index * self.piece
        self.totals.move(
            first // self.stretch * self.stretch, self.queue + first, self.former + first,
            (<Outcome*>self.outcomes)[index].moved, self.owners,
            k * share // self.shares, k * (share + 1) // self.shares,
        )


cdef int total_moves(Assignment self, Py_ssize_t moved) except -1 nogil:
    cdef Py_ssize_t d = self.data.d, pieces = blocks_of(self.data.n, self.piece)
    cdef Py_ssize_t batch = 10_000_000 // (self.piece * (d + 8)) + 1  # about 10 ms
    self.shares = self.team.size if d >= 16 and moved * d > 20_000 else 1
    self.stop_piece = 0
    while self.stop_piece < pieces:
        self.first_piece, self.stop_piece = self.stop_piece, min(self.stop_piece + batch, pieces)
        self.team.each(total_task, <void*>self, self.shares)
        self.team.check_interrupt()
    return 0


cdef void list_everyone(Assignment self) noexcept nogil:
    """Shortlist all centres, from the median of three: an origin that no outlier can pull away."""
    cdef Shared* shared = <Shared*>self.shared
    cdef double* squares = (<Workspace*>self.workspaces).squares
    cdef const double* rows = self.book.rows
    cdef Py_ssize_t j, f, k = self.book.k, d = self.book.d
    cdef double a, b
    for f in range(d):
        a, b = rows[f], rows[k // 2 * d + f]
        self.origin[f] = max(min(a, b), min(max(a, b), rows[(k - 1) * d + f]))
    self.book.measure(self.origin, squares)
    shared.everyone.count = 0
    for j in range(k):
        enlist(&shared.everyone, j, rows + j * d, self.origin, squares[j], d, &shared.precision)


cdef void list_hubs(Assignment self) noexcept nogil:
    """Each hub is the centre farthest from those before it, so that together they cover all."""
    cdef Shared* shared = <Shared*>self.shared
    cdef Workspace* work = <Workspace*>self.workspaces
    cdef Py_ssize_t hub, j, farthest = 0, d = self.book.d
    cdef const double* center
    shared.hubs.count = 0
    for hub in range(HUBS):
        shared.hub_centers[hub], center = farthest, self.book.rows + farthest * d
        enlist(
            &shared.hubs, hub, center, self.origin, squared_gap(center, self.origin, d), d,
            &shared.precision,
        )
        self.book.measure(center, work.squares)
        for j in range(self.book.k):
            work.spacing[j] = min(work.spacing[j], work.squares[j]) if hub else work.squares[j]
        for j in range(self.book.k):
            if work.spacing[j] > work.spacing[farthest]:
                farthest = j


cdef void charge_drift(Assignment self) noexcept nogil:
    """A row loses as much slack as its own centre and the fastest other one have moved."""
    cdef double first = 0, second = 0, gain = (<Shared*>self.shared).precision.gain
    cdef Py_ssize_t j
    for j in range(self.book.k):
        first, second = max(first, self.drift[j]), max(second, min(first, self.drift[j]))
    for j in range(self.book.k):
        self.decay[j] = <float>(
            (self.drift[j] + (second if self.drift[j] == first else first)) * gain * 1.000001
            + 1e-30
        )


cdef Py_ssize_t take_stock(Assignment self) noexcept nogil:
    """Count the moves, and learn what a row has cost with grouping and without."""
    cdef Outcome* outcomes = <Outcome*>self.outcomes
    cdef Plan* plans = <Plan*>self.plans
    cdef double[3] costs = [0, 0, 0]
    cdef double[3] rows = [0, 0, 0]
    cdef Py_ssize_t index, moved = 0
    for index in range(blocks_of(self.data.n, self.piece)):
        moved += outcomes[index].moved
        self.out_of_range |= outcomes[index].out_of_range
        costs[plans[index * self.piece // self.stretch].route] += outcomes[index].cost
    for index in range(blocks_of(self.data.n, self.stretch)):
        rows[plans[index].route] += plans[index].queued
    if (<Shared*>self.shared).bounds.age:
        review_bounds(self)
    if rows[EVERYONE]:
        self.global_cost = costs[EVERYONE] / rows[EVERYONE]
    if rows[GROUPED]:
        self.local_cost = costs[GROUPED] / rows[GROUPED]
    elif not rows[BOUNDED]:
        self.local_cost *= 0.97  # so that grouping is tried again now and then
    return moved


cdef Shortlist new_shortlist(Arena arena, Py_ssize_t k, Py_ssize_t d) except *:
    cdef float* directions = arena.floats(k * d + PANEL)
    memset(directions + k * d, 0, PANEL * sizeof(float))  # read as the last one's padding
    return Shortlist(0, arena.floats(k), directions, arena.floats(k), 1e18)


cdef int run_update(void* context) except -1 nogil:
    (<Assignment>context).update()
    return 0


@cython.final
cdef class Assignment:
    """Rows, and centres that will be no greater in magnitude than about `magnitude`.

    With `tracking`, bounds and `totals` follow the labels from pass to pass. Without it there is
    one pass, and the rows need not be finite.
    """

    def __cinit__(
        self, Observations data, Codebook book, double magnitude, bint tracking,
        Py_ssize_t workers,
    ):
        cdef Py_ssize_t n = data.n, d = data.d, k = book.k, thread, stretch
        cdef double row_nanoseconds = 2 + 0.2 * d + k * (d + 4) / 100.0
        cdef Arena arena = Arena()
        cdef Workspace* work
        cdef int exponent
        self.data, self.book, self.arena = data, book, arena
        # Pieces take at most 5 ms, and a table of middling size still has several.
        cdef double piece = min(MAX_PIECE, 5e6 / row_nanoseconds, max(TILE * HUBS, n / 8.0))
        self.piece = TILE * <Py_ssize_t>max(1, piece / TILE)
        stretch = min(max(ROWS_PER_CLUSTER * k, 8192), 1 << 22)
        self.stretch = self.piece * blocks_of(stretch, self.piece)
        workers = min(workers, blocks_of(n, self.piece))
        self.team = Team(workers, n * row_nanoseconds * (1 + 3 * tracking))
        self.labels = np.empty(n, np.int32)
        cdef int32_t[::1] labels = self.labels
        self.owners, self.origin, self.drift = &labels[0], arena.doubles(d), arena.doubles(k)
        memset(self.drift, 0, k * sizeof(double))
        self.outcomes = arena.take(blocks_of(n, self.piece) * sizeof(Outcome))
        self.plans = arena.take(blocks_of(n, self.stretch) * sizeof(Plan))
        for stretch in range(blocks_of(n, self.stretch)):
            (<Plan*>self.plans)[stretch] = Plan(
                min(self.stretch, n - stretch * self.stretch), EVERYONE
            )
        frexp(magnitude, &exponent)
        self.shared = arena.take(sizeof(Shared))
        (<Shared*>self.shared).precision = precision_for(d, k, ldexp(1, 30 - exponent))
        (<Shared*>self.shared).everyone = new_shortlist(arena, k, d)
        (<Shared*>self.shared).hubs = new_shortlist(arena, HUBS, d)
        limit_bounds(self)
        self.workspaces = arena.take(self.team.size * sizeof(Workspace))
        for thread in range(self.team.size):
            work = <Workspace*>self.workspaces + thread
            work.tile.panels, work.tile.spare = arena.floats(TILE * d), arena.floats(PANEL * d)
            work.squares, work.row = arena.doubles(book.width), arena.doubles(d)
            work.rows, work.rest = <int32_t*>arena.floats(min(n, self.piece)), 0
            work.neighbours, work.spacing = new_shortlist(arena, k, d), arena.doubles(book.width)
        if tracking:
            self.totals, self.slack, self.decay = Totals(data, k), arena.floats(n), arena.floats(k)
            self.queue, self.former = <int32_t*>arena.floats(n), <int32_t*>arena.floats(n)
            self.ends = <int32_t*>arena.floats(blocks_of(n, self.stretch) * k)

    @property
    def bounds_age(self):
        """How many passes have shared the present bounds of pairs; 0 if there are none."""
        return (<Shared*>self.shared).bounds.age

    def assign(self, const double[:, ::1] centers=None):
        """Bring the labels up to date, having moved to `centers` if they are given."""
        cdef Py_ssize_t j
        cdef bint moving = centers is not None
        with nogil:
            for j in range(self.book.k if moving else 0):
                self.place(j, &centers[j, 0])
            self.team.lead(run_update, <void*>self)
        return self.labels

    def distances(self):
        """Each row's distance from its centre."""
        out = np.empty(self.data.n)
        cdef double[::1] view = out
        cdef double* sums = self.arena.doubles(residual_blocks(self.data))
        with nogil:
            sum_residuals(self.data, self.book.rows, self.owners, True, &view[0], sums, self.team)
        return out

    cdef void place(self, Py_ssize_t j, const double* center) noexcept nogil:
        self.drift[j] += sqrt(squared_gap(center, self.book.rows + j * self.book.d, self.book.d))
        self.book.place(j, center)

    cdef Py_ssize_t update(self) except -1 nogil:
        """One pass. Return how many rows moved."""
        cdef Py_ssize_t moved
        list_everyone(self)
        if self.queue:
            charge_drift(self)
            plan_bounds(self)
            memset(self.drift, 0, self.book.k * sizeof(double))
        elif self.book.k >= 5 * HUBS and min(self.piece, self.data.n) >= TILE * HUBS:
            list_hubs(self)
        if self.passes:
            self.team.each(queue_stretch, <void*>self, blocks_of(self.data.n, self.stretch))
        self.team.each(examine_task, <void*>self, blocks_of(self.data.n, self.piece))
        self.passes += 1
        moved = take_stock(self)
        if moved:
            total_moves(self, moved)
        return moved
