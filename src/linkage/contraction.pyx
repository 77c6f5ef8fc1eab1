"""The condensed matrix of groups, from one sweep along the rows of their members' upper triangle.

Two groups have pairs of members in the rows of both, so their total comes in two parts. The earlier
group stores its part, and the later adds its own.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .condensed cimport row_offset
from .grouped cimport GROUPS, STRETCH, Grouped, Pass, clear, separate
from .members cimport joined
from .simd cimport prefetch
from .threads cimport Team, blocks_of

cdef enum:
    TASK_ROWS = 256

cdef struct Job:
    void* source
    void* team
    double* out
    double* totals          # of the groups from `top` to before `bottom`, against all
    Py_ssize_t* whole_from  # by group: the first group whose members all come after its own
    Py_ssize_t at_once, top, bottom


def store_groups(Grouped source, double[::1] out, Py_ssize_t workers):
    """Write the condensed matrix of groups of stored objects. This uses up the Source.

    `out` may be the members' own matrix, whose rows are read before they are overwritten.
    """
    cdef Py_ssize_t item, n_seen = 0
    cdef Team team = Team(workers, source.inner.cost * source.inner.n * source.inner.n / 2)
    cdef Py_ssize_t at_once = 2 * GROUPS * team.size
    cdef Job job = Job(
        <void*>source, <void*>team, &out[0], source.arena.doubles(at_once * source.n),
        source.arena.indices(source.n), at_once, 0, 0,
    )
    with nogil:
        for item in range(source.inner.n):
            source.listed_columns[item] = <int32_t>source.owners[item]
            source.listed_masses[item] = source.masses[item]
            job.whole_from[source.owners[item]] = n_seen = max(n_seen, source.owners[item] + 1)
        source.inner.select_all()
        team.lead(store_all, &job)


cdef int store_all(void* context) except -1 nogil:
    cdef Job* job = <Job*>context
    while job.bottom < (<Grouped>job.source).n:
        job.top, job.bottom = job.bottom, min(job.bottom + job.at_once, (<Grouped>job.source).n)
        (<Team>job.team).each(total_band, job, blocks_of(job.bottom - job.top, GROUPS))
        (<Team>job.team).each(write_band, job, blocks_of(job.bottom - job.top, GROUPS))
        (<Team>job.team).each(add_to_earlier, job, blocks_of(job.bottom, TASK_ROWS))
    return 0


cdef void total_band(void* context, Py_ssize_t band, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t r, n = (<Grouped>job.source).n, top = job.top + band * GROUPS
    cdef Py_ssize_t groups[GROUPS]
    cdef Pass work
    cdef double* totals = job.totals + band * GROUPS * n
    for r in range(GROUPS):
        groups[r] = top + r
    clear((<Grouped>job.source).kind, totals, GROUPS * n)
    (<Grouped>job.source).add_pairs(
        &work, groups, min(<Py_ssize_t>GROUPS, job.bottom - top), 0, (<Grouped>job.source).inner.n,
        True, totals,
    )


cdef void write_band(void* context, Py_ssize_t band, int thread) noexcept nogil:
    """Store the values for later groups; or just the total so far, where those have more to add."""
    cdef Job* job = <Job*>context
    cdef double totals[GROUPS * STRETCH]
    cdef Py_ssize_t r, group, stop, first, whole, n = (<Grouped>job.source).n
    cdef Py_ssize_t top = job.top + band * GROUPS, start = top
    cdef double* row
    cdef double* out
    while start < n:
        stop = min(start + STRETCH // 2, n)
        separate(job.totals + (band * n + start) * GROUPS, stop - start, totals)
        for r in range(min(<Py_ssize_t>GROUPS, job.bottom - top)):
            group, row = top + r, &totals[r * STRETCH] - start
            out, first = job.out + row_offset(n, group), min(max(group + 1, start), stop)
            whole = min(max(job.whole_from[group], first), stop)
            memcpy(out + first, row + first, (whole - first) * 8)
            finish(<Grouped>job.source, group, row, whole, stop, out)
        start = stop


cdef void add_to_earlier(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t waiting[TASK_ROWS]
    cdef Py_ssize_t place, group, other, start, stop, count = 0, n = (<Grouped>job.source).n
    cdef const double* totals
    cdef double* row
    cdef int kind = (<Grouped>job.source).kind
    for group in range(block * TASK_ROWS, min((block + 1) * TASK_ROWS, job.bottom)):
        waiting[count] = group
        count += job.whole_from[group] > job.top
    for place in range(count):
        row = job.out + row_offset(n, waiting[min(place + 8, count - 1)])
        for other in range((job.bottom - job.top) // 8 + 1):
            prefetch(row + job.top + 8 * other)
        group = waiting[place]
        row, totals = job.out + row_offset(n, group), job.totals + group * GROUPS
        start, stop = max(job.top, group + 1), min(job.bottom, job.whole_from[group])
        for other in range(start - job.top, stop - job.top):
            row[job.top + other] = joined(
                kind, row[job.top + other], totals[(other & -GROUPS) * n + (other & GROUPS - 1)]
            )
        finish(<Grouped>job.source, group, row, start, stop, row)


cdef inline void finish(
    Grouped source, Py_ssize_t group, const double* row, Py_ssize_t start, Py_ssize_t stop,
    double* out,
) noexcept nogil:
    source.finish(group, row, source.sizes, source.spreads, start, stop, out)
