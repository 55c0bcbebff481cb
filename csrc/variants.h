/* Vector builds need the extensions of gcc or clang. Define PF_PLAIN to do without them. */
#if defined(__GNUC__) && !defined(PF_PLAIN) && defined(__x86_64__) && !defined(_WIN32)
#define PF_X86 1
#else
#define PF_X86 0
#endif
#if defined(__GNUC__) && !defined(PF_PLAIN) && defined(__aarch64__)
#define PF_ARM 1
#else
#define PF_ARM 0
#endif

#include <math.h>
#include <stdlib.h>
#include <string.h>
#if PF_X86
#include <immintrin.h>
#elif PF_ARM
#include <arm_neon.h>
#endif
