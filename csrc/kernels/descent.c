/* Twin of descent.descend. The loop has the shape of the classic C++ program's: a sum, a step, the
 * test against eps, and the update. */

/* descent.sum_over_rows: adds to `gradient`, and returns the loss. */
static double sum_over_rows(const pf_slope *slope, tile *t, const double *theta, double *gradient)
{
    const idx n = slope->X->rows, width = slope->X->width;
    const double *x = t->z + PITCH; /* the constant, if there is one, is a column of X */
    classified c = lay_out_classes(t->spare, slope->classes ? slope->classes : 1, slope->m, width);
    double loss = 0;
    for (idx start = 0; start < n; start += TILE) {
        fill_tile(t, start, n);
        if (slope->classes) {
            loss += classify(t, x, slope->y + start, theta, &c);
        } else {
            tile_times(t, x, theta, width, c.scores);
            memset(c.misfit, 0, PITCH * sizeof(double));
            for (idx i = 0; i < t->count; i++) {
                double error = c.scores[i] - slope->y[start + i];
                c.misfit[i] = t->w[i] * error;
                loss += c.misfit[i] * error / 2;
            }
        }
        for (idx j = 0; j < slope->m; j++)
            gradient[j] += gradient_entry(t, x, &c, j);
    }
    return loss;
}

/* The same sum, hoisted into the cross-products. */
static double sum_hoisted(const pf_slope *slope, const double *theta, double *gradient)
{
    double loss = 0;
    for (idx j = 0; j < slope->m; j++) {
        double entry = dot(packed(slope->A, j), theta, slope->m) - slope->c[j];
        gradient[j] += entry;
        loss += theta[j] * (entry - slope->c[j]) / 2;
    }
    return loss + slope->constant;
}

/* Updates theta in place, and reports how many losses it wrote and whether a step was small. */
static int descend(const pf_slope *slope, double *theta, double rate, double eps, idx limit,
                   double ceiling, double *losses, idx *count_and_small)
{
    const idx m = slope->m, width = slope->X->width;
    const double n = slope->n;
    const pf_table none = {0};
    const pf_data data = {slope->X, &none, slope->w, slope->X->rows};
    const pf_terms terms = {width, 1, NULL, NULL, NULL};
    pf_basis as_it_is = {&terms, NULL, NULL};
    const idx room = CLASSIFIED_SIZE(slope->classes + 1);
    tile t;
    if (open_tile(&t, &data, &as_it_is, 0, room + m + 2 * width))
        return 1;
    double *step = t.spare + room, *zeros = step + m, *ones = zeros + width;
    for (idx j = 0; j < width; j++)
        zeros[j] = 0, ones[j] = 1;
    as_it_is.shift = zeros, as_it_is.scale = ones;

    idx count = 0;
    int small = 0;
    while (count < limit) {
        /* A sum over the rows for each coefficient, in one form or the other. */
        double loss = 0;
        memset(step, 0, (size_t)m * sizeof(double));
        if (width)
            loss += sum_over_rows(slope, &t, theta, step);
        if (slope->A->width)
            loss += sum_hoisted(slope, theta, step);

        /* The step for each coefficient. The ridge of the constant is 0. */
        for (idx j = 0; j < m; j++) {
            step[j] = (step[j] + slope->ridge[j] * theta[j]) / n * rate;
            loss += slope->ridge[j] * theta[j] * theta[j] / 2 + slope->lasso[j] * fabs(theta[j]);
        }
        losses[count++] = loss / n;
        if (!(loss / n <= ceiling))
            break;

        /* Stop when every component of the step is below eps. */
        small = 1;
        for (idx j = 0; j < m; j++)
            small &= fabs(step[j]) < eps;
        if (small)
            break;

        /* The update. */
        for (idx j = 0; j < m; j++)
            theta[j] -= step[j];
        for (idx j = 0; j < m; j++)
            if (slope->lasso[j] > 0) {
                double pull = slope->lasso[j] / n * rate;
                theta[j] -= fmax(-pull, fmin(theta[j], pull));
            }
    }
    count_and_small[0] = count;
    count_and_small[1] = small;
    free(t.block);
    return 0;
}
