# Label one piece of an Assignment's queued rows: shortlist, screen, and settle the doubts exactly.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memset

from .assignment cimport Assignment
from .observations cimport Observations, row_of
from .pair_bounds cimport Bounds, Pairs, fill_bounds, load_rows, screen_pairs
from .screen cimport (
    PANEL, TILE, Precision, Shortlist, Tile, enlist, find_winners, load_panel, measure_tile, screen,
)
from .simd cimport (
    FLANES, LANES, f_all, f_bits, f_load, f_lt, lowest_bit, v_all, v_bits, v_le, v_least, v_load,
    v_lt, v_min, v_select, vec, vmask,
)
from .threads cimport blocks_of


cdef enum:
    MAX_PIECE = 2048
    HUBS = 24       # centres that stand in for the labels that a single pass lacks
    EXACT_COST = 5  # of an exact distance, in screened ones

cdef struct Outcome:
    Py_ssize_t moved
    Py_ssize_t threats
    double cost  # in centres screened
    bint out_of_range

cdef struct Shared:
    Shortlist everyone
    Shortlist hubs  # none, unless there is one pass and many centres
    Py_ssize_t hub_centers[HUBS]
    Precision precision
    Bounds bounds

cdef struct Workspace:
    Tile tile
    Pairs pairs
    Shortlist neighbours
    double* spacing  # squared distances from one centre to all
    double* squares
    double* row
    int32_t* rows
    Py_ssize_t rest  # pieces to go before the hubs are tried again
    char padding[64]

cdef struct Piece:
    Py_ssize_t base    # the first row of its stretch
    int32_t* rows      # relative to base
    int32_t* former    # NULL if moves are not recorded
    Py_ssize_t count
    Outcome outcome


cdef inline void widen(
    Assignment state, Workspace* work, const double* origin, double covered, double wanted
) noexcept nogil:
    """Enlist the centres whose squared spacing is above `covered` and at most `wanted`."""
    cdef Precision* precision = &(<Shared*>state.shared).precision
    cdef vec spacing, beyond = v_all(INFINITY)
    cdef vmask within
    cdef unsigned found
    cdef Py_ssize_t v, j, d = state.data.d
    for v in range(state.book.width // LANES):
        spacing = v_load(work.spacing + v * LANES)
        within = v_le(spacing, v_all(min(wanted, 1e308)))
        beyond = v_min(beyond, v_select(within, beyond, spacing))
        found = v_bits(within & v_lt(v_all(covered), spacing))
        while found:
            j = v * LANES + lowest_bit(found)
            found &= found - 1
            enlist(
                &work.neighbours, j, state.book.rows + j * d, origin, work.spacing[j], d, precision
            )
    work.neighbours.beyond = <float>min(sqrt(v_least(beyond)) * precision.gain, 1e18)


cdef inline void load_tile(
    Observations data, Tile* tile, Piece* piece, Py_ssize_t start, Py_ssize_t count,
    const double* origin, double gain,
) noexcept nogil:
    cdef Py_ssize_t p, first, d = data.d
    for p in range(blocks_of(count, PANEL)):
        first = start + p * PANEL
        if data.doubles:
            load_panel(
                data.doubles + piece.base * d, d, piece.rows + first, count - p * PANEL,
                piece.count - 1 - first, origin, gain, tile.panels + p * PANEL * d, tile.spare,
            )
        else:
            load_panel(
                data.floats + piece.base * d, d, piece.rows + first, count - p * PANEL,
                piece.count - 1 - first, origin, gain, tile.panels + p * PANEL * d, tile.spare,
            )
    if count <= PANEL:
        memset(tile.panels + PANEL * d, 0, PANEL * d * sizeof(float))


cdef inline void settle(
    Assignment state, Workspace* work, Piece* piece, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    """Label a screened tile's rows. Those that move are listed over rows already done."""
    cdef int32_t* owners = state.owners + piece.base
    cdef int32_t* rows = piece.rows
    cdef int32_t* former = piece.former
    cdef float* slack
    cdef int32_t labels[TILE]
    cdef int32_t row, before
    cdef Py_ssize_t r, moved = piece.outcome.moved
    cdef unsigned long long doubtful = (1ULL << TILE) - 1
    for r in range(TILE // FLANES):
        doubtful ^= f_bits(f_lt(f_all(0), f_load(work.tile.slack + r * FLANES))) << (r * FLANES)
    doubtful &= (1ULL << count) - 1
    for r in range(TILE):
        labels[r] = <int32_t>work.tile.winners[r]
    while doubtful:
        r = lowest_bit(doubtful)
        doubtful &= doubtful - 1
        labels[r] = <int32_t>state.book.nearest(
            row_of(state.data, piece.base + rows[start + r], work.row), work.squares
        )
        piece.outcome.cost += EXACT_COST * state.book.width
        piece.outcome.out_of_range |= not work.squares[labels[r]] < 1e250
    if former == NULL:
        for r in range(count):
            owners[rows[start + r]] = labels[r]
        return
    slack = state.slack + piece.base
    for r in range(count):
        row = rows[start + r]
        before, owners[row], slack[row] = owners[row], labels[r], work.tile.slack[r]
        rows[moved], former[moved] = row, before
        moved += before != labels[r]
    piece.outcome.moved = moved


cdef inline void examine(
    Assignment state, Workspace* work, Piece* piece, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t cluster,
) noexcept nogil:
    """Label a run of queued rows that are all in one cluster, or in any if `cluster` is -1."""
    cdef Shared* shared = <Shared*>state.shared
    cdef Shortlist* shortlist = &shared.everyone
    cdef const double* origin = state.origin
    cdef Py_ssize_t count, d = state.data.d
    cdef double radius, covered = -1, gain = shared.precision.gain
    if cluster >= 0:
        origin, shortlist = state.book.rows + cluster * d, &work.neighbours
        state.book.measure(origin, work.spacing)
        shortlist.count = 0
    while start < stop:
        count = min(<Py_ssize_t>TILE, stop - start)
        load_tile(state.data, &work.tile, piece, start, count, origin, gain)
        radius = measure_tile(&work.tile, d) / gain / gain  # squared, like `covered`
        if cluster >= 0 and 4.5 * radius > covered:
            # Four would do. More leaves the rows some slack, and suits the next tiles too.
            widen(state, work, origin, covered, 5.5 * radius)
            covered = 5.5 * radius
        screen(&work.tile, d, shortlist, &shared.precision, NULL)
        settle(state, work, piece, start, count)
        piece.outcome.cost += count * shortlist.count
        start += count


cdef inline void examine_by_bounds(Assignment state, Workspace* work, Piece* piece) noexcept nogil:
    """Label a piece's consecutive rows with the help of their bounds, or while making them."""
    cdef Shared* shared = <Shared*>state.shared
    cdef Precision* precision = &shared.precision
    cdef Py_ssize_t count, start = 0, i = piece.base + piece.rows[0], d = state.data.d
    cdef Py_ssize_t k = state.book.k
    cdef double gain = precision.gain
    cdef int16_t* table
    while start < piece.count:
        count, table = min(<Py_ssize_t>TILE, piece.count - start), shared.bounds.table + i * k
        if shared.bounds.age == 1:
            load_tile(state.data, &work.tile, piece, start, count, state.origin, gain)
            measure_tile(&work.tile, d)
            screen(&work.tile, d, &shared.everyone, precision, work.pairs.scores)
            fill_bounds(&shared.bounds, table, work.pairs.scores, k, &work.tile, precision)
        else:
            if state.data.doubles:
                load_rows(state.data.doubles + i * d, d, count, state.origin, gain, &work.pairs)
            else:
                load_rows(state.data.floats + i * d, d, count, state.origin, gain, &work.pairs)
            piece.outcome.threats += screen_pairs(
                &shared.bounds, table, state.owners + i, count, d, &work.pairs, &work.tile,
                &shared.everyone, precision,
            )
        settle(state, work, piece, start, count)
        start, i = start + count, i + count


cdef inline void examine_by_hubs(Assignment state, Workspace* work, Piece* piece) noexcept nogil:
    """Label a piece's consecutive rows, grouped by the hub that seems nearest to each."""
    cdef Shared* shared = <Shared*>state.shared
    cdef uint8_t hubs[MAX_PIECE]
    cdef Py_ssize_t ends[HUBS]
    cdef Py_ssize_t r, hub, count, start = 0, d = state.data.d, first = piece.rows[0]
    memset(ends, 0, sizeof(ends))
    while start < piece.count:
        count = min(<Py_ssize_t>TILE, piece.count - start)
        load_tile(state.data, &work.tile, piece, start, count, state.origin, shared.precision.gain)
        find_winners(&work.tile, d, &shared.hubs, NULL)
        for r in range(count):
            hubs[start + r] = <uint8_t>work.tile.winners[r]
            ends[hubs[start + r]] += 1
        start += count
    start = 0
    for hub in range(HUBS):
        ends[hub], start = start, start + ends[hub]
    for r in range(piece.count):
        piece.rows[ends[hubs[r]]] = <int32_t>(first + r)
        ends[hubs[r]] += 1
    start = 0
    for hub in range(HUBS):
        if ends[hub] > start:
            examine(state, work, piece, start, ends[hub], shared.hub_centers[hub])
        start = ends[hub]
    if piece.outcome.cost > 0.5 * piece.count * state.book.k:
        work.rest = 32
