"""The merges that the objects' shortlists of neighbours suffice to prove.

A cluster's reach follows from its members' by the linkage's own rule, and no cluster that is on
none of their lists can be nearer than that. So a listed cluster within the reach is the nearest
of all. The lists bound each listed cluster's distance from below, and few need measuring.
"""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t

from .arena cimport Arena
from .chain cimport Chain
from .clusters cimport Neighbour
from .disjoint cimport find_root
from .lance_williams cimport AVERAGE, COMPLETE, WARD, WEIGHTED
from .members cimport Whole, from_total, joined, no_pairs, pair_term
from .shortlists cimport ROOM, Shortlist, Shortlists
from .simd cimport inlined, prefetch
from .source cimport MAX_FILL_ROWS, Source

import numpy as np

from .rows import KINDS

cdef enum:
    MOST_MEMBERS = MAX_FILL_ROWS       # a larger cluster is left for a later stage
    FEW_COLUMNS = 8                    # members measured at a time, but for whole clusters
    MOST_COLUMNS = FEW_COLUMNS + 2 * MOST_MEMBERS

cdef double ROUNDING = 1e-12  # of a difference between sums of up to 2,048 terms
cdef double[2] UNLESS_ALL = [INFINITY, 0]  # looked up, where a branch would be mispredicted

cdef struct Member:
    int32_t cluster, next  # the next member, or -1
    double mass

cdef struct Cluster:  # named after its first member
    Whole whole
    int32_t count, last
    # Of its pairs on the lists of the cluster being searched for; blank between searches.
    int32_t n_listed
    double listed    # their total
    double replaced  # what they would total at the reach

cdef struct Candidate:
    double bound
    int32_t cluster
    bint tight  # all its pairs are listed

cdef struct Search:
    Py_ssize_t item, n_members, n_open
    Py_ssize_t members[MOST_MEMBERS]
    # Another cluster's pairs, were all at the reach, would total so much for its mass and count.
    double per_mass, per_member
    Neighbour found


@cython.final
cdef class ShortlistChain(Chain):
    """`kind` is complete, average, weighted or Ward. `masses` are 1 for weighted linkage.

    The lists may be of lower bounds on `source`. A cluster whose nearest cannot be proved stays as
    it is, and so do those that wait for it.
    """

    cdef Shortlists shortlists
    cdef Source source
    cdef int kind
    cdef bint rooted
    cdef Member* members
    cdef Cluster* clusters
    cdef Py_ssize_t* listed  # clusters
    cdef Candidate* open

    def __init__(
        self, Shortlists shortlists, Source source, str kind, bint rooted,
        const double[::1] masses, heights,
    ):
        cdef Py_ssize_t item, n = source.n, most = MOST_MEMBERS * ROOM
        cdef Arena arena = shortlists.arena
        self.shortlists, self.source, self.team = shortlists, source, shortlists.team
        self.kind, self.rooted = KINDS[kind], rooted
        self.prepare(n, heights, arena)
        self.members = <Member*>arena.take(n * sizeof(Member))
        self.clusters = <Cluster*>arena.take(n * sizeof(Cluster))
        self.listed = arena.indices(most)
        self.open = <Candidate*>arena.take(most * sizeof(Candidate))
        for item in range(n):
            self.members[item] = Member(item, -1, masses[item])
            self.clusters[item] = Cluster(
                Whole(masses[item], 0), 1, item, 0, no_pairs(self.kind), 0
            )

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double gap) except -1 nogil:
        cdef Cluster* both = &self.clusters[b]
        cdef Py_ssize_t item = b
        self.members[both.last].next, both.last = a, self.clusters[a].last
        both.count += self.clusters[a].count
        both.whole.spread += self.clusters[a].whole.spread + (gap * gap if self.rooted else gap)
        if self.kind != WEIGHTED:
            both.whole.mass += self.clusters[a].whole.mass
        while item >= 0:
            self.members[item].cluster = b
            if self.kind == WEIGHTED:
                self.members[item].mass /= 2
            item = self.members[item].next
        return 0

    cdef int nearest(self, Py_ssize_t item, Neighbour previous, Neighbour* found) except -1 nogil:
        cdef Search search
        found[0] = Neighbour(INFINITY, -1)
        if self.clusters[item].count > MOST_MEMBERS:
            return 0
        search.item, search.n_members = item, list_members(self, item, search.members)
        search.found = Neighbour(reach_of(self, &search), -1)
        if previous.item >= 0 and previous.distance <= search.found.distance:
            search.found = previous
        if self.kind == COMPLETE:
            bound_candidates(COMPLETE, self, &search)
        elif self.kind == WARD:
            bound_candidates(WARD, self, &search)
        else:
            bound_candidates(AVERAGE, self, &search)
        while search.n_open:
            settle_likeliest(self, &search)
            if not is_usable(self, search.found):
                break  # the rest seldom do better, and giving up is never wrong
        found[0] = search.found
        return 0


cdef inline Py_ssize_t list_members(
    ShortlistChain self, Py_ssize_t item, Py_ssize_t* out
) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef size_t line
    while item >= 0:
        for line in range(sizeof(Shortlist) // 64):  # it is searched now, or may well be next
            prefetch(<const char*>&self.shortlists.lists[item] + 64 * line)
        out[count], item = item, self.members[item].next
        count += 1
    return count


cdef inline double reach_of(ShortlistChain self, Search* search) noexcept nogil:
    """For complete linkage, the member of the widest reach is also put first."""
    cdef Py_ssize_t* members = search.members
    cdef const double* reaches = self.shortlists.reach
    cdef Py_ssize_t place
    cdef double reach, mass, total_mass = 0, weighted = 0, plain = 0
    for place in range(search.n_members):
        reach, mass = reaches[members[place]], self.members[members[place]].mass
        if self.kind == COMPLETE and reach > reaches[members[0]]:
            members[0], members[place] = members[place], members[0]
        reach = reach * reach if self.rooted else reach
        total_mass, weighted, plain = total_mass + mass, weighted + mass * reach, plain + reach
    search.per_mass, search.per_member = (plain, weighted) if self.kind == WARD else (weighted, 0.0)
    if self.kind == COMPLETE or search.n_members == 1:
        return reaches[members[0]]
    return sqrt(weighted / total_mass) if self.rooted else weighted / total_mass


cdef inline inlined bound_candidates(int kind, ShortlistChain self, Search* search) noexcept nogil:
    """Total the members' lists by cluster, and open the clusters that could be nearest.

    Under complete linkage, a cluster within the reach is wholly on the widest list.
    """
    cdef Py_ssize_t member, entry, place, n_open = 0, count = 0
    cdef const Shortlist* shortlist
    cdef const Member* members = self.members
    cdef const Member* other
    cdef Cluster* clusters = self.clusters
    cdef Cluster* cluster
    cdef Py_ssize_t* listed = self.listed
    cdef Cluster own = clusters[search.item]
    cdef double mass, reach, value
    cdef bint tight, rooted = self.rooted
    for place in range(1 if kind == COMPLETE else search.n_members):
        member = search.members[place]
        shortlist, reach = &self.shortlists.lists[member], self.shortlists.reach[member]
        mass = members[member].mass
        for entry in range(self.shortlists.counts[member]):
            other = &members[shortlist.items[entry]]
            cluster, listed[count] = &clusters[other.cluster], other.cluster
            count += cluster.n_listed == 0
            cluster.n_listed += 1
            value = pair_term(kind, rooted, mass, other.mass, shortlist.distances[entry])
            cluster.listed = joined(kind, cluster.listed, value)
            cluster.replaced += pair_term(kind, rooted, mass, other.mass, reach)
    for place in range(count):
        member = listed[place]
        cluster = &clusters[member]
        tight = cluster.n_listed == <Py_ssize_t>own.count * cluster.count
        if kind == COMPLETE:
            value = cluster.listed + UNLESS_ALL[cluster.n_listed == cluster.count]
        else:
            value = search.per_mass * cluster.whole.mass + search.per_member * cluster.count
            value -= cluster.replaced + ROUNDING * fabs(value)
            value = cluster.listed + value * (not tight)
        value = from_total(kind, rooted, value, own.whole, cluster.whole)
        cluster.n_listed, cluster.listed, cluster.replaced = 0, no_pairs(kind), 0
        self.open[n_open] = Candidate(value, member, tight)
        n_open += (value <= search.found.distance) & (member != search.item) & (
            member != search.found.item
        )
    search.n_open = n_open


cdef inline bint is_usable(ShortlistChain self, Neighbour found) noexcept nogil:
    return found.item >= 0 and self.links.height[found.item] < INFINITY


cdef inline bint could_win(ShortlistChain self, double distance, Neighbour found) noexcept nogil:
    """Of equals, the first that is in play wins, and the previous link comes first."""
    return distance < found.distance or distance == found.distance and not is_usable(self, found)


cdef void settle_likeliest(ShortlistChain self, Search* search) noexcept nogil:
    """Close the candidates of least bound, or all once none could be nearest."""
    cdef Py_ssize_t columns[MOST_COLUMNS]
    cdef Py_ssize_t place, best, width = 0
    cdef Candidate candidate
    cdef Candidate* open = self.open
    cdef double least
    cdef bint tight = False
    while search.n_open and width < FEW_COLUMNS and not tight:
        best, least = 0, open[0].bound
        for place in range(1, search.n_open):
            best += (place - best) * (open[place].bound < least)
            least = min(least, open[place].bound)
        if not could_win(self, least, search.found):
            search.n_open = 0
            break
        candidate = open[best]
        search.n_open -= 1
        open[best] = open[search.n_open]
        tight = candidate.tight
        if tight and self.shortlists.source is self.source:
            search.found = Neighbour(least, candidate.cluster)
        else:
            width += list_members(self, candidate.cluster, &columns[width])
    if width:
        measure(self, search, columns, width)


cdef void measure(
    ShortlistChain self, Search* search, const Py_ssize_t* columns, Py_ssize_t width
) noexcept nogil:
    """`columns` are whole clusters' members, one cluster after another."""
    cdef double scratch[MOST_MEMBERS * MOST_COLUMNS]
    cdef double* rows[MOST_MEMBERS]
    cdef const Member* other
    cdef Py_ssize_t r, column
    cdef double distance, total = no_pairs(self.kind)
    for r in range(MOST_MEMBERS):
        rows[r] = &scratch[r * width]
    self.source.select(columns, width)
    self.source.fill(search.members, search.n_members, 0, width, rows)
    for column in range(width):
        other = &self.members[columns[column]]
        for r in range(search.n_members):
            total = joined(self.kind, total, pair_term(
                self.kind, self.rooted, self.members[search.members[r]].mass, other.mass,
                rows[r][column],
            ))
        if other.next < 0:
            distance = from_total(
                self.kind, self.rooted, total, self.clusters[search.item].whole,
                self.clusters[other.cluster].whole,
            )
            if could_win(self, distance, search.found):
                search.found = Neighbour(distance, other.cluster)
            total = no_pairs(self.kind)


def join_nearest(Shortlists shortlists, double[:, ::1] merges):
    """For single linkage, where any object may join its nearest at once. Return how many merges.

    They are made in order of height, so a cluster's name is in it by the time that others join.
    """
    cdef Py_ssize_t item, entry, a, b, count = 0, n = shortlists.source.n
    cdef Py_ssize_t* parent = shortlists.arena.indices(n)
    cdef Py_ssize_t* nearest = shortlists.arena.indices(n)
    cdef double[::1] gaps = np.full(n, INFINITY)
    for item in range(n):
        parent[item] = nearest[item] = item
        for entry in range(shortlists.counts[item]):
            if shortlists.lists[item].distances[entry] < gaps[item]:
                gaps[item] = shortlists.lists[item].distances[entry]
                nearest[item] = shortlists.lists[item].items[entry]
    cdef const Py_ssize_t[::1] order = gaps.base.argsort(kind="stable")
    for entry in range(n):
        a, b = find_root(parent, order[entry]), find_root(parent, nearest[order[entry]])
        if a != b:
            merges[count, 0], merges[count, 1], merges[count, 2] = a, b, gaps[order[entry]]
            parent[a] = b
            count += 1
    return count
