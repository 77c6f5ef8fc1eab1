"""Flexible linkage with beta <= 0 by a nearest-neighbour chain.

The recurrence holds only for merges made in order of height, which a chain does not keep. But
unrolled, the dissimilarity of clusters A and B depends on their two trees alone:

    Σ u_i u_j d_ij + β Σ u_m h_m + β Σ u_n h_n - β² Σ u_m u_n min(h_m, h_n)

over their objects i, j and merges m, n, where h is a height and u the product of the alphas from
a node up to its root. So a merge at height h, made out of turn, is at the recurrence's value from
each cluster B plus β² Σ u_n max(h_n - h, 0). That is never less, so the linkage stays reducible,
and the chain builds the tree that always merging the closest pair would.
"""

cimport cython
from libc.string cimport memmove

from .chain cimport RowChain
from .rows cimport Rows

cdef enum:
    ROOM = 4  # knots for each object: live clusters need under 1, and a new one under 1 more

cdef struct Knot:  # a merge inside a cluster, whose knots run from the highest down
    double height, weight
    double value, slope  # Σ u (h - height) and Σ u, over this knot and those above it

cdef struct Run:
    Py_ssize_t start, count


cdef inline double excess(const Knot* knots, Py_ssize_t count, double height) noexcept nogil:
    """Σ u max(h - height, 0)."""
    cdef Py_ssize_t half
    while count > 1:
        half = count >> 1
        knots += half * (knots[half].height > height)
        count -= half
    return knots.value + knots.slope * max(knots.height - height, 0.0)


@cython.final
cdef class FlexibleChain(RowChain):
    cdef double beta
    cdef bint by_size
    cdef Knot* knots  # the live clusters' runs lie in the order of their making, with gaps
    cdef Py_ssize_t n_knots
    cdef Run* runs    # by item

    def __init__(self, Rows rows, double beta, bint by_size):
        cdef Py_ssize_t item, n = rows.n
        RowChain.__init__(self, rows)
        self.beta, self.by_size = beta, by_size
        self.knots = <Knot*>rows.arena.take(ROOM * n * sizeof(Knot))
        self.runs = <Run*>rows.arena.take(n * sizeof(Run))
        for item in range(n):
            self.runs[item] = Run(0, 0)

    cdef void close_gaps(self) noexcept nogil:
        cdef Py_ssize_t place
        cdef Run* run
        self.n_knots = 0
        for place in range(self.rows.n_merged):
            run = &self.runs[self.rows.items[self.rows.merged[place].column]]
            memmove(self.knots + self.n_knots, self.knots + run.start, run.count * sizeof(Knot))
            run.start = self.n_knots
            self.n_knots += run.count

    cdef void join_runs(self, Py_ssize_t a, Py_ssize_t b, double height) noexcept nogil:
        """Give b the union's knots."""
        cdef Py_ssize_t place, count = self.runs[a].count + self.runs[b].count + 1
        cdef double size_a = self.rows.sizes[self.rows.column_of[a]] if self.by_size else 1
        cdef double size_b = self.rows.sizes[self.rows.column_of[b]] if self.by_size else 1
        cdef double alpha = (1 - self.beta) / (size_a + size_b)
        if self.n_knots + count > ROOM * self.rows.n:
            self.close_gaps()
        cdef Knot* out = self.knots + self.n_knots
        cdef const Knot* from_a = self.knots + self.runs[a].start
        cdef const Knot* from_b = self.knots + self.runs[b].start
        cdef const Knot* end_a = from_a + self.runs[a].count
        cdef const Knot* end_b = from_b + self.runs[b].count
        for place in range(1, count):
            if from_b == end_b or (from_a < end_a and from_a.height > from_b.height):
                out[place] = Knot(from_a.height, from_a.weight * alpha * size_a, 0, 0)
                from_a += 1
            else:
                out[place] = Knot(from_b.height, from_b.weight * alpha * size_b, 0, 0)
                from_b += 1
        out[0] = Knot(height, 1, 0, 1)
        for place in range(1, count):
            height = out[place - 1].height - out[place].height
            out[place].value = out[place - 1].value + out[place - 1].slope * height
            out[place].slope = out[place - 1].slope + out[place].weight
        self.runs[b] = Run(self.n_knots, count)
        self.n_knots += count

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double gap) except -1 nogil:
        cdef double height = self.links.height[b], factor = self.beta * self.beta
        cdef Py_ssize_t place, column, other
        self.join_runs(a, b, height)
        self.rows.merge(a, b, gap)
        cdef double* row = self.rows.row(b, -1)
        for place in range(self.rows.n_merged - 1):
            column = self.rows.merged[place].column
            other = self.rows.items[column]
            if self.links.height[other] > height:
                row[column] += factor * excess(
                    self.knots + self.runs[other].start, self.runs[other].count, height
                )
        return 0
