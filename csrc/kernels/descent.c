/* The twin of reference.descent.descend: batch gradient descent on least squares. */

/* The hypothesis h(x) = theta * x, for every row at once. */
INLINE void hypothesis(const pf_table *X, const double *theta, double *h)
{
    memset(h, 0, (size_t)X->rows * sizeof(double));
    weighted_sum(theta, X, h);
}

/* Updates theta. `room` holds X->rows + X->width numbers. Returns how many losses it wrote, and
 * that negated if it stopped because a step was below eps. */
static idx descend(const pf_table *X, const double *y, const double *w, double n,
                   const double *ridge, double *theta, double rate, double eps, idx limit,
                   double *room, double *losses)
{
    const idx rows = X->rows, m = X->width;
    double *h = room, *step = room + rows;
    for (idx count = 1; count <= limit; count++) {
        double loss = 0;
        hypothesis(X, theta, h);
        for (idx i = 0; i < rows; i++) {
            const double error = h[i] - y[i];
            h[i] = w[i] * error;
            loss += h[i] * error;
        }

        /* The sum over the rows, and the step. */
        for (idx j = 0; j < m; j++) {
            step[j] = rate * (dot(h, packed(X, j), rows) + ridge[j] * theta[j]) / n;
            loss += ridge[j] * theta[j] * theta[j];
        }
        losses[count - 1] = loss / (2 * n);
        if (!(loss < INFINITY))
            return count;

        /* The eps test. */
        int small = 1;
        for (idx j = 0; j < m; j++)
            small &= fabs(step[j]) < eps;
        if (small)
            return -count;

        /* The update. */
        for (idx j = 0; j < m; j++)
            theta[j] -= step[j];
    }
    return limit;
}
