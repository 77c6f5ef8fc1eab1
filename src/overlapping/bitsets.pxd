# Sets of objects, 64 to a word.

from libc.stdint cimport uint64_t


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t)
    int count_bits "__builtin_popcountll"(uint64_t)


cdef inline uint64_t bit(Py_ssize_t item) noexcept nogil:
    return <uint64_t>1 << (item & 63)


cdef inline bint holds(const uint64_t* members, Py_ssize_t item) noexcept nogil:
    return members[item >> 6] & bit(item) != 0


cdef inline void insert(uint64_t* members, Py_ssize_t item) noexcept nogil:
    members[item >> 6] |= bit(item)


cdef inline void discard(uint64_t* members, Py_ssize_t item) noexcept nogil:
    members[item >> 6] &= ~bit(item)


cdef inline Py_ssize_t next_member(
    const uint64_t* members, Py_ssize_t words, Py_ssize_t start
) noexcept nogil:
    """The first member from `start` on, or -1."""
    cdef Py_ssize_t word
    cdef uint64_t left, wanted = ~(bit(start) - 1)
    for word in range(start >> 6, words):
        left, wanted = members[word] & wanted, ~<uint64_t>0
        if left:
            return 64 * word + lowest_bit(left)
    return -1


cdef inline Py_ssize_t count_members(const uint64_t* members, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t word, count = 0
    for word in range(words):
        if members[word]:
            count += count_bits(members[word])
    return count


cdef inline bint intersect(
    uint64_t* out, const uint64_t* a, const uint64_t* b, Py_ssize_t words
) noexcept nogil:
    """Write the members of both, and say whether there are any. `out` may be `a`."""
    cdef Py_ssize_t word
    cdef uint64_t found = 0
    for word in range(words):
        out[word] = a[word] & b[word]
        found |= out[word]
    return found != 0


cdef inline bint subtract(
    uint64_t* out, const uint64_t* a, const uint64_t* b, Py_ssize_t words
) noexcept nogil:
    """Write the members of `a` that are not in `b`, and say whether there are any."""
    cdef Py_ssize_t word
    cdef uint64_t found = 0
    for word in range(words):
        out[word] = a[word] & ~b[word]
        found |= out[word]
    return found != 0


cdef inline void unite(uint64_t* members, const uint64_t* others, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(words):
        members[word] |= others[word]
