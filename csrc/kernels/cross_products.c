/* Twins of design.cross_products and design.exact_cross_products.
 *
 * The upper triangle is cut into strips of BLOCK rows, each stored by columns from the diagonal
 * on. A block is a few columns of a strip, whose sums stay in registers down a tile. Tiles are
 * added with their rounding errors kept, so the error does not grow with n.
 */
#define SQUARE (BLOCK * BLOCK)
/* The columns of a block. AVX2 has 16 registers: 12 for the sums, and 4 for their factors. */
#define WIDTH (LANES == 8 || LANES == 2 ? 4 : 3)
#define NARROW (LANES == 8 ? 2 : 1) /* the fewest columns whose sums fill a vector */
#define PANEL 120 /* columns of a tile that stay in the second cache while the others pass by */

/* How many sums the blocks of q columns hold. Their errors lie `size` further on. */
INLINE idx blocks_size(idx q)
{
    idx side = round_up(q, BLOCK) / BLOCK;
    return side * (side + 1) / 2 * SQUARE;
}

/* Where the sum for columns j <= k lies, among those of q columns. */
INLINE idx position(idx q, idx j, idx k)
{
    const idx corner = j / BLOCK * BLOCK;
    return blocks_size(q) - blocks_size(q - corner) + (k - corner) * BLOCK + (j - corner);
}

/* Add the products of BLOCK columns from a on with `width` columns from b on. */
INLINE void multiply_block(idx rows, const double *a, const double *b, int width, int diagonal,
                           double *block, idx size)
{
    vec sums[WIDTH * BLOCK];
    for (int u = 0; u < width * BLOCK; u++)
        sums[u] = splat(0);
    for (idx i = 0; i < rows; i += LANES) {
        vec right[WIDTH];
        for (int v = 0; v < width; v++)
            right[v] = load_once(b + v * PITCH + i);
        for (int u = 0; u < BLOCK; u++) {
            const vec left = load_once(a + u * PITCH + i);
            for (int v = diagonal ? u : 0; v < width; v++)
                sums[v * BLOCK + u] = mul_add(left, right[v], sums[v * BLOCK + u]);
        }
    }
    UNROLL
    for (int u = 0; u < width * BLOCK; u += LANES) {
        const pair added = two_sum(load(block + u), lane_sums(sums + u));
        store(block + u, added.high);
        store(block + size + u, load(block + size + u) + added.low);
    }
}

/* Add the products of the first q columns, weighted if there is a `w`. Needs BLOCK columns `wz`. */
static void add_products(const tile *t, idx q, const double *w, double *wz, double *blocks,
                         idx size)
{
    const idx rows = t->rows;
    for (idx first = 0; first < q; first += PANEL) {
        const idx last = round_up(least(first + PANEL, q), NARROW);
        for (idx j = 0; j < last; j += BLOCK) {
            const double *a = w ? wz : t->z + j * PITCH;
            for (idx i = 0; w && i < rows; i += LANES) {
                const vec weight = load(w + i);
                for (int u = 0; u < BLOCK; u++)
                    store(wz + u * PITCH + i, weight * load(t->z + (j + u) * PITCH + i));
            }
            /* Each call has constant arguments, for which the compiler unrolls it. */
            for (idx k = j > first ? j : first; k < last; k += WIDTH) {
                const double *b = t->z + k * PITCH;
                double *block = blocks + position(q, j, k);
                if (last - k == NARROW)
                    multiply_block(rows, a, b, NARROW, 0, block, size);
                else if (last - k == 2)
                    multiply_block(rows, a, b, 2, 0, block, size);
                else if (k == j)
                    multiply_block(rows, a, b, WIDTH, 1, block, size);
                else
                    multiply_block(rows, a, b, WIDTH, 0, block, size);
            }
        }
    }
}

/* Write the blocks as a symmetric q x q matrix with rows `pitch` apart; and what rounding took
 * from it, if there is a `rest`. */
static void write_blocks(const double *blocks, idx size, idx q, double *out, double *rest,
                         idx pitch)
{
    for (idx corner = 0; corner < q; corner += BLOCK) {
        const double *column = blocks + position(q, corner, corner);
        for (idx k = corner; k < q; k++, column += BLOCK)
            for (idx j = corner; j < least(k + 1, corner + BLOCK); j++) {
                const double *sum = column + (j - corner);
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
