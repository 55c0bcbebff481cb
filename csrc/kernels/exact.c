/* The exact sums start afresh after this many rows: their error grows with the rows in a lane. */
#define STRETCH (16 * LANES)

/* A power of two above the length of every lane of a column. */
INLINE double length_bound(const double *z, idx rows)
{
    vec squares = splat(0);
    for (idx i = 0; i < rows; i += LANES)
        squares = mul_add(load(z + i), load(z + i), squares);
    double bound = 2 * sqrt(greatest(squares));
    uint64_t pattern;
    memcpy(&pattern, &bound, sizeof bound);
    pattern &= (uint64_t)0x7ff << 52; /* keep the exponent alone */
    memcpy(&bound, &pattern, sizeof bound);
    return bound;
}

/* One row of a block, to about 1e-31 of the lengths of its columns.
 *
 * Each sum starts at six times a power of two that bounds it (Cauchy-Schwarz), so it stays within
 * one binade. Then the change that adding a product makes is exact, and so is the sum over the
 * lanes; and a second fma gives what the first one rounded away.
 */
INLINE void exact_row(idx rows, const double *a, const double *a_low, double a_bound,
                      const double *b, const double *b_low, const double *b_bounds, vec *high,
                      vec *low)
{
    for (int v = 0; v < BLOCK; v++) {
        high[v] = splat(6 * a_bound * b_bounds[v]);
        low[v] = splat(0);
    }
    for (idx i = 0; i < rows; i += LANES)
        for (int v = 0; v < BLOCK; v++) {
            vec x = load(a + i), y = load(b + v * PITCH + i), sum = fused(x, y, high[v]);
            vec lost = fused(x, y, high[v] - sum);
            low[v] += mul_add(x, load(b_low + v * PITCH + i), mul_add(load(a_low + i), y, lost));
            high[v] = sum;
        }
    for (int v = 0; v < BLOCK; v++)
        high[v] -= 6 * a_bound * b_bounds[v];
}

INLINE void add_block(double *block, idx size, vec *high, vec *low)
{
    for (int k = 0; k < SQUARE; k += LANES) {
        pair sum = {load(block + k), load(block + size + k)};
        sum = pair_sum(sum, (pair){lane_sums(high + k), lane_sums(low + k)});
        store(block + k, sum.high);
        store(block + size + k, sum.low);
    }
}

/* Add the products of `rows` rows of the tile, from z and z_low on. */
static void add_exact_products(const tile *t, const double *z, const double *z_low, const double *w,
                               idx rows, double *blocks)
{
    double *wz = t->spare, *wz_low = wz + BLOCK * PITCH, *bounds = wz_low + BLOCK * PITCH;
    double wz_bounds[BLOCK];
    for (idx j = 0; j < round_up(t->q, BLOCK); j++)
        bounds[j] = length_bound(z + j * PITCH, rows);
    for (idx j = 0; j < t->q; j += BLOCK) {
        const double *a = z + j * PITCH, *a_low = z_low + j * PITCH, *a_bounds = bounds + j;
        for (int u = 0; w && u < BLOCK; u++) {
            for (idx i = 0; i < rows; i += LANES) {
                pair x = {load(a + u * PITCH + i), load(a_low + u * PITCH + i)};
                x = pair_product(x, (pair){load(w + i), splat(0)});
                store(wz + u * PITCH + i, x.high);
                store(wz_low + u * PITCH + i, x.low);
            }
            wz_bounds[u] = length_bound(wz + u * PITCH, rows);
        }
        if (w)
            a = wz, a_low = wz_low, a_bounds = wz_bounds;
        for (idx k = 0; k <= j; k += BLOCK) {
            vec high[SQUARE], low[SQUARE];
            for (int u = 0; u < BLOCK; u++)
                exact_row(rows, a + u * PITCH, a_low + u * PITCH, a_bounds[u], z + k * PITCH,
                          z_low + k * PITCH, bounds + k, high + u * BLOCK, low + u * BLOCK);
            add_block(blocks + position(t->q, k, j), blocks_size(t->q), high, low);
        }
    }
}

/* `out` is the matrix, and then what rounding took from it. */
static int exact_cross_products(const pf_data *data, const pf_basis *basis, idx start, idx stop,
                                double *sums, double *out)
{
    tile t;
    const idx q = 1 + basis->terms->count + data->Y->width;
    if (open_tile(&t, data, basis, 1, 2 * BLOCK * PITCH + round_up(q, BLOCK)))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx i = 0; i < t.rows; i += STRETCH)
            add_exact_products(&t, t.z + i, t.low + i, data->w ? t.w + i : NULL,
                               least(STRETCH, t.rows - i), sums);
    }
    if (out)
        write_blocks(sums, blocks_size(q), q, out, out + q * q, q);
    free(t.block);
    return 0;
}
