"""Lower bounds on Euclidean distances, from float32 products: several times as quick as the values.

|x - y|² = |x|² + |y|² - 2 x·y, and all the rounding on the right comes to less than (d + 24) units
in the last place of |x|² + |y|². So the bounds are tight unless the rows are far nearer to each
other than to the origin. Nothing is fused, so they have the same bits on every processor.
"""

cimport cython
from libc.float cimport FLT_EPSILON
from libc.string cimport memset

from .simd cimport (
    FLANES, LANES, f_all, f_load, f_max, f_sqrt, f_store, fvec, inlined, v_load_floats, v_store,
)
from .source cimport Source
from .threads cimport blocks_of


cdef extern from *:
    """
    #define VECTORS 4
    #define PANEL (VECTORS * FLANES)
    #define TILE_ROWS (FLANES == 16 ? 4 : 2)
    """
    enum:
        VECTORS    # across a panel
        PANEL      # points in a panel
        TILE_ROWS  # TILE_ROWS * VECTORS sums take half of the vector registers

cdef double UNDERFLOW = 1e-32  # more than all that products of coordinates up to 1 can lose


@cython.final
cdef class Sketch(Source):
    """Bounds on `gain` times the distance between rows of X, or its square unless `root`.

    No coordinate is farther than `largest` from `origin`. Select its columns before any fill.
    """

    cdef Py_ssize_t stride  # the features, and then half the squared norm less the margin
    cdef bint root
    cdef double gain
    cdef float* points
    cdef float* panels      # [panel][feature][point]

    def __init__(
        self, const double[:, ::1] X, const double[::1] origin, double largest, bint root,
        double gain,
    ):
        cdef Py_ssize_t item, feature, n = X.shape[0], d = X.shape[1]
        cdef Py_ssize_t size = blocks_of(n, PANEL) * PANEL * (d + 1)
        cdef double norm
        cdef float* point
        Source.__init__(self, n, (3 + 0.15 * d) / FLANES, 4)
        self.stride, self.root = d + 1, root
        self.points, self.panels = self.arena.floats(n * (d + 1)), self.arena.floats(size)
        with nogil:
            memset(self.panels, 0, size * sizeof(float))
            self.gain = gain * largest * (1 if root else largest)
            for item in range(n):
                point, norm = self.points + item * self.stride, 0
                for feature in range(d):
                    point[feature] = <float>((X[item, feature] - origin[feature]) / largest)
                for feature in range(d):
                    norm += <double>point[feature] * point[feature]
                point[d] = <float>(norm * (1 - (d + 24) * 0.5 * FLT_EPSILON) / 2 - UNDERFLOW)

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column, feature, stride = self.stride
        cdef const float* point
        cdef float* lane
        Source.select(self, objects, count)
        for column in range(count):
            point = self.points + objects[column] * stride
            lane = self.panels + column // PANEL * PANEL * stride + column % PANEL
            for feature in range(stride):
                lane[feature * PANEL] = point[feature]

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef Py_ssize_t top, left = start // PANEL * PANEL
        while left < stop and start < stop:
            top = 0
            while top < count:
                if top + TILE_ROWS <= count:
                    fill_tile(self, TILE_ROWS, objects + top, left, start, stop, rows + top)
                    top += TILE_ROWS
                else:
                    fill_tile(self, 1, objects + top, left, start, stop, rows + top)
                    top += 1
            left += PANEL


cdef inline inlined fill_tile(
    Sketch self, int height, const Py_ssize_t* objects, Py_ssize_t left, Py_ssize_t start,
    Py_ssize_t stop, double** rows,
) noexcept nogil:
    cdef Py_ssize_t feature, column, d = self.stride - 1
    cdef const float* panel = self.panels + left * self.stride
    cdef const float* points[TILE_ROWS]
    cdef fvec sums[TILE_ROWS * VECTORS]
    cdef float bounds[TILE_ROWS * PANEL]
    cdef fvec value
    cdef double gain = self.gain
    cdef int r, v
    for r in range(height):
        points[r] = self.points + objects[r] * self.stride
        for v in range(VECTORS):
            sums[r * VECTORS + v] = f_all(0)
    for feature in range(d):
        for r in range(height):
            for v in range(VECTORS):
                sums[r * VECTORS + v] = sums[r * VECTORS + v] + (
                    f_all(points[r][feature]) * f_load(panel + feature * PANEL + v * FLANES)
                )
    for r in range(height):
        for v in range(VECTORS):
            value = f_load(panel + d * PANEL + v * FLANES) + f_all(points[r][d])
            value = f_max(value - sums[r * VECTORS + v], f_all(0))
            value = value + value
            f_store(&bounds[r * PANEL + v * FLANES], f_sqrt(value) if self.root else value)
    for r in range(height):
        if start <= left and left + PANEL <= stop:
            for v in range(PANEL // LANES):
                column = v * LANES
                v_store(rows[r] + left + column, v_load_floats(&bounds[r * PANEL + column]) * gain)
        else:
            for column in range(max(start, left), min(left + PANEL, stop)):
                rows[r][column] = bounds[r * PANEL + column - left] * gain
