"""Two ways to merge without a queue: the nearest-neighbour chain, and Prim's spanning tree."""

from libc.math cimport INFINITY, isfinite

from .arena cimport Arena
from .clusters cimport Neighbour
from .links cimport follow, new_links, next_search
from .rows cimport Rows


cdef class Chain:
    """A run of links.pxd's chain, over clusters that a subclass keeps."""

    cdef int prepare(self, Py_ssize_t n, heights, Arena arena) except -1:
        """Items that are clusters already come with their `heights`."""
        cdef Py_ssize_t item
        cdef const double[::1] given = heights
        new_links(&self.links, n, False, arena)
        for item in range(0 if heights is None else n):
            self.links.height[item] = given[item]
        return 0

    def run(self, double[:, ::1] merges):
        """Write (item, item, height) for each merge, in no order of height; return how many."""
        self.links.merges = &merges[0, 0]
        with nogil:
            self.team.lead(run_chain, <void*>self)
        return self.links.n_merges

    cdef int nearest(self, Py_ssize_t item, Neighbour previous, Neighbour* found) except -1 nogil:
        """The cluster nearest to `item`, or -1 if that cannot be told. `previous` wins a tie."""
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double gap) except -1 nogil:
        """Merge a into b, whose height is already set. Return 1 to end the run early."""
        return 0

    cdef int merge_all(self) except -1 nogil:
        cdef Py_ssize_t searches = 0
        cdef Neighbour nearest
        while next_search(&self.links):
            self.nearest(self.links.top, self.links.previous, &nearest)
            if follow(&self.links, nearest):
                if self.merge(self.links.a, self.links.b, nearest.distance):
                    break
            searches += 1
            if searches % 64 == 0:
                self.team.check_interrupt()
        return 0


cdef class RowChain(Chain):
    """The run ends early if the merged clusters' rows pass `allowance` bytes."""

    def __init__(self, Rows rows, heights=None, double allowance=INFINITY):
        self.rows, self.team, self.allowance = rows, rows.team, allowance
        self.prepare(rows.n, heights, rows.arena)

    cdef int nearest(self, Py_ssize_t item, Neighbour previous, Neighbour* found) except -1 nogil:
        self.rows.nearest(item, previous.item, found)
        if not isfinite(found.distance):
            with gil:
                raise OverflowError("the dissimilarities between clusters overflowed")
        if previous.item >= 0 and (
            self.rows.pool.rows[item][self.rows.column_of[previous.item]] <= found.distance
        ):
            found.item = previous.item
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double gap) except -1 nogil:
        self.rows.merge(a, b, gap)
        return 8.0 * self.rows.n_merged * self.rows.width > self.allowance


cdef class Prim(RowChain):
    """Single linkage as one cluster that keeps absorbing its nearest."""

    cdef int merge_all(self) except -1 nogil:
        cdef Py_ssize_t step, tree = 0, last = 0
        cdef Neighbour nearest
        cdef double* merge
        for step in range(self.rows.n - 1):
            self.rows.nearest(tree, -1, &nearest)
            # The last object added stands for the tree: every cluster is a run in Prim's order.
            merge = self.links.merges + 4 * step
            merge[0], merge[1], merge[2], last = last, nearest.item, nearest.distance, nearest.item
            self.rows.merge(min(tree, last), max(tree, last), nearest.distance)
            tree = max(tree, last)
            if step % 16 == 15:
                self.team.check_interrupt()
        self.links.n_merges = self.rows.n - 1
        return 0


cdef int run_chain(void* chain) except -1 nogil:
    return (<Chain>chain).merge_all()
