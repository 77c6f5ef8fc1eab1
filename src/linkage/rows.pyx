"""Clusters under a Lance-Williams rule, with rows of dissimilarities made on demand.

A merged cluster keeps its row. An original object gets one from the Source only when it is asked
for, and may lose it again. No column is ever written: a row catches up when it is next used,
by reading its own column from the rows of the clusters made since.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memmove, memset

from . cimport lance_williams as lw
from .arena cimport Arena
from .clusters cimport Clusters, Neighbour
from .lance_williams cimport Rule, Union, updated
from .row_pool cimport RowPool, header
from .scans cimport ROW_ALIGN, few_least_columns, least_column
from .simd cimport LANES, inlined, v_all, v_load, v_lt, v_select, v_store, vec
from .source cimport COLUMN_BLOCK, LOOKAHEAD, MAX_FILL_ROWS, Source, prefetch_far
from .threads cimport MAX_THREADS, Team, blocks_of

cdef enum:
    NARROW = 128        # narrower rows are not worth narrowing
    WIDE = 16384        # from this width, one pass over a row is worth sharing out
    SHARED_FILL = 6000  # nanoseconds; a quicker fill is not worth moving between caches
    NEAR = 1024         # narrower rows are all in cache
    SCRATCH_WIDTH = 512
    FEW_OBJECTS = 8     # a search for up to this many is a repair, not the first pass

KINDS = {
    "single": lw.SINGLE, "complete": lw.COMPLETE, "average": lw.AVERAGE, "weighted": lw.WEIGHTED,
    "ward": lw.WARD, "centroid": lw.CENTROID, "median": lw.MEDIAN, "linear": lw.LINEAR,
    "linear-by-size": lw.LINEAR_BY_SIZE,
}

cdef struct Job:
    void* rows
    const Py_ssize_t* items
    Py_ssize_t count
    double** values
    Py_ssize_t span  # columns in one task
    Union parts
    Neighbour* found


@cython.final
cdef class Rows(Clusters):
    """`kind` and `coefficients` (alpha_a, alpha_b, beta, gamma) give the rule; see KINDS.

    `weights` are the objects' positive starting sizes. Up to `spare_rows` objects hold rows.
    """

    def __init__(
        self, Source source, str kind, bint rooted, tuple coefficients, weights,
        Py_ssize_t spare_rows, before_growing, Py_ssize_t workers,
    ):
        cdef Py_ssize_t item, n = source.n, padded = blocks_of(n, ROW_ALIGN) * ROW_ALIGN
        cdef const double[::1] sizes = weights
        cdef Arena arena = source.arena
        cdef Rule* rule = <Rule*>arena.take(sizeof(Rule))
        rule.kind, rule.rooted = KINDS[kind], rooted
        rule.alpha_a, rule.alpha_b, rule.beta, rule.gamma = coefficients
        self.source, self.arena, self.rule = source, arena, rule
        source.select_all()
        self.n = self.width = self.n_alive = n
        self.batch = 1
        self.team = Team(workers, 0.05 * source.cost * n * n)
        self.ring_size = max(spare_rows, 4)
        self.fetch_size = min(source.batch, self.ring_size // 4)
        self.pool = RowPool(n, before_growing)
        self.sizes, self.unmerged = arena.doubles(padded), arena.doubles(padded)
        self.rowless = arena.doubles(padded)
        self.items, self.column_of = arena.indices(n), arena.indices(n)
        self.born, self.kept = arena.indices(n), arena.indices(n)
        self.merged = <Merged*>arena.take((n // 2 + 1) * sizeof(Merged))
        self.unasked = <unsigned char*>arena.take(n)
        memset(self.unasked, 0, n)
        self.gathered = arena.doubles(n // 2 + 1)
        self.ring = arena.indices(self.ring_size)
        for item in range(padded):
            self.sizes[item] = self.unmerged[item] = self.rowless[item] = item < n
        for item in range(n):
            self.items[item], self.column_of[item], self.born[item] = item, item, 0
            if weights is not None:
                self.sizes[item] = sizes[item]
        for item in range(self.ring_size):
            self.ring[item] = -1

    cdef double* row(self, Py_ssize_t item, Py_ssize_t guide) except NULL nogil:
        """A live item's current row, by column, with infinity in its own.

        `guide` is the item that led here, or -1. Its row stays where it is, and predicts which
        objects will be asked for next.
        """
        if self.pool.rows[item] == NULL:
            self.fetch(item, guide)
        self.n_unasked -= self.unasked[item]
        self.unasked[item] = 0
        if self.n_merged:
            catch_up(self, self.pool.rows[item], self.column_of[item])
        return self.pool.rows[item]

    cdef int fetch(self, Py_ssize_t item, Py_ssize_t guide) except -1 nogil:
        """Make the rows of `item` and of its likely successors, in one pass over the columns."""
        cdef Py_ssize_t items[MAX_FILL_ROWS]
        cdef double* values[MAX_FILL_ROWS]
        cdef Neighbour likely[MAX_FILL_ROWS]
        cdef Py_ssize_t r, count = 1
        items[0], self.rowless[self.column_of[item]] = item, 0
        if self.fetch_size > 1 and guide >= 0 and 4 * self.n_unasked < self.ring_size:
            if self.pool.rows[guide] != NULL:
                count += few_least_columns(
                    self.pool.rows[guide], self.rowless, self.width, likely, self.fetch_size - 1
                )
            for r in range(1, count):
                items[r] = self.items[likely[r - 1].item]
                self.unasked[items[r]] = 1
            self.n_unasked += count - 1
        for r in range(count):
            if self.source.is_cheap(items[r]):
                self.enter_ring(items[r], guide)
            values[r] = self.pool.acquire(items[r], self.team)
            self.rowless[self.column_of[items[r]]] = 0
        cdef Job job
        cdef double nanoseconds = self.source.cost * count * self.width
        cdef Py_ssize_t parts = 1
        if self.team.size > 1 and nanoseconds > SHARED_FILL:
            parts = min(<Py_ssize_t>(nanoseconds / 1500), 4 * self.team.size)
        job.rows, job.items, job.count, job.values = <void*>self, items, count, values
        job.span = span_of(self.width, max(parts, <Py_ssize_t>(nanoseconds / 2e7)))
        if parts > 1 and count == 1:
            self.team.each(gather_or_fill, &job, 1 + blocks_of(self.width, job.span))
            for r in range(self.n_merged):
                values[0][self.merged[r].column] = self.gathered[r]
            header(values[0]).stamp = self.n - self.n_alive
        else:
            self.team.each(fill_span, &job, blocks_of(self.width, job.span))
        for r in range(count):
            values[r][self.column_of[items[r]]] = INFINITY
        if self.team.size > 1 and count > 1 and count * self.n_merged > 1000:
            self.team.each(catch_up_row, &job, count)
        return 0

    cdef void enter_ring(self, Py_ssize_t item, Py_ssize_t guide) noexcept nogil:
        """Take the oldest place but the guide's, and the row of the object that had it."""
        if self.ring[self.ring_next] == guide and guide >= 0:
            self.ring_next = (self.ring_next + 1) % self.ring_size
        cdef Py_ssize_t old = self.ring[self.ring_next]
        self.ring[self.ring_next] = item
        self.ring_next = self.ring_next + 1 if self.ring_next + 1 < self.ring_size else 0
        if old >= 0 and self.born[old] == 0:
            self.pool.release(old)
            self.n_unasked -= self.unasked[old]
            self.rowless[self.column_of[old]], self.unasked[old] = 1, 0

    cdef int nearest(self, Py_ssize_t item, Py_ssize_t guide, Neighbour* found) except -1 nogil:
        """The live cluster nearest to `item`; of equals, the one with the lowest name."""
        cdef Neighbour by_span[MAX_THREADS]
        cdef double* values = self.row(item, guide)
        cdef Py_ssize_t span
        cdef Job job
        if self.width < WIDE or self.team.size == 1:
            found[0] = least_column(values, self.sizes, 0, self.width)
        else:
            job.rows, job.values, job.found = <void*>self, &values, by_span
            job.span = span_of(self.width, min(<Py_ssize_t>self.team.size, 2 * self.width // WIDE))
            self.team.each(scan_span, &job, blocks_of(self.width, job.span))
            found[0] = by_span[0]
            for span in range(1, blocks_of(self.width, job.span)):
                if by_span[span].distance < found.distance:
                    found[0] = by_span[span]
        if found.item >= 0:
            found.item = self.items[found.item]
        return 0

    cdef int search(
        self, const Py_ssize_t* items, Py_ssize_t count, Neighbour* found
    ) except -1 nogil:
        cdef Py_ssize_t r
        cdef Job job
        if self.scratch == NULL:
            with gil:
                self.scratch = self.arena.doubles(self.team.size * MAX_FILL_ROWS * SCRATCH_WIDTH)
        job.rows, job.items, job.count, job.found = <void*>self, items, count, found
        if count > FEW_OBJECTS:
            return self.team.each(search_band, &job, blocks_of(count, MAX_FILL_ROWS))
        for r in range(count):
            if self.pool.rows[items[r]] != NULL:
                self.nearest(items[r], -1, &found[items[r]])
            else:
                search_rightwards(self, items + r, 1, found, self.scratch)
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double distance) except -1 nogil:
        cdef double* values[2]
        cdef Py_ssize_t column_a = self.column_of[a], column_b = self.column_of[b]
        cdef Job job
        values[0] = self.row(a, b)
        values[1] = self.row(b, a)
        job.rows, job.values = <void*>self, values
        job.parts = Union(self.sizes[column_a], self.sizes[column_b], distance)
        if self.width < WIDE:
            job.span = self.width
            merge_span(&job, 0, 0)
        else:
            job.span = span_of(self.width, min(<Py_ssize_t>self.team.size, 2 * self.width // WIDE))
            self.team.each(merge_span, &job, blocks_of(self.width, job.span))
        values[1][column_b] = INFINITY
        self.pool.release(a)
        self.sizes[column_a], self.sizes[column_b] = 0, job.parts.size_a + job.parts.size_b
        self.n_alive -= 1
        self.forget(a)
        self.forget(b)
        self.born[a] = self.born[b] = header(values[1]).stamp = self.n - self.n_alive
        self.merged[self.n_merged] = Merged(self.born[b], column_b, values[1])
        self.n_merged += 1
        if self.width > NARROW and 4 * self.n_alive < 3 * self.width:
            self.drop_dead_columns()
        return 0

    cdef void forget(self, Py_ssize_t item) noexcept nogil:
        """Strike an item that is about to merge from the lists of what it was."""
        cdef Py_ssize_t place
        if self.born[item] == 0:
            self.unmerged[self.column_of[item]] = 0
            self.source.retire(self.column_of[item])
        else:
            place = first_born_after(self, self.born[item] - 1)
            self.n_merged -= 1
            memmove(
                self.merged + place, self.merged + place + 1,
                (self.n_merged - place) * sizeof(Merged),
            )

    cdef int drop_dead_columns(self) except -1 nogil:
        cdef Py_ssize_t column, old, place, count = 0
        for column in range(self.width):
            self.kept[count] = column
            count += self.sizes[column] > 0
        self.pool.keep_columns(self.kept, count, self.team)
        for place in range(self.n_merged):
            self.merged[place].column = self.items[self.merged[place].column]
        for column in range(count):
            old = self.kept[column]
            self.items[column], self.sizes[column] = self.items[old], self.sizes[old]
            self.unmerged[column], self.rowless[column] = self.unmerged[old], self.rowless[old]
            self.column_of[self.items[column]] = column
        for column in range(count, self.width):
            self.sizes[column] = self.unmerged[column] = self.rowless[column] = 0
        self.width = count
        self.source.select(self.items, count)
        for place in range(self.n_merged):
            old = self.merged[place].column  # an item, since the loop above
            self.merged[place].column = self.column_of[old]
            self.merged[place].row = self.pool.rows[old]
            self.source.retire(self.column_of[old])
        return 0


cdef inline Py_ssize_t span_of(Py_ssize_t width, Py_ssize_t parts) noexcept nogil:
    if parts <= 1:
        return width
    return blocks_of(blocks_of(width, parts), COLUMN_BLOCK) * COLUMN_BLOCK


cdef inline Py_ssize_t first_born_after(Rows rows, Py_ssize_t stamp) noexcept nogil:
    cdef Py_ssize_t half, low = 0, count = rows.n_merged
    if count == 0 or rows.merged[count - 1].born <= stamp:
        return count
    while count > 1:
        half = count >> 1
        low += half * (rows.merged[low + half - 1].born <= stamp)
        count -= half
    return low


cdef inline void catch_up(Rows rows, double* row, Py_ssize_t column) noexcept nogil:
    read_column(rows, column, first_born_after(rows, header(row).stamp), row, True)
    header(row).stamp = rows.n - rows.n_alive


cdef inline inlined read_column(
    Rows rows, Py_ssize_t column, Py_ssize_t first, double* out, bint by_column
) noexcept nogil:
    """Copy one column's entries from the merged clusters' rows, from the `first` of those on."""
    cdef const Merged* merged = rows.merged
    cdef Py_ssize_t place, stop = rows.n_merged
    cdef bint far = rows.width > NEAR
    for place in range(first, min(first + LOOKAHEAD, stop) if far else 0):
        prefetch_far(merged[place].row + column)
    for place in range(first, stop):
        if far and place + LOOKAHEAD < stop:
            prefetch_far(merged[place + LOOKAHEAD].row + column)
        out[merged[place].column if by_column else place] = merged[place].row[column]


cdef void catch_up_row(void* context, Py_ssize_t r, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    catch_up(<Rows>job.rows, job.values[r], (<Rows>job.rows).column_of[job.items[r]])


cdef void fill_span(void* context, Py_ssize_t span, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t start = span * job.span, stop = min(start + job.span, (<Rows>job.rows).width)
    (<Rows>job.rows).source.fill(job.items, job.count, start, stop, job.values)


cdef void gather_or_fill(void* context, Py_ssize_t task, int thread) noexcept nogil:
    """The leader catches a new row up, aside, while the helpers start to fill it."""
    cdef Job* job = <Job*>context
    if task:
        fill_span(context, task - 1, thread)
    else:
        read_column(
            <Rows>job.rows, (<Rows>job.rows).column_of[job.items[0]], 0, (<Rows>job.rows).gathered,
            False,
        )


cdef void scan_span(void* context, Py_ssize_t span, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t start = span * job.span, stop = min(start + job.span, (<Rows>job.rows).width)
    job.found[span] = least_column(job.values[0], (<Rows>job.rows).sizes, start, stop)


cdef inline inlined update_row(int kind, Job* job, Py_ssize_t start) noexcept nogil:
    cdef Rule rule = (<Rule*>(<Rows>job.rows).rule)[0]
    cdef const double* sizes = (<Rows>job.rows).sizes
    cdef const double* from_a = job.values[0]
    cdef double* from_b = job.values[1]
    cdef Py_ssize_t stop = min(start + job.span, (<Rows>job.rows).width)
    cdef Union parts = job.parts
    cdef vec size, value
    while start < stop:
        size = v_load(sizes + start)
        value = updated(kind, &rule, parts, v_load(from_a + start), v_load(from_b + start), size)
        v_store(from_b + start, v_select(v_lt(v_all(0), size), value, v_all(INFINITY)))
        start += LANES


cdef void merge_span(void* context, Py_ssize_t span, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef int kind = (<Rule*>(<Rows>job.rows).rule).kind
    if kind == lw.SINGLE:
        update_row(lw.SINGLE, job, span * job.span)
    elif kind == lw.COMPLETE:
        update_row(lw.COMPLETE, job, span * job.span)
    elif kind == lw.AVERAGE:
        update_row(lw.AVERAGE, job, span * job.span)
    elif kind == lw.WEIGHTED:
        update_row(lw.WEIGHTED, job, span * job.span)
    elif kind == lw.WARD:
        update_row(lw.WARD, job, span * job.span)
    elif kind == lw.CENTROID:
        update_row(lw.CENTROID, job, span * job.span)
    elif kind == lw.MEDIAN:
        update_row(lw.MEDIAN, job, span * job.span)
    elif kind == lw.LINEAR:
        update_row(lw.LINEAR, job, span * job.span)
    else:
        update_row(lw.LINEAR_BY_SIZE, job, span * job.span)


cdef void search_band(void* context, Py_ssize_t band, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t top = band * MAX_FILL_ROWS
    search_rightwards(
        <Rows>job.rows, job.items + top, min(<Py_ssize_t>MAX_FILL_ROWS, job.count - top),
        job.found, (<Rows>job.rows).scratch + thread * MAX_FILL_ROWS * SCRATCH_WIDTH,
    )


cdef void search_rightwards(
    Rows rows, const Py_ssize_t* items, Py_ssize_t count, Neighbour* found, double* scratch
) noexcept nogil:
    """Search among later objects, which are contiguous in a stored matrix. `items` rise."""
    cdef double* values[MAX_FILL_ROWS]
    cdef Py_ssize_t r, column, stop, start = rows.column_of[items[0]] // COLUMN_BLOCK * COLUMN_BLOCK
    cdef Neighbour best
    for r in range(count):
        found[items[r]] = Neighbour(INFINITY, -1)
    while start < rows.width:
        stop = min(start + SCRATCH_WIDTH, rows.width)
        for r in range(count):
            values[r] = scratch + r * SCRATCH_WIDTH - start
        rows.source.fill(items, count, start, stop, values)
        for r in range(count):
            for column in range(start, min(rows.column_of[items[r]] + 1, stop)):
                values[r][column] = INFINITY
            best = least_column(values[r], rows.unmerged, start, stop)
            if best.distance < found[items[r]].distance:
                found[items[r]] = Neighbour(best.distance, rows.items[best.item])
        start = stop
