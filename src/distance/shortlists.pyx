"""Each object's nearest few, from one sweep of the upper triangle along its rows."""

cimport cython
from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int32_t, uint64_t

from .arena cimport Arena
from .simd cimport (
    LANES, lowest_bit, v_all, v_below, v_count, v_le, v_load, v_lt, v_max, v_min, v_most, v_select,
    v_store, vec,
)
from .source cimport Source
from .threads cimport Team, blocks_of

import numpy as np

cdef enum:
    TILE = 512  # two blocks' lists fit the second-level cache, and a tile's row is a page
    BAND = 8    # rows made at once
    WORD = 64   # columns whose comparisons share a word; blocks start at multiples of this
    SAMPLE_BANDS = 32
    RANK = 4    # of the sample's distances, the one that an object's reach starts from


@cython.final
cdef class Shortlists:
    """Blocks of objects meet as in a round robin, so that no two threads share a list.

    The order of the meetings, and so each list, depends on n alone. n > ROOM.
    """

    def __init__(self, Source source, Py_ssize_t workers):
        cdef Py_ssize_t item, n = source.n
        self.source, self.arena = source, Arena()
        self.team = Team(workers, source.cost * n * n / 2)
        self.n_blocks = 4 * blocks_of(n, 4 * TILE)  # so that each round has an even number of tiles
        self.lists = <Shortlist*>self.arena.take(n * sizeof(Shortlist))
        self.counts, self.reach = self.arena.indices(n), self.arena.doubles(n + WORD)
        self.scratch = self.arena.doubles(self.team.size * (BAND + RANK) * TILE)
        for item in range(n + WORD):
            self.reach[item] = INFINITY
        for item in range(n):
            self.counts[item] = 0
        with nogil:
            source.select_all()
            source.descend(True)
            self.team.lead(sweep, <void*>self)
            source.descend(False)

    def floors(self):
        """For each object, a value that none of its own is below."""
        cdef Py_ssize_t item, entry
        cdef double[::1] least = np.empty(self.source.n)
        for item in range(self.source.n):
            least[item] = self.reach[item]
            for entry in range(self.counts[item]):
                least[item] = min(least[item], self.lists[item].distances[entry])
        return least.base


cdef int sweep(void* context) except -1 nogil:
    cdef Py_ssize_t round, n_blocks = (<Shortlists>context).n_blocks
    (<Shortlists>context).team.each(guess_reach, context, n_blocks)
    # A block meets itself first: in sorted rows, that leaves the others little to offer.
    (<Shortlists>context).team.each(sweep_block, context, n_blocks)
    for round in range(n_blocks - 1):
        (<Shortlists>context).round = round
        (<Shortlists>context).team.each(sweep_meeting, context, n_blocks // 2)
    return 0


cdef void guess_reach(void* context, Py_ssize_t block, int thread) noexcept nogil:
    """Any reach is right. One that is near the final reach spares most offers."""
    cdef Py_ssize_t left = block_start(<Shortlists>context, block)
    cdef Py_ssize_t width = block_start(<Shortlists>context, block + 1) - left
    cdef Py_ssize_t band, r, rank, column, n = (<Shortlists>context).source.n
    cdef double* scratch = (<Shortlists>context).scratch + thread * (BAND + RANK) * TILE
    cdef double* least = scratch + BAND * TILE
    cdef double* rows[BAND]
    cdef Py_ssize_t objects[BAND]
    cdef vec value, kept
    if n < ROOM * SAMPLE_BANDS * BAND // RANK:  # the lists would come out short
        return
    for column in range((BAND + RANK) * TILE):
        scratch[column] = INFINITY
    for band in range(SAMPLE_BANDS):
        for r in range(BAND):
            objects[r], rows[r] = band * n // SAMPLE_BANDS + r, &scratch[r * TILE] - left
        (<Shortlists>context).source.fill(objects, BAND, left, left + width, rows)
        column = 0
        while column < width:
            for r in range(BAND):
                value = v_load(&scratch[r * TILE + column])
                for rank in range(RANK):
                    kept = v_load(&least[rank * TILE + column])
                    v_store(&least[rank * TILE + column], v_min(value, kept))
                    value = v_max(value, kept)
            column += LANES
    for column in range(width):
        (<Shortlists>context).reach[left + column] = nextafter(
            least[(RANK - 1) * TILE + column], INFINITY
        )


cdef void sweep_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    sweep_tile(<Shortlists>context, block, block, thread)


cdef void sweep_meeting(void* context, Py_ssize_t table, int thread) noexcept nogil:
    cdef Py_ssize_t last = (<Shortlists>context).n_blocks - 1, round = (<Shortlists>context).round
    cdef Py_ssize_t a = (round + table) % last, b = (round - table + last) % last if table else last
    sweep_tile(<Shortlists>context, min(a, b), max(a, b), thread)


cdef inline Py_ssize_t block_start(Shortlists self, Py_ssize_t block) noexcept nogil:
    return min(block * blocks_of(self.source.n, WORD) // self.n_blocks * WORD, self.source.n)


cdef void sweep_tile(
    Shortlists self, Py_ssize_t down, Py_ssize_t across, int thread
) noexcept nogil:
    cdef Py_ssize_t top = block_start(self, down), bottom = block_start(self, down + 1)
    cdef Py_ssize_t left = block_start(self, across), right = block_start(self, across + 1)
    # A stored row arrives from memory while the one before is scanned.
    cdef Py_ssize_t r, column, count, first, band = 1 if self.source.is_stored else BAND
    cdef double* scratch = self.scratch + thread * (BAND + RANK) * TILE
    cdef double* rows[BAND]
    cdef Py_ssize_t objects[BAND]
    for r in range(BAND * TILE):
        scratch[r] = INFINITY
    while top < bottom:
        count, first = min(band, bottom - top), max(left, top // WORD * WORD)
        for r in range(count):
            objects[r], rows[r] = top + r, &scratch[r * TILE] - left
        self.source.fill(objects, count, max(left, top + count), right, rows)
        for r in range(count):
            if down == across:
                for column in range(first, top + r + 1):
                    rows[r][column] = INFINITY
                self.source.fill(&objects[r], 1, top + r + 1, top + count, &rows[r])
            scan(self, top + r, rows[r], first, right)
        top += count


cdef void cut_down(Shortlist* entries, Py_ssize_t* count, double* reach) noexcept nogil:
    """Keep the nearer half of a full list; of equals, the earliest."""
    cdef vec values, below, middle = v_all(-INFINITY)
    cdef Py_ssize_t place, v, kept = 0, spare = ROOM // 2
    cdef double limit, value
    for v in range(ROOM // LANES):
        values, below = v_load(&entries.distances[v * LANES]), v_all(0)
        for place in range(ROOM):
            below = below + v_count(v_lt(v_all(entries.distances[place]), values))
        middle = v_max(middle, v_select(v_le(below, v_all(ROOM // 2)), values, middle))
    reach[0] = limit = v_most(middle)
    for place in range(ROOM):
        spare -= entries.distances[place] < limit
    for place in range(ROOM):
        value = entries.distances[place]
        entries.distances[kept], entries.items[kept] = value, entries.items[place]
        spare -= value == limit
        kept += (value < limit) | ((value == limit) & (spare >= 0))
    count[0] = kept


cdef inline void offer(
    Shortlists self, Py_ssize_t item, Py_ssize_t other, double value
) noexcept nogil:
    cdef Shortlist* entries = &self.lists[item]
    cdef Py_ssize_t count = self.counts[item]
    entries.distances[count], entries.items[count] = value, <int32_t>other
    self.counts[item] = count = count + (value < self.reach[item])
    if count == ROOM:
        cut_down(entries, &self.counts[item], &self.reach[item])


cdef inline void scan(
    Shortlists self, Py_ssize_t item, const double* row, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Offer each pair to both its objects."""
    cdef uint64_t for_item, for_others
    cdef Py_ssize_t v, other
    cdef vec values, reach
    while start < stop:
        for_item = for_others = 0
        reach = v_all(self.reach[item])
        for v in range(WORD // LANES):
            values = v_load(row + start + v * LANES)
            for_item |= <uint64_t>v_below(values, reach) << v * LANES
            for_others |= <uint64_t>v_below(values, v_load(self.reach + start + v * LANES)) << (
                v * LANES
            )
        while for_item:
            other, for_item = start + lowest_bit(for_item), for_item & (for_item - 1)
            offer(self, item, other, row[other])
        while for_others:
            other, for_others = start + lowest_bit(for_others), for_others & (for_others - 1)
            offer(self, other, item, row[other])
        start += WORD
