/* Twins of lowess.py and running_sums.py in numerics/smoothing/, and of reference/cleveland.py. */

static void absolute_residuals(const double *y, const double *fitted, idx start, idx stop,
                               double *out)
{
    for (idx i = start; i < stop; i++)
        out[i] = fabs(y[i] - fitted[i]);
}

static void robustness_weights(const double *sizes, double limit, double rounding, idx start,
                               idx stop, double *out)
{
    for (idx i = start; i < stop; i++) {
        const double e = sizes[i] / limit, root = e < 1 ? 1 - e * e : 0;
        out[i] = limit <= rounding ? sizes[i] <= rounding : root * root;
    }
}

/* By selection: each round keeps the values on one side of a pivot. `room` has 2n numbers. */
static double quantile(const double *values, const double *w, idx n, double share, double *room)
{
    double missing = 0, *kept = room, *kept_weights = room + n;
    for (idx i = 0; i < n; i++)
        missing += w[i];
    missing *= share;
    for (uint64_t random = 1;; values = kept, w = kept_weights) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        const double pivot = values[(random >> 16) % (uint64_t)n];
        vec below = splat(0), above = splat(0), all = splat(0);
        for (idx i = 0; i < n; i += LANES) {
            const vec value = load_some(values + i, n - i, 0), weight = load_some(w + i, n - i, 0);
            below += if_less(value, splat(pivot), weight, splat(0));
            above += if_less(splat(pivot), value, weight, splat(0));
            all += weight;
        }
        const double side = total(below) >= missing ? -1 : 1;
        if (side > 0 && (missing -= total(all - above)) <= 0)
            return pivot;
        idx count = 0;
        for (idx i = 0; i < n; i++) {
            const double value = values[i];
            kept[count] = value, kept_weights[count] = w[i];
            count += side * value > side * pivot;
        }
        if (!(n = count))
            return pivot;
    }
}

static void neighbour_distances(const double *x, idx n, idx k, const double *queries, idx start,
                                idx stop, double *out)
{
    for (idx i = start, first = 0; i < stop; i++) {
        const double q = queries[i];
        while (first + k < n && q - x[first] > x[first + k] - q)
            first++;
        out[i] = q - x[first] > x[first + k - 1] - q ? q - x[first] : x[first + k - 1] - q;
    }
}

/* running_sums.Window, with the first point that is not below q. */
typedef struct {
    double q, h;
    idx start, middle, stop;
} lowess_window;

/* The sums of the weights times 1, t and t^2, and of the weighted y - level times 1 and t. */
typedef struct {
    double origin, w, t, tt, y, ty;
} line_sums;

INLINE void add_to_line(vec *sums, vec x, vec y, vec weight, const lowess_window *window,
                        double origin, double level)
{
    const double per_h = 1 / window->h;
    const vec t = (x - origin) * per_h, v = y - level;
    const vec distance = absolute(x - window->q), d = distance * per_h;
    const vec root = (window->h - distance) * per_h * mul_add(d, d + 1, splat(1)); /* 1 - d^3 */
    const vec w = (root * root) * (root * weight), wt = w * t;
    sums[0] += w, sums[1] += wt, sums[2] = mul_add(wt, t, sums[2]);
    sums[3] = mul_add(w, v, sums[3]), sums[4] = mul_add(wt, v, sums[4]);
}

static line_sums sum_line(const pf_points *points, lowess_window window, double origin,
                          double level)
{
    const double *x = points->x, *y = points->y, *w = points->weights;
    vec sums[5] = {splat(0), splat(0), splat(0), splat(0), splat(0)};
    idx i = window.start;
    for (; i + LANES <= window.stop; i += LANES)
        add_to_line(sums, load(x + i), load(y + i), load(w + i), &window, origin, level);
    const idx left = window.stop - i;
    if (left)
        add_to_line(sums, load_some(x + i, left, origin), load_some(y + i, left, level),
                    load_some(w + i, left, 0), &window, origin, level);
    return (line_sums){origin,         total(sums[0]), total(sums[1]),
                       total(sums[2]), total(sums[3]), total(sums[4])};
}

INLINE double tricube_weight(const pf_points *points, const lowess_window *window, idx i)
{
    const double distance = fabs(points->x[i] - window->q), d = distance / window->h;
    const double root = (window->h - distance) / window->h * (1 + d + d * d);
    return points->weights[i] * root * root * root;
}

/* One pass about the point beside q does it, unless the weight lies so far from there that the
 * variance cancels. Then a second pass is made about the heaviest point, as in Python. */
static void plain_line(const pf_points *points, const lowess_window *window, const pf_rules *rules,
                       int variances, double *fit, idx step)
{
    const double *x = points->x, q = window->q, h = window->h;
    const idx start = window->start, stop = window->stop;
    fit[0] = fit[step] = fit[2 * step] = NAN;
    if (stop == start || (stop == start + 1 && points->sizes[start] < 2))
        return;
    const idx beside = window->middle < start ? start : least(window->middle, stop - 1);
    idx from = beside;
    line_sums s = sum_line(points, *window, x[from], points->y[from]);
    if (!(s.tt - s.t / s.w * s.t > s.tt / sqrt(rules->cancellation))) {
        double heaviest = 0;
        for (idx i = start; i < stop; i++)
            if (tricube_weight(points, window, i) > heaviest)
                heaviest = tricube_weight(points, window, from = i);
        s = sum_line(points, *window, x[from], points->y[from]);
    }
    if (!(s.w > 0))
        return;
    const double mean = s.t / s.w, variance = (s.tt - mean * s.t) / s.w;
    const double tie = rules->tie * fmax(-x[start], x[stop - 1]) / h;
    const double offset = (q - s.origin) / h - mean,
                 tilt = variance > tie * tie ? offset / variance : 0;
    fit[0] = points->y[from] + (s.y + tilt * (s.ty - mean * s.y)) / s.w;
    fit[step] = x[beside] == q ? points->weights[beside] / s.w * (1 + tilt * offset) : 0;
    fit[2 * step] = 0;
    for (idx i = start; variances && i < stop; i++) {
        const double l =
            tricube_weight(points, window, i) / s.w * (1 + tilt * ((x[i] - s.origin) / h - mean));
        fit[2 * step] += l * l / (points->weights[i] / points->mean_r[i]);
    }
}

#define LONGEST_MOMENTS 24 /* 3 * power + 3, in whole vectors */
#define MOMENT_VECTORS(power) ((3 * (power) + 2) / LANES + 1)

/* The moments of two columns, with successive powers in the lanes. */
typedef struct {
    vec of[2][LONGEST_MOMENTS / LANES];
} lowess_moments;

/* A group of queries. Its two columns are the weights, and the weights times y - level. With the
 * power 6 it has one: the weights times mean_r. */
typedef struct {
    const pf_points *points;
    const lowess_window *windows;
    idx count, left, right;
    double unit, per_unit, level;
} lowess_group;

/* The first column, at the vector of points from i on. */
INLINE vec first_column(const pf_points *points, idx i, int power)
{
    const vec w = load(points->weights + i);
    return power == 3 ? w : w * load(points->mean_r + i);
}

INLINE double sum_first_column(const pf_points *points, idx start, idx stop, int power)
{
    double sum = 0;
    for (; start + SWATH <= stop; start += SWATH) {
        vec swath = splat(0);
        for (int v = 0; v < WAYS; v++)
            swath += first_column(points, start + v * LANES, power);
        sum += total(swath);
    }
    for (; start < stop; start++)
        sum += points->weights[start] * (power == 3 ? 1 : points->mean_r[start]);
    return sum;
}

/* The moments of whole swaths of points, which are worked on side by side. */
INLINE void sum_swaths(const lowess_group *g, idx start, idx stop, double origin, int power,
                       double moments[2][LONGEST_MOMENTS])
{
    const pf_points *points = g->points;
    vec sums[2][LONGEST_MOMENTS];
    memset(sums, 0, sizeof sums);
    for (; start < stop; start += SWATH) {
        vec terms[WAYS], t[WAYS], y[WAYS];
        for (int v = 0; v < WAYS; v++) {
            const idx i = start + v * LANES;
            terms[v] = first_column(points, i, power), y[v] = load(points->y + i) - g->level;
            t[v] = (load(points->x + i) - origin) * g->per_unit;
        }
        for (int j = 0; j < 3 * power + 3; j++) {
            sums[0][j] += (terms[0] + terms[1]) + (terms[2] + terms[3]);
            vec sum = sums[1][j];
            for (int v = 0; v < WAYS; v++)
                sum = mul_add(terms[v], y[v], sum), terms[v] *= t[v];
            if (power == 3)
                sums[1][j] = sum;
        }
    }
    for (int j = 0; j < LONGEST_MOMENTS; j++)
        moments[0][j] = total(sums[0][j]), moments[1][j] = total(sums[1][j]);
}

/* Add the points [start, stop) to the moments. */
INLINE void add_points(const lowess_group *g, idx start, idx stop, double origin, int power,
                       lowess_moments *moments)
{
    static const double has_bit[3][8] = {
        {0, 1, 0, 1, 0, 1, 0, 1}, {0, 0, 1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 1, 1, 1, 1}};
    const pf_points *points = g->points;
    if (stop - start >= 2 * SWATH) {
        double more[2][LONGEST_MOMENTS];
        const idx end = stop - (stop - start) % SWATH;
        sum_swaths(g, start, end, origin, power, more);
        UNROLL
        for (int j = 0; j < MOMENT_VECTORS(power); j++)
            for (int column = 0; column < 2; column++)
                moments->of[column][j] += load(more[column] + j * LANES);
        start = end;
    }
    for (idx i = start; i < stop; i++) {
        const vec y = splat(points->y[i] - g->level);
        vec t = splat((points->x[i] - origin) * g->per_unit);
        vec terms = splat(points->weights[i] * (power == 3 ? 1 : points->mean_r[i]));
        /* Lane k gets t^k, and t ends as t^LANES. */
        for (int bit = 0; 1 << bit < LANES; bit++, t *= t)
            terms *= if_less(splat(0), load(has_bit[bit]), t, splat(1));
        UNROLL
        for (int j = 0; j < MOMENT_VECTORS(power); j++, terms *= t) {
            moments->of[0][j] += terms;
            if (power == 3)
                moments->of[1][j] = mul_add(terms, y, moments->of[1][j]);
        }
    }
}

/* The line_sums of LANES windows side by side. */
typedef struct {
    vec origin, w, t, tt, y, ty;
} part_sums;

/* The moments of LANES windows, before they are multiplied by their cubics. */
typedef struct {
    vec moments[2][LONGEST_MOMENTS / LANES][LANES];
    double origin[LANES], q[LANES], h[LANES];
} moment_batch;

#define BATCHES 8 /* are filled and then finished, which lets the processor overlap them */

/* One column's first three moments, after each weight is multiplied by the cubic to this power. */
INLINE void times_cubics(const vec (*moments)[LANES], const vec *cubic, int power, vec *m)
{
    UNROLL
    for (int j = 0; j < MOMENT_VECTORS(power); j++) {
        for (int k = 0; k < LANES; k++)
            m[j * LANES + k] = moments[j][k];
        transpose_block(m + j * LANES);
    }
    UNROLL
    for (int length = 3 * power; length > 0; length -= 3)
        UNROLL
        for (int j = 0; j < length; j++) {
            const vec low = mul_add(cubic[1], m[j + 1], cubic[0] * m[j]);
            m[j] = mul_add(cubic[3], m[j + 3], mul_add(cubic[2], m[j + 2], low));
        }
}

INLINE part_sums finish_batch(const moment_batch *batch, double side, double unit, int power)
{
    const vec per_h = side / load(batch->h), origin = load(batch->origin);
    const vec offset = origin - load(batch->q), d = offset * per_h, s = unit * per_h;
    const vec at_origin = (side * load(batch->h) - offset) * per_h * (1 + d + d * d);
    const vec cubic[4] = {at_origin, -3 * d * d * s, -3 * d * s * s, -s * s * s};
    vec m[LONGEST_MOMENTS];
    times_cubics(batch->moments[0], cubic, power, m);
    part_sums sums = {origin, m[0], m[1], m[2], splat(0), splat(0)};
    if (power == 3) {
        times_cubics(batch->moments[1], cubic, power, m);
        sums.y = m[0], sums.ty = m[1];
    }
    return sums;
}

/* running_sums.window_parts, for part 0 to 3 from the left. */
INLINE void sum_part(const lowess_group *g, int part, int power, part_sums *out)
{
    const pf_points *points = g->points;
    const idx split = part < 2 ? g->left : g->right, step = part % 2 ? 1 : -1;
    const idx span = BATCHES * LANES, spans = (g->count + span - 1) / span;
    const lowess_moments none = {0};
    lowess_moments moments = none;
    moment_batch batches[BATCHES];
    double weight = 0, weight_at_origin = 0, origin = g->windows[0].q;
    for (idx round = 0, end = split; round < spans; round++) {
        const idx first = (step > 0 ? round : spans - 1 - round) * span;
        const idx count = round_up(least(span, g->count - first), LANES);
        for (idx turn = 0; turn < count; turn++) {
            const size_t k = (size_t)(step > 0 ? turn : count - 1 - turn);
            const lowess_window *at = g->windows + least(first + (idx)k, g->count - 1);
            const idx wanted = part == 0 ? at->start : part == 3 ? at->stop : at->middle;
            if ((wanted - end) * step > 0) {
                weight +=
                    sum_first_column(points, least(end, wanted), step > 0 ? wanted : end, power);
                if (weight > 2 * weight_at_origin) {
                    origin = points->x[wanted - (step > 0)], weight_at_origin = weight, end = split;
                    moments = none;
                }
                add_points(g, least(end, wanted), step > 0 ? wanted : end, origin, power, &moments);
                end = wanted;
            }
            moment_batch *batch = batches + k / LANES;
            for (int column = 0; column < 1 + (power == 3); column++) {
                UNROLL
                for (int j = 0; j < MOMENT_VECTORS(power); j++)
                    batch->moments[column][j][k % LANES] = moments.of[column][j];
            }
            batch->origin[k % LANES] = origin;
            batch->q[k % LANES] = at->q, batch->h[k % LANES] = at->h;
        }
        for (idx b = 0; b < count / LANES; b++)
            out[first / LANES + b] = finish_batch(batches + b, part < 2 ? -1 : 1, g->unit, power);
    }
}

/* running_sums.joined, for both columns. The four parts are `apart`. */
INLINE part_sums joined_parts(const part_sums *parts, idx apart, vec origin, double per_unit)
{
    part_sums s = {origin, splat(0), splat(0), splat(0), splat(0), splat(0)};
    for (int k = 0; k < 4; k++) {
        const part_sums *part = parts + k * apart;
        const vec shift = (part->origin - origin) * per_unit;
        s.w += part->w, s.t += part->t + shift * part->w;
        s.tt += part->tt + shift * (2 * part->t + shift * part->w);
        s.y += part->y, s.ty += part->ty + shift * part->y;
    }
    return s;
}

/* `parts` has room for 4 sums a window, and for the variances as many again. */
static void running_lines(const pf_points *points, const lowess_window *windows, idx count,
                          const pf_rules *rules, int variances, part_sums *parts, double *fit,
                          idx step)
{
    const double *x = points->x, first = windows[0].q, unit = windows[0].h, per_unit = 1 / unit;
    const idx last = windows[count - 1].stop - (windows[count - 1].stop > 0);
    const lowess_group g = {points,
                            windows,
                            count,
                            count_below(x, points->n, first + rules->left_split * unit),
                            count_below(x, points->n, first + rules->right_split * unit),
                            unit,
                            per_unit,
                            points->y[least(windows[0].middle, last)]};
    const double tie = rules->tie * fmax(-x[windows[0].start], x[last]) / unit;
    const idx apart = round_up(count, LANES) / LANES;
    for (int part = 0; part < 4; part++) {
        sum_part(&g, part, 3, parts + part * apart);
        if (variances)
            sum_part(&g, part, 6, parts + (4 + part) * apart);
    }
    for (idx k = 0; k < count; k += LANES, parts++) {
        double q[LANES], own[LANES], margins[LANES]; /* `own` is the weight of a point at q */
        for (int lane = 0; lane < LANES; lane++) {
            const lowess_window *window = windows + least(k + lane, count - 1);
            const idx i = least(window->middle, points->n - 1);
            q[lane] = window->q, own[lane] = x[i] == window->q ? points->weights[i] : 0;
        }
        vec origin = parts->origin, heaviest = parts->w, uncancelled = splat(0);
        for (int part = 0; part < 4; part++) {
            const part_sums *s = parts + part * apart;
            origin = if_less(heaviest, s->w, s->origin, origin), heaviest = larger(s->w, heaviest);
            uncancelled += absolute(s->tt);
        }
        const part_sums s = joined_parts(parts, apart, origin, per_unit);
        const vec per_weight = 1 / s.w, mean = s.t * per_weight, spread = s.tt - mean * s.t;
        const vec offset = (load(q) - origin) * per_unit - mean, tilt = offset * s.w / spread;
        store_some(fit + k, count - k, g.level + (s.y + tilt * (s.ty - mean * s.y)) * per_weight);
        store_some(fit + step + k, count - k, load(own) * per_weight * (1 + tilt * offset));
        if (variances) {
            const part_sums r = joined_parts(parts + 4 * apart, apart, origin, per_unit);
            const vec a = 1 - tilt * mean, sum = a * a * r.w + tilt * (2 * a * r.t + tilt * r.tt);
            store_some(fit + 2 * step + k, count - k, sum / s.w / s.w);
        }
        const vec needed = (s.tt + uncancelled) / rules->cancellation + s.w * tie * tie;
        store(margins, if_less(splat(0), s.w, spread - needed, splat(0)));
        for (idx lane = 0; lane < least(LANES, count - k); lane++)
            if (!(margins[lane] > 0))
                plain_line(points, windows + k + lane, rules, variances, fit + k + lane, step);
    }
}

/* count_below, if it is likely to be close to `guess`. */
INLINE idx count_below_near(const double *x, idx n, double limit, idx guess)
{
    if (guess + 4 > n || (guess > 0 && x[guess - 1] >= limit) || x[guess + 3] < limit)
        return guess == n && (!n || x[n - 1] < limit) ? n : count_below(x, n, limit);
    return guess + (x[guess] < limit) + (x[guess + 1] < limit) + (x[guess + 2] < limit);
}

INLINE lowess_window window_at(const pf_points *points, double q, double h, double tie,
                               lowess_window before)
{
    const double *x = points->x, inside = h - tie * (fabs(q) + h);
    const idx n = points->n;
    idx start = count_below_near(x, n, q - inside, before.start);
    start += start < n && x[start] == q - inside;
    const idx stop = count_below_near(x, n, q + inside, before.stop);
    return (lowess_window){q, h, start, count_below_near(x, n, q, before.middle),
                           stop > start ? stop : start};
}

/* `out` comes zeroed. */
static int line_fits(const pf_points *points, const double *queries, const double *radii, idx count,
                     const pf_rules *rules, int variances, idx start, idx stop, double *out)
{
    lowess_window *windows = malloc((size_t)(stop - start + 1) * sizeof *windows), window = {0};
    void *block;
    const idx room = (stop - start + LANES) * (variances ? 8 : 4) * 6; /* 6 numbers in each sum */
    part_sums *parts = (part_sums *)(void *)scratch(&block, room);
    const int failed = !windows || !parts;
    for (idx size; !failed && start < stop; start += size) {
        const double end = queries[start] + rules->group_width * radii[start];
        for (size = 0; !size || (start + size < stop && queries[start + size] <= end); size++)
            window = windows[size] =
                window_at(points, queries[start + size], radii[start + size], rules->tie, window);
        const idx spanned = windows[0].stop - windows[0].start;
        if (size >= rules->fewest_queries && spanned && spanned >= rules->fewest_points)
            running_lines(points, windows, size, rules, variances, parts, out + start, count);
        else
            for (idx k = 0; k < size; k++)
                plain_line(points, windows + k, rules, variances, out + start + k, count);
    }
    free(windows), free(block);
    return failed;
}
