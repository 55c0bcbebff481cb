/* The twins of numerics/core/dummies.py. */

/* `out` has `count` columns of n rows. */
static void dummy_columns(const double *codes, idx n, const double *wanted, idx count, idx start,
                          idx stop, double *out)
{
    for (idx k = 0; k < count; k++)
        for (idx i = start; i < stop; i++)
            out[k * n + i] = codes[i] == wanted[k] ? 1 : 0;
}

static void nan_where(const double *codes, const double *wanted, idx count, idx start, idx stop,
                      double *out)
{
    for (idx i = start; i < stop; i++)
        out[i] = 0;
    for (idx k = 0; k < count; k++)
        for (idx i = start; i < stop; i++)
            out[i] = codes[i] == wanted[k] ? NAN : out[i];
}
