/* The twins of the loops in purefit/reading/loops.py.
 *
 * strtod follows the locale and is slow, so decimals are converted here, by the idea of Eisel and
 * Lemire: multiply the digits by a 128-bit power of ten, and round the product. Where that does not
 * prove the nearest double, the whole text goes back to Python.
 *
 * The last character of a text is checked first: it is one at which every loop over it stops.
 */
#include "numbers.h"

#include <float.h>
#include <math.h>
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

/* If the digits and the power of ten are both exact as doubles, one operation rounds them rightly.
 */
static int exact_double(uint64_t digits, ptrdiff_t power, double *value)
{
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (FLT_EVAL_METHOD != 0 || digits >> 53 || power > 0 || power < -15) return 0;
    *value = (double)(int64_t)digits / tens[-power];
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
                               ptrdiff_t max_power, double *value)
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
    if (digits && !exact_double(digits, power, value) &&
        !nearest_double(digits, powers[power + max_power], value))
        return NULL;
    *value *= 1 - 2 * negative;
    return at;
}

static int is_among(const char *cell, const char *words, size_t length)
{
    for (size_t at = 0; at < length; at += strlen(words + at) + 1)
        if (strcmp(words + at, cell) == 0) return 1;
    return 0;
}

int parse_numbers(const char *text, size_t length, char decimal, const char *missing,
                  size_t missing_length, const power_of_ten *powers, size_t power_count,
                  double *values, size_t count)
{
    const char *at = text, *end = text + length;
    if (length == 0 || end[-1] != '\0' || decimal == '\0' || power_count % 2 == 0) return 0;
    if (missing_length > 0 && missing[missing_length - 1] != '\0') return 0;

    for (size_t i = 0; i < count; i++, at++) {
        if (at == end) return 0;
        const char *cell = at;
        at = read_number(skip_spaces(at), decimal, powers, (ptrdiff_t)power_count / 2, &values[i]);
        if (at && *(at = skip_spaces(at)) == '\0') continue;
        if (!is_among(cell, missing, missing_length)) return 0;
        values[i] = NAN;
        at = cell + strlen(cell);
    }
    return at == end;
}

/* A space as the separator stands for any run of spaces and tabs. */
static int separates(char c, char separator)
{
    return c == separator || (c == '\t' && separator == ' ');
}

static const char *skip_padding(const char *at, char separator)
{
    while (*at == ' ' || (*at == '\t' && separator == ' ')) at++;
    return at;
}

/* Finds the cell at `at`. Returns the separator or line end that follows it, or NULL. */
static const char *find_cell(const char *text, const char *at, char separator, text_span *cell)
{
    at = skip_padding(at, separator);
    int quoted = *at == '"';
    const char *start = at + quoted;
    if (quoted)
        for (at = start; *at != '"' && *at != '\n';) at++;
    else
        while (!separates(*at, separator) && *at != '\n') at++;
    *cell = (text_span){(uint32_t)(start - text), (uint32_t)(at - start)};
    if (quoted && *at++ != '"') return NULL;
    return separates(*at, separator) || *at == '\n' ? at : NULL;
}

int find_cells(const char *text, size_t length, char separator, size_t width, text_span *cells,
               size_t cell_count)
{
    const char *at = text, *end = text + length;
    if (length == 0 || length > UINT32_MAX || end[-1] != '\n') return 0;
    if (width == 0 || separator == '\n') return 0;

    size_t rows = cell_count / width;
    for (size_t row = 0; row < rows; row++) {
        if (at == end) return 0;
        size_t filled = 0;
        for (size_t column = 0; column < width; column++) {
            if (column > 0 && *at++ == '\n') return 0;
            if (separator == ' ' && *skip_padding(at, separator) == '\n') return 0;
            text_span *cell = &cells[column * rows + row];
            at = find_cell(text, at, separator, cell);
            if (!at) return 0;
            filled += cell->length;
        }
        while (separates(*at, separator)) at++;
        if (*at++ != '\n' || !filled) return 0;
    }
    return at == end;
}

size_t join_cells(const char *text, size_t length, const text_span *cells, size_t cell_count,
                  char *joined, size_t room)
{
    size_t used = 0;
    for (size_t i = 0; i < cell_count; i++) {
        size_t start = cells[i].start, size = cells[i].length;
        if (start > length || size > length - start || size >= room - used) return 0;
        memcpy(joined + used, text + start, size);
        used += size;
        joined[used++] = '\0';
    }
    return used;
}

/* The slot that holds this cell, or else the empty one where it belongs. One is always empty. */
static hash_slot *slot_of(const char *cell, const char *keys, hash_slot *slots, size_t slot_count)
{
    uint32_t hash = 2166136261u; /* FNV-1a */
    for (const char *at = cell; *at; at++) hash = (hash ^ (unsigned char)*at) * 16777619u;
    size_t i = hash % slot_count;
    while (slots[i].place && strcmp(keys + slots[i].start, cell) != 0) i = (i + 1) % slot_count;
    return &slots[i];
}

int look_up(const char *text, size_t length, const char *keys, size_t keys_length, size_t known,
            hash_slot *slots, size_t slot_count, double *places, size_t count)
{
    if (length == 0 || text[length - 1] != '\0') return 0;
    if (keys_length == 0 || keys_length > UINT32_MAX || keys[keys_length - 1] != '\0') return 0;
    for (size_t i = 0; i < slot_count; i++) slots[i].place = 0;

    uint32_t place = 0; /* counted from 1 in the slots, where 0 is none */
    for (size_t at = 0; at < keys_length; at += strlen(keys + at) + 1) {
        if (++place >= slot_count) return 0;
        *slot_of(keys + at, keys, slots, slot_count) = (hash_slot){(uint32_t)at, place};
    }
    size_t at = 0;
    for (size_t i = 0; i < count; i++, at += strlen(text + at) + 1) {
        if (at == length) return 0;
        place = slot_of(text + at, keys, slots, slot_count)->place;
        if (!place) return 0;
        places[i] = place > known ? -1.0 : place - 1.0;
    }
    return at == length;
}

int join_rows(const char *text, size_t length, size_t *starts, size_t width, char *lines,
              size_t room)
{
    if (length == 0 || text[length - 1] != '\0' || width == 0) return 0;
    for (size_t used = 0; used < room;) {
        for (size_t column = 0; column < width; column++) {
            if (starts[column] >= length) return 0;
            size_t size = strlen(text + starts[column]);
            if (size >= room - used) return 0;
            memcpy(lines + used, text + starts[column], size);
            starts[column] += size + 1;
            used += size;
            lines[used++] = column + 1 < width ? ',' : '\n';
        }
    }
    return 1;
}

value_survey survey(const double *values, size_t count)
{
    value_survey found = {INFINITY, -INFINITY, 0.0};
    for (size_t i = 0; i < count; i++) {
        if (values[i] < found.least) found.least = values[i];
        if (values[i] > found.greatest) found.greatest = values[i];
        found.sum += isnan(values[i]) ? 0.0 : values[i];
    }
    return found;
}
