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

typedef struct {
    const pf_data *data;
    const pf_basis *basis;
    idx p, q;         /* the columns without the targets, and with them */
    idx count, rows;  /* the rows of data, and with the padding */
    double *z, *low;  /* column j is at z + j * PITCH; `low` is its error, in an exact tile */
    double *w;        /* the weights, 0 in the padding */
    double *factors;  /* the columns of X, scaled and not shifted */
    double *spare;    /* the caller's */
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

/* x * scale - shift * scale. Without `scale` it is x, and without `shift` that is 0. */
INLINE vec moved(vec x, const double *shift, const double *scale, idx j)
{
    if (!scale)
        return x;
    return mul_add(x, splat(scale[j]), splat(shift ? -shift[j] * scale[j] : 0));
}

/* LANES rows of the columns from j on. A small `most` spares the shuffles for the others. */
INLINE void read_square(const char *from, idx step, int single, int most, idx j, idx width,
                        const double *shift, const double *scale, double *out)
{
    vec square[LANES];
    for (int k = 0; k < LANES; k++)
        square[k] = load_either(from + k * step, single);
    transpose_block(square);
    for (int k = 0; k < most; k++)
        if (j + k < width)
            store(out + (j + k) * PITCH, moved(square[k], shift, scale, j + k));
}

/* Read a table stored by rows, a square at a time. Returns the number of rows done. */
INLINE idx read_squares(const pf_table *table, int single, idx start, idx count,
                        const double *shift, const double *scale, double *out)
{
    /* A square may reach past the end of its rows, though never past the table's last row. */
    const idx size = single ? 4 : 8, step = table->row_step, width = table->width;
    idx safe = table->rows - start - (LANES * size + step - 1) / step;
    idx done = safe > 0 ? least(count, safe) / LANES * LANES : 0;
    for (idx i = 0; i < done; i += LANES) {
        const char *corner = column_start(table, 0) + (start + i) * step;
        /* Reading by squares hides from the processor that short rows come in order. */
        for (idx k = 0; step == width * size && step <= 1024 && k < LANES * step; k += 64)
            PREFETCH((uintptr_t)corner + (uintptr_t)k + 8192);
        for (idx j = 0; j < width; j += LANES) {
            const char *from = corner + j * size;
            if (width - j > LANES / 2)
                read_square(from, step, single, LANES, j, width, shift, scale, out + i);
            else if (width - j > LANES / 4)
                read_square(from, step, single, LANES / 2, j, width, shift, scale, out + i);
            else
                read_square(from, step, single, LANES / 4, j, width, shift, scale, out + i);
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
static int open_tile(tile *t, const pf_data *data, const pf_basis *basis, int exact, idx spare)
{
    t->data = data;
    t->basis = basis;
    t->p = 1 + basis->terms->count;
    t->q = t->p + data->Y->width;
    t->count = -1;
    idx columns = round_up(t->q, BLOCK), factors = basis->terms->plain ? 0 : data->X->width;
    t->z = scratch(&t->block, ((1 + exact) * columns + 1 + factors) * PITCH + spare);
    if (!t->z)
        return 1;
    t->low = exact ? t->z + columns * PITCH : NULL;
    t->w = t->z + (1 + exact) * columns * PITCH;
    t->factors = t->w + PITCH;
    t->spare = t->factors + factors * PITCH;
    memset(t->z + t->q * PITCH, 0, (size_t)(columns - t->q) * PITCH * sizeof(double));
    if (exact)
        memset(t->low, 0, (size_t)columns * PITCH * sizeof(double));
    return 0;
}

/* Column k as the product of its factors: design.assemble. */
static void multiply_factors(tile *t, idx k)
{
    const pf_terms *terms = t->basis->terms;
    double *z = t->z + k * PITCH;
    for (int f = 0; f < terms->starts[k] - terms->starts[k - 1]; f++) {
        const int c = terms->factors[terms->starts[k - 1] + f];
        const double *x = t->factors + c * PITCH, *so_far = f ? z : t->z;
        double shift = f < terms->unshifted[k - 1] ? 0 : t->basis->shift[c];
        vec minus = splat(-shift * t->basis->scale[c]);
        for (idx i = 0; i < t->rows; i += LANES) {
            if (!t->low) {
                store(z + i, load(so_far + i) * (load(x + i) + minus));
                continue;
            }
            double *low = t->low + k * PITCH + i;
            pair product = {load(so_far + i), f ? load(low) : splat(0)};
            product = pair_product(product, two_sum(load(x + i), minus));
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
        for (idx i = 0; i < t->rows; i += LANES) {
            pair exact = two_sum(load(z + i), load(t->z + i) * (-shift[j] * scale[j]));
            store(z + i, exact.high);
            store(low + i, exact.low);
        }
    }
}

/* Fill the tile from row `start`, and no further than `stop`. */
static void fill_tile(tile *t, idx start, idx stop)
{
    const pf_data *data = t->data;
    const idx count = least(TILE, stop - start);
    t->rows = round_up(count, GROUP);
    for (idx i = 0; count != t->count && i < t->rows; i += LANES) {
        store(t->z + i, first_lanes(count - i));
        store(t->w + i, first_lanes(count - i));
    }
    t->count = count;
    if (data->w)
        memcpy(t->w, data->w + start, (size_t)count * sizeof(double));
    if (t->basis->terms->plain) {
        read_shifted(t, data->X, start, 0, 1);
    } else {
        read_rows(data->X, start, count, NULL, t->basis->scale, t->factors);
        for (idx k = 1; k < t->p; k++)
            multiply_factors(t, k);
    }
    read_shifted(t, data->Y, start, data->X->width, t->p);
}

/* out = z * b, for `length` columns from z on. */
static void tile_times(const tile *t, const double *z, const double *b, idx length, double *out)
{
    for (idx i = 0; i < t->rows; i += GROUP) {
        vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
        for (idx j = 0; j < length; j++)
            for (int k = 0; k < 4; k++)
                sums[k] = mul_add(splat(b[j]), load(z + j * PITCH + i + k * LANES), sums[k]);
        for (int k = 0; k < 4; k++)
            store(out + i + k * LANES, sums[k]);
    }
}

/* Add x to sums[i], keeping the error of the addition in sums[size + i]. */
INLINE void add_to_sums(double *sums, idx size, idx i, double x)
{
    double sum = sums[i] + x, part = sum - sums[i];
    sums[size + i] += (sums[i] - (sum - part)) + (x - part);
    sums[i] = sum;
}
