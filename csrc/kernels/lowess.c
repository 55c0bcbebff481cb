/* Twins of numerics/smoothing/lowess.py, and of the robustness steps in reference/cleveland.py. */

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

/* A weighted quantile, by selection: each round keeps the values on one side of a pivot.
 * `room` has 2n numbers. */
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

static line_sums sum_line(const pf_lowess_points *points, lowess_window window, double origin,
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

INLINE double tricube_weight(const pf_lowess_points *points, const lowess_window *window, idx i)
{
    const double distance = fabs(points->x[i] - window->q), d = distance / window->h;
    const double root = (window->h - distance) / window->h * (1 + d + d * d);
    return points->weights[i] * root * root * root;
}

/* The line in one window: its value, leverage and variance go `step` apart into `fit`.
 * One pass about the point beside q does it, unless the weight lies so far from there that the
 * variance cancels. Then a second pass is made about the heaviest point, as in Python. */
static void direct_line(const pf_lowess_points *points, const lowess_window *window,
                        const pf_lowess_thresholds *thresholds, int variances, double *fit,
                        idx step)
{
    const double *x = points->x, q = window->q, h = window->h;
    const idx start = window->start, stop = window->stop;
    fit[0] = fit[step] = fit[2 * step] = NAN;
    if (stop == start || (stop == start + 1 && points->sizes[start] < 2))
        return;
    const idx beside = window->middle < start ? start : least(window->middle, stop - 1);
    idx from = beside;
    line_sums s = sum_line(points, *window, x[from], points->y[from]);
    if (!(s.tt - s.t / s.w * s.t > s.tt / sqrt(thresholds->cancellation))) {
        double heaviest = 0;
        for (idx i = start; i < stop; i++)
            if (tricube_weight(points, window, i) > heaviest)
                heaviest = tricube_weight(points, window, from = i);
        s = sum_line(points, *window, x[from], points->y[from]);
    }
    if (!(s.w > 0))
        return;
    const double mean = s.t / s.w, variance = (s.tt - mean * s.t) / s.w;
    const double tie = thresholds->tie * fmax(-x[start], x[stop - 1]) / h;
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

/* The lines of a group of windows, from running sums.
 * `parts` has room for 4 sums a window, and for the variances as many again. */
static void running_lines(const pf_lowess_points *points, const lowess_window *windows, idx count,
                          const pf_lowess_thresholds *thresholds, int variances, part_sums *parts,
                          double *fit, idx step)
{
    const double *x = points->x, first = windows[0].q, unit = windows[0].h, per_unit = 1 / unit;
    const idx last = windows[count - 1].stop - (windows[count - 1].stop > 0);
    const lowess_group g = {points,
                            windows,
                            count,
                            count_below(x, points->n, first + thresholds->left_split * unit),
                            count_below(x, points->n, first + thresholds->right_split * unit),
                            unit,
                            per_unit,
                            points->y[least(windows[0].middle, last)]};
    const double tie = thresholds->tie * fmax(-x[windows[0].start], x[last]) / unit;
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
        const vec needed = (s.tt + uncancelled) / thresholds->cancellation + s.w * tie * tie;
        store(margins, if_less(splat(0), s.w, spread - needed, splat(0)));
        for (idx lane = 0; lane < least(LANES, count - k); lane++)
            if (!(margins[lane] > 0))
                direct_line(points, windows + k + lane, thresholds, variances, fit + k + lane,
                            step);
    }
}

/* How many of the sorted x are below `limit`: quick if that is a little above `guess`. */
INLINE idx count_below_near(const double *x, idx n, double limit, idx guess)
{
    if (guess + 4 > n || (guess > 0 && x[guess - 1] >= limit) || x[guess + 3] < limit)
        return guess == n && (!n || x[n - 1] < limit) ? n : count_below(x, n, limit);
    return guess + (x[guess] < limit) + (x[guess + 1] < limit) + (x[guess + 2] < limit);
}

INLINE lowess_window window_at(const pf_lowess_points *points, double q, double h, double tie,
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
static int line_fits(const pf_lowess_points *points, const double *queries, const double *radii,
                     idx count, const pf_lowess_thresholds *thresholds, int variances, idx start,
                     idx stop, double *out)
{
    lowess_window *windows = malloc((size_t)(stop - start + 1) * sizeof *windows), window = {0};
    void *block;
    const idx room = (stop - start + LANES) * (variances ? 8 : 4) * 6; /* 6 numbers in each sum */
    part_sums *parts = (part_sums *)(void *)scratch(&block, room);
    const int failed = !windows || !parts;
    for (idx size; !failed && start < stop; start += size) {
        const double end = queries[start] + thresholds->group_width * radii[start];
        for (size = 0; !size || (start + size < stop && queries[start + size] <= end); size++)
            window = windows[size] = window_at(points, queries[start + size], radii[start + size],
                                               thresholds->tie, window);
        const idx spanned = windows[0].stop - windows[0].start;
        if (size >= thresholds->fewest_queries && spanned && spanned >= thresholds->fewest_points)
            running_lines(points, windows, size, thresholds, variances, parts, out + start, count);
        else
            for (idx k = 0; k < size; k++)
                direct_line(points, windows + k, thresholds, variances, out + start + k, count);
    }
    free(windows), free(block);
    return failed;
}
