/* What the local fits share: the twin of numerics/smoothing/polynomials.py. */

/* The rows that one turn of an unrolled loop over vectors takes. */
#define ROWS_AT_ONCE (WAYS * LANES)

typedef struct {
    idx start, stop;
} row_span;

/* A range of the points that holds all whose squared distance is within `reach` of the least. */
static row_span rows_in_reach(const pf_local_polynomial *polynomial, const double *q, idx left_out,
                              double reach)
{
    const pf_table *X = polynomial->points->X;
    const idx n = polynomial->points->n, at = count_below(packed(X, 0), n, q[0]);
    const row_span beside = {at > 2 ? at - 2 : 0, least(at + 2, n)};
    double nearest = INFINITY;
    for (idx i = beside.start; i < beside.stop; i++) {
        double square = 0;
        for (idx j = 0; j < X->width; j++) {
            const double u = (packed(X, j)[i] - q[j]) / polynomial->tau[j];
            square += u * u;
        }
        if (i != left_out && square < nearest)
            nearest = square;
    }
    const double radius = polynomial->tau[0] * sqrt(nearest + reach);
    if (!(radius < INFINITY))
        return (row_span){0, n};
    const idx stop = count_below(packed(X, 0), n, q[0] + radius);
    return (row_span){least(count_below(packed(X, 0), n, q[0] - radius), beside.start),
                      stop > beside.stop ? stop : beside.stop};
}
