/* The loops behind ridge's alpha="auto": twins of those in numerics/penalised/leave_one_out.py,
 * which has the formulas, and in numerics/core/singular_values.py. */

/* X holds the m left singular vectors, and Y the residuals of least squares. The rows are taken a
 * tile at a time, and the alphas BLOCK at a time. `out` gets each alpha's sum of w e, and then each
 * one's sum of w e^2, where e is a row's squared leave-one-out error. */
static int leave_one_out(const pf_data *data, const double *one_minus_leverage,
                         const pf_table *shares, const pf_table *projections, idx start, idx stop,
                         double *sums, double *out)
{
    void *block;
    const idx m = data->X->width, targets = data->Y->width, count = shares->width;
    double *u = scratch(&block, (2 * m + targets + 3 * BLOCK) * PITCH + BLOCK * m);
    if (!u)
        return 1;
    double *squares = u + m * PITCH, *residuals = squares + m * PITCH;
    double *divisors = residuals + targets * PITCH, *changes = divisors + BLOCK * PITCH;
    double *errors = changes + BLOCK * PITCH, *taken_off = errors + BLOCK * PITCH;
    for (; start < stop; start += SHORT_TILE) {
        const idx n = least(SHORT_TILE, stop - start), rows = round_up(n, GROUP);
        read_rows(data->X, start, n, NULL, NULL, u);
        read_rows(data->Y, start, n, NULL, NULL, residuals);
        for (idx j = 0; j < m; j++)
            tile_multiply(rows, u + j * PITCH, u + j * PITCH, squares + j * PITCH);
        for (idx k = 0; k < count; k += BLOCK) {
            const idx some = least(BLOCK, count - k);
            const double *f[BLOCK], *b[BLOCK];
            for (idx v = 0; v < some; v++) {
                f[v] = packed(shares, k + v), b[v] = taken_off + v * m;
                memset(errors + v * PITCH, 0, (size_t)rows * sizeof(double));
            }
            tile_times_each(rows, squares, f, some, m, divisors);
            for (idx t = 0; t < targets; t++) {
                for (idx v = 0; v < some; v++)
                    for (idx j = 0; j < m; j++)
                        taken_off[v * m + j] = f[v][j] * packed(projections, t)[j];
                tile_times_each(rows, u, b, some, m, changes);
                for (idx v = 0; v < some; v++)
                    for (idx i = 0; i < rows; i += LANES) {
                        const idx at = v * PITCH + i;
                        const vec r = load(residuals + t * PITCH + i) + load(changes + at);
                        store(errors + at, mul_add(r, r, load(errors + at)));
                    }
            }
            for (idx v = 0; v < some; v++) {
                vec sum = splat(0), square = splat(0);
                for (idx i = 0; i < n; i += LANES) {
                    const vec w = data->w ? load_some(data->w + start + i, n - i, 0) : splat(1);
                    const vec complement = load_some(one_minus_leverage + start + i, n - i, 1);
                    const vec divisor = mul_add(w, load(divisors + v * PITCH + i), complement);
                    const vec e = load(errors + v * PITCH + i) / (divisor * divisor);
                    sum = mul_add(w, e, sum), square = mul_add(w * e, e, square);
                }
                add_to_sums(sums, 2 * count, k + v, total(sum));
                add_to_sums(sums, 2 * count, count + k + v, total(square));
            }
        }
    }
    write_sums(sums, 2 * count, out);
    free(block);
    return 0;
}

/* 1 - h for each row. The tables are packed, and `out` comes zeroed. */
static void complement_of_leverage(const pf_data *data, double constant, idx start, idx stop,
                                   double *out)
{
    for (; start < stop; start += TILE) {
        const idx end = least(start + TILE, stop);
        for (idx j = 0; j < data->X->width; j++)
            for (idx i = start; i < end; i++)
                out[i] += packed(data->X, j)[i] * packed(data->X, j)[i];
        for (idx i = start; i < end; i++)
            out[i] = 1 - (data->w ? data->w[i] : 1) * (constant + out[i]);
    }
}

#define PAIRS 4 /* are rotated together, since each must wait for two roots and three divisions */

/* Rotate the pairs (j, k), (j + 1, k - 1), ..., `count` of them. Returns whether any needed it. */
INLINE int rotate_pairs(double *B, idx m, idx pitch, const int64_t *order, idx j, idx k, idx count,
                        double orthogonal, double *squares)
{
    double across[PAIRS] = {0}, a[PAIRS] = {0}, b[PAIRS] = {0}, tangents[PAIRS], cosines[PAIRS];
    int needed[PAIRS] = {0}, any = 0;
    for (idx u = 0; u < count; u++) {
        across[u] = dot(B + order[j + u] * pitch, B + order[k - u] * pitch, m);
        a[u] = squares[j + u], b[u] = squares[k - u];
        any |= needed[u] = fabs(across[u]) > orthogonal * sqrt(a[u]) * sqrt(b[u]);
    }
    if (!any)
        return 0;
    for (int u = 0; u < PAIRS; u++) {
        const double cotangent = needed[u] ? (b[u] - a[u]) / (2 * across[u]) : 1;
        const double size = fabs(cotangent), root = size < 0x1p500 ? sqrt(1 + size * size) : size;
        tangents[u] = copysign(1, cotangent) / (size + root);
        cosines[u] = 1 / sqrt(1 + tangents[u] * tangents[u]);
    }
    for (idx u = 0; u < count; u++) {
        if (!needed[u])
            continue;
        double *x = B + order[j + u] * pitch, *y = B + order[k - u] * pitch;
        const double change = tangents[u] * across[u];
        rotate_pair(x, y, cosines[u], -cosines[u] * tangents[u], pitch);
        /* A squared length follows from the rotation, unless most of it cancels. */
        squares[j + u] = a[u] - change > a[u] / 2 ? a[u] - change : dot(x, x, m);
        squares[k - u] = b[u] + change > b[u] / 2 ? b[u] + change : dot(y, y, m);
    }
    return 1;
}

/* A part of a sweep in this `order`: the pairs whose first place is in [start, stop). Each of the
 * `count` vectors of B is `pitch` long, and has m entries before those of V. Returns whether it
 * rotated any. Each vector meets the others in the same order as in Python. */
static int jacobi(double *B, idx m, idx pitch, const int64_t *order, idx count, double orthogonal,
                  idx start, idx stop, double *squares)
{
    int rotated = 0;
    for (idx k = start; k < count; k++)
        squares[k] = dot(B + order[k] * pitch, B + order[k] * pitch, m);
    for (idx first = start; first < stop; first += PAIRS) {
        const idx last = least(first + PAIRS, stop);
        for (idx sum = 2 * first + 1; sum < last + count - 1; sum++) {
            const idx j = sum - first < count ? first : sum - (count - 1);
            const idx pairs = least(last, (sum + 1) / 2) - j;
            rotated |= rotate_pairs(B, m, pitch, order, j, sum - j, pairs, orthogonal, squares);
        }
    }
    return rotated;
}
