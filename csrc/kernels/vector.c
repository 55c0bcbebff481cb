/* `vec` is LANES doubles, with + - * / as usual. All that differs between processors is here.
 *
 * The compiler must not fuse or reorder arithmetic (-ffp-contract=off, no -ffast-math): two_sum
 * and the exact kernels recover rounding errors, which only works if each is made as written.
 */
#ifdef _MSC_VER /* which fuses a * b + c unasked before Visual Studio 2022 */
#pragma float_control(precise, on)
#pragma fp_contract(off)
#endif

typedef ptrdiff_t idx;

#define WAYS 4

#if LANES == 1
#define INLINE static inline
typedef double vec;
INLINE vec splat(double x) { return x; }
INLINE vec fused(vec a, vec b, vec c) { return fma(a, b, c); }
/* fma() is very slow where the processor lacks it, so use it only where it is needed. */
INLINE vec mul_add(vec a, vec b, vec c) { return a * b + c; }
INLINE vec if_less(vec a, vec b, vec yes, vec no) { return a < b ? yes : no; }
INLINE vec larger(vec a, vec b) { return a > b ? a : b; }
INLINE vec smaller(vec a, vec b) { return a < b ? a : b; }
INLINE vec absolute(vec a) { return fabs(a); }
INLINE vec load_floats(const char *from) { return *(const float *)(const void *)from; }
INLINE void exp_each(vec *x, double times, int ways)
{
    for (int v = 0; v < ways; v++)
        x[v] = exp(times * x[v]);
}
INLINE vec log_one_plus(vec x) { return log1p(x); }
INLINE void transpose_block(vec *rows) { (void)rows; }
INLINE vec lane_sums(vec *v) { return v[0]; }
#define UNROLL
#define PREFETCH(address) ((void)(address))

#else
#define INLINE static inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch((const void *)(address))
#ifdef __clang__
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
typedef double vec __attribute__((vector_size(8 * LANES)));
typedef uint64_t bits __attribute__((vector_size(8 * LANES)));

#if LANES == 8
#define FIRST_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define SECOND_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
INLINE vec splat(double x) { return _mm512_set1_pd(x); }
INLINE vec fused(vec a, vec b, vec c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vec larger(vec a, vec b) { return _mm512_max_pd(a, b); }
INLINE vec smaller(vec a, vec b) { return _mm512_min_pd(a, b); }
INLINE vec load_floats(const char *from)
{
    return _mm512_cvtps_pd(_mm256_loadu_ps((const float *)(const void *)from));
}
INLINE vec if_less(vec a, vec b, vec yes, vec no)
{
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
}
#elif LANES == 4
INLINE vec splat(double x) { return _mm256_set1_pd(x); }
INLINE vec fused(vec a, vec b, vec c) { return _mm256_fmadd_pd(a, b, c); }
INLINE vec larger(vec a, vec b) { return _mm256_max_pd(a, b); }
INLINE vec smaller(vec a, vec b) { return _mm256_min_pd(a, b); }
INLINE vec load_floats(const char *from)
{
    return _mm256_cvtps_pd(_mm_loadu_ps((const float *)(const void *)from));
}
INLINE vec if_less(vec a, vec b, vec yes, vec no)
{
    return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
}
#else
#define FIRST_HALVES 0, 2
#define SECOND_HALVES 1, 3
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
INLINE vec splat(double x) { return vdupq_n_f64(x); }
INLINE vec fused(vec a, vec b, vec c) { return vfmaq_f64(c, a, b); }
INLINE vec larger(vec a, vec b) { return vmaxq_f64(a, b); }
INLINE vec smaller(vec a, vec b) { return vminq_f64(a, b); }
INLINE vec load_floats(const char *from)
{
    return vcvt_f64_f32(vld1_f32((const float *)(const void *)from));
}
INLINE vec if_less(vec a, vec b, vec yes, vec no) { return vbslq_f64(vcltq_f64(a, b), yes, no); }
#endif

#ifdef __clang__
#define SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, (bits){lanes})
#endif

INLINE vec mul_add(vec a, vec b, vec c) { return fused(a, b, c); }
INLINE vec absolute(vec a) { return (vec)((bits)a & ~(bits)splat(-0.0)); }

/* Transpose LANES vectors: log2(LANES) perfect shuffles. */
INLINE void transpose_block(vec *rows)
{
#if LANES == 4 /* the same, with a third of the instructions */
    const vec a = _mm256_unpacklo_pd(rows[0], rows[1]), b = _mm256_unpackhi_pd(rows[0], rows[1]);
    const vec c = _mm256_unpacklo_pd(rows[2], rows[3]), d = _mm256_unpackhi_pd(rows[2], rows[3]);
    rows[0] = _mm256_permute2f128_pd(a, c, 0x20), rows[2] = _mm256_permute2f128_pd(a, c, 0x31);
    rows[1] = _mm256_permute2f128_pd(b, d, 0x20), rows[3] = _mm256_permute2f128_pd(b, d, 0x31);
#else
    for (int round = 1; round < LANES; round *= 2) {
        vec mixed[LANES];
        for (int i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = SHUFFLE(rows[i], rows[i + LANES / 2], FIRST_HALVES);
            mixed[2 * i + 1] = SHUFFLE(rows[i], rows[i + LANES / 2], SECOND_HALVES);
        }
        for (int i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
#endif
}

/* Lane i of the result is the sum of the lanes of v[i]. Overwrites v. */
INLINE vec lane_sums(vec *v)
{
#if LANES == 4 /* the same sums, with one shuffle that crosses the halves in place of six */
    const vec a = _mm256_hadd_pd(v[0], v[1]), b = _mm256_hadd_pd(v[2], v[3]);
    return _mm256_permute2f128_pd(a, b, 0x21) + _mm256_blend_pd(a, b, 0xc);
#else
    for (int left = LANES / 2; left > 0; left /= 2)
        for (int i = 0; i < left; i++)
            v[i] = SHUFFLE(v[2 * i], v[2 * i + 1], EVEN_LANES) +
                   SHUFFLE(v[2 * i], v[2 * i + 1], ODD_LANES);
    return v[0];
#endif
}

#define LN2 0x1.62e42fefa39efp-1
#define LN2_REST 0x1.abc9e3b39803fp-56

/* x = exp(e) for e = times * x <= 709, to a relative 5e-16; 0 below -707.7, where it is all but
 * subnormal. `times` is a constant power of two, of either sign, which goes into the coefficients.
 * Each step waits for the one before, so up to WAYS vectors take their steps in turn. */
INLINE void exp_each(vec *x, double times, int ways)
{
    /* e = k ln 2 + r, with k a multiple of 1 / PARTS. Adding `rounder` rounds k so, and leaves it
     * in the low bits. Then Taylor's series for exp(r) is within 2e-16 at the power TERMS. */
#if LANES == 8 /* which can look up the sixteenths in two registers */
    enum { PARTS = 16, TERMS = 7 };
    static const double powers[] = {
        0x1.0000000000000p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0,
        0x1.306fe0a31b715p+0, 0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0,
        0x1.6a09e667f3bcdp+0, 0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f090p+0,
        0x1.ae89f995ad3adp+0, 0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0};
#else
    enum { PARTS = 1, TERMS = 12 };
#endif
    static const double inverse_factorials[] = {
        1,         1,          1. / 2,      1. / 6,       1. / 24,       1. / 120,      1. / 720,
        1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
    const double rounder = 0x1.8p52 / PARTS;
    double series[TERMS + 1], power = 1;
    UNROLL
    for (int i = 0; i <= TERMS; i++, power *= times)
        series[i] = inverse_factorials[i] * power;
    vec whole[WAYS], r[WAYS], sum[WAYS];
    for (int v = 0; v < ways; v++) {
        whole[v] = fused(x[v], splat(times / LN2), splat(rounder));
        vec k = whole[v] - rounder;
        r[v] = fused(k, splat(-LN2_REST / times), fused(k, splat(-LN2 / times), x[v]));
        sum[v] = splat(series[TERMS]);
    }
    UNROLL
    for (int i = TERMS - 1; i >= 0; i--)
        for (int v = 0; v < ways; v++)
            sum[v] = fused(sum[v], r[v], splat(series[i]));
    for (int v = 0; v < ways; v++) {
        const vec k = whole[v] - rounder;
#if LANES == 8
        vec part = _mm512_permutex2var_pd(_mm512_loadu_pd(powers), (__m512i)whole[v],
                                          _mm512_loadu_pd(powers + 8));
        x[v] = _mm512_maskz_scalef_pd(_mm512_cmp_pd_mask(k, splat(-1021), _CMP_NLT_UQ),
                                      sum[v] * part, k);
#else
        x[v] = if_less(k, splat(-1021), splat(0), (vec)((bits)sum[v] + ((bits)whole[v] << 52)));
#endif
    }
}

/* log(1 + x) for finite x >= 0, to a relative 1e-15. */
INLINE vec log_one_plus(vec x)
{
    /* 1 + x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2). For k = 0, f is x itself. */
    bits k = ((bits)(x + 1) - (bits)splat(0x1.6a09e667f3bcdp-1)) >> 52;
    vec power = (vec)(k | (bits)splat(0x1p52)) - 0x1p52;
    vec f = if_less(power, splat(1), x, (vec)((bits)(x + 1) - (k << 52)) - 1);
    /* log(1 + f) = 2 atanh(s), and s^2 <= 0.0295: the first term left out is below 3e-17. */
    vec s = f / (f + 2), sum = splat(2. / 19);
    for (int odd = 17; odd > 0; odd -= 2)
        sum = fused(sum, s * s, splat(2. / odd));
    return fused(power, splat(LN2), s * sum);
}
#endif

INLINE vec exp_negative(vec x)
{
    exp_each(&x, 1, 1);
    return x;
}

INLINE vec load(const void *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* For a vector with several uses, each of which gcc would otherwise have read the memory anew. */
INLINE vec load_once(const double *from)
{
    vec v = load(from);
#if LANES == 4
    __asm__("" : "+x"(v));
#endif
    return v;
}

INLINE void store(double *to, vec v) { memcpy(to, &v, sizeof v); }

/* The first `count` numbers, or all LANES, then `filler`. Reads nothing beyond them. */
INLINE vec load_some(const double *from, idx count, double filler)
{
    if (count >= LANES)
        return load(from);
#if LANES == 8
    return _mm512_mask_loadu_pd(splat(filler), (__mmask8)((1 << count) - 1), from);
#elif LANES == 4
    const __m256i wanted =
        _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_set_epi64x(3, 2, 1, 0));
    return _mm256_blendv_pd(splat(filler), _mm256_maskload_pd(from, wanted), (vec)wanted);
#else
    double lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = i < count ? from[i] : filler;
    return load(lanes);
#endif
}

INLINE void store_some(double *to, idx count, vec v)
{
    if (LANES == 1 || count >= LANES)
        store(to, v);
    else
#if LANES == 8
        _mm512_mask_storeu_pd(to, (__mmask8)((1 << count) - 1), v);
#else
        for (int i = 0; i < LANES - 1; i++)
            if (i < count)
                memcpy(to + i, (const char *)&v + i * sizeof *to, sizeof *to);
#endif
}

/* 1 in the first `count` lanes, 0 in the others. */
INLINE vec first_lanes(idx count)
{
    static const double numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return if_less(load(numbers), splat((double)count), splat(1), splat(0));
}

INLINE double total(vec v)
{
    double lanes[LANES];
    store(lanes, v);
    for (int left = LANES / 2; left > 0; left /= 2)
        for (int i = 0; i < left; i++)
            lanes[i] += lanes[i + left];
    return lanes[0];
}

INLINE double greatest(vec v)
{
    double lanes[LANES];
    store(lanes, v);
    for (int i = 1; i < LANES; i++)
        lanes[0] = lanes[i] > lanes[0] ? lanes[i] : lanes[0];
    return lanes[0];
}

/* A bit for each lane that is above 0. */
INLINE unsigned positive_lanes(vec v)
{
#if LANES == 8
    return _mm512_cmp_pd_mask(splat(0), v, _CMP_LT_OQ);
#elif LANES == 4
    return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(splat(0), v, _CMP_LT_OQ));
#elif LANES == 2
    return (unsigned)((v[0] > 0) | (v[1] > 0) << 1);
#else
    return v > 0;
#endif
}

/* A set of runs, of RUN numbers each, as the bits of a word. */
typedef uint64_t run_set;
#define RUN (LANES > 4 ? LANES : 4)

/* The runs of x that are not all 0. n is a multiple of RUN. */
INLINE run_set nonzero_runs(const double *x, idx n)
{
    run_set found = 0;
#if LANES == 1
    for (idx i = 0; i < n; i++)
        found |= (run_set)(x[i] != 0) << i / RUN;
#else
    bits each = {0}, bit = each + 1;
    for (idx i = 0; i < n; i += RUN, bit += bit)
        for (int k = 0; k < RUN; k += LANES)
            each |= (bits)(load(x + i + k) != 0) & bit;
    for (int k = 0; k < LANES; k++)
        found |= each[k];
#endif
    return found;
}

/* Where the first of these runs begins. There must be one. */
INLINE idx first_run(run_set some)
{
#ifdef __GNUC__
    return (idx)__builtin_ctzll(some) * RUN;
#else
    idx start = 0;
    for (; !(some & 1); some >>= 1)
        start += RUN;
    return start;
#endif
}

/* A loop in which i is the start of each vector in these runs. */
#define FOR_VECTORS_IN(some, i)                                                                    \
    for (run_set left_ = (some); left_; left_ &= left_ - 1)                                        \
        for (idx start_ = first_run(left_), i = start_; i < start_ + RUN; i += LANES)

/* A number of about 32 digits: high + low. */
typedef struct {
    vec high, low;
} pair;

/* a + b, exactly (Knuth). */
INLINE pair two_sum(vec a, vec b)
{
    vec sum = a + b, part = sum - a;
    return (pair){sum, (a - (sum - part)) + (b - part)};
}

INLINE pair pair_sum(pair a, pair b)
{
    pair sum = two_sum(a.high, b.high);
    return two_sum(sum.high, sum.low + (a.low + b.low));
}

INLINE pair pair_product(pair a, pair b)
{
    vec high = a.high * b.high;
    return (pair){high, fused(a.high, b.high, -high) + mul_add(a.high, b.low, a.low * b.high)};
}

INLINE idx least(idx a, idx b) { return a < b ? a : b; }
INLINE idx round_up(idx n, idx multiple) { return (n + multiple - 1) / multiple * multiple; }

/* y += a * x */
INLINE void add_multiple(double *y, double a, const double *x, idx n)
{
    idx i = 0;
    for (; i + LANES <= n; i += LANES)
        store(y + i, mul_add(splat(a), load(x + i), load(y + i)));
    for (; i < n; i++)
        y[i] += a * x[i];
}

INLINE double dot(const double *a, const double *b, idx n)
{
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    double rest = 0;
    idx i = 0;
    for (; i + 4 * LANES <= n; i += 4 * LANES)
        for (int k = 0; k < 4; k++)
            sums[k] = mul_add(load(a + i + k * LANES), load(b + i + k * LANES), sums[k]);
    for (; i + LANES <= n; i += LANES)
        sums[0] = mul_add(load(a + i), load(b + i), sums[0]);
    for (; i < n; i++)
        rest += a[i] * b[i];
    return total((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

/* x, y = cosine * x + sine * y, cosine * y - sine * x */
INLINE void rotate_pair(double *x, double *y, double cosine, double sine, idx n)
{
    idx i = 0;
    for (; i + LANES <= n; i += LANES) {
        const vec a = load(x + i), b = load(y + i);
        store(x + i, mul_add(splat(sine), b, cosine * a));
        store(y + i, mul_add(splat(-sine), a, cosine * b));
    }
    for (; i < n; i++) {
        const double a = x[i], b = y[i];
        x[i] = cosine * a + sine * b;
        y[i] = cosine * b - sine * a;
    }
}

/* Room for `count` doubles at the start of a cache line. free(*block) gives it back. */
static double *scratch(void **block, idx count)
{
    char *start = *block = malloc((size_t)count * sizeof(double) + 64);
    return start ? (double *)(void *)(start + (64 - (uintptr_t)start % 64) % 64) : NULL;
}
