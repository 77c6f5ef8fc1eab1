# A lower bound from each row to each centre (Elkan 2003), for data with little structure.
#
# A bound is stored with the length of its centre's path so far added to it, so it needs no upkeep.
# A pair is screened again only when the centre has travelled far enough to threaten the row.
# Bounds are 16-bit multiples of one unit, and each conversion rounds to the safe side.

from cython cimport floating
from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .screen cimport TILE, Precision, Shortlist, Tile, at_least, at_most, narrow, set_slack
from .simd cimport (
    FLANES, f_all, f_fma, f_load, f_min, f_store, f_sum, fvec, inlined, lowest_bit, prefetch,
)
from .threads cimport blocks_of


cdef enum:
    BAND = 16    # centres whose verdicts on one row fill 16 bits
    BATCH = 32   # pairs scored together
    MOST = 32767

cdef struct Bounds:
    Py_ssize_t rows   # so many leading rows may have bounds
    int16_t* table    # (tiles, k, TILE), each below MOST; NULL until it is wanted
    double* paths     # per centre, in units, up to MOST
    int16_t* credits  # the same, rounded down
    int16_t* debits   # and up
    float unit        # a power of two, on the scale of the screen's distances
    Py_ssize_t age    # 1 in a pass that fills the table, and 0 in one that does without it
    double spent      # the cost of the passes since the filling
    double latest     # and of the last one

cdef struct Pairs:
    float* rows        # (TILE, padded d): y, and then zeros
    uint16_t* threats  # (bands, TILE): a bit for each centre
    uint32_t* cells    # per threat: centre * TILE + row
    float* scores
    float* norms       # Y, and then the new bound


cdef inline Py_ssize_t bounded_rows(Bounds* bounds) noexcept nogil:
    return bounds.rows if bounds.age else 0


cdef inline Py_ssize_t padded(Py_ssize_t d) noexcept nogil:
    return (d + FLANES - 1) // FLANES * FLANES


cdef inline void extend_path(Bounds* bounds, Py_ssize_t j, double step) noexcept nogil:
    bounds.paths[j] = min(bounds.paths[j] + step / bounds.unit * 1.000001, <double>MOST)
    bounds.credits[j] = <int16_t>bounds.paths[j]
    bounds.debits[j] = <int16_t>min(bounds.paths[j] + 1, <double>MOST)


cdef inline void fill_bounds(
    Bounds* bounds, int16_t* table, float* scores, Py_ssize_t k, Tile* tile, Precision* precision
) noexcept nogil:
    """Make a tile's bounds from all its scores, (k, TILE), when the paths start afresh."""
    cdef fvec per_unit = f_all(1 / bounds.unit), lower
    cdef Py_ssize_t v, cell
    for v in range(k * TILE // FLANES):
        cell = v * FLANES
        lower = at_least(f_load(scores + cell), f_load(tile.norms + cell % TILE), precision)
        f_store(scores + cell, f_min(lower * per_unit, f_all(MOST - 1)))
    for cell in range(k * TILE):
        table[cell] = <int16_t><int32_t>scores[cell]


cdef inline float dot(const float* a, const float* b, Py_ssize_t d) noexcept nogil:
    cdef fvec total = f_all(0)
    cdef Py_ssize_t v
    for v in range(padded(d) // FLANES):
        total = f_fma(f_load(a + v * FLANES), f_load(b + v * FLANES), total)
    return f_sum(total)


cdef inline void load_rows(
    const floating* X, Py_ssize_t d, Py_ssize_t count, const double* origin, double gain,
    Pairs* pairs,
) noexcept nogil:
    """Load `count` consecutive rows, repeating the final one."""
    cdef const floating* x
    cdef Py_ssize_t r
    for r in range(TILE):
        x = X + min(r, count - 1) * d
        narrow(x, origin, gain, d, pairs.rows + r * padded(d), x + 8 * d)


cdef inline void find_threats(
    Bounds* bounds, const int16_t* table, Py_ssize_t k, float* limits, uint16_t* threats
) noexcept nogil:
    """Mark the pairs that may lie within each row's limit, which becomes a bound on the others."""
    cdef int16_t reach[TILE]
    cdef int16_t rest[TILE]
    cdef int16_t line[TILE]  # a copy, which the compiler knows to overlap nothing
    cdef uint16_t bits[TILE]
    cdef int16_t lower, near, debit
    cdef Py_ssize_t r, j, band, stop
    for r in range(TILE):
        reach[r] = <int16_t>min(limits[r] / bounds.unit, <float>MOST)
        rest[r] = MOST
    for band in range(blocks_of(k, BAND)):
        for r in range(TILE):
            bits[r] = 0
        stop = min((band + 1) * BAND, k)
        for j in range(band * BAND, stop):
            prefetch(table + (j + 4 * BAND) * TILE)
            memcpy(line, table + j * TILE, sizeof(line))
            debit = bounds.debits[j]
            for r in range(TILE):
                lower = line[r] - debit
                near = -(lower <= reach[r])
                bits[r] = <uint16_t>(bits[r] >> 1 | near & 0x8000)
                lower = (lower | near) & MOST
                rest[r] = min(rest[r], lower)
        for r in range(TILE):
            threats[band * TILE + r] = bits[r] >> (-stop & 15)
    for r in range(TILE):
        limits[r] = rest[r] * bounds.unit if rest[r] < MOST else <float>1e18


cdef inline Py_ssize_t list_threats(Pairs* pairs, Py_ssize_t k) noexcept nogil:
    """Turn the bits into cells, and return how many. A batch of harmless cells follows them."""
    cdef const uint16_t* bits = pairs.threats
    cdef uint32_t* cells = pairs.cells
    cdef uint64_t found
    cdef uint32_t place, at
    cdef Py_ssize_t _, p, count = 0
    for place in range(0, blocks_of(k, BAND) * TILE * BAND, 64):
        found = bits[0] | <uint64_t>bits[1] << 16
        found |= <uint64_t>bits[2] << 32 | <uint64_t>bits[3] << 48
        bits += 4
        while True:
            for _ in range(4):  # whether or not there are four: a branch would be mispredicted
                cells[count] = place + lowest_bit(found | 1ULL << 63)
                count += found != 0
                found &= found - 1
            if found == 0:
                break
    memset(cells + count, 0, BATCH * sizeof(uint32_t))
    for p in range(padded(count)):
        at = cells[p]
        cells[p] = (at // (BAND * TILE) * BAND + at % BAND) * TILE + at // BAND % TILE
    return count


cdef inline inlined add_neighbours(const float* terms, float* out, int length) noexcept nogil:
    cdef int i
    for i in range(length):
        out[i] = terms[2 * i] + terms[2 * i + 1]


cdef inline void score_batch(
    Pairs* pairs, Py_ssize_t first, Py_ssize_t d, Tile* tile, Shortlist* everyone
) noexcept nogil:
    """Each pair's sum fills a vector. Folding them all together takes the fewest shuffles."""
    cdef const float* rows[4]
    cdef const float* directions[4]
    cdef fvec totals[4]
    cdef float lanes[BATCH * 16]
    cdef float halves[BATCH * 8]
    cdef Py_ssize_t v, f, p, quad
    cdef uint32_t cell
    for quad in range(BATCH // 4):
        for p in range(4):
            cell = pairs.cells[first + 4 * quad + p]
            rows[p] = pairs.rows + cell % TILE * padded(d)
            directions[p], totals[p] = everyone.directions + cell // TILE * d, f_all(0)
            pairs.norms[first + 4 * quad + p] = tile.norms[cell % TILE]
            pairs.scores[first + 4 * quad + p] = everyone.norms[cell // TILE]
        for v in range(padded(d) // FLANES):
            f = v * FLANES
            for p in range(4):
                totals[p] = f_fma(f_load(rows[p] + f), f_load(directions[p] + f), totals[p])
        for p in range(4):
            f_store(lanes + (4 * quad + p) * FLANES, totals[p])
    add_neighbours(lanes, halves, BATCH * FLANES // 2)
    add_neighbours(halves, lanes, BATCH * FLANES // 4)
    if FLANES >= 8:
        add_neighbours(lanes, halves, BATCH * FLANES // 8)
    if FLANES == 16:
        add_neighbours(halves, lanes, BATCH)
    for p in range(BATCH):
        pairs.scores[first + p] += halves[p] if FLANES == 8 else lanes[p]


cdef inline Py_ssize_t screen_pairs(
    Bounds* bounds, int16_t* table, const int32_t* owners, Py_ssize_t count, Py_ssize_t d,
    Pairs* pairs, Tile* tile, Shortlist* everyone, Precision* precision,
) noexcept nogil:
    """As `screen`, for loaded rows, with their own part of the table. Count the threats."""
    cdef float limits[TILE]
    cdef const float* row
    cdef float score
    cdef fvec lower, per_unit = f_all(1 / bounds.unit)
    cdef Py_ssize_t r, j, p, at, total
    cdef uint32_t cell
    for r in range(TILE):
        row, j = pairs.rows + r * padded(d), owners[min(r, count - 1)]
        tile.norms[r], tile.winners[r], tile.second[r] = dot(row, row, d), j, 1e37
        tile.best[r] = dot(row, everyone.directions + j * d, d) + everyone.norms[j]
    for r in range(TILE // FLANES):
        at = r * FLANES
        f_store(limits + at, at_most(f_load(tile.best + at), f_load(tile.norms + at), precision))
    find_threats(bounds, table, everyone.count, limits, pairs.threats)
    for r in range(TILE):
        cell = owners[min(r, count - 1)]
        pairs.threats[cell // BAND * TILE + r] &= ~(1 << cell % BAND)
    total = list_threats(pairs, everyone.count)
    for p in range(blocks_of(total, BATCH)):
        score_batch(pairs, p * BATCH, d, tile, everyone)
    for p in range(blocks_of(total, FLANES)):
        at = p * FLANES
        lower = at_least(f_load(pairs.scores + at), f_load(pairs.norms + at), precision)
        f_store(pairs.norms + at, f_min(lower * per_unit, f_all(MOST)))
    for p in range(total):
        cell, score = pairs.cells[p], pairs.scores[p]
        j, r = cell // TILE, cell % TILE
        table[cell] = <int16_t>min(<int32_t>pairs.norms[p] + bounds.credits[j], MOST - 1)
        if score < tile.best[r]:
            tile.winners[r], tile.second[r], tile.best[r] = j, tile.best[r], score
        else:
            tile.second[r] = min(tile.second[r], score)
    set_slack(tile, limits, precision)
    return total
