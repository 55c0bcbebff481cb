/* The twin of elimination.gauss_jordan. */

#define PIVOTS 8 /* applied to a row in one visit, while it is in the cache */

/* The parts of an Elimination, one after another. M has q rows of p; it becomes the inverse, and
 * the solutions. */
typedef struct {
    idx p, q;
    double *M, *triangle, *regressions, *root, *diagonal, *pivots, *uncancelled, *noise, *explained;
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
    e.noise = e.uncancelled + p;
    e.explained = e.noise + p;
    return e;
}

/* Record the regression that row j holds, and say whether its pivot is large enough. */
static int examine(const elimination *e, idx j, const double *noise, double resolution)
{
    const double *row = e->M + j * e->p;
    double *t = e->regressions + j * e->p, uncancelled = e->diagonal[j], total_noise = noise[j];
    for (idx k = 0; k < j; k++) {
        t[k] = e->pivots[k] != 0 ? row[k] : 0;
        uncancelled += t[k] * t[k] * e->diagonal[k];
        total_noise += t[k] * t[k] != 0 ? t[k] * t[k] * noise[k] : 0;
    }
    t[j] = 1;
    e->uncancelled[j] = uncancelled, e->noise[j] = total_noise;
    const int kept = row[j] > total_noise + resolution * uncancelled;
    e->pivots[j] = kept ? row[j] : 0;
    return kept;
}

/* Take the entry of row i in column j out, to be cleared. Below the pivot it is an entry of R. */
INLINE double take_factor(const elimination *e, idx i, idx j, double *entry)
{
    const double factor = *entry;
    if (i > j)
        e->triangle[i * e->p + j] = factor / e->triangle[j * e->p + j];
    *entry = 0;
    return -factor;
}

/* Clear the columns [first, first + count) of row i with their pivot rows, in one pass along it. */
INLINE void reduce_row(const elimination *e, idx i, idx first, idx count, const double *pivot_rows)
{
    const idx p = e->p;
    double *row = e->M + i * p, own[PIVOTS] = {0}, factors[PIVOTS] = {0};
    /* The factors depend on one another through the pivots' own columns, so those come first. */
    memcpy(own, row + first, (size_t)count * sizeof(double));
    for (int b = 0; b < PIVOTS; b++)
        if (b < count && e->pivots[first + b] != 0) {
            factors[b] = take_factor(e, i, first + b, own + b);
            for (int k = 0; k < PIVOTS; k++) /* `pivot_rows` has spare room at its end */
                own[k] += factors[b] * pivot_rows[b * p + first + k];
        }
    for (idx k = 0; count < p && k < p; k += LANES) {
        vec sum = load_some(row + k, p - k, 0);
        for (int b = 0; b < PIVOTS; b++)
            sum = mul_add(splat(factors[b]), load(pivot_rows + b * p + k), sum);
        store_some(row + k, p - k, sum);
    }
    memcpy(row + first, own, (size_t)count * sizeof(double));
}

/* reference.eliminate for the columns [first, last). Their own rows are reduced at once. */
static void eliminate_some(const elimination *e, idx first, idx last, const double *noise,
                           double resolution, double *pivot_rows)
{
    const idx p = e->p;
    memset(pivot_rows, 0, (size_t)(PIVOTS * p + PIVOTS) * sizeof(double));
    for (idx j = first; j < last; j++) {
        double *row = e->M + j * p, *saved = pivot_rows + (j - first) * p, pivot = row[j];
        if (!examine(e, j, noise, resolution))
            continue;
        e->triangle[j * p + j] = sqrt(pivot);
        row[j] = 1;
        for (idx k = 0; k < p; k++)
            saved[k] = row[k] /= pivot;
        for (idx i = first; i < last; i++)
            if (i != j)
                add_multiple(e->M + i * p, take_factor(e, i, j, e->M + i * p + j), saved, p);
    }
    for (idx i = 0; i < e->q; i++)
        if ((i < first || i >= last) && last - first == PIVOTS)
            reduce_row(e, i, first, PIVOTS, pivot_rows);
        else if (i < first || i >= last)
            reduce_row(e, i, first, last - first, pivot_rows);
}

static void finish_elimination(const elimination *e)
{
    const idx p = e->p;
    for (idx j = 0, kept = 0; j < p; j++)
        if (e->pivots[j] != 0)
            add_multiple(e->root + kept++ * p, 1 / e->triangle[j * p + j], e->regressions + j * p,
                         j + 1);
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
static int gauss_jordan(const pf_table *S, const double *noise, double resolution, idx start,
                        idx stop, double *out)
{
    void *block;
    const elimination e = lay_out(out, S->rows, S->width);
    double *pivot_rows = scratch(&block, PIVOTS * e.p + PIVOTS);
    if (!pivot_rows)
        return 1;
    for (idx k = 0; start == 0 && k < e.q; k++) {
        memcpy(e.M + k * e.p, packed(S, k), (size_t)e.p * sizeof(double));
        if (k < e.p)
            e.diagonal[k] = e.M[k * e.p + k];
    }
    for (idx first = start; first < stop; first += PIVOTS)
        eliminate_some(&e, first, least(first + PIVOTS, stop), noise, resolution, pivot_rows);
    if (stop == e.p)
        finish_elimination(&e);
    free(block);
    return 0;
}
