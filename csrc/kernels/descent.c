/* Batch gradient descent on least squares: the twin of reference.descent.descend, which has the
 * equations. The default fit and the classic procedure both take all their steps here.
 *
 * It follows the C++ program that purefit began from, whose functions are h and GDA:
 *
 *     In the original                    Here
 *     h, for one row                     hypothesis, for all the rows at once
 *     result.theta                       at->theta
 *     alpha; lambda, but not for j = 0   rate; ridge[j], which is 0 for the constant
 *     GDA: its loop, up to `limit`       descend: its loop, up to `limit`
 *     GDA: the sums into tmp.theta       part 1, into `step`
 *     GDA: `flag`, the test by eps       part 2, which also comes before the update
 *     GDA: the subtraction               part 3
 *     GDA: the start from zero           `attempt`, in numerics/descent/run.py
 *     main: alpha cut to a tenth         `back_off`, in the same file
 *
 * The original calls h again for every coefficient, and here it is called once in a step. Weights,
 * the loss and momentum are additions. Without momentum the steps are those of the original. */

/* h(x) = theta * x, for every row x of X. */
INLINE void hypothesis(const pf_table *X, const double *theta, double *h)
{
    memset(h, 0, (size_t)X->rows * sizeof(double));
    weighted_sum(theta, X, h);
}

/* Puts the position at the m numbers `theta`, without any momentum. */
INLINE void at_rest(pf_position *at, const double *theta, idx m)
{
    for (idx j = 0; j < m; j++)
        at->theta[j] = at->landed[j] = theta[j];
    at->t = 1;
}

/* Whether the step from theta to `landing` points back, against the way from the last landing. */
INLINE int has_overshot(const pf_position *at, const double *landing, idx m)
{
    double along = 0;
    for (idx j = 0; j < m; j++)
        along += (landing[j] - at->theta[j]) * (landing[j] - at->landed[j]);
    return along < 0;
}

/* Puts the position beyond `landing`, where momentum carries theta. */
INLINE void carried_on(pf_position *at, const double *landing, idx m)
{
    const double next_t = (1 + sqrt(1 + 4 * at->t * at->t)) / 2;
    const double share = (at->t - 1) / next_t;
    for (idx j = 0; j < m; j++) {
        at->theta[j] = landing[j] + share * (landing[j] - at->landed[j]);
        at->landed[j] = landing[j];
    }
    at->t = next_t;
}

/* Moves the position by up to `limit` steps, and writes the loss before each. Returns how many
 * losses it wrote, and sets `arrived` if the last step was below eps, and so was not taken.
 * `room` holds X->rows + 2 * X->width numbers. */
static idx descend(const pf_table *X, const double *y, const double *w, double n,
                   const double *ridge, pf_position *at, double rate, int momentum, double eps,
                   idx limit, double *room, double *losses, int *arrived)
{
    const idx rows = X->rows, m = X->width;
    const double *theta = at->theta;
    double *h = room, *step = h + rows, *landing = step + m;
    double *weighted = h; /* Each weighted error takes the place of its h. */
    idx count = 0;
    *arrived = 0;
    while (count < limit) {
        /* The errors, and the loss. */
        double loss = 0;
        hypothesis(X, theta, h);
        for (idx i = 0; i < rows; i++) {
            const double error = h[i] - y[i];
            weighted[i] = w[i] * error;
            loss += weighted[i] * error;
        }
        for (idx j = 0; j < m; j++)
            loss += ridge[j] * theta[j] * theta[j];
        loss /= 2 * n;
        if (!(loss < INFINITY)) {
            losses[count++] = loss;
            break;
        }

        /* 1. The sum over the rows, and the step. */
        for (idx j = 0; j < m; j++) {
            step[j] = rate * (dot(weighted, packed(X, j), rows) + ridge[j] * theta[j]) / n;
            landing[j] = theta[j] - step[j];
        }
        if (momentum && has_overshot(at, landing, m)) {
            at_rest(at, at->landed, m);
            continue;
        }

        /* 2. The test by eps. */
        losses[count++] = loss;
        *arrived = 1;
        for (idx j = 0; j < m; j++)
            if (!(fabs(step[j]) < eps))
                *arrived = 0;
        if (*arrived)
            break;

        /* 3. The update. */
        if (momentum)
            carried_on(at, landing, m);
        else
            at_rest(at, landing, m);
    }
    return count;
}
