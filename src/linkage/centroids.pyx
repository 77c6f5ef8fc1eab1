"""Ward, centroid and median linkage from the clusters' centres, in memory linear in n."""

from .clusters cimport Clusters


cdef class Centroids(Clusters):
    """Distances are squared; Ward's are the rise in the sum of squares. A subclass searches."""

    cdef int start(
        self, double* high, double* low, Py_ssize_t d, double[::1] sizes, str method
    ) except -1:
        self.high, self.low, self.d, self.sizes, self.n = high, low, d, sizes, sizes.shape[0]
        self.reducible, self.median = method == "ward", method == "median"
        return 0

    cdef int moved(self, Py_ssize_t item, Py_ssize_t gone, bint was_smaller) except -1 nogil:
        """Take account of the new centre and size of `item`, which has absorbed `gone`."""
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double distance) except -1 nogil:
        cdef Py_ssize_t feature, d = self.d
        cdef double* high = self.high
        cdef double* low = self.low
        cdef bint a_is_larger = self.sizes[a] > self.sizes[b]
        cdef Py_ssize_t large = (a if a_is_larger else b) * d, small = (b if a_is_larger else a) * d
        cdef double start, step, size = self.sizes[a] + self.sizes[b]
        cdef double share = 0.5 if self.median else min(self.sizes[a], self.sizes[b]) / size
        for feature in range(d):
            start = high[large + feature]
            step = (high[small + feature] - start) + (low[small + feature] - low[large + feature])
            step = low[large + feature] + share * step
            high[b * d + feature] = start + step
            low[b * d + feature] = step - (high[b * d + feature] - start)
        self.sizes[b] = size
        return self.moved(b, a, a_is_larger)
