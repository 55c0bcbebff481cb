/* Twins of normal_equation.py and gauss_transform.py in numerics/smoothing/. */

#define CHUNK 256            /* rows that are worked on while they are in the cache */
#define STRIDE (CHUNK + 8)   /* between the columns of a chunk: not a power of two */
#define SWATH (WAYS * LANES) /* the rows of a chunk are padded to a multiple of this */
#define MOST_MOMENTS 64      /* checked in fast/smoothers.py */

typedef struct {
    idx start, stop;
} row_span;

/* bisect_right */
INLINE idx count_up_to(const double *x, idx n, double limit)
{
    return count_below(x, n, nextafter(limit, INFINITY));
}

/* polynomials.rows_in_reach */
static row_span rows_in_reach(const pf_local_problem *problem, const double *q, idx left_out,
                              double reach)
{
    const pf_table *X = problem->points->X;
    const idx n = problem->points->n, at = count_below(packed(X, 0), n, q[0]);
    const row_span beside = {at > 2 ? at - 2 : 0, least(at + 2, n)};
    double nearest = INFINITY;
    for (idx i = beside.start; i < beside.stop; i++) {
        double square = 0;
        for (idx j = 0; j < X->width; j++) {
            const double u = (packed(X, j)[i] - q[j]) / problem->tau[j];
            square += u * u;
        }
        if (i != left_out && square < nearest)
            nearest = square;
    }
    const double radius = problem->tau[0] * sqrt(nearest + reach);
    if (!(radius < INFINITY))
        return (row_span){0, n};
    const idx stop = count_below(packed(X, 0), n, q[0] + radius);
    return (row_span){least(count_below(packed(X, 0), n, q[0] - radius), beside.start),
                      stop > beside.stop ? stop : beside.stop};
}

/* What a fit works in. Entry j of `origin`, `per_unit` and `u` is for the feature j - 1. */
typedef struct {
    const pf_local_problem *problem;
    const pf_tolerances *limits;
    idx m, p, targets, pitch;
    row_span span;
    double *weights; /* of the rows of the span, and first their squared distances */
    double *chunk;   /* a column for each term and target, and 6 more */
    double *M;       /* the upper triangle of [A, c, z], with rows `pitch` apart */
    double *q, *origin, *per_unit, *u, *levels, *spreads, *sizes, *g, *fit;
    void *block;
} local_work;

static int open_local_work(local_work *f, const pf_local_problem *problem,
                           const pf_tolerances *limits)
{
    const idx m = problem->points->X->width, p = problem->p, targets = problem->points->Y->width;
    const idx pitch = p + targets + 4, rows = round_up(problem->points->n, 8) + 2 * SWATH;
    const idx fixed = (p + targets + 6) * STRIDE + (p + 2) * pitch + 4 * m + 3 * (p + targets) + 5;
    *f = (local_work){.problem = problem, .limits = limits, .m = m, .p = p, .targets = targets};
    if (!(f->weights = scratch(&f->block, round_up(rows, 8) + fixed)))
        return 1;
    f->pitch = pitch, f->chunk = f->weights + round_up(rows, 8);
    memset(f->chunk, 0, (size_t)fixed * sizeof(double));
    f->M = f->chunk + (p + targets + 6) * STRIDE, f->q = f->M + (p + 2) * pitch;
    f->origin = f->q + m, f->per_unit = f->origin + m + 1, f->u = f->per_unit + m + 1;
    f->levels = f->u + m + 1, f->spreads = f->levels + targets;
    f->sizes = f->spreads + targets, f->g = f->sizes + p, f->fit = f->g + p;
    for (idx j = 0; j < m; j++)
        f->per_unit[j + 1] = 1 / problem->unit[j];
    return 0;
}

INLINE void square_swath(const local_work *f, idx i, idx count, int ways, vec *low)
{
    vec squares[WAYS];
    for (int v = 0; v < ways; v++)
        squares[v] = count < LANES
                         ? if_less(first_lanes(count), splat(1), splat(INFINITY), splat(0))
                         : splat(0);
    for (idx j = 0; j < f->m; j++) {
        const double *x = packed(f->problem->points->X, j) + f->span.start + i;
        for (int v = 0; v < ways; v++) {
            const vec u = (load_some(x + v * LANES, count, 0) - f->q[j]) * f->u[j];
            squares[v] = mul_add(u, u, squares[v]);
        }
    }
    for (int v = 0; v < ways; v++)
        store(f->weights + i + v * LANES, squares[v]), low[v] = smaller(squares[v], low[v]);
}

/* The squared distances from q of the rows of the span. Makes the nearest row the origin, and
 * returns it, or -1 if it is too far. */
static idx find_nearest(local_work *f, idx left_out)
{
    const pf_data *points = f->problem->points;
    const idx count = f->span.stop - f->span.start, gap = left_out - f->span.start;
    vec low[WAYS];
    for (int v = 0; v < WAYS; v++)
        low[v] = splat(INFINITY);
    for (idx j = 0; j < f->m; j++)
        f->u[j] = 1 / f->problem->tau[j];
    idx i = 0, nearest = 0;
    for (; i + SWATH <= count; i += SWATH)
        square_swath(f, i, LANES, WAYS, low);
    for (; i < count; i += LANES)
        square_swath(f, i, count - i, 1, low);
    for (; i < round_up(count, SWATH); i += LANES)
        store(f->weights + i, splat(INFINITY));
    if (gap >= 0 && gap < count) {
        f->weights[gap] = INFINITY;
        for (int v = 0; v < WAYS; v++)
            low[v] = splat(INFINITY);
        for (i = 0; i < count; i += LANES)
            low[0] = smaller(load(f->weights + i), low[0]);
    }
    for (int v = 1; v < WAYS; v++)
        low[0] = smaller(low[v], low[0]);
    const double square = -greatest(-low[0]);
    for (; nearest + 4 * SWATH < count; nearest += 4 * SWATH) {
        vec here = load(f->weights + nearest);
        for (int v = 1; v < 4 * WAYS; v++)
            here = smaller(load(f->weights + nearest + v * LANES), here);
        if (-greatest(-here) <= square)
            break;
    }
    while (nearest < count && f->weights[nearest] != square)
        nearest++;
    if (nearest == count || !(square <= f->limits->farthest))
        return -1;
    nearest += f->span.start;
    for (idx j = 0; j < f->m; j++)
        f->origin[j + 1] = packed(points->X, j)[nearest];
    for (idx t = 0; t < f->targets; t++)
        f->levels[t] = packed(points->Y, t)[nearest];
    return nearest;
}

/* `left` rows remain from this swath on. */
INLINE vec weigh_swath(double *weights, const double *own, idx left, double square, double reach)
{
    vec w[WAYS], within[WAYS];
    for (int v = 0; v < WAYS; v++) {
        w[v] = load(weights + v * LANES) - square;
        within[v] = if_less(w[v], splat(reach), splat(1), splat(0));
        w[v] = smaller(w[v], splat(reach));
    }
    exp_each(w, -0.5, WAYS);
    for (int v = 0; v < WAYS; v++) {
        const idx i = v * LANES;
        w[v] *= i < left ? within[v] * load_some(own + i, left - i, 0) : splat(0);
        store(weights + i, w[v]);
    }
    return (within[0] + within[1]) + (within[2] + within[3]);
}

/* Turn the squared distances into weights, 0 from `reach` on. Returns how many are not 0. */
static idx weigh_span(local_work *f, idx nearest, double reach)
{
    const idx count = f->span.stop - f->span.start;
    const double square = f->weights[nearest - f->span.start];
    const double *own = f->problem->points->w + f->span.start;
    double *weights = f->weights;
    vec kept = splat(0);
    idx i = 0;
    for (; i + SWATH <= count; i += SWATH)
        kept += weigh_swath(weights + i, own + i, SWATH, square, reach);
    if (i < count)
        kept += weigh_swath(weights + i, own + i, count - i, square, reach);
    return (idx)total(kept);
}

/* Up to three features, and then the target. */
typedef struct {
    const double *column[4];
    double origin[4], per_unit[4];
} few_columns;

/* Add a vector of rows, of which `count` exist, to the sums of w z_j z_k. */
INLINE void add_few_terms(const few_columns *c, idx i, idx count, vec w, int m, int p,
                          vec sums[4][5])
{
    vec u[4], z[5];
    UNROLL
    for (int j = 0; j < 4; j++)
        u[j] = j <= m ? load_some(c->column[j] + i, count, c->origin[j]) - c->origin[j] : w;
    UNROLL
    for (int j = 1; j < 5; j++)
        z[j] = j >= p ? u[m] : j <= m ? u[j - 1] * c->per_unit[j - 1] : z[1] * z[1];
    z[0] = splat(1);
    UNROLL
    for (int j = 0; j < 4; j++)
        UNROLL
        for (int k = 0; k < 5; k++)
            if (j < p && j <= k && k <= p)
                sums[j][k] = mul_add(j ? w * z[j] : w, z[k], sums[j][k]);
}

/* Sum the normal equation in registers: for one target, and the m features or else 1, u, u^2. */
INLINE void sum_few_terms(local_work *f, int m, int p)
{
    const pf_data *points = f->problem->points;
    const idx count = f->span.stop - f->span.start;
    const double *weights = f->weights;
    few_columns c = {0};
    for (int j = 0; j < m; j++) {
        c.column[j] = packed(points->X, j) + f->span.start;
        c.origin[j] = f->origin[j + 1], c.per_unit[j] = f->per_unit[j + 1];
    }
    c.column[m] = packed(points->Y, 0) + f->span.start, c.origin[m] = f->levels[0];
    for (idx i = 0; i < count;) {
        const idx stop = least(i + 8 * CHUNK, count); /* short sums round less */
        vec sums[4][5];
        memset(sums, 0, sizeof sums);
        for (; i + LANES <= stop; i += LANES)
            add_few_terms(&c, i, LANES, load(weights + i), m, p, sums);
        if (i < stop)
            add_few_terms(&c, i, stop - i, load(weights + i), m, p, sums);
        i = stop;
        UNROLL
        for (int j = 0; j < 4; j++)
            UNROLL
            for (int k = 0; k < 5; k++)
                if (j < p && j <= k && k <= p)
                    f->M[j * f->pitch + k] += total(sums[j][k]);
    }
}

/* Rows of the span: `count` from `first` on, or if there is a `list`, those so far from `first`. */
typedef struct {
    idx first, count;
    const idx *list;
} row_choice;

/* (column - origin) * per_unit at the chosen rows, padded with zeros to whole swaths. */
INLINE void fill_offsets(double *to, const double *column, row_choice rows, double origin,
                         double per_unit)
{
    idx i = 0;
    column += rows.first;
    for (; !rows.list && i + LANES <= rows.count; i += LANES)
        store(to + i, (load(column + i) - origin) * per_unit);
    for (; i < rows.count; i++)
        to[i] = (column[rows.list ? rows.list[i] : i] - origin) * per_unit;
    for (; i % SWATH; i++)
        to[i] = 0;
}

/* The terms and the targets of the chosen rows, and in the last column their weights. */
static void fill_chunk(local_work *f, row_choice rows)
{
    const pf_data *points = f->problem->points;
    const idx start = f->span.start, padded = round_up(rows.count, SWATH);
    double *w = f->chunk + (f->p + f->targets + 5) * STRIDE;
    for (idx k = 0; k < f->p; k++) {
        const idx a = f->problem->terms[2 * k], b = f->problem->terms[2 * k + 1];
        double *z = f->chunk + k * STRIDE;
        if (b)
            fill_offsets(z, packed(points->X, b - 1) + start, rows, f->origin[b], f->per_unit[b]);
        if (a)
            fill_offsets(w, packed(points->X, a - 1) + start, rows, f->origin[a], f->per_unit[a]);
        for (idx i = 0; (a || !b) && i < padded; i += LANES)
            store(z + i, b ? load(z + i) * load(w + i) : splat(1));
    }
    for (idx t = 0; t < f->targets; t++)
        fill_offsets(f->chunk + (f->p + t) * STRIDE, packed(points->Y, t) + start, rows,
                     f->levels[t], 1);
    fill_offsets(w, f->weights, rows, 0, 1);
}

/* Add the weighted cross-products of the chunk to M, in blocks of 3 x 4 that fit the registers. */
static void add_chunk(local_work *f, idx count)
{
    const idx q = f->p + f->targets;
    double *wz = f->chunk + (q + 2) * STRIDE;
    const double *w = wz + 3 * STRIDE;
    for (idx j = 0; j < f->p; j += 3) {
        for (idx i = 0; i < count; i += LANES)
            for (int a = 0; a < 3; a++)
                store(wz + a * STRIDE + i, load(w + i) * load(f->chunk + (j + a) * STRIDE + i));
        for (idx k = j; k < q; k += 4) {
            const double *z = f->chunk + k * STRIDE;
            vec sums[12];
            UNROLL
            for (int s = 0; s < 12; s++)
                sums[s] = splat(0);
            for (idx i = 0; i < count; i += LANES) {
                const vec left[3] = {load(wz + i), load(wz + STRIDE + i),
                                     load(wz + 2 * STRIDE + i)};
                UNROLL
                for (int b = 0; b < 4; b++) {
                    const vec right = load(z + b * STRIDE + i);
                    UNROLL
                    for (int a = 0; a < 3; a++)
                        sums[4 * a + b] = mul_add(left[a], right, sums[4 * a + b]);
                }
            }
            UNROLL
            for (int s = 0; s < 12; s++)
                f->M[(j + s / 4) * f->pitch + k + s % 4] += total(sums[s]);
        }
    }
}

/* The next chunk of rows from *next on. If `sparse`, only those that have weight. */
INLINE row_choice next_rows(const local_work *f, idx *next, int sparse, idx *list)
{
    const idx first = *next, count = f->span.stop - f->span.start;
    idx found = 0;
    if (!sparse)
        *next += found = least(CHUNK, count - first);
    for (; sparse && *next < count && found < CHUNK; ++*next)
        list[found] = *next - first, found += f->weights[*next] != 0;
    return (row_choice){first, found, sparse ? list : NULL};
}

static void sum_normal_equation(local_work *f, int sparse)
{
    const int64_t *terms = f->problem->terms;
    const idx m = f->m, p = f->p;
    int few = f->targets == 1 && (p == m + 1 || m == 1);
    for (idx k = 0; few && k < p; k++)
        few = k <= m ? terms[2 * k] == 0 && terms[2 * k + 1] == k : terms[2 * k] == 1;
    memset(f->M, 0, (size_t)((p + 2) * f->pitch) * sizeof(double));
    if (few && m == 1 && p == 1)
        sum_few_terms(f, 1, 1);
    else if (few && m == 1 && p == 2)
        sum_few_terms(f, 1, 2);
    else if (few && m == 1 && p == 3)
        sum_few_terms(f, 1, 3);
    else if (few && m == 2)
        sum_few_terms(f, 2, 3);
    else if (few && m == 3)
        sum_few_terms(f, 3, 4);
    else
        for (idx next = 0, list[CHUNK]; next < f->span.stop - f->span.start;) {
            const row_choice rows = next_rows(f, &next, sparse, list);
            fill_chunk(f, rows);
            add_chunk(f, rows.count);
        }
}

/* Substitute back for the solution b of this column of M, into g. Returns the sum of the
 * |b_j| sqrt(A_jj), and says whether the equations of the terms without a pivot hold. */
static double substitute_back(const local_work *f, idx column, int *consistent)
{
    double *b = f->g, size = 0;
    *consistent = 1;
    for (idx j = f->p; j-- > 0;) {
        const double *row = f->M + j * f->pitch;
        const double rest = row[column] - dot(row + j + 1, b + j + 1, f->p - j - 1);
        b[j] = row[j] != 0 ? rest / row[j] : 0;
        *consistent &= row[j] != 0 || fabs(rest) * f->sizes[0] <= f->limits->leftover * f->sizes[j];
        size += fabs(b[j]) * f->sizes[j];
    }
    return size;
}

/* normal_equation.solve_at, at q. It eliminates below the pivots only, and substitutes back.
 * Writes the values to `fit`, and returns z.g, or NaN if they may lack their digits. */
static double solve_at(local_work *f)
{
    const pf_tolerances *limits = f->limits;
    const idx p = f->p, pitch = f->pitch, last = p + f->targets;
    const double weight = f->M[0];
    double *M = f->M, zg = 0, slopes = 0, steepness = limits->steepness;
    int accurate = 1, consistent;
    f->u[0] = 1;
    for (idx j = 1; j <= f->m; j++) {
        const double rounding = limits->tie * fabs(f->origin[j]) * f->per_unit[j];
        if (30 * rounding * steepness > 1) /* Tolerances.about */
            steepness = 1 / (30 * rounding);
        f->u[j] = (f->q[j - 1] - f->origin[j]) * f->per_unit[j];
    }
    for (idx j = 0; j < p; j++) {
        M[j * pitch + last] = f->u[f->problem->terms[2 * j]] * f->u[f->problem->terms[2 * j + 1]];
        f->sizes[j] = sqrt(M[j * pitch + j]);
    }
    for (idx t = 0; t < f->targets; t++) {
        f->spreads[t] = 0;
        for (idx j = 0; j < p; j++)
            if (f->sizes[j] != 0 && fabs(M[j * pitch + p + t]) / f->sizes[j] > f->spreads[t])
                f->spreads[t] = fabs(M[j * pitch + p + t]) / f->sizes[j];
    }
    memset(f->fit, 0, (size_t)(f->targets + 2) * sizeof(double));
    for (idx j = 0; j < p; j++) {
        double *row = M + j * pitch;
        if (!(row[j] > f->sizes[j] * f->sizes[j] / limits->inflation)) {
            row[j] = 0; /* which marks a term without a pivot */
            continue;
        }
        for (idx k = j + 1; k < p; k++)
            add_multiple(M + k * pitch + k, -row[k] / row[j], row + k, last + 1 - k);
        add_multiple(f->fit, row[last] / row[j], row + p, f->targets);
        zg += row[last] / row[j] * row[last];
    }
    for (idx t = 0; t < f->targets; t++) /* the greatest size of g that each target allows */
        f->spreads[t] = limits->amplification * fmax(fabs(f->fit[t]), f->spreads[t] / f->sizes[0]) /
                        substitute_back(f, p + t, &consistent);
    const double g_size = substitute_back(f, last, &consistent), mean_square = zg * weight;
    for (idx t = 0; t < f->targets; t++) {
        accurate &= !(g_size > f->spreads[t]) && !isnan(f->fit[t]);
        f->fit[t] += f->levels[t];
    }
    for (idx j = 0; j < p; j++)
        slopes += (weight * f->g[j]) * (weight * f->g[j]);
    accurate &= consistent && 0 < mean_square && mean_square < INFINITY &&
                sqrt(slopes) <= steepness * sqrt(mean_square);
    return accurate ? zg : NAN;
}

/* bands.kernel_variance of l = w z.g */
static double plain_variance(local_work *f, int sparse)
{
    const double *own = f->problem->points->w + f->span.start;
    double *zg = f->chunk + (f->p + f->targets + 2) * STRIDE, *w = zg + 3 * STRIDE, sum = 0;
    for (idx next = 0, list[CHUNK]; next < f->span.stop - f->span.start;) {
        const row_choice rows = next_rows(f, &next, sparse, list);
        fill_chunk(f, rows);
        memset(zg, 0, CHUNK * sizeof(double));
        for (idx k = 0; k < f->p; k++)
            add_multiple(zg, f->g[k], f->chunk + k * STRIDE, rows.count);
        for (idx i = 0; i < rows.count; i++)
            sum += (w[i] * zg[i]) * (w[i] * zg[i]) / own[rows.first + (sparse ? list[i] : i)];
    }
    return sum;
}

INLINE void write_fit(const local_work *f, int accurate, idx i, idx count, double *out)
{
    for (idx t = 0; t < f->targets + 2; t++)
        out[t * count + i] = accurate ? f->fit[t] : NAN;
}

/* At the query f->q, into f->fit. Returns whether that is accurate. */
static int plain_fit(local_work *f, idx left_out, int variances)
{
    f->span = rows_in_reach(f->problem, f->q, left_out, f->limits->reach);
    const idx nearest = find_nearest(f, left_out);
    if (nearest < 0)
        return 0;
    const int sparse = 2 * weigh_span(f, nearest, f->limits->reach) < f->span.stop - f->span.start;
    sum_normal_equation(f, sparse);
    if (isnan(solve_at(f)))
        return 0;
    int at_origin = 1;
    for (idx j = 0; j < f->m; j++)
        at_origin &= f->q[j] == f->origin[j + 1];
    f->fit[f->targets] = at_origin ? f->problem->points->w[nearest] * f->g[0] : 0;
    f->fit[f->targets + 1] = variances ? plain_variance(f, sparse) : 0;
    return 1;
}

static int plain_fits(const pf_local_problem *problem, const pf_table *queries,
                      const int64_t *left_out, const pf_tolerances *limits, int variances,
                      idx start, idx stop, double *out)
{
    local_work f;
    if (open_local_work(&f, problem, limits))
        return 1;
    for (idx i = start; i < stop; i++) {
        for (idx j = 0; j < f.m; j++)
            f.q[j] = packed(queries, j)[i];
        write_fit(&f, plain_fit(&f, left_out[i], variances), i, queries->rows, out);
    }
    free(f.block);
    return 0;
}

/* gauss_transform.moments, added to m. The n rows are padded with zeros to whole swaths. */
static void add_moments(const double *w, const double *u, idx n, int count, double *m)
{
    vec sums[MOST_MOMENTS];
    for (int j = 0; j < count; j++)
        sums[j] = splat(0);
    for (idx i = 0; i < n; i += SWATH) {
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
    const pf_data *points = f->problem->points;
    const idx start = f->span.start, count = f->span.stop - start;
    const int length = (int)(f->limits->series_terms + 2 * f->p - 2);
    double *u = f->chunk, *column = u + STRIDE;
    memset(moments, 0, (size_t)(f->targets + 2) * MOST_MOMENTS * sizeof(double));
    for (idx first = 0; first < count; first += CHUNK) {
        const row_choice rows = {first, least(CHUNK, count - first), NULL};
        const double *w = f->weights + first;
        fill_offsets(u, packed(points->X, 0) + start, rows, f->origin[1], f->per_unit[1]);
        add_moments(w, u, rows.count, length, moments);
        for (idx t = 0; t < f->targets; t++) {
            fill_offsets(column, packed(points->Y, t) + start, rows, f->levels[t], 1);
            for (idx i = 0; i < rows.count; i += LANES)
                store(column + i, load(column + i) * load(w + i));
            add_moments(column, u, rows.count, length, moments + (1 + t) * MOST_MOMENTS);
        }
        if (!variances)
            continue;
        for (idx i = 0; i < round_up(rows.count, SWATH); i++)
            column[i] = i < rows.count ? w[i] / points->w[start + first + i] * w[i] : 0;
        add_moments(column, u, rows.count, length, moments + (1 + f->targets) * MOST_MOMENTS);
    }
}

/* d^j / j! */
INLINE void exp_series(double d, int terms, double *series)
{
    series[0] = 1;
    for (int j = 1; j < terms; j++)
        series[j] = series[j - 1] * (d / j);
}

/* One turn of the loop in gauss_transform.group_fits, for a group about c. */
static int series_fit(local_work *f, const double *moments, double c, int variances)
{
    const double tau = f->problem->tau[0], q = f->q[0], *x = packed(f->problem->points->X, 0);
    const double d = (q - c) / tau * (f->problem->unit[0] / tau);
    const int terms = (int)f->limits->series_terms;
    const idx p = f->p;
    double series[MOST_MOMENTS], sums[5];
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

static int series_fits(const pf_local_problem *problem, const double *queries, idx count,
                       const pf_tolerances *limits, int variances, idx start, idx stop, double *out)
{
    local_work f;
    const double *x = packed(problem->points->X, 0), tau = problem->tau[0];
    double *moments =
        malloc((size_t)(problem->points->Y->width + 2) * MOST_MOMENTS * sizeof(double));
    if (!moments || open_local_work(&f, problem, limits)) {
        free(moments);
        return 1;
    }
    for (idx end; start < stop; start = end) {
        const double q = queries[start];
        const idx n = problem->points->n, at = count_below(x, n, q);
        const double nearest = fmin(fabs(x[at - (at > 0)] - q), fabs(x[at - (at == n)] - q)) / tau;
        const double extent = nearest + sqrt(nearest * nearest + limits->reach);
        const double width = 2 * tau * limits->exponent / extent / (variances ? 2 : 1);
        end = start + 1 + count_up_to(queries + start + 1, stop - start - 1, q + width);

        const double c = f.q[0] = q + (queries[end - 1] - q) / 2;
        idx origin = -1;
        if (end - start >= limits->fewest_queries) {
            f.span.start = rows_in_reach(problem, queries + start, -1, limits->reach).start;
            f.span.stop = rows_in_reach(problem, queries + end - 1, -1, limits->reach).stop;
            origin = f.span.start < f.span.stop ? find_nearest(&f, -1) : -1;
        }
        if (origin >= 0) {
            weigh_span(&f, origin, 2 * limits->reach); /* in reach of some query of the group */
            sum_group_moments(&f, variances, moments);
        }
        for (idx i = start; i < end; i++) {
            f.q[0] = queries[i];
            const int accurate =
                origin >= 0 ? series_fit(&f, moments, c, variances) : plain_fit(&f, -1, variances);
            write_fit(&f, accurate, i, count, out);
        }
    }
    free(f.block), free(moments);
    return 0;
}
