# Screening: the nearest centres of 32 rows at once in float32, each proved or left in doubt.
#
# Rows and centres are taken from a nearby origin in float64, and only then rounded, to y and e.
# With Y = |y|², the score t = (1 - γ)|e|² - 2 y·e, and D the true squared distance, all rounding
# together is within γ(Y + |e|²) for γ = (d + 8) / 2²³. Since |e|² <= 2Y + 2D,
#
#     t + (1 - γ)Y  <=  D  <=  (t + (1 + 5γ)Y)(1 + 5γ)      while γ <= 1/20.
#
# A row's slack is a lower bound on how much farther than the winner every other centre is.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from .row_gap cimport load_wide
from .simd cimport (
    FLANES, LANES, f_all, f_fma, f_load, f_lt, f_max, f_min, f_most, f_select, f_sqrt, f_store,
    fvec, inlined, prefetch, v_load, v_store_floats,
)


cdef enum:
    PANEL = 16  # rows stored side by side, column by column
    TILE = 32   # two panels: with six centres they fill twelve registers

cdef struct Shortlist:
    Py_ssize_t count
    float* names       # the centres' indices, which float32 holds exactly
    float* directions  # (count, d): -2e
    float* norms       # (1 - γ)|e|²
    float beyond       # no centre left out is nearer to the origin than this

cdef struct Tile:
    float norms[TILE]    # Y
    float best[TILE]     # the two least scores
    float second[TILE]
    float winners[TILE]
    float slack[TILE]    # not positive, or NaN, if the winner is in doubt
    float* panels        # (2, d, PANEL)
    float* spare         # (2, d, PANEL)

cdef struct Precision:
    double gain   # a power of two that keeps squares well inside float32's range
    float gamma
    float floor   # covers underflow; infinite where the bounds above do not hold


cdef inline Precision precision_for(Py_ssize_t d, Py_ssize_t k, double gain) noexcept nogil:
    cdef float gamma = (d + 8) / 8388608.0
    return Precision(gain, gamma, 1e-30 if gamma <= 0.05 and k <= 16777216 else INFINITY)


cdef inline void narrow(
    const floating* x, const double* origin, double gain, Py_ssize_t d, float* out,
    const floating* upcoming,
) noexcept nogil:
    """out = (x - origin) * gain, for d >= LANES. The last vector overlaps the one before it."""
    cdef Py_ssize_t f = 0
    while f < d - LANES:
        prefetch(upcoming + f)
        v_store_floats(out + f, (load_wide(x + f) - v_load(origin + f)) * gain)
        f += LANES
    f = d - LANES
    prefetch(upcoming + f)
    prefetch(upcoming + d - 1)  # rows need not start on a cache line
    v_store_floats(out + f, (load_wide(x + f) - v_load(origin + f)) * gain)


cdef inline void enlist(
    Shortlist* shortlist, Py_ssize_t j, const double* center, const double* origin, double square,
    Py_ssize_t d, Precision* precision,
) noexcept nogil:
    """Add centre j, whose squared distance from the origin is `square`."""
    cdef float* direction = shortlist.directions + shortlist.count * d
    cdef double gain = precision.gain
    cdef Py_ssize_t f
    if d >= LANES:
        narrow(center, origin, -2 * gain, d, direction, center)
    else:
        for f in range(d):
            direction[f] = <float>((center[f] - origin[f]) * (-2 * gain))
    shortlist.names[shortlist.count] = <float>j
    shortlist.norms[shortlist.count] = <float>(square * gain * gain * (1.0 - precision.gamma))
    shortlist.count += 1


cdef inline void interleave(const float* quarters, float* out, Py_ssize_t length) noexcept nogil:
    """Done twice, this transposes 16 rows. Compilers turn it into vector shuffles."""
    cdef Py_ssize_t i
    for i in range(length):
        out[4 * i] = quarters[i]
        out[4 * i + 1] = quarters[length + i]
        out[4 * i + 2] = quarters[2 * length + i]
        out[4 * i + 3] = quarters[3 * length + i]


cdef inline inlined scatter_panel(
    const floating* X, Py_ssize_t d, const int32_t* rows, Py_ssize_t count, Py_ssize_t last,
    const double* origin, double gain, float* panel,
) noexcept nogil:
    cdef Py_ssize_t r, f
    cdef const floating* x
    for r in range(PANEL):
        x = X + rows[min(r, count - 1)] * d
        prefetch(X + rows[min(r + TILE, last)] * d)
        for f in range(d):
            panel[f * PANEL + r] = <float>((x[f] - origin[f]) * gain)


cdef inline void load_panel(
    const floating* X, Py_ssize_t d, const int32_t* rows, Py_ssize_t count, Py_ssize_t last,
    const double* origin, double gain, float* panel, float* spare,
) noexcept nogil:
    """Load `count` rows, repeating the final one. rows[last] is the last that is worth fetching."""
    cdef Py_ssize_t r, ahead = TILE if d <= 32 else 8
    if d == 2:
        scatter_panel(X, 2, rows, count, last, origin, gain, panel)
    elif d == 3:
        scatter_panel(X, 3, rows, count, last, origin, gain, panel)
    elif d == 4:
        scatter_panel(X, 4, rows, count, last, origin, gain, panel)
    elif d < 8:
        scatter_panel(X, d, rows, count, last, origin, gain, panel)
    else:
        for r in range(PANEL):
            narrow(
                X + rows[min(r, count - 1)] * d, origin, gain, d, panel + r * d,
                X + rows[min(r + ahead, last)] * d,
            )
        interleave(panel, spare, 4 * d)
        interleave(spare, panel, 4 * d)


cdef inline float measure_tile(Tile* tile, Py_ssize_t d) noexcept nogil:
    """Set the tile's norms, and return the greatest."""
    cdef fvec y, z, first, second, most = f_all(0)
    cdef Py_ssize_t v, f
    for v in range(PANEL // FLANES):
        first = second = f_all(0)
        for f in range(d):
            y = f_load(tile.panels + f * PANEL + v * FLANES)
            z = f_load(tile.panels + (d + f) * PANEL + v * FLANES)
            first, second = f_fma(y, y, first), f_fma(z, z, second)
        f_store(tile.norms + v * FLANES, first)
        f_store(tile.norms + PANEL + v * FLANES, second)
        most = f_max(most, f_max(first, second))
    return f_most(most)


cdef inline inlined score(
    Tile* tile, Py_ssize_t lane, Py_ssize_t d, Shortlist* shortlist, Py_ssize_t start, int count,
    float* kept,
) noexcept nogil:
    """Try `count` centres on one vector of each panel."""
    cdef const float* directions = shortlist.directions + start * d
    cdef const float* lanes = tile.panels + lane
    cdef fvec scores[2][6]
    cdef fvec y, z, e, best, second, winner
    cdef Py_ssize_t f, at
    cdef int c, p
    for c in range(count):
        scores[0][c] = scores[1][c] = f_all(shortlist.norms[start + c])
    for f in range(d):
        y, z = f_load(lanes + f * PANEL), f_load(lanes + (d + f) * PANEL)
        for c in range(count):
            e = f_all(directions[c * d + f])
            scores[0][c], scores[1][c] = f_fma(y, e, scores[0][c]), f_fma(z, e, scores[1][c])
    for p in range(2):
        at = p * PANEL + lane
        best, second = f_load(tile.best + at), f_load(tile.second + at)
        winner = f_load(tile.winners + at)
        for c in range(count):
            e = scores[p][c]
            if kept:
                f_store(kept + (start + c) * TILE + at, e)
            winner = f_select(f_lt(e, best), f_all(shortlist.names[start + c]), winner)
            second, best = f_min(second, f_max(e, best)), f_min(e, best)
        f_store(tile.best + at, best)
        f_store(tile.second + at, second)
        f_store(tile.winners + at, winner)


cdef inline inlined score_all(
    Tile* tile, Py_ssize_t d, Shortlist* shortlist, float* kept
) noexcept nogil:
    cdef Py_ssize_t v, start, count = shortlist.count
    for v in range(PANEL // FLANES):
        start = 0
        while start + 6 <= count:
            score(tile, v * FLANES, d, shortlist, start, 6, kept)
            start += 6
        if start + 4 <= count:
            score(tile, v * FLANES, d, shortlist, start, 4, kept)
            start += 4
        if start + 2 <= count:
            score(tile, v * FLANES, d, shortlist, start, 2, kept)
            start += 2
        if start < count:
            score(tile, v * FLANES, d, shortlist, start, 1, kept)


cdef inline void find_winners(
    Tile* tile, Py_ssize_t d, Shortlist* shortlist, float* kept
) noexcept nogil:
    """Unless `kept` is NULL, it gets every score, centre by centre."""
    cdef Py_ssize_t r
    for r in range(TILE):
        tile.best[r], tile.second[r], tile.winners[r] = 1e37, 1e37, 0
    if d == 2 and not kept:
        score_all(tile, 2, shortlist, NULL)
    else:
        score_all(tile, d, shortlist, kept)


cdef inline fvec at_least(fvec scores, fvec norms, Precision* precision) noexcept nogil:
    """Bound the distances that have these scores.

    The extra γ, at least 18 roundings, pays for the arithmetic of the bounds themselves.
    """
    cdef fvec under = f_all(1 - 2 * precision.gamma)
    return f_sqrt(f_max(f_all(0), (scores + norms * under) * under - f_all(precision.floor)))


cdef inline fvec at_most(fvec scores, fvec norms, Precision* precision) noexcept nogil:
    cdef fvec over = f_all(1 + 6 * precision.gamma)
    return f_sqrt(f_max(f_all(0), scores + norms * over) * over + f_all(precision.floor))


cdef inline void set_slack(Tile* tile, const float* others, Precision* precision) noexcept nogil:
    """From the two least scores, and each row's lower bound on the centres that have none."""
    cdef fvec norms, lower
    cdef Py_ssize_t at, v
    for v in range(TILE // FLANES):
        at = v * FLANES
        norms = f_load(tile.norms + at)
        lower = f_min(at_least(f_load(tile.second + at), norms, precision), f_load(others + at))
        f_store(tile.slack + at, lower - at_most(f_load(tile.best + at), norms, precision))


cdef inline void screen(
    Tile* tile, Py_ssize_t d, Shortlist* shortlist, Precision* precision, float* kept
) noexcept nogil:
    """Set the winners and slack of a loaded and measured tile."""
    cdef fvec beyond = f_all(shortlist.beyond * (1 - 2 * precision.gamma))
    cdef float others[TILE]
    cdef Py_ssize_t at, v
    find_winners(tile, d, shortlist, kept)
    for v in range(TILE // FLANES):
        at = v * FLANES
        f_store(others + at, beyond - at_most(f_all(0), f_load(tile.norms + at), precision))
    set_slack(tile, others, precision)
