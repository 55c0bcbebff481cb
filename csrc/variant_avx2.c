/* The kernels on four numbers at a time. */
#include "purefit.h"
#include "variants.h"

#if PF_X86
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif
#define LANES 4
#define VARIANT pf_avx2
#define VARIANT_NAME "avx2"
#include "kernels/all.c"
#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
