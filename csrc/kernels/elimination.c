/* The twin of elimination.gauss_jordan.
 *
 * Throughout, M[k][i] is M[i][k], with its sign changed if just one of i and k is eliminated. So
 * only the lower triangle is kept up to date, which halves the work.
 */

#define PIVOTS 8 /* applied to the matrix in one visit */

/* The parts of an Elimination, one after another. M has q rows of p; it becomes the inverse, and
 * the solutions. */
typedef struct {
    idx p, q;
    double *M, *triangle, *regressions, *root, *diagonal, *pivots, *uncancelled, *left, *explained;
} elimination;

INLINE elimination lay_out(double *out, idx p, idx q)
{
    elimination e;
    e.p = p, e.q = q, e.M = out;
    e.triangle = e.M + q * p;
    e.regressions = e.triangle + q * p;
    e.root = e.regressions + p * p;
    e.diagonal = e.root + p * p;
    e.pivots = e.diagonal + p;
    e.uncancelled = e.pivots + p;
    e.left = e.uncancelled + p;
    e.explained = e.left + p;
    return e;
}

/* Record the regression that row j holds, and say whether its pivot is large enough. */
static int examine(const elimination *e, idx j, const double *row, const double *tolerances,
                   double resolution)
{
    double *t = e->regressions + j * e->p, uncancelled = e->diagonal[j];
    for (idx k = 0; k < j; k++) {
        t[k] = e->pivots[k] != 0 ? row[k] : 0;
        uncancelled += t[k] * t[k] * e->diagonal[k];
    }
    t[j] = 1;
    e->uncancelled[j] = uncancelled, e->left[j] = row[j];
    const int kept = row[j] > tolerances[j] + resolution * uncancelled;
    e->pivots[j] = kept ? row[j] : 0;
    return kept;
}

/* A few pivots, from `first` on. Each has three vectors, `pitch` long: its row, whole; that row as
 * it was just after the division by the pivot; and the multiple of that which each other row gains.
 */
typedef struct {
    idx first, count, pitch;
    double *rows, *divided, *factors;
} panel;

/* reference.eliminate for pivot b of the panel, on the panel's own rows. */
static void eliminate_in_panel(const elimination *e, const panel *some, idx b)
{
    const idx j = some->first + b, pitch = some->pitch;
    double *row = some->rows + b * pitch, *factors = some->factors + b * pitch;
    const double pivot = row[j], length = sqrt(pivot);
    for (idx i = 0; i < pitch; i++)
        factors[i] = i < j ? row[i] : -row[i];
    for (idx i = j; i < e->q; i++)
        e->triangle[i * e->p + j] = row[i] / length;
    row[j] = 1;
    for (idx k = 0; k < pitch; k++)
        some->divided[b * pitch + k] = row[k] /= pivot;
    for (idx other = 0; other < some->count; other++)
        if (other != b) {
            some->rows[other * pitch + j] = 0;
            add_multiple(some->rows + other * pitch, factors[some->first + other], row, pitch);
        }
}

/* The same for all its pivots, on two vectors of BLOCK rows of M. Only `width` entries are there.
 */
INLINE void eliminate_in_block(const panel *some, idx i, idx k, idx width, double *const *rows)
{
    vec sums[BLOCK][2];
    for (int u = 0; u < BLOCK; u++)
        for (int v = 0; v < 2; v++)
            sums[u][v] = v * LANES < width
                             ? load_some(rows[u] + k + v * LANES, width - v * LANES, 0)
                             : splat(0);
    for (idx b = 0; b < some->count; b++) {
        const double *divided = some->divided + b * some->pitch + k;
        const vec x = load_once(divided), y = load_once(divided + LANES);
        for (int u = 0; u < BLOCK; u++) {
            const vec factor = splat(some->factors[b * some->pitch + i + u]);
            sums[u][0] = mul_add(factor, x, sums[u][0]);
            sums[u][1] = mul_add(factor, y, sums[u][1]);
        }
    }
    for (int u = 0; u < BLOCK; u++)
        for (int v = 0; v < 2 && v * LANES < width; v++)
            store_some(rows[u] + k + v * LANES, width - v * LANES, sums[u][v]);
}

static void eliminate_panel(const elimination *e, const panel *some, const double *tolerances,
                            double resolution)
{
    const idx p = e->p, q = e->q, first = some->first, count = some->count, pitch = some->pitch;
    memset(some->rows, 0, (size_t)(3 * PIVOTS * pitch) * sizeof(double));
    for (idx b = 0; b < count; b++)
        memcpy(some->rows + b * pitch, e->M + (first + b) * p,
               (size_t)(first + b) * sizeof(double));
    for (idx i = first; i < q; i++)
        for (idx b = 0; b < least(count, i - first + 1); b++)
            some->rows[b * pitch + i] = e->M[i * p + first + b];
    for (idx b = 0; b < count; b++)
        if (examine(e, first + b, some->rows + b * pitch, tolerances, resolution))
            eliminate_in_panel(e, some, b);
    for (idx i = 0; count < p && i < q; i += BLOCK) {
        double *rows[BLOCK]; /* A spare row stands in for those past the end. */
        for (int u = 0; u < BLOCK; u++)
            rows[u] = i + u < q ? e->M + (i + u) * p : some->rows + 3 * PIVOTS * pitch;
        for (idx k = 0; k < least(i + BLOCK, p); k += 2 * LANES)
            if (p - k >= 2 * LANES)
                eliminate_in_block(some, i, k, 2 * LANES, rows);
            else
                eliminate_in_block(some, i, k, p - k, rows);
    }
    for (idx b = 0; b < count; b++)
        memcpy(e->M + (first + b) * p, some->rows + b * pitch, (size_t)p * sizeof(double));
    for (idx i = first + count; i < q; i++)
        for (idx b = 0; b < count; b++)
            e->M[i * p + first + b] = -some->rows[b * pitch + i];
}

static void finish_elimination(const elimination *e)
{
    const idx p = e->p;
    for (idx j = 0, kept = 0; j < p; j++)
        if (e->pivots[j] != 0)
            add_multiple(e->root + kept++ * p, 1 / e->triangle[j * p + j], e->regressions + j * p,
                         j + 1);
    for (idx first = 0; first < p; first += PIVOTS)
        for (idx k = 0; k < least(first + PIVOTS, p); k++)
            for (idx i = first > k ? first : k; i < least(first + PIVOTS, p); i++)
                e->M[k * p + i] = e->M[i * p + k];
    for (idx j = 0; j < p; j++)
        for (idx k = 0; e->pivots[j] == 0 && k < e->q; k++)
            e->M[k * p + j] = e->M[j * p + least(k, p - 1)] = 0;
    for (idx k = p; k < e->q; k++) {
        e->explained[k - p] = dot(e->triangle + k * p, e->triangle + k * p, p);
        for (idx j = 0; j < p; j++)
            e->M[k * p + j] = 0 - e->M[k * p + j];
    }
}

/* `out` comes zeroed, and is laid out as above. The pieces must be done in order. */
static int gauss_jordan(const pf_table *S, const double *tolerances, double resolution, idx start,
                        idx stop, double *out)
{
    void *block;
    const elimination e = lay_out(out, S->rows, S->width);
    const idx pitch = round_up(e.q, LANES == 1 ? BLOCK : 2 * LANES), part = PIVOTS * pitch;
    double *room = scratch(&block, 3 * part + pitch);
    if (!room)
        return 1;
    memset(room + 3 * part, 0, (size_t)pitch * sizeof(double));
    for (idx k = 0; start == 0 && k < e.q; k++) {
        memcpy(e.M + k * e.p, packed(S, k), (size_t)e.p * sizeof(double));
        if (k < e.p)
            e.diagonal[k] = e.M[k * e.p + k];
    }
    for (idx first = start; first < stop; first += PIVOTS) {
        const panel some = {first, least(PIVOTS, stop - first), pitch, room, room + part,
                            room + 2 * part};
        eliminate_panel(&e, &some, tolerances, resolution);
    }
    if (stop == e.p)
        finish_elimination(&e);
    free(block);
    return 0;
}
