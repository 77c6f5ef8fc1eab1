"""The sum of the dissimilarities within classes, without a look at those between them."""

from libc.string cimport memset

from .source cimport MAX_FILL_ROWS, Source
from .threads cimport Team

cdef enum:
    WIDTH = 128  # columns of a tile: 32 kB in all, for the first-level cache


cdef double sum_tile(
    Source source, const Py_ssize_t* members, Py_ssize_t top, Py_ssize_t height, Py_ssize_t left,
    Py_ssize_t right,
) noexcept nogil:
    """The part of a tile that lies above the diagonal."""
    cdef double tile[MAX_FILL_ROWS * WIDTH]
    cdef double sums[WIDTH]
    cdef double* rows[MAX_FILL_ROWS]
    cdef double total = 0
    cdef Py_ssize_t r, c
    for r in range(height):
        rows[r] = &tile[r * WIDTH] - left
    source.fill(members + top, height, left, right, rows)
    memset(sums, 0, sizeof(sums))
    for r in range(height):
        for c in range(max(top + r + 1 - left, 0), right - left):
            sums[c] += tile[r * WIDTH + c]
    for c in range(right - left):
        total += sums[c]
    return total


def sum_within(
    Source source,
    const Py_ssize_t[::1] order,   # (n,) the rows in order of class, and rising within each
    const Py_ssize_t[::1] starts,  # (classes + 1,)
):
    """Over the unordered pairs that share a class, on one thread."""
    cdef Team team = Team(1, 0)
    cdef Py_ssize_t g, size, top, left
    cdef double total = 0
    with nogil:
        for g in range(starts.shape[0] - 1):
            size, top = starts[g + 1] - starts[g], 0
            source.select(&order[starts[g]], size)
            while top < size - 1:
                left = top
                while left < size:
                    total += sum_tile(
                        source, &order[starts[g]], top, min(<Py_ssize_t>MAX_FILL_ROWS, size - top),
                        left, min(left + WIDTH, size),
                    )
                    left += WIDTH
                top += MAX_FILL_ROWS
                team.check_interrupt()
    return total
