"""Centroids that are searched one and all: a Sketch bounds each, and those that pass are measured.

So the answer does not depend on the rounding in the Sketch, the vector width or the threads.
"""

cimport cython
from libc.float cimport FLT_MIN
from libc.math cimport INFINITY, NAN
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from .centroids cimport Centroids
from .clusters cimport Neighbour
from .norms cimport EUCLIDEAN, squared_distance
from .simd cimport (
    FLANES, f_all, f_least, f_load, f_min, f_store, f_within, fvec, inlined, lowest_bit,
)
from .sketch cimport PANEL, Sketch
from .threads cimport Team, blocks_of

cdef enum:
    BUNDLE = 32     # searches that share one pass over the columns
    BAND = 4        # searches whose bounds are made together
    STRETCH = 1024  # the most columns bounded at once: no more panels than a word has bits
    STRETCH_WORDS = 65536  # a stretch stays in the second-level cache for a whole bundle
    SHARED_WORDS = 30000   # of the Sketch: a thread's share of a search is at least this
    PROBES = 16
    BLURS = 10   # a bound of this many times the ceiling of 0 is right to about 3%
    WAITING = 8  # columns that a search may put off measuring

cdef struct Search:
    Py_ssize_t item, n_waiting
    Neighbour best  # of those measured
    float limit     # no column of a greater bound can be the nearest
    float bounds[WAITING]
    Py_ssize_t columns[WAITING]

cdef struct Job:
    void* centroids
    const Py_ssize_t* items
    Py_ssize_t count
    Neighbour* found
    Py_ssize_t span  # columns in one task, when a bundle is shared out


@cython.final
cdef class SketchedCentroids(Centroids):
    """`sketch` is of the squared distances among the rows of X."""

    cdef Sketch sketch             # its columns are the live items
    cdef Py_ssize_t* column_of
    cdef float* inverse            # by column: 1 / size
    cdef Py_ssize_t stretch
    cdef Neighbour* by_span        # BUNDLE for each thread

    def __init__(
        self, const double[:, ::1] X, Sketch sketch, double[::1] sizes, str method,
        Py_ssize_t workers,
    ):
        cdef Py_ssize_t item, n = X.shape[0], d = X.shape[1]
        self.sketch, self.arena = sketch, sketch.arena
        self.start(self.arena.doubles(n * d), self.arena.doubles(n * d), d, sizes, method)
        self.team = Team(workers, sketch.cost * n * n / 4)
        self.batch = BAND if n * sketch.stride > SHARED_WORDS else 1
        self.stretch = blocks_of(STRETCH_WORDS, sketch.stride * PANEL) * PANEL
        self.stretch = min(self.stretch, <Py_ssize_t>STRETCH)
        self.column_of, self.inverse = self.arena.indices(n), self.arena.floats(n + PANEL)
        self.by_span = <Neighbour*>self.arena.take(self.team.size * BUNDLE * sizeof(Neighbour))
        with nogil:
            memcpy(self.high, &X[0, 0], n * d * sizeof(double))
            memset(self.low, 0, n * d * sizeof(double))
            memset(self.inverse + n, 0, PANEL * sizeof(float))
            for item in range(n):
                self.column_of[item], self.inverse[item] = item, <float>(1 / sizes[item])
            sketch.select_all()

    cdef int moved(self, Py_ssize_t item, Py_ssize_t gone, bint was_smaller) except -1 nogil:
        """The last column fills the gap."""
        cdef Py_ssize_t column = min(self.column_of[item], self.column_of[gone])
        cdef Py_ssize_t gap = max(self.column_of[item], self.column_of[gone])
        cdef Py_ssize_t last = self.sketch.columns[self.sketch.width - 1]
        self.sketch.encode(item, self.high + item * self.d, self.low + item * self.d)
        place(self, last, gap)
        place(self, item, column)
        self.sketch.drop_last()
        return 0

    cdef int search(
        self, const Py_ssize_t* items, Py_ssize_t count, Neighbour* found
    ) except -1 nogil:
        cdef Job job = Job(<void*>self, items, count, found, 0)
        cdef Py_ssize_t r, span, width = self.sketch.width
        cdef Py_ssize_t n_spans = min(
            <Py_ssize_t>self.team.size, count * width * self.sketch.stride // SHARED_WORDS
        )
        if count > BUNDLE or n_spans < 2:
            return self.team.each(search_bundle, &job, blocks_of(count, BUNDLE))
        job.span = blocks_of(width, n_spans * PANEL) * PANEL
        self.team.each(search_span, &job, blocks_of(width, job.span))
        for r in range(count):
            found[items[r]] = self.by_span[r]
            for span in range(1, blocks_of(width, job.span)):
                keep_nearer(&found[items[r]], self.by_span[span * BUNDLE + r])
        return 0


def blurred_share(Sketch sketch):
    """The share of all points that the Sketch cannot tell apart from a typical one."""
    cdef float bounds[STRETCH]
    cdef Py_ssize_t probe, item, start, stop, column, count = 0, n = sketch.n
    cdef float limit
    with nogil:
        sketch.select_all()
        for probe in range(PROBES):
            item, start = probe * n // PROBES, 0
            limit, count = <float>(BLURS * sketch.ceiling(item, item, 0)), count - 1
            while start < n:
                stop = min(start + STRETCH, n)
                sketch.bound(&item, 1, start, stop, bounds, STRETCH)
                for column in range(stop - start):
                    count += bounds[column] <= limit
                start = stop
    return count / <double>(PROBES * n)


cdef inline void place(SketchedCentroids self, Py_ssize_t item, Py_ssize_t column) noexcept nogil:
    self.sketch.place(item, column)
    self.column_of[item], self.inverse[column] = column, <float>(1 / self.sizes[item])


cdef inline void keep_nearer(Neighbour* best, Neighbour other) noexcept nogil:
    """Of equals, the lower item."""
    if other.distance < best.distance or (
        other.distance == best.distance and <size_t>other.item < <size_t>best.item
    ):
        best[0] = other


cdef void search_bundle(void* context, Py_ssize_t bundle, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef const Py_ssize_t* items = job.items + bundle * BUNDLE
    cdef Py_ssize_t r, count = min(<Py_ssize_t>BUNDLE, job.count - bundle * BUNDLE)
    cdef Neighbour best[BUNDLE]
    # In the queue's first pass, items are in their own columns, and need only the later ones.
    cdef bint rightwards = job.count == (<SketchedCentroids>job.centroids).n and not (
        (<SketchedCentroids>job.centroids).reducible
    )
    search_columns(
        <SketchedCentroids>job.centroids, items, count, items[0] & -PANEL if rightwards else 0,
        (<SketchedCentroids>job.centroids).sketch.width, rightwards, best,
    )
    for r in range(count):
        job.found[items[r]] = best[r]


cdef void search_span(void* context, Py_ssize_t span, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    search_columns(
        <SketchedCentroids>job.centroids, job.items, job.count, span * job.span,
        min((span + 1) * job.span, (<SketchedCentroids>job.centroids).sketch.width), False,
        (<SketchedCentroids>job.centroids).by_span + span * BUNDLE,
    )


cdef void search_columns(
    SketchedCentroids self, const Py_ssize_t* items, Py_ssize_t count, Py_ssize_t start,
    Py_ssize_t stop, bint rightwards, Neighbour* best,
) noexcept nogil:
    cdef float bounds[BAND * STRETCH]
    cdef Search searches[BUNDLE]
    cdef Py_ssize_t r, own, column, end
    cdef float* row
    for r in range(count):
        searches[r].item, searches[r].n_waiting = items[r], 0
        searches[r].best, searches[r].limit = Neighbour(INFINITY, -1), INFINITY
    while start < stop:
        end = min(start + self.stretch, stop)
        for r in range(count):
            if r % BAND == 0:
                self.sketch.bound(
                    items + r, min(<Py_ssize_t>BAND, count - r), start, end, bounds, STRETCH
                )
            row, own = &bounds[r % BAND * STRETCH] - start, self.column_of[items[r]]
            for column in range(start if rightwards else max(own, start), min(own + 1, end)):
                row[column] = NAN
            if self.reducible:
                screen(True, self, &searches[r], row, start, end)
            else:
                screen(False, self, &searches[r], row, start, end)
        start = end
    for r in range(count):
        measure_waiting(self, &searches[r])
        best[r] = searches[r].best


cdef inline uint64_t columns_within(const float* bounds, float limit) noexcept nogil:
    cdef uint64_t columns = 0
    cdef int v
    for v in range(PANEL // FLANES):
        columns |= <uint64_t>f_within(f_load(bounds + v * FLANES), f_all(limit)) << v * FLANES
    return columns


cdef inline uint64_t panels_within(const fvec* least, Py_ssize_t count, float limit) noexcept nogil:
    cdef uint64_t panels = 0
    cdef Py_ssize_t panel
    for panel in range(count):
        panels |= <uint64_t>(f_within(least[panel], f_all(limit)) != 0) << panel
    return panels


cdef inline inlined screen(
    bint ward, SketchedCentroids self, Search* search, float* row, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Note the columns that could be the nearest. NaN never passes."""
    cdef fvec least[64]
    cdef fvec value, in_panel, lowest = f_all(INFINITY)
    cdef float own = self.inverse[self.column_of[search.item]]
    cdef Py_ssize_t panel, column, n_panels = blocks_of(stop - start, PANEL)
    cdef uint64_t panels, columns
    cdef int v
    for panel in range(n_panels):
        in_panel = f_all(INFINITY)
        for v in range(PANEL // FLANES):
            column = start + panel * PANEL + v * FLANES
            value = f_load(row + column)
            if ward:
                value = value / (f_all(own) + f_load(self.inverse + column))
                f_store(row + column, value)
            in_panel = f_min(value, in_panel)
        least[panel], lowest = in_panel, f_min(in_panel, lowest)
    cdef float bound = f_least(lowest)
    if bound == INFINITY or bound > search.limit:
        return
    column = start + lowest_bit(panels_within(least, n_panels, bound)) * PANEL
    column += lowest_bit(columns_within(row + column, bound))
    cdef double divisor = <double>own + self.inverse[column] if ward else 1
    cdef double ceiling = self.sketch.ceiling(
        search.item, self.sketch.columns[column], bound * divisor
    ) / divisor + FLT_MIN  # for what underflowed
    if ceiling < search.limit:  # it is NaN for a size beyond the range of float32
        search.limit = <float>ceiling
    panels = panels_within(least, n_panels, search.limit)
    while panels:
        panel, panels = start + lowest_bit(panels) * PANEL, panels & (panels - 1)
        columns = columns_within(row + panel, search.limit)
        while columns:
            column, columns = panel + lowest_bit(columns), columns & (columns - 1)
            if search.n_waiting == WAITING:
                measure_waiting(self, search)
            search.bounds[search.n_waiting], search.columns[search.n_waiting] = row[column], column
            search.n_waiting += 1


cdef inline void measure_waiting(SketchedCentroids self, Search* search) noexcept nogil:
    """The last to be noted go first: they passed the lowest limit."""
    cdef Py_ssize_t other, item = search.item
    cdef double cost
    while search.n_waiting:
        search.n_waiting -= 1
        if search.bounds[search.n_waiting] <= search.limit:
            other = self.sketch.columns[search.columns[search.n_waiting]]
            cost = squared_distance(EUCLIDEAN, self.high, self.low, self.d, item, other)
            if self.reducible:
                cost /= 1 / self.sizes[item] + 1 / self.sizes[other]
            keep_nearer(&search.best, Neighbour(cost, other))
            search.limit = min(search.limit, <float>(cost / self.sketch.unit))
