/* The twin of parse_numbers in purefit/cli/plain.py.
 *
 * strtod follows the locale and is slow, so decimals are converted here, by the idea of Eisel and
 * Lemire: multiply the digits by a 128-bit power of ten, and round the product. Where that does not
 * prove the nearest double, the whole text goes back to Python.
 *
 * The text ends in '\n', at which every loop below stops.
 */
#include "numbers.h"

#include <string.h>

/* Below this, one more digit still fits in 64 bits. It allows 19 digits. */
#define ROOM_FOR_A_DIGIT UINT64_C(1000000000000000000)
#define MAX_EXPONENT 100000 /* past any table of powers, and far from overflow */

typedef struct {
    uint64_t high, low;
} uint128;

static uint128 multiply(uint64_t a, uint64_t b)
{
    uint64_t a0 = a & UINT32_MAX, a1 = a >> 32, b0 = b & UINT32_MAX, b1 = b >> 32;
    uint64_t cross = a1 * b0 + (a0 * b0 >> 32);
    uint64_t middle = a0 * b1 + (cross & UINT32_MAX);
    uint128 product = {a1 * b1 + (cross >> 32) + (middle >> 32), a * b};
    return product;
}

/* The double nearest to digits * power, for digits > 0 and a result of normal size. */
static int nearest_double(uint64_t digits, power_of_ten power, double *value)
{
    int exponent = power.exponent + 128;
    for (int step = 32; step > 0; step /= 2) { /* set the top bit of digits */
        int shift = digits >> (64 - step) ? 0 : step;
        digits <<= shift;
        exponent -= shift;
    }

    /* Two roundings down leave the true product in [product, product + 2). */
    uint128 product = multiply(digits, power.high);
    uint64_t tail = multiply(digits, power.low).high;
    product.low += tail;
    product.high += product.low < tail;

    int spare = 10 + (int)(product.high >> 63); /* the bits of `high` below the leading 53 */
    uint64_t half = UINT64_C(1) << (spare - 1), rest = product.high & (2 * half - 1);
    if ((rest == half && product.low == 0) || (rest == half - 1 && product.low == UINT64_MAX))
        return 0; /* it may be halfway between two doubles */

    /* Adding the mantissa's leading bit, or its carry, raises the IEEE 754 exponent field. */
    uint64_t mantissa = (product.high >> spare) + (rest >= half);
    uint64_t bits = ((uint64_t)(exponent + spare + 52 + 1022) << 52) + mantissa;
    memcpy(value, &bits, sizeof bits);
    return 1;
}

static int is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *skip_spaces(const char *at)
{
    while (*at == ' ') at++;
    return at;
}

/* Appends a run of digits to *digits. Stops early, at a digit, if there is no room for it. */
static const char *read_digits(const char *at, uint64_t *digits)
{
    uint64_t value = *digits;
    for (; is_digit(*at) && value < ROOM_FOR_A_DIGIT; at++)
        value = 10 * value + (uint64_t)(*at - '0');
    *digits = value;
    return at;
}

/* Reads one number and returns where it ends, or NULL. */
static const char *read_number(const char *at, char decimal, const power_of_ten *powers,
                               int max_power, double *value)
{
    int negative = *at == '-';
    const char *start = at + (negative || *at == '+');
    uint64_t digits = 0;
    ptrdiff_t power = 0;

    at = read_digits(start, &digits);
    int has_digits = at > start;
    if (*at == decimal) {
        start = at + 1;
        at = read_digits(start, &digits);
        power = start - at;
        has_digits |= at > start;
    }
    if (!has_digits) return NULL;

    if (*at == 'e' || *at == 'E') {
        int downwards = at[1] == '-';
        uint64_t exponent = 0;
        start = at + 1 + (downwards || at[1] == '+');
        at = read_digits(start, &exponent);
        if (at == start || exponent > MAX_EXPONENT) return NULL;
        power += downwards ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    }
    if (power < -max_power || power > max_power) return NULL;

    *value = 0.0;
    if (digits && !nearest_double(digits, powers[power + max_power], value)) return NULL;
    if (negative) *value = -*value;
    return at;
}

int parse_numbers(const char *text, size_t length, char separator, char decimal, size_t width,
                  size_t rows, const power_of_ten *powers, int max_power, double *columns)
{
    const char *at = text, *end = text + length;
    if (length == 0 || end[-1] != '\n') return 0;

    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < width; column++) {
            if (at == end) return 0;
            double *value = &columns[column * rows + row];
            at = read_number(skip_spaces(at), decimal, powers, max_power, value);
            if (!at) return 0;

            char expected = column + 1 < width ? separator : '\n';
            if (expected != ' ') at = skip_spaces(at);
            if (*at++ != expected) return 0;
        }
    }
    return at == end;
}
