/* The kernels on two numbers at a time. */
#include "purefit.h"
#include "variants.h"

#if PF_ARM
#define LANES 2
#define VARIANT pf_neon
#define VARIANT_NAME "neon"
#include "kernels/all.c"
#endif
