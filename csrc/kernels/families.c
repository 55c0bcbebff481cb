/* The families of reference/, in the table FAMILIES at the end. A new one needs only a `row`. */

/* Link.mean, and then what Family.derivatives gives. */
typedef struct {
    double mean, loss, residual, curvature;
} response;

static response logistic_row(double y, double score)
{
    const double odds = exp(-fabs(score)), more = 1 / (1 + odds), less = odds / (1 + odds);
    const double p = score >= 0 ? more : less, not_p = score >= 0 ? less : more;
    const double margin = y != 0 ? score : -score;
    return (response){p, log1p(odds) - fmin(margin, 0), y != 0 ? not_p : -p, p * not_p};
}

static response poisson_row(double y, double score)
{
    const double mean = score >= 709 ? INFINITY : exp(score);
    return (response){mean, mean - y * score, y - mean, mean};
}

static double poisson_least_loss(double y) { return y != 0 ? y - y * log(y) : 0; }

static double poisson_log_constant(double y) { return -lgamma(y + 1); }

/* The same rows again, a tile at a time and several times as quickly: see `family_tile`. */

/* The rows [i, i + LANES) of a target, with zeros in the padding. */
INLINE vec target_at(const tile *t, const double *y, idx i)
{
    return i < t->count ? load_some(y + i, t->count - i, 0) : splat(0);
}

static double logistic_tile(const tile *t, const double *y, const double *scores, double *residuals,
                            double *curvature)
{
    vec loss = splat(0);
    for (idx i = 0; i < t->rows; i += WAYS * LANES) {
        vec odds[WAYS]; /* of the less likely class; kept in `residuals` for now */
        for (int v = 0; v < WAYS; v++)
            odds[v] = absolute(load(scores + i + v * LANES));
        exp_each(odds, -1, WAYS);
        for (int v = 0; v < WAYS; v++)
            store(residuals + i + v * LANES, odds[v]);
    }
    for (idx i = 0; i < t->rows; i += LANES) {
        const vec w = load(t->w + i), sign = 2 * target_at(t, y, i) - 1;
        const vec odds = load(residuals + i);
        const vec margin = sign * load(scores + i), likelier = 1 / (1 + odds);
        const vec wrong = if_less(splat(0), margin, odds * likelier, likelier);
        store(residuals + i, w * sign * wrong);
        store(curvature + i, w * odds * likelier * likelier);
        loss = mul_add(w, log_one_plus(odds) - smaller(splat(0), margin), loss);
    }
    return total(loss);
}

static double poisson_tile(const tile *t, const double *y, const double *scores, double *residuals,
                           double *curvature)
{
    vec loss = splat(0);
    for (idx i = 0; i < t->rows; i += WAYS * LANES) {
        vec score[WAYS], mu[WAYS];
        for (int v = 0; v < WAYS; v++) {
            score[v] = load(scores + i + v * LANES);
            mu[v] = smaller(score[v], splat(709));
        }
        exp_each(mu, 1, WAYS);
        for (int v = 0; v < WAYS; v++) {
            const idx at = i + v * LANES;
            const vec w = load(t->w + at), count = target_at(t, y, at);
            const vec mean = if_less(score[v], splat(709), mu[v], splat(INFINITY));
            store(residuals + at, w * (count - mean));
            store(curvature + at, w * mean);
            loss = mul_add(w, mean - count * score[v], loss);
        }
    }
    return total(loss);
}

typedef struct {
    const char *name; /* Family.name */
    response (*row)(double y, double score);
    double (*information)(double score); /* NULL if that is the row's curvature */
    /* These may be NULL too. The first two then give 0. */
    double (*least_loss)(double y);
    double (*log_constant)(double y);
    double (*quick)(const tile *t, const double *y, const double *scores, double *residuals,
                    double *curvature);
} family_entry;

static const family_entry FAMILIES[] = {
    {.name = "logistic", .row = logistic_row, .quick = logistic_tile},
    {.name = "poisson",
     .row = poisson_row,
     .least_loss = poisson_least_loss,
     .log_constant = poisson_log_constant,
     .quick = poisson_tile},
    {.name = "softmax"}, /* It has several scores, and its own loop in likelihood.c. */
};

/* The place of a family in the table, or -1 if none of this name takes so many scores. */
static int family_number(const char *name, idx scores)
{
    for (int k = 0; k < (int)(sizeof FAMILIES / sizeof *FAMILIES); k++)
        if (!strcmp(name, FAMILIES[k].name) && (FAMILIES[k].row ? scores == 1 : scores > 1))
            return k;
    return -1;
}

/* Writes each row's residual and curvature, times its weight. Returns the weighted loss. */
static double family_tile(int family, const tile *t, const double *y, const double *scores,
                          double *residuals, double *curvature)
{
    if (FAMILIES[family].quick)
        return FAMILIES[family].quick(t, y, scores, residuals, curvature);
    double loss = 0;
    for (idx i = 0; i < t->rows; i++) {
        const response r = i < t->count ? FAMILIES[family].row(y[i], scores[i]) : (response){0};
        residuals[i] = t->w[i] * r.residual, curvature[i] = t->w[i] * r.curvature;
        loss += t->w[i] * r.loss;
    }
    return loss;
}
