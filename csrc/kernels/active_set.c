/* The lasso's loops. They minimise |y - M (c - origin)|^2 / 2 + sum(l1 |c| + l2 c^2 / 2), where M
 * has m rows and p columns. Each is the twin of the function of its name in numerics/penalised/:
 *
 *     minimum.py            coordinate_descent
 *     wide_elastic_net.py   coefficients_for
 *     conditions.py         steepest_slope, worst_miss
 *     active_set.py         active_set, and the methods of ActiveSet; the method is explained there
 */

INLINE double soft_threshold(double value, double threshold, int positive)
{
    if (value > threshold)
        return value - threshold;
    return value < -threshold && !positive ? value + threshold : 0;
}

/* reference.lasso.sweep. Updates c and the residuals, and writes the objective after it. */
static double sweep(const pf_problem *problem, double *c, double *residuals, double *objective)
{
    const idx m = problem->M->rows;
    double greatest_move = 0, penalty = 0;
    for (idx j = 0; j < problem->M->width; j++) {
        const double *z = packed(problem->M, j), square = dot(z, z, m);
        const double l1 = problem->l1[j], l2 = problem->l2[j];
        double best = dot(z, residuals, m) + square * c[j];
        best = soft_threshold(best, l1, problem->positive[j] != 0);
        if (best != 0) {
            best /= square + l2;
            penalty += (l1 + l2 * fabs(best) / 2) * fabs(best);
        }
        if (best != c[j]) {
            add_multiple(residuals, c[j] - best, z, m);
            greatest_move = fmax(greatest_move, fabs(best - c[j]) * sqrt(square + l2));
            c[j] = best;
        }
    }
    *objective = dot(residuals, residuals, m) / 2 + penalty;
    return greatest_move;
}

/* `c` comes zeroed, and `residuals` is working space. Returns the number of sweeps. */
static idx coordinate_descent(const pf_problem *problem, double negligible, idx most_sweeps,
                              double *c, double *residuals, double *objectives)
{
    idx count = 0;
    memcpy(residuals, problem->y, (size_t)problem->M->rows * sizeof(double));
    for (double move = INFINITY; count < most_sweeps && !(move <= negligible); count++)
        move = sweep(problem, c, residuals, objectives + count);
    return count;
}

/* Writes the c that the residuals r give. Returns the sum of the l2 c^2. */
static double coefficients_for(const pf_problem *problem, double l1_strength, double l2_strength,
                               const double *r, double *c)
{
    double squares = 0;
    for (idx j = 0; j < problem->M->width; j++) {
        const double slope = dot(packed(problem->M, j), r, problem->M->rows);
        const double l1 = l1_strength * problem->l1[j], l2 = l2_strength * problem->l2[j];
        const double shrunk = soft_threshold(slope, l1, problem->positive[j] != 0);
        c[j] = l2 != 0 ? shrunk / l2 : 0;
        squares += shrunk * c[j];
    }
    return squares;
}

static double steepest_slope(const pf_table *M, const double *y, const double *divisors,
                             const double *positive, double tolerance)
{
    double steepest = 0;
    for (idx j = 0; j < M->width; j++) {
        const double *z = packed(M, j), product = dot(z, y, M->rows);
        const double slope = positive[j] != 0 ? product : fabs(product);
        if (divisors[j] != 0 && slope / divisors[j] > steepest &&
            slope > tolerance * sqrt(dot(z, z, M->rows)))
            steepest = slope / divisors[j];
    }
    return steepest;
}

/* reference.optimality.unbalanced_slope */
INLINE double unbalanced_slope(double slope, double c, double l1, double l2, int positive)
{
    if (positive && c < 0)
        return INFINITY;
    return c == 0 ? soft_threshold(slope, l1, positive) : slope - l2 * c - copysign(l1, c);
}

static double worst_miss(const pf_problem *problem, const double *c, const double *residuals,
                         const double *scales, double move)
{
    const idx m = problem->M->rows;
    double worst = 0;
    for (idx j = 0; j < problem->M->width; j++) {
        const double *z = packed(problem->M, j);
        const double left = fabs(unbalanced_slope(dot(z, residuals, m), c[j], problem->l1[j],
                                                  problem->l2[j], problem->positive[j] != 0));
        if (left == 0)
            continue;
        double size = problem->l2[j] * move;
        for (idx i = 0; i < m; i++)
            size += fabs(z[i]) * scales[i];
        worst = fmax(worst, size > 0 && left < INFINITY ? left / size : INFINITY);
    }
    return worst;
}

/* The ActiveSet, of k columns. Column i of Q begins at Q + i * pitch, and that of R at
 * R + i * room. Under an L2 penalty, column i of Q ends with row m + i. Zeros follow each. */
typedef struct {
    const pf_problem *problem;
    idx m, p, k, most_columns, room, pitch;
    int has_l2, too_large;
    double l1_strength, l2_strength;
    double rounding, tie_share, candidate_share;
    double *c, *origin, *lengths, *violations;                /* for each column of M */
    double *columns, *signs, *projections, *shrinkage, *goal; /* for each active column */
    double *y, *residuals;                                    /* for each row */
    double *Q, *R;
    double *candidates; /* like `columns`, numbers of columns of M */
    idx candidate_count;
    idx reach; /* from this row on, Q is 0 as yet: M is mostly triangular */
    const volatile char *halt; /* Once another thread sets it, no column enters. */
} active;

#define AT_ONCE 8 /* columns of Q share a pass over a residual */
#define MINUTE 0x1p-100 /* stands in for a 0 on the diagonal of R, as in Python */
#define PADDING (AT_ONCE + LANES)

INLINE idx q_length(const active *a, idx i) { return a->has_l2 ? a->m + i + 1 : a->m; }
INLINE double l1_of(const active *a, idx j) { return a->l1_strength * a->problem->l1[j]; }

/* Take from the residual its part along each of `count` columns of Q, from i on. */
INLINE void remove_along(const active *a, idx i, int count, double *residual, double *along)
{
    const double *q = a->Q + i * a->pitch;
    const idx pitch = a->pitch, size = a->has_l2 ? q_length(a, i + count - 1) : a->reach;
    vec sums[AT_ONCE], shares[AT_ONCE];
    for (int u = 0; u < count; u++)
        sums[u] = splat(0);
    for (idx row = 0; row < size; row += LANES)
        for (int u = 0; u < count; u++)
            sums[u] = mul_add(load(q + u * pitch + row), load(residual + row), sums[u]);
    for (int u = 0; u < count; u++) {
        const double share = total(sums[u]);
        along[i + u] += share, shares[u] = splat(-share);
    }
    for (idx row = 0; row < size; row += LANES) {
        vec left = load(residual + row);
        for (int u = 0; u < count; u++)
            left = mul_add(shares[u], load(q + u * pitch + row), left);
        store(residual + row, left);
    }
}

/* Regress column j on Q. Its parts along Q go to the next column of R, and its residual to the next
 * of Q. Returns the length of the residual, or 0 if the column depends on the active ones. */
static double regress(active *a, idx j)
{
    const idx k = a->k, size = q_length(a, k);
    double *along = a->R + k * a->room, *residual = a->Q + k * a->pitch;
    memset(along, 0, (size_t)k * sizeof(double));
    memcpy(residual, packed(a->problem->M, j), (size_t)a->m * sizeof(double));
    memset(residual + a->m, 0, (size_t)(size - a->m + PADDING) * sizeof(double));
    if (a->has_l2)
        residual[a->m + k] = sqrt(a->l2_strength * a->problem->l2[j]);
    const double tolerance = a->problem->tolerances[j];
    double length = sqrt(dot(residual, residual, size)), before = INFINITY;
    while (tolerance < length && length < before / 2) {
        idx i = 0;
        for (; i + AT_ONCE <= k; i += AT_ONCE)
            remove_along(a, i, AT_ONCE, residual, along);
        for (; i < k; i++)
            remove_along(a, i, 1, residual, along);
        before = length, length = sqrt(dot(residual, residual, size));
    }
    return length > tolerance && k < size ? length : 0;
}

/* Make column j active, after `regress`. Returns whether there was room for it. */
static int append(active *a, idx j, double sign, double length)
{
    const idx k = a->k;
    if (k == a->most_columns) {
        a->too_large = 1;
        return 0;
    }
    double *q = a->Q + k * a->pitch;
    const double factor = length != 0 ? 1 / length : 0;
    for (idx i = 0; i < q_length(a, k); i++)
        q[i] *= factor;
    idx end = a->m;
    while (end > a->reach && q[end - 1] == 0)
        end--;
    a->reach = end;
    a->R[k * a->room + k] = length != 0 ? length : MINUTE * a->lengths[j];
    a->columns[k] = (double)j, a->signs[k] = sign;
    a->projections[k] = dot(q, a->y, a->m);
    a->k++;
    return 1;
}

static void set_to_zero(active *a, idx j)
{
    if (a->origin[j] != 0) {
        add_multiple(a->y, a->origin[j], packed(a->problem->M, j), a->m);
        for (idx i = 0; i < a->k; i++)
            a->projections[i] = dot(a->Q + i * a->pitch, a->y, a->m);
    }
    a->c[j] = a->origin[j] = 0;
}

/* Remove the active column in this place, and make R triangular again by rotations. */
static void drop(active *a, idx place)
{
    set_to_zero(a, (idx)a->columns[place]);
    const idx k = --a->k, room = a->room;
    for (idx i = place; i < k; i++) {
        a->columns[i] = a->columns[i + 1], a->signs[i] = a->signs[i + 1];
        memcpy(a->R + i * room, a->R + (i + 1) * room, (size_t)(i + 2) * sizeof(double));
    }
    for (idx i = place; i < k; i++) {
        const double *diagonal = a->R + i * room + i, length = hypot(diagonal[0], diagonal[1]);
        const double cosine = diagonal[0] / length, sine = diagonal[1] / length;
        double *q = a->Q + i * a->pitch;
        for (idx later = i; later < k; later++)
            rotate_pair(a->R + later * room + i, a->R + later * room + i + 1, cosine, sine, 1);
        rotate_pair(a->projections + i, a->projections + i + 1, cosine, sine, 1);
        rotate_pair(q, q + a->pitch, cosine, sine, q_length(a, i + 1));
        if (a->has_l2)
            memmove(q + a->m + place, q + a->m + place + 1,
                    (size_t)(i + 2 - place) * sizeof(double));
    }
}

/* ActiveSet.solve: `goal` becomes the minimum for the current signs. */
static void solve_active(active *a)
{
    for (idx i = 0; i < a->k; i++) {
        const double *r = a->R + i * a->room, l1 = l1_of(a, (idx)a->columns[i]);
        a->shrinkage[i] = (l1 * a->signs[i] - dot(r, a->shrinkage, i)) / r[i];
        a->goal[i] = a->projections[i] - a->shrinkage[i];
    }
    for (idx i = a->k; i-- > 0;) {
        const double *r = a->R + i * a->room;
        a->goal[i] /= r[i];
        add_multiple(a->goal, -a->goal[i], r, i);
        a->goal[i] += a->origin[(idx)a->columns[i]];
    }
}

static void move_within_signs(active *a)
{
    for (;;) {
        idx first = -1;
        double share = INFINITY;
        solve_active(a);
        for (idx i = 0; i < a->k; i++) {
            const idx j = (idx)a->columns[i];
            const double sign = a->signs[i], end = a->goal[i];
            if (sign * end <= 0 && (l1_of(a, j) != 0 || a->problem->positive[j] != 0)) {
                const double reached = sign * a->c[j] > 0 ? a->c[j] / (a->c[j] - end) : 0;
                if (reached < share)
                    first = i, share = reached;
            }
        }
        for (idx i = 0; i < a->k; i++) {
            double *c = a->c + (idx)a->columns[i];
            *c = first < 0 ? a->goal[i] : *c + share * (a->goal[i] - *c);
        }
        if (first < 0)
            return;
        drop(a, first);
    }
}

static double gain(const active *a)
{
    double sum = 0;
    for (idx i = 0; i < a->k; i++)
        sum += (a->projections[i] - a->shrinkage[i]) * (a->projections[i] - a->shrinkage[i]);
    return sum;
}

/* ActiveSet.fitted. It also writes the residuals. */
static void fit_active(active *a, double *fitted)
{
    memset(fitted, 0, (size_t)a->m * sizeof(double));
    for (idx i = 0; i < a->k; i++)
        add_multiple(fitted, a->projections[i] - a->shrinkage[i], a->Q + i * a->pitch, a->m);
    for (idx i = 0; i < a->m; i++)
        a->residuals[i] = a->y[i] - fitted[i];
}

/* Add column j if it lowers the objective, and move c. Returns whether that changed c. */
static int enter(active *a, idx j)
{
    if (*a->halt)
        return 0;
    const idx before = a->k;
    const double length = regress(a, j), *along = a->R + before * a->room;
    double slope = 0, uncancelled = 0;
    for (idx i = 0; i < before; i++) {
        slope += along[i] * a->shrinkage[i];
        uncancelled += fabs(along[i] * a->shrinkage[i]);
    }
    double margin = a->rounding * length;
    if (length != 0)
        slope += dot(a->Q + before * a->pitch, a->y, a->m);
    else
        margin = a->tie_share * uncancelled +
                 a->problem->tolerances[j] * sqrt(dot(a->shrinkage, a->shrinkage, before));
    const double threshold = l1_of(a, j) + margin;
    const double excess = soft_threshold(slope, threshold, a->problem->positive[j] != 0);
    if (excess == 0 || !append(a, j, copysign(1, excess), length))
        return 0;
    move_within_signs(a);
    return a->c[j] != 0 || a->k < before;
}

enum { AMONG_CANDIDATES, AMONG_ALL };

/* ActiveSet.slopes and enter_best. A search among all the columns also chooses new candidates. */
static int enter_best(active *a, int among, int try_borderline)
{
    const int among_all = among == AMONG_ALL;
    const double slack = try_borderline ? a->rounding : -a->rounding;
    const idx count = among_all ? a->p : a->candidate_count;
    double worst = 0;
    if (among_all)
        a->candidate_count = 0;
    for (idx i = 0; i < count; i++) {
        const idx j = among_all ? i : (idx)a->candidates[i];
        const double signed_slope = dot(packed(a->problem->M, j), a->residuals, a->m);
        const double slope = a->problem->positive[j] != 0 ? signed_slope : fabs(signed_slope);
        a->violations[j] = a->lengths[j] != 0 ? (slope - l1_of(a, j)) / a->lengths[j] + slack : 0;
        if (among_all) { /* Without a branch: j is always written, and kept only if it counts. */
            a->candidates[a->candidate_count] = (double)j;
            a->candidate_count += slope > a->candidate_share * l1_of(a, j);
        }
    }
    for (idx i = 0; i < a->k; i++)
        a->violations[(idx)a->columns[i]] = 0;
    for (idx i = 0; i < count; i++) {
        const double violation = a->violations[among_all ? i : (idx)a->candidates[i]];
        worst = violation > worst ? violation : worst;
    }
    int entered = 0;
    for (idx i = 0; i < count && worst > 0; i++) {
        const idx j = among_all ? i : (idx)a->candidates[i];
        if (a->violations[j] > worst / 2)
            entered |= enter(a, j);
    }
    for (idx i = 0; i < count && worst > 0 && !entered; i++) {
        const idx j = among_all ? i : (idx)a->candidates[i];
        if (a->violations[j] > 0 && !(a->violations[j] > worst / 2))
            entered |= enter(a, j);
    }
    return entered;
}

/* Make Q and R afresh, from the coefficients that are not zero. */
static void factorise(active *a)
{
    a->k = a->reach = 0;
    for (idx j = 0; j < a->p && !*a->halt; j++) {
        const double length = a->c[j] != 0 ? regress(a, j) : 0;
        if (length == 0 || !append(a, j, copysign(1, a->c[j]), length))
            set_to_zero(a, j);
    }
}

/* Updates c. Fills the columns [start, stop) of C and of `fitted`, and those entries of rss. */
static int active_set(const pf_problem *problem, const double *l1_strengths,
                      const double *l2_strengths, double *c, idx first_exact, double slope_rounding,
                      double tie_share, double candidate_share, idx most_columns,
                      idx most_idle_rounds, const char *halt, idx start, idx stop, double *C,
                      double *fitted, double *rss)
{
    void *block;
    active a = {0};
    const idx m = problem->M->rows, p = problem->M->width;
    a.problem = problem, a.m = m, a.p = p, a.c = c, a.halt = halt;
    for (idx j = 0; j < p; j++)
        for (idx s = start; s < stop && !a.has_l2; s++)
            a.has_l2 = l2_strengths[s] * problem->l2[j] != 0;
    a.most_columns = least(most_columns, a.has_l2 ? p : least(p, m + 1));
    a.room = a.most_columns + 1, a.pitch = round_up(q_length(&a, a.room) + PADDING, LANES);
    if (!(a.Q = scratch(&block, a.room * (a.pitch + a.room + 5) + 4 * p + 2 * m)))
        return 1;
    a.R = a.Q + a.room * a.pitch, a.columns = a.R + a.room * a.room;
    a.signs = a.columns + a.room, a.projections = a.signs + a.room;
    a.shrinkage = a.projections + a.room, a.goal = a.shrinkage + a.room;
    a.lengths = a.goal + a.room, a.violations = a.lengths + p, a.residuals = a.violations + p;
    a.y = memcpy(a.residuals + m, problem->y, (size_t)m * sizeof(double));
    a.origin = memcpy(a.y + m, problem->origin, (size_t)p * sizeof(double));
    a.candidates = a.origin + p;
    for (idx j = 0; j < p; j++)
        a.lengths[j] = sqrt(dot(packed(problem->M, j), packed(problem->M, j), m));
    a.rounding = slope_rounding * sqrt(dot(problem->y, problem->y, m));
    a.tie_share = tie_share, a.candidate_share = candidate_share;

    for (idx s = start; s < stop && !*a.halt; s++) {
        a.l1_strength = l1_strengths[s], a.l2_strength = l2_strengths[s];
        if (s == start || (l2_strengths[s] != l2_strengths[s - 1] && !a.too_large))
            factorise(&a);
        move_within_signs(&a);
        double best = gain(&a);
        const int try_borderline = s >= first_exact;
        for (idx idle = 0; idle < most_idle_rounds && !a.too_large;) {
            fit_active(&a, fitted + s * m);
            if (!enter_best(&a, AMONG_CANDIDATES, 0) && !enter_best(&a, AMONG_ALL, try_borderline))
                break;
            if (!(gain(&a) > best))
                idle++;
            best = fmax(best, gain(&a));
        }
        fit_active(&a, fitted + s * m);
        for (idx i = 0; i < m; i++)
            fitted[s * m + i] -= a.y[i] - problem->y[i];
        memcpy(C + s * p, c, (size_t)p * sizeof(double));
        rss[s] = a.too_large ? NAN : dot(a.residuals, a.residuals, m);
    }
    free(block);
    return 0;
}
