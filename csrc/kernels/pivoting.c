/* The twin of numerics/linear/pivoting.py. */

#define WAITING 0
#define TAKEN 1
#define DEPENDENT 2

/* Takes up to `steps` more columns. Each of the p `columns` is m entries of its residual, and then
 * p of its t. `states` come as WAITING, and `left` is room. */
static void pivoted_dependence(double *columns, idx m, idx p, const double *tolerances,
                               double equal_share, idx steps, double *states, double *left)
{
    for (idx step = 0; step < steps; step++) {
        double most = 0;
        for (idx j = 0; j < p; j++) {
            const double *z = columns + j * (m + p);
            left[j] = states[j] == WAITING ? dot(z, z, m) / tolerances[j] : 0;
            if (states[j] == WAITING && !(left[j] > 1))
                states[j] = DEPENDENT;
            most = fmax(most, left[j]);
        }
        idx pivot = 0;
        while (pivot < p && !(states[pivot] == WAITING && left[pivot] >= equal_share * most))
            pivot++;
        if (pivot == p)
            return;
        states[pivot] = TAKEN;
        const double *q = columns + pivot * (m + p), square = dot(q, q, m);
        for (idx j = 0; j < p; j++) {
            double *z = columns + j * (m + p);
            const double share = states[j] == WAITING ? dot(q, z, m) / square : 0;
            if (share != 0)
                add_multiple(z, -share, q, m + p);
        }
    }
}
