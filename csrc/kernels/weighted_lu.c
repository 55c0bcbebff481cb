/* Twins of numerics/smoothing/weighted_lu.py, which explains the method.
 *
 * A column has the points, then any rows for the slopes, then the query. Zeros pad it to whole
 * vectors. The columns before `rank` are those of L, and the others are the remaining terms.
 */
#include <float.h>

typedef struct {
    double *values;
    double *errors; /* in a column of L, its `weighted` form takes their place */
    double first_rounding;
    idx number; /* of the term */
} term_column;

typedef struct {
    const pf_local_polynomial *polynomial;
    const pf_local_thresholds *thresholds;
    idx m, p;
    idx count, *rows; /* the points that take part */
    idx query;        /* the last row */
    idx length;       /* of a padded column */
    term_column *columns;
    idx rank;
    double least_pivot, query_log_weight;
    double *q, *origin;                     /* for each feature */
    double *point_logs;                     /* log w of each of the `rows` */
    double *M;                              /* p rows of p + 1 */
    double *log_weights, *roots, *spare[3]; /* columns */
    void *fixed_block, *column_block;
} lu_work;

static void close_lu_work(lu_work *f)
{
    free(f->rows), free(f->columns), free(f->fixed_block), free(f->column_block);
}

static int open_lu_work(lu_work *f, const pf_local_polynomial *polynomial,
                        const pf_local_thresholds *thresholds)
{
    const idx m = polynomial->points->X->width, p = polynomial->p, n = polynomial->points->n;
    *f = (lu_work){.polynomial = polynomial, .thresholds = thresholds, .m = m, .p = p};
    f->rows = malloc((size_t)n * sizeof *f->rows);
    f->columns = malloc((size_t)p * sizeof *f->columns);
    f->q = scratch(&f->fixed_block, 2 * m + p * (p + 1) + n + LANES);
    if (!f->rows || !f->columns || !f->q) {
        close_lu_work(f);
        return 1;
    }
    f->origin = f->q + m;
    f->M = f->origin + m;
    f->point_logs = f->M + p * (p + 1);
    return 0;
}

/* Make room for columns of so many rows, filled with zeros. Returns 1 if memory ran out. */
static int new_columns(lu_work *f, idx rows)
{
    const idx length = f->length = round_up(rows, LANES), size = (2 * f->p + 5) * length;
    free(f->column_block);
    double *next = scratch(&f->column_block, size);
    if (!next)
        return 1;
    memset(next, 0, (size_t)size * sizeof *next);
    for (idx k = 0; k < f->p; k++, next += 2 * length)
        f->columns[k] = (term_column){.values = next, .errors = next + length, .number = k};
    f->log_weights = next;
    f->roots = next + length;
    for (int k = 0; k < 3; k++)
        f->spare[k] = next + (2 + k) * length;
    f->query = rows - 1;
    f->rank = 0;
    f->least_pivot = 1;
    return 0;
}

/* The squared distance of each point of the span from q, less that of a row at `other`. */
static void excess_squares(const lu_work *f, row_span span, const double *other, double *excess)
{
    for (idx i = span.start; i < span.stop; i += LANES) {
        vec sum = splat(0);
        for (idx j = 0; j < f->m; j++) {
            const vec x = load_some(packed(f->polynomial->points->X, j) + i, span.stop - i, 0);
            const double per_tau = 1 / f->polynomial->tau[j];
            sum += (x - other[j]) * per_tau * (((x - f->q[j]) + (other[j] - f->q[j])) * per_tau);
        }
        store(excess + (i - span.start), sum);
    }
}

INLINE void set_origin(lu_work *f, idx point)
{
    for (idx j = 0; j < f->m; j++)
        f->origin[j] = packed(f->polynomial->points->X, j)[point];
}

INLINE int differ_only_by_rounding(const lu_work *f, idx a, idx b)
{
    for (idx j = 0; j < f->m; j++) {
        const double *x = packed(f->polynomial->points->X, j);
        if (!(fabs(x[a] - x[b]) <= f->thresholds->tie * fabs(x[a])))
            return 0;
    }
    return 1;
}

/* Sets `rows`, `count`, `point_logs` and `origin`. Returns the heaviest point, or -1 if there is
 * none. */
static idx weighted_rows(lu_work *f, idx left_out, double reach)
{
    const row_span span = rows_in_reach(f->polynomial, f->q, left_out, reach);
    const double *sample_weights = f->polynomial->points->w;
    double *excess = f->point_logs, least_excess = INFINITY, top = -INFINITY;
    idx near = -1, found = 0, heaviest = -1;

    excess_squares(f, span, f->q, excess);
    for (idx i = span.start; i < span.stop; i++)
        if (i != left_out && (near < 0 || excess[i - span.start] < excess[near - span.start]))
            near = i;
    if (near < 0)
        return -1;
    set_origin(f, near);
    excess_squares(f, span, f->origin, excess);
    for (idx i = span.start; i < span.stop; i++) {
        if (i == left_out)
            continue;
        if (!(excess[i - span.start] > -INFINITY))
            return -1;
        const int tied = found > 0 && differ_only_by_rounding(f, i, f->rows[found - 1]);
        excess[found] = tied ? excess[found - 1] : excess[i - span.start];
        if (excess[found] < least_excess)
            least_excess = excess[found], near = i;
        f->rows[found++] = i;
    }
    set_origin(f, near);

    f->count = 0;
    for (idx k = 0; k < found; k++) {
        if (!(excess[k] - least_excess < reach))
            continue;
        const idx i = f->rows[k];
        const double own = sample_weights[i] == 1 ? 0 : log(sample_weights[i]);
        const double log_weight = own - (excess[k] - least_excess) / 2;
        if (log_weight > top)
            top = log_weight, heaviest = i;
        f->rows[f->count] = i;
        f->point_logs[f->count++] = log_weight;
    }
    for (idx k = 0; k < f->count; k++)
        f->point_logs[k] -= top;
    return heaviest;
}

/* Factor j of the terms at the query: 1 for j = 0, and else the offset of the feature j - 1. */
INLINE double factor_at_query(const lu_work *f, idx j)
{
    return j == 0 ? 1 : (f->q[j - 1] - f->origin[j - 1]) / f->polynomial->unit[j - 1];
}

/* Multiply a column by the factor j > 0, at the points and at the query if there is one. */
static void multiply_by_factor(lu_work *f, term_column column, idx j)
{
    const double *x = packed(f->polynomial->points->X, j - 1);
    const double origin = f->origin[j - 1], unit = f->polynomial->unit[j - 1];
    const double tie = f->thresholds->tie * fabs(origin) / unit,
                 precision = f->thresholds->precision;
    double *offsets = f->spare[0];
    for (idx k = 0; k < f->count; k++)
        offsets[k] = x[f->rows[k]] - origin;
    if (f->query >= f->count)
        offsets[f->query] = f->q[j - 1] - origin;
    for (idx i = 0; i < f->length; i += LANES) {
        const vec u = load(offsets + i) / unit, z = load(column.values + i);
        const vec error = if_less(splat(0), absolute(u), tie + precision * absolute(u), splat(0));
        store(column.errors + i, absolute(z) * error + absolute(u) * load(column.errors + i));
        store(column.values + i, z * u);
    }
}

static void term_columns(lu_work *f)
{
    for (idx k = 0; k < f->p; k++) {
        for (idx i = 0; i < f->count; i++)
            f->columns[k].values[i] = 1;
        f->columns[k].values[f->query] = 1;
        for (int side = 0; side < 2; side++)
            if (f->polynomial->terms[2 * k + side] > 0)
                multiply_by_factor(f, f->columns[k], f->polynomial->terms[2 * k + side]);
    }
}

static void fill_slope_rows(lu_work *f)
{
    const int64_t *terms = f->polynomial->terms;
    for (idx term = 0; term < f->p; term++)
        for (idx slope = 1; slope < f->p; slope++) {
            const idx a = terms[2 * term], b = terms[2 * term + 1];
            const idx j = terms[2 * slope], k = terms[2 * slope + 1];
            double z = term == slope ? 1 : 0;
            if (j == 0)
                z = (a == k ? factor_at_query(f, b) : 0) + (b == k ? factor_at_query(f, a) : 0);
            f->columns[term].values[f->count + slope - 1] = z;
            f->columns[term].errors[f->count + slope - 1] = f->thresholds->precision * fabs(z);
        }
}

/* Give weight to the points alone. */
static void weigh_points(lu_work *f)
{
    for (idx i = 0; i < f->length; i++)
        f->log_weights[i] = i < f->count ? f->point_logs[i] : -INFINITY;
}

/* Give weight to the rows of the slopes alone. */
static void weigh_slopes(lu_work *f)
{
    for (idx i = 0; i < f->length; i++)
        f->log_weights[i] = -INFINITY;
    for (idx slope = 1; slope < f->p; slope++) {
        double sum = 0;
        for (int side = 0; side < 2; side++) {
            const idx j = f->polynomial->terms[2 * slope + side];
            if (j > 0)
                sum += log(f->polynomial->tau[j - 1]) - log(f->polynomial->unit[j - 1]);
        }
        f->log_weights[f->count + slope - 1] = 2 * sum;
    }
}

/* The length of the column roots * z. */
static double weighted_norm(const double *roots, const double *z, idx length)
{
    vec even = splat(0), odd = splat(0);
    idx i = 0;
    for (; i + 2 * LANES <= length; i += 2 * LANES) {
        const vec a = load(roots + i) * load(z + i);
        const vec b = load(roots + i + LANES) * load(z + i + LANES);
        even = mul_add(a, a, even), odd = mul_add(b, b, odd);
    }
    if (i < length) {
        const vec a = load(roots + i) * load(z + i);
        even = mul_add(a, a, even);
    }
    const double square = total(even + odd);
    if (DBL_MIN / DBL_EPSILON < square && square < INFINITY)
        return sqrt(square);

    /* The squares may have left the range of doubles. */
    vec largest = splat(0), sum = splat(0);
    for (i = 0; i < length; i += LANES)
        largest = larger(largest, absolute(load(roots + i) * load(z + i)));
    const double scale = greatest(largest);
    for (i = 0; scale > 0 && i < length; i += LANES) {
        const vec a = load(roots + i) * load(z + i) / scale;
        sum = mul_add(a, a, sum);
    }
    return scale * sqrt(total(sum));
}

/* The first row in which roots * |z| is greatest. */
static idx pivot_row(const double *roots, const double *z, idx length)
{
    idx pivot = 0;
    double best = 0;
    for (idx i = 0; i < length; i++)
        if (roots[i] * fabs(z[i]) > best)
            best = roots[i] * fabs(z[i]), pivot = i;
    return pivot;
}

/* Make the remaining column `chosen` the next of L. Returns what it held in the pivot row. */
static double eliminate_row(lu_work *f, idx chosen, idx pivot)
{
    const term_column column = f->columns[chosen];
    const double divisor = column.values[pivot], least_entry = f->thresholds->least_entry;
    const idx length = f->length;
    for (idx k = chosen; k > f->rank; k--)
        f->columns[k] = f->columns[k - 1];
    f->columns[f->rank++] = column;
    for (idx i = 0; i < length; i += LANES)
        store(column.values + i, load(column.values + i) / divisor);

    for (idx k = f->rank; k < f->p; k++) {
        double *values = f->columns[k].values, *errors = f->columns[k].errors;
        const double in_pivot_row = values[pivot], multiple = fabs(in_pivot_row / divisor);
        const double pivot_error = fmax(errors[pivot], multiple * column.errors[pivot]);
        if (f->rank > 1 && in_pivot_row == 0 && pivot_error == 0)
            continue; /* Nothing would change, as is common among 0/1 features. */
        for (idx i = 0; i < length; i += LANES) {
            const vec l = load(column.values + i);
            const vec inherited = multiple * load(column.errors + i);
            const vec error =
                larger(larger(load(errors + i), inherited), pivot_error * absolute(l));
            const vec z = mul_add(splat(-in_pivot_row), l, load(values + i));
            store(errors + i, error);
            store(values + i, if_less(absolute(z), error + least_entry, splat(0), z));
        }
    }
    return divisor;
}

/* log w of the heaviest row that is not 0 in all the remaining columns. */
static double top_log_weight(const lu_work *f)
{
    double top = -INFINITY;
    for (idx i = 0; i < f->query; i++)
        for (idx k = f->rank; k < f->p && f->log_weights[i] > top; k++)
            if (f->columns[k].values[i] != 0)
                top = f->log_weights[i];
    return top;
}

/* The dot products of z with the weighted forms of four columns of L, which share its loads. */
INLINE void four_dots(const double *z, const term_column *columns, idx length, double *out)
{
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (idx i = 0; i < length; i += LANES) {
        UNROLL
        for (int k = 0; k < 4; k++)
            sums[k] = mul_add(load(z + i), load(columns[k].errors + i), sums[k]);
    }
    for (int k = 0; k < 4; k++)
        out[k] = total(sums[k]);
}

/* Leaves g in the last column of M, and returns the RSS of the last column of L on the others. */
static double solve_normal_equation(lu_work *f)
{
    const idx p = f->rank, width = p + 1;
    double *M = f->M;
    for (idx k = 0; k + 4 <= p; k += 4)
        for (idx j = 0; j < p; j++)
            four_dots(f->columns[j].values, f->columns + k, f->length, M + j * width + k);
    for (idx j = 0; j < p; j++) {
        for (idx k = p - p % 4; k < p; k++)
            M[j * width + k] = dot(f->columns[j].values, f->columns[k].errors, f->length);
        M[j * width + p] = f->columns[j].values[f->query];
    }
    for (idx j = 0; j < p; j++) {
        double *row = M + j * width;
        for (idx k = j + 1; k <= p; k++)
            row[k] /= row[j];
        for (idx i = 0; i < p; i++)
            if (i != j)
                add_multiple(M + i * width + j + 1, -M[i * width + j], row + j + 1, p - j);
    }
    return p > 0 ? M[(p - 1) * width + p - 1] : 0;
}

/* Returns whether the rows that have weight fix the value at the query. */
static int extend_factor(lu_work *f)
{
    const pf_local_thresholds *thresholds = f->thresholds;
    double *roots = f->roots, *error_roots = f->spare[1];
    f->query_log_weight = -INFINITY;
    for (idx i = 0; i < f->query; i++)
        if (f->log_weights[i] > f->query_log_weight)
            f->query_log_weight = f->log_weights[i];
    const double heaviest = f->query_log_weight;
    for (idx i = 0; i < f->length; i += LANES)
        store(roots + i, exp_negative((load(f->log_weights + i) - heaviest) / 2));
    for (idx k = f->rank; k < f->p; k++)
        f->columns[k].first_rounding = weighted_norm(roots, f->columns[k].errors, f->length);
    while (f->rank < f->p) {
        double top = top_log_weight(f);
        const int exhausted = top == -INFINITY;
        if (exhausted)
            top = f->query_log_weight;
        const double query_root =
            exp(fmin((f->query_log_weight - top) / 2, thresholds->greatest_log_root));
        for (idx i = 0; i < f->length; i += LANES) {
            const vec log_root = (load(f->log_weights + i) - top) / 2;
            const vec root = exp_negative(smaller(log_root, splat(thresholds->greatest_log_root)));
            store(roots + i, root);
            store(error_roots + i, smaller(root, splat(query_root)));
        }
        error_roots[f->query] = query_root;

        idx chosen = f->rank;
        double highest = 0;
        int near_rounding = 1;
        for (idx k = f->rank; k < f->p; k++) {
            term_column *column = f->columns + k;
            const double size = weighted_norm(roots, column->values, f->length);
            const double height = size / (column->first_rounding + thresholds->least_entry);
            if (height > highest)
                highest = height, chosen = k;
            if (near_rounding)
                near_rounding = hypot(size, query_root * column->values[f->query]) <=
                                thresholds->elimination_margin *
                                    weighted_norm(error_roots, column->errors, f->length);
        }
        if (exhausted)
            return near_rounding;

        const term_column column = f->columns[chosen];
        const idx pivot = pivot_row(roots, column.values, f->length);
        const double pivot_size = fabs(eliminate_row(f, chosen, pivot));
        const double per_root = 1 / roots[pivot], at_query = fabs(column.values[f->query]);
        for (idx i = 0; i < f->length; i += LANES) {
            const vec ratio = load(roots + i) * per_root;
            store(column.errors + i, ratio * (ratio * load(column.values + i)));
        }
        if (near_rounding) { /* Least squares decides whether the term is dependent. */
            const double scale = pivot_size * exp((f->log_weights[pivot] - heaviest) / 2);
            const double residual = scale * sqrt(solve_normal_equation(f));
            if (residual <= thresholds->rank_margin * column.first_rounding) {
                f->rank--;
                return 1;
            }
        }
        f->least_pivot = fmin(f->least_pivot, pivot_size);
        if (at_query != 0)
            f->query_log_weight =
                fmin(f->query_log_weight, f->log_weights[pivot] - 2 * log(at_query));
    }
    return 1;
}

/* Returns 1 if memory ran out. */
static int least_slopes_factor(lu_work *f)
{
    if (new_columns(f, f->count + f->p))
        return 1;
    term_columns(f);
    fill_slope_rows(f);
    weigh_points(f);
    extend_factor(f);
    weigh_slopes(f);
    extend_factor(f);
    return 0;
}

/* The values, the leverage and the variance go `step` apart into `fit`, which comes zeroed. */
static void write_lu_fit(lu_work *f, idx heaviest, double *fit, idx step)
{
    const pf_data *points = f->polynomial->points;
    const idx targets = points->Y->width;
    double *shares = f->spare[2];
    solve_normal_equation(f);
    for (idx k = 0; k < f->rank; k++)
        add_multiple(shares, f->M[k * (f->rank + 1) + f->rank], f->columns[k].errors, f->length);
    for (idx t = 0; t < targets; t++) {
        const double *y = packed(points->Y, t);
        double sum = 0;
        for (idx k = 0; k < f->count; k++)
            sum += shares[k] * (y[f->rows[k]] - y[heaviest]);
        fit[t * step] = y[heaviest] + sum;
    }
    for (idx k = 0; k < f->count; k++) {
        idx equal = 0;
        while (equal < f->m && packed(points->X, equal)[f->rows[k]] == f->q[equal])
            equal++;
        if (equal == f->m)
            fit[targets * step] += shares[k];
        fit[(targets + 1) * step] += shares[k] * shares[k] / points->w[f->rows[k]];
    }
}

/* At the query f->q. Returns 1 if memory ran out. */
static int lu_fit(lu_work *f, idx left_out, double *fit, idx step)
{
    const pf_data *points = f->polynomial->points;
    const idx available = left_out < 0 ? points->n : points->n - 1;
    double reach = 2 * f->thresholds->reach;
    for (idx heaviest; (heaviest = weighted_rows(f, left_out, reach)) >= 0;) {
        if (new_columns(f, f->count + 1))
            return 1;
        term_columns(f);
        weigh_points(f);
        double further = reach * sqrt(reach);
        if (extend_factor(f)) {
            const double needed =
                f->thresholds->reach - 2 * f->query_log_weight - 4 * log(f->least_pivot);
            if (needed <= reach || f->count == available) {
                write_lu_fit(f, heaviest, fit, step);
                return 0;
            }
            further = needed + f->thresholds->reach;
        } else if (f->count == available) {
            if (least_slopes_factor(f))
                return 1;
            write_lu_fit(f, heaviest, fit, step);
            return 0;
        }
        if (!(further > reach))
            break;
        reach = further;
    }
    for (idx t = 0; t < points->Y->width + 2; t++)
        fit[t * step] = NAN;
    return 0;
}

static int lu_fits(const pf_local_polynomial *polynomial, const pf_table *queries,
                   const int64_t *left_out, const pf_local_thresholds *thresholds, idx start,
                   idx stop, double *out)
{
    lu_work f;
    int failed = 0;
    if (open_lu_work(&f, polynomial, thresholds))
        return 1;
    for (idx i = start; i < stop && !failed; i++) {
        for (idx j = 0; j < f.m; j++)
            f.q[j] = packed(queries, j)[i];
        failed = lu_fit(&f, left_out[i], out + i, queries->rows);
    }
    close_lu_work(&f);
    return failed;
}

/* Writes each chosen term's pivot row to `pivots`, and -1 for the other terms. */
static int independent_terms(const pf_local_polynomial *polynomial,
                             const pf_local_thresholds *thresholds, int64_t *pivots)
{
    lu_work f;
    if (open_lu_work(&f, polynomial, thresholds))
        return 1;
    f.count = polynomial->points->n;
    if (new_columns(&f, f.count)) {
        close_lu_work(&f);
        return 1;
    }
    for (idx i = 0; i < f.count; i++)
        f.rows[i] = i, f.roots[i] = 1;
    for (idx k = 0; k < f.p; k++)
        pivots[k] = -1;
    set_origin(&f, 0);
    term_columns(&f);
    while (f.rank < f.p) {
        idx chosen = -1;
        double highest = 0;
        for (idx k = f.rank; k < f.p; k++) {
            const term_column column = f.columns[k];
            const int is_product = polynomial->terms[2 * column.number] > 0;
            if (is_product && chosen >= 0 && polynomial->terms[2 * f.columns[chosen].number] == 0)
                break;
            const double rounding = weighted_norm(f.roots, column.errors, f.length);
            const double height = weighted_norm(f.roots, column.values, f.length) /
                                  (rounding + thresholds->least_entry);
            if (height > highest)
                highest = height, chosen = k;
        }
        if (chosen < 0)
            break;
        const idx pivot = pivot_row(f.roots, f.columns[chosen].values, f.length);
        pivots[f.columns[chosen].number] = pivot;
        eliminate_row(&f, chosen, pivot);
    }
    close_lu_work(&f);
    return 0;
}
