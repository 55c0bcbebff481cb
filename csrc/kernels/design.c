/* Twins of the loops in numerics/design/loops.py and replacements.py.
 * A column of `out` is data->n long.
 */

INLINE void write_column(const tile *t, const double *column, idx k, idx start, double *out)
{
    memcpy(out + k * t->data->n + start, column, (size_t)t->count * sizeof(double));
}

static int design(const pf_data *data, const pf_basis *basis, int weighted, idx start, idx stop,
                  double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, 0))
        return 1;
    for (weighted &= data->w != NULL; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx i = 0; weighted && i < t.count; i++)
            t.w[i] = sqrt(t.w[i]);
        for (idx j = 0; j < t.q; j++) {
            if (weighted)
                tile_multiply(t.rows, t.w, t.z + j * PITCH, t.z + j * PITCH);
            write_column(&t, t.z + j * PITCH, j, start, out);
        }
    }
    free(t.block);
    return 0;
}

/* `out` has the high columns, and then the low ones. */
static int precise_design(const pf_data *data, const pf_basis *basis, idx start, idx stop,
                          double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 1, 0))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx j = 0; j < t.q; j++) {
            write_column(&t, t.z + j * PITCH, j, start, out);
            write_column(&t, t.low + j * PITCH, t.q + j, start, out);
        }
    }
    free(t.block);
    return 0;
}

static int moments(const pf_data *data, const pf_basis *basis, idx start, idx stop, double *sums,
                   double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, PITCH))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx j = 0; j < t.q; j++) {
            const double *z = t.z + j * PITCH;
            tile_multiply(t.rows, t.w, z, t.spare);
            add_to_sums(sums, 2 * t.q, j, tile_dot(t.rows, t.w, z));
            add_to_sums(sums, 2 * t.q, t.q + j, tile_dot(t.rows, t.spare, z));
        }
    }
    write_sums(sums, 2 * t.q, out);
    free(t.block);
    return 0;
}

/* Z * b into the spare columns, for up to BLOCK of the B from `first` on. Returns how many. If
 * `triangular`, the zeros that end them all are passed over. */
static idx times_some(const tile *t, const pf_table *B, idx first, int triangular)
{
    const double *b[BLOCK];
    const idx count = least(BLOCK, B->width - first);
    idx length = triangular ? 0 : B->rows;
    for (idx v = 0; v < count; v++) {
        idx end = B->rows;
        b[v] = packed(B, first + v);
        while (end > length && b[v][end - 1] == 0)
            end--;
        length = end;
    }
    tile_times_each(t->rows, t->z, b, count, length, t->spare);
    return count;
}

#define SHORT_TILE (TILE / 4) /* stays in the first cache */

static int design_times(const pf_data *data, const pf_basis *basis, const pf_table *B, idx start,
                   idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, BLOCK * PITCH))
        return 1;
    for (; start < stop; start += t.count) {
        fill_tile(&t, start, least(stop, start + SHORT_TILE));
        for (idx k = 0; k < B->width; k += BLOCK) {
            const idx count = times_some(&t, B, k, data->low != NULL);
            for (idx v = 0; v < count; v++)
                write_column(&t, t.spare + v * PITCH, k + v, start, out);
        }
    }
    free(t.block);
    return 0;
}

INLINE const double *low_part(const pf_table *low, idx k)
{
    return low->width ? packed(low, k) : NULL;
}

/* `out` has the high columns, and then the low ones. */
static int precise_design_times(const pf_data *data, const pf_basis *basis, const pf_table *B,
                           const pf_table *low, idx start, idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 1, 2 * PITCH))
        return 1;
    const int sparse = data->low != NULL;
    for (; start < stop; start += t.count) {
        fill_tile(&t, start, stop);
        for (idx k = 0; k < B->width; k++) {
            double *high = t.spare, *rest = t.spare + PITCH;
            precise_times(&t, packed(B, k), low_part(low, k), B->rows, sparse, high, rest);
            write_column(&t, high, k, start, out);
            write_column(&t, rest, B->width + k, start, out);
        }
    }
    free(t.block);
    return 0;
}

static int squared_norms(const pf_data *data, const pf_basis *basis, const pf_table *B, idx start,
                         idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, (BLOCK + 1) * PITCH))
        return 1;
    double *squares = t.spare + BLOCK * PITCH;
    for (; start < stop; start += t.count) {
        fill_tile(&t, start, least(stop, start + SHORT_TILE));
        memset(squares, 0, (size_t)t.rows * sizeof(double));
        for (idx k = 0; k < B->width; k += BLOCK)
            for (idx v = times_some(&t, B, k, 1); v-- > 0;)
                for (idx i = 0; i < t.rows; i += LANES) {
                    const vec x = load(t.spare + v * PITCH + i);
                    store(squares + i, mul_add(x, x, load(squares + i)));
                }
        write_column(&t, squares, 0, start, out);
    }
    free(t.block);
    return 0;
}

/* Add the dot product of column j with r + r_low to sums[at], in double-double. */
static void add_precise_dot(const tile *t, idx j, const double *r, const double *r_low,
                            double *sums, idx size, idx at)
{
    const double *z = t->z + j * PITCH, *z_low = t->low + j * PITCH;
    pair sum = {splat(0), splat(0)};
    FOR_VECTORS_IN(t->nonzero[j], i) {
        const pair a = {load(z + i), load(z_low + i)}, b = {load(r + i), load(r_low + i)};
        const pair product = pair_product(a, b), added = two_sum(sum.high, product.high);
        sum = (pair){added.high, sum.low + (added.low + product.low)};
    }
    double lanes[LANES];
    store(lanes, sum.high);
    for (int k = 0; k < LANES; k++)
        add_to_sums(sums, size, at, lanes[k]);
    sums[size + at] += total(sum.low);
}

/* The sums are Z'Wr for each target, and then each r'Wr. `out` gets them, and then their errors. */
static int residual_products(const pf_data *data, const pf_basis *basis, const pf_table *B,
                             const pf_table *low, idx start, idx stop, double *sums, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 1, 3 * PITCH))
        return 1;
    const idx p = t.p, targets = t.q - p, size = targets * (p + 1);
    double *wr = t.spare, *wr_low = wr + PITCH, *r = wr_low + PITCH;
    for (; start < stop; start += t.count) {
        fill_tile(&t, start, stop);
        for (idx k = 0; k < targets; k++) {
            const double *y = t.z + (p + k) * PITCH, *y_low = t.low + (p + k) * PITCH;
            precise_times(&t, packed(B, k), low_part(low, k), p, 0, wr, wr_low);
            for (idx i = 0; i < t.rows; i += LANES) {
                const pair minus_fitted = {-load(wr + i), -load(wr_low + i)};
                const pair residual = pair_sum((pair){load(y + i), load(y_low + i)}, minus_fitted);
                const pair weighted = pair_product(residual, (pair){load(t.w + i), splat(0)});
                store(r + i, residual.high);
                store(wr + i, weighted.high);
                store(wr_low + i, weighted.low);
            }
            for (idx j = 0; j < p; j++)
                add_precise_dot(&t, j, wr, wr_low, sums, size, k * p + j);
            add_to_sums(sums, size, targets * p + k, tile_dot(t.rows, wr, r));
        }
    }
    for (idx i = 0; out && i < size; i++) {
        const pair whole = two_sum(splat(sums[i]), splat(sums[size + i]));
        store_some(out + i, 1, whole.high);
        store_some(out + size + i, 1, whole.low);
    }
    free(t.block);
    return 0;
}

/* `out` has the high vectors, and then the low ones. */
static void before_replacements(const pf_basis *basis, const pf_table *U, const pf_table *U_low,
                                double *out)
{
    const idx p = U->rows;
    for (idx v = 0; v < U->width; v++) {
        double *b = memcpy(out + v * p, packed(U, v), (size_t)p * sizeof(double));
        double *low = memcpy(b + U->width * p, packed(U_low, v), (size_t)p * sizeof(double));
        for (idx step = basis->replaced; step-- > 0;) {
            const idx j = basis->columns[step];
            const pair u = {splat(b[j]), splat(low[j])};
            b[j] = low[j] = 0;
            for (idx k = 0; k < p; k += LANES) {
                const pair t = {load_some(packed(basis->multiples, step) + k, p - k, 0), splat(0)};
                const pair before = {load_some(b + k, p - k, 0), load_some(low + k, p - k, 0)};
                const pair sum = pair_sum(before, pair_product(u, t));
                store_some(b + k, p - k, sum.high);
                store_some(low + k, p - k, sum.low);
            }
        }
    }
}
