"""Single passes that pick rows to lead clusters: Hartigan's, and that of SAS FASTCLUS."""

cimport cython
from libc.math cimport INFINITY, sqrt

import numpy as np

from .arena cimport Arena
from .codebook cimport Codebook, squared_gap
from .observations cimport Observations, row_of, weight_of
from .threads cimport Team

cdef enum:
    ROWS_BETWEEN_CHECKS = 64


def follow_leaders(
    Observations data, Codebook book, Py_ssize_t count, double threshold, bint nearest, bint grow,
    Py_ssize_t start, Py_ssize_t[::1] labels,
):
    """Label rows from `start` on by the first `count` centres of `book`; the rest are infinite.

    A row with no leader within `threshold` becomes one if `grow`, or else gets -1. Return the
    number of leaders and the first row not labelled, which is n unless `book` filled up.
    """
    cdef Arena arena = Arena()
    cdef Team team = Team(1, 0)
    cdef double* row = arena.doubles(data.d)
    cdef double* squares = arena.doubles(book.width)
    cdef const double* x
    cdef Py_ssize_t j, i = start
    with nogil:
        while i < data.n and not (grow and count == book.k):
            x = row_of(data, i, row)
            if nearest:
                j = book.nearest(x, squares)
                j = j if sqrt(squares[j]) <= threshold else -1
            else:
                j = book.first_within(x, threshold, squares)
            if j < 0 and grow:
                book.place(count, x)
                j, count = count, count + 1
            labels[i], i = j, i + 1
            if i % ROWS_BETWEEN_CHECKS == 0:
                team.check_interrupt()
    return count, i


@cython.final
cdef class Spread:
    """Seeds, each with its nearest other. All distances are squared."""

    cdef Codebook book
    cdef Py_ssize_t* neighbours
    cdef double* gaps
    cdef double* squares
    cdef double* spare
    cdef Py_ssize_t closest  # the earlier seed of the closest pair

    cdef Py_ssize_t nearest_apart(self, double* squares, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The nearest seed but for a and b, whose squares become infinite."""
        cdef Py_ssize_t j, best = 0
        squares[a] = squares[b] = INFINITY
        for j in range(self.book.k):
            if squares[j] < squares[best]:
                best = j
        return best

    cdef double gap_apart(self, Py_ssize_t j, Py_ssize_t other, Py_ssize_t* found) noexcept nogil:
        self.book.measure(self.book.rows + j * self.book.d, self.spare)
        found[0] = self.nearest_apart(self.spare, j, other)
        return self.spare[found[0]]

    cdef void put(self, Py_ssize_t seed, const double* x, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t j, d = self.book.d
        self.book.place(seed, x)
        self.closest = 0
        for j in range(count):
            if (
                j == seed or self.neighbours[j] == seed
                or squared_gap(x, self.book.rows + j * d, d) <= self.gaps[j]
            ):
                self.gaps[j] = self.gap_apart(j, j, &self.neighbours[j])
            if self.gaps[j] < self.gaps[self.closest]:
                self.closest = j

    cdef void offer(self, const double* x, Py_ssize_t nearest) noexcept nogil:
        """Let a row replace a seed, if that spreads the seeds. `squares` holds its distances."""
        cdef Py_ssize_t unused, first = self.closest, second = self.neighbours[self.closest]
        if self.squares[nearest] > self.gaps[first]:
            if min(self.gap_apart(first, second, &unused), self.squares[first]) < min(
                self.gap_apart(second, first, &unused), self.squares[second]
            ):
                second = first
            self.put(second, x, self.book.k)
        elif self.squares[self.nearest_apart(self.squares, nearest, nearest)] > self.gaps[nearest]:
            self.put(nearest, x, self.book.k)


def fastclus_seeds(Observations data, Py_ssize_t k):
    """k rows that lie far apart. With fewer distinct rows than that, the first seed repeats."""
    cdef Spread spread = Spread()
    cdef Arena arena = Arena()
    cdef Team team = Team(1, 0)
    cdef Codebook book = Codebook(np.full((k, data.d), INFINITY))
    cdef double* row = arena.doubles(data.d)
    cdef const double* x
    cdef Py_ssize_t i, nearest, count = 0
    spread.book, spread.neighbours, spread.gaps = book, arena.indices(k), arena.doubles(k)
    spread.squares, spread.spare = arena.doubles(book.width), arena.doubles(book.width)
    with nogil:
        for i in range(data.n):
            if i % ROWS_BETWEEN_CHECKS == 0:
                team.check_interrupt()
            x = row_of(data, i, row)
            nearest = book.nearest(x, spread.squares)
            if weight_of(data, i) == 0 or spread.squares[nearest] == 0:
                continue
            if count < k:
                count += 1
                spread.put(count - 1, x, count)
            elif k > 1:
                spread.offer(x, nearest)
        for i in range(count, k):
            book.place(i, book.rows)
    return book.centers()
