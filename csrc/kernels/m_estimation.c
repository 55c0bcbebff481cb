/* Twins of `settled` and `psi_sums` in reference/m_estimation.py. */

INLINE vec weight_of(vec size, int bisquare, double limit)
{
    if (limit == 0)
        return if_less(splat(0), size, splat(0), splat(1));
    const vec e = size / limit, root = 1 - e * e;
    if (bisquare)
        return if_less(e, splat(1), root * root, splat(0));
    return if_less(splat(limit), size, limit / size, splat(1));
}

/* reference.cleveland.median. Its upper quantile is the lower one, or else the next value up. */
static double median(const double *values, const double *w, idx n, double sum_error, double *room)
{
    const vec low = splat(quantile(values, w, n, 0.5 - sum_error / 2, room));
    vec above = splat(0), all = splat(0), next = splat(INFINITY);
    for (idx i = 0; i < n; i += LANES) {
        const vec value = load_some(values + i, n - i, 0), weight = load_some(w + i, n - i, 0);
        above += if_less(low, value, weight, splat(0)), all += weight;
        next = smaller(next, if_less(low, value, value, next));
    }
    const int is_between = total(above) > (0.5 - sum_error / 2) * total(all);
    return is_between ? (greatest(low) - greatest(-next)) / 2 : greatest(low);
}

/* M has the p rows of A, and then b. The step takes the place of b. */
static void solve_fixed_terms(double *M, const double *diagonal, idx p, double least_share)
{
    double *b = M + p * p;
    for (idx j = 0; j < p; j++) { /* Only the rows below are cleared: b is solved for upwards. */
        double *row = M + j * p;
        if (!(row[j] > least_share * diagonal[j])) {
            row[j] = 0;
            continue;
        }
        for (idx i = j + 1; i < p; i++) {
            const double factor = row[i] / row[j];
            add_multiple(M + i * p + i, -factor, row + i, p - i);
            b[i] -= factor * b[j];
        }
    }
    for (idx j = p; j-- > 0;) {
        const double *row = M + j * p;
        b[j] = row[j] ? (b[j] - dot(row + j + 1, b + j + 1, p - j - 1)) / row[j] : 0;
    }
}

static void times(const pf_table *Z, const double *c, double *out)
{
    enum { PIECE = 1024 }; /* A piece of `out` stays in the first cache. */
    memset(out, 0, (size_t)Z->rows * sizeof(double));
    for (idx start = 0; start < Z->rows; start += PIECE)
        for (idx j = 0; j < Z->width; j++)
            add_multiple(out + start, c[j], packed(Z, j) + start, least(PIECE, Z->rows - start));
}

/* The turns from `start` to `stop`, or until `at->steps` is set. `identity` is the basis of Z as
 * it is. `room` has 6n numbers, and keeps the last moves from one call to the next. */
static int reweight(const pf_table *Z, const pf_basis *identity, const double *y, const double *w,
                    int bisquare, double k, double size, const pf_robust_thresholds *thresholds,
                    idx start, idx stop, double *room, pf_robust_fit *at)
{
    const idx n = Z->rows, p = Z->width, sums_size = 2 * products_size(p, p + 1);
    double *last_moves = room, *r = room + n, *sizes = r + n, *wv = sizes + n, *moves = wv + n;
    const pf_table residuals = {r, n, 1, 8, 8 * n, 0, NULL}, none = {NULL, 0, 0, 8, 0, 0, NULL};
    const pf_data weighted = {Z, &residuals, wv, n, &none};
    void *block;
    double *sums = scratch(&block, sums_size + (p + 1) * (p + 1));
    int failed = !sums;
    for (idx turn = start; turn < stop && !at->steps && !failed; turn++) {
        double *M = sums + sums_size, *step = M + p * p;
        times(Z, at->c, r);
        for (idx i = 0; i < n; i++)
            r[i] = y[i] - r[i], sizes[i] = fabs(r[i]);
        at->scale = median(sizes, w, n, thresholds->sum_error, moves) / thresholds->normal_median;
        const double limit = fmax(k * at->scale, thresholds->sum_error * size);
        for (idx i = 0; i < n; i += LANES) {
            const vec v = weight_of(load_some(sizes + i, n - i, 0), bisquare, limit);
            store_some(wv + i, n - i, v * load_some(w + i, n - i, 0));
        }
        memset(sums, 0, (size_t)sums_size * sizeof(double));
        if ((failed = cross_products(&weighted, identity, 0, n, sums, M)))
            break;
        solve_fixed_terms(M, step + p, p, thresholds->sum_error);
        times(Z, step, moves);
        const double rounding = thresholds->rounding_share;
        double greatest_fit = 0;
        for (idx i = 0; turn >= thresholds->many_steps && i < n; i++)
            greatest_fit = fmax(greatest_fit, fabs(y[i] - r[i]));
        const double level = size + (double)p * greatest_fit;
        const double settled = thresholds->settled_share * at->scale + rounding * level;
        idx i = 0;
        while (i < n && fabs(moves[i]) <= settled + rounding * fabs(y[i]))
            i++;
        at->steps = i == n ? turn + 1 : 0;
        double stretch = 1;
        if (!at->steps && turn >= thresholds->plain_steps &&
            turn % thresholds->aitken_interval == 0) {
            const double ratio = dot(moves, last_moves, n) / dot(last_moves, last_moves, n);
            const double longest =
                turn < thresholds->many_steps ? thresholds->most_extrapolation : 1;
            if (isfinite(ratio))
                stretch = 1 / fmax(fabs(1 - ratio), 1 / longest);
        }
        add_multiple(at->c, stretch, step, p);
        memcpy(last_moves, moves, (size_t)n * sizeof(double));
    }
    free(block);
    return failed;
}

static void psi_sums(const double *residuals, const double *w, idx n, int bisquare, double limit,
                     double *out)
{
    vec sums[3] = {splat(0), splat(0), splat(0)};
    for (idx i = 0; i < n; i += LANES) {
        const vec size = absolute(load_some(residuals + i, n - i, 0)), e = size / limit;
        const vec w_i = load_some(w + i, n - i, 0), v = weight_of(size, bisquare, limit);
        const vec pull = v * size / limit, inside = (1 - e * e) * (1 - 5 * e * e);
        const vec slope = bisquare ? if_less(e, splat(1), inside, splat(0))
                                   : if_less(v, splat(1), splat(0), splat(1));
        sums[0] += w_i * pull * pull, sums[1] += w_i * slope, sums[2] += w_i * slope * slope;
    }
    for (int k = 0; k < 3; k++)
        out[k] = total(sums[k]);
}
