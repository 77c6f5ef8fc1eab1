# Selection by rank, in linear expected time and with no branch on the data.

from libc.stdint cimport uint64_t

from .heap cimport Entry, precedes

ctypedef fused Ranked:
    double  # finite
    Entry   # of distinct items


cdef inline bint is_less(Ranked a, Ranked b) noexcept nogil:
    if Ranked is double:
        return a < b
    else:
        return precedes(a, b)


cdef inline Py_ssize_t gather_below(
    Ranked* values, Py_ssize_t count, Ranked pivot, bint or_equal
) noexcept nogil:
    """Move the values below `pivot` to the front, and count them."""
    cdef Py_ssize_t place, below = 0
    cdef Ranked value
    for place in range(count):
        value = values[place]
        values[place] = values[below]
        values[below] = value
        below += not is_less(pivot, value) if or_equal else is_less(value, pivot)
    return below


cdef inline Py_ssize_t select_least(
    Ranked* values, Py_ssize_t count, Py_ssize_t wanted
) noexcept nogil:
    """Move the `wanted` least to the front. Returns how many after them may be out of order."""
    cdef uint64_t random = count
    cdef Py_ssize_t picks[3]
    cdef Py_ssize_t place, below
    cdef Ranked pivot
    while 0 < wanted < count:
        for place in range(3):
            random = random * <uint64_t>6364136223846793005 + 1
            picks[place] = ((random >> 32) * count) >> 32
        if is_less(values[picks[1]], values[picks[0]]):
            picks[0], picks[1] = picks[1], picks[0]
        if is_less(values[picks[2]], values[picks[1]]):
            picks[1] = picks[0] if is_less(values[picks[2]], values[picks[0]]) else picks[2]
        pivot = values[picks[1]]
        values[picks[1]] = values[count - 1]
        below = gather_below(values, count - 1, pivot, False)
        values[count - 1] = values[below]
        values[below] = pivot
        if wanted <= below:
            count = below
            continue
        if Ranked is double:
            if below == 0:  # the pivot is the least: only setting its equals aside makes progress
                below = gather_below(values + 1, count - 1, pivot, True)
                if wanted <= below:
                    return 0
        values, count, wanted = values + below + 1, count - below - 1, wanted - below - 1
    return count - wanted


cdef inline double value_of_rank(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """Ranks count from 0. `values` are reordered."""
    cdef Py_ssize_t place, unordered = select_least(values, count, rank)
    cdef double least = values[rank]
    for place in range(rank + 1, rank + unordered):
        least = min(least, values[place])
    return least
