/* Vector primitives at the native width of the instruction set being compiled.
 * v_* work on `vec` (LANES doubles), f_* on `fvec` (FLANES floats). Operators work on both. */
#ifndef CLUSTER_EXT_SIMD_H
#define CLUSTER_EXT_SIMD_H
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define LANES 8
#define X86(op) _mm512_##op
#elif defined(__AVX2__)
#define LANES 4
#define X86(op) _mm256_##op
#else
#define LANES 2
#ifdef __SSE2__
#define X86(op) _mm_##op
#endif
#endif
#define FLANES (2 * LANES)
#define ALWAYS_INLINE __attribute__((always_inline))
#define PRIMITIVE static inline ALWAYS_INLINE

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef int64_t vmask __attribute__((vector_size(8 * LANES)));
typedef uint64_t vword __attribute__((vector_size(8 * LANES)));
typedef float fvec __attribute__((vector_size(8 * LANES)));
typedef int32_t fmask __attribute__((vector_size(8 * LANES)));
typedef float halfvec __attribute__((vector_size(4 * LANES)));

#define EACH_LANE(N, statement) for (int i = 0; i < (N); i++) statement
#ifdef X86
#include <immintrin.h>
#define VMIN(p, s, a, b) X86(min_##s)(a, b)
#define VMAX(p, s, a, b) X86(max_##s)(a, b)
#define VSQRT(s, N, a) X86(sqrt_##s)(a)
#else
#ifdef __aarch64__
#include <arm_neon.h>
#endif
#define VMIN(p, s, a, b) p##_select(a < b, a, b)
#define VMAX(p, s, a, b) p##_select(a > b, a, b)
#define VSQRT(s, N, a) ({ EACH_LANE(N, a[i] = sqrt(a[i])); a; })
#endif
#if defined(__FMA__) && LANES > 2
#define VFMA(s, a, b, c) X86(fmadd_##s)(a, b, c)
#else
#define VFMA(s, a, b, c) (a * b + c)
#endif
#if LANES == 8
#define VBITS(s, N, V, m) X86(cmp_##s##_mask)((V)m, (V){0}, _CMP_UNORD_Q)
#define VTEST(p, s, op, code, a, b) X86(cmp_##s##_mask)(a, b, code)
#define VFOLD(p, s, N, op, a) X86(reduce_##op##_##s)(a)
#else
#ifdef X86
#define VBITS(s, N, V, m) X86(movemask_##s)((V)m)
#else
#define VBITS(s, N, V, m) ({ unsigned r = 0; EACH_LANE(N, r |= (m[i] & 1u) << i); r; })
#endif
#define VTEST(p, s, op, code, a, b) p##_bits(p##_##op(a, b))
#define VFOLD(p, s, N, op, a) \
    ({ __auto_type r = a; EACH_LANE(N - 1, r = p##_##op(p##_all(a[i + 1]), r)); r[0]; })
#endif

#define DEFINE_PRIMITIVES(p, s, T, N, V, M) \
    PRIMITIVE V p##_load(const T *from) { V a; memcpy(&a, from, sizeof a); return a; } \
    PRIMITIVE void p##_store(T *to, V a) { memcpy(to, &a, sizeof a); } \
    PRIMITIVE V p##_all(T x) { return x - (V){0}; } \
    PRIMITIVE V p##_ramp(void) { V a = {0}; EACH_LANE(N, a[i] = i); return a; } \
    PRIMITIVE M p##_lt(V a, V b) { return (M)(a < b); } \
    PRIMITIVE M p##_le(V a, V b) { return (M)(a <= b); } \
    PRIMITIVE M p##_eq(V a, V b) { return (M)(a == b); } \
    PRIMITIVE V p##_select(M m, V a, V b) { return (V)((m & (M)a) | (~m & (M)b)); } \
    PRIMITIVE unsigned p##_bits(M m) { return VBITS(s, N, V, m); } \
    PRIMITIVE unsigned p##_below(V a, V b) { return VTEST(p, s, lt, _CMP_LT_OQ, a, b); } \
    PRIMITIVE unsigned p##_within(V a, V b) { return VTEST(p, s, le, _CMP_LE_OQ, a, b); } \
    PRIMITIVE V p##_abs(V a) { return (V)((M)a & ~(M)p##_all(-0.0)); } \
    PRIMITIVE V p##_min(V a, V b) { return VMIN(p, s, a, b); } \
    PRIMITIVE V p##_max(V a, V b) { return VMAX(p, s, a, b); } \
    PRIMITIVE V p##_fma(V a, V b, V c) { return VFMA(s, a, b, c); } \
    PRIMITIVE V p##_sqrt(V a) { return VSQRT(s, N, a); } \
    PRIMITIVE T p##_least(V a) { return VFOLD(p, s, N, min, a); } \
    PRIMITIVE T p##_most(V a) { return VFOLD(p, s, N, max, a); } \
    PRIMITIVE V p##_add(V a, V b) { return a + b; } \
    PRIMITIVE T p##_sum(V a) { return VFOLD(p, s, N, add, a); }

DEFINE_PRIMITIVES(v, pd, double, LANES, vec, vmask)
DEFINE_PRIMITIVES(f, ps, float, FLANES, fvec, fmask)

PRIMITIVE vec v_load_floats(const float *from) {
    halfvec narrow;
    memcpy(&narrow, from, sizeof narrow);
#if LANES > 2
    return X86(cvtps_pd)(narrow);
#else
    return __builtin_convertvector(narrow, vec);
#endif
}
PRIMITIVE void v_store_floats(float *to, vec a) {
    halfvec narrow = __builtin_convertvector(a, halfvec);
    memcpy(to, &narrow, sizeof narrow);
}
PRIMITIVE fmask f_differ(const int32_t *from, int32_t x) {
    fmask a;
    memcpy(&a, from, sizeof a);
    return (fmask)(a != x);
}
PRIMITIVE fmask i_all(int32_t x) { return x - (fmask){0}; }
PRIMITIVE fmask i_from_bits(fvec a) { return (fmask)a; }
PRIMITIVE fvec f_from_ints(fmask a) { return __builtin_convertvector(a, fvec); }
PRIMITIVE fmask i_dot_pairs(fmask a, fmask b) {
#ifdef X86
    typedef long long packed __attribute__((vector_size(8 * LANES)));
    return (fmask)X86(madd_epi16)((packed)a, (packed)b);
#elif defined(__aarch64__)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (fmask)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    EACH_LANE(FLANES, a[i] = (int16_t)a[i] * (int16_t)b[i] + (a[i] >> 16) * (b[i] >> 16));
    return a;
#endif
}
PRIMITIVE vec v_count(vmask m) { return v_select(m, v_all(1), v_all(0)); }
PRIMITIVE vword v_as_words(vec a) { return (vword)a; }
PRIMITIVE vec v_from_words(vword a) { return (vec)a; }
#endif
