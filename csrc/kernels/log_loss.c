/* Twins of the kernels in log_loss.py. Scores and probabilities are columns of a tile. */

/* For LANES rows: write e = exp(score - top) for each class, and return their sum less 1. */
INLINE vec exponentials(const double *scores, idx classes, double *e, vec *top)
{
    *top = load(scores);
    for (idx k = 1; k < classes; k++)
        *top = larger(*top, load(scores + k * PITCH));
    if (classes == 2) { /* one of the two is exp(0) */
        vec lead = load(scores + PITCH) - load(scores), other = exp_negative(-absolute(lead));
        store(e, if_less(lead, splat(0), splat(1), other));
        store(e + PITCH, if_less(lead, splat(0), other, splat(1)));
        return other;
    }
    vec lower = splat(0), ties = splat(-1);
    for (idx k = 0; k < classes; k++) {
        vec score = load(scores + k * PITCH), value = exp_negative(score - *top);
        store(e + k * PITCH, value);
        lower += if_less(score, *top, value, splat(0));
        ties += if_less(score, *top, splat(0), splat(1));
    }
    return lower + ties;
}

/* The columns that classify() fills, `classes` of each. */
typedef struct {
    idx classes, vectors, length; /* theta holds `vectors` of `length`, for the last classes */
    double *scores, *p, *miss /* 1 - p */, *misfit, *others /* one column */;
    vec least_margin, greatest_margin;
} classified;

#define CLASSIFIED_SIZE(classes) ((4 * (classes) + 1) * PITCH)

static classified lay_out_classes(double *room, idx classes, idx m, idx length)
{
    const idx part = classes * PITCH;
    memset(room, 0, PITCH * sizeof(double)); /* the score of class 0, if theta has none */
    classified c = {classes, m / length, length, room, room + part, room + 2 * part,
                    room + 3 * part, room + 4 * part, splat(INFINITY), splat(-INFINITY)};
    return c;
}

/* From the scores of K classes to all else. Returns the loss. */
INLINE double classify_scores(const tile *t, const double *y, idx K, classified *c)
{
    const double *scores = c->scores, *w = t->w;
    double *p = c->p, *misses = c->miss, *misfit = c->misfit;
    const idx rows = t->rows, count = t->count;
    vec loss = splat(0), low = c->least_margin, high = c->greatest_margin, half = splat(0.5);
    for (idx i = 0; i < rows; i += LANES) {
        /* The padding gets class -1, and is left out of the margins below. */
        vec label = i < count ? load_some(y + i, count - i, -1) : splat(-1), own = splat(0);
        vec top, others = exponentials(scores + i, K, p + i, &top), share = 1 / (1 + others);
        for (idx k = 0; k < K; k++) {
            const idx at = k * PITCH + i;
            vec e = load(p + at), away = absolute(label - (double)k);
            vec miss = ((1 - e) + others) * share;
            own = if_less(away, half, load(scores + at), own);
            store(p + at, e * share);
            store(misses + at, miss);
            store(misfit + at, load(w + i) * if_less(away, half, -miss, e * share));
        }
        for (idx k = 0; k < K; k++) {
            vec margin = own - load(scores + k * PITCH + i);
            vec counts = smaller(absolute(label - (double)k), label + 1);
            low = if_less(counts, half, low, smaller(low, margin));
            high = if_less(counts, half, high, larger(high, margin));
        }
        loss = mul_add(load(w + i), top - own, loss);
        store(c->others + i, others);
    }
    /* A loop of its own: after the exponentials, the chain of operations would be too long. */
    for (idx i = 0; i < rows; i += LANES)
        loss = mul_add(load(w + i), log_one_plus(load(c->others + i)), loss);
    c->least_margin = low, c->greatest_margin = high;
    return total(loss);
}

/* Score the columns from z on: score_rows and log_probabilities. Returns total_loss. */
static double classify(const tile *t, const double *z, const double *y, const double *theta,
                       classified *c)
{
    double *scores = c->scores + (c->classes - c->vectors) * PITCH;
    for (idx a = 0; a < c->vectors; a++)
        tile_times(t, z, theta + a * c->length, c->length, scores + a * PITCH);
    return c->classes == 2 ? classify_scores(t, y, 2, c) : classify_scores(t, y, c->classes, c);
}

/* Entry j of log_loss.gradient_of, over the rows of the tile. */
INLINE double gradient_entry(const tile *t, const double *z, const classified *c, idx j)
{
    const double *misfit = c->misfit + (c->classes - c->vectors + j / c->length) * PITCH;
    return dot(misfit, z + j % c->length * PITCH, t->rows);
}

/* The system from the sums of a pass, with the penalty added, and the loss in its last corner. */
static void write_system(const double *sums, idx size, const pf_table *P, const double *theta,
                         idx m, idx p, double *out)
{
    const double *blocks = sums, *gradient = sums + size - (m + 1);
    double *last = out + m * (m + 1);
    for (idx a = 0; a < m; a += p)
        for (idx b = 0; b <= a; b += p, blocks += blocks_size(p)) {
            write_blocks(blocks, size, p, out + a * (m + 1) + b, NULL, m + 1);
            if (b < a)
                write_blocks(blocks, size, p, out + b * (m + 1) + a, NULL, m + 1);
        }
    last[m] = gradient[m] + gradient[size + m];
    for (idx j = 0; j < m; j++) {
        const double pull = P->width ? dot(packed(P, j), theta, m) : 0;
        if (P->width)
            add_multiple(out + j * (m + 1), 1, packed(P, j), m);
        out[j * (m + 1) + m] = last[j] = -((gradient[j] + pull) + gradient[size + j]);
        last[m] += theta[j] * pull / 2;
    }
}

/* log_loss.logistic_pass. The sums are blocks for each pair of classes, the gradient, the loss. */
static int logistic_pass(const pf_data *data, const pf_basis *basis, const pf_loss *loss,
                         const double *theta, idx m, idx start, idx stop, double *sums, double *out,
                         double *margins)
{
    tile t;
    const pf_table none = {0};
    const pf_data features = {data->X, &none, data->w, data->n, NULL};
    const idx classes = loss->classes, p = 1 + basis->terms->count, vectors = m / p;
    const idx all_blocks = vectors * (vectors + 1) / 2 * blocks_size(p), size = all_blocks + m + 1;
    if (open_tile(&t, &features, basis, 0, CLASSIFIED_SIZE(classes) + (BLOCK + 1) * PITCH))
        return 1;
    classified c = lay_out_classes(t.spare, classes, m, p);
    double *curvature = t.spare + CLASSIFIED_SIZE(classes), *wz = curvature + PITCH;
    for (; start < stop; start += TILE) {
        double *blocks = sums;
        fill_tile(&t, start, stop);
        add_to_sums(sums, size, size - 1, classify(&t, t.z, packed(data->Y, 0) + start, theta, &c));
        for (idx j = 0; j < m; j++)
            add_to_sums(sums, size, all_blocks + j, gradient_entry(&t, t.z, &c, j));
        for (idx k = classes - vectors; k < classes; k++)
            for (idx l = classes - vectors; l <= k; l++, blocks += blocks_size(p)) {
                for (idx i = 0; i < t.rows; i += LANES) {
                    vec other = k == l ? load(c.miss + l * PITCH + i) : -load(c.p + l * PITCH + i);
                    store(curvature + i, load(t.w + i) * load(c.p + k * PITCH + i) * other);
                }
                add_products(&t, p, curvature, wz, blocks, size);
            }
    }
    if (out)
        write_system(sums, size, loss->P, theta, m, p, out);
    margins[0] = -greatest(-c.least_margin);
    margins[1] = greatest(c.greatest_margin);
    free(t.block);
    return 0;
}

/* log_loss.softmax */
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

/* log_loss.most_likely */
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
