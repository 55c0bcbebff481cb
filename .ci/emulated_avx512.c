/* Takes the place of csrc/variant_avx512.c, to test it on a processor that has only AVX2. The
 * compiler splits the vectors, and the intrinsics are written out as Intel's guide defines them. */
#include "purefit.h"
#include "variants.h"

typedef double eight __attribute__((vector_size(64)));
typedef int64_t eight_indices __attribute__((vector_size(64)));

/* The vector whose lane i is this expression. */
#define EACH(lane)                                                                                 \
    ({                                                                                             \
        eight result_;                                                                             \
        for (int i = 0; i < 8; i++)                                                                \
            result_[i] = (lane);                                                                   \
        result_;                                                                                   \
    })

static eight fill(double x) { return EACH(x); }
static eight multiply_add(eight a, eight b, eight c) { return EACH(fma(a[i], b[i], c[i])); }
static eight maximum(eight a, eight b) { return EACH(a[i] > b[i] ? a[i] : b[i]); }
static eight minimum(eight a, eight b) { return EACH(a[i] < b[i] ? a[i] : b[i]); }
static eight widen(__m256 a) { return EACH(a[i]); }
static eight blend(int mask, eight no, eight yes) { return EACH(mask >> i & 1 ? yes[i] : no[i]); }

static eight load_masked(eight rest, int mask, const double *from)
{
    return EACH(mask >> i & 1 ? from[i] : rest[i]);
}

static void store_masked(double *to, int mask, eight a)
{
    for (int i = 0; i < 8; i++)
        if (mask >> i & 1)
            to[i] = a[i];
}

static int compare(eight a, eight b, int predicate)
{
    int mask = 0;
    for (int i = 0; i < 8; i++)
        mask |= ((a[i] < b[i]) == (predicate == _CMP_LT_OQ)) << i; /* or else _CMP_NLT_UQ */
    return mask;
}

static eight look_up(eight low, eight_indices k, eight high)
{
    return EACH(k[i] & 8 ? high[k[i] & 7] : low[k[i] & 7]);
}

static eight scale(int mask, eight a, eight power)
{
    return EACH(mask >> i & 1 ? a[i] * exp2(floor(power[i])) : 0);
}

#define __m512i eight_indices
#define _mm512_set1_pd fill
#define _mm512_fmadd_pd multiply_add
#define _mm512_max_pd maximum
#define _mm512_min_pd minimum
#define _mm512_cvtps_pd widen
#define _mm512_mask_blend_pd blend
#define _mm512_loadu_pd(from) load_masked(fill(0), 255, from)
#define _mm512_mask_loadu_pd load_masked
#define _mm512_mask_storeu_pd store_masked
#define _mm512_cmp_pd_mask compare
#define _mm512_permutex2var_pd look_up
#define _mm512_maskz_scalef_pd scale

#define LANES 8
#define VARIANT pf_avx512
#define VARIANT_NAME "avx512"
#include "kernels/all.c"
