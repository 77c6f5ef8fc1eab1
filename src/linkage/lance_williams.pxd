# The Lance-Williams updates: a merged cluster's dissimilarity to others, from its two parts'.
# Average, weighted and Ward keep SciPy's order of operations, so that ties fall the same way.

from .simd cimport v_abs, v_all, v_max, v_min, v_sqrt, vec


cdef enum:  # those after WARD need a queue
    SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN, LINEAR, LINEAR_BY_SIZE

cdef struct Rule:
    int kind
    bint rooted  # Ward, centroid, median: values are distances, and the update is of their squares
    double alpha_a, alpha_b, beta, gamma  # LINEAR; by size, each alpha is times its part's share

cdef struct Union:
    double size_a, size_b, gap  # of the two clusters being merged


cdef inline vec term(bint rooted, vec coefficient, vec value) noexcept nogil:
    if rooted:
        return coefficient * value * value
    return coefficient * value


cdef inline vec updated(
    int kind, const Rule* rule, Union parts, vec to_a, vec to_b, vec sizes
) noexcept nogil:
    """`kind` is rule.kind, passed as a constant so that the choice is made outside the loop."""
    cdef vec value, share, one = v_all(1), gap = v_all(parts.gap)
    cdef vec size_a = v_all(parts.size_a), size_b = v_all(parts.size_b)
    cdef bint rooted = rule.rooted
    if kind == SINGLE:
        return v_min(to_a, to_b)
    if kind == COMPLETE:
        return v_max(to_a, to_b)
    if kind == AVERAGE:
        return (size_a * to_a + size_b * to_b) / (size_a + size_b)
    if kind == WEIGHTED:
        return 0.5 * (to_a + to_b)
    if kind == LINEAR or kind == LINEAR_BY_SIZE:
        value, share = v_all(rule.alpha_a), v_all(rule.alpha_b)
        if kind == LINEAR_BY_SIZE:
            value, share = value * size_a / (size_a + size_b), share * size_b / (size_a + size_b)
        return value * to_a + share * to_b + rule.beta * gap + rule.gamma * v_abs(to_a - to_b)
    if kind == WARD:
        share = one / (size_a + size_b + sizes)
        value = (
            term(rooted, (sizes + size_a) * share, to_a)
            + term(rooted, (sizes + size_b) * share, to_b)
            - term(rooted, sizes * share, gap)
        )
    elif kind == CENTROID:
        share, value = size_a / (size_a + size_b), size_b / (size_a + size_b)
        value = (
            term(rooted, share, to_a) + term(rooted, value, to_b) - term(rooted, share * value, gap)
        )
    else:
        value = 0.5 * (term(rooted, one, to_a) + term(rooted, one, to_b))
        value = value - term(rooted, v_all(0.25), gap)
    if rooted:
        return v_sqrt(v_max(value, v_all(0)))
    return value
