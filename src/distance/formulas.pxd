# Every metric, once: a term accumulated feature by feature, then a finish. Each lane is one pair,
# so a pair's sum runs in feature order whatever the vector width or thread count.

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY

from .elementary cimport v_count_bits, v_exp, v_log
from .simd cimport (
    inlined, v_abs, v_all, v_as_words, v_eq, v_lt, v_max, v_min, v_select, v_sqrt, vec,
)


cdef struct Formula:
    int term
    int finish
    Py_ssize_t n_features  # those that enter the sum
    Py_ssize_t stride      # doubles in a row: some finishes keep facts about it at its end
    const double* weights  # one per feature, or NULL
    double power           # Minkowski's p
    double total           # the weight of all features together
    double gain            # multiplies the result
    double one             # 1, where the compiler cannot see it
    bint gaps              # NaN marks a feature to leave out


cdef enum:
    SQUARED, ABSOLUTE, LARGEST, POWER, CAPPED, UNEQUAL, CANBERRA, CLARK, BRAY_CURTIS, DIVERGENCE,
    PRODUCT, BITS

cdef enum:
    SUM, ROOT, COSINE, CORRELATION, MEAN, RATIO, POWER_ROOT, HALF_ROOT
    # Rows are centred, and end with their mean and sum of squares.
    ONE_WAY, TWO_WAY
    # Rows are binary and end with their count of ones; the sum counts the ones in common.
    MISMATCH, HAMANN, JACCARD, DICE, OCHIAI, PHI, ROGERS_TANIMOTO, RUSSELL_RAO, SOKAL_SNEATH, YULE


cdef inline vec unless_zero(vec test, vec value) noexcept nogil:
    return v_select(v_eq(test, v_all(0)), v_all(0), value)


cdef inline vec raise_to(vec x, double power) noexcept nogil:
    """x^power for x >= 0."""
    cdef int remaining = <int>power if power <= 64 else 0
    cdef vec result = v_all(1)
    if remaining != power:
        return unless_zero(x, v_exp(v_log(x) * power))
    while remaining > 1:
        if remaining & 1:
            result = result * x
        remaining >>= 1
        x = x * x
    return result * x


cdef inline vec divergence(vec x, vec y) noexcept nogil:
    cdef vec middle = v_max((x + y) * 0.5, v_all(DBL_MIN))
    return x * v_log(x / middle) + y * v_log(y / middle)


cdef inline inlined accumulate(
    int term, bint weighted, vec x, vec y, double weight, double power, vec* first, vec* second
) noexcept nogil:
    """Add one feature of a pair. For POWER, `second` holds 1 / the pair's largest gap."""
    cdef vec value, gap = x - y
    if term == LARGEST:
        first[0] = v_max(v_abs(gap), first[0])
        return
    if term == SQUARED:
        value = gap * gap
    elif term == ABSOLUTE or term == BRAY_CURTIS:
        value = v_abs(gap)
    elif term == POWER:
        value = raise_to(v_abs(gap) * second[0], power)
    elif term == UNEQUAL:
        value = v_select(v_eq(x, y), v_all(0), v_all(1))
    elif term == CAPPED:
        value = v_min(v_all(1), v_abs(gap))
    elif term == CANBERRA or term == CLARK:
        value = v_abs(gap) / v_max(v_abs(x) + v_abs(y), v_all(DBL_MIN))
        if term == CLARK:
            value = value * value
    elif term == DIVERGENCE:
        value = divergence(x, y)
    elif term == PRODUCT:
        value = x * y
    else:
        value = v_count_bits(v_as_words(x) & v_as_words(y))
    if weighted:
        value = value * weight
    first[0] = first[0] + value
    if term == BRAY_CURTIS:
        value = v_abs(x + y)
        if weighted:
            value = value * weight
        second[0] = second[0] + value


cdef inline vec finish_intraclass(
    int finish, vec squares, vec mean_gap, vec spreads, double count
) noexcept nogil:
    """1 - ICC, with the variables as targets and the two rows as raters."""
    if finish == TWO_WAY:
        return unless_zero(squares, v_min(v_all(2), squares / spreads))
    cdef vec within = squares / v_all(count) + mean_gap * mean_gap
    cdef vec between = v_max(2.0 * spreads - squares, v_all(0)) / v_all(count - 1)
    return unless_zero(within, 2.0 * within / (between + within))


cdef inline vec finish_binary(
    int finish, vec both, vec ones_x, vec ones_y, vec total
) noexcept nogil:
    cdef vec only_x = ones_x - both, only_y = ones_y - both
    cdef vec differ = only_x + only_y
    cdef vec neither = v_max(total - both - differ, v_all(0))
    cdef vec cross = only_x * only_y
    if finish == MISMATCH:
        return differ / total
    if finish == HAMANN:
        return 2.0 * differ / total
    if finish == OCHIAI:
        return 1.0 - both / v_sqrt(ones_x * ones_y)
    if finish == PHI:
        return v_max(v_all(0), 1.0 - (both * neither - cross) / v_sqrt(
            (ones_x * (total - ones_x)) * (ones_y * (total - ones_y))
        ))
    if finish == JACCARD:
        return unless_zero(differ, differ / (both + differ))
    if finish == DICE:
        return differ / (2.0 * both + differ)
    if finish == ROGERS_TANIMOTO:
        return 2.0 * differ / (total + differ)
    if finish == RUSSELL_RAO:
        return (total - both) / total
    if finish == SOKAL_SNEATH:
        return 2.0 * differ / (2.0 * differ + both)
    return unless_zero(cross, 2.0 * cross / (both * neither + cross))


cdef inline vec finish_sum(
    int finish, const Formula* formula, vec first, vec second
) noexcept nogil:
    cdef vec value
    if finish == SUM:
        return first
    if finish == ROOT:
        return v_sqrt(first)
    if finish == COSINE or finish == CORRELATION:  # what is within the product's rounding is 0
        value = v_min(v_all(2), 1.0 - first)
        return v_select(v_lt(value, v_all((formula.n_features + 4) * DBL_EPSILON)), v_all(0), value)
    if finish == MEAN:
        return first / v_all(formula.total)
    if finish == RATIO:
        return first / second
    if finish == HALF_ROOT:
        return v_sqrt(v_max(v_all(0), first * 0.5))
    value = v_exp(v_min(v_log(first) / v_all(formula.power), v_all(709)))
    return v_select(v_lt(v_all(0), second), unless_zero(first, value) / second, v_all(INFINITY))
