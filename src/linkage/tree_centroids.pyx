"""Centroids that a k-d tree searches."""

cimport cython
from libc.math cimport INFINITY

from .centroids cimport Centroids
from .clusters cimport Neighbour
from .kd_order cimport LEAF
from .kd_tree cimport FAN, KdTree, Query
from .threads cimport blocks_of

cdef enum:
    BUNDLE = 32   # searches that share one pass over the leaves
    BEYOND_CACHE = 50000  # values, from which searches gain by sharing a pass over the leaves
    COSTLY = 350  # leaves scanned times features, from which one search is worth sharing out

cdef struct Job:
    void* tree
    const Py_ssize_t* items
    Py_ssize_t count
    Neighbour* found
    Query* queries  # BUNDLE for each thread


@cython.final
cdef class TreeCentroids(Centroids):
    """`sizes` go by the tree's items. For Ward the tree knows them too."""

    cdef KdTree tree
    cdef Query* queries

    def __init__(self, KdTree tree, double[::1] sizes, str method):
        self.start(tree.high, tree.low, tree.d, sizes, method)
        self.tree, self.team, self.arena = tree, tree.team, tree.arena
        self.batch = 4 if tree.d > 4 and tree.n * tree.d > BEYOND_CACHE else 1
        self.queries = <Query*>self.arena.take(self.team.size * BUNDLE * sizeof(Query))

    cdef int search(
        self, const Py_ssize_t* items, Py_ssize_t count, Neighbour* found
    ) except -1 nogil:
        cdef Job job = Job(<void*>self.tree, items, count, found, self.queries)
        cdef Py_ssize_t r, thread, n_groups = blocks_of(self.tree.levels[0].count, FAN)
        cdef Query* query
        if count > BUNDLE or not is_costly(self.tree):
            return self.team.each(search_bundle, &job, blocks_of(count, BUNDLE))
        for r in range(count):
            self.tree.begin(&self.queries[r], items[r], INFINITY, 0)
            for thread in range(1, self.team.size):
                self.queries[thread * BUNDLE + r] = self.queries[r]
        self.team.each(search_one_group, &job, n_groups)
        for r in range(count):
            found[items[r]] = Neighbour(self.queries[r].cost, self.queries[r].nearest)
            for thread in range(1, self.team.size):
                query = &self.queries[thread * BUNDLE + r]
                if query.cost < found[items[r]].distance or (
                    query.cost == found[items[r]].distance and query.nearest < found[items[r]].item
                ):
                    found[items[r]] = Neighbour(query.cost, query.nearest)
        return 0

    cdef int moved(self, Py_ssize_t item, Py_ssize_t gone, bint was_smaller) except -1 nogil:
        if self.reducible:
            self.tree.inverse[item] = 1 / self.sizes[item]
        return self.tree.move(item, gone, was_smaller)


cdef inline bint is_costly(KdTree tree) noexcept nogil:
    """Whether searches scan so much that the order of leaves matters less than the cache."""
    return tree.effort * tree.d > COSTLY and 8 * tree.effort > tree.levels[0].count


cdef void search_bundle(void* context, Py_ssize_t bundle, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef const Py_ssize_t* items = job.items + bundle * BUNDLE
    cdef Py_ssize_t r, group, count = min(<Py_ssize_t>BUNDLE, job.count - bundle * BUNDLE)
    cdef Query* queries = job.queries + thread * BUNDLE
    cdef bint costly = is_costly(<KdTree>job.tree)
    for r in range(count):
        (<KdTree>job.tree).begin(&queries[r], items[r], INFINITY, thread)
        (<KdTree>job.tree).climb(&queries[r], 1 if costly else (<KdTree>job.tree).n_levels)
    if costly:
        for group in range(blocks_of((<KdTree>job.tree).levels[0].count, FAN)):
            for r in range(count):
                if group != (<KdTree>job.tree).slot_of[items[r]] // (LEAF * FAN):
                    (<KdTree>job.tree).search_group(&queries[r], group, thread)
    for r in range(count):
        job.found[items[r]] = Neighbour(queries[r].cost, queries[r].nearest)


cdef void search_one_group(void* context, Py_ssize_t group, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t r
    for r in range(job.count):
        (<KdTree>job.tree).search_group(&job.queries[thread * BUNDLE + r], group, thread)
