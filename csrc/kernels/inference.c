/* Twins of the loops in numerics/inference/. A column of
 * `out` is n long. The helpers have the names of the formulas in reference/. */

INLINE double or_one(const double *column, idx i) { return column ? column[i] : 1; }

static double beta_fraction(double a, double b, double x, double epsilon)
{
    double value = 1, upper = 1, lower = 0;
    for (int k = 1; k < 100000; k++) {
        const int m = k / 2;
        const double top = k % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        const double d = top * x / ((a + k - 1) * (a + k));
        upper = 1 + d / upper;
        lower = 1 + d * lower;
        upper = upper != 0 ? upper : epsilon * epsilon;
        lower = 1 / (lower != 0 ? lower : epsilon * epsilon);
        value *= upper * lower;
        if (k % 2 && fabs(upper * lower - 1) < 4 * epsilon)
            break;
    }
    return 1 / value;
}

static void f_tails(const double *values, idx n, double d1, double d2, double log_of_beta,
                    double epsilon, double *out)
{
    const double a = d2 / 2, b = d1 / 2;
    for (idx i = 0; i < n; i++) {
        const double odds = d1 * values[i] / d2, x = 1 / (1 + odds), y = odds / (1 + odds);
        const double front = exp(-a * log1p(odds) - b * log1p(1 / odds) - log_of_beta);
        if (!(odds > 0 && odds < INFINITY))
            out[i] = isnan(odds) ? NAN : odds <= 0;
        else if (y * (a + b + 2) > b + 1)
            out[i] = front * beta_fraction(a, b, x, epsilon) / a;
        else
            out[i] = 1 - front * beta_fraction(b, a, y, epsilon) / b;
    }
}

/* reference.robust.moving_sums, of one column. `out` has n + length - 1 zeros. */
static void run_sums(const double *column, idx n, idx length, double *out)
{
    const idx runs = n + length - 1;
    for (idx start = 0; start < n; start += length) {
        double sum = 0;
        for (idx i = start; i < least(start + length, runs); i++)
            out[i] += sum += i < n ? column[i] : 0;
        sum = 0; /* The rest of this block, from row i on, opens the run that ends in the next. */
        for (idx i = least(start + length, n) - 1; i > start; i--)
            out[i + length - 1] = sum += column[i];
    }
}

static void interval_ends(const double *centres, const double *variances, const double *w,
                          double noise, double multiplier, idx n, idx start, idx stop, double *out)
{
    for (idx i = start; i < stop; i++) {
        const double variance = variances[i] + noise / or_one(w, i);
        const double half = variance == INFINITY ? variance : multiplier * sqrt(variance);
        out[i] = centres[i] - half;
        out[n + i] = centres[i] + half;
    }
}

INLINE double one_minus(double leverage, double error)
{
    return 1 - leverage > error ? 1 - leverage : NAN;
}

INLINE double standardized_residual(double w, double residual, double variance, double s,
                                    double rest)
{
    if (s == 0)
        return NAN;
    if (variance == 0)
        return residual == 0 ? 0 : residual * INFINITY;
    return sqrt(w) * residual / s / sqrt(variance) / sqrt(rest);
}

INLINE double studentized_residual(double z, double df)
{
    if (df == INFINITY)
        return z;
    if (df <= 1)
        return NAN;
    return z * z < df ? z * sqrt((df - 1) / (df - z * z)) : z * INFINITY;
}

static void influence(const double *residuals, const double *variances, const double *norms,
                      const double *w, double s, double df, double parameters,
                      double leverage_error, idx n, idx start, idx stop, double *out)
{
    for (idx i = start; i < stop; i++) {
        const double weight = or_one(w, i), v = or_one(variances, i);
        const double h = weight * v * norms[i];
        const double rest = one_minus(h, leverage_error);
        const double z = standardized_residual(weight, residuals[i], v, s, rest);
        out[i] = h;
        out[n + i] = studentized_residual(z, df);
        out[2 * n + i] = z * z * h / (parameters * rest);
    }
}

static void hc_weights(const double *residuals, const double *norms, const double *w, int power,
                       double leverage_error, idx start, idx stop, double *out)
{
    for (idx i = start; i < stop; i++) {
        const double wr = or_one(w, i) * residuals[i];
        out[i] = wr * wr;
        if (norms && power) {
            const double rest = one_minus(or_one(w, i) * norms[i], leverage_error);
            out[i] /= power == 1 ? rest : rest * rest;
        }
    }
}

/* Adds to `out`, which has a row for each cluster. Returns 2 for a number that is no cluster's. */
static int cluster_gradients(const pf_data *data, const pf_basis *basis, const double *residuals,
                             const double *numbers, idx count, idx start, idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, 0))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx i = 0; i < t.count; i++) {
            const double number = numbers[start + i], wr = t.w[i] * residuals[start + i];
            if (!(number >= 0 && number < (double)count)) {
                free(t.block);
                return 2;
            }
            double *totals = out + (idx)number * t.p;
            for (idx j = 0; j < t.p; j++)
                totals[j] += wr * t.z[j * PITCH + i];
        }
    }
    free(t.block);
    return 0;
}
