"""Whether two Sources give the same dissimilarities."""

from .simd cimport LANES, v_abs, v_all, v_below, v_load, v_max, vec
from .source cimport COLUMN_BLOCK, Source
from .threads cimport Team, blocks_of

cdef enum:
    BAND = 8
    STRETCH = 256

cdef struct Job:
    void* sources[2]
    double tolerance
    unsigned char* differ  # by thread


cdef void compare_band(void* context, Py_ssize_t band, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t n = (<Source>job.sources[0]).n, top = band * BAND
    cdef Py_ssize_t r, side, stop, place, count = min(<Py_ssize_t>BAND, n - top)
    cdef Py_ssize_t start = top // COLUMN_BLOCK * COLUMN_BLOCK
    cdef double values[2][BAND * STRETCH]
    cdef double* rows[BAND]
    cdef Py_ssize_t objects[BAND]
    cdef vec given, excess = v_all(0)
    for place in range(BAND * STRETCH):
        values[0][place] = values[1][place] = 0
    while start < n and not job.differ[thread]:
        stop = min(start + STRETCH, n)
        for side in range(2):
            for r in range(BAND):
                objects[r], rows[r] = top + r, &values[side][r * STRETCH] - start
            (<Source>job.sources[side]).fill(objects, count, start, stop, rows)
        for place in range(BAND * STRETCH // LANES):
            given = v_load(&values[0][place * LANES])
            excess = v_max(
                v_abs(given - v_load(&values[1][place * LANES])) - job.tolerance * given, excess
            )
        if v_below(v_all(0), excess):
            job.differ[thread] = True
        start = stop


def distances_agree(Source given, Source other, double tolerance, Py_ssize_t workers):
    """Whether every value of `other` is within `tolerance` times the given one of it.

    Both are finite, and 0 between an object and itself.
    """
    cdef Team team = Team(workers, other.cost * given.n * given.n)
    differ = bytearray(team.size)
    cdef Job job
    job.sources[0], job.sources[1] = <void*>given, <void*>other
    job.tolerance, job.differ = tolerance, differ
    with nogil:
        team.each(compare_band, &job, blocks_of(given.n, BAND))
    return not any(differ)
