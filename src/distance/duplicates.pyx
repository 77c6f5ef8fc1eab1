"""Find equal rows by hashing, in O(n d)."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from .arena cimport Arena


cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 32)) * <uint64_t>0x9e3779b97f4a7c15
    return bits ^ (bits >> 29)


cdef inline uint64_t hash_row(const double* row, Py_ssize_t d) noexcept nogil:
    """Three states take the features in turn, so that none waits for its last product."""
    cdef uint64_t bits, a = 0, b = 1, c = 2
    cdef double value
    cdef Py_ssize_t feature
    for feature in range(d):
        value = row[feature] + 0.0  # -0.0 becomes 0.0
        memcpy(&bits, &value, 8)
        a, b, c = b, c, mix(a ^ bits)
    return mix(mix(mix(a) ^ b) ^ c) * <uint64_t>0xbf58476d1ce4e5b9


cdef inline bint equal_rows(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t feature
    for feature in range(d):
        if a[feature] != b[feature]:
            return False
    return True


def first_equal_rows(const double[:, ::1] X, Py_ssize_t[::1] first):
    """Set first[i] to the lowest row equal to row i, and return the number of distinct rows."""
    cdef Py_ssize_t row, slot, n = X.shape[0], d = X.shape[1], distinct = 0
    cdef int bits = int(2 * n).bit_length()
    cdef Py_ssize_t size = <Py_ssize_t>1 << bits
    cdef Arena arena = Arena()
    cdef Py_ssize_t* table = arena.indices(size)
    with nogil:
        memset(table, -1, size * sizeof(Py_ssize_t))
        for row in range(n):
            slot = hash_row(&X[row, 0], d) >> (64 - bits)
            while table[slot] >= 0 and not equal_rows(&X[row, 0], &X[table[slot], 0], d):
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot] = row
                distinct += 1
            first[row] = table[slot]
    return distinct
