"""Greedy k-means++ (Arthur and Vassilvitskii 2007).

Each step draws a few rows, with chances in proportion to their weight times their squared distance
from the nearest seed, and keeps the one that lowers the sum of those most. The candidates share
a vector, so up to eight cost one reading of the rows.
"""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

from .arena cimport Arena
from .observations cimport Observations, row_of, weight_of
from .row_gap cimport load_wide, row_gap
from .simd cimport (
    LANES, inlined, prefetch, v_all, v_bits, v_fma, v_least, v_load, v_lt, v_max, v_min, v_store,
    vec,
)
from .threads cimport Team, blocks_of

cdef enum:
    TRIALS = 8
    VECTORS = 4   # in TRIALS lanes, at most
    BLOCK = 1024  # rows; sums are made block by block, in order
    MAX_GROUP = 8  # LANES rows are measured together, to hide the latency of their sums
    SPAN = 64     # columns of float32 rows widened at a time

# Two candidates near only each other gain exactly alike: rounding must not choose between them.
cdef double TIE = 1e-9
MAX_TRIALS, TIED_GAINS = TRIALS, TIE


cdef inline inlined add_column(double x, const double* candidates, vec* squares) noexcept nogil:
    cdef vec gap
    cdef int v
    for v in range(TRIALS // LANES):
        gap = v_load(candidates + v * LANES) - v_all(x)
        squares[v] = v_fma(gap, gap, squares[v])


cdef inline inlined measure_group(
    const floating** rows, int count, Py_ssize_t d, const double* candidates, vec* squares
) noexcept nogil:
    """squares[r * VECTORS + v] is row r against vector v of the candidates."""
    cdef double wide[MAX_GROUP][SPAN]
    cdef Py_ssize_t f, span, start = 0
    cdef int r, v
    for r in range(count):
        for v in range(TRIALS // LANES):
            squares[r * VECTORS + v] = v_all(0)
    if floating is float:
        while start + LANES <= d:
            span = min(<Py_ssize_t>SPAN, d - start) // LANES
            for r in range(count):
                for f in range(span):
                    v_store(&wide[r][f * LANES], load_wide(rows[r] + start + f * LANES))
            for f in range(span * LANES):
                for r in range(count):
                    add_column(wide[r][f], candidates + (start + f) * TRIALS, squares + r * VECTORS)
            start += span * LANES
    for f in range(start, d):
        for r in range(count):
            add_column(rows[r][f], candidates + f * TRIALS, squares + r * VECTORS)


cdef inline inlined try_rows(
    Seeder self, const floating* X, Py_ssize_t d, Py_ssize_t block
) noexcept nogil:
    cdef Py_ssize_t start = block * BLOCK, size = min(<Py_ssize_t>BLOCK, self.data.n - start)
    cdef const double* nearest = self.nearest + start
    cdef const int32_t* owners = self.owners + start
    cdef const double* safe = self.safe
    cdef const double* candidates = self.candidates
    cdef const double* weights = self.data.weights
    cdef uint8_t* takers = self.takers + start
    cdef int32_t queue[BLOCK + 3 * MAX_GROUP]
    cdef const floating* rows[MAX_GROUP]
    cdef vec squares[MAX_GROUP * VECTORS]
    cdef vec gains[VECTORS]
    cdef vec gain, zero = v_all(0)
    cdef Py_ssize_t i, line, first = 0, queued = 0
    cdef int r, v
    cdef unsigned taken
    X += start * d
    memset(takers, 0, size)
    for i in range(size):
        queue[queued] = <int32_t>i
        queued += nearest[i] > safe[owners[i]]
    for r in range(3 * LANES):
        queue[queued + r] = 0
    for v in range(TRIALS // LANES):
        gains[v] = zero
    while first < queued:
        for r in range(LANES):
            rows[r] = X + queue[first + r] * d
            for line in range(d * <Py_ssize_t>sizeof(floating) // 64):
                prefetch(<const char*>(X + queue[first + r + 2 * LANES] * d) + 64 * line)
        measure_group(rows, LANES, d, candidates, squares)
        for r in range(LANES):
            if first + r < queued:
                i, taken = queue[first + r], 0
                for v in range(TRIALS // LANES):
                    gain = v_max(v_all(nearest[i]) - squares[r * VECTORS + v], zero)
                    taken |= v_bits(v_lt(zero, gain)) << (v * LANES)
                    gains[v] = gains[v] + (gain * weights[start + i] if weights else gain)
                takers[i] = <uint8_t>taken
        first += LANES
    for v in range(TRIALS // LANES):
        v_store(self.gains + block * TRIALS + v * LANES, gains[v])


cdef void try_typed(Seeder self, const floating* X, Py_ssize_t block) noexcept nogil:
    if self.data.d == 2:
        try_rows(self, X, 2, block)
    else:
        try_rows(self, X, self.data.d, block)


cdef void try_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    if (<Seeder>context).data.doubles:
        try_typed(<Seeder>context, (<Seeder>context).data.doubles, block)
    else:
        try_typed(<Seeder>context, (<Seeder>context).data.floats, block)


cdef void adopt_rows(Seeder self, const floating* X, Py_ssize_t block) noexcept nogil:
    """Give the newest seed the rows that it takes, and sum the block's chances afresh."""
    cdef Py_ssize_t start = block * BLOCK, size = min(<Py_ssize_t>BLOCK, self.data.n - start)
    cdef Py_ssize_t i, f, q, queued = 0, d = self.data.d
    cdef const double* seed = self.seeds + self.count * d
    cdef const uint8_t* takers = self.takers + start
    cdef double* nearest = self.nearest + start
    cdef int32_t queue[BLOCK]
    cdef double sums[8]
    cdef double total
    cdef unsigned long long word, winners = 0x0101010101010101ULL << self.winner
    for q in range(blocks_of(size, 8)):
        memcpy(&word, takers + 8 * q, 8)
        if word & winners:
            for i in range(8 * q, min(8 * q + 8, size)):
                queue[queued] = <int32_t>i
                queued += takers[i] >> self.winner & 1
    if queued == 0:
        return
    for q in range(queued):
        i = start + queue[q]
        self.nearest[i], self.owners[i] = row_gap(X + i * d, seed, d), <int32_t>self.count
    memset(sums, 0, sizeof(sums))
    total = 0
    if self.data.weights:
        for i in range(size):
            total += self.data.weights[start + i] * nearest[i]
    else:
        for q in range(size // 8):
            for f in range(8):
                sums[f] += nearest[8 * q + f]
        for i in range(size - (size & 7), size):
            total += nearest[i]
        for f in range(8):
            total += sums[f]
    self.chances[block] = total


cdef void adopt_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    if (<Seeder>context).data.doubles:
        adopt_rows(<Seeder>context, (<Seeder>context).data.doubles, block)
    else:
        adopt_rows(<Seeder>context, (<Seeder>context).data.floats, block)


@cython.final
cdef class Seeder:
    cdef Observations data
    cdef Team team
    cdef Arena arena
    cdef Py_ssize_t k, trials, blocks, count, winner
    cdef const double* uniforms
    cdef double* seeds
    cdef double* candidates  # (d, TRIALS)
    cdef double* row
    cdef double* safe        # per seed: no candidate can take a row whose square is within this
    cdef double* nearest     # per row: the squared distance to its seed
    cdef int32_t* owners     # per row: that seed
    cdef uint8_t* takers     # per row: a bit for each candidate that is nearer
    cdef double* chances     # per block
    cdef double* gains       # (blocks, TRIALS)

    cdef Py_ssize_t draw(self, double target) noexcept nogil:
        """The row at which the running sum of chances passes `target`; never one with no chance."""
        cdef Py_ssize_t b, i, block = 0, chosen = 0
        cdef double chance, left = target
        for b in range(self.blocks):
            if self.chances[b] > 0:
                block, left = b, target
                target -= self.chances[b]
                if target < 0:
                    break
        for i in range(block * BLOCK, min((block + 1) * BLOCK, self.data.n)):
            chance = weight_of(self.data, i) * self.nearest[i]
            if chance > 0:
                chosen, left = i, left - chance
                if left < 0:
                    break
        return chosen

    cdef void mark_safe(self) noexcept nogil:
        cdef vec squares[VECTORS]
        cdef const double* seed
        cdef Py_ssize_t j, v
        for j in range(self.count):
            seed = self.seeds + j * self.data.d
            measure_group(&seed, 1, self.data.d, self.candidates, squares)
            self.safe[j] = INFINITY
            for v in range(TRIALS // LANES):
                self.safe[j] = min(self.safe[j], 0.2499999 * v_least(squares[v]))

    cdef int adopt(self, const double* seed) except -1 nogil:
        memcpy(self.seeds + self.count * self.data.d, seed, self.data.d * sizeof(double))
        if self.count + 1 < self.k:
            self.team.each(adopt_block, <void*>self, self.blocks)
        self.count += 1
        return 0

    cdef int step(self) except -1 nogil:
        cdef Py_ssize_t drawn[TRIALS]
        cdef double gains[TRIALS]
        cdef Py_ssize_t t, f, block
        cdef const double* row
        cdef double total = 0
        for block in range(self.blocks):
            total += self.chances[block]
        if total == 0:  # every row is a seed already
            memset(self.takers, 0, self.data.n)
            return self.adopt(self.seeds)
        for t in range(TRIALS):
            drawn[t] = drawn[0] if t >= self.trials else self.draw(
                total * self.uniforms[(self.count - 1) * self.trials + t]
            )
            row, gains[t] = row_of(self.data, drawn[t], self.row), 0
            for f in range(self.data.d):
                self.candidates[f * TRIALS + t] = row[f]
        self.mark_safe()
        self.team.each(try_block, <void*>self, self.blocks)
        for block in range(self.blocks):
            for t in range(TRIALS):
                gains[t] += self.gains[block * TRIALS + t]
        total = 0
        for t in range(TRIALS):
            total = max(total, gains[t])
        self.winner = 0
        while gains[self.winner] < total * (1 - TIE):
            self.winner += 1
        return self.adopt(row_of(self.data, drawn[self.winner], self.row))


cdef int run_steps(void* context) except -1 nogil:
    (<Seeder>context).adopt((<Seeder>context).row)
    while (<Seeder>context).count < (<Seeder>context).k:
        (<Seeder>context).step()
        (<Seeder>context).team.check_interrupt()
    return 0


def spread_seeds(
    Observations data, Py_ssize_t first, const double[:, ::1] uniforms, Py_ssize_t workers
):
    """Row `first`, and one more seed for each row of `uniforms`, which has a number per trial."""
    cdef Seeder seeder = Seeder()
    cdef Arena arena = Arena()
    cdef Py_ssize_t f, n = data.n, d = data.d, k = uniforms.shape[0] + 1
    cdef Py_ssize_t blocks = blocks_of(n, BLOCK)
    seeds = np.empty((k, d))
    cdef double[:, ::1] out = seeds
    seeder.data, seeder.arena, seeder.k, seeder.blocks = data, arena, k, blocks
    seeder.team = Team(min(workers, blocks // 2), n * k * (1 + 0.2 * d))
    seeder.trials, seeder.seeds = uniforms.shape[1], &out[0, 0]
    seeder.uniforms = &uniforms[0, 0] if k > 1 else NULL
    seeder.candidates, seeder.row = arena.doubles(d * TRIALS), arena.doubles(d)
    seeder.safe, seeder.nearest = arena.doubles(k), arena.doubles(n)
    seeder.owners, seeder.takers = <int32_t*>arena.floats(n), <uint8_t*>arena.take(n)
    seeder.chances, seeder.gains = arena.doubles(blocks), arena.doubles(blocks * TRIALS)
    cdef const double* row = row_of(data, first, seeder.row)
    for f in range(d):
        seeder.row[f] = row[f]
    with nogil:
        memset(seeder.takers, 1, blocks_of(n, 8) * 8)
        seeder.team.lead(run_steps, <void*>seeder)
    return seeds


cdef void add_left(
    const floating* X, Observations data, Py_ssize_t first, const double* nearest,
    const double* candidates, double* left,
) noexcept nogil:
    """Add one block's chances, as each candidate would leave them."""
    cdef const floating* rows[MAX_GROUP]
    cdef vec squares[MAX_GROUP * VECTORS]
    cdef vec sums[VECTORS]
    cdef Py_ssize_t i, stop = min(first + BLOCK, data.n)
    cdef int r, v
    for v in range(TRIALS // LANES):
        sums[v] = v_all(0)
    while first < stop:
        for r in range(LANES):
            rows[r] = X + min(first + r, stop - 1) * data.d
        measure_group(rows, LANES, data.d, candidates, squares)
        for i in range(first, min(first + LANES, stop)):
            for v in range(TRIALS // LANES):
                sums[v] = sums[v] + weight_of(data, i) * v_min(
                    squares[(i - first) * VECTORS + v], v_all(nearest[i])
                )
        first += LANES
    for v in range(TRIALS // LANES):
        v_store(left + v * LANES, v_load(left + v * LANES) + sums[v])


def chances_left(Observations data, const double[::1] nearest, candidates):
    """For each of TRIALS candidates, the weighted sum of `nearest` if it became a seed."""
    cdef const double[:, ::1] columns = np.ascontiguousarray(candidates.T)
    out = np.zeros(TRIALS)
    cdef double[::1] left = out
    cdef Team team = Team(1, 0)
    cdef Py_ssize_t block
    with nogil:
        for block in range(blocks_of(data.n, BLOCK)):
            if data.doubles:
                add_left(data.doubles, data, block * BLOCK, &nearest[0], &columns[0, 0], &left[0])
            else:
                add_left(data.floats, data, block * BLOCK, &nearest[0], &columns[0, 0], &left[0])
            team.check_interrupt()
    return out
