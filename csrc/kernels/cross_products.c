/* The twin of design.cross_products.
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

INLINE run_set nonzero_in_any(const run_set *nonzero, int count)
{
    run_set any = 0;
    for (int u = 0; u < count; u++)
        any |= nonzero[u];
    return any;
}

/* Add the products of BLOCK columns from a on with `width` columns of the tile from k on. Outside
 * the runs `wanted`, the former are 0. */
INLINE void multiply_block(const tile *t, const double *a, run_set wanted, idx k, int width,
                           int diagonal, double *block, idx size)
{
    const double *b = t->z + k * PITCH;
    if (!(wanted &= nonzero_in_any(t->nonzero + k, width)))
        return;
    vec sums[WIDTH * BLOCK];
    for (int u = 0; u < width * BLOCK; u++)
        sums[u] = splat(0);
    FOR_VECTORS_IN(wanted, i) {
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

/* Add the products of the terms with the first q columns, weighted if there is a `w`. Needs BLOCK
 * columns `wz`, and `find_zeros`. */
static void add_products(const tile *t, idx q, const double *w, double *wz, double *blocks,
                         idx size)
{
    const idx rows = t->rows;
    for (idx first = 0; first < q; first += PANEL) {
        const idx last = round_up(least(first + PANEL, q), NARROW);
        for (idx j = 0; j < least(last, t->p); j += BLOCK) {
            const double *a = w ? wz : t->z + j * PITCH;
            const run_set wanted = nonzero_in_any(t->nonzero + j, BLOCK);
            for (idx i = 0; w && i < rows; i += LANES) {
                const vec weight = load(w + i);
                for (int u = 0; u < BLOCK; u++)
                    store(wz + u * PITCH + i, weight * load(t->z + (j + u) * PITCH + i));
            }
            /* Each call has constant arguments, for which the compiler unrolls it. */
            for (idx k = j > first ? j : first; k < last; k += WIDTH) {
                double *block = blocks + position(q, j, k);
                if (last - k == NARROW)
                    multiply_block(t, a, wanted, k, NARROW, 0, block, size);
                else if (last - k == 2)
                    multiply_block(t, a, wanted, k, 2, 0, block, size);
                else if (k == j)
                    multiply_block(t, a, wanted, k, WIDTH, 1, block, size);
                else
                    multiply_block(t, a, wanted, k, WIDTH, 0, block, size);
            }
        }
    }
}

/* Write the blocks as q columns of p numbers, `pitch` apart. The first p columns are symmetric. */
static void write_blocks(const double *blocks, idx size, idx p, idx q, double *out, idx pitch)
{
    for (idx corner = 0; corner < p; corner += BLOCK) {
        const double *column = blocks + position(q, corner, corner);
        for (idx k = corner; k < q; k++, column += BLOCK)
            for (idx j = corner; j < least(least(k + 1, p), corner + BLOCK); j++) {
                out[k * pitch + j] = column[j - corner] + column[size + j - corner];
                if (k < p)
                    out[j * pitch + k] = out[k * pitch + j];
            }
    }
}

/* The `size` of the sums for p terms and q columns: the strips of the terms, and a square for each
 * target. The products of one target with another are not needed. */
static idx products_size(idx p, idx q)
{
    return blocks_size(q) - blocks_size(q - least(round_up(p, BLOCK), q)) + (q - p);
}

/* `out` is the matrix, and then the q squares. */
static int cross_products(const pf_data *data, const pf_basis *basis, idx start, idx stop,
                          double *sums, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, BLOCK * PITCH))
        return 1;
    const idx p = t.p, q = t.q, size = products_size(p, q);
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        find_zeros(&t);
        add_products(&t, q, data->w ? t.w : NULL, t.spare, sums, size);
        for (idx k = p; k < q; k++) {
            const double *y = t.z + k * PITCH;
            if (data->w)
                tile_multiply(t.rows, t.w, y, t.spare);
            add_to_sums(sums, size, size - q + k, tile_dot(t.rows, data->w ? t.spare : y, y));
        }
    }
    if (out) {
        write_blocks(sums, size, p, q, out, p);
        for (idx k = 0; k < q; k++)
            out[q * p + k] = k < p ? out[k * p + k] : sums[size - q + k] + sums[2 * size - q + k];
    }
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
