/* Locally weighted regression: at each query, weigh the rows and solve their normal equation.
 *
 * The original states it for a query x, with the bandwidth tau:
 *
 *     the original                            reference/local.py     here
 *     (x_i - x)^2 / tau^2                     squared_lengths        squared_distances
 *     w_i = exp(-(x_i - x)^2 / (2 tau^2))     gaussian_weights       gaussian_weights
 *     min sum w_i (y_i - theta.x_i)^2         cross_products         sum_normal_equation
 *     h(x) = theta.x                          gauss_jordan, dot      solve_at (normal_equation.c)
 *
 * direct_fit takes those steps in turn, as its twin in numerics/smoothing/normal_equation.py does.
 * Unlike the original it skips rows of negligible weight, measures x and y from the nearest row,
 * and reports where the result may lack its digits.
 *
 * The variant without vectors runs the loops below. For the others, local_tuned.c overrides them.
 */
#if LANES > 1
#include "local_tuned.c"
#else

/* These loops need no room of their own. */
static idx local_room(const pf_local_polynomial *polynomial)
{
    (void)polynomial;
    return 0;
}

/* |(x - q) / tau|^2 of each point of the span, into `weights`. Returns the nearest point. */
static idx squared_distances(local_work *f, idx left_out)
{
    double *squares = f->weights;
    idx nearest = f->span.start;
    for (idx i = f->span.start; i < f->span.stop; i++) {
        double square = 0;
        for (idx j = 0; j < f->m; j++) {
            const double u = (packed(f->polynomial->points->X, j)[i] - f->q[j]) * f->per_tau[j];
            square += u * u;
        }
        squares[i - f->span.start] = i == left_out ? INFINITY : square;
        if (squares[i - f->span.start] < squares[nearest - f->span.start])
            nearest = i;
    }
    return nearest;
}

/* Turn the squared distances into weights, relative to the nearest point's. 0 beyond `reach`. */
static void gaussian_weights(local_work *f, double least_square, double reach)
{
    const double *sample_weights = f->polynomial->points->w + f->span.start;
    for (idx k = 0; k < f->span.stop - f->span.start; k++) {
        const double excess = f->weights[k] - least_square;
        f->weights[k] = excess < reach ? sample_weights[k] * exp(-excess / 2) : 0;
    }
}

/* The terms z of point i. */
INLINE void terms_of_point(local_work *f, idx i)
{
    for (idx j = 0; j < f->m; j++)
        f->u[j + 1] = (packed(f->polynomial->points->X, j)[i] - f->origin[j]) * f->per_unit[j];
    terms_from_factors(f);
}

/* Add A = Z'WZ and c = Z'Wy to M. */
static void sum_normal_equation(local_work *f)
{
    const pf_table *Y = f->polynomial->points->Y;
    const double *z = f->z;
    for (idx i = f->span.start; i < f->span.stop; i++) {
        const double w = f->weights[i - f->span.start];
        if (w == 0)
            continue;
        terms_of_point(f, i);
        for (idx j = 0; j < f->p; j++) {
            double *row = f->M + j * f->pitch;
            const double w_z = w * z[j];
            for (idx k = j; k < f->p; k++)
                row[k] += w_z * z[k];
            for (idx t = 0; t < f->targets; t++)
                row[f->p + t] += w_z * (packed(Y, t)[i] - f->levels[t]);
        }
    }
}

/* The variance of the value: the sum of each point's squared share over its sample weight. */
static double variance_of_value(local_work *f)
{
    double sum = 0;
    for (idx i = f->span.start; i < f->span.stop; i++) {
        const double w = f->weights[i - f->span.start];
        if (w == 0)
            continue;
        terms_of_point(f, i);
        const double share = w * dot(f->z, f->g, f->p);
        sum += share * share / f->polynomial->points->w[i];
    }
    return sum;
}
#endif

/* Weigh the points of the span for the query, and make the nearest one the origin.
 * Returns that point, or -1 if even it is too far. */
static idx weigh_span(local_work *f, idx left_out, double reach)
{
    const pf_data *points = f->polynomial->points;
    if (f->span.start >= f->span.stop)
        return -1;
    const idx nearest = squared_distances(f, left_out);
    const double least_square = f->weights[nearest - f->span.start];
    if (!(least_square <= f->thresholds->farthest))
        return -1;
    gaussian_weights(f, least_square, reach);
    for (idx j = 0; j < f->m; j++)
        f->origin[j] = packed(points->X, j)[nearest];
    for (idx t = 0; t < f->targets; t++)
        f->levels[t] = packed(points->Y, t)[nearest];
    return nearest;
}

/* The fit at the query f->q, into f->fit. Returns whether it has its digits. */
static int direct_fit(local_work *f, idx left_out, int variances)
{
    f->span = rows_in_reach(f->polynomial, f->q, left_out, f->thresholds->reach);
    const idx nearest = weigh_span(f, left_out, f->thresholds->reach);
    if (nearest < 0)
        return 0;
    memset(f->M, 0, (size_t)((f->p + 2) * f->pitch) * sizeof *f->M);
    sum_normal_equation(f);
    if (isnan(solve_at(f)))
        return 0;

    int at_a_point = 1;
    for (idx j = 0; j < f->m; j++)
        if (f->q[j] != f->origin[j])
            at_a_point = 0;
    f->fit[f->targets] = at_a_point ? f->polynomial->points->w[nearest] * f->g[0] : 0;
    f->fit[f->targets + 1] = variances ? variance_of_value(f) : 0;
    return 1;
}

/* Copy the fit, or NaN, to row i of a table of `count` rows. */
INLINE void write_fit(const local_work *f, int accurate, idx i, idx count, double *out)
{
    for (idx t = 0; t < f->targets + 2; t++)
        out[t * count + i] = accurate ? f->fit[t] : NAN;
}

static int direct_fits(const pf_local_polynomial *polynomial, const pf_table *queries,
                       const int64_t *left_out, const pf_local_thresholds *thresholds,
                       int variances, idx start, idx stop, double *out)
{
    local_work f;
    if (open_local_work(&f, polynomial, thresholds, local_room(polynomial)))
        return 1;
    for (idx i = start; i < stop; i++) {
        for (idx j = 0; j < f.m; j++)
            f.q[j] = packed(queries, j)[i];
        write_fit(&f, direct_fit(&f, left_out[i], variances), i, queries->rows, out);
    }
    free(f.block);
    return 0;
}
