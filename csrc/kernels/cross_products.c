/* Twins of design.cross_products and design.exact_cross_products.
 *
 * The lower triangle is cut into blocks of BLOCK x BLOCK sums, which stay in registers down a
 * tile. Tiles are added with their rounding errors kept, so the error does not grow with n.
 */
#define SQUARE (BLOCK * BLOCK)
#define AT_ONCE (LANES == 8 || LANES == 2 ? 4 : 2) /* the rows of a block that fit the registers */

/* How many sums the blocks of q columns hold. Their errors lie `size` further on. */
INLINE idx blocks_size(idx q)
{
    idx side = round_up(q, BLOCK) / BLOCK;
    return side * (side + 1) / 2 * SQUARE;
}

INLINE void add_block(double *block, idx size, vec *high, vec *low)
{
    for (int k = 0; k < SQUARE; k += LANES) {
        pair sum = {load(block + k), load(block + size + k)};
        if (low) {
            sum = pair_sum(sum, (pair){lane_sums(high + k), lane_sums(low + k)});
        } else {
            pair added = two_sum(sum.high, lane_sums(high + k));
            sum = (pair){added.high, added.low + sum.low};
        }
        store(block + k, sum.high);
        store(block + size + k, sum.low);
    }
}

/* One block: the products of BLOCK columns from a on with as many from b on. */
INLINE void multiply_block(idx rows, const double *a, const double *b, int diagonal, double *block,
                           idx size)
{
    vec sums[SQUARE];
    for (int u = 0; u < SQUARE; u++)
        sums[u] = splat(0);
    for (int first = 0; first < BLOCK; first += AT_ONCE)
        for (idx i = 0; i < rows; i += LANES)
            for (int u = first; u < first + AT_ONCE; u++)
                for (int v = 0; v < BLOCK; v++)
                    if (!diagonal || v <= u)
                        sums[u * BLOCK + v] = mul_add(load(a + u * PITCH + i),
                                                      load(b + v * PITCH + i), sums[u * BLOCK + v]);
    add_block(block, size, sums, NULL);
}

#define PANEL 128 /* columns of a tile that stay in the second cache while the others pass by */

/* Add the products of the first q columns, weighted if there is a `w`. Needs BLOCK columns `wz`. */
static void add_products(const tile *t, idx q, const double *w, double *wz, double *blocks,
                         idx size)
{
    const idx rows = t->rows;
    for (idx first = 0; first < q; first += PANEL)
        for (idx j = first; j < q; j += BLOCK) {
            const double *a = w ? wz : t->z + j * PITCH;
            double *block = blocks + blocks_size(j) + first / BLOCK * SQUARE;
            for (idx i = 0; w && i < rows; i += LANES)
                for (int u = 0; u < BLOCK; u++)
                    store(wz + u * PITCH + i, load(w + i) * load(t->z + (j + u) * PITCH + i));
            for (idx k = first; k < least(j, first + PANEL); k += BLOCK, block += SQUARE)
                multiply_block(rows, a, t->z + k * PITCH, 0, block, size);
            if (j < first + PANEL)
                multiply_block(rows, a, t->z + j * PITCH, 1, block, size);
        }
}

/* Write the blocks as a symmetric q x q matrix with rows `pitch` apart; and what rounding took
 * from it, if there is a `rest`. Strips of columns keep the mirrored writes in the cache. */
static void write_blocks(const double *blocks, idx size, idx q, double *out, double *rest,
                         idx pitch)
{
    for (idx first = 0; first < q; first += 64)
        for (idx j = first; j < q; j++) {
            const double *row = blocks + blocks_size(j / BLOCK * BLOCK) + j % BLOCK * BLOCK;
            for (idx k = first; k < least(j + 1, first + 64); k++) {
                const double *sum = row + k / BLOCK * SQUARE + k % BLOCK;
                const double whole = sum[0] + sum[size];
                out[j * pitch + k] = out[k * pitch + j] = whole;
                if (rest)
                    rest[j * pitch + k] = rest[k * pitch + j] = sum[size] - (whole - sum[0]);
            }
        }
}

static int cross_products(const pf_data *data, const pf_basis *basis, idx start, idx stop,
                          double *sums, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, BLOCK * PITCH))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        add_products(&t, t.q, data->w ? t.w : NULL, t.spare, sums, blocks_size(t.q));
    }
    if (out)
        write_blocks(sums, blocks_size(t.q), t.q, out, NULL, t.q);
    free(t.block);
    return 0;
}

/* Join the results of two pieces of work. */
static void add_sums(double *sums, const double *more, idx size)
{
    for (idx i = 0; i < size; i += LANES) {
        const idx left = size - i;
        pair a = {load_some(sums + i, left, 0), load_some(sums + size + i, left, 0)};
        a = pair_sum(a, (pair){load_some(more + i, left, 0), load_some(more + size + i, left, 0)});
        store_some(sums + i, left, a.high);
        store_some(sums + size + i, left, a.low);
    }
}
