/* Twins of the kernels that evaluate the design. Columns of `out` are data->n long. */

/* design.design_columns */
static int design_columns(const pf_data *data, const pf_basis *basis, idx start, idx stop,
                          double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, 0))
        return 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx j = 0; j < t.q; j++)
            memcpy(out + j * data->n + start, t.z + j * PITCH, (size_t)t.count * sizeof(double));
    }
    free(t.block);
    return 0;
}

/* design.combine */
static int combine(const pf_data *data, const pf_basis *basis, const pf_table *B, idx start,
                   idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, PITCH))
        return 1;
    for (; start < stop; start += t.count) {
        fill_tile(&t, start, least(stop, start + TILE / 4)); /* which stays in the first cache */
        for (idx k = 0; k < B->width; k++) {
            tile_times(&t, t.z, packed(B, k), least(B->rows, t.q), t.spare);
            memcpy(out + k * data->n + start, t.spare, (size_t)t.count * sizeof(double));
        }
    }
    free(t.block);
    return 0;
}

/* design.exact_combine */
static int exact_combine(const pf_data *data, const pf_basis *basis, const pf_table *B,
                         const pf_table *rest, idx start, idx stop, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 1, 0))
        return 1;
    const idx length = least(least(B->rows, rest->rows), t.q);
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        for (idx k = 0; k < least(B->width, rest->width); k++)
            for (idx i = 0; i < t.count; i += LANES) {
                vec high = splat(0), low = splat(0);
                for (idx j = 0; j < length; j++) {
                    pair b = {splat(packed(B, k)[j]), splat(packed(rest, k)[j])};
                    pair z = {load(t.z + j * PITCH + i), load(t.low + j * PITCH + i)};
                    pair product = pair_product(b, z), sum = two_sum(high, product.high);
                    high = sum.high;
                    low += sum.low + product.low;
                }
                store_some(out + k * data->n + start + i, t.count - i, high + low);
            }
    }
    free(t.block);
    return 0;
}

/* design.weighted_sum; `out` comes zeroed. */
static void weighted_sum(const double *shares, idx count, const pf_table *vectors, double *out)
{
    for (idx k = 0; k < least(count, vectors->width); k++)
        if (shares[k] != 0)
            add_multiple(out, shares[k], packed(vectors, k), vectors->rows);
}

/* tuning.leave_one_out */
static int leave_one_out(const pf_data *data, const pf_basis *basis, const pf_table *root,
                         const pf_table *solutions, double floor, idx start, idx stop,
                         double *sums, double *out)
{
    tile t;
    if (open_tile(&t, data, basis, 0, 2 * PITCH))
        return 1;
    double *u = t.spare, *squares = u + PITCH;
    const idx targets = t.q - t.p, size = 2 * targets + 1;
    for (; start < stop; start += TILE) {
        fill_tile(&t, start, stop);
        memset(squares, 0, PITCH * sizeof(double));
        for (idx k = 0; k < root->width; k++) {
            idx length = t.p;
            while (length > 0 && packed(root, k)[length - 1] == 0) /* the root is triangular */
                length--;
            tile_times(&t, t.z, packed(root, k), length, u);
            for (idx i = 0; i < t.rows; i += LANES)
                store(squares + i, mul_add(load(u + i), load(u + i), load(squares + i)));
        }
        for (idx k = 0; k < targets; k++) {
            vec inflated = splat(0), plain = splat(0), count = splat(0);
            tile_times(&t, t.z, packed(solutions, k), t.p, u);
            for (idx i = 0; i < t.rows; i += LANES) {
                vec w = load(t.w + i), r = load(t.z + (t.p + k) * PITCH + i) - load(u + i);
                vec left = 1 - w * load(squares + i);
                inflated += if_less(left, splat(floor), splat(0), w * r * r / (left * left));
                count += if_less(left, splat(floor), splat(1), splat(0));
                plain += w * r * r;
            }
            add_to_sums(sums, size, k, total(inflated));
            add_to_sums(sums, size, targets + k, total(plain));
            sums[size - 1] += k == 0 ? total(count) : 0;
        }
    }
    for (idx k = 0; out && k < size; k++)
        out[k] = sums[k] + sums[size + k];
    free(t.block);
    return 0;
}
