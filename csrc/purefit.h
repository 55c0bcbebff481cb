/* The compiled twins of the kernels in purefit/reference/. cffi reads this file too.
 *
 * A twin has the name of the Python function that defines it, and its arguments in their order.
 * After them come the piece of the work to do, [start, stop), and the place for the result.
 * (sort_order does one pass of its sort in a call, and add_sums joins the sums of two pieces.)
 * Those that return an int return 0, or 1 if memory ran out. None keeps any state.
 */
#ifndef PUREFIT_H
#define PUREFIT_H
#include <stddef.h>
#include <stdint.h>

/* Borrowed columns. Column j begins at columns[j], or else at base + j * column_step. */
typedef struct {
    const void *base;
    ptrdiff_t rows, width;
    ptrdiff_t row_step, column_step; /* in bytes */
    int single;                      /* floats, not doubles */
    const void *const *columns;
} pf_table;

/* The records of the same names in the reference. */
typedef struct {
    const pf_table *X, *Y;
    const double *w;
    ptrdiff_t n;
    const pf_table *low; /* NULL but for DesignRows */
} pf_data;

typedef struct {
    ptrdiff_t count;
    int plain;
    const int *starts, *factors; /* product k is factors[starts[k]] .. factors[starts[k + 1] - 1] */
    const int *unshifted;
} pf_terms;

typedef struct {
    const pf_terms *terms;
    const double *shift, *scale;
} pf_basis;

typedef struct {
    ptrdiff_t classes;
    const pf_table *P;
} pf_loss;

typedef struct {
    const pf_table *X;
    const double *y, *w;
    ptrdiff_t classes;
    const pf_table *A;
    const double *c;
    double constant;
    const double *ridge, *lasso;
    double n;
    ptrdiff_t m; /* the length of theta */
} pf_slope;

/* A kernel with `sums` adds its piece to them: `size` numbers, and then the `size` errors of their
 * rounding. If `out` is not NULL, it goes on to write the result there.
 * Tables marked "packed" hold doubles, and each column is contiguous. */
typedef struct {
    const char *name;

    /* tables.c */
    int (*ranges)(const pf_data *data, ptrdiff_t step, ptrdiff_t sample_step, ptrdiff_t start,
                  ptrdiff_t stop, double *low_middle_high);
    void (*sort_order)(const pf_table *keys, ptrdiff_t run, double *first_keys, int64_t *order);
    void (*take)(const pf_table *columns, const int64_t *rows, ptrdiff_t count, ptrdiff_t start,
                 ptrdiff_t stop, double *out);
    void (*apply_function)(const char *name, const double *column, ptrdiff_t start, ptrdiff_t stop,
                           double *out);
    int (*all_within)(const int64_t *indices, ptrdiff_t count, int64_t least, int64_t stop);
    double (*sum_of_logs)(const double *column, ptrdiff_t n);

    /* dummies.c */
    void (*dummy_columns)(const double *codes, ptrdiff_t n, const double *wanted, ptrdiff_t count,
                          ptrdiff_t start, ptrdiff_t stop, double *out);

    /* design.c */
    int (*design_columns)(const pf_data *data, const pf_basis *basis, ptrdiff_t start,
                          ptrdiff_t stop, double *out);
    int (*combine)(const pf_data *data, const pf_basis *basis, const pf_table *B /* packed */,
                   ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*exact_combine)(const pf_data *data, const pf_basis *basis, const pf_table *B /* packed */,
                         const pf_table *rest /* packed */, ptrdiff_t start, ptrdiff_t stop,
                         double *out);
    void (*weighted_sum)(const double *shares, ptrdiff_t count,
                         const pf_table *vectors /* packed */, double *out);
    int (*leave_one_out)(const pf_data *data, const pf_basis *basis,
                         const pf_table *root /* packed */, const pf_table *solutions /* packed */,
                         double floor, ptrdiff_t start, ptrdiff_t stop, double *sums,
                         double *out);

    /* cross_products.c */
    int (*cross_products)(const pf_data *data, const pf_basis *basis, ptrdiff_t start,
                          ptrdiff_t stop, double *sums, double *out);
    int (*exact_cross_products)(const pf_data *data, const pf_basis *basis, ptrdiff_t start,
                                ptrdiff_t stop, double *sums, double *out);
    ptrdiff_t (*blocks_size)(ptrdiff_t q); /* the `size` of their sums, for q columns */
    void (*add_sums)(double *sums, const double *more, ptrdiff_t size);

    /* solvers.c */
    int (*gauss_jordan)(const pf_table *S /* packed */, const double *ridge, ptrdiff_t p,
                        double floor, ptrdiff_t start, ptrdiff_t stop, double *out);
    void (*coordinate_sweeps)(const pf_table *A /* packed */, double *pull,
                              const double *penalties, ptrdiff_t p, double *x, ptrdiff_t sweeps);

    /* log_loss.c */
    int (*logistic_pass)(const pf_data *data, const pf_basis *basis, const pf_loss *loss,
                         const double *theta, ptrdiff_t m, ptrdiff_t start, ptrdiff_t stop,
                         double *sums, double *out, double *margins);
    int (*softmax)(const pf_table *scores /* packed */, int logarithm, ptrdiff_t start,
                   ptrdiff_t stop, double *out);
    void (*most_likely)(const pf_table *scores /* packed */, ptrdiff_t start, ptrdiff_t stop,
                        double *out);

    /* descent.c */
    int (*descend)(const pf_slope *slope, double *theta, double rate, double eps, ptrdiff_t limit,
                   double ceiling, double *losses, ptrdiff_t *count_and_small);

    /* local.c, rotations.c, lowess.c: all tables are packed */
    int (*local_fits)(const pf_data *data, int degree, const double *held, const double *tau,
                      const pf_table *queries,
                      const int64_t *left_out, double reach, double floor, ptrdiff_t start,
                      ptrdiff_t stop, double *out);
    int (*rotate_rows)(const pf_data *data, int degree, const double *tau,
                       const double *unit, const double *q, ptrdiff_t start, ptrdiff_t stop,
                       ptrdiff_t left_out, ptrdiff_t *centre_count_columns, double *pivots,
                       double *depth);
    void (*lowess_fits)(const double *x, const double *y, const double *w, ptrdiff_t n, ptrdiff_t k,
                        const double *queries, ptrdiff_t start, ptrdiff_t stop, double *out);
} pf_kernels;

/* The kernels for each instruction set that this processor has, fastest first; then NULL. */
const pf_kernels *pf_variant(int number);

#endif
