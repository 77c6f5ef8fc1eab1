from .disjoint cimport find_root


cdef inline void number_merges(
    const double* merges, const Py_ssize_t* order, Py_ssize_t n, double unit, Py_ssize_t* parent,
    double* Z,
) noexcept nogil:
    """Write SciPy's matrix for the merges in this order, or as given. `parent` has room for 2n."""
    cdef Py_ssize_t step, a, b
    cdef const double* merge
    cdef double* row
    for a in range(2 * n - 1):
        parent[a] = a
    for step in range(n - 1):
        merge = merges + 4 * (step if order == NULL else order[step])
        a, b = find_root(parent, <Py_ssize_t>merge[0]), find_root(parent, <Py_ssize_t>merge[1])
        parent[a] = parent[b] = n + step
        row = Z + 4 * step
        row[0], row[1], row[2] = min(a, b), max(a, b), merge[2] * unit
        row[3] = (1 if a < n else Z[4 * (a - n) + 3]) + (1 if b < n else Z[4 * (b - n) + 3])
