/* Twins of the loops in numerics/core/algebra.py. All tables are packed, and `out` comes zeroed. */

static void weighted_sum(const double *shares, const pf_table *vectors, double *out)
{
    for (idx k = 0; k < vectors->width; k++)
        if (shares[k] != 0)
            add_multiple(out, shares[k], packed(vectors, k), vectors->rows);
}

/* Without `other`, of each vector with itself: that is the twin of squared_lengths. */
static void dots(const pf_table *vectors, const double *other, double *out)
{
    for (idx k = 0; k < vectors->width; k++)
        out[k] = dot(packed(vectors, k), other ? other : packed(vectors, k), vectors->rows);
}

static void matrix_sum(const pf_table *A, double factor, const pf_table *B, double *out)
{
    for (idx k = 0; k < A->width; k++, out += A->rows) {
        memcpy(out, packed(A, k), (size_t)A->rows * sizeof(double));
        if (k < B->width)
            add_multiple(out, factor, packed(B, k), A->rows);
    }
}

static void scaled_rows(const pf_table *A, const double *factors, idx start, idx stop, double *out)
{
    for (idx k = 0; k < A->width; k++)
        for (idx i = start; i < stop; i++)
            out[k * A->rows + i] = packed(A, k)[i] * factors[i];
}

static void scaled_columns(const pf_table *A, const double *factors, double *out)
{
    for (idx k = 0; k < A->width; k++)
        add_multiple(out + k * A->rows, factors[k], packed(A, k), A->rows);
}
