/* The normal equation of one local fit, and its solution with a test of the digits.
 *
 * The twin of solve_at in numerics/smoothing/normal_equation.py, which explains the tests.
 * local.c and gauss_transform.c fill in the sums.
 */

/* The arrays of one fit. The points are the rows of the data, sorted and with their ties pooled. */
typedef struct {
    const pf_local_polynomial *polynomial;
    const pf_local_thresholds *thresholds;
    idx m, p, targets; /* the numbers of features, terms and targets */
    double *q;         /* the query */
    row_span span;     /* the points near it */
    double *weights;   /* of the points of the span; at first, their squared distances */
    idx weighted;      /* how many of those weights are not 0 */
    double *origin;    /* x of the nearest point, from which the terms are measured */
    double *levels;    /* y of the nearest point, from which the targets are measured */
    double *per_tau, *per_unit;
    double *u; /* 1, and then (x - origin) / unit. Each term is a product of two of these. */
    double *z; /* the terms of one row */
    double *M; /* the upper triangle of [A, c, z], with a column c for each target */
    idx pitch; /* between the rows of M. It has spare rows and columns for local_tuned.c. */
    double *lengths, *longest, *spreads, *b, *g;
    double *fit;  /* the value of each target, the leverage, and the variance */
    double *room; /* for local_tuned.c */
    void *block;
} local_work;

/* The next `count` numbers of a block that is being shared out. */
INLINE double *next_numbers(double **next, idx count)
{
    *next += count;
    return *next - count;
}

/* Returns 1 if memory ran out. Otherwise free(f->block) gives it back. */
static int open_local_work(local_work *f, const pf_local_polynomial *polynomial,
                           const pf_local_thresholds *thresholds, idx room)
{
    const pf_data *points = polynomial->points;
    const idx m = points->X->width, p = polynomial->p, targets = points->Y->width;
    const idx pitch = p + targets + 4, rows = round_up(points->n, 8) + 8 * ROWS_AT_ONCE;
    const idx others = room + (p + 2) * pitch + 5 * m + 5 * p + 3 * targets + 3;
    *f = (local_work){.polynomial = polynomial, .thresholds = thresholds, .pitch = pitch};
    f->m = m, f->p = p, f->targets = targets;
    double *next = scratch(&f->block, rows + others);
    if (!next)
        return 1;
    f->weights = next_numbers(&next, rows);
    memset(next, 0, (size_t)others * sizeof *next);
    f->room = next_numbers(&next, room);
    f->M = next_numbers(&next, (p + 2) * pitch);
    f->q = next_numbers(&next, m);
    f->origin = next_numbers(&next, m);
    f->per_tau = next_numbers(&next, m);
    f->per_unit = next_numbers(&next, m);
    f->u = next_numbers(&next, m + 1);
    f->z = next_numbers(&next, p);
    f->lengths = next_numbers(&next, p);
    f->longest = next_numbers(&next, p);
    f->b = next_numbers(&next, p);
    f->g = next_numbers(&next, p);
    f->levels = next_numbers(&next, targets);
    f->spreads = next_numbers(&next, targets);
    f->fit = next_numbers(&next, targets + 2);
    f->u[0] = 1;
    for (idx j = 0; j < m; j++) {
        f->per_tau[j] = 1 / polynomial->tau[j];
        f->per_unit[j] = 1 / polynomial->unit[j];
    }
    return 0;
}

/* The terms z of the row whose factors are in u. */
INLINE void terms_from_factors(local_work *f)
{
    const int64_t *terms = f->polynomial->terms;
    for (idx k = 0; k < f->p; k++)
        f->z[k] = f->u[terms[2 * k]] * f->u[terms[2 * k + 1]];
}

/* The greatest steepness that about_origin allows. */
static double steepness_about_origin(const local_work *f)
{
    const pf_local_thresholds *thresholds = f->thresholds;
    double steepness = thresholds->steepness;
    for (idx j = 0; j < f->m; j++) {
        const double rounding = thresholds->tie * fabs(f->origin[j]) * f->per_unit[j];
        if (thresholds->steepness_margin * rounding * steepness > 1)
            steepness = 1 / (thresholds->steepness_margin * rounding);
    }
    return steepness;
}

/* A pivot that could be rounding is set to 0. */
INLINE void eliminate_below_pivots(local_work *f)
{
    const idx p = f->p, width = p + f->targets + 1;
    double *longest = f->longest;
    for (idx j = 0; j < p; j++)
        longest[j] = f->lengths[j];
    for (idx j = 0; j < p; j++) {
        double *row = f->M + j * f->pitch;
        if (!(row[j] > longest[j] * longest[j] / f->thresholds->inflation)) {
            row[j] = 0;
            continue;
        }
        for (idx k = j + 1; k < p; k++) {
            const double multiple = row[k] / row[j], subtracted = fabs(multiple) * longest[j];
            add_multiple(f->M + k * f->pitch + k, -multiple, row + k, width - k);
            longest[k] = subtracted > longest[k] ? subtracted : longest[k];
        }
    }
}

/* The solution b for this column of M. Returns its size, the sum of |b_j| sqrt(A_jj). */
static double substitute_back(const local_work *f, idx column, double *b)
{
    double size = 0;
    for (idx j = f->p; j-- > 0;) {
        const double *row = f->M + j * f->pitch;
        b[j] = row[j] != 0 ? (row[column] - dot(row + j + 1, b + j + 1, f->p - j - 1)) / row[j] : 0;
        size += fabs(b[j]) * f->lengths[j];
    }
    return size;
}

/* From the sums A and c in M: the values at the query go to `fit`, and the solution of A g = z to
 * `g`. Returns z.g, or NaN if they may lack their digits. */
static double solve_at(local_work *f)
{
    const pf_local_thresholds *thresholds = f->thresholds;
    const idx p = f->p, pitch = f->pitch, last = p + f->targets;
    const double total_weight = f->M[0], *lengths = f->lengths;
    double *M = f->M, *values = f->fit, z_g = 0, slopes = 0;

    for (idx j = 0; j < f->m; j++)
        f->u[j + 1] = (f->q[j] - f->origin[j]) * f->per_unit[j];
    terms_from_factors(f);
    for (idx j = 0; j < p; j++) {
        M[j * pitch + last] = f->z[j];
        f->lengths[j] = sqrt(M[j * pitch + j]);
    }
    for (idx t = 0; t < f->targets; t++) { /* before the elimination overwrites c */
        f->spreads[t] = 0;
        for (idx j = 0; j < p; j++)
            if (lengths[j] != 0 && fabs(M[j * pitch + p + t]) / lengths[j] > f->spreads[t])
                f->spreads[t] = fabs(M[j * pitch + p + t]) / lengths[j];
        f->spreads[t] /= lengths[0];
    }

    eliminate_below_pivots(f);
    memset(f->fit, 0, (size_t)(f->targets + 2) * sizeof *f->fit);
    for (idx j = 0; j < p; j++) {
        const double *row = M + j * pitch;
        if (row[j] != 0) {
            add_multiple(values, row[last] / row[j], row + p, f->targets);
            z_g += row[last] / row[j] * row[last];
        }
    }
    const double mean_square = z_g * total_weight;
    if (!(0 < mean_square && mean_square < INFINITY))
        return NAN;
    const double g_size = substitute_back(f, last, f->g);

    /* A term without a pivot must be the same combination of the others at the query. */
    for (idx j = 0; j < p; j++) {
        const double *row = M + j * pitch;
        if (row[j] == 0) {
            const double error = fabs(row[last] - dot(row + j + 1, f->g + j + 1, p - j - 1));
            if (!(error * lengths[0] <= thresholds->relation_error * lengths[j]))
                return NAN;
        }
    }
    /* The shares of the points must not be steep in x. */
    for (idx j = 0; j < p; j++)
        slopes += (total_weight * f->g[j]) * (total_weight * f->g[j]);
    if (!(sqrt(slopes) <= steepness_about_origin(f) * sqrt(mean_square)))
        return NAN;
    /* Rounding in A must move each value little. */
    for (idx t = 0; t < f->targets; t++) {
        const double b_size = substitute_back(f, p + t, f->b);
        if (!(g_size * b_size <= thresholds->amplification * fmax(fabs(values[t]), f->spreads[t])))
            return NAN;
        values[t] += f->levels[t];
    }
    return z_g;
}
