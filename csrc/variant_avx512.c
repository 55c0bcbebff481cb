/* The kernels on eight numbers at a time. */
#include "purefit.h"
#include "variants.h"

#if PF_X86
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx2,fma"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx2,fma")
#endif
#define LANES 8
#define VARIANT pf_avx512
#define VARIANT_NAME "avx512"
#include "kernels/all.c"
#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
