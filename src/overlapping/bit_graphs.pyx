"""Graphs as (n, words) matrices of bits, in which every object is its own neighbour."""

from libc.stdint cimport uint64_t

import numpy as np

from .arena cimport Arena
from .bitsets cimport holds, insert, next_member, unite
from .source cimport MAX_FILL_ROWS, Source
from .threads cimport Team, blocks_of

cdef enum:
    SPAN = 128  # columns filled at a time

cdef struct Job:
    void* source
    double level
    uint64_t* graph
    Py_ssize_t words
    double* scratch


cdef void link_band(void* context, Py_ssize_t band, int thread) noexcept nogil:
    """Link a band of 64 rows to later objects. No other band has a bit in the words written."""
    cdef Job* job = <Job*>context
    cdef Py_ssize_t n = (<Source>job.source).n, top = 64 * band, count, start, stop, r, column
    cdef Py_ssize_t objects[MAX_FILL_ROWS]
    cdef double* rows[MAX_FILL_ROWS]
    cdef double level = job.level
    while top < min(64 * band + 64, n):
        count, start = min(<Py_ssize_t>MAX_FILL_ROWS, n - top), top
        while start < n:
            stop = min(start + SPAN, n)
            for r in range(count):
                objects[r] = top + r
                rows[r] = job.scratch + (thread * MAX_FILL_ROWS + r) * SPAN - start
            (<Source>job.source).fill(objects, count, start, stop, rows)
            for r in range(count):
                for column in range(max(start, top + r + 1), stop):
                    if rows[r][column] <= level:
                        insert(job.graph + (top + r) * job.words, column)
                        insert(job.graph + column * job.words, top + r)
            start = stop
        top += count


def unlinked(Py_ssize_t n):
    """n objects and no links."""
    cdef uint64_t[:, ::1] graph = np.zeros((n, blocks_of(n, 64)), np.uint64)
    cdef Py_ssize_t item
    for item in range(n):
        insert(&graph[item, 0], item)
    return graph.base


def threshold_graph(Source source, double level, Py_ssize_t workers):
    """Link the pairs whose dissimilarity is at most `level`."""
    cdef uint64_t[:, ::1] graph = unlinked(source.n)
    cdef Team team = Team(workers, (source.cost + 0.5) * source.n * source.n / 2)
    cdef Arena arena = Arena()
    cdef Job job = Job(
        <void*>source, level, &graph[0, 0], graph.shape[1],
        arena.doubles(team.size * MAX_FILL_ROWS * SPAN),
    )
    with nogil:
        team.each(link_band, &job, job.words)
    return graph.base


def followed_by(const uint64_t[:, ::1] first, const uint64_t[:, ::1] second):
    """Link the ends of every path along a link of `first` and then one of `second`."""
    cdef uint64_t[:, ::1] graph = unlinked(first.shape[0])
    cdef Py_ssize_t item, via, words = first.shape[1]
    cdef Team team = Team(1, 0)
    with nogil:
        for item in range(first.shape[0]):
            via = -1
            while (via := next_member(&first[item, 0], words, via + 1)) >= 0:
                unite(&graph[item, 0], &second[via, 0], words)
            team.check_interrupt()
    return graph.base


def link(uint64_t[:, ::1] graph, Py_ssize_t a, Py_ssize_t b):
    insert(&graph[a, 0], b)
    insert(&graph[b, 0], a)


def subgraph(const uint64_t[:, ::1] graph, const Py_ssize_t[::1] members):
    """The links among these objects."""
    cdef uint64_t[:, ::1] part = unlinked(members.shape[0])
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(members.shape[0]):
            for j in range(members.shape[0]):
                part[i, j >> 6] |= <uint64_t>holds(&graph[members[i], 0], members[j]) << (j & 63)
    return part.base
