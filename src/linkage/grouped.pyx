"""A Source whose objects are whole clusters, measured afresh from their members."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from .lance_williams cimport AVERAGE, COMPLETE, SINGLE, WARD, WEIGHTED
from .members cimport Whole, from_total, joined, pair_term
from .simd cimport LANES, inlined, v_load, v_max, v_min, v_store, vec
from .source cimport COLUMN_BLOCK, Source
from .threads cimport blocks_of

from .rows import KINDS

cdef enum:
    FEW_MEMBERS = 32


@cython.final
cdef class Grouped(Source):
    """`owners` gives the group of each object of `inner`, numbered in order of appearance.

    `masses` go by object too, and `sizes` and `spreads` by group: see members.pxd.
    """

    def __init__(
        self, Source inner, str kind, bint rooted, owners, masses, const double[::1] sizes,
        const double[::1] spreads,
    ):
        cdef Py_ssize_t item, n = sizes.shape[0]
        Source.__init__(self, n, (inner.cost + 0.5) * inner.n / n, inner.batch)
        self.inner, self.rooted, self.owners, self.masses = inner, rooted, owners, masses
        self.kind = AVERAGE if KINDS[kind] == WEIGHTED else KINDS[kind]
        self.members, self.starts = self.arena.indices(inner.n), self.arena.indices(n + 1)
        self.sizes, self.spreads = self.arena.doubles(n), self.arena.doubles(n)
        self.column_sizes, self.column_spreads = self.arena.doubles(n), self.arena.doubles(n)
        memset(self.starts, 0, (n + 1) * sizeof(Py_ssize_t))
        for item in range(inner.n):
            self.starts[self.owners[item]] += 1
        for item in range(n):
            self.sizes[item], self.spreads[item] = sizes[item], spreads[item]
            self.starts[item + 1] += self.starts[item]
        for item in range(inner.n - 1, -1, -1):
            self.starts[self.owners[item]] -= 1
            self.members[self.starts[self.owners[item]]] = item
        self.retired, self.first = bytearray(n), self.arena.indices(n + 1)
        self.listed, self.listed_masses = self.arena.indices(inner.n), self.arena.doubles(inner.n)
        self.listed_columns = <int32_t*>self.arena.take(inner.n * sizeof(int32_t))
        self.select(self.columns, n)

    cdef bint is_cheap(self, Py_ssize_t group) noexcept nogil:
        return self.starts[group + 1] - self.starts[group] <= FEW_MEMBERS

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column, place, start, stop, used = 0
        Source.select(self, objects, count)
        for column in range(count):
            self.first[column], self.column_sizes[column] = used, self.sizes[objects[column]]
            self.column_spreads[column] = self.spreads[objects[column]]
            start, stop = self.starts[objects[column]], self.starts[objects[column] + 1]
            for place in range(start, start if self.retired[objects[column]] else stop):
                self.listed[used], self.listed_columns[used] = self.members[place], <int32_t>column
                self.listed_masses[used] = self.masses[self.members[place]]
                used += 1
        self.first[count] = used
        self.inner.select(self.listed, used)

    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        self.retired[self.columns[column]] = True

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef double totals[GROUPS * STRETCH]
        cdef Pass work
        cdef double* row
        cdef Py_ssize_t band, r, end
        while start < stop:
            end = stretch_end(self, start, stop)
            for band in range(blocks_of(count, GROUPS)):
                clear(self.kind, totals, GROUPS * (end - start))
                self.add_pairs(
                    &work, objects + band * GROUPS, min(<Py_ssize_t>GROUPS, count - band * GROUPS),
                    self.first[start], self.first[end], False, &totals[0] - start * GROUPS,
                )
                separate(totals, end - start, work.totals)
                for r in range(band * GROUPS, min(band * GROUPS + GROUPS, count)):
                    row = &work.totals[r % GROUPS * STRETCH] - start
                    self.finish(
                        objects[r], row, self.column_sizes, self.column_spreads, start, end, rows[r]
                    )
            start = end

    cdef void finish(
        self, Py_ssize_t group, const double* row, const double* sizes, const double* spreads,
        Py_ssize_t start, Py_ssize_t stop, double* out,
    ) noexcept nogil:
        """Turn a group's totals into dissimilarities. `sizes` and `spreads` go by column."""
        cdef Whole own = Whole(self.sizes[group], self.spreads[group])
        cdef Py_ssize_t c
        if self.kind == AVERAGE:
            for c in range(start, stop):
                out[c] = from_total(AVERAGE, False, row[c], own, Whole(sizes[c], 0))
        elif self.kind == WARD and self.rooted:
            for c in range(start, stop):
                out[c] = from_total(WARD, True, row[c], own, Whole(sizes[c], spreads[c]))
        elif self.kind == WARD:
            for c in range(start, stop):
                out[c] = from_total(WARD, False, row[c], own, Whole(sizes[c], spreads[c]))
        elif out != row and start < stop:
            memcpy(out + start, row + start, (stop - start) * 8)

    cdef void add_pairs(
        self, Pass* work, const Py_ssize_t* groups, Py_ssize_t count, Py_ssize_t low,
        Py_ssize_t high, bint rightwards, double* totals,
    ) noexcept nogil:
        """Add to the groups' totals their members' pairs with inner columns `low` to `high`.

        `rightwards`, a member meets only the later objects, which must be the columns. It is
        then read alone, so that the next arrives from memory meanwhile.
        """
        if self.kind == SINGLE:
            add_pairs_as(SINGLE, self, work, groups, count, low, high, rightwards, totals)
        elif self.kind == COMPLETE:
            add_pairs_as(COMPLETE, self, work, groups, count, low, high, rightwards, totals)
        elif self.kind == AVERAGE:
            add_pairs_as(AVERAGE, self, work, groups, count, low, high, rightwards, totals)
        else:
            add_pairs_as(WARD, self, work, groups, count, low, high, rightwards, totals)


cdef inline Py_ssize_t stretch_end(
    Grouped source, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """If it can, a stretch ends with a block of member columns, which is then not made twice."""
    cdef Py_ssize_t end
    if stop - start <= STRETCH:
        return stop
    for end in range(start + STRETCH, start + STRETCH // 2, -1):
        if source.first[end] % COLUMN_BLOCK == 0:
            return end
    return start + STRETCH


cdef inline inlined add_pairs_as(
    int kind, Grouped source, Pass* work, const Py_ssize_t* groups, Py_ssize_t count,
    Py_ssize_t low, Py_ssize_t high, bint rightwards, double* totals,
) noexcept nogil:
    cdef Py_ssize_t r, place, member, start, band = 1 if rightwards else BAND
    work.low, work.count = low, 0
    if rightwards:
        work.low = source.members[source.starts[groups[0]]] // COLUMN_BLOCK * COLUMN_BLOCK
    while work.low < high:
        work.high = min(work.low // COLUMN_BLOCK * COLUMN_BLOCK + STRETCH, high)
        for r in range(GROUPS):
            clear(kind, &work.totals[r * STRETCH], blocks_of(work.high - work.low, 8) * 8)
        for r in range(count):
            for place in range(source.starts[groups[r]], source.starts[groups[r] + 1]):
                member = source.members[place]
                if rightwards and member + 1 >= work.high:
                    break
                work.objects[work.count], work.owners[work.count] = member, r
                work.count += 1
                if work.count == band:
                    start = max(work.low, member + 1) if rightwards else work.low
                    take_in(kind, source, work, start)
        if work.count:
            take_in(kind, source, work, work.low)
        hand_over(kind, source, work, totals)
        work.low = work.high


cdef inline inlined take_in(int kind, Grouped source, Pass* work, Py_ssize_t start) noexcept nogil:
    """Measure the waiting members, and add them to their groups' totals by member column."""
    cdef double* values[BAND]
    cdef Py_ssize_t r, column, stop = work.high
    cdef const double* masses = source.listed_masses
    cdef double* totals
    cdef const double* row
    cdef double mass
    cdef bint rooted = source.rooted
    for r in range(work.count):
        values[r] = &work.values[r * STRETCH] - work.low
    source.inner.fill(work.objects, work.count, start, stop, values)
    for r in range(work.count):
        totals, row = &work.totals[work.owners[r] * STRETCH] - work.low, values[r]
        mass = source.masses[work.objects[r]]
        for column in range(start, stop):
            totals[column] = joined(
                kind, totals[column], pair_term(kind, rooted, mass, masses[column], row[column])
            )
    work.count = 0


cdef inline inlined hand_over(int kind, Grouped source, Pass* work, double* totals) noexcept nogil:
    """Add each member column's totals to its group's. Interleaved, they move as one vector."""
    cdef const int32_t* columns = source.listed_columns + work.low
    cdef Py_ssize_t place, r, count = work.high - work.low
    cdef double* line
    for place in range(blocks_of(count, 8) * 8):
        for r in range(GROUPS):
            work.values[place * GROUPS + r] = work.totals[r * STRETCH + place]
    for place in range(count):
        line = totals + <Py_ssize_t>columns[place] * GROUPS
        for r in range(GROUPS // LANES):
            v_store(line + r * LANES, v_joined(
                kind, v_load(line + r * LANES), v_load(&work.values[place * GROUPS + r * LANES])
            ))


cdef inline vec v_joined(int kind, vec a, vec b) noexcept nogil:
    return v_min(a, b) if kind == SINGLE else v_max(a, b) if kind == COMPLETE else a + b
