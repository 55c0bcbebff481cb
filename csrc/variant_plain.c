/* The kernels in plain C99, one number at a time. */
#include "purefit.h"
#include "variants.h"

#define LANES 1
#define VARIANT pf_plain
#define VARIANT_NAME "plain"
#include "kernels/all.c"
