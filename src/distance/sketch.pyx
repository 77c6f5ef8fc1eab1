"""Lower bounds on Euclidean distances, from 16-bit products: several times as quick as the values.

Each point is rounded to whole multiples q of its own step s, with |q| about 2^15. That moves it by
at most e = s sqrt(d) / 2, and for any margin m in (0, 1),

    |x - x'|² >= (1 - m) |s q - s' q'|² - 2 (e² + e'²) / m = 2 (1 - m) (t + t' - s s' q·q'),

which defines each point's term t. So the bounds are tight unless the points are far nearer to each
other than to the origin. q·q' is exact and nothing is fused, so all processors give the same bits.
"""

cimport cython
from libc.math cimport NAN, sqrt
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memset

from .simd cimport (
    FLANES, LANES, f_all, f_from_ints, f_load, f_max, f_sqrt, f_store, fmask, fvec, i_all,
    i_dot_pairs, i_from_bits, inlined, v_load_floats, v_store,
)
from .source cimport MAX_FILL_ROWS, Source
from .threads cimport blocks_of


cdef extern from *:
    """
    #define TILE_ROWS (FLANES == 16 ? 4 : 2)
    """
    enum:
        TILE_ROWS  # TILE_ROWS * VECTORS sums take half of the vector registers

cdef enum:
    VECTORS = 4    # across a panel
    STRETCH = 128  # columns of a fill at a time

cdef double MARGIN = 1.0 / 1024
cdef double LEAST_STEP = 1e-18  # products of steps are then normal float32 numbers
cdef double ROUNDER = 6755399441055744  # 1.5 * 2^52: adding it leaves no fraction


@cython.final
cdef class Sketch(Source):
    """Bounds on `gain` times the distance between rows of X, or its square unless `root`.

    No coordinate is farther than `largest` from `origin`. Select its columns before any fill.
    """

    def __init__(
        self, const double[:, ::1] X, const double[::1] origin, double largest, bint root,
        double gain,
    ):
        cdef Py_ssize_t item, n = X.shape[0], d = X.shape[1]
        Source.__init__(self, n, (4 + 0.08 * d) / FLANES, 4)
        self.d, self.stride, self.root, self.origin = d, blocks_of(d, 2) + 2, root, origin
        self.points = <Word*>self.arena.floats(n * self.stride)
        self.panels = <Word*>self.arena.floats(blocks_of(n, PANEL) * PANEL * self.stride)
        # The last factor covers the rounding of a bound, and of what it is compared with.
        self.shrink, self.unit = 1 / largest, 2 * (1 - MARGIN) * largest * largest * (1 - 1e-5)
        self.gain = gain * (sqrt(self.unit) if root else self.unit)
        with nogil:
            for item in range(n):
                self.encode(item, &X[item, 0], NULL)

    cdef void encode(self, Py_ssize_t item, const double* high, const double* low) noexcept nogil:
        """Round a point that lies among the first ones. It is `high`, plus `low` unless NULL."""
        cdef Word* point = self.points + item * self.stride
        cdef int16_t* codes = <int16_t*>point
        cdef const double* origin = &self.origin[0]
        cdef Py_ssize_t feature, d = self.d
        cdef double x, factor = self.shrink, norm = 0
        cdef int32_t squares = 0
        for feature in range(d):
            x = (high[feature] - origin[feature] + (0 if low == NULL else low[feature])) * factor
            norm += x * x
        cdef double step = <float>max(sqrt(norm) * (1.0 / 32766), LEAST_STEP)
        factor /= step
        codes[d] = 0
        for feature in range(d):
            x = (high[feature] - origin[feature] + (0 if low == NULL else low[feature])) * factor
            codes[feature] = <int16_t><int32_t>(x + ROUNDER - ROUNDER)
            squares += codes[feature] * codes[feature]
        point[self.stride - 2].value = <float>step
        point[self.stride - 1].value = <float>(step * step * (0.5 * squares - slack(d)))

    cdef void place(self, Py_ssize_t item, Py_ssize_t column) noexcept nogil:
        """Make one column the item's."""
        cdef Py_ssize_t word, stride = self.stride
        cdef const Word* point = self.points + item * stride
        cdef Word* lane = lane_of(self, column)
        self.columns[column] = item
        for word in range(stride):
            lane[word * PANEL] = point[word]

    cdef void drop_last(self) noexcept nogil:
        self.width -= 1
        lane_of(self, self.width)[(self.stride - 1) * PANEL].value = NAN

    cdef double ceiling(self, Py_ssize_t a, Py_ssize_t b, double bound) noexcept nogil:
        """The most that the value can be, whose bound between two items is `bound`."""
        cdef double step_a = self.points[(a + 1) * self.stride - 2].value
        cdef double step_b = self.points[(b + 1) * self.stride - 2].value
        return (1 + 3 * MARGIN) * (bound + 3 * slack(self.d) * (step_a**2 + step_b**2))

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column
        self.width = blocks_of(count, PANEL) * PANEL
        if count:
            memset(lane_of(self, self.width - PANEL), 0, PANEL * self.stride * sizeof(Word))
        for column in range(count):
            self.place(objects[column], column)
        while self.width > count:
            self.drop_last()

    cdef void bound(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        float* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        """Set out[r * out_stride + c - start] for whole panels of columns c; one begins at `start`.

        These bounds are on squared distances over `unit`, and may be negative. Past the last
        column they are NaN.
        """
        cdef Py_ssize_t top = 0
        while top + TILE_ROWS <= count:
            bound_rows(self, TILE_ROWS, objects + top, start, stop, out, out_stride)
            top, out = top + TILE_ROWS, out + TILE_ROWS * out_stride
        if TILE_ROWS > 2 and top + 2 <= count:
            bound_rows(self, 2, objects + top, start, stop, out, out_stride)
            top, out = top + 2, out + 2 * out_stride
        if top < count:
            bound_rows(self, 1, objects + top, start, stop, out, out_stride)

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef float bounds[MAX_FILL_ROWS * STRETCH]
        cdef float* row
        cdef double* out
        cdef fvec value
        cdef double gain = self.gain
        cdef Py_ssize_t r, column, right, left = start & -PANEL
        while left < stop and start < stop:
            right = min(left + STRETCH, stop)
            self.bound(objects, count, left, right, bounds, STRETCH)
            for r in range(count):
                row = &bounds[r * STRETCH]
                for column in range(blocks_of(right - left, FLANES)):
                    value = f_max(f_load(row + column * FLANES), f_all(0))
                    f_store(row + column * FLANES, f_sqrt(value) if self.root else value)
            for r in range(count):
                row, out, column = &bounds[r * STRETCH] - left, rows[r], max(start, left)
                while column + LANES <= right:
                    v_store(out + column, v_load_floats(row + column) * gain)
                    column += LANES
                for column in range(column, right):
                    out[column] = row[column] * gain
            left = right


cdef inline double slack(Py_ssize_t d) noexcept nogil:
    """In squared steps. Two more features cover float32's rounding of the terms and the product."""
    return 0.26 * (d + 2) / MARGIN


cdef inline Word* lane_of(Sketch self, Py_ssize_t column) noexcept nogil:
    return self.panels + (column & -PANEL) * self.stride + (column & PANEL - 1)


cdef inline inlined bound_rows(
    Sketch self, int height, const Py_ssize_t* objects, Py_ssize_t start, Py_ssize_t stop,
    float* out, Py_ssize_t out_stride,
) noexcept nogil:
    cdef Py_ssize_t word, n_pairs = self.stride - 2
    cdef const float* panel = &self.panels[start * self.stride].value
    cdef const Word* points[TILE_ROWS]
    cdef fmask sums[TILE_ROWS * VECTORS]
    cdef fvec value
    cdef int r, v
    for r in range(height):
        points[r] = self.points + objects[r] * self.stride
    while start < stop:
        for v in range(height * VECTORS):
            sums[v] = i_all(0)
        for word in range(n_pairs):
            for r in range(height):
                for v in range(VECTORS):
                    sums[r * VECTORS + v] = sums[r * VECTORS + v] + i_dot_pairs(
                        i_all(points[r][word].pair), i_from_bits(f_load(panel + v * FLANES))
                    )
            panel += PANEL
        for r in range(height):
            for v in range(VECTORS):
                value = f_from_ints(sums[r * VECTORS + v]) * f_load(panel + v * FLANES)
                f_store(
                    out + r * out_stride + v * FLANES,
                    f_load(panel + PANEL + v * FLANES) + f_all(points[r][n_pairs + 1].value)
                    - value * f_all(points[r][n_pairs].value),
                )
        panel, out, start = panel + 2 * PANEL, out + PANEL, start + PANEL
