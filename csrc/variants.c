/* Which builds of the kernels this processor can run. */
#include "purefit.h"
#include "variants.h"

extern const pf_kernels pf_plain, pf_avx2, pf_avx512, pf_neon;

const pf_kernels *pf_variant(int number)
{
    const pf_kernels *usable[4] = {NULL, NULL, NULL, NULL};
    int count = 0;
#if PF_X86
    /* These also check that the operating system saves the registers. */
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        usable[count++] = &pf_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &pf_avx2;
#elif PF_ARM
    usable[count++] = &pf_neon;
#endif
    usable[count++] = &pf_plain;
    return number >= 0 && number < count ? usable[number] : NULL;
}
