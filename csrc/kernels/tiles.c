/* A tile is up to TILE rows of the design, stored by columns, in the cache.
 *
 * Whatever the layout of the user's array, it is read once, here, and shifted and scaled on the
 * way. The kernels then work down the columns of the tile. Its rows are padded with zeros to a
 * multiple of GROUP and its columns to a multiple of BLOCK, so that their loops have no tails.
 */
#define TILE 256
#define PITCH (TILE + 8) /* not a power of two, or the columns would compete for cache sets */
#define GROUP (4 * LANES)
#define BLOCK 4
#define FEW_COLUMNS 32 /* among which it does not pay to look for zeros */

typedef struct {
    const pf_data *data;
    const pf_basis *basis;
    idx p, q;        /* the columns without the targets, and with them */
    idx count, rows; /* the rows of data, and with the padding */
    double *z, *low; /* column j is at z + j * PITCH; `low` is its error, in a precise tile */
    double *ones;    /* 1 in the rows of data, and 0 in the padding */
    double *w;       /* the weights, likewise */
    double *factors; /* the columns of X, scaled and not shifted */
    run_set *nonzero; /* of each column, after `find_zeros` */
    idx *columns;    /* room for a list of them */
    double *spare;   /* the caller's */
    void *block;
} tile;

INLINE const char *column_start(const pf_table *table, idx j)
{
    if (table->columns)
        return table->columns[j];
    return (const char *)table->base + j * table->column_step;
}

INLINE const double *packed(const pf_table *table, idx j)
{
    return (const double *)(const void *)column_start(table, j);
}

INLINE double number_at(const char *address, int single)
{
    return single ? *(const float *)(const void *)address : *(const double *)(const void *)address;
}

INLINE double cell(const pf_table *table, idx i, idx j)
{
    return number_at(column_start(table, j) + i * table->row_step, table->single);
}

INLINE vec load_either(const char *from, int single)
{
    return single ? load_floats(from) : load(from);
}

#define BAND 8 /* rows, which fill a cache line of each column */

/* BAND rows of `count` columns from j on, as x * scale - shift * scale. */
INLINE void read_band(const char *from, idx step, int single, idx j, idx count,
                      const double *shift, const double *scale, double *out)
{
    const vec times = scale ? load_some(scale + j, count, 0) : splat(1);
    const vec plus = shift ? -load_some(shift + j, count, 0) * times : splat(0);
    for (int i = 0; i < BAND; i += LANES) {
        vec square[LANES];
        for (int k = 0; k < LANES; k++)
            square[k] = mul_add(load_either(from + (i + k) * step, single), times, plus);
        transpose_block(square);
        for (int k = 0; k < LANES; k++)
            if (k < count)
                store(out + (j + k) * PITCH + i, square[k]);
    }
}

/* Read a table stored by rows, a square at a time. Returns the number of rows done. */
INLINE idx read_squares(const pf_table *table, int single, idx start, idx count,
                        const double *shift, const double *scale, double *out)
{
    /* A square may reach past the end of its rows, though never past the table's last row. */
    const idx size = single ? 4 : 8, step = table->row_step, width = table->width;
    const idx safe = table->rows - start - (LANES * size + step - 1) / step;
    const idx done = safe > 0 ? least(count, safe) / BAND * BAND : 0;
    for (idx i = 0; i < done; i += BAND) {
        const char *corner = column_start(table, 0) + (start + i) * step;
        /* Reading by squares hides from the processor that the rows come in order. */
        uintptr_t ahead = (uintptr_t)corner + (uintptr_t)(BAND * step + 4096);
        for (idx j = 0; j < width; j += LANES) {
            for (int k = 0; k < LANES * size / 8; k++, ahead += 64)
                PREFETCH(ahead);
            if (width - j >= LANES)
                read_band(corner + j * size, step, single, j, LANES, shift, scale, out + i);
            else
                read_band(corner + j * size, step, single, j, width - j, shift, scale, out + i);
        }
    }
    return done;
}

/* Rows [start, start + count) of every column into `out`, padded with zeros. */
static void read_rows(const pf_table *table, idx start, idx count, const double *shift,
                      const double *scale, double *out)
{
    const int single = table->single;
    const idx size = single ? 4 : 8, step = table->row_step;
    idx done = 0;
    if (LANES > 1 && !table->columns && table->column_step == size && step > size)
        done = single ? read_squares(table, 1, start, count, shift, scale, out)
                      : read_squares(table, 0, start, count, shift, scale, out);
    for (idx j = 0; j < table->width && done < round_up(count, GROUP); j++, out += PITCH) {
        const char *from = column_start(table, j) + start * step;
        const double times = scale ? scale[j] : 1, plus = shift ? -shift[j] * times : 0;
        idx i = done;
        if (step == size)
            for (; i + LANES <= count; i += LANES)
                store(out + i, mul_add(load_either(from + i * size, single), splat(times),
                                       splat(plus)));
        for (idx k = i; k < round_up(count, GROUP); k += LANES)
            store(out + k, splat(0));
        for (; i < count; i++)
            out[i] = number_at(from + i * step, single) * times + plus;
    }
}

/* Returns 1 if there is no memory. Otherwise the caller must free(t->block). */
static int open_tile(tile *t, const pf_data *data, const pf_basis *basis, int precise, idx spare)
{
    precise |= basis->replaced > 0;
    t->data = data;
    t->basis = basis;
    t->p = basis->terms->intercept + basis->terms->count;
    t->q = t->p + data->Y->width;
    t->count = -1;
    idx columns = round_up(t->q, BLOCK), factors = basis->terms->linear ? 0 : data->X->width;
    t->z =
        scratch(&t->block, ((1 + precise) * columns + 2 + factors) * PITCH + spare + 2 * columns);
    if (!t->z)
        return 1;
    t->low = precise ? t->z + columns * PITCH : NULL;
    t->ones = t->z + (1 + precise) * columns * PITCH;
    t->w = t->ones + PITCH;
    t->factors = t->w + PITCH;
    t->spare = t->factors + factors * PITCH;
    t->nonzero = (run_set *)(void *)(t->spare + spare);
    t->columns = (idx *)(void *)(t->nonzero + columns);
    memset(t->z + t->q * PITCH, 0, (size_t)(columns - t->q) * PITCH * sizeof(double));
    return 0;
}

/* Column k of the tile as the product of the factors of a term: design.multiply_out. */
static void multiply_factors(tile *t, idx term, idx k)
{
    const pf_terms *terms = t->basis->terms;
    double *z = t->z + k * PITCH;
    for (int f = 0; f < terms->starts[term + 1] - terms->starts[term]; f++) {
        const int c = terms->factors[terms->starts[term] + f];
        const double *x = t->factors + c * PITCH, *so_far = f ? z : t->ones;
        double shift = f < terms->unshifted[term] ? 0 : t->basis->shift[c];
        vec minus = splat(-shift * t->basis->scale[c]);
        for (idx i = 0; i < t->rows; i += LANES) {
            if (!t->low) {
                store(z + i, load(so_far + i) * (load(x + i) + minus));
                continue;
            }
            double *low = t->low + k * PITCH + i;
            pair product = {load(so_far + i), f ? load(low) : splat(0)};
            product = pair_product(product, two_sum(load(x + i), minus));
            product = two_sum(product.high, product.low);
            store(z + i, product.high);
            store(low, product.low);
        }
    }
}

/* The columns of `table`, whose first is number c of the basis, as columns k, k + 1, ... */
static void read_shifted(tile *t, const pf_table *table, idx start, idx c, idx k)
{
    const double *shift = t->basis->shift + c, *scale = t->basis->scale + c;
    read_rows(table, start, t->count, t->low ? NULL : shift, scale, t->z + k * PITCH);
    for (idx j = 0; t->low && j < table->width; j++) {
        double *z = t->z + (k + j) * PITCH, *low = t->low + (k + j) * PITCH;
        const vec minus = splat(-shift[j] * scale[j]);
        for (idx i = 0, rows = t->rows; i < rows; i += LANES) {
            pair exact = two_sum(load(z + i), load(t->ones + i) * minus);
            store(z + i, exact.high);
            store(low + i, exact.low);
        }
    }
}

INLINE void clear_low(tile *t, idx first, idx last)
{
    for (idx j = first; t->low && j < last; j++)
        memset(t->low + j * PITCH, 0, (size_t)t->rows * sizeof(double));
}

INLINE run_set all_runs(const tile *t) { return ~(run_set)0 >> (64 - t->rows / RUN); }

/* Less its median, the 0/1 column of a category is mostly 0, and so are many counts. Loops that
 * cost more than finding those zeros pass over them. */
static void find_zeros(tile *t)
{
    const int cheap = t->q < FEW_COLUMNS && !t->low;
    for (idx j = 0; j < round_up(t->q, BLOCK); j++) {
        const double *z = t->z + j * PITCH;
        const int seems_dense = z[0] != 0 && z[1] != 0 && z[t->count - 1] != 0;
        t->nonzero[j] = cheap || seems_dense ? all_runs(t) : nonzero_runs(z, t->rows);
    }
}

#define OVER_TWICE 2.125 /* with room for the rounding of the bound itself */

/* sum += a * b in double-double, where sum.high started at over twice a bound on all the products
 * together. It then stays so large that the change in it is exact, and a second fma gives what the
 * first rounded away. */
INLINE pair add_product(pair sum, pair a, pair b, int a_has_low)
{
    const vec high = fused(a.high, b.high, sum.high), lost = fused(a.high, b.high, sum.high - high);
    const vec rest = mul_add(a.high, b.low, a_has_low ? mul_add(a.low, b.high, lost) : lost);
    return (pair){high, sum.low + rest};
}

/* Z * (b + b_low) in double-double, for the GROUP rows from i on and the first `length` columns;
 * b_low may be NULL. If `sparse`, zeros in b are passed over, and a NaN there then does not show.
 */
INLINE void precise_group(const tile *t, idx i, const double *b, const double *b_low, idx length,
                          int sparse, double *out, double *out_low)
{
    const run_set group = (((run_set)1 << GROUP / RUN) - 1) << i / RUN;
    idx *columns = t->columns, count = 0;
    for (idx j = 0; j < length; j++) { /* without a branch, which could not be foreseen */
        columns[count] = j;
        count += ((t->nonzero[j] & group) != 0) & (!sparse | (b[j] != 0));
    }
    const double *z = t->z + i, *z_low = t->low + i;
    vec bounds[4] = {splat(0), splat(0), splat(0), splat(0)};
    pair sums[4];
    for (idx c = 0; c < count; c++) {
        const vec size = absolute(splat(b[columns[c]]));
        for (int k = 0; k < 4; k++)
            bounds[k] =
                mul_add(size, absolute(load(z + columns[c] * PITCH + k * LANES)), bounds[k]);
    }
    for (int k = 0; k < 4; k++)
        sums[k] = (pair){bounds[k] *= OVER_TWICE, splat(0)};
    for (idx c = 0; c < count; c++) {
        const idx j = columns[c];
        const pair factor = {splat(b[j]), splat(b_low ? b_low[j] : 0)};
        for (int k = 0; k < 4; k++) {
            const idx at = j * PITCH + k * LANES;
            sums[k] =
                add_product(sums[k], factor, (pair){load_once(z + at), load(z_low + at)}, !!b_low);
        }
    }
    for (int k = 0; k < 4; k++) {
        const pair whole = two_sum(sums[k].high - bounds[k], sums[k].low);
        store(out + i + k * LANES, whole.high);
        store(out_low + i + k * LANES, whole.low);
    }
}

/* The same for all the rows. */
static void precise_times(const tile *t, const double *b, const double *b_low, idx length,
                          int sparse, double *out, double *out_low)
{
    for (idx i = 0; i < t->rows; i += GROUP)
        precise_group(t, i, b, b_low, length, sparse, out, out_low);
}

/* A group of rows stays in the first cache while all its replacements are made. */
static void replace_columns(tile *t)
{
    const pf_basis *basis = t->basis;
    for (idx k = 0; k < basis->replaced; k++)
        t->nonzero[basis->columns[k]] = all_runs(t);
    for (idx i = 0; i < t->rows; i += GROUP)
        for (idx k = 0; k < basis->replaced; k++) {
            const idx j = basis->columns[k];
            precise_group(t, i, packed(basis->multiples, k), NULL, t->p, 1, t->z + j * PITCH,
                          t->low + j * PITCH);
        }
}

/* Fill the tile from row `start`, and no further than `stop`. */
static void fill_tile(tile *t, idx start, idx stop)
{
    const pf_data *data = t->data;
    const pf_basis *basis = t->basis;
    const idx count = least(TILE, stop - start), first = basis->terms->intercept;
    t->rows = round_up(count, GROUP);
    for (idx i = 0; count != t->count && i < t->rows; i += LANES) {
        store(t->ones + i, first_lanes(count - i));
        store(t->w + i, first_lanes(count - i));
    }
    t->count = count;
    if (data->w)
        memcpy(t->w, data->w + start, (size_t)count * sizeof(double));
    if (data->low) { /* DesignRows */
        read_rows(data->X, start, count, NULL, NULL, t->z);
        read_rows(data->Y, start, count, NULL, NULL, t->z + t->p * PITCH);
        if (t->low)
            read_rows(data->low, start, count, NULL, NULL, t->low);
        clear_low(t, data->low->width, t->q);
    } else {
        memcpy(t->z, t->ones, (size_t)(first * t->rows) * sizeof(double));
        clear_low(t, 0, first);
        if (basis->terms->linear) {
            read_shifted(t, data->X, start, 0, first);
        } else {
            read_rows(data->X, start, count, NULL, basis->scale, t->factors);
            for (idx term = 0; term < basis->terms->count; term++)
                multiply_factors(t, term, first + term);
        }
        read_shifted(t, data->Y, start, data->X->width, t->p);
    }
    if (t->low) {
        find_zeros(t);
        replace_columns(t);
    }
}

/* out = Z * b, for `length` columns from z on. */
static void tile_times(idx rows, const double *z, const double *b, idx length, double *out)
{
    for (idx i = 0; i < rows; i += GROUP) {
        vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
        for (idx j = 0; j < length; j++)
            for (int k = 0; k < 4; k++)
                sums[k] = mul_add(splat(b[j]), load(z + j * PITCH + i + k * LANES), sums[k]);
        for (int k = 0; k < 4; k++)
            store(out + i + k * LANES, sums[k]);
    }
}

/* The same for `count` vectors b, of at most BLOCK, into as many columns. Four share each load. */
static void tile_times_each(idx rows, const double *z, const double *const *b, idx count,
                            idx length, double *out)
{
    for (idx v = 0; count < BLOCK && v < count; v++)
        tile_times(rows, z, b[v], length, out + v * PITCH);
    for (idx i = 0; count == BLOCK && i < rows; i += 2 * LANES) {
        vec sums[BLOCK][2];
        for (int v = 0; v < BLOCK; v++)
            sums[v][0] = sums[v][1] = splat(0);
        for (idx j = 0; j < length; j++) {
            const vec x = load_once(z + j * PITCH + i), y = load_once(z + j * PITCH + i + LANES);
            for (int v = 0; v < BLOCK; v++) {
                sums[v][0] = mul_add(splat(b[v][j]), x, sums[v][0]);
                sums[v][1] = mul_add(splat(b[v][j]), y, sums[v][1]);
            }
        }
        for (int v = 0; v < BLOCK; v++) {
            store(out + v * PITCH + i, sums[v][0]);
            store(out + v * PITCH + i + LANES, sums[v][1]);
        }
    }
}

/* The dot product of two columns of a tile. */
INLINE double tile_dot(idx rows, const double *a, const double *b)
{
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (idx i = 0; i < rows; i += GROUP)
        for (int k = 0; k < 4; k++)
            sums[k] = mul_add(load(a + i + k * LANES), load(b + i + k * LANES), sums[k]);
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* out = a * b, for each row. */
INLINE void tile_multiply(idx rows, const double *a, const double *b, double *out)
{
    for (idx i = 0; i < rows; i += LANES)
        store(out + i, load(a + i) * load(b + i));
}

/* Add x to sums[i], keeping the error of the addition in sums[size + i]. */
INLINE void add_to_sums(double *sums, idx size, idx i, double x)
{
    double sum = sums[i] + x, part = sum - sums[i];
    sums[size + i] += (sums[i] - (sum - part)) + (x - part);
    sums[i] = sum;
}

/* The sums with their errors added in. */
INLINE void write_sums(const double *sums, idx size, double *out)
{
    for (idx i = 0; out && i < size; i++)
        out[i] = sums[i] + sums[size + i];
}
