#ifndef PUREFIT_NUMBERS_H
#define PUREFIT_NUMBERS_H
#include <stddef.h>
#include <stdint.h>

/* A power of ten is (high * 2^64 + low) * 2^exponent, rounded down, with high's top bit set. */
typedef struct {
    uint64_t high, low;
    int exponent;
} power_of_ten;

/* Reads `rows` lines of `width` plain numbers into `columns`, one column after another.
   `powers` runs from 10^-max_power to 10^max_power. Returns 0 for any other text. */
int parse_numbers(const char *text, size_t length, char separator, char decimal, size_t width,
                  size_t rows, const power_of_ten *powers, int max_power, double *columns);

#endif
