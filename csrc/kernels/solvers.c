/* Twins of gauss_jordan.gauss_jordan and active_set.coordinate_sweeps. */

#define PIVOTS 8 /* applied to a row in one visit, while it is in the cache */

/* The parts of an Elimination, one after another. M is q x q; its corner becomes the inverse. */
typedef struct {
    idx p, q;
    double *M, *root, *kept, *variances, *sizes, *remainders, *solutions, *dependent;
} elimination;

INLINE elimination lay_out(double *out, idx p, idx q)
{
    elimination e;
    e.p = p, e.q = q, e.M = out;
    e.root = e.M + q * q;
    e.kept = e.root + p * p;
    e.variances = e.kept + p;
    e.sizes = e.variances + p;
    e.remainders = e.sizes + q;
    e.solutions = e.remainders + (q - p);
    e.dependent = e.solutions + (q - p) * p;
    return e;
}

/* Clear column j of row i with the pivot row. */
INLINE void reduce_row(const elimination *e, idx i, idx j, const double *pivot_row)
{
    double *row = e->M + i * e->q, factor = row[j];
    if (i < j)
        e->root[j * e->p + i] = e->kept[i] ? -factor * e->root[j * e->p + j] : 0;
    row[j] = 0;
    add_multiple(row, -factor, pivot_row, e->q);
}

/* The same with the pivots [first, last), in one pass along the row. */
INLINE void reduce_by_all(const elimination *e, idx i, idx first, idx last, const double *saved)
{
    const idx q = e->q;
    int whole = last - first == PIVOTS;
    for (idx j = first; j < last; j++)
        whole &= e->kept[j] != 0;
    for (idx j = first; !whole && j < last; j++)
        if (e->kept[j])
            reduce_row(e, i, j, saved + (j - first) * q);
    if (!whole)
        return;
    /* The factors depend on one another through the pivots' own columns, so those come first. */
    double *row = e->M + i * q, own[PIVOTS], factors[PIVOTS];
    memcpy(own, row + first, sizeof own);
    for (int b = 0; b < PIVOTS; b++) {
        factors[b] = -own[b];
        own[b] = 0;
        for (int k = 0; k < PIVOTS; k++)
            own[k] += factors[b] * saved[b * q + first + k];
        double *root = e->root + (first + b) * e->p;
        if (i < first)
            root[i] = e->kept[i] ? factors[b] * root[first + b] : 0;
    }
    for (idx k = 0; k < q; k += LANES) {
        vec sum = load_some(row + k, q - k, 0);
        for (int b = 0; b < PIVOTS; b++) /* `saved` has a spare vector at its end */
            sum = mul_add(splat(factors[b]), load(saved + b * q + k), sum);
        store_some(row + k, q - k, sum);
    }
    memcpy(row + first, own, sizeof own);
}

/* Pivots [start, stop). `saved` has room for PIVOTS rows and a vector. */
static void eliminate(const elimination *e, const double *ridge, double floor, idx start, idx stop,
                      double *saved)
{
    const idx p = e->p, q = e->q;
    for (idx j = 0; start == 0 && j < q; j++) {
        if (j < p && ridge[j] < INFINITY)
            e->M[j * q + j] += ridge[j];
        e->sizes[j] = e->M[j * q + j];
    }
    for (idx first = start; first < stop; first += PIVOTS) {
        const idx last = least(first + PIVOTS, stop);
        for (idx j = first; j < last; j++) {
            double *row = e->M + j * q, pivot = row[j];
            e->kept[j] = ridge[j] < INFINITY && pivot > floor * e->sizes[j];
            if (!e->kept[j])
                continue;
            e->root[j * p + j] = 1 / sqrt(pivot);
            row[j] = 1;
            for (idx k = 0; k < q; k++)
                saved[(j - first) * q + k] = row[k] /= pivot;
            for (idx i = first; i < last; i++)
                if (i != j)
                    reduce_row(e, i, j, saved + (j - first) * q);
        }
        for (idx i = 0; i < q; i++)
            if (i < first || i >= last)
                reduce_by_all(e, i, first, last, saved);
    }
    if (stop < p)
        return;
    *e->dependent = 0;
    for (idx j = 0; j < p; j++) {
        for (idx k = 0; !e->kept[j] && k < q; k++)
            e->M[j * q + k] = e->M[k * q + j] = 0;
        *e->dependent += !e->kept[j] && ridge[j] < INFINITY;
        e->variances[j] = e->M[j * q + j];
        for (idx t = p; t < q; t++)
            e->solutions[(t - p) * p + j] = e->M[j * q + t];
    }
    for (idx t = p; t < q; t++)
        e->remainders[t - p] = e->M[t * q + t];
}

/* `out` comes zeroed, and is laid out as above. The pieces must be done in order. */
static int gauss_jordan(const pf_table *S, const double *ridge, idx p, double floor, idx start,
                        idx stop, double *out)
{
    void *block;
    const elimination e = lay_out(out, p, S->width);
    double *saved = scratch(&block, PIVOTS * e.q + LANES);
    if (!saved)
        return 1;
    store(saved + PIVOTS * e.q, splat(0));
    for (idx j = 0; start == 0 && j < e.q; j++)
        memcpy(e.M + j * e.q, packed(S, j), (size_t)e.q * sizeof(double));
    eliminate(&e, ridge, floor, start, stop, saved);
    free(block);
    return 0;
}

/* Updates `pull` and `x` in place. */
static void coordinate_sweeps(const pf_table *A, double *pull, const double *penalties, idx p,
                              double *x, idx sweeps)
{
    for (idx sweep = 0; sweep < sweeps; sweep++)
        for (idx j = 0; j < p; j++) {
            const double *row = packed(A, j);
            double freed = pull[j] + row[j] * x[j], next = 0;
            if (fabs(freed) > penalties[j] && row[j] > 0)
                next = (freed - copysign(penalties[j], freed)) / row[j];
            if (next != x[j])
                add_multiple(pull, x[j] - next, row, p);
            x[j] = next;
        }
}
