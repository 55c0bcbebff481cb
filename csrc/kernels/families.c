/* The families of reference/, in the table FAMILIES at the end. A new one needs only a `row`.
 * Each function is given Family.theta, which only the negative binomial uses. */

/* Link.mean, and then what Family.derivatives gives. */
typedef struct {
    double mean, loss, residual, curvature;
} response;

/* For y successes and `failures`, at these log-odds. The mean is the probability of a success. */
static response trials_row(double y, double failures, double log_odds)
{
    const double odds = exp(-fabs(log_odds)), more = 1 / (1 + odds), less = odds / (1 + odds);
    const double p = log_odds >= 0 ? more : less, not_p = log_odds >= 0 ? less : more;
    const double surprise = log_odds < 0 ? y * -log_odds : failures * log_odds, n = y + failures;
    return (response){p, n * log1p(odds) + surprise, y * not_p - failures * p, n * p * not_p};
}

static double exp_or_infinity(double score) { return score >= 709 ? INFINITY : exp(score); }

static double y_log_y(double y) { return y != 0 ? y * log(y) : 0; }

static response logistic_row(double y, double score, double theta)
{
    (void)theta;
    return trials_row(y, 1 - y, score);
}

static double logistic_least_loss(double y, double theta)
{
    (void)theta;
    return 0 - y_log_y(y) - y_log_y(1 - y);
}

static response poisson_row(double y, double score, double theta)
{
    (void)theta;
    const double mean = exp_or_infinity(score);
    return (response){mean, mean - y * score, y - mean, mean};
}

static double poisson_least_loss(double y, double theta) { return (void)theta, y - y_log_y(y); }

static double poisson_log_constant(double y, double theta) { return (void)theta, -lgamma(y + 1); }

static response gamma_row(double y, double score, double theta)
{
    (void)theta;
    const double ratio = y * exp_or_infinity(-score);
    return (response){exp_or_infinity(score), ratio + score, ratio - 1, ratio};
}

static double gamma_least_loss(double y, double theta) { return (void)theta, 1 + log(y); }

static vec gamma_information(vec score, double theta) { return (void)score, (void)theta, splat(1); }

static response negative_binomial_row(double y, double score, double theta)
{
    response r = trials_row(y, theta, score - log(theta));
    r.mean = exp_or_infinity(score);
    return r;
}

static double negative_binomial_least_loss(double y, double theta)
{
    return y != 0 ? y * log1p(theta / y) + theta * log1p(y / theta) : 0;
}

/* reference.distributions.log_beta */
static double log_beta(double a, double b)
{
    const double small = fmin(a, b), large = fmax(a, b), both = a + b;
    if (large < 1000)
        return lgamma(a) + lgamma(b) - lgamma(both);
    const double series = (1 / large - 1 / both) / 12 - (pow(large, -3) - pow(both, -3)) / 360;
    const double growth = (large - 0.5) * log1p(small / large) + small * log(both) - small;
    return lgamma(small) - growth + series;
}

static double negative_binomial_log_constant(double y, double theta)
{
    return -log_beta(y + 1, theta) - log(y + theta);
}

static vec negative_binomial_information(vec score, double theta)
{
    const vec mean = exp_negative(smaller(score, splat(709)));
    return theta * (mean / (mean + theta));
}

/* The same rows again, a tile at a time and several times as quickly: see `family_tile`. */

/* The rows [i, i + LANES) of a target, with zeros in the padding. */
INLINE vec target_at(const tile *t, const double *y, idx i)
{
    return i < t->count ? load_some(y + i, t->count - i, 0) : splat(0);
}

/* `trials_row`, with the log-odds `shift` below the scores, and `failures` + `more` * y failures. */
INLINE double trials_tile(const tile *t, const double *y, const double *scores, double shift,
                          double failures, double more, double *residuals, double *curvature)
{
    vec loss = splat(0);
    for (idx i = 0; i < t->rows; i += WAYS * LANES) {
        vec odds[WAYS]; /* of the less likely outcome; kept in `residuals` for now */
        for (int v = 0; v < WAYS; v++)
            odds[v] = absolute(load(scores + i + v * LANES) - shift);
        exp_each(odds, -1, WAYS);
        for (int v = 0; v < WAYS; v++)
            store(residuals + i + v * LANES, odds[v]);
    }
    for (idx i = 0; i < t->rows; i += LANES) {
        const vec w = load(t->w + i), s = load(scores + i) - shift, zero = splat(0);
        const vec ones = target_at(t, y, i), zeros = failures + more * ones, n = ones + zeros;
        const vec odds = load(residuals + i), likelier = 1 / (1 + odds), other = odds * likelier;
        const vec p = if_less(s, zero, other, likelier), not_p = if_less(s, zero, likelier, other);
        store(residuals + i, w * (ones * not_p - zeros * p));
        store(curvature + i, w * n * other * likelier);
        loss = mul_add(w, n * log_one_plus(odds) + if_less(s, zero, -ones, zeros) * s, loss);
    }
    return total(loss);
}

static double logistic_tile(const tile *t, const double *y, const double *scores, double theta,
                            double *residuals, double *curvature)
{
    (void)theta;
    return trials_tile(t, y, scores, 0, 1, -1, residuals, curvature);
}

static double negative_binomial_tile(const tile *t, const double *y, const double *scores,
                                     double theta, double *residuals, double *curvature)
{
    return trials_tile(t, y, scores, log(theta), theta, 0, residuals, curvature);
}

static double gamma_tile(const tile *t, const double *y, const double *scores, double theta,
                         double *residuals, double *curvature)
{
    (void)theta;
    vec loss = splat(0);
    for (idx i = 0; i < t->rows; i += LANES) {
        const vec w = load(t->w + i), score = load(scores + i);
        const vec inverse = exp_negative(smaller(-score, splat(709)));
        const vec ratio = target_at(t, y, i) * if_less(-score, splat(709), inverse, splat(INFINITY));
        store(residuals + i, w * (ratio - 1));
        store(curvature + i, w * ratio);
        loss = mul_add(w, ratio + score, loss);
    }
    return total(loss);
}

static double poisson_tile(const tile *t, const double *y, const double *scores, double theta,
                           double *residuals, double *curvature)
{
    (void)theta;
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
    response (*row)(double y, double score, double theta);
    vec (*information)(vec score, double theta); /* NULL if that is the row's curvature */
    /* These may be NULL too. The first two then give 0. */
    double (*least_loss)(double y, double theta);
    double (*log_constant)(double y, double theta);
    double (*quick)(const tile *t, const double *y, const double *scores, double theta,
                    double *residuals, double *curvature);
} family_entry;

static const family_entry FAMILIES[] = {
    {.name = "logistic",
     .row = logistic_row,
     .least_loss = logistic_least_loss,
     .quick = logistic_tile},
    {.name = "poisson",
     .row = poisson_row,
     .least_loss = poisson_least_loss,
     .log_constant = poisson_log_constant,
     .quick = poisson_tile},
    {.name = "gamma",
     .row = gamma_row,
     .information = gamma_information,
     .least_loss = gamma_least_loss,
     .quick = gamma_tile},
    {.name = "negative binomial",
     .row = negative_binomial_row,
     .information = negative_binomial_information,
     .least_loss = negative_binomial_least_loss,
     .log_constant = negative_binomial_log_constant,
     .quick = negative_binomial_tile},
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
static double family_tile(pf_family family, const tile *t, const double *y, const double *scores,
                          double *residuals, double *curvature)
{
    const family_entry *f = FAMILIES + family.number;
    if (f->quick)
        return f->quick(t, y, scores, family.theta, residuals, curvature);
    double loss = 0;
    for (idx i = 0; i < t->rows; i++) {
        const response r = i < t->count ? f->row(y[i], scores[i], family.theta) : (response){0};
        residuals[i] = t->w[i] * r.residual, curvature[i] = t->w[i] * r.curvature;
        loss += t->w[i] * r.loss;
    }
    return loss;
}
