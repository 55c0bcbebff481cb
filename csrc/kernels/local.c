/* Twin of local.local_fits. */

typedef struct {
    const double **x, **y, *w; /* the columns */
    double *q, *per_tau, *level; /* the query, 1 / tau, and the y of a row near it */
} neighbourhood;

/* Add LANES rows to the lower triangle of local.local_equation; only `count` of them exist. */
INLINE void add_neighbours(const neighbourhood *at, idx i, idx count, idx m, int degree,
                           idx targets, vec *z, vec *sums)
{
    vec square = splat(0);
    idx p = 1;
    for (idx j = 0; j < m; j++) {
        vec u = (load_some(at->x[j] + i, count, at->q[j]) - at->q[j]) * at->per_tau[j];
        square = j ? mul_add(u, u, square) : u * u;
        if (degree > 0)
            z[p++] = u;
    }
    for (idx j = 0; degree > 1 && j < m; j++)
        for (idx k = j; k < m; k++)
            z[p++] = z[1 + j] * z[1 + k];
    vec w = exp_negative(square * -0.5);
    if (at->w)
        w *= load_some(at->w + i, count, 0);
    else if (count < LANES)
        w *= first_lanes(count);
    for (idx t = 0; t < targets; t++)
        z[p + t] = load_some(at->y[t] + i, count, at->level[t]) - at->level[t];
    for (idx j = 0; j < p; j++) {
        vec wz = j ? w * z[j] : w;
        for (idx k = j; k < p + targets; k++, sums++)
            *sums = k ? mul_add(wz, z[k], *sums) : *sums + w;
    }
}

/* Write the equation of the rows [start, stop) but `out` to M. The callers give constant sizes
 * for the common shapes, and then z and sums live in registers. */
INLINE void local_equation(const neighbourhood *at, idx start, idx stop, idx out, idx m, int degree,
                           idx targets, vec *z, vec *sums, double *M)
{
    const idx p = 1 + (degree > 0) * m + (degree > 1) * m * (m + 1) / 2, q = p + targets;
    for (idx k = 0; k < p * (p + 1) / 2 + p * targets; k++)
        sums[k] = splat(0);
    for (idx i = start, end = out >= start && out < stop ? out : stop;; i = end + 1, end = stop) {
        for (; i + LANES <= end; i += LANES)
            add_neighbours(at, i, LANES, m, degree, targets, z, sums);
        if (i < end)
            add_neighbours(at, i, end - i, m, degree, targets, z, sums);
        if (end == stop)
            break;
    }
    for (idx j = 0; j < p; j++)
        for (idx k = j; k < q; k++)
            M[j * q + k] = M[k * q + j] = total(*sums++);
}

static void any_local_equation(const neighbourhood *at, idx start, idx stop, idx out, idx m,
                               int degree, idx targets, vec *room, double *M, idx q)
{
    vec z[5], sums[14];
#define SHAPE(features, power)                                                                     \
    if (m == features && degree == power && targets == 1)                                          \
        local_equation(at, start, stop, out, features, power, 1, z, sums, M);                      \
    else
    SHAPE(1, 0) SHAPE(1, 1) SHAPE(1, 2) SHAPE(2, 1) SHAPE(3, 1)
        local_equation(at, start, stop, out, m, degree, targets, room, room + q, M);
#undef SHAPE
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

static int local_fits(const pf_data *data, const pf_terms *terms, const double *tau,
                      const pf_table *queries, const int64_t *left_out, double reach, double floor,
                      idx start, idx stop, double *out)
{
    const idx n = data->n, m = data->X->width, targets = data->Y->width;
    const idx p = 1 + terms->count, q = p + targets, vectors = q + p * q;
    const idx solver = q * q + p * p + (4 + PIVOTS) * q + p * q + 1 + LANES;
    const int degree = p == 1 ? 0 : p == 1 + m ? 1 : 2;
    void *block;
    double *room = scratch(&block, vectors * LANES + solver + p + 2 * m + targets);
    const double **columns = malloc((size_t)(m + targets) * sizeof *columns);
    if (!room || !columns) {
        free(block), free(columns);
        return 1;
    }
    const elimination e = lay_out(room + vectors * LANES, p, q);
    double *no_ridge = e.M + solver, *point = no_ridge + p;
    const neighbourhood at = {columns, columns + m, data->w, point, point + m, point + 2 * m};
    memset(e.M, 0, (size_t)(solver + p) * sizeof(double));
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
        for (idx t = 0; t < targets; t++)
            at.level[t] = at.y[t][near];
        const double radius = tau[0] * sqrt(reach + distance * distance);
        any_local_equation(&at, count_below(at.x[0], n, at.q[0] - radius),
                           count_below(at.x[0], n, at.q[0] + radius), skip, m, degree, targets,
                           (vec *)(void *)room, e.M, q);
        eliminate(&e, no_ridge, 0, 0, p, e.dependent + 1);
        for (idx j = 0; j < p; j++)
            doubt += e.variances[j] * (e.sizes[j] + floor * e.sizes[0]);
        for (idx t = 0; t < targets; t++)
            out[t * queries->rows + i] = e.solutions[t * p] + at.level[t];
        out[targets * queries->rows + i] = *e.dependent || !(e.sizes[0] > 1e-200) ? INFINITY : doubt;
    }
    free(block), free(columns);
    return 0;
}
