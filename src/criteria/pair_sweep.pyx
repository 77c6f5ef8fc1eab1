"""Sums and extremes of dissimilarities for several partitions, from one sweep with no matrix.

Rows are taken in runs of one atom, and a table holds each row's sum to each atom. A tile of
dissimilarities serves its rows and its columns at once, so each is computed only once. Tiles go
in rounds that share no block, which fixes the order of every sum. Where the whole table would be
too large it covers a band of rows at a time, and pairs that span two bands are computed twice.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from .arena cimport Arena
from .simd cimport (
    LANES, v_all, v_load, v_lt, v_max, v_min, v_ramp, v_select, v_store, v_sum, vec,
)
from .source cimport Source
from .threads cimport Team, blocks_of

cdef enum:
    BLOCK = 256  # rows, and columns, of a tile
    STRIP = 16   # rows of a tile that exist at once: 32 kB, for the first-level cache
    STEP = 64    # rows in each step of the staircase that covers half of a diagonal tile
    PITCH = BLOCK + 8  # a masked load may pass the end of a row by a vector

cdef struct Sweep:
    void* source
    void* team
    Py_ssize_t n, n_atoms, m
    const Py_ssize_t* order     # (n,) the row at each position
    const Py_ssize_t* run_at    # (n,) the run at each position
    const Py_ssize_t* starts    # (runs + 1,)
    const Py_ssize_t* atom_of   # (runs,)
    const Py_ssize_t* clusters  # (m, atoms)
    const Py_ssize_t* grouped   # (m, atoms) each partition's atoms, in order of cluster
    const double* sizes         # by cluster
    const double* links         # between the clusters of each partition, or NULL
    const Py_ssize_t* link_rows  # by cluster: g and f have the link links[link_rows[g] + f]
    Py_ssize_t band_blocks, first, last  # the band is blocks first to last - 1
    Py_ssize_t turn
    double* table     # (band_blocks, atoms, BLOCK)
    double* strips    # (threads, STRIP, PITCH)
    double* squares   # (blocks,)
    double* extremes  # (threads, m, 2), or NULL
    double* own       # (m, n)
    double* nearest   # (m, n)
    double* totals    # (n,)
    double* linked    # (blocks, m)


cdef inline double* sums_of(Sweep* s, Py_ssize_t block, Py_ssize_t atom) noexcept nogil:
    return s.table + ((block - s.first) * s.n_atoms + atom) * BLOCK


cdef void add_rows(
    Sweep* s, const double* strip, Py_ssize_t top, Py_ssize_t height, Py_ssize_t left,
    Py_ssize_t right,
) noexcept nogil:
    """Add each row's sum over each run of columns to the table."""
    cdef Py_ssize_t run, r, c, start, stop
    cdef const double* row
    cdef double* sums
    cdef vec total
    for run in range(s.run_at[left], s.run_at[right - 1] + 1):
        start, stop = max(s.starts[run], left) - left, min(s.starts[run + 1], right) - left
        sums = sums_of(s, top // BLOCK, s.atom_of[run]) + top % BLOCK
        if stop - start < LANES:
            for c in range(start, stop):
                for r in range(height):
                    sums[r] += strip[r * PITCH + c]
            continue
        for r in range(height):
            row, total, c = strip + r * PITCH, v_all(0), start
            while c + LANES < stop:
                total = total + v_load(row + c)
                c += LANES
            total = total + v_select(v_lt(v_ramp(), v_all(stop - c)), v_load(row + c), v_all(0))
            sums[r] += v_sum(total)


cdef double add_columns(
    const double* strip, Py_ssize_t height, Py_ssize_t width, double* sums
) noexcept nogil:
    """Add the columns' sums to `sums`, and return the sum of squares. Padding must be 0."""
    cdef Py_ssize_t r, v
    cdef vec value, total, partial, squares = v_all(0)
    for v in range(blocks_of(width, LANES)):
        total, partial = v_all(0), v_all(0)
        for r in range(height):
            value = v_load(strip + r * PITCH + v * LANES)
            total = total + value
            partial = partial + value * value
        squares = squares + partial
        v_store(sums + v * LANES, v_load(sums + v * LANES) + total)
    return v_sum(squares)


cdef void note_extremes(
    Sweep* s, const double* strip, Py_ssize_t height, Py_ssize_t row_atom, Py_ssize_t left,
    Py_ssize_t right, double* extremes,
) noexcept nogil:
    """Update each partition's least dissimilarity between clusters and greatest within one."""
    cdef double lows[BLOCK]
    cdef double highs[BLOCK]
    cdef Py_ssize_t r, v, c, run, atom, p
    cdef vec value, low, high
    cdef double least, most
    for v in range(blocks_of(right - left, LANES)):
        low, high = v_all(INFINITY), v_all(0)
        for r in range(height):
            value = v_load(strip + r * PITCH + v * LANES)
            low, high = v_min(low, value), v_max(high, value)
        v_store(&lows[v * LANES], low)
        v_store(&highs[v * LANES], high)
    for run in range(s.run_at[left], s.run_at[right - 1] + 1):
        least, most, atom = INFINITY, 0, s.atom_of[run]
        for c in range(max(s.starts[run], left) - left, min(s.starts[run + 1], right) - left):
            least, most = min(least, lows[c]), max(most, highs[c])
        for p in range(s.m):
            if s.clusters[p * s.n_atoms + atom] == s.clusters[p * s.n_atoms + row_atom]:
                extremes[2 * p + 1] = max(extremes[2 * p + 1], most)
            else:
                extremes[2 * p] = min(extremes[2 * p], least)


cdef void sweep_part(
    Sweep* s, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t left, Py_ssize_t right, bint mirrored,
    int thread,
) noexcept nogil:
    """Some rows and columns of one tile. If `mirrored`, they serve the columns' sums too."""
    cdef Py_ssize_t row_block = top // BLOCK, width = right - left, height, r, start, stop
    cdef Py_ssize_t run, atom
    cdef bint diagonal = top == left
    cdef double* strip = s.strips + thread * STRIP * PITCH
    cdef double* rows[STRIP]
    cdef double unwanted[BLOCK]
    cdef double squares = 0
    memset(unwanted, 0, sizeof(unwanted))
    for r in range(STRIP):
        rows[r] = strip + r * PITCH - left
        memset(strip + r * PITCH + width, 0, 8 * sizeof(double))
    while top < bottom:
        height = min(<Py_ssize_t>STRIP, bottom - top)
        (<Source>s.source).fill(s.order + top, height, left, right, rows)
        if diagonal:
            for r in range(height):
                rows[r][top + r] = 0
        add_rows(s, strip, top, height, left, right)
        for run in range(s.run_at[top], s.run_at[top + height - 1] + 1):
            atom, start = s.atom_of[run], max(s.starts[run], top) - top
            stop = min(s.starts[run + 1], top + height) - top
            squares += add_columns(
                strip + start * PITCH, stop - start, width,
                sums_of(s, left // BLOCK, atom) + left % BLOCK if mirrored else &unwanted[0],
            )
            if s.extremes != NULL:
                note_extremes(
                    s, strip + start * PITCH, stop - start, atom, left, right,
                    s.extremes + thread * 2 * s.m,
                )
        top += height
    s.squares[row_block] += squares if mirrored else squares / 2


cdef void sweep_tile(
    Sweep* s, Py_ssize_t row_block, Py_ssize_t column_block, int thread
) noexcept nogil:
    cdef Py_ssize_t left = column_block * BLOCK, right = min(left + BLOCK, s.n)
    cdef Py_ssize_t top = row_block * BLOCK, bottom = min(top + BLOCK, s.n)
    if row_block != column_block:
        sweep_part(s, top, bottom, left, right, s.first <= column_block < s.last, thread)
        return
    while top < right:
        bottom = min(top + STEP, right)
        sweep_part(s, top, bottom, top, bottom, False, thread)
        if bottom < right:
            sweep_part(s, top, bottom, bottom, right, True, thread)
        top = bottom


cdef void sweep_inside(void* context, Py_ssize_t task, int thread) noexcept nogil:
    """In each turn, the band's blocks meet in the pairs whose numbers have that sum."""
    cdef Sweep* s = <Sweep*>context
    cdef Py_ssize_t count = s.last - s.first
    cdef Py_ssize_t one = (s.turn // 2 + count - task) % count
    cdef Py_ssize_t other = (s.turn + count - one) % count
    sweep_tile(s, s.first + min(one, other), s.first + max(one, other), thread)


cdef void sweep_outside(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Sweep* s = <Sweep*>context
    sweep_tile(s, s.first + task, s.turn, thread)


cdef void finish_block(void* context, Py_ssize_t task, int thread) noexcept nogil:
    """Put each partition's clusters together from atoms, for one block of rows."""
    cdef Sweep* s = <Sweep*>context
    cdef Py_ssize_t block = s.first + task, top = block * BLOCK
    cdef Py_ssize_t height = min(<Py_ssize_t>BLOCK, s.n - top), p, r, place, cluster
    cdef double total[BLOCK]
    cdef double own[BLOCK]
    cdef double nearest[BLOCK]
    cdef Py_ssize_t home[BLOCK]
    cdef const Py_ssize_t* clusters
    cdef const Py_ssize_t* grouped
    cdef const double* sums
    cdef double size
    for p in range(s.m):
        clusters, grouped, place = s.clusters + p * s.n_atoms, s.grouped + p * s.n_atoms, 0
        for r in range(height):
            home[r] = clusters[s.atom_of[s.run_at[top + r]]]
            own[r], nearest[r] = 0, INFINITY
        while place < s.n_atoms:
            cluster = clusters[grouped[place]]
            size = s.sizes[cluster]
            memset(total, 0, sizeof(total))
            while place < s.n_atoms and clusters[grouped[place]] == cluster:
                sums = sums_of(s, block, grouped[place])
                for r in range(height):
                    total[r] += sums[r]
                place += 1
            for r in range(height):
                own[r] += total[r] if home[r] == cluster else 0.0
                nearest[r] = min(nearest[r], total[r] / size + (
                    INFINITY if home[r] == cluster else 0.0
                ))
            if s.links != NULL:
                for r in range(height):
                    s.linked[block * s.m + p] += total[r] * s.links[s.link_rows[home[r]] + cluster]
        for r in range(height):
            s.own[p * s.n + s.order[top + r]] = own[r]
            s.nearest[p * s.n + s.order[top + r]] = nearest[r]
    memset(total, 0, sizeof(total))
    for place in range(s.n_atoms):
        sums = sums_of(s, block, place)
        for r in range(height):
            total[r] += sums[r]
    for r in range(height):
        s.totals[s.order[top + r]] = total[r]


cdef int sweep_bands(void* context) except -1 nogil:
    cdef Sweep* s = <Sweep*>context
    cdef Py_ssize_t n_blocks = blocks_of(s.n, BLOCK), band, count, turn
    for band in range(blocks_of(n_blocks, s.band_blocks)):
        s.first = band * s.band_blocks
        s.last = min(s.first + s.band_blocks, n_blocks)
        count = s.last - s.first
        memset(s.table, 0, count * s.n_atoms * BLOCK * sizeof(double))
        for turn in range(count):
            s.turn = turn
            (<Team>s.team).each(sweep_inside, s, (count + 2 - turn % 2) // 2)
            (<Team>s.team).check_interrupt()
        for turn in range(n_blocks):
            if not s.first <= turn < s.last:
                s.turn = turn
                (<Team>s.team).each(sweep_outside, s, count)
                (<Team>s.team).check_interrupt()
        (<Team>s.team).each(finish_block, s, count)
    return 0


def sweep_pairs(
    Source source,                      # non-negative
    const Py_ssize_t[::1] order,        # (n,) the rows, in runs of one atom
    const Py_ssize_t[::1] starts,       # (runs + 1,)
    const Py_ssize_t[::1] atom_of,      # (runs,)
    const Py_ssize_t[:, ::1] clusters,  # (m, atoms) each atom's cluster
    const Py_ssize_t[:, ::1] grouped,   # (m, atoms) argsort of `clusters`
    const double[::1] sizes,            # by cluster
    const double[::1] links,            # see Sweep; or None
    const Py_ssize_t[::1] link_rows,
    Py_ssize_t table_bytes,
    double[:, ::1] own,                 # (m, n) out: each row's sum to its own cluster
    double[:, ::1] nearest,             # (m, n) out: its least mean to another cluster
    double[::1] totals,                 # (n,) out: its sum to all rows
    double[:, ::1] extremes,            # (m, 2) out, or None: least between, greatest within
    Py_ssize_t workers,
):
    """Fill the outputs. Returns two sums over all pairs: of the squared dissimilarity, and in each
    partition of the dissimilarity times the link between the pair's clusters.
    """
    cdef Sweep s
    cdef Py_ssize_t n = source.n, n_blocks = blocks_of(n, BLOCK), i, run, p
    cdef Team team = Team(workers, (source.cost + 0.2) * n * n / 2 if n_blocks > 2 else 0)
    cdef Arena arena = Arena()
    cdef Py_ssize_t* run_at = arena.indices(n)
    cdef double squares = 0
    s.source, s.team = <void*>source, <void*>team
    s.n, s.m, s.n_atoms = n, clusters.shape[0], clusters.shape[1]
    s.order, s.run_at, s.starts, s.atom_of = &order[0], run_at, &starts[0], &atom_of[0]
    s.clusters, s.grouped, s.sizes = &clusters[0, 0], &grouped[0, 0], &sizes[0]
    s.own, s.nearest, s.totals = &own[0, 0], &nearest[0, 0], &totals[0]
    s.band_blocks = max(1, min(n_blocks, table_bytes // (s.n_atoms * BLOCK * 8)))
    s.table = arena.doubles(s.band_blocks * s.n_atoms * BLOCK)
    s.strips = arena.doubles(team.size * STRIP * PITCH)
    s.squares = arena.doubles(n_blocks)
    linked = np.zeros((n_blocks, s.m))
    cdef double[:, ::1] linked_view = linked
    s.linked, s.links, s.extremes = &linked_view[0, 0], NULL, NULL
    if links is not None:
        s.links, s.link_rows = &links[0], &link_rows[0]
    if extremes is not None:
        s.extremes = arena.doubles(team.size * 2 * s.m)
        for i in range(team.size * s.m):
            s.extremes[2 * i], s.extremes[2 * i + 1] = INFINITY, 0
    with nogil:
        memset(s.squares, 0, n_blocks * sizeof(double))
        for run in range(atom_of.shape[0]):
            for i in range(starts[run], starts[run + 1]):
                run_at[i] = run
        source.select(s.order, n)
        team.lead(sweep_bands, &s)
    if extremes is not None:
        for p in range(s.m):
            extremes[p, 0], extremes[p, 1] = INFINITY, 0
            for i in range(team.size):
                extremes[p, 0] = min(extremes[p, 0], s.extremes[2 * (i * s.m + p)])
                extremes[p, 1] = max(extremes[p, 1], s.extremes[2 * (i * s.m + p) + 1])
    for i in range(n_blocks):
        squares += s.squares[i]
    return squares, linked.sum(axis=0) / 2
