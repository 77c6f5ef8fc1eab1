"""Jardine and Sibson's B_k, as the closure of a growing graph.

Two objects are joined as soon as k of their common neighbours are all joined to each other. A new
link is examined for the sets of k + 2 objects that it leaves one link short of a clique. Such a set
is grown at once into a clique in which no outsider has k neighbours. Of the links that this adds,
only those with a common neighbour outside can be in another such set, so only they are examined.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from .arena cimport Arena
from .bitsets cimport (
    count_members, discard, holds, insert, intersect, next_member, subtract, unite,
)
from .condensed cimport pair_index, row_offset
from .threads cimport Team


@cython.final
cdef class Closure:
    """Adds links to a closed graph of `bit_graphs`, in place.

    `levels` is condensed, or None: where a pair is joined, it gets the length that did it.
    """

    cdef uint64_t[:, ::1] graph
    cdef Py_ssize_t n, k, words, n_pending, steps
    cdef uint64_t* common      # the other neighbours of both ends of the link under examination
    cdef uint64_t* clique      # the last one grown
    cdef uint64_t* strangers
    cdef uint64_t* unsettled
    cdef uint64_t* choices     # (k, words) the candidates at each depth of a clique search
    cdef Py_ssize_t* members   # of `clique`, in the order admitted; a search leaves its find here
    cdef Py_ssize_t* counts    # by outsider: its neighbours in `clique`
    cdef Py_ssize_t* contacts  # (n, k) which they are
    cdef int32_t* pending      # the ends of links not yet examined
    cdef double[::1] levels
    cdef double level
    cdef Arena arena
    cdef Team team

    def __cinit__(self, uint64_t[:, ::1] graph, Py_ssize_t k, double[::1] levels):
        cdef Py_ssize_t n = graph.shape[0], words = graph.shape[1], n_bytes = 8 * words * (4 + k)
        self.graph, self.n, self.k, self.words, self.levels = graph, n, k, words, levels
        self.arena, self.team = Arena(), Team(1, 0)
        self.common = <uint64_t*>memset(self.arena.take(n_bytes), 0, n_bytes)
        self.clique, self.strangers = self.common + words, self.common + 2 * words
        self.unsettled, self.choices = self.common + 3 * words, self.common + 4 * words
        self.members, self.counts = self.arena.indices(n + k), self.arena.indices(n)
        self.contacts = self.arena.indices(n * k)
        self.pending = <int32_t*>self.arena.take(n * n * sizeof(int32_t))

    def add_graph(self, const uint64_t[:, ::1] links):
        cdef Py_ssize_t a, b
        with nogil:
            for a in range(self.n):
                b = a
                while (b := next_member(&links[a, 0], self.words, b + 1)) >= 0:
                    self.add(a, b)

    def add_pairs(self, const Py_ssize_t[::1] places, const double[::1] lengths):
        """Add the pairs at these places in a condensed matrix, given by rising length."""
        cdef Py_ssize_t link, a, later, n = self.n
        with nogil:
            for link in range(places.shape[0]):
                later = n * (n - 1) // 2 - 1 - places[link]
                a = n - 2 - <Py_ssize_t>((sqrt(8 * later + 1) - 1) / 2)
                self.level = lengths[link]
                self.add(a, places[link] - row_offset(n, a))

    cdef int add(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.join_and_note(a, b)
        while self.n_pending:
            self.n_pending -= 1
            a, b = self.pending[2 * self.n_pending], self.pending[2 * self.n_pending + 1]
            while self.find_gap(a, b):
                self.grow()
                self.team.check_interrupt()
            self.tick()
        return 0

    cdef inline uint64_t* near(self, Py_ssize_t item) noexcept nogil:
        return &self.graph[item, 0]

    cdef inline int tick(self) except -1 nogil:
        self.steps += 1
        return self.team.check_interrupt() if self.steps & 255 == 0 else 0

    cdef inline void record(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        self.levels[pair_index(self.n, a, b)] = self.level

    cdef void join_and_note(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """If the link is new, make it and leave it to be examined."""
        if not holds(self.near(a), b):
            insert(self.near(a), b)
            insert(self.near(b), a)
            if self.levels is not None:
                self.record(a, b)
            self.pending[2 * self.n_pending], self.pending[2 * self.n_pending + 1] = a, b
            self.n_pending += 1

    cdef int find_clique(
        self, const uint64_t* among, Py_ssize_t a, Py_ssize_t b, Py_ssize_t size
    ) except -1 nogil:
        """Whether `size` < k of `among` are joined to a, b and each other. They start `members`."""
        cdef uint64_t* left = self.choices + size * self.words
        cdef Py_ssize_t item = -1, _
        if size == 0:
            return True
        intersect(left, among, self.near(a), self.words)
        discard(left, a)
        if not intersect(left, left, self.near(b), self.words):
            return False
        self.tick()
        for _ in range(1 if size == 1 else count_members(left, self.words) - size + 1):
            item = self.members[size - 1] = next_member(left, self.words, item + 1)
            discard(left, item)
            if self.find_clique(left, item, item, size - 1):
                return True
        return False

    cdef int reaches(
        self, Py_ssize_t item, const uint64_t* others, Py_ssize_t size
    ) except -1 nogil:
        """Whether `item` and a stranger among `others` share a clique of `size` in `common`."""
        cdef Py_ssize_t other = -1
        if subtract(self.strangers, others, self.near(item), self.words):
            while (other := next_member(self.strangers, self.words, other + 1)) >= 0:
                if self.find_clique(self.common, item, other, size):
                    return True
        return False

    cdef int find_gap(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        """Whether k + 2 objects with this link lack just one. If so, `members` has k + 1 of them.

        The missing link has one end at a or b, or both among their common neighbours.
        """
        cdef Py_ssize_t k = self.k, item = -1
        intersect(self.common, self.near(a), self.near(b), self.words)
        discard(self.common, a)
        discard(self.common, b)
        if count_members(self.common, self.words) < k - 1:
            return False
        self.members[k - 1], self.members[k] = a, b
        if self.reaches(a, self.near(b), k - 1) or self.reaches(b, self.near(a), k - 1):
            return True
        if k > 1 and subtract(self.unsettled, self.common, self.clique, self.words):
            while (item := next_member(self.unsettled, self.words, item + 1)) >= 0:
                if self.reaches(item, self.common, k - 2):
                    self.members[k - 2] = item
                    return True
        return False

    cdef void grow(self) noexcept nogil:
        """Admit every object with k neighbours among the members, and join them all."""
        cdef Py_ssize_t k = self.k, words = self.words, size = k + 1, place = 0, item, other, i, j
        memset(self.clique, 0, 8 * words)
        memset(self.counts, 0, self.n * sizeof(Py_ssize_t))
        for i in range(size):
            insert(self.clique, self.members[i])
        while place < size:
            item, other, place = self.members[place], -1, place + 1
            if subtract(self.strangers, self.near(item), self.clique, words):
                while (other := next_member(self.strangers, words, other + 1)) >= 0:
                    self.contacts[other * k + self.counts[other]] = item
                    self.counts[other] += 1
                    if self.counts[other] == k:
                        insert(self.clique, other)
                        self.members[size], size = other, size + 1
        for other in range(self.n):
            if 1 < self.counts[other] < k:
                for i in range(other * k, other * k + self.counts[other]):
                    for j in range(other * k, i):
                        self.join_and_note(self.contacts[i], self.contacts[j])
        for place in range(size):
            item = other = self.members[place]
            if self.levels is not None:
                subtract(self.strangers, self.clique, self.near(item), words)
                while (other := next_member(self.strangers, words, other + 1)) >= 0:
                    self.record(item, other)
            unite(self.near(item), self.clique, words)
