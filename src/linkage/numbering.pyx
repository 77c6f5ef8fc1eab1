"""From a list of merges to SciPy's linkage matrix, or to the clusters that they leave."""

from .arena cimport Arena

import numpy as np


def linkage_matrix(const double[:, ::1] merges, bint by_height, double unit):
    """Each merge is (an object of one cluster, an object of the other, height / unit, unused).

    `by_height` sorts them first, keeping equal heights in the order given.
    """
    cdef Py_ssize_t step, n = merges.shape[0] + 1
    cdef const Py_ssize_t[::1] sorted_rows
    cdef const Py_ssize_t* order = NULL
    cdef Arena arena = Arena()
    cdef Py_ssize_t* parent = arena.indices(2 * n)
    result = np.empty((n - 1, 4))
    cdef double[:, ::1] Z = result
    if by_height:
        heights = merges.base[:, 2]
        sorted_rows = heights.argsort()  # several times faster than the stable sort
        for step in range(n - 2):
            if merges[sorted_rows[step], 2] == merges[sorted_rows[step + 1], 2]:
                sorted_rows = heights.argsort(kind="stable")
                break
        order = &sorted_rows[0]
    with nogil:
        number_merges(&merges[0, 0], order, n, unit, parent, &Z[0, 0])
    return result


def trace_merges(const double[:, ::1] merges, Py_ssize_t n):
    """After merges of a into b: each item's cluster, each cluster's name, and each item's 2^-depth.

    Clusters are numbered in the order of their first items.
    """
    cdef Py_ssize_t step, a, b, count = 0
    cdef Py_ssize_t[::1] clusters = np.arange(n), numbers = np.full(n, -1, np.intp)
    cdef Py_ssize_t[::1] roots = np.empty(n - merges.shape[0], np.intp)
    cdef double[::1] halves = np.ones(n)
    for step in range(merges.shape[0] - 1, -1, -1):
        a, b = <Py_ssize_t>merges[step, 0], <Py_ssize_t>merges[step, 1]
        clusters[a] = clusters[b]
        halves[a] = halves[b] = halves[b] / 2
    for a in range(n):
        if numbers[clusters[a]] < 0:
            numbers[clusters[a]], roots[count] = count, clusters[a]
            count += 1
        clusters[a] = numbers[clusters[a]]
    return clusters.base, roots.base, halves.base
