# The nearest-neighbour chain: follow nearest neighbours until two are each other's.
# The rule must be reducible. The caller finds the neighbours and makes the merges:
#
#     while next_search(&links):
#         nearest = the neighbour of links.top, where links.previous wins a tie
#         if follow(&links, nearest): merge links.a into links.b

from libc.math cimport INFINITY

from .arena cimport Arena
from .clusters cimport Neighbour


cdef struct Links:
    Py_ssize_t n, n_merges, length, lowest
    # An empty chain restarts from the lowest item, which breaks ties as SciPy does, or else from
    # the newest cluster, whose surroundings are at hand.
    bint from_lowest
    Py_ssize_t top, a, b
    Neighbour previous
    Neighbour* chain   # each item with its distance from the one before
    Py_ssize_t* place  # by item: its position in the chain, or -1
    double* height     # by item: of the merge that made it; +inf once it is out of play
    double* merges     # (a, b, height, unused), in no order of height


cdef inline int new_links(Links* links, Py_ssize_t n, bint from_lowest, Arena arena) except -1:
    cdef Py_ssize_t item
    links.n, links.from_lowest = n, from_lowest
    links.n_merges = links.length = links.lowest = links.b = 0
    links.chain = <Neighbour*>arena.take(n * sizeof(Neighbour))
    links.place, links.height = arena.indices(n), arena.doubles(n)
    for item in range(n):
        links.place[item], links.height[item] = -1, -INFINITY
    return 0


cdef inline bint next_search(Links* links) noexcept nogil:
    """Set `top` and `previous`, unless no merge is left to make."""
    cdef Py_ssize_t start = links.b
    if links.length == 0:
        while links.lowest < links.n and links.height[links.lowest] == INFINITY:
            links.lowest += 1
        if links.lowest == links.n or links.n_merges == links.n - 1:
            return False
        if links.from_lowest or links.height[start] == INFINITY:
            start = links.lowest
        links.chain[0], links.place[start], links.length = Neighbour(INFINITY, start), 0, 1
    links.top = links.chain[links.length - 1].item
    links.previous.distance = links.chain[links.length - 1].distance
    links.previous.item = links.chain[links.length - 2].item if links.length > 1 else -1
    return True


cdef inline bint follow(Links* links, Neighbour nearest) noexcept nogil:
    """Extend the chain, or record a merge and say so. `nearest.item` is -1 if it is unknown."""
    cdef double* merge = links.merges + 4 * links.n_merges
    cdef Py_ssize_t a = min(links.top, nearest.item), b = max(links.top, nearest.item)
    if nearest.item < 0 or links.height[nearest.item] == INFINITY:
        while links.length:  # every link waits on a merge that this run cannot make
            links.length -= 1
            links.height[links.chain[links.length].item] = INFINITY
        return False
    if nearest.item == links.previous.item:
        links.length -= 2
        links.place[b] = -1
    elif links.place[nearest.item] < 0:
        links.chain[links.length], links.place[nearest.item] = nearest, links.length
        links.length += 1
        return False
    else:  # a loop: its links are equal but for rounding
        while links.length:
            links.length -= 1
            links.place[links.chain[links.length].item] = -1
    # Rounding must not put a parent below its child.
    merge[0], merge[1], merge[2] = a, b, max(nearest.distance, links.height[a], links.height[b])
    links.a, links.b, links.height[a], links.height[b] = a, b, INFINITY, merge[2]
    links.n_merges += 1
    return True
