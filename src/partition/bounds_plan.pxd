# When an Assignment uses the bounds of pairs, and when it makes them afresh.
# Neither choice changes a label. Costs are per row, in centres screened by the tile.

from libc.math cimport frexp, ldexp, sqrt
from libc.stdint cimport int16_t, uint16_t, uint32_t
from libc.string cimport memset

from .arena cimport Arena
from .assignment cimport Assignment
from .codebook cimport squared_gap
from .examination cimport Outcome, Shared, Workspace
from .observations cimport row_of
from .pair_bounds cimport BATCH, MOST, Bounds, Pairs, extend_path, padded
from .screen cimport PANEL, TILE
from .threads cimport blocks_of


cdef enum:
    PROBES = 16  # rows from which the cost of a pass is foretold
    MAX_PAIRS = 128_000_000


cdef inline void limit_bounds(Assignment state) noexcept nogil:
    """Allow them to the whole pieces that fit, unless the probes alone would be a burden."""
    cdef Bounds* bounds = &(<Shared*>state.shared).bounds
    memset(bounds, 0, sizeof(Bounds))
    bounds.rows = min(state.data.n, MAX_PAIRS // (state.book.k * state.piece) * state.piece)
    if bounds.rows < 128 * PROBES or state.data.d < PANEL:
        bounds.rows = 0


cdef inline int allocate_bounds(Assignment state) except -1:
    cdef Bounds* bounds = &(<Shared*>state.shared).bounds
    cdef Arena arena = state.arena
    cdef Py_ssize_t thread, k = state.book.k, room = TILE * k + BATCH
    cdef Py_ssize_t cells = TILE * padded(state.book.d)
    cdef Pairs* pairs
    for thread in range(state.team.size):
        pairs = &(<Workspace*>state.workspaces)[thread].pairs
        pairs.rows = <float*>memset(arena.floats(cells), 0, cells * sizeof(float))
        pairs.threats = <uint16_t*>arena.take(2 * TILE * k)
        pairs.cells = <uint32_t*>arena.floats(room)
        pairs.scores, pairs.norms = arena.floats(room), arena.floats(room)
    bounds.paths = arena.doubles(k)
    bounds.credits, bounds.debits = <int16_t*>arena.take(2 * k), <int16_t*>arena.take(2 * k)
    bounds.table = <int16_t*>arena.take(2 * blocks_of(bounds.rows, TILE) * TILE * k)
    return 0


cdef inline double bounded_cost(Assignment state, double threats) noexcept nogil:
    """The row's bounds are read, and then its threats are met one at a time."""
    return 2.5 * threats + (250 * threats + 8.0 * state.book.k + 1000) / (state.book.d + 4)


cdef inline double suitable_unit(Assignment state) noexcept nogil:
    """The bounds should reach four times as far as any probe lies from its centre."""
    cdef Py_ssize_t probe, i, d = state.book.d
    cdef const double* row
    cdef double square = 0
    cdef int exponent
    for probe in range(PROBES):
        i = probe * ((<Shared*>state.shared).bounds.rows // PROBES)
        row = row_of(state.data, i, (<Workspace*>state.workspaces).row)
        square = max(square, squared_gap(row, state.book.rows + state.owners[i] * d, d))
    frexp(4 * sqrt(square) * (<Shared*>state.shared).precision.gain / MOST + 1e-12, &exponent)
    return ldexp(1, exponent)


cdef inline bint favours_bounds(Assignment state) noexcept nogil:
    """Foretell both routes' costs from how fast the drift uses up the probes' margins."""
    cdef Shared* shared = <Shared*>state.shared
    cdef double* squares = (<Workspace*>state.workspaces).squares
    cdef double* row = (<Workspace*>state.workspaces).row
    cdef double otherwise = min(state.local_cost, state.global_cost), gain = shared.precision.gain
    cdef double nearest, margin, slack, blur, threats = 0, queued = 0
    cdef Py_ssize_t probe, j, own
    if bounded_cost(state, 0) > otherwise:
        return False
    blur = 2 * suitable_unit(state) / gain
    for probe in range(PROBES):
        own = state.book.nearest(
            row_of(state.data, probe * (shared.bounds.rows // PROBES), row), squares
        )
        nearest, slack = sqrt(squares[own]), 1e150
        for j in range(state.book.k):
            if j != own:
                margin = sqrt(squares[j]) - nearest
                slack, margin = min(slack, margin), margin - blur
                # Fresh bounds meet about half of the threats that worn ones would.
                threats += 1 if margin <= 0 else 0.45 * min(1.0, state.drift[j] / margin)
        queued += state.decay[own] / max(state.decay[own], slack * gain)
    # A change of route has a cost, so the present one is favoured.
    return bounded_cost(state, threats / PROBES) < (
        (1.25 if shared.bounds.age else 0.9) * otherwise * queued / PROBES
    )


cdef inline int plan_bounds(Assignment state) except -1 nogil:
    """Before a pass, and while `drift` still holds the centres' steps."""
    cdef Shared* shared = <Shared*>state.shared
    cdef Bounds* bounds = &shared.bounds
    cdef Py_ssize_t j
    if not (bounds.rows and favours_bounds(state)):
        bounds.age = 0
    elif bounds.age == 0 or bounds.age > 1 and bounds.latest > bounds.spent / bounds.age:
        # A pass that costs more than the mean since the last filling calls for another.
        if bounds.table == NULL:
            with gil:
                allocate_bounds(state)
        bounds.age, bounds.spent, bounds.unit = 1, 0, <float>suitable_unit(state)
        memset(bounds.paths, 0, state.book.k * sizeof(double))
    else:
        bounds.age += 1
        for j in range(state.book.k):
            extend_path(bounds, j, state.drift[j] * shared.precision.gain)
    return 0


cdef inline void review_bounds(Assignment state) noexcept nogil:
    """After a pass with bounds."""
    cdef Bounds* bounds = &(<Shared*>state.shared).bounds
    cdef Py_ssize_t index
    cdef double threats = 0, doubts = 0
    for index in range(blocks_of(bounds.rows, state.piece)):
        threats += (<Outcome*>state.outcomes)[index].threats
        doubts += (<Outcome*>state.outcomes)[index].cost
    bounds.latest = (
        1.2 * state.book.k if bounds.age == 1 else bounded_cost(state, threats / bounds.rows)
    )
    bounds.spent += bounds.latest
    if doubts > 0.5 * bounds.rows * state.book.k:  # one origin is too coarse for these data
        bounds.rows = 0
