/* Twin of local.local_fits. */

#define CHUNK 256
#define STRIDE (CHUNK + 8)

typedef struct {
    idx p, q;
    double *z, *w, *spare;
    void *block;
} chunk;

INLINE idx term_count(idx m, int degree)
{
    return 1 + (degree > 0) * m + (degree > 1) * m * (m + 1) / 2;
}

typedef struct {
    const double **x, **y, *w; /* the columns */
    double *q, *per_tau, *level; /* the query, 1 / tau, and the y of a row near it */
} neighbourhood;

/* u = (x - q) / tau for `ways` vectors of rows, from row `start + i` on, into row i of the columns
 * 1 .. m of the tile; and their weights. Of each vector, `count` rows exist. */
INLINE void weigh(const neighbourhood *at, idx start, idx i, idx count, int ways, idx m, double *z,
                  double *weights)
{
    vec w[WAYS];
    for (int v = 0; v < ways; v++)
        w[v] = splat(0);
    for (idx j = 0; j < m; j++) {
        const double *x = at->x[j] + start + i, q = at->q[j], per_tau = at->per_tau[j];
        for (int v = 0; v < ways; v++) {
            vec u = (load_some(x + v * LANES, count, q) - q) * per_tau;
            store(z + (1 + j) * STRIDE + i + v * LANES, u);
            w[v] = j ? mul_add(u, u, w[v]) : u * u;
        }
    }
    exp_each(w, -0.5, ways);
    for (int v = 0; v < ways; v++) {
        if (at->w)
            w[v] *= load_some(at->w + start + i + v * LANES, count, 0);
        store(weights + i + v * LANES, count < LANES ? w[v] * first_lanes(count) : w[v]);
    }
}

/* The same for the `count` rows of a tile. */
INLINE void weigh_tile(const neighbourhood *at, idx start, idx count, idx m, const chunk *t)
{
    idx i = 0;
    for (; i + WAYS * LANES <= count; i += WAYS * LANES)
        weigh(at, start, i, LANES, WAYS, m, t->z, t->w);
    for (; i < count; i += LANES)
        weigh(at, start, i, count - i, 1, m, t->z, t->w);
}

/* Add the rows [start, stop) to M, for one target and a few terms: all sums fit in registers. */
INLINE void add_few(const neighbourhood *at, idx start, idx stop, int m, int p, chunk *t, double *M)
{
    const double *y = at->y[0], level = at->level[0], *u = t->z, *weights = t->w;
    vec sums[4][5];
    UNROLL for (int k = 0; k < 20; k++) sums[k / 5][k % 5] = splat(0);
    for (; start < stop; start += CHUNK) {
        const idx count = least(CHUNK, stop - start);
        weigh_tile(at, start, count, m, t);
        for (idx i = 0; i < count; i += LANES) {
            vec z[5], w = load(weights + i);
            UNROLL for (int j = 1; j < p; j++)
                z[j] = j <= m ? load(u + j * STRIDE + i) : z[1] * z[1];
            z[p] = load_some(y + start + i, count - i, level) - level;
            UNROLL for (int j = 0; j < p; j++) {
                vec wz = j ? w * z[j] : w;
                UNROLL for (int k = j; k <= p; k++)
                    sums[j][k] = j || k == p ? mul_add(wz, z[k], sums[j][k])
                                             : sums[j][k] + (k ? w * z[k] : w);
            }
        }
    }
    UNROLL for (int j = 0; j < p; j++)
        UNROLL for (int k = j; k <= p; k++)
            M[k * (p + 1) + j] = M[j * (p + 1) + k] += total(sums[j][k]);
}

/* The same for any shape, as cross-products of the tile. */
static void add_many(const neighbourhood *at, idx start, idx stop, idx m, chunk *t, double *M)
{
    const idx p = t->p, q = t->q;
    for (; start < stop; start += CHUNK) {
        const idx count = least(CHUNK, stop - start);
        double *z = t->z + (p > 1 ? 1 + m : 1) * STRIDE;
        weigh_tile(at, start, count, m, t);
        for (idx j = 1; p > 1 + m && j <= m; j++)
            for (idx k = j; k <= m; k++, z += STRIDE)
                for (idx i = 0; i < count; i += LANES)
                    store(z + i, load(t->z + j * STRIDE + i) * load(t->z + k * STRIDE + i));
        for (idx k = 0; k < q - p; k++, z += STRIDE)
            for (idx i = 0; i < count; i += LANES)
                store(z + i,
                      load_some(at->y[k] + start + i, count - i, at->level[k]) - at->level[k]);
        for (idx j = 0; j < p; j++) {
            for (idx i = 0; i < count; i += LANES)
                store(t->spare + i, load(t->w + i) * load(t->z + j * STRIDE + i));
            for (idx k = j; k < q; k++)
                M[k * q + j] = M[j * q + k] += dot(t->spare, t->z + k * STRIDE, count);
        }
    }
}

/* local.local_equation, for the rows [start, stop). */
static void add_rows(const neighbourhood *at, idx start, idx stop, idx m, chunk *t, double *M)
{
    const idx p = t->q == t->p + 1 ? t->p : 0;
    if (m == 1 && p == 1)
        add_few(at, start, stop, 1, 1, t, M);
    else if (m == 1 && p == 2)
        add_few(at, start, stop, 1, 2, t, M);
    else if (m == 1 && p == 3)
        add_few(at, start, stop, 1, 3, t, M);
    else if (m == 2 && p == 3)
        add_few(at, start, stop, 2, 3, t, M);
    else if (m == 3 && p == 4)
        add_few(at, start, stop, 3, 4, t, M);
    else
        add_many(at, start, stop, m, t, M);
}

/* The nearest of the four rows beside the query in the first feature, and its distance. */
static idx near_row(const neighbourhood *at, idx n, idx m, idx out, double *distance)
{
    const idx middle = count_below(at->x[0], n, at->q[0]);
    idx near = -1;
    for (idx i = middle > 2 ? middle - 2 : 0; i < least(middle + 2, n); i++) {
        double square = 0;
        for (idx j = 0; j < m; j++) {
            double u = (at->x[j][i] - at->q[j]) * at->per_tau[j];
            square += u * u;
        }
        if (i != out && (near < 0 || sqrt(square) < *distance))
            near = i, *distance = sqrt(square);
    }
    return near < 0 ? 0 : near;
}

static int local_fits(const pf_data *data, int degree, const double *held, const double *tau,
 const pf_table *queries,
                      const int64_t *left_out, double reach, double floor, idx start, idx stop,
                      double *out)
{
    const idx n = data->n, m = data->X->width, targets = data->Y->width;
    const idx p = term_count(m, degree), q = p + targets, width = q + m;
    const idx sums = STRIDE, solver = q * q;
    const idx size = (width + 1) * STRIDE + sums + solver + p + 2 * m + targets;
    chunk t = {.p = p, .q = q};
    t.z = scratch(&t.block, size);
    const double **columns = malloc((size_t)(m + targets) * sizeof *columns);
    if (!t.z || !columns) {
        free(t.block), free(columns);
        return 1;
    }
    memset(t.z, 0, (size_t)size * sizeof(double));
    t.w = t.z + width * STRIDE, t.spare = t.w + STRIDE;
    double *M = t.spare + sums, *sizes = M + solver, *point = sizes + p;
    const neighbourhood at = {columns, columns + m, data->w, point, point + m, point + 2 * m};
    for (idx i = 0; i < CHUNK; i++)
        t.z[i] = 1;
    for (idx j = 0; j < m + targets; j++)
        columns[j] = j < m ? packed(data->X, j) : packed(data->Y, j - m);
    for (idx j = 0; j < m; j++)
        at.per_tau[j] = 1 / tau[j];

    for (idx i = start; i < stop; i++) {
        const idx skip = left_out ? left_out[i] : -1;
        double distance = 0, doubt = 0;
        for (idx j = 0; j < m; j++)
            at.q[j] = packed(queries, j)[i];
        const idx near = near_row(&at, n, m, skip, &distance);
        for (idx k = 0; k < targets; k++)
            at.level[k] = at.y[k][near];
        const double radius = tau[0] * sqrt(reach + distance * distance);
        const idx first = count_below(at.x[0], n, at.q[0] - radius);
        const idx end = count_below(at.x[0], n, at.q[0] + radius);
        const idx gap = skip >= first && skip < end ? skip : end;
        memset(M, 0, (size_t)(q * q) * sizeof(double));
        add_rows(&at, first, gap, m, &t, M);
        if (gap < end)
            add_rows(&at, gap + 1, end, m, &t, M);
        int sound = M[0] > 1e-200;
        for (idx j = 0; j < p; j++)
            sizes[j] = !held[j] && (M[j * q + j] != 0 || M[j] != 0) ? M[j * q + j] : -1;
        for (idx j = 0; sound && j < p; j++) {
            double *row = M + j * q, pivot = row[j];
            if (sizes[j] < 0 || !(sound = pivot > 0))
                continue;
            row[j] = 1;
            for (idx k = 0; k < q; k++)
                row[k] /= pivot;
            for (idx k = 0; k < p; k++)
                if (k != j) {
                    const double factor = M[k * q + j];
                    M[k * q + j] = 0;
                    add_multiple(M + k * q, -factor, row, q);
                }
        }
        for (idx j = 0; j < p; j++)
            if (sizes[j] >= 0)
                doubt += M[j * q + j] * sizes[j] + floor * (M[j] * sizes[0]) * (M[j] * sizes[0]);
        for (idx k = 0; k < targets; k++)
            out[k * queries->rows + i] = sound ? M[p + k] + at.level[k] : 0;
        out[targets * queries->rows + i] = sound ? M[0] : INFINITY;
        out[(targets + 1) * queries->rows + i] = sound ? doubt : INFINITY;
    }
    free(t.block), free(columns);
    return 0;
}
