"""The live clusters of an agglomeration, and the priority-queue algorithm over them."""

cimport cython

from .arena cimport Arena
from .heap cimport Heap, heap_push, heap_remove, heap_update, new_heap
from .quickselect cimport value_of_rank

cdef enum:
    MAX_BATCH = 8
    ROUND_COST = 16  # searches for each merge, above which the queue is quicker than rounds
    WASTEFUL = 3     # and above which a round repairs only the third of least keys
    NEAR_TOP = 63    # heap entries that will surface soon
    GUESSES = 32     # repairs made ahead of need, for each that could not wait


cdef class Clusters:
    """Clusters named by items 0..n-1. A merged cluster takes the larger of its parts' names."""

    cdef int search(
        self, const Py_ssize_t* items, Py_ssize_t count, Neighbour* found
    ) except -1 nogil:
        """Set found[item] to each item's nearest cluster.

        An item that has never merged may ignore all but such items with larger names.
        """
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double distance) except -1 nogil:
        """Merge a into b, a < b."""
        return 0


@cython.final
cdef class Queue:
    """Always merge the closest pair: right for every linkage, reducible or not.

    A pair is the concern of its newer cluster, whose key is at most their distance. So a merge
    lowers no key, and a key whose neighbour has since merged is repaired only when it surfaces.
    """

    cdef Clusters clusters
    cdef double[:, ::1] merges
    cdef Heap heap
    cdef Py_ssize_t n_merges
    cdef Py_ssize_t guesses    # left to make; in many dimensions, stale keys seldom surface
    cdef Py_ssize_t* live
    cdef Neighbour* found
    cdef Py_ssize_t* searched  # merges made before each item's last search
    cdef Py_ssize_t* changed   # the number, from 1, of each item's last merge

    def __init__(self, Clusters clusters, double[:, ::1] merges):
        cdef Arena arena = clusters.arena
        self.clusters, self.merges, self.heap = clusters, merges, new_heap(arena, clusters.n)
        self.found = <Neighbour*>arena.take(clusters.n * sizeof(Neighbour))
        self.live = arena.indices(clusters.n)
        self.searched, self.changed = arena.indices(clusters.n), arena.indices(clusters.n)

    cdef inline bint is_stale(self, Py_ssize_t item) noexcept nogil:
        cdef Py_ssize_t neighbour = self.found[item].item
        return neighbour >= 0 and self.changed[neighbour] > self.searched[item]

    cdef int repair(self, Py_ssize_t item) except -1 nogil:
        """Search for `item`, and along with it for stale items that would be next."""
        cdef Py_ssize_t items[MAX_BATCH]
        cdef Py_ssize_t other, place = 0, count = 1
        cdef Py_ssize_t most = min(self.clusters.batch, 1 + self.guesses)
        items[0] = item
        while count < most and place < min(<Py_ssize_t>NEAR_TOP, self.heap.size):
            other = self.heap.entries[place].item
            if other != item and self.is_stale(other):
                items[count] = other
                count += 1
            place += 1
        self.guesses -= count - 1
        self.clusters.search(items, count, self.found)
        for place in range(count):
            self.searched[items[place]] = self.n_merges
            heap_update(&self.heap, items[place], self.found[items[place]].distance)
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double distance) except -1 nogil:
        cdef double* merge = &self.merges[self.n_merges, 0]
        merge[0], merge[1], merge[2] = a, b, distance
        if self.clusters.reducible:  # rounding must not put a parent below its child
            merge[2] = max(distance, self.height_of(a), self.height_of(b))
        self.n_merges += 1
        self.changed[a] = self.changed[b] = self.n_merges
        self.clusters.merge(a, b, distance)
        if self.n_merges % 16 == 0:
            self.clusters.team.check_interrupt()
        return 0

    cdef inline double height_of(self, Py_ssize_t item) noexcept nogil:
        return self.merges[self.changed[item] - 1, 2] if self.changed[item] else 0

    cdef int merge_in_rounds(self, Py_ssize_t* live) except -1 nogil:
        """Merge all pairs that are each other's nearest, for as long as they are plentiful.

        Searches then come in bulk and in the items' order, which suits threads and caches.
        `live` lists the items, and is kept up to date.
        """
        cdef Py_ssize_t place, item, other, start, n_live, n_stale
        cdef Py_ssize_t* stale = self.heap.place  # not yet in use
        while self.n_merges < self.clusters.n - 1:
            start, n_live = self.n_merges, 0
            for place in range(self.clusters.n - start):
                item = live[place]
                other = self.found[item].item
                if item < other and self.found[other].item == item and not (
                    self.is_stale(item) or self.is_stale(other)
                ):
                    self.merge(item, other, self.found[item].distance)
                else:
                    live[n_live] = item
                    n_live += 1
            n_stale = 0
            for place in range(n_live):
                stale[n_stale] = live[place]
                n_stale += self.is_stale(live[place])
            if n_stale > WASTEFUL * (self.n_merges - start):
                n_stale = self.keep_nearest(stale, n_stale)
            if (self.n_merges - start) * ROUND_COST <= n_stale + n_live // 16:
                break  # stale distances are still lower bounds, which is all that the queue needs
            self.clusters.search(stale, n_stale, self.found)
            for place in range(n_stale):
                self.searched[stale[place]] = self.n_merges
        return 0

    cdef Py_ssize_t keep_nearest(self, Py_ssize_t* items, Py_ssize_t count) noexcept nogil:
        """Drop the items of greater keys, whose neighbours would merge again before they did."""
        cdef double* keys = <double*>self.heap.entries  # not yet in use
        cdef Py_ssize_t place, kept = 0
        for place in range(count):
            keys[place] = self.found[items[place]].distance
        cdef double limit = value_of_rank(keys, count, count // 3)
        for place in range(count):
            items[kept] = items[place]
            kept += self.found[items[place]].distance <= limit
        return kept

    cdef int run(self) except -1 nogil:
        cdef Py_ssize_t a, b, n = self.clusters.n
        cdef Py_ssize_t* live = self.live
        cdef Neighbour nearest
        for a in range(n):
            live[a], self.searched[a], self.changed[a] = a, 0, 0
        self.clusters.search(live, n, self.found)
        if self.clusters.reducible:
            self.merge_in_rounds(live)
        for a in range(n - self.n_merges):
            heap_push(&self.heap, live[a], self.found[live[a]].distance)
        while self.n_merges < n - 1:
            while self.is_stale(self.heap.entries[0].item):
                self.guesses = GUESSES
                self.repair(self.heap.entries[0].item)
            a = self.heap.entries[0].item
            nearest = self.found[a]
            if nearest.item < 0:
                with gil:
                    raise OverflowError("the dissimilarities between clusters overflowed float64")
            a, b = min(a, nearest.item), max(a, nearest.item)
            self.merge(a, b, nearest.distance)
            heap_remove(&self.heap, a)
            self.repair(b)
        return 0


cdef int run_queue(void* queue) except -1 nogil:
    return (<Queue>queue).run()


def merge_closest(Clusters clusters, double[:, ::1] merges):
    """Write (item, item, distance) for each of the n - 1 merges, in the order made.

    Reducible clusters' merges are in no order of height.
    """
    cdef Queue queue = Queue(clusters, merges)
    with nogil:
        clusters.team.lead(run_queue, <void*>queue)
