/* The loops of local.c on vectors. That file says what each computes, and tests compare the two.
 *
 * Weights are padded with zeros to a multiple of ROWS_AT_ONCE. Up to four terms are summed in
 * registers. More are copied a chunk of rows at a time into `room`, which has these columns:
 *
 *     each term, each target, 2 that blocks may overrun, 3 for weighted terms, the weights
 */
#define CHUNK 256          /* rows that are worked on while they are in the cache */
#define STRIDE (CHUNK + 8) /* between the columns of a chunk: not a power of two */

static idx local_room(const pf_local_polynomial *polynomial)
{
    return (polynomial->p + polynomial->points->Y->width + 6) * STRIDE;
}

/* The squared distances of `ways` vectors of points from i on. `low` keeps the least of each. */
INLINE void square_vectors(const local_work *f, idx i, idx count, int ways, vec *low)
{
    vec squares[WAYS];
    for (int v = 0; v < ways; v++)
        squares[v] = count < LANES
                         ? if_less(first_lanes(count), splat(1), splat(INFINITY), splat(0))
                         : splat(0);
    for (idx j = 0; j < f->m; j++) {
        const double *x = packed(f->polynomial->points->X, j) + f->span.start + i;
        for (int v = 0; v < ways; v++) {
            const vec u = (load_some(x + v * LANES, count, 0) - f->q[j]) * f->per_tau[j];
            squares[v] = mul_add(u, u, squares[v]);
        }
    }
    for (int v = 0; v < ways; v++)
        store(f->weights + i + v * LANES, squares[v]), low[v] = smaller(squares[v], low[v]);
}

static idx squared_distances(local_work *f, idx left_out)
{
    const idx count = f->span.stop - f->span.start, gap = left_out - f->span.start;
    vec low[WAYS];
    for (int v = 0; v < WAYS; v++)
        low[v] = splat(INFINITY);
    idx i = 0, nearest = 0;
    for (; i + ROWS_AT_ONCE <= count; i += ROWS_AT_ONCE)
        square_vectors(f, i, LANES, WAYS, low);
    for (; i < count; i += LANES)
        square_vectors(f, i, count - i, 1, low);
    for (; i < round_up(count, ROWS_AT_ONCE); i += LANES)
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
    /* Find where that is: first the stretch, and then the point. */
    for (; nearest + 4 * ROWS_AT_ONCE < count; nearest += 4 * ROWS_AT_ONCE) {
        vec here = load(f->weights + nearest);
        for (int v = 1; v < 4 * WAYS; v++)
            here = smaller(load(f->weights + nearest + v * LANES), here);
        if (-greatest(-here) <= square)
            break;
    }
    while (nearest < count - 1 && f->weights[nearest] != square)
        nearest++;
    return f->span.start + nearest;
}

/* Weigh ROWS_AT_ONCE points, of which `left` exist. The lanes returned count those in reach. */
INLINE vec weigh_vectors(double *weights, const double *own, idx left, double square, double reach)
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

static void gaussian_weights(local_work *f, double square, double reach)
{
    const idx count = f->span.stop - f->span.start;
    const double *own = f->polynomial->points->w + f->span.start;
    double *weights = f->weights;
    vec kept = splat(0);
    idx i = 0;
    for (; i + ROWS_AT_ONCE <= count; i += ROWS_AT_ONCE)
        kept += weigh_vectors(weights + i, own + i, ROWS_AT_ONCE, square, reach);
    if (i < count)
        kept += weigh_vectors(weights + i, own + i, count - i, square, reach);
    f->weighted = (idx)total(kept);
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
    const pf_data *points = f->polynomial->points;
    const idx count = f->span.stop - f->span.start;
    const double *weights = f->weights;
    few_columns c = {0};
    for (int j = 0; j < m; j++) {
        c.column[j] = packed(points->X, j) + f->span.start;
        c.origin[j] = f->origin[j], c.per_unit[j] = f->per_unit[j];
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

/* (column - origin) * per_unit at the chosen rows, padded with zeros to a multiple of ROWS_AT_ONCE.
 */
INLINE void fill_offsets(double *to, const double *column, row_choice rows, double origin,
                         double per_unit)
{
    idx i = 0;
    column += rows.first;
    if (!rows.list)
        for (; i + LANES <= rows.count; i += LANES)
            store(to + i, (load(column + i) - origin) * per_unit);
    for (; i < rows.count; i++)
        to[i] = (column[rows.list ? rows.list[i] : i] - origin) * per_unit;
    for (; i % ROWS_AT_ONCE; i++)
        to[i] = 0;
}

/* The terms and the targets of the chosen rows, and in the last column their weights. */
static void fill_chunk(local_work *f, row_choice rows)
{
    const pf_data *points = f->polynomial->points;
    const idx start = f->span.start, padded = round_up(rows.count, ROWS_AT_ONCE);
    double *w = f->room + (f->p + f->targets + 5) * STRIDE;
    for (idx k = 0; k < f->p; k++) {
        const idx a = f->polynomial->terms[2 * k], b = f->polynomial->terms[2 * k + 1];
        double *z = f->room + k * STRIDE;
        if (b)
            fill_offsets(z, packed(points->X, b - 1) + start, rows, f->origin[b - 1],
                         f->per_unit[b - 1]);
        if (a)
            fill_offsets(w, packed(points->X, a - 1) + start, rows, f->origin[a - 1],
                         f->per_unit[a - 1]);
        if (a && b) /* a product */
            for (idx i = 0; i < padded; i += LANES)
                store(z + i, load(z + i) * load(w + i));
        if (!b) /* the constant */
            for (idx i = 0; i < padded; i += LANES)
                store(z + i, splat(1));
    }
    for (idx t = 0; t < f->targets; t++)
        fill_offsets(f->room + (f->p + t) * STRIDE, packed(points->Y, t) + start, rows,
                     f->levels[t], 1);
    fill_offsets(w, f->weights, rows, 0, 1);
}

/* Add the weighted cross-products of the chunk to M, in blocks of 3 x 4 that fit the registers. */
static void add_chunk(local_work *f, idx count)
{
    const idx q = f->p + f->targets;
    double *wz = f->room + (q + 2) * STRIDE;
    const double *w = wz + 3 * STRIDE;
    for (idx j = 0; j < f->p; j += 3) {
        for (idx i = 0; i < count; i += LANES)
            for (int a = 0; a < 3; a++)
                store(wz + a * STRIDE + i, load(w + i) * load(f->room + (j + a) * STRIDE + i));
        for (idx k = j; k < q; k += 4) {
            const double *z = f->room + k * STRIDE;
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

/* The next chunk of points from *next on. If most have no weight, only those that have. */
INLINE row_choice next_rows(const local_work *f, idx *next, idx *list)
{
    const idx first = *next, count = f->span.stop - f->span.start;
    if (2 * f->weighted >= count) {
        *next += least(CHUNK, count - first);
        return (row_choice){first, *next - first, NULL};
    }
    idx found = 0;
    for (; *next < count && found < CHUNK; ++*next) {
        list[found] = *next - first;
        found += f->weights[*next] != 0; /* without a branch, which could not be predicted */
    }
    return (row_choice){first, found, list};
}

static void sum_normal_equation(local_work *f)
{
    const int64_t *terms = f->polynomial->terms;
    const idx m = f->m, p = f->p;
    int few = f->targets == 1 && (p == m + 1 || m == 1);
    for (idx k = 0; few && k < p; k++)
        few = k <= m ? terms[2 * k] == 0 && terms[2 * k + 1] == k : terms[2 * k] == 1;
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
            const row_choice rows = next_rows(f, &next, list);
            fill_chunk(f, rows);
            add_chunk(f, rows.count);
        }
}

static double variance_of_value(local_work *f)
{
    const double *own = f->polynomial->points->w + f->span.start;
    double *zg = f->room + (f->p + f->targets + 2) * STRIDE, *w = zg + 3 * STRIDE, sum = 0;
    for (idx next = 0, list[CHUNK]; next < f->span.stop - f->span.start;) {
        const row_choice rows = next_rows(f, &next, list);
        fill_chunk(f, rows);
        memset(zg, 0, CHUNK * sizeof(double));
        for (idx k = 0; k < f->p; k++)
            add_multiple(zg, f->g[k], f->room + k * STRIDE, rows.count);
        for (idx i = 0; i < rows.count; i++)
            sum += (w[i] * zg[i]) * (w[i] * zg[i]) / own[rows.first + (rows.list ? list[i] : i)];
    }
    return sum;
}
