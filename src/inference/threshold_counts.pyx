"""How many pairs inside each cluster, and leaving it, lie between successive thresholds."""

from libc.stdint cimport int64_t

import numpy as np

from .source cimport MAX_FILL_ROWS, Source
from .threads cimport Team, blocks_of

cdef enum:
    WIDTH = 128  # columns of a tile: 32 kB in all, for the first-level cache

cdef struct Job:
    void* source
    const Py_ssize_t* codes
    const double* thresholds
    Py_ssize_t n_groups, n_levels
    int64_t* counts  # (threads, groups, 2, levels)


cdef inline void find_levels(
    const Job* job, const double* values, Py_ssize_t count, Py_ssize_t* levels
) noexcept nogil:
    """Each value's first threshold at or above it. The bisections run abreast, with no branch."""
    cdef Py_ssize_t c, half, span = job.n_levels
    for c in range(count):
        levels[c] = 0
    while span > 1:
        half = span // 2
        for c in range(count):
            levels[c] += half * (job.thresholds[levels[c] + half - 1] < values[c])
        span -= half


cdef void count_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job job = (<Job*>context)[0]
    cdef Py_ssize_t n = (<Source>job.source).n, top = task * MAX_FILL_ROWS, left = top
    cdef Py_ssize_t height = min(<Py_ssize_t>MAX_FILL_ROWS, n - top), r, c, first, right, own, other
    cdef int64_t* counts = job.counts + thread * job.n_groups * 2 * job.n_levels
    cdef double tile[MAX_FILL_ROWS * WIDTH]
    cdef double* rows[MAX_FILL_ROWS]
    cdef Py_ssize_t objects[MAX_FILL_ROWS]
    cdef Py_ssize_t levels[WIDTH]
    cdef bint linking
    while left < n:
        right = min(left + WIDTH, n)
        for r in range(height):
            objects[r], rows[r] = top + r, &tile[r * WIDTH] - left
        (<Source>job.source).fill(objects, height, left, right, rows)
        for r in range(height):
            first, own = max(top + r + 1, left), job.codes[top + r]
            find_levels(&job, rows[r] + first, right - first, levels)
            for c in range(right - first):
                other = job.codes[first + c]
                linking = own != other
                counts[(2 * own + linking) * job.n_levels + levels[c]] += 1
                counts[(2 * other + 1) * job.n_levels + levels[c]] += linking
        left = right


def count_by_threshold(
    Source source,
    const Py_ssize_t[::1] codes,   # (n,) from 0 to below n_groups
    Py_ssize_t n_groups,
    const double[::1] thresholds,  # rising; the last is the greatest dissimilarity
    Py_ssize_t workers,
):
    """(groups, 2, thresholds): the pairs at most so far apart, inside a group and leaving it."""
    cdef Team team = Team(workers, (source.cost + 4) * source.n * source.n / 2)
    counts = np.zeros((team.size, n_groups, 2, thresholds.shape[0]), np.int64)
    cdef int64_t[:, :, :, ::1] view = counts
    cdef Job job = Job(
        <void*>source, &codes[0], &thresholds[0], n_groups, thresholds.shape[0], &view[0, 0, 0, 0]
    )
    with nogil:
        team.each(count_rows, &job, blocks_of(source.n, MAX_FILL_ROWS))
    return counts.sum(axis=0).cumsum(axis=2)
