# Vector scans of one row of dissimilarities. A column counts only where its mask is positive.
# Rows and masks are readable up to the next multiple of ROW_ALIGN, with masks of 0 there.

from libc.math cimport INFINITY

from .clusters cimport Neighbour
from .simd cimport (
    LANES, lowest_bit, v_all, v_below, v_bits, v_eq, v_least, v_load, v_lt, v_min, v_select, vec,
)


cdef enum:
    ROW_ALIGN = 16
    STRETCH = 256  # columns between looks at the running minimum


cdef inline vec masked(const double* row, const double* mask, Py_ssize_t column) noexcept nogil:
    return v_select(v_lt(v_all(0), v_load(mask + column)), v_load(row + column), v_all(INFINITY))


cdef inline Neighbour least_column(
    const double* row, const double* mask, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """The first column of least value. `start` is a multiple of ROW_ALIGN."""
    cdef Neighbour best = Neighbour(INFINITY, -1)
    cdef Py_ssize_t column, end
    cdef vec even, odd
    cdef unsigned hits
    while start < stop:
        even = odd = v_all(best.distance)
        column, end = start, min(start + STRETCH, stop)
        while column < end:
            even = v_min(masked(row, mask, column), even)
            odd = v_min(masked(row, mask, column + LANES), odd)
            column += 2 * LANES
        even = v_min(even, odd)
        if v_below(even, v_all(best.distance)):
            best = Neighbour(v_least(even), start)
        start = end
    while best.item >= 0:
        hits = v_bits(v_eq(masked(row, mask, best.item), v_all(best.distance)))
        if hits:
            best.item += lowest_bit(hits)
            break
        best.item += LANES
    return best


cdef inline Py_ssize_t few_least_columns(
    const double* row, const double* mask, Py_ssize_t width, Neighbour* best, Py_ssize_t wanted
) noexcept nogil:
    """Find up to `wanted` >= 1 columns of least value, in order, and return how many."""
    cdef Py_ssize_t column, place, start = 0, count = 0
    cdef double limit = INFINITY
    cdef unsigned hits
    while start < width:
        hits = v_below(masked(row, mask, start), v_all(limit))
        while hits:
            column = start + lowest_bit(hits)
            hits &= hits - 1
            if row[column] < limit:
                count = min(count + 1, wanted)
                place = count - 1
                while place > 0 and best[place - 1].distance > row[column]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = Neighbour(row[column], column)
                if count == wanted:
                    limit = best[count - 1].distance
        start += LANES
    return count
