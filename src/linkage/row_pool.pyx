"""Memory for rows of dissimilarities: it grows as needed, and narrows as clusters merge."""

cimport cython
from libc.string cimport memset

from .arena cimport Arena
from .threads cimport Team, blocks_of

cdef enum:
    CHUNK_FLOOR = 400000   # doubles: one block serves a small tree, and malloc then reuses it
    HUGE_PAGE = 262144     # doubles
    CHUNK_LIMIT = 4194304  # doubles: 32 MB, nearly all of it on huge pages


cdef inline Py_ssize_t stride_for(Py_ssize_t width) noexcept nogil:
    """An odd number of cache lines, so that a column's entries fall in different cache sets."""
    return HEADER_DOUBLES + blocks_of(width, 16) * 16


@cython.final
cdef class RowPool:
    """At most one row for each of n items.

    `before_growing(bytes held, bytes wanted)` may raise, to refuse more memory.
    """

    def __init__(self, Py_ssize_t n, before_growing):
        cdef Arena arena = Arena()
        self.arena, self.before_growing, self.stride = arena, before_growing, stride_for(n)
        cdef Py_ssize_t doubles = min(max(n * n // 32, <Py_ssize_t>CHUNK_FLOOR), CHUNK_LIMIT)
        cdef Py_ssize_t chunk_rows = max(4, min(doubles // self.stride, 3 * n // 8))
        self.chunk_doubles = chunk_rows * self.stride
        self.chunks = <double**>arena.take((n // chunk_rows + 1) * sizeof(double*))
        self.rows = <double**>arena.take(n * sizeof(double*))
        memset(self.rows, 0, n * sizeof(double*))

    cdef double* acquire(self, Py_ssize_t item, Team team) except NULL nogil:
        if self.free == NULL:
            with gil:
                if self.n_chunks:
                    self.before_growing(
                        8 * self.n_chunks * self.chunk_doubles, 8 * self.chunk_doubles
                    )
                self.chunks[self.n_chunks] = self.arena.doubles(self.chunk_doubles)
            if team.size > 1:
                team.each(touch_page, self.chunks[self.n_chunks], self.chunk_doubles // HUGE_PAGE)
            self.add_free_rows(self.chunks[self.n_chunks], 0)
            self.n_chunks += 1
        cdef double* row = self.free
        self.free, self.rows[item] = header(row).next_free, row
        header(row).owner, header(row).stamp = item, 0
        return row

    cdef void release(self, Py_ssize_t item) noexcept nogil:
        """The last row released is the next acquired, while it is still in cache."""
        cdef double* row = self.rows[item]
        header(row).owner, header(row).next_free = -1, self.free
        self.free, self.rows[item] = row, NULL

    cdef void add_free_rows(self, double* chunk, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t place
        cdef double* row
        for place in range(self.chunk_doubles // self.stride - 1, first - 1, -1):
            row = chunk + place * self.stride + HEADER_DOUBLES
            header(row).owner, header(row).next_free = -1, self.free
            self.free = row

    cdef int keep_columns(
        self, const Py_ssize_t* kept, Py_ssize_t count, Team team
    ) except -1 nogil:
        """Narrow every row to the rising columns `kept`. Rows move."""
        cdef Py_ssize_t chunk, used
        self.kept, self.n_kept = kept, count
        team.each(narrow_chunk, <void*>self, self.n_chunks)
        self.free, self.stride = NULL, stride_for(count)
        for chunk in range(self.n_chunks - 1, -1, -1):
            used = (<Py_ssize_t*>self.chunks[chunk])[HEADER_DOUBLES - 1]
            self.add_free_rows(self.chunks[chunk], used)
        return 0


cdef void touch_page(void* chunk, Py_ssize_t page, int thread) noexcept nogil:
    """The system clears a page when it is first touched, so the threads share that too."""
    (<double*>chunk)[page * HUGE_PAGE] = 0


cdef void narrow_chunk(void* pool, Py_ssize_t index, int thread) noexcept nogil:
    """Slide the chunk's rows down, and leave their number in the first header's spare word."""
    cdef double* chunk = (<RowPool>pool).chunks[index]
    cdef const Py_ssize_t* kept = (<RowPool>pool).kept
    cdef Py_ssize_t count = (<RowPool>pool).n_kept, stride = (<RowPool>pool).stride
    cdef Py_ssize_t place, column, used = 0
    cdef double* old
    cdef double* new
    for place in range((<RowPool>pool).chunk_doubles // stride):
        old = chunk + place * stride + HEADER_DOUBLES
        if header(old).owner >= 0:
            new = chunk + used * stride_for(count) + HEADER_DOUBLES
            header(new)[0] = header(old)[0]
            for column in range(count):
                new[column] = old[kept[column]]
            (<RowPool>pool).rows[header(new).owner] = new
            used += 1
    (<Py_ssize_t*>chunk)[HEADER_DOUBLES - 1] = used
