"""Small trees, from the whole square matrix.

Here each step waits on the last, so what counts is the latency of one scan, and the cost of setting
up. Ties fall as SciPy's do, but for the methods that need a queue.
"""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t

from . cimport lance_williams as lw
from .arena cimport Arena
from .clusters cimport Neighbour
from .lance_williams cimport Rule, Union, updated
from .links cimport Links, follow, new_links, next_search
from .numbering cimport number_merges
from .simd cimport (
    LANES, inlined, v_all, v_as_words, v_below, v_count, v_eq, v_from_words, v_least, v_load, v_lt,
    v_min, v_ramp, v_select, v_store, vec, vword,
)
from .source cimport MAX_FILL_ROWS, Source
from .threads cimport blocks_of

import numpy as np

from .rows import KINDS

cdef enum:
    MOST_OBJECTS = 512  # a column's number takes the place of a value's last nine bits

cdef union Bits:
    double value
    uint64_t word

cdef struct Square:
    Py_ssize_t n, width, stride, n_alive
    Py_ssize_t start  # of every scan: the columns before it are dead
    double* values
    double* sizes
    uint64_t* tags     # by column: its number while it is alive, and then every bit, which is NaN
    Py_ssize_t* alive  # in no order
    Py_ssize_t* place  # by item: where it is in `alive`
    double* keys
    double* merges
    Rule rule


cdef inline inlined least(const Square* square, const double* row, Neighbour* found) noexcept nogil:
    """Find the first live column of least value, or -1.

    One reduction finds the value and its column together. That misjudges only values that differ in
    their last bits, or are negative, which the exact minimum shows without holding anything up.
    """
    cdef uint64_t high = <uint64_t>(-MOST_OBJECTS)
    cdef vec exact = v_all(INFINITY), even = exact, odd = exact
    cdef vword value, tag
    cdef Py_ssize_t column = square.start
    cdef Bits first
    while column < square.width:
        value = v_as_words(v_load(row + column))
        tag = v_as_words(v_load(<double*>square.tags + column))
        even, odd = odd, v_min(v_from_words(value & (high << 1 >> 1) | tag), even)
        exact = v_min(v_from_words(value | tag & high), exact)
        column += LANES
    first.value = v_least(v_min(even, odd))
    column = first.word & ~high
    # A processor told to flush tiny numbers to 0 loses the column of a zero.
    if first.value < INFINITY and square.tags[column] < MOST_OBJECTS and (
        not v_below(exact, v_all(row[column]))
    ):
        found[0] = Neighbour(row[column], column)
        return
    found[0] = Neighbour(v_least(exact), -1)
    for column in range(square.n if found.distance < INFINITY else 0):
        if row[column] == found.distance and square.tags[column] < MOST_OBJECTS:
            found.item = column
            break


cdef inline void retire(Square* square, Py_ssize_t item) noexcept nogil:
    """The tag is written as a whole vector, which the next scan can then load without waiting."""
    cdef double* tags = <double*>square.tags + item // LANES * LANES
    cdef Bits every
    every.word = ~<uint64_t>0
    v_store(tags, v_select(v_eq(v_ramp(), v_all(item % LANES)), v_all(every.value), v_load(tags)))
    square.n_alive -= 1
    square.alive[square.place[item]] = square.alive[square.n_alive]
    square.place[square.alive[square.n_alive]] = square.place[item]


cdef inline inlined merge(
    int kind, Square* square, Py_ssize_t a, Py_ssize_t b, double gap
) noexcept nogil:
    """Merge a into b. Every rule leaves infinity or NaN on the diagonal."""
    cdef Rule rule = square.rule
    cdef Union parts = Union(square.sizes[a], square.sizes[b], gap)
    cdef Py_ssize_t other, column = square.start, stride = square.stride
    cdef const double* from_a = square.values + a * stride
    cdef double* from_b = square.values + b * stride
    cdef double* down = square.values + b
    cdef const Py_ssize_t* alive = square.alive
    retire(square, a)
    while column < square.width:
        v_store(from_b + column, updated(
            kind, &rule, parts, v_load(from_a + column), v_load(from_b + column),
            v_load(square.sizes + column),
        ))
        column += LANES
    square.sizes[b] = parts.size_a + parts.size_b
    if kind == lw.LINEAR or kind == lw.LINEAR_BY_SIZE:
        from_b[b] = INFINITY
    for other in range(square.n_alive):
        down[alive[other] * stride] = from_b[alive[other]]


cdef inline void span(Square* square) noexcept nogil:
    """Prim's algorithm. The last object added stands for the tree, as in chain.pyx."""
    cdef Py_ssize_t step, column, last = 0
    cdef double* to_tree = square.values
    cdef const double* row
    cdef Neighbour nearest
    for step in range(square.n - 1):
        retire(square, last)
        row, column = square.values + last * square.stride, 0
        while column < square.width:
            v_store(to_tree + column, v_min(v_load(row + column), v_load(to_tree + column)))
            column += LANES
        least(square, to_tree, &nearest)
        if nearest.item < 0:
            return
        record(square, step, last, nearest.item, nearest.distance)
        last = nearest.item


cdef inline void record(
    Square* square, Py_ssize_t step, Py_ssize_t a, Py_ssize_t b, double height
) noexcept nogil:
    square.merges[4 * step], square.merges[4 * step + 1], square.merges[4 * step + 2] = a, b, height


cdef inline inlined chain(int kind, Square* square, Links links) noexcept nogil:
    cdef const double* row
    cdef Neighbour nearest
    while next_search(&links):
        row, square.start = square.values + links.top * square.stride, links.lowest & -8
        least(square, row, &nearest)
        if links.previous.item >= 0 and links.previous.distance <= nearest.distance:
            nearest = links.previous
        if follow(&links, nearest):
            merge(kind, square, links.a, links.b, nearest.distance)


cdef inline inlined queue(int kind, Square* square) noexcept nogil:
    """Merge the closest pair. As in clusters.pyx, a key bounds the distances to older clusters."""
    cdef Py_ssize_t item, a, column = 0
    cdef Neighbour first, nearest
    cdef vec lowest
    while column < square.width:
        lowest = v_all(INFINITY)
        for item in range(min(column + LANES, square.n)):
            lowest = v_min(v_load(square.values + item * square.stride + column), lowest)
        v_store(square.keys + column, lowest)
        column += LANES
    item = 0
    while square.n_alive > 1:
        # An item's row against the other keys: neither scan waits for the other.
        square.keys[item] = INFINITY
        least(square, square.values + item * square.stride, &nearest)
        least(square, square.keys, &first)
        if first.distance < nearest.distance:
            square.keys[item], item = nearest.distance, first.item
        elif nearest.item < 0:
            return
        else:
            a, item = min(item, nearest.item), max(item, nearest.item)
            record(square, square.n - square.n_alive, a, item, nearest.distance)
            merge(kind, square, a, item, nearest.distance)


cdef void fill(Square* square, Source source, bint squaring) noexcept nogil:
    """Measure the blocks up to the diagonal, and mirror them."""
    cdef Py_ssize_t objects[MAX_FILL_ROWS]
    cdef double* rows[MAX_FILL_ROWS]
    cdef Py_ssize_t r, k, column, count, top = 0, stride = square.stride
    cdef double* values = square.values
    while top < square.n:
        count = min(<Py_ssize_t>MAX_FILL_ROWS, square.n - top)
        for r in range(count):
            objects[r], rows[r] = top + r, values + (top + r) * stride
            for column in range(square.width - 8, square.width):
                rows[r][column] = 0
        source.fill(objects, count, 0, top + count, rows)
        for r in range(count):
            for column in range(top + count if squaring else 0):
                rows[r][column] *= rows[r][column]
            rows[r][top + r] = INFINITY
        for column in range(top // 4):
            for r in range(top, top + count):
                for k in range(4 * column, 4 * column + 4):
                    values[k * stride + r] = values[r * stride + k]
        top += count


cdef void rank_heights(Square* square, Py_ssize_t* order) noexcept nogil:
    """A stable sort by counting, which has no branch to mispredict."""
    cdef Py_ssize_t step, rank, column, count = square.n - 1
    cdef vec heights, below
    for step in range(square.width):
        square.keys[step] = square.merges[4 * step + 2] if step < count else INFINITY
        square.place[step] = 0
    column = 0
    while column < count:
        heights, below = v_load(square.keys + column), v_all(0)
        for step in range(count):
            below = below + v_count(v_lt(v_all(square.keys[step]), heights))
        v_store(square.sizes + column, below)
        column += LANES
    for step in range(count):
        rank = <Py_ssize_t>square.sizes[step]
        order[rank + square.place[rank]] = step
        square.place[rank] += 1


def square_linkage(
    Source source, bint squared, str update, bint rooted, tuple coefficients, weights, double unit
):
    """SciPy's linkage matrix of up to 512 objects, by a `Linkage`'s fields.

    A rooted rule on the queue works in squares, which a `squared` source gives already.
    """
    cdef const double[::1] sizes = weights
    cdef Py_ssize_t item, n = source.n
    cdef Arena arena = source.arena
    cdef Square square
    cdef Links links
    cdef int kind = KINDS[update]
    cdef bint queued = kind > lw.WARD
    cdef Py_buffer out
    square.rule.kind, square.rule.rooted = kind, rooted and not queued
    square.rule.alpha_a, square.rule.alpha_b, square.rule.beta, square.rule.gamma = coefficients
    square.n = square.n_alive = n
    square.start = 0
    square.width = blocks_of(n, 8) * 8
    square.stride = square.width | 8  # an odd number of cache lines
    square.sizes, square.keys = arena.doubles(square.width), arena.doubles(square.width)
    square.tags = <uint64_t*>arena.doubles(square.width)
    square.alive, square.place = arena.indices(n), arena.indices(square.width)
    new_links(&links, n, True, arena)
    links.merges = square.merges = arena.doubles(4 * n)
    cdef Py_ssize_t* parent = arena.indices(2 * n)
    square.values = arena.doubles(n * square.stride)
    for item in range(square.width):
        square.sizes[item], square.tags[item] = 1, item if item < n else -1
    for item in range(n):
        square.alive[item] = square.place[item] = item
        if weights is not None:
            square.sizes[item] = sizes[item]
    Z = np.empty((n - 1, 4))
    PyObject_GetBuffer(Z, &out, PyBUF_WRITABLE)
    with nogil:
        fill(&square, source, rooted and queued and not squared)
        if kind == lw.SINGLE:
            span(&square)
        elif kind == lw.COMPLETE:
            chain(lw.COMPLETE, &square, links)
        elif kind == lw.AVERAGE:
            chain(lw.AVERAGE, &square, links)
        elif kind == lw.WEIGHTED:
            chain(lw.WEIGHTED, &square, links)
        elif kind == lw.WARD:
            chain(lw.WARD, &square, links)
        elif kind == lw.CENTROID:
            queue(lw.CENTROID, &square)
        elif kind == lw.MEDIAN:
            queue(lw.MEDIAN, &square)
        else:
            queue(kind, &square)
        if square.n_alive == 1:
            for item in range(n - 1 if rooted and queued else 0):
                square.merges[4 * item + 2] = sqrt(max(square.merges[4 * item + 2], 0.0))
            if not queued:
                rank_heights(&square, square.alive)
            number_merges(
                square.merges, NULL if queued else square.alive, n, unit, parent, <double*>out.buf
            )
    PyBuffer_Release(&out)
    if square.n_alive > 1:
        raise OverflowError("the dissimilarities between clusters overflowed float64")
    return Z
