# A module that cimports this file is compiled once per instruction set.
#
# Cython is told that the vector types are numbers, so that + - * / & | ~ << >> reach the C
# compiler unchanged; a scalar operand applies to every lane, except in a division, which needs
# v_all. Compare with v_lt, never with `<`.

from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "simd.h" nogil:
    enum:
        LANES   # doubles in a vec: 2, 4 or 8
        FLANES  # floats in an fvec

    ctypedef double vec
    ctypedef float fvec
    ctypedef int64_t vmask
    ctypedef int32_t fmask
    ctypedef uint64_t vword

    # As the return type of a `cdef inline` function, forces it into its callers, where constant
    # arguments then specialise it.
    ctypedef void inlined "ALWAYS_INLINE void"

    vec v_load(const double*)  # no alignment is required
    vec v_load_floats(const float*)
    void v_store(double*, vec)
    void v_store_floats(float*, vec)
    vec v_all(double)
    vec v_ramp()  # 0, 1, 2, ...
    vmask v_lt(vec, vec)
    vmask v_le(vec, vec)
    vmask v_eq(vec, vec)
    vec v_select(vmask, vec, vec)
    unsigned v_bits(vmask)  # bit i is lane i
    unsigned v_below(vec, vec)  # v_bits of v_lt, in one step
    unsigned v_within(vec, vec)  # and of v_le
    vec v_count(vmask)  # 1 where it holds, and 0 elsewhere
    vec v_abs(vec)
    vec v_min(vec, vec)  # the second argument, if either is NaN
    vec v_max(vec, vec)  # likewise
    vec v_fma(vec, vec, vec)  # fused where the processor can, so its rounding is not portable
    vec v_sqrt(vec)
    double v_least(vec)
    double v_most(vec)
    double v_sum(vec)
    vword v_as_words(vec)
    vec v_from_words(vword)

    fvec f_load(const float*)
    void f_store(float*, fvec)
    fvec f_all(float)
    fmask f_lt(fvec, fvec)
    fmask f_le(fvec, fvec)
    fmask f_differ(const int32_t*, int32_t)
    fvec f_select(fmask, fvec, fvec)
    unsigned f_bits(fmask)
    unsigned f_within(fvec, fvec)
    fvec f_min(fvec, fvec)
    fvec f_max(fvec, fvec)
    fvec f_fma(fvec, fvec, fvec)
    fvec f_sqrt(fvec)
    float f_least(fvec)
    float f_most(fvec)
    float f_sum(fvec)

    # An fmask is also FLANES integers.
    fmask i_all(int32_t)
    fmask i_from_bits(fvec)
    fmask i_dot_pairs(fmask, fmask)  # each lane holds two int16: the sum of their two products
    fvec f_from_ints(fmask)

    int lowest_bit "__builtin_ctzll"(uint64_t)
    void prefetch "__builtin_prefetch"(const void*)
