/* Twins of numerics/smoothing/ties.py. */

INLINE int same_row(const pf_table *X, idx a, idx b)
{
    for (idx j = 0; j < X->width; j++)
        if (packed(X, j)[a] != packed(X, j)[b])
            return 0;
    return 1;
}

static int is_sorted(const pf_table *X)
{
    for (idx i = 1; i < X->rows; i++)
        for (idx j = 0; j < X->width && !(packed(X, j)[i - 1] < packed(X, j)[i]); j++)
            if (packed(X, j)[i - 1] != packed(X, j)[i])
                return 0;
    return 1;
}

/* Returns the number of runs. */
static idx number_rows(const pf_table *X, const int64_t *order, int64_t *firsts, int64_t *places)
{
    idx runs = 0;
    for (idx k = 0; k < X->rows; k++) {
        const idx i = order ? order[k] : k;
        if (!runs || !same_row(X, i, firsts[runs - 1]))
            firsts[runs++] = i;
        places[i] = runs - 1;
    }
    return runs;
}

/* Returns the number of runs. The columns of `out` are n apart. */
static idx pooled_columns(const pf_data *data, double *out)
{
    const idx n = data->n, m = data->X->width, targets = data->Y->width;
    const double *w = data->w;
    idx runs = 0;
    for (idx first = 0, stop; first < n; first = stop) {
        stop = first + 1;
        if (w && w[first] == 0)
            continue;
        double weight = w ? w[first] : 1, size = 1;
        for (; stop < n && ((w && w[stop] == 0) || same_row(data->X, first, stop)); stop++)
            weight += w ? w[stop] : 1, size += !w || w[stop] != 0;
        for (idx j = 0; j < m; j++)
            out[j * n + runs] = packed(data->X, j)[first];
        for (idx t = 0; t < targets; t++) {
            const double *y = packed(data->Y, t);
            double sum = 0;
            for (idx i = first + 1; i < stop; i++)
                sum += (w ? w[i] : 1) * (y[i] - y[first]);
            out[(m + t) * n + runs] = size > 1 ? y[first] + sum / weight : y[first];
        }
        out[(m + targets) * n + runs] = weight;
        out[(m + targets + 1) * n + runs++] = size;
    }
    return runs;
}
