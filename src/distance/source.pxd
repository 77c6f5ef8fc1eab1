from .arena cimport Arena


cdef extern from * nogil:
    """
    #define prefetch_far(address) __builtin_prefetch(address, 0, 2)
    """
    void prefetch_far(const void*)

cdef enum:
    LOOKAHEAD = 192     # cache misses kept in flight down a column
    MAX_FILL_ROWS = 32  # rows in one call of fill: enough to load each column once from memory
    COLUMN_BLOCK = 32   # ranges that start at multiples of this waste no vector lanes


cdef class Source:
    cdef readonly Py_ssize_t n
    cdef readonly double cost  # rough nanoseconds per pair, to size teams and tasks
    cdef readonly bint is_stored  # then read a row at a time, and only right of the diagonal
    cdef Py_ssize_t batch      # rows that are much cheaper together than one by one
    cdef Arena arena
    cdef Py_ssize_t* columns   # the object in each column
    cdef Py_ssize_t width

    cdef bint is_cheap(self, Py_ssize_t item) noexcept nogil
    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil
    cdef void select_all(self) noexcept nogil
    cdef void retire(self, Py_ssize_t column) noexcept nogil
    cdef void descend(self, bint descending) noexcept nogil
    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil
