"""Dissimilarities on demand: how every kernel reads them, whether stored or computed."""

from cython cimport floating
from libc.math cimport INFINITY
from libc.string cimport memcpy

from .arena cimport Arena
from .condensed cimport pair_index, row_offset

cdef enum:
    ALONG = 256  # how far along a row to prefetch


cdef class Source:
    """Rows of the dissimilarity matrix of n objects, against a chosen list of columns.

    The columns start as 0..n-1. They are state, so a Source serves one call.
    """

    def __init__(self, Py_ssize_t n, double cost, Py_ssize_t batch):
        cdef Py_ssize_t column
        self.n, self.width, self.cost, self.batch, self.arena = n, n, cost, batch, Arena()
        self.columns = self.arena.indices(n)
        for column in range(n):
            self.columns[column] = column

    def hasten(self, const double[::1] floors):
        """Allow values that differ in their last bits, given that none of object i's is below
        floors[i]. Return whether they will come sooner.
        """
        return False

    cdef bint is_cheap(self, Py_ssize_t item) noexcept nogil:
        """Whether an object's row may as well be made twice as kept."""
        return True

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        """Make these objects the columns, in this order. count <= n."""
        cdef Py_ssize_t column
        self.width = count
        for column in range(count):
            self.columns[column] = objects[column]

    cdef void select_all(self) noexcept nogil:
        """Make the columns 0..n-1 again."""
        cdef Py_ssize_t column
        for column in range(self.n):
            self.columns[column] = column
        self.select(self.columns, self.n)

    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        """Say that a column's values no longer matter, until the next select."""

    cdef void descend(self, bint descending) noexcept nogil:
        """Say whether a fill is followed by the same columns of the next row, or by later ones."""

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        """Set rows[r][c] to d(objects[r], the object in column c), for start <= c < stop.

        Nothing else is written, and any number of threads may fill at once. An object's value
        against itself is finite, but need not be 0. count <= MAX_FILL_ROWS.
        """


cdef class Condensed(Source):
    """A stored float32 or float64 condensed matrix, read in place as max(value, floor) * gain."""

    cdef object values
    cdef const double* doubles
    cdef const float* floats
    cdef double gain, floor
    cdef Py_ssize_t* offsets  # by column: its object's row_offset, until it is retired
    cdef bint descending
    cdef bint rising          # the columns are in the objects' order

    def __init__(self, values, Py_ssize_t n, double gain=1, double floor=-INFINITY):
        cdef const double[::1] doubles
        cdef const float[::1] floats
        Source.__init__(self, n, 2.0, 1)
        self.values, self.gain, self.floor, self.is_stored = values, gain, floor, True
        self.offsets = self.arena.indices(n)
        self.select(self.columns, n)
        if values.itemsize == 4:
            floats = values
            self.floats = &floats[0]
        else:
            doubles = values
            self.doubles = &doubles[0]

    cdef void select(self, const Py_ssize_t* objects, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t column
        Source.select(self, objects, count)
        self.rising = True
        for column in range(count):
            self.offsets[column] = row_offset(self.n, objects[column])
            self.rising &= column == 0 or objects[column - 1] < objects[column]

    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        self.offsets[column] = -1  # that of row 0, which then stays in cache

    cdef void descend(self, bint descending) noexcept nogil:
        self.descending = descending

    cdef void fill(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** rows,
    ) noexcept nogil:
        cdef Py_ssize_t r, ahead
        for r in range(count):
            ahead = self.n - objects[r] - 2 if self.descending else ALONG
            if self.floats != NULL:
                gather(self, self.floats, objects[r], ahead, start, stop, rows[r])
            else:
                gather(self, self.doubles, objects[r], ahead, start, stop, rows[r])


cdef void gather(
    Condensed source, const floating* values, Py_ssize_t i, Py_ssize_t ahead,
    Py_ssize_t start, Py_ssize_t stop, double* row,
) noexcept nogil:
    cdef const Py_ssize_t* columns = source.columns
    cdef const Py_ssize_t* offsets = source.offsets
    cdef const floating* later = values + row_offset(source.n, i)
    cdef double line[8]
    cdef Py_ssize_t column, half, diagonal = start, beyond = stop
    cdef double gain = source.gain, floor = source.floor
    if not source.rising:
        for column in range(start, stop):
            half = columns[column]
            row[column] = 0 if half == i else values[pair_index(source.n, i, half)]
    else:
        if start < stop and columns[start] > i:
            beyond = start
        while diagonal < beyond:
            half = (diagonal + beyond) >> 1
            diagonal, beyond = (half + 1, beyond) if columns[half] < i else (diagonal, half)
        for column in range(start, min(start + LOOKAHEAD, diagonal)):
            prefetch_far(values + offsets[column] + i)
        for column in range(start, diagonal):
            if column + LOOKAHEAD < diagonal:
                prefetch_far(values + offsets[column + LOOKAHEAD] + i)
            row[column] = values[offsets[column] + i]
        if diagonal < stop and columns[diagonal] == i:
            row[diagonal] = 0
            diagonal += 1
        if source.width == source.n:
            # A stretch of a row is too short for the processor to foresee the next.
            while diagonal + 8 <= stop:
                prefetch_far(later + diagonal + ahead)
                for column in range(8):
                    line[column] = later[diagonal + column]
                memcpy(row + diagonal, line, sizeof(line))
                diagonal += 8
            for column in range(diagonal, stop):
                row[column] = later[column]
        else:
            for column in range(diagonal, stop):
                row[column] = later[columns[column]]
    if gain != 1 or floor > -INFINITY:
        for column in range(start, stop):
            row[column] = max(<double>row[column], floor) * gain


def condensed_index(Py_ssize_t n, Py_ssize_t i, Py_ssize_t j):
    """The position of pair (i, j) in a condensed matrix of n objects."""
    return pair_index(n, i, j)
