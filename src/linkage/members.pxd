# The Lance-Williams recurrences unrolled: two clusters' dissimilarity from their members' alone.
#
# Each member has a mass: its size, or for weighted linkage 1/2 to the power of its depth. Over the
# pairs of members a of A and b of B, single and complete linkage take the least and greatest d;
# average and weighted linkage take Σ m_a m_b d / (m_A m_B); and Ward's takes
#
#     (Σ (m_a + m_b) d² - m_B s_A - m_A s_B) / (m_A + m_B),
#
# where a cluster's spread s is the sum of the squared heights of the merges among its members.

from libc.math cimport INFINITY, sqrt

from .lance_williams cimport COMPLETE, SINGLE, WARD


cdef struct Whole:
    double mass, spread


cdef inline double no_pairs(int kind) noexcept nogil:
    return INFINITY if kind == SINGLE else -INFINITY if kind == COMPLETE else 0


cdef inline double joined(int kind, double total, double more) noexcept nogil:
    if kind == SINGLE:
        return min(total, more)
    return max(total, more) if kind == COMPLETE else total + more


cdef inline double pair_term(
    int kind, bint rooted, double mass_a, double mass_b, double value
) noexcept nogil:
    if kind == SINGLE or kind == COMPLETE:
        return value
    if kind == WARD:
        return (mass_a + mass_b) * (value * (value if rooted else 1))
    return mass_a * mass_b * value


cdef inline double from_total(int kind, bint rooted, double total, Whole a, Whole b) noexcept nogil:
    if kind == SINGLE or kind == COMPLETE:
        return total
    if kind != WARD:
        return total / (a.mass * b.mass)
    total = (total - b.mass * a.spread - a.mass * b.spread) / (a.mass + b.mass)
    return sqrt(max(total, 0.0)) if rooted else total
