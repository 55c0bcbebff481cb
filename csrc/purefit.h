/* The compiled twins of the kernels in purefit/numerics/. cffi reads this file too.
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

/* The records of the same names in Python. */
typedef struct {
    const pf_table *X, *Y;
    const double *w;
    ptrdiff_t n;
    const pf_table *low; /* NULL but for DesignRows */
} pf_data;

typedef struct {
    ptrdiff_t count;
    int intercept, linear; /* linear terms need none of the following */
    const int *starts, *factors; /* product k is factors[starts[k]] .. factors[starts[k + 1] - 1] */
    const int *unshifted;
} pf_terms;

typedef struct {
    const pf_terms *terms;
    const double *shift, *scale;
    ptrdiff_t replaced; /* replacement k is of columns[k], by the kth vector of `multiples` */
    const int64_t *columns;
    const pf_table *multiples; /* packed */
} pf_basis;

typedef struct {
    const pf_table *M; /* packed */
    const double *y, *origin, *l1, *l2, *positive, *tolerances;
} pf_problem;

typedef struct { /* reference.descent.Position */
    double *theta, *landed;
    double t;
} pf_position;

typedef struct {
    const pf_data *points; /* with weights */
    const int64_t *terms;  /* p pairs */
    ptrdiff_t p;
    const double *tau, *unit;
} pf_local_polynomial;

typedef struct {
    double reach, tie, farthest, inflation, relation_error, amplification, steepness;
    double steepness_margin, fewest_queries, exponent, series_terms;
    double precision, elimination_margin, rank_margin, least_entry, greatest_log_root;
} pf_local_thresholds;

typedef struct {
    const double *x, *y, *weights, *mean_r, *sizes;
    ptrdiff_t n;
} pf_lowess_points;

typedef struct {
    double tie, group_width, left_split, right_split, fewest_queries, fewest_points, cancellation;
} pf_lowess_thresholds;

typedef struct {
    double sum_error, normal_median, settled_share, rounding_share, most_extrapolation;
    ptrdiff_t plain_steps, aitken_interval, many_steps;
} pf_robust_thresholds;

typedef struct { /* the variables of reference.m_estimation.settled */
    double *c;
    double scale;
    ptrdiff_t steps; /* 0 until the fit has settled */
} pf_robust_fit;

typedef struct { /* reference.quantiles.Vertex, for n rows and p columns */
    int64_t *rows;
    double *residuals, *sides, *edges, *gradient;
    double *room; /* 4n + p numbers */
    double length_per_steepness;
} pf_vertex;

/* A family of reference/: its place in the table of families.c, and its Family.theta. */
typedef struct {
    int number;
    double theta;
} pf_family;

/* A kernel with `sums` adds its piece to them: `size` numbers, and then the `size` errors of their
 * rounding. If `out` is not NULL, it goes on to write the result there.
 * Tables marked "packed" hold doubles, and each column is contiguous. */
typedef struct {
    const char *name;

    /* tables.c */
    int (*ranges)(const pf_data *data, ptrdiff_t step, ptrdiff_t sample_step, ptrdiff_t start,
                  ptrdiff_t stop, double *low_middle_high);
    void (*sort_order)(const pf_table *keys, ptrdiff_t run, double *first_keys, int64_t *order);
    ptrdiff_t (*complete_rows)(const pf_data *data, int64_t *numbers);
    void (*take)(const pf_table *columns, const int64_t *rows, ptrdiff_t count, ptrdiff_t start,
                 ptrdiff_t stop, double *out);
    void (*apply_function)(const char *name, const double *column, ptrdiff_t start, ptrdiff_t stop,
                           double *out);
    void (*bends)(const double *column, double a, double b, double c, ptrdiff_t start,
                  ptrdiff_t stop, double *out);
    int (*all_within)(const int64_t *indices, ptrdiff_t count, int64_t least, int64_t stop);
    double (*sum_of_logs)(const double *column, ptrdiff_t n);

    /* dummies.c */
    void (*nan_where)(const double *codes, const double *wanted, ptrdiff_t count, ptrdiff_t start,
                      ptrdiff_t stop, double *out);
    void (*dummy_columns)(const double *codes, ptrdiff_t n, const double *wanted, ptrdiff_t count,
                          ptrdiff_t start, ptrdiff_t stop, double *out);

    /* design.c: B and `low` are packed */
    int (*design)(const pf_data *data, const pf_basis *basis, int weighted, ptrdiff_t start,
                  ptrdiff_t stop, double *out);
    int (*precise_design)(const pf_data *data, const pf_basis *basis, ptrdiff_t start,
                          ptrdiff_t stop, double *out);
    int (*moments)(const pf_data *data, const pf_basis *basis, ptrdiff_t start, ptrdiff_t stop,
                   double *sums, double *out);
    int (*design_times)(const pf_data *data, const pf_basis *basis, const pf_table *B, ptrdiff_t start,
                   ptrdiff_t stop, double *out);
    int (*precise_design_times)(const pf_data *data, const pf_basis *basis, const pf_table *B,
                           const pf_table *low, ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*squared_norms)(const pf_data *data, const pf_basis *basis, const pf_table *B,
                         ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*residual_products)(const pf_data *data, const pf_basis *basis, const pf_table *B,
                             const pf_table *low, ptrdiff_t start, ptrdiff_t stop, double *sums,
                             double *out);
    void (*before_replacements)(const pf_basis *basis, const pf_table *B, const pf_table *low,
                                double *out);

    /* one_row.c: all tables are packed. add_row returns -1 for None */
    int (*predict_row)(const pf_basis *basis, const pf_table *B, const double *row, ptrdiff_t m,
                       double *out);
    int (*add_row)(const pf_basis *basis, const pf_table *u, const double *limits,
                   const pf_table *R, const pf_table *ranges, const double *row, double weight,
                   double share, double *new_R, double *new_ranges);
    int (*corrected_prediction)(const pf_basis *basis, const pf_table *u, const pf_table *R,
                                const double *row, ptrdiff_t m, double *out);

    /* cross_products.c */
    int (*cross_products)(const pf_data *data, const pf_basis *basis, ptrdiff_t start,
                          ptrdiff_t stop, double *sums, double *out);
    ptrdiff_t (*products_size)(ptrdiff_t p, ptrdiff_t q);
    void (*add_sums)(double *sums, const double *more, ptrdiff_t size);

    /* algebra.c, elimination.c, active_set.c, descent.c: all tables are packed */
    void (*weighted_sum)(const double *shares, const pf_table *vectors, double *out);
    void (*dots)(const pf_table *vectors, const double *other, double *out);
    void (*matrix_sum)(const pf_table *A, double factor, const pf_table *B, double *out);
    void (*scaled_columns)(const pf_table *A, const double *factors, double *out);
    void (*scaled_rows)(const pf_table *A, const double *factors, ptrdiff_t start, ptrdiff_t stop,
                        double *out);
    void (*run_sums)(const double *column, ptrdiff_t n, ptrdiff_t length, double *out);
    int (*gauss_jordan)(const pf_table *S, const double *tolerances, double resolution,
                        ptrdiff_t start, ptrdiff_t stop, double *out);
    void (*pivoted_dependence)(double *columns, ptrdiff_t m, ptrdiff_t p, const double *tolerances,
                               double equal_share, ptrdiff_t steps, double *states, double *left);
    ptrdiff_t (*coordinate_descent)(const pf_problem *problem, double negligible,
                                    ptrdiff_t most_sweeps, double *c, double *residuals,
                                    double *objectives);
    int (*active_set)(const pf_problem *problem, const double *l1_strengths,
                      const double *l2_strengths, double *c, ptrdiff_t first_exact,
                      double slope_rounding, double tie_share, double candidate_share,
                      ptrdiff_t most_columns, ptrdiff_t most_idle_rounds, const char *halt,
                      ptrdiff_t start, ptrdiff_t stop, double *C, double *fitted, double *rss);
    double (*coefficients_for)(const pf_problem *problem, double l1_strength, double l2_strength,
                               const double *r, double *c);
    double (*steepest_slope)(const pf_table *M, const double *y, const double *divisors,
                             const double *positive, double tolerance);
    double (*worst_miss)(const pf_problem *problem, const double *c, const double *residuals,
                         const double *scales, double move);
    ptrdiff_t (*descend)(const pf_table *X, const double *y, const double *w, double n,
                         const double *ridge, pf_position *at, double rate, int momentum,
                         double eps, ptrdiff_t limit, double *room, double *losses, int *arrived);

    /* families.c, likelihood.c: Y, P and the scores are packed, and `offset` may be NULL */
    int (*family_number)(const char *name, ptrdiff_t scores);
    int (*likelihood)(const pf_data *data, const double *offset, const pf_basis *basis,
                      pf_family family, ptrdiff_t scores, const double *theta, const pf_table *P,
                      int hessian, ptrdiff_t start, ptrdiff_t stop, double *sums, double *out);
    ptrdiff_t (*likelihood_size)(ptrdiff_t p, ptrdiff_t scores, int hessian);
    int (*family_totals)(const pf_data *data, pf_family family, ptrdiff_t start, ptrdiff_t stop,
                         double *sums, double *out);
    void (*responses)(pf_family family, const double *y, const double *scores, ptrdiff_t n,
                      ptrdiff_t start, ptrdiff_t stop, double *out);
    void (*weighted_responses)(pf_family family, const double *y, const double *scores,
                               const double *w, ptrdiff_t n, ptrdiff_t start, ptrdiff_t stop,
                               double *out);
    int (*theta_slopes)(const double *y, const double *scores, const double *w, double theta,
                        ptrdiff_t start, ptrdiff_t stop, double *sums, double *out);
    void (*margins)(const pf_table *changes, const double *y, double low, double high,
                    ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*softmax)(const pf_table *scores, int logarithm, ptrdiff_t start, ptrdiff_t stop,
                   double *out);
    void (*most_likely)(const pf_table *scores, ptrdiff_t start, ptrdiff_t stop, double *out);

    /* inference.c: `w`, and all else that is optional in Python, may be NULL */
    void (*f_tails)(const double *values, ptrdiff_t n, double d1, double d2, double log_beta,
                    double epsilon, double *out);
    void (*interval_ends)(const double *centres, const double *variances, const double *w,
                          double noise, double multiplier, ptrdiff_t n, ptrdiff_t start,
                          ptrdiff_t stop, double *out);
    void (*influence)(const double *residuals, const double *variances, const double *norms,
                      const double *w, double s, double df, double parameters,
                      double leverage_error, ptrdiff_t n, ptrdiff_t start, ptrdiff_t stop,
                      double *out);
    void (*hc_weights)(const double *residuals, const double *norms, const double *w, int power,
                       double leverage_error, ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*cluster_gradients)(const pf_data *data, const pf_basis *basis, const double *residuals,
                             const double *numbers, ptrdiff_t count, ptrdiff_t start,
                             ptrdiff_t stop, double *out);

    /* ridge_path.c: all tables are packed */
    int (*leave_one_out)(const pf_data *data, const double *one_minus_leverage,
                         const pf_table *shares, const pf_table *projections, ptrdiff_t start,
                         ptrdiff_t stop, double *sums, double *out);
    void (*complement_of_leverage)(const pf_data *data, double constant, ptrdiff_t start,
                                   ptrdiff_t stop, double *out);
    int (*jacobi)(double *B, ptrdiff_t m, ptrdiff_t pitch, const int64_t *order, ptrdiff_t count,
                  double orthogonal, ptrdiff_t start, ptrdiff_t stop, double *squares);

    /* ties.c, local.c, gauss_transform.c, weighted_lu.c, lowess.c: all tables are packed */
    int (*is_sorted)(const pf_table *X);
    ptrdiff_t (*number_rows)(const pf_table *X, const int64_t *order, int64_t *firsts,
                             int64_t *places);
    ptrdiff_t (*pooled_columns)(const pf_data *data, double *out);
    int (*direct_fits)(const pf_local_polynomial *polynomial, const pf_table *queries,
                       const int64_t *left_out, const pf_local_thresholds *thresholds,
                       int variances, ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*gauss_transform_fits)(const pf_local_polynomial *polynomial, const double *queries,
                                ptrdiff_t count, const pf_local_thresholds *thresholds,
                                int variances, ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*independent_terms)(const pf_local_polynomial *polynomial,
                             const pf_local_thresholds *thresholds, int64_t *pivots);
    int (*lu_fits)(const pf_local_polynomial *polynomial, const pf_table *queries,
                   const int64_t *left_out, const pf_local_thresholds *thresholds, ptrdiff_t start,
                   ptrdiff_t stop, double *out);
    void (*absolute_residuals)(const double *y, const double *fitted, ptrdiff_t start,
                               ptrdiff_t stop, double *out);
    void (*robustness_weights)(const double *sizes, double limit, double rounding, ptrdiff_t start,
                               ptrdiff_t stop, double *out);
    double (*quantile)(const double *values, const double *w, ptrdiff_t n, double share,
                       double *room);
    void (*neighbour_distances)(const double *x, ptrdiff_t n, ptrdiff_t k, const double *queries,
                                ptrdiff_t start, ptrdiff_t stop, double *out);
    int (*line_fits)(const pf_lowess_points *points, const double *queries, const double *radii,
                     ptrdiff_t count, const pf_lowess_thresholds *thresholds, int variances,
                     ptrdiff_t start, ptrdiff_t stop, double *out);

    /* m_estimation.c, simplex.c: Z and Q are packed */
    int (*reweight)(const pf_table *Z, const pf_basis *identity, const double *y, const double *w,
                    int bisquare, double k, double size, const pf_robust_thresholds *thresholds,
                    ptrdiff_t start, ptrdiff_t stop, double *room, pf_robust_fit *at);
    void (*psi_sums)(const double *residuals, const double *w, ptrdiff_t n, int bisquare,
                     double limit, double *out);
    void (*first_vertex)(const pf_table *Q, const double *y, const double *w, double tau,
                         double size, double jitter, pf_vertex *at);
    int (*simplex_steps)(const pf_table *Q, const double *w, double tau, double level_share,
                         ptrdiff_t steps, pf_vertex *at);
} pf_kernels;

/* The kernels for each instruction set that this processor has, fastest first; then NULL. */
const pf_kernels *pf_variant(int number);

#endif
