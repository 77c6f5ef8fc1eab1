"""Needham's clumps: steepest descent of a cohesion function, one object in or out at a time."""

from libc.math cimport INFINITY

import numpy as np

from .arena cimport Arena
from .simd cimport LANES, v_all, v_least, v_load, v_lt, v_min, v_ramp, v_select, vec
from .threads cimport Team, blocks_of

cdef double ROUNDING = 1e-12  # running sums drift; anything within this share of them is nothing

cdef struct Job:
    const double* similarities  # (n, n) non-negative, with a zero diagonal
    const double* totals        # its row sums, then zeros up to `stride`
    double total                # over pairs
    Py_ssize_t n, stride        # n, and n in whole vectors
    bint product
    unsigned char* members      # (seeds, n)
    double* cohesions           # (seeds,)
    double* scratch             # (threads, 2, stride)

cdef struct Clump:
    double within, across  # sums of similarities
    Py_ssize_t size
    double* ties           # each object's similarity to the set
    double* signs          # 1 if a move would bring it in, else −1; 0, which gains nothing, past n


cdef inline vec cohesion(vec within, vec across, double total, bint product) noexcept nogil:
    cdef vec outside = total - within - across
    cdef vec scale = within * outside if product else within + outside
    cdef vec least = v_min(within, outside) if product else scale
    cdef vec value = (across * across if product else across) / scale
    return v_select(v_lt(v_all(ROUNDING * total), least), value, v_all(INFINITY))


cdef Py_ssize_t best_move(const Job* job, const Clump* clump, double limit) noexcept nogil:
    """The lowest object whose move gives the least cohesion, if that is below `limit`; else -1."""
    cdef vec sign, tie, value, least = v_all(limit), best = v_all(-1)
    # Each side keeps two objects, so a move's sign must lie between these.
    cdef vec low = v_all(1 - clump.size), high = v_all(job.n - 1 - clump.size)
    cdef Py_ssize_t block, i
    for block in range(job.stride // LANES):
        i = block * LANES
        sign, tie = v_load(clump.signs + i), v_load(clump.ties + i)
        value = cohesion(
            clump.within + sign * tie, clump.across + sign * (v_load(job.totals + i) - 2 * tie),
            job.total, job.product,
        )
        value = v_select(v_lt(low, sign) & v_lt(sign, high), value, v_all(INFINITY))
        best = v_select(v_lt(value, least), v_ramp() + <double>i, best)
        least = v_min(value, least)
    best = v_select(v_lt(v_all(v_least(least)), least), v_all(INFINITY), best)
    return <Py_ssize_t>v_least(best)


cdef void descend(void* context, Py_ssize_t seed, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef unsigned char* members = job.members + seed * job.n
    cdef double* ties = job.scratch + 2 * job.stride * thread
    cdef Clump clump = Clump(0, 0, 0, ties, ties + job.stride)
    cdef double now, slack = ROUNDING * ROUNDING if job.product else ROUNDING
    cdef Py_ssize_t i
    for i in range(job.stride):
        clump.ties[i], clump.signs[i] = 0, i < job.n
    for i in range(job.n):
        if members[i]:
            move(job, &clump, i)
    while True:
        now = v_least(cohesion(v_all(clump.within), v_all(clump.across), job.total, job.product))
        i = best_move(job, &clump, now * (1 - ROUNDING) - slack)
        if i < 0:
            break
        members[i] ^= 1
        move(job, &clump, i)
    job.cohesions[seed] = max(now, 0.0)


cdef inline void move(const Job* job, Clump* clump, Py_ssize_t item) noexcept nogil:
    cdef const double* row = job.similarities + item * job.n
    cdef double* ties = clump.ties
    cdef double sign = clump.signs[item]
    cdef Py_ssize_t i
    clump.within += sign * ties[item]
    clump.across += sign * (job.totals[item] - 2 * ties[item])
    clump.size += <Py_ssize_t>sign
    clump.signs[item] = -sign
    for i in range(job.n):
        ties[i] += sign * row[i]


def grow_clumps(
    const double[:, ::1] similarities,
    const double[::1] totals,
    bint product,                   # across²/(within · outside), else across/(within + outside)
    unsigned char[:, ::1] members,  # in: the seeds; out: the local minima that they lead to
    double[::1] cohesions,          # out
    Py_ssize_t workers,
):
    """Each side keeps at least two objects. Of equal moves, the lowest object's is made."""
    cdef Py_ssize_t n = similarities.shape[0], seeds = members.shape[0]
    cdef Team team = Team(workers, 0.5 * seeds * n * n)
    cdef Arena arena = Arena()
    cdef Py_ssize_t stride = blocks_of(n, LANES) * LANES
    cdef const double[::1] padded = np.append(totals, np.zeros(stride - n))
    cdef Job job = Job(
        &similarities[0, 0], &padded[0], sum(totals) / 2, n, stride, product, &members[0, 0],
        &cohesions[0], arena.doubles(2 * stride * team.size),
    )
    with nogil:
        team.each(descend, &job, seeds)
