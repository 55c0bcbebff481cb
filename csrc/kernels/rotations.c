/* Twin of rotations.rotate_rows. Few rows are usually needed, so a heap stands in for the sort. */

#define SETTLED 1e60 /* as in rotations.py */
#define WIDEST_GAP 300.0
#define HEAVIEST 1e150

typedef struct {
    double log_weight;
    idx row;
} weighed;

INLINE int heavier(weighed a, weighed b)
{
    return a.log_weight > b.log_weight || (a.log_weight == b.log_weight && a.row < b.row);
}

static void sift_down(weighed *heap, idx count, idx at)
{
    const weighed moving = heap[at];
    for (idx child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heavier(heap[child + 1], heap[child]);
        if (!heavier(heap[child], moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static double log_weight(const pf_data *data, const double *tau, const double *q, idx i,
                         const double *other)
{
    double sum = 0;
    for (idx j = 0; j < data->X->width; j++) {
        const double x = packed(data->X, j)[i];
        sum += (x - other[j]) / tau[j] * ((x - q[j]) / tau[j] + (other[j] - q[j]) / tau[j]);
    }
    return (data->w ? log(data->w[i]) : 0) - sum / 2;
}

static double growth_between(const pf_data *data, weighed before, weighed now)
{
    for (idx j = 0; j < data->X->width; j++) {
        const double *x = packed(data->X, j);
        if (!(fabs(x[now.row] - x[before.row]) <= TIE * fabs(x[now.row])))
            return exp(fmin(before.log_weight - now.log_weight, WIDEST_GAP));
    }
    return data->w ? data->w[before.row] / data->w[now.row] : 1;
}

/* rotations.terms_and_errors, with the targets after the terms. */
static void terms_and_errors(const pf_data *data, int degree, idx i, idx centre, const double *unit,
                             double *z, double *e)
{
    const idx m = data->X->width;
    idx p = 1;
    z[0] = 1, e[0] = 0;
    for (idx j = 0; degree > 0 && j < m; j++, p++) {
        const double *x = packed(data->X, j);
        z[p] = (x[i] - x[centre]) / unit[j];
        e[p] = TIE * fmax(fabs(x[i]), fabs(x[centre])) / unit[j];
    }
    for (idx j = 1; degree > 1 && j <= m; j++)
        for (idx k = j; k <= m; k++, p++)
            z[p] = z[j] * z[k], e[p] = e[j] * (fabs(z[k]) + e[k]) + fabs(z[j]) * e[k];
    for (idx t = 0; t < data->Y->width; t++)
        z[p + t] = packed(data->Y, t)[i] - packed(data->Y, t)[centre];
}

/* Rotate the row z, of weight w, into a pivot of weight *d on term j. Returns the weight left. */
static double rotate(double *pivot, double *errors, double *d, idx j, double *z, double *e,
                     double w, idx p, idx q)
{
    const double part = z[j], slack = e[j], sum = *d + w * part * part;
    const double keep = *d / sum, add = w * part / sum;
    for (idx k = 0; k < p; k++) {
        const double own = e[k] + slack * fabs(pivot[k]);
        e[k] = own + fabs(part) * errors[k];
        errors[k] = keep * errors[k] + fabs(add) * own;
    }
    for (idx k = 0; k < q; k++) {
        const double old = z[k];
        z[k] -= part * pivot[k];
        pivot[k] = keep * pivot[k] + add * old;
    }
    pivot[j] = 1, z[j] = 0, *d = sum;
    return w * keep;
}

static int rotate_rows(const pf_data *data, int degree, const double *tau,
                       const double *unit, const double *query, idx start, idx stop, idx left_out,
                       idx *centre_count_columns, double *pivots, double *depth)
{
    const idx m = data->X->width, p = term_count(m, degree), q = p + data->Y->width;
    void *block;
    double *errors = scratch(&block, p * p + 2 * p + q + m);
    weighed *heap = malloc((size_t)(stop - start) * sizeof *heap);
    if (!errors || !heap) {
        free(block), free(heap);
        return 1;
    }
    double *d = errors + p * p, *e = d + p, *z = e + p, *nearest = z + q;
    idx left = 0, count = 0, *columns = centre_count_columns + 2;

    weighed before = {-INFINITY, start};
    for (idx i = start; i < stop; i++)
        if (i != left_out) {
            heap[left] = (weighed){log_weight(data, tau, query, i, query), i};
            if (left++ == 0 || heavier(heap[left - 1], before))
                before = heap[left - 1];
        }
    for (idx j = 0; j < m; j++)
        nearest[j] = packed(data->X, j)[before.row];
    for (idx i = 0; i < left; i++)
        heap[i].log_weight = log_weight(data, tau, query, heap[i].row, nearest);
    for (idx i = left / 2; i-- > 0;)
        sift_down(heap, left, i);
    if (left)
        before = heap[0];
    const idx centre = before.row;

    for (*depth = -INFINITY; left > 0; sift_down(heap, left, 0)) {
        const weighed now = heap[0];
        const double growth = growth_between(data, before, now);
        int settled = count == p;
        heap[0] = heap[--left], before = now;
        for (idx k = 0; k < count; k++) {
            d[k] = d[k] * growth < HEAVIEST ? d[k] * growth : HEAVIEST;
            settled &= d[k] > SETTLED;
        }
        if (settled) {
            *depth = log_weight(data, tau, query, now.row, query);
            break;
        }
        double w = 1;
        idx j = -1;
        terms_and_errors(data, degree, now.row, centre, unit, z, e);
        for (idx k = 0; k < count; k++)
            w = rotate(pivots + k * q, errors + k * p, d + k, columns[k], z, e, w, p, q);
        for (idx k = 0; count < p && k < p; k++) /* z is 0 in the columns of the pivots */
            if (w * z[k] * z[k] > w * e[k] * e[k] && (j < 0 || fabs(z[k]) > fabs(z[j])))
                j = k;
        if (j < 0)
            continue;
        for (idx k = 0; k < q; k++)
            pivots[count * q + k] = z[k] / z[j];
        for (idx k = 0; k < p; k++)
            errors[count * p + k] = (e[k] + e[j] * fabs(pivots[count * q + k])) / fabs(z[j]);
        d[count] = w * z[j] * z[j];
        columns[count++] = j;
    }
    centre_count_columns[0] = centre;
    centre_count_columns[1] = count;
    free(block), free(heap);
    return 0;
}
