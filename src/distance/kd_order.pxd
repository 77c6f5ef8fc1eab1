# Order points so that every aligned run of LEAF * 2^k of them is a cell of a k-d tree.

from libc.math cimport INFINITY

from .heap cimport Entry
from .quickselect cimport select_least


cdef enum:
    LEAF = 64    # points in a leaf: one bit each in a word
    SAMPLE = 24  # points that choose a cell's widest feature


cdef inline Py_ssize_t widest_feature(
    const double* points, Py_ssize_t d, const Entry* entries, Py_ssize_t count
) noexcept nogil:
    """By absolute deviation, which one outlier sways less than it does the range."""
    cdef const double* rows[SAMPLE]
    cdef Py_ssize_t feature, r, widest = 0
    cdef double mean, spread, most = -INFINITY
    for r in range(SAMPLE):
        rows[r] = points + entries[r * count // SAMPLE].item * d
    for feature in range(d):
        mean = spread = 0
        for r in range(SAMPLE):
            mean += rows[r][feature] - rows[0][feature]
        mean = rows[0][feature] + mean / <double>SAMPLE
        for r in range(SAMPLE):
            spread += abs(rows[r][feature] - mean)
        if spread > most:
            most, widest = spread, feature
    return widest


cdef inline void split_cell(
    const double* points, Py_ssize_t d, Entry* entries, Py_ssize_t count, Py_ssize_t left
) noexcept nogil:
    """Put first the `left` points that are lowest on the cell's widest feature."""
    cdef Py_ssize_t place, feature
    if count > left:
        feature = widest_feature(points, d, entries, count)
        for place in range(count):
            entries[place].key = points[entries[place].item * d + feature]
        select_least(entries, count, left)
