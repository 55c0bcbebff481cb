#ifndef PUREFIT_NUMBERS_H
#define PUREFIT_NUMBERS_H
#include <stddef.h>
#include <stdint.h>

/* The twins of purefit/reading/loops.py. Each buffer comes with its size, and is never overrun. Those
   that return an int give 0 for text that they leave to Python. */

/* A power of ten is (high * 2^64 + low) * 2^exponent, rounded down, with high's top bit set. */
typedef struct {
    uint64_t high, low;
    int exponent;
} power_of_ten;

typedef struct {
    uint32_t start, length;
} text_span;

/* Finds the cells of lines that each hold `width`, and puts them in `cells` column by column. */
int find_cells(const char *text, size_t length, char separator, size_t width, text_span *cells,
               size_t cell_count);

/* Writes each cell, and a NUL after it, to `joined`. Returns the bytes written, or 0. */
size_t join_cells(const char *text, size_t length, const text_span *cells, size_t cell_count,
                  char *joined, size_t room);

/* Reads `count` numbers, each followed by a NUL. One of the `missing` words, which are held
   alike, gives NaN. `powers` runs from 10^-k to 10^k. */
int parse_numbers(const char *text, size_t length, char decimal, const char *missing,
                  size_t missing_length, const power_of_ten *powers, size_t power_count,
                  double *values, size_t count);

typedef struct {
    uint32_t start, place;
} hash_slot;

/* Gives each of `count` cells the place of the equal one among the `keys`, or -1 if that is past
   the first `known`. Both texts have a NUL after each cell. `slots` is scratch memory, larger than
   the number of keys. */
int look_up(const char *text, size_t length, const char *keys, size_t keys_length, size_t known,
            hash_slot *slots, size_t slot_count, double *places, size_t count);

/* Writes the cells of `width` columns as lines of CSV. Column j starts at text[starts[j]], and has
   a NUL after each cell. `starts` is used up. */
int join_rows(const char *text, size_t length, size_t *starts, size_t width, char *lines,
              size_t room);

typedef struct {
    double least, greatest, sum;
} value_survey;

/* Of the values that are not NaN. */
value_survey survey(const double *values, size_t count);

#endif
