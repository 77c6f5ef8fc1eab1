"""Distances between rows of coordinates, a register tile at a time.

Columns are packed into panels of PANEL points, feature by feature, so that one vector holds the
same feature of several points.
"""

from libc.string cimport memcpy, memset

from . cimport formulas as f
from .arena cimport Arena
from .formulas cimport Formula, accumulate, finish_binary, finish_intraclass, finish_sum
from .gaps cimport distance_with_gaps
from .simd cimport LANES, inlined, prefetch, v_all, v_fma, v_load, v_max, v_store, vec
from .source cimport MAX_FILL_ROWS, Source
from .threads cimport Team, blocks_of


cdef extern from *:
    """
    #define VECTORS 4
    #define PANEL (VECTORS * LANES)
    #define TILE_ROWS (LANES == 8 ? 4 : 2)
    """
    enum:
        VECTORS    # across a panel
        PANEL      # points in a panel
        TILE_ROWS  # TILE_ROWS * VECTORS sums take half of the vector registers

cdef enum:
    CHUNK_DOUBLES = 3072   # 24 kB of panels stay in the first-level cache for all rows
    CACHE_DOUBLES = 65536  # half of a second-level cache
    PACK_AHEAD = 512       # doubles between the rows being packed and those prefetched
    PACK_DOUBLES = 32768   # 256 kB of panels are packed at a time by cross_distances
    EXPAND_FROM = 24       # features; with fewer, the subtractions cost less than another pass
    MOST_CANCELLED = 64    # a squared norm over a squared distance: the digits that expanding loses

# Each term's code and its rough nanoseconds per feature and vector.
TERMS = {
    "squared": (f.SQUARED, 0.3), "absolute": (f.ABSOLUTE, 0.3), "largest": (f.LARGEST, 0.3),
    "power": (f.POWER, 6), "unequal": (f.UNEQUAL, 0.3), "canberra": (f.CANBERRA, 1.5),
    "bray-curtis": (f.BRAY_CURTIS, 0.6), "divergence": (f.DIVERGENCE, 10),
    "product": (f.PRODUCT, 0.3), "bits": (f.BITS, 1.5), "capped": (f.CAPPED, 0.4),
    "clark": (f.CLARK, 1.5),
}
FINISHES = {
    "sum": f.SUM, "root": f.ROOT, "cosine": f.COSINE, "mean": f.MEAN, "ratio": f.RATIO,
    "power-root": f.POWER_ROOT, "half-root": f.HALF_ROOT, "mismatch": f.MISMATCH,
    "jaccard": f.JACCARD, "dice": f.DICE, "rogers-tanimoto": f.ROGERS_TANIMOTO,
    "russell-rao": f.RUSSELL_RAO, "sokal-sneath": f.SOKAL_SNEATH, "yule": f.YULE,
    "correlation": f.CORRELATION, "one-way": f.ONE_WAY, "two-way": f.TWO_WAY, "hamann": f.HAMANN,
    "ochiai": f.OCHIAI, "phi": f.PHI,
}


cdef class Kernel:
    """A term and a finish, with their parameters, for rows of `stride` doubles."""

    cdef Formula formula
    cdef const double[::1] weights
    cdef double cost

    def __init__(
        self, str term, str finish, Py_ssize_t stride, weights, double power, double total,
        double gain, bint gaps,
    ):
        self.formula.term, self.cost = TERMS[term]
        self.formula.finish, self.formula.one = FINISHES[finish], 1
        self.formula.stride, self.formula.n_features, self.formula.gaps = stride, stride, gaps
        if self.formula.finish >= f.ONE_WAY and not gaps:
            self.formula.n_features -= 1 if self.formula.finish >= f.MISMATCH else 2
        self.formula.power, self.formula.total, self.formula.gain = power, total, gain
        self.cost = (3 + (self.cost + 3 * gaps) * stride) / LANES
        if weights is not None and len(weights):
            self.weights = weights
            self.formula.weights = &self.weights[0]


cdef inline void clear_panel(double* panels, Py_ssize_t stride, Py_ssize_t column) noexcept nogil:
    """A panel is computed whole, and stray bits in its unused part could slow that down."""
    memset(panels + column // PANEL * PANEL * stride, 0, PANEL * stride * sizeof(double))


cdef void pack(
    const double* points, Py_ssize_t stride, const Py_ssize_t* objects, Py_ssize_t count,
    double* panels,
) noexcept nogil:
    """Pack the listed rows (the first `count`, if NULL). The last one pads its vector."""
    cdef Py_ssize_t group, lane, feature, row
    cdef const double* rows[LANES]
    cdef double* out
    for group in range(blocks_of(count, LANES)):
        for lane in range(LANES):
            row = min(group * LANES + lane, count - 1)
            rows[lane] = points + stride * (row if objects == NULL else objects[row])
        out = panels + group // VECTORS * PANEL * stride + group % VECTORS * LANES
        for feature in range(stride):
            if objects == NULL:
                prefetch(rows[0] + feature * LANES + PACK_AHEAD)
            for lane in range(LANES):
                out[feature * PANEL + lane] = rows[lane][feature]


cdef inline inlined sweep(
    int term, bint weighted, int height, const Formula* formula, const double** points,
    const double* panel, vec* first, vec* second,
) noexcept nogil:
    cdef Py_ssize_t feature
    cdef int r, v
    cdef double weight = 1
    cdef vec gap, one = v_all(formula.one)
    for v in range(height * VECTORS):
        first[v] = v_all(0)
    for feature in range(formula.n_features):
        if weighted:
            weight = formula.weights[feature]
        for r in range(height):
            for v in range(VECTORS):
                if term == f.SQUARED and not weighted and height > 1 and LANES > 2 and v & 1:
                    # The same bits, by way of the multipliers: some processors' adders are apart.
                    gap = v_all(points[r][feature]) - v_load(panel + feature * PANEL + v * LANES)
                    first[r * VECTORS + v] = v_fma(gap * gap, one, first[r * VECTORS + v])
                    continue
                accumulate(
                    term, weighted, v_all(points[r][feature]),
                    v_load(panel + feature * PANEL + v * LANES), weight, formula.power,
                    &first[r * VECTORS + v], &second[r * VECTORS + v],
                )


cdef inline inlined tile(
    int term, bint weighted, int height, const Formula* formula, const double** points,
    const double* panel, vec* sums, vec* extras,
) noexcept nogil:
    """The sums of `height` points against one panel, kept in registers until the end."""
    cdef vec first[TILE_ROWS * VECTORS]
    cdef vec second[TILE_ROWS * VECTORS]
    cdef int v
    for v in range(height * VECTORS):
        second[v] = v_all(0)
    if term == f.POWER:  # dividing by the largest gap keeps any power in range
        sweep(f.LARGEST, False, height, formula, points, panel, first, second)
        for v in range(height * VECTORS):
            second[v] = v_all(1) / v_max(first[v], v_all(1e-307))
    sweep(term, weighted, height, formula, points, panel, first, second)
    for v in range(height * VECTORS):
        sums[v] = first[v]
        if term == f.POWER or term == f.BRAY_CURTIS:
            extras[v] = second[v]


cdef inline inlined tiles(
    int term, bint tall, const Formula* formula, const double** points, Py_ssize_t count,
    const double* panel, vec* sums, vec* extras,
) noexcept nogil:
    """Only the cheap terms are `tall`: the rest gain nothing from sharing loads between rows."""
    cdef Py_ssize_t r = 0
    if tall and count == TILE_ROWS:
        if formula.weights == NULL:
            tile(term, False, TILE_ROWS, formula, points, panel, sums, extras)
        else:
            tile(term, True, TILE_ROWS, formula, points, panel, sums, extras)
        return
    for r in range(count):
        if formula.weights == NULL:
            tile(term, False, 1, formula, points + r, panel, sums + r * VECTORS,
                 extras + r * VECTORS)
        else:
            tile(term, True, 1, formula, points + r, panel, sums + r * VECTORS,
                 extras + r * VECTORS)


cdef void sum_terms(
    const Formula* formula, const double** points, Py_ssize_t count, const double* panel,
    vec* sums, vec* extras,
) noexcept nogil:
    """Choose the term outside the feature loop: each branch is its own compiled loop."""
    if formula.gaps:
        return
    if formula.term == f.SQUARED:
        tiles(f.SQUARED, True, formula, points, count, panel, sums, extras)
    elif formula.term == f.ABSOLUTE:
        tiles(f.ABSOLUTE, True, formula, points, count, panel, sums, extras)
    elif formula.term == f.LARGEST:
        tiles(f.LARGEST, True, formula, points, count, panel, sums, extras)
    elif formula.term == f.UNEQUAL:
        tiles(f.UNEQUAL, True, formula, points, count, panel, sums, extras)
    elif formula.term == f.PRODUCT:
        tiles(f.PRODUCT, True, formula, points, count, panel, sums, extras)
    elif formula.term == f.CAPPED:
        tiles(f.CAPPED, False, formula, points, count, panel, sums, extras)
    elif formula.term == f.CLARK:
        tiles(f.CLARK, False, formula, points, count, panel, sums, extras)
    elif formula.term == f.POWER:
        tiles(f.POWER, False, formula, points, count, panel, sums, extras)
    elif formula.term == f.CANBERRA:
        tiles(f.CANBERRA, False, formula, points, count, panel, sums, extras)
    elif formula.term == f.BRAY_CURTIS:
        tiles(f.BRAY_CURTIS, False, formula, points, count, panel, sums, extras)
    elif formula.term == f.DIVERGENCE:
        tiles(f.DIVERGENCE, False, formula, points, count, panel, sums, extras)
    else:
        tiles(f.BITS, False, formula, points, count, panel, sums, extras)


cdef inline inlined finish_panel(
    const Formula* formula, const double* point, const double* panel, const vec* sums,
    const vec* extras, double* out,
) noexcept nogil:
    cdef int v, finish = formula.finish
    cdef Py_ssize_t last = formula.n_features
    cdef double gain = formula.gain
    if formula.gaps:
        for v in range(VECTORS):
            v_store(
                out + v * LANES, distance_with_gaps(formula, point, panel + v * LANES, PANEL) * gain
            )
    elif finish == f.ROOT:
        for v in range(VECTORS):
            v_store(out + v * LANES, finish_sum(f.ROOT, formula, sums[v], sums[v]) * gain)
    elif finish < f.ONE_WAY:
        for v in range(VECTORS):
            v_store(out + v * LANES, finish_sum(finish, formula, sums[v], extras[v]) * gain)
    elif finish < f.MISMATCH:
        for v in range(VECTORS):
            v_store(out + v * LANES, gain * finish_intraclass(
                finish, sums[v], v_load(panel + last * PANEL + v * LANES) - point[last],
                v_load(panel + (last + 1) * PANEL + v * LANES) + point[last + 1], last,
            ))
    else:
        for v in range(VECTORS):
            v_store(out + v * LANES, gain * finish_binary(
                finish, sums[v], v_all(point[last]), v_load(panel + last * PANEL + v * LANES),
                v_all(formula.total),
            ))


cdef inline void prefetch_panel(double* row) noexcept nogil:
    """So many rows are too many streams for the processor to foresee."""
    cdef int line
    for line in range(PANEL // 8):
        prefetch(row + 8 * line)


cdef inline inlined euclidean_panels(
    int height, const Formula* formula, const double** points, const double* panels,
    Py_ssize_t column, Py_ssize_t stop, Py_ssize_t ahead, double** rows,
) noexcept nogil:
    """Whole panels, in a loop short enough that one's roots overlap the next one's sums."""
    cdef vec sums[TILE_ROWS * VECTORS]
    cdef double gain = formula.gain
    cdef const double* panel
    cdef int r, v
    while column < stop:
        panel = panels + column * formula.stride
        tile(f.SQUARED, False, height, formula, points, panel, sums, sums)
        for r in range(height):
            if ahead:
                prefetch_panel(rows[r] + column + ahead)
            for v in range(r * VECTORS, (r + 1) * VECTORS):
                if formula.finish == f.ROOT:
                    sums[v] = finish_sum(f.ROOT, formula, sums[v], sums[v])
                v_store(rows[r] + column + v % VECTORS * LANES, sums[v] * gain)
        column += PANEL


cdef void fill_rows(
    const Formula* formula, const double** points, Py_ssize_t count, const double* panels,
    Py_ssize_t start, Py_ssize_t stop, double** rows, const double* norms,
    const double* column_norms,
) noexcept nogil:
    """rows[r][c] = d(points[r], packed column c), for start <= c < stop.

    Unless `column_norms` is NULL, the squared norms turn sums of products into sums of squares.
    """
    cdef vec sums[TILE_ROWS * VECTORS]
    cdef vec extras[TILE_ROWS * VECTORS]
    cdef double edge[PANEL]
    cdef Py_ssize_t chunk = max(1, CHUNK_DOUBLES // (PANEL * max(formula.stride, 1))) * PANEL
    cdef Py_ssize_t chunk_start = start // PANEL * PANEL
    cdef Py_ssize_t top, height, column, r, v, low, high, ahead
    cdef const double* panel
    cdef bint euclidean = formula.term == f.SQUARED and formula.finish in (f.SUM, f.ROOT) and (
        formula.weights == NULL and not formula.gaps
    )
    while chunk_start < stop:
        top = 0
        while top < count:
            height = min(<Py_ssize_t>TILE_ROWS, count - top)
            column = chunk_start
            while column < min(chunk_start + chunk, stop):
                ahead = chunk if column + chunk < stop else 0
                high = min(chunk_start + chunk, stop & -PANEL)
                if euclidean and start <= column < high:
                    if height == TILE_ROWS:
                        euclidean_panels(
                            TILE_ROWS, formula, points + top, panels, column, high, ahead,
                            rows + top,
                        )
                    for r in range(top, top + height % TILE_ROWS):
                        euclidean_panels(1, formula, points + r, panels, column, high, 0, rows + r)
                    column = high
                    continue
                panel = panels + column * formula.stride
                sum_terms(formula, points + top, height, panel, sums, extras)
                low, high = max(column, start), min(column + PANEL, stop)
                for r in range(height):
                    if ahead:
                        prefetch_panel(rows[top + r] + column + ahead)
                    for v in range(0 if column_norms == NULL else VECTORS):
                        sums[r * VECTORS + v] = (
                            v_load(column_norms + column + v * LANES) + norms[top + r]
                        ) - 2.0 * sums[r * VECTORS + v]
                    finish_panel(
                        formula, points[top + r], panel, sums + r * VECTORS, extras + r * VECTORS,
                        rows[top + r] + column if high - low == PANEL else &edge[0],
                    )
                    if high - low < PANEL:
                        memcpy(rows[top + r] + low, &edge[low - column], (high - low) * 8)
                column += PANEL
            top += height
        chunk_start += chunk


cdef class Points(Source):
    """Dissimilarities computed from prepared rows, as they are asked for."""

    cdef Kernel kernel
    cdef const double[:, ::1] points
    cdef double* panels
    cdef Formula formula
    cdef double* norms  # once hastened, |x|² by object
    cdef double* column_norms

    def __init__(self, Kernel kernel, const double[:, ::1] points):
        # Rows made together share a pass over the panels, which pays once those leave the cache.
        cdef Py_ssize_t size = points.shape[0] * points.shape[1]
        cdef Py_ssize_t batch = 1 if size < CACHE_DOUBLES else 4
        Source.__init__(self, points.shape[0], kernel.cost, batch)
        self.kernel, self.formula, self.points = kernel, kernel.formula, points
        self.panels = self.arena.doubles(blocks_of(self.n, PANEL) * PANEL * points.shape[1])
        with nogil:
            clear_panel(self.panels, points.shape[1], self.n - 1)
            self.select(self.columns, self.n)

    def hasten(self, const double[::1] floors):
        """Expand |x - y|² as |x|² + |y|² - 2 x·y, a third less work, if little can cancel."""
        cdef Formula* formula = &self.formula
        cdef Py_ssize_t item
        if (
            formula.term != f.SQUARED or formula.finish not in (f.SUM, f.ROOT) or formula.gaps
            or formula.weights != NULL or formula.gain != 1 or formula.stride < EXPAND_FROM
        ):
            return False
        cdef double* norms = self.arena.doubles(2 * self.n + PANEL)
        for item in range(self.n):
            norms[item] = squared_norm(&self.points[item, 0], formula.stride)
            if norms[item] > MOST_CANCELLED * floors[item] ** (1 + (formula.finish == f.ROOT)):
                return False
        formula.term, self.norms, self.column_norms = f.PRODUCT, norms, norms + self.n
        for item in range(self.n + PANEL):
            self.column_norms[item] = norms[self.columns[item]] if item < self.width else 0
        return True

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column
        Source.select(self, objects, count)
        for column in range(0 if self.norms == NULL else count):
            self.column_norms[column] = self.norms[objects[column]]
        if count and self.points.shape[1]:
            pack(&self.points[0, 0], self.points.shape[1], objects, count, self.panels)

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef const double* points[MAX_FILL_ROWS]
        cdef double norms[MAX_FILL_ROWS]
        cdef Py_ssize_t r
        for r in range(count):
            points[r] = &self.points[objects[r], 0]
            norms[r] = 0 if self.norms == NULL else self.norms[objects[r]]
        if start < stop:
            fill_rows(
                &self.formula, points, count, self.panels, start, stop, rows, norms,
                self.column_norms,
            )


cdef inline double squared_norm(const double* point, Py_ssize_t d) noexcept nogil:
    """Summed as a product is, so that a point is at 0 from itself."""
    cdef Py_ssize_t feature
    cdef double total = 0
    for feature in range(d):
        total += point[feature] * point[feature]
    return total


cdef struct CrossJob:
    const Formula* formula
    const double* rows
    const double* columns
    Py_ssize_t n_rows, n_columns
    Py_ssize_t band, span  # rows and columns in one task
    bint transposed        # the output has one row per packed column
    double* out
    double* scratch
    Py_ssize_t scratch_size


cdef void cross_block(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef CrossJob* job = <CrossJob*>context
    cdef Py_ssize_t stride = job.formula.stride, across = blocks_of(job.n_columns, job.span)
    cdef Py_ssize_t top = task // across * job.band, left = task % across * job.span
    cdef Py_ssize_t bottom = min(top + job.band, job.n_rows)
    cdef Py_ssize_t r, c, count, width = min(job.span, job.n_columns - left)
    cdef double* panels = job.scratch + thread * job.scratch_size
    cdef const double* points[MAX_FILL_ROWS]
    cdef double* rows[MAX_FILL_ROWS]
    clear_panel(panels, stride, width - 1)
    pack(job.columns + left * stride, stride, NULL, width, panels)
    while top < bottom:
        count = min(<Py_ssize_t>MAX_FILL_ROWS, bottom - top)
        for r in range(count):
            points[r] = job.rows + (top + r) * stride
            if job.transposed:
                rows[r] = panels + (stride + r) * job.span
            else:
                rows[r] = job.out + (top + r) * job.n_columns + left
        fill_rows(job.formula, points, count, panels, 0, width, rows, NULL, NULL)
        if job.transposed:
            for c in range(width):
                for r in range(count):
                    job.out[(left + c) * job.n_rows + top + r] = rows[r][c]
        top += count


def cross_distances(
    Kernel kernel,
    const double[:, ::1] A,  # (a, stride), a >= 1
    const double[:, ::1] B,  # (b, stride), b >= 1
    double[:, ::1] out,      # (a, b)
    Py_ssize_t workers,
):
    """Every distance from a row of A to a row of B. Neither is copied whole."""
    cdef CrossJob job
    cdef Py_ssize_t stride = A.shape[1]
    # A few columns would leave most lanes empty, so the long side is packed instead.
    job.transposed = B.shape[0] < min(A.shape[0], <Py_ssize_t>(PANEL - LANES))
    if job.transposed:
        A, B = B, A
    job.formula, job.rows, job.columns, job.out = &kernel.formula, &A[0, 0], &B[0, 0], &out[0, 0]
    job.n_rows, job.n_columns = A.shape[0], B.shape[0]
    job.span = CHUNK_DOUBLES if job.n_rows <= TILE_ROWS else PACK_DOUBLES
    job.span //= stride + job.transposed * MAX_FILL_ROWS
    job.span = blocks_of(max(1, min(job.span, job.n_columns)), PANEL) * PANEL
    job.band = 8 * MAX_FILL_ROWS  # packing then costs a few percent
    job.scratch_size = job.span * (stride + job.transposed * MAX_FILL_ROWS)
    cdef Team team = Team(workers, (kernel.cost * job.n_rows + 0.5 * stride) * job.n_columns)
    cdef Arena arena = Arena()
    job.scratch = arena.doubles(team.size * job.scratch_size)
    with nogil:
        team.each(
            cross_block, &job, blocks_of(job.n_rows, job.band) * blocks_of(job.n_columns, job.span)
        )
