"""Maximal cliques, by Bron and Kerbosch's search with Tomita's pivot."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from .arena cimport Arena
from .bitsets cimport (
    bit, count_bits, count_members, discard, insert, intersect, next_member, subtract,
)
from .threads cimport Team

cdef struct Level:  # of the search: four sets of objects
    uint64_t* clique
    uint64_t* candidates  # linked to all of the clique
    uint64_t* tried       # likewise, but every clique with one of them has been found
    uint64_t* branches    # the candidates still to be tried


@cython.final
cdef class Cliques:
    """Yields each maximal clique's objects. In the (n, words) graph, each is its own neighbour."""

    cdef const uint64_t[:, ::1] graph
    cdef Py_ssize_t words, depth, steps
    cdef uint64_t* stack
    cdef Py_ssize_t* occupied  # the words that hold candidates
    cdef bint unopened         # the level at `depth` has no branches yet
    cdef Arena arena
    cdef Team team

    def __cinit__(self, const uint64_t[:, ::1] graph):
        cdef Py_ssize_t item, n = graph.shape[0], words = graph.shape[1]
        self.graph, self.words, self.arena, self.team = graph, words, Arena(), Team(1, 0)
        self.stack = <uint64_t*>self.arena.take(32 * words * (n + 1))
        self.occupied, self.unopened = self.arena.indices(words), True
        memset(self.stack, 0, 32 * words)
        for item in range(n):
            insert(self.level(0).candidates, item)

    def __iter__(self):
        return self

    def __next__(self):
        cdef Py_ssize_t place, item = -1
        with nogil:
            self.advance()
        if self.depth < 0:
            raise StopIteration
        cdef const uint64_t* clique = self.level(self.depth).clique
        cdef Py_ssize_t[::1] members = np.empty(count_members(clique, self.words), np.intp)
        for place in range(members.shape[0]):
            item = members[place] = next_member(clique, self.words, item + 1)
        return members.base

    cdef inline Level level(self, Py_ssize_t depth) noexcept nogil:
        cdef uint64_t* sets = self.stack + 4 * self.words * depth
        return Level(sets, sets + self.words, sets + 2 * self.words, sets + 3 * self.words)

    cdef int advance(self) except -1 nogil:
        """Go on to a level whose clique is maximal, or to a depth of -1."""
        cdef Py_ssize_t item, words = self.words
        cdef Level here, below
        while self.depth >= 0:
            here, self.steps = self.level(self.depth), self.steps + 1
            if self.steps & 63 == 0:
                self.team.check_interrupt()
            if self.unopened:
                self.unopened = False
                if self.open(here):
                    break
            item = next_member(here.branches, words, 0)
            if item < 0:
                self.depth -= 1
                continue
            self.depth, self.unopened, below = self.depth + 1, True, self.level(self.depth + 1)
            discard(here.branches, item)
            discard(here.candidates, item)
            memcpy(below.clique, here.clique, 8 * words)
            insert(below.clique, item)
            intersect(below.candidates, here.candidates, &self.graph[item, 0], words)
            intersect(below.tried, here.tried, &self.graph[item, 0], words)
            insert(here.tried, item)
        return 0

    cdef bint open(self, Level here) noexcept nogil:
        """Choose the branches, and say whether the clique is maximal.

        A candidate linked to all the others joins at once, so a large clique costs one pass.
        """
        cdef Py_ssize_t words = self.words, n_occupied = 0, word, item = -1, missed
        cdef Py_ssize_t pivot = -1, fewest = 64 * words + 1
        for word in range(words):
            here.branches[word], self.occupied[n_occupied] = 0, word
            n_occupied += here.candidates[word] != 0
        while (item := next_member(here.candidates, words, item + 1)) >= 0:
            missed = self.strangers(here, n_occupied, item, fewest)
            if missed == 0:
                discard(here.candidates, item)
                insert(here.clique, item)
                intersect(here.tried, here.tried, &self.graph[item, 0], words)
            elif missed + 1 < fewest:  # a candidate pivot is a branch too
                pivot, fewest = item, missed + 1
        if pivot < 0:
            return next_member(here.tried, words, 0) < 0
        while (item := next_member(here.tried, words, item + 1)) >= 0:
            missed = self.strangers(here, n_occupied, item, fewest)
            if missed < fewest:
                pivot, fewest = item, missed
        subtract(here.branches, here.candidates, &self.graph[pivot, 0], words)
        here.branches[pivot >> 6] |= here.candidates[pivot >> 6] & bit(pivot)
        return False

    cdef inline Py_ssize_t strangers(
        self, Level here, Py_ssize_t n_occupied, Py_ssize_t item, Py_ssize_t enough
    ) noexcept nogil:
        """The candidates not linked to `item`, counted no further than `enough`."""
        cdef Py_ssize_t place, count = 0
        cdef uint64_t apart
        for place in range(n_occupied):
            apart = here.candidates[self.occupied[place]] & ~self.graph[item, self.occupied[place]]
            if apart:
                count += count_bits(apart)
                if count >= enough:
                    break
        return count
