/* Twins of the loops in numerics/glm/. Scores and the like are columns of a tile. */

/* For LANES rows: write e = exp(score - top) for each class, and return their sum less 1. */
INLINE vec exponentials(const double *scores, idx classes, double *e, vec *top)
{
    *top = load(scores);
    for (idx k = 1; k < classes; k++)
        *top = larger(*top, load(scores + k * PITCH));
    vec lower = splat(0), ties = splat(-1);
    for (idx k = 0; k < classes; k++) {
        vec score = load(scores + k * PITCH), value = exp_negative(score - *top);
        store(e + k * PITCH, value);
        lower += if_less(score, *top, value, splat(0));
        ties += if_less(score, *top, splat(0), splat(1));
    }
    return lower + ties;
}

/* For each of K classes: p, 1 - p, and the weighted residual [k = y] - p. Returns the loss. */
static double softmax_tile(const tile *t, const double *y, idx K, const double *scores, double *p,
                           double *not_p, double *residuals)
{
    vec loss = splat(0);
    const vec half = splat(0.5);
    for (idx i = 0; i < t->rows; i += LANES) {
        const vec label = target_at(t, y, i), w = load(t->w + i);
        vec top, own = splat(0), others = exponentials(scores + i, K, p + i, &top);
        const vec share = 1 / (1 + others);
        for (idx k = 0; k < K; k++) {
            const idx at = k * PITCH + i;
            const vec e = load(p + at), away = absolute(label - (double)k);
            const vec rest = ((1 - e) + others) * share;
            own = if_less(away, half, load(scores + at), own);
            store(p + at, e * share);
            store(not_p + at, rest);
            store(residuals + at, w * if_less(away, half, rest, -e * share));
        }
        loss = mul_add(w, (top - own) + log_one_plus(others), loss);
    }
    return total(loss);
}

/* The sums of a pass are the blocks for each pair of scores, then the gradient, then the loss. */
static idx likelihood_size(idx p, idx scores, int hessian)
{
    return hessian * (scores * (scores + 1) / 2) * blocks_size(p) + scores * p + 1;
}

/* `out` gets the loss, the gradient, and the columns of Newton's equation; all with the penalty. */
static void write_derivatives(const double *sums, idx size, const pf_table *P, const double *theta,
                              idx m, idx p, int hessian, double *out)
{
    const double *blocks = sums, *summed = sums + size - (m + 1);
    double *gradient = out + 1, *H = gradient + m;
    for (idx a = 0; hessian && a < m; a += p)
        for (idx b = 0; b <= a; b += p, blocks += blocks_size(p)) {
            write_blocks(blocks, size, p, p, H + a * m + b, m);
            if (b < a)
                write_blocks(blocks, size, p, p, H + b * m + a, m);
        }
    out[0] = summed[m] + summed[size + m];
    for (idx j = 0; j < m; j++) {
        const double shrinkage = P->width ? dot(packed(P, j), theta, m) : 0;
        gradient[j] = (summed[j] + shrinkage) + summed[size + j];
        out[0] += theta[j] * shrinkage / 2;
        if (hessian && P->width)
            add_multiple(H + j * m, 1, packed(P, j), m);
        if (hessian)
            H[m * m + j] = 0 - gradient[j];
    }
}

/* `count` is the number of scores, and `offset` may be NULL. */
static int likelihood(const pf_data *data, const double *offset, const pf_basis *basis,
                      pf_family family, idx count, const double *theta, const pf_table *P,
                      int hessian, idx start, idx stop, double *sums, double *out)
{
    tile t;
    const pf_table none = {0};
    pf_data features = *data;
    features.Y = &none;
    const idx K = count + 1, part = K * PITCH;
    if (open_tile(&t, &features, basis, 0, 4 * part + (BLOCK + 1) * PITCH))
        return 1;
    const idx p = t.p, m = count * p, size = likelihood_size(p, count, hessian);
    double *scores = t.spare, *residuals = scores + part, *probabilities = residuals + part;
    double *complements = probabilities + part, *curvatures = complements + part;
    memset(scores, 0, PITCH * sizeof(double)); /* of class 0 */
    for (; start < stop; start += TILE) {
        const double *y = packed(data->Y, 0) + start;
        double loss, *blocks = sums;
        fill_tile(&t, start, stop);
        for (idx k = 1; k < K; k++)
            tile_times(t.rows, t.z, theta + (k - 1) * p, p, scores + k * PITCH);
        for (idx i = 0; offset && i < t.rows; i += LANES)
            store(scores + PITCH + i, load(scores + PITCH + i) + target_at(&t, offset + start, i));
        if (count > 1)
            loss = softmax_tile(&t, y, K, scores, probabilities, complements, residuals);
        else
            loss = family_tile(family, &t, y, scores + PITCH, residuals + PITCH, curvatures);
        add_to_sums(sums, size, size - 1, loss);
        for (idx j = 0; j < m; j++)
            add_to_sums(sums, size, size - 1 - m + j,
                        -tile_dot(t.rows, residuals + (1 + j / p) * PITCH, t.z + j % p * PITCH));
        if (hessian)
            find_zeros(&t);
        for (idx k = 1; hessian && k < K; k++)
            for (idx l = 1; l <= k; l++, blocks += blocks_size(p)) {
                for (idx i = 0; count > 1 && i < t.rows; i += LANES) {
                    const idx at = l * PITCH + i;
                    const vec other = k == l ? load(complements + at) : -load(probabilities + at);
                    store(curvatures + i,
                          load(t.w + i) * load(probabilities + k * PITCH + i) * other);
                }
                add_products(&t, p, curvatures, curvatures + PITCH, blocks, size);
            }
    }
    if (out)
        write_derivatives(sums, size, P, theta, m, p, hessian, out);
    free(t.block);
    return 0;
}

/* Most y are small and whole, so what the family says of each of those is kept. */
static int family_totals(const pf_data *data, pf_family family, idx start, idx stop, double *sums,
                         double *out)
{
    enum { KEPT = 512, TOTALS = 4 };
    const family_entry *f = FAMILIES + family.number;
    double least_loss[KEPT + 1], log_constant[KEPT + 1];
    char known[KEPT + 1] = {0};
    for (; start < stop; start += TILE) {
        double totals[TOTALS] = {0};
        for (idx i = start; i < least(start + TILE, stop); i++) {
            const double y = packed(data->Y, 0)[i], w = data->w ? data->w[i] : 1;
            const int k = y >= 0 && y < KEPT && y == (int)y ? (int)y : KEPT;
            if (k == KEPT || !known[k]) {
                least_loss[k] = f->least_loss ? f->least_loss(y, family.theta) : 0;
                log_constant[k] = f->log_constant ? f->log_constant(y, family.theta) : 0;
                known[k] = 1;
            }
            totals[0] += w;
            totals[1] += w * y;
            totals[2] += w * least_loss[k];
            totals[3] += w * log_constant[k];
        }
        for (int k = 0; k < TOTALS; k++)
            add_to_sums(sums, TOTALS, k, totals[k]);
    }
    write_sums(sums, TOTALS, out);
    return 0;
}

static void responses(pf_family family, const double *y, const double *scores, idx n, idx start,
                      idx stop, double *out)
{
    const family_entry *f = FAMILIES + family.number;
    for (idx i = start; i < stop; i++) {
        const response r = f->row(y[i], scores[i], family.theta);
        out[i] = r.mean, out[n + i] = r.residual;
        out[2 * n + i] =
            f->information ? greatest(f->information(splat(scores[i]), family.theta)) : r.curvature;
    }
}

/* `w` may be NULL. */
static void weighted_responses(pf_family family, const double *y, const double *scores,
                               const double *w, idx n, idx start, idx stop, double *out)
{
    const family_entry *f = FAMILIES + family.number;
    double s[TILE], weights[TILE], residuals[TILE], information[TILE];
    for (; start < stop; start += TILE) {
        const tile t = {.count = least(TILE, stop - start), .rows = TILE, .w = weights};
        for (idx i = 0; i < TILE; i++) {
            s[i] = i < t.count ? scores[start + i] : 0;
            weights[i] = i >= t.count ? 0 : w ? w[start + i] : 1;
        }
        family_tile(family, &t, y + start, s, residuals, information);
        for (idx i = 0; f->information && i < TILE; i += LANES)
            store(information + i, load(weights + i) * f->information(load(s + i), family.theta));
        for (idx i = 0; i < t.count; i++) { /* Both have been multiplied by the weight. */
            out[start + i] = information[i];
            out[n + start + i] = information[i] != 0 ? residuals[i] / sqrt(information[i]) : 0;
        }
    }
}

/* reference.negative_binomial.digamma_gains */
static void digamma_gains(double x, double y, double *gains)
{
    static const double bernoulli[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66};
    double first = 0, second = 0;
    for (; x < 16; x++) {
        const double b = 1 / (x + y), a = 1 / x, gap = y * b * a;
        first += gap, second -= gap * (a + b);
    }
    const double a = 1 / x, b = 1 / (x + y), gap = y * b * a;
    first += log1p(y / x) + gap / 2, second -= gap * (1 + (a + b) / 2);
    double a_power = 1, b_power = 1;
    for (int k = 1; k <= 5; k++) {
        a_power *= a * a, b_power *= b * b;
        first += bernoulli[k - 1] * (a_power - b_power) / (2 * k);
        second -= bernoulli[k - 1] * (a_power * a - b_power * b);
    }
    gains[0] = first, gains[1] = second;
}

/* `w` may be NULL. As in `family_totals`, what depends on y alone is kept. */
static int theta_slopes(const double *y, const double *scores, const double *w, double theta,
                        idx start, idx stop, double *sums, double *out)
{
    enum { KEPT = 512 };
    double gains[KEPT + 1][2], first[TILE], second[TILE], weights[TILE];
    char known[KEPT + 1] = {0};
    for (; start < stop; start += TILE) {
        const idx count = least(TILE, stop - start);
        for (idx i = 0; i < count; i++) {
            const double y_i = y[start + i];
            const int k = y_i >= 0 && y_i < KEPT && y_i == (int)y_i ? (int)y_i : KEPT;
            if (k == KEPT || !known[k])
                digamma_gains(theta, y_i, gains[k]), known[k] = 1;
            first[i] = gains[k][0], second[i] = gains[k][1], weights[i] = w ? w[start + i] : 1;
        }
        vec slope = splat(0), bend = splat(0);
        for (idx i = 0; i < count; i += LANES) {
            const idx left = count - i, at = start + i;
            const vec weight = load_some(weights + i, left, 0);
            const vec mean = exp_negative(smaller(load_some(scores + at, left, 0), splat(709)));
            const vec share = 1 / (mean + theta), ratio = mean / theta;
            const vec excess = (mean - load_some(y + at, left, 0)) * share;
            slope += weight * (load_some(first + i, left, 0) - log_one_plus(ratio) + excess);
            bend += weight * (load_some(second + i, left, 0) + (ratio - excess) * share);
        }
        add_to_sums(sums, 2, 0, total(slope));
        add_to_sums(sums, 2, 1, total(bend));
    }
    write_sums(sums, 2, out);
    return 0;
}

static void margins(const pf_table *changes, const double *y, double low, double high, idx start,
                    idx stop, double *out)
{
    double *least_gain = out, *greatest_gain = out + changes->rows;
    for (idx i = start; i < stop; i++) {
        if (changes->width == 1) {
            const double change = packed(changes, 0)[i], gain = y[i] == high ? change : -change;
            const int at_bound = y[i] == low || y[i] == high;
            least_gain[i] = at_bound ? gain : -fabs(change), greatest_gain[i] = at_bound ? gain : 0;
            continue;
        }
        double own = 0, highest = -INFINITY, lowest = INFINITY;
        for (idx k = 0; k <= changes->width; k++) {
            const double change = k ? packed(changes, k - 1)[i] : 0;
            if ((double)k == y[i])
                own = change;
            else
                highest = change > highest ? change : highest,
                lowest = change < lowest ? change : lowest;
        }
        least_gain[i] = own - highest, greatest_gain[i] = own - lowest;
    }
}

static int softmax(const pf_table *scores, int logarithm, idx start, idx stop, double *out)
{
    void *block;
    const idx classes = scores->width > 1 ? scores->width : 2;
    double *s = scratch(&block, 2 * classes * PITCH);
    if (!s)
        return 1;
    double *e = s + classes * PITCH;
    memset(s, 0, PITCH * sizeof(double));
    for (; start < stop; start += TILE) {
        const idx count = least(TILE, stop - start);
        read_rows(scores, start, count, NULL, NULL, s + (classes - scores->width) * PITCH);
        for (idx i = 0; i < count; i += LANES) {
            vec top, others = exponentials(s + i, classes, e + i, &top);
            vec whole = logarithm ? log_one_plus(others) : 1 + others;
            for (idx k = 0; k < classes; k++)
                store_some(out + k * scores->rows + start + i, count - i,
                           logarithm ? -(top - load(s + k * PITCH + i) + whole)
                                     : load(e + k * PITCH + i) / whole);
        }
    }
    free(block);
    return 0;
}

static void most_likely(const pf_table *scores, idx start, idx stop, double *out)
{
    const idx implied = scores->width == 1;
    for (idx i = start; i < stop; i += LANES) {
        vec top = splat(implied ? 0 : -INFINITY), best = splat(0);
        for (idx k = 0; k < scores->width; k++) {
            vec score = load_some(packed(scores, k) + i, stop - i, 0);
            best = if_less(top, score, splat((double)(k + implied)), best);
            top = larger(top, score);
        }
        store_some(out + i, stop - i, best);
    }
}
