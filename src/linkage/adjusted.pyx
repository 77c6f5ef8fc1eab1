"""A Source's dissimilarities as a linkage starts from them: squared, or weighted for Ward."""

from libc.math cimport sqrt

from .source cimport Source


cdef class Adjusted(Source):
    """d, or d² if `square`; with `masses` m, times 2 m m' / (m + m'), or its root if `rooted`.

    That factor makes Ward's method on weighted objects equal Ward's method on repeated ones.
    """

    cdef Source inner
    cdef bint square, rooted
    cdef double* halves     # by object: 1 / 2m; NULL without masses
    cdef double* by_column  # the same, by column

    def __init__(self, Source inner, bint square, const double[::1] masses, bint rooted):
        cdef Py_ssize_t item
        Source.__init__(self, inner.n, inner.cost + (0.2 if masses is None else 1.5), inner.batch)
        self.inner, self.square, self.rooted = inner, square, rooted
        self.is_stored = inner.is_stored
        if masses is not None:
            self.halves, self.by_column = self.arena.doubles(self.n), self.arena.doubles(self.n)
            for item in range(self.n):
                self.halves[item] = self.by_column[item] = 0.5 / masses[item]

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column
        Source.select(self, objects, count)
        self.inner.select(objects, count)
        if self.halves != NULL:
            for column in range(count):
                self.by_column[column] = self.halves[objects[column]]

    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        self.inner.retire(column)

    cdef void descend(self, bint descending) noexcept nogil:
        self.inner.descend(descending)

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef Py_ssize_t r, column
        cdef const double* halves = self.by_column
        cdef double* row
        cdef double own
        self.inner.fill(objects, count, start, stop, rows)
        for r in range(count):
            row = rows[r]
            if self.square:
                for column in range(start, stop):
                    row[column] *= row[column]
            if halves == NULL:
                continue
            own = self.halves[objects[r]]
            if self.rooted:
                for column in range(start, stop):
                    row[column] /= sqrt(own + halves[column])
            else:
                for column in range(start, stop):
                    row[column] /= own + halves[column]
