/* Twins of the loops in one_row.py, of numerics/design/ and numerics/streaming/.
 * A row holds m features, and then any targets. */

static pf_table as_table(const double *row, idx width)
{
    return (pf_table){row, 1, width, sizeof(double), sizeof(double), 0, NULL};
}

static int design_row(const pf_basis *basis, const double *row, idx m, idx targets, double *z)
{
    const pf_table X = as_table(row, m), Y = as_table(row + m, targets);
    const pf_data data = {&X, &Y, NULL, 1, NULL};
    return design(&data, basis, 0, 0, 1, z);
}

static int predict_row(const pf_basis *basis, const pf_table *B, const double *row, idx m,
                       double *out)
{
    const pf_table X = as_table(row, m), Y = as_table(row, 0);
    const pf_data data = {&X, &Y, NULL, 1, NULL};
    return design_times(&data, basis, B, 0, 1, out);
}

/* reference.rotations.rotate_in, for p rows of q entries. */
static void rotate_in(double *restrict R, double *restrict z, idx p, idx q)
{
    for (idx j = 0; j < p; j++) {
        double *r = R + j * q;
        if (r[j] == 0 || z[j] == 0)
            continue;
        const double length = sqrt(r[j] * r[j] + z[j] * z[j]);
        const double cosine = r[j] / length, sine = z[j] / length;
        for (idx k = j; k < q; k++) {
            const double before = r[k];
            r[k] = cosine * before + sine * z[k];
            z[k] = cosine * z[k] - sine * before;
        }
    }
}

/* reference.rotations.back_substitute */
static void back_substitute(const pf_table *R, idx p, idx target, double *b)
{
    for (idx j = p - 1; j >= 0; j--) {
        const double *r = packed(R, j);
        b[j] = r[j] == 0 ? 0 : (r[p + target] - dot(r + j + 1, b + j + 1, p - 1 - j)) / r[j];
    }
}

/* streaming.joined, with one row. */
static void join_ranges(const pf_table *ranges, const double *row, double share, double *out)
{
    const double *low = packed(ranges, 0), *middle = packed(ranges, 1), *high = packed(ranges, 2);
    for (idx k = 0, n = ranges->rows; k < n; k++) {
        out[k] = row[k] < low[k] ? row[k] : low[k];
        out[n + k] = middle[k] == row[k] ? row[k] : middle[k] * (1 - share) + row[k] * share;
        out[2 * n + k] = row[k] > high[k] ? row[k] : high[k];
    }
}

static int add_row(const pf_basis *basis, const pf_table *u, const double *limits,
                   const pf_table *R, const pf_table *ranges, const double *row, double weight,
                   double share, double *new_R, double *new_ranges)
{
    const idx p = u->rows, targets = u->width, q = p + targets;
    double *z = new_R + p * q; /* until the squares take its place */
    if (design_row(basis, row, ranges->rows - targets, targets, z))
        return 1;
    for (idx t = 0; t < targets; t++)
        z[p + t] -= dot(packed(u, t), z, p);
    for (idx k = 0; k < q; k++) {
        z[k] *= sqrt(weight);
        if (!(fabs(z[k]) <= limits[k]))
            return -1;
    }
    for (idx j = 0; j < p; j++)
        memcpy(new_R + j * q, packed(R, j), (size_t)q * sizeof(double));
    rotate_in(new_R, z, p, q);
    for (idx k = 0; k < q; k++)
        z[k] = packed(R, p)[k] + (k < p ? 0 : z[k] * z[k]);
    join_ranges(ranges, row, share, new_ranges);
    return 0;
}

static int corrected_prediction(const pf_basis *basis, const pf_table *u, const pf_table *R,
                                const double *row, idx m, double *out)
{
    const idx p = u->rows;
    double *z = malloc(2 * (size_t)p * sizeof(double));
    const int failed = !z || design_row(basis, row, m, 0, z);
    for (idx t = 0; t < u->width && !failed; t++) {
        double *step = z + p;
        back_substitute(R, p, t, step);
        const double value = dot(packed(u, t), z, p) + dot(step, z, p);
        out[t] = basis->shift[m + t] + value / basis->scale[m + t];
    }
    free(z);
    return failed;
}
