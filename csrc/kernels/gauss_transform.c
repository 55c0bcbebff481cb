/* The twin of numerics/smoothing/gauss_transform.py: local fits of one feature in linear time.
 *
 * A narrow group of queries shares the moments sum w u^j of one pass over the points.
 */
#define MOST_MOMENTS 64 /* checked in fast/smoothers.py */
#define MOMENT_ROWS 256 /* points that are worked on while they are in the cache */

/* How many of the sorted x are at most `limit`. */
INLINE idx count_up_to(const double *x, idx n, double limit)
{
    return count_below(x, n, nextafter(limit, INFINITY));
}

/* Add sum w u^j to m[j]. The n rows are padded with zeros to a multiple of ROWS_AT_ONCE. */
static void add_moments(const double *w, const double *u, idx n, int count, double *m)
{
    vec sums[MOST_MOMENTS];
    for (int j = 0; j < count; j++)
        sums[j] = splat(0);
    for (idx i = 0; i < n; i += ROWS_AT_ONCE) {
        vec terms[WAYS], factors[WAYS];
        for (int v = 0; v < WAYS; v++)
            terms[v] = load(w + i + v * LANES), factors[v] = load(u + i + v * LANES);
        for (int j = 0; j < count; j++) {
            sums[j] += (terms[0] + terms[1]) + (terms[2] + terms[3]);
            for (int v = 0; v < WAYS; v++)
                terms[v] *= factors[v];
        }
    }
    for (int j = 0; j < count; j++)
        m[j] += total(sums[j]);
}

/* The moments of the weights, of each target, and of the squared weights, MOST_MOMENTS apart. */
static void sum_group_moments(local_work *f, int variances, double *moments)
{
    const pf_data *points = f->polynomial->points;
    const idx start = f->span.start, count = f->span.stop - start;
    const int length = (int)(f->thresholds->series_terms + 2 * f->p - 2);
    double u[MOMENT_ROWS], w[MOMENT_ROWS], column[MOMENT_ROWS];
    memset(moments, 0, (size_t)(f->targets + 2) * MOST_MOMENTS * sizeof(double));
    for (idx first = 0; first < count; first += MOMENT_ROWS) {
        const idx rows = least(MOMENT_ROWS, count - first);
        const double *x = packed(points->X, 0) + start + first;
        for (idx i = rows; i % ROWS_AT_ONCE; i++)
            u[i] = w[i] = column[i] = 0;
        for (idx i = 0; i < rows; i += LANES) {
            store(u + i,
                  (load_some(x + i, rows - i, f->origin[0]) - f->origin[0]) * f->per_unit[0]);
            store(w + i, load_some(f->weights + first + i, rows - i, 0));
        }
        add_moments(w, u, rows, length, moments);
        for (idx t = 0; t < f->targets; t++) {
            const double *y = packed(points->Y, t) + start + first, level = f->levels[t];
            for (idx i = 0; i < rows; i += LANES)
                store(column + i, load(w + i) * (load_some(y + i, rows - i, level) - level));
            add_moments(column, u, rows, length, moments + (1 + t) * MOST_MOMENTS);
        }
        if (variances) {
            for (idx i = 0; i < rows; i++)
                column[i] = w[i] / points->w[start + first + i] * w[i];
            add_moments(column, u, rows, length, moments + (1 + f->targets) * MOST_MOMENTS);
        }
    }
}

/* The first terms d^j / j! of the series of exp(d). */
INLINE void exp_series(double d, int terms, double *series)
{
    series[0] = 1;
    for (int j = 1; j < terms; j++)
        series[j] = series[j - 1] * (d / j);
}

/* The fit at f->q from the moments of a group about c. Returns whether it has its digits. */
static int fit_from_moments(local_work *f, const double *moments, double c, int variances)
{
    const double tau = f->polynomial->tau[0], q = f->q[0], *x = packed(f->polynomial->points->X, 0);
    const double d = (q - c) / tau * (f->polynomial->unit[0] / tau);
    const int terms = (int)f->thresholds->series_terms;
    const idx p = f->p;
    double series[MOST_MOMENTS], sums[MOST_MOMENTS];
    exp_series(d, terms, series);
    for (idx k = 0; k < 2 * p - 1; k++)
        sums[k] = dot(series, moments + k, terms);
    for (idx j = 0; j < p; j++)
        for (idx k = j; k < p + f->targets; k++)
            f->M[j * f->pitch + k] =
                k < p ? sums[j + k] : dot(series, moments + (1 + k - p) * MOST_MOMENTS + j, terms);
    const double zg = solve_at(f);
    if (isnan(zg))
        return 0;
    const idx i = count_below(x + f->span.start, f->span.stop - f->span.start - 1, q);
    if (x[f->span.start + i] == q)
        f->fit[f->targets] = f->weights[i] * exp(f->u[1] * d) * zg;
    if (!variances)
        return 1;
    exp_series(2 * d, terms, series);
    for (idx k = 0; k < 2 * p - 1; k++)
        sums[k] = dot(series, moments + (1 + f->targets) * MOST_MOMENTS + k, terms);
    for (idx j = 0; j < p; j++)
        f->fit[f->targets + 1] += f->g[j] * dot(sums + j, f->g, p);
    return 1;
}

static int gauss_transform_fits(const pf_local_polynomial *polynomial, const double *queries,
                                idx count, const pf_local_thresholds *thresholds, int variances,
                                idx start, idx stop, double *out)
{
    local_work f;
    const double *x = packed(polynomial->points->X, 0), tau = polynomial->tau[0];
    double *moments =
        malloc((size_t)(polynomial->points->Y->width + 2) * MOST_MOMENTS * sizeof(double));
    if (!moments || open_local_work(&f, polynomial, thresholds, local_room(polynomial))) {
        free(moments);
        return 1;
    }
    for (idx end; start < stop; start = end) {
        const double q = queries[start];
        const idx n = polynomial->points->n, at = count_below(x, n, q);
        const double nearest = fmin(fabs(x[at - (at > 0)] - q), fabs(x[at - (at == n)] - q)) / tau;
        const double extent = nearest + sqrt(nearest * nearest + thresholds->reach);
        const double width = 2 * tau * thresholds->exponent / extent / (variances ? 2 : 1);
        end = start + 1 + count_up_to(queries + start + 1, stop - start - 1, q + width);

        const double c = f.q[0] = q + (queries[end - 1] - q) / 2;
        idx origin = -1;
        if (end - start >= thresholds->fewest_queries) {
            f.span.start = rows_in_reach(polynomial, queries + start, -1, thresholds->reach).start;
            f.span.stop = rows_in_reach(polynomial, queries + end - 1, -1, thresholds->reach).stop;
            /* Twice the reach from c takes in what is within reach of any query of the group. */
            origin = weigh_span(&f, -1, 2 * thresholds->reach);
        }
        if (origin >= 0)
            sum_group_moments(&f, variances, moments);
        for (idx i = start; i < end; i++) {
            f.q[0] = queries[i];
            const int accurate = origin >= 0 ? fit_from_moments(&f, moments, c, variances)
                                             : direct_fit(&f, -1, variances);
            write_fit(&f, accurate, i, count, out);
        }
    }
    free(f.block), free(moments);
    return 0;
}
