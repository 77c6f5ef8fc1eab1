from .clusters cimport Clusters


cdef class Centroids(Clusters):
    cdef Py_ssize_t d
    # By item. A centroid is high + low, so that it loses nothing far from the origin.
    cdef double* high
    cdef double* low
    cdef double[::1] sizes
    cdef bint median

    cdef int start(
        self, double* high, double* low, Py_ssize_t d, double[::1] sizes, str method
    ) except -1
    cdef int moved(self, Py_ssize_t item, Py_ssize_t gone, bint was_smaller) except -1 nogil
