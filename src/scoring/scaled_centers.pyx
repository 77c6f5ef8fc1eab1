"""The nearest centre, when each centre measures each variable in its own unit."""

from libc.math cimport INFINITY, sqrt

import numpy as np

from .arena cimport Arena
from .simd cimport LANES, v_all, v_load, v_store, vec
from .threads cimport Team, blocks_of

cdef enum:
    TERMS_PER_TASK = 1048576
    GROUP = 4  # rows measured together, to hide the latency of their sums

cdef struct Job:
    const double* X
    double* centers  # (d, width): k, padded to whole vectors
    double* gains    # likewise: inverse standard deviations
    Py_ssize_t* labels
    double* distances
    Py_ssize_t n, d, k, width, block


cdef inline void assign_group(Job* job, Py_ssize_t first) noexcept nogil:
    cdef const double* rows[GROUP]
    cdef vec totals[GROUP]
    cdef double squares[GROUP][8]
    cdef double least[GROUP]
    cdef Py_ssize_t nearest[GROUP]
    cdef Py_ssize_t r, v, f, lane, at
    cdef vec gap
    for r in range(GROUP):
        rows[r], least[r], nearest[r] = job.X + min(first + r, job.n - 1) * job.d, INFINITY, 0
    for v in range(job.width // LANES):
        for r in range(GROUP):
            totals[r] = v_all(0)
        for f in range(job.d):
            at = f * job.width + v * LANES
            for r in range(GROUP):
                gap = (v_all(rows[r][f]) - v_load(job.centers + at)) * v_load(job.gains + at)
                totals[r] = totals[r] + gap * gap
        for r in range(GROUP):
            v_store(squares[r], totals[r])
        for lane in range(min(<Py_ssize_t>LANES, job.k - v * LANES)):
            for r in range(GROUP):
                nearest[r] += (squares[r][lane] < least[r]) * (v * LANES + lane - nearest[r])
                least[r] = min(least[r], squares[r][lane])
    for r in range(min(<Py_ssize_t>GROUP, job.n - first)):
        job.labels[first + r], job.distances[first + r] = nearest[r], sqrt(least[r])


cdef void assign_block(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t group
    for group in range(task * job.block, min((task + 1) * job.block, blocks_of(job.n, GROUP))):
        assign_group(job, group * GROUP)


def scaled_nearest(
    const double[:, ::1] X, const double[:, :] centers, const double[:, :] sds, Py_ssize_t workers
):
    """Each row's nearest centre and standardised distance, in O(n k d). Ties go to the lowest."""
    cdef Py_ssize_t j, f, n = X.shape[0], d = X.shape[1], k = centers.shape[0]
    cdef Py_ssize_t width = blocks_of(k, LANES) * LANES
    labels, distances = np.empty(n, np.intp), np.empty(n)
    cdef Py_ssize_t[::1] nearest = labels
    cdef double[::1] least = distances
    cdef Team team = Team(workers, 0.1 * n * d * width)
    cdef Arena arena = Arena()
    cdef Job job = Job(
        &X[0, 0], arena.doubles(d * width), arena.doubles(d * width), &nearest[0], &least[0],
        n, d, k, width, blocks_of(TERMS_PER_TASK, GROUP * d * width),
    )
    with nogil:
        for f in range(d):
            for j in range(width):
                job.centers[f * width + j] = centers[min(j, k - 1), f]
                job.gains[f * width + j] = 1 / sds[min(j, k - 1), f]
        team.each(assign_block, &job, blocks_of(blocks_of(n, GROUP), job.block))
    return labels, distances
