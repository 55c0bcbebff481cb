/* The twin of numerics/smoothing/running_sums.py, which explains the four parts of a window.
 *
 * These are the sums of LOWESS for a group of nearby queries. The tricube weight is a cubic to the
 * `power` 3, and the variances need its square, the power 6. lowess.c makes the lines from them.
 */

/* The points from `start` to `stop` are nearer to q than h. `middle` is the first not below q. */
typedef struct {
    double q, h;
    idx start, middle, stop;
} lowess_window;

#define LONGEST_MOMENTS 24 /* 3 * power + 3, in whole vectors */
#define MOMENT_VECTORS(power) ((3 * (power) + 2) / LANES + 1)

/* The moments of two columns, with successive powers in the lanes. */
typedef struct {
    vec of[2][LONGEST_MOMENTS / LANES];
} lowess_moments;

/* A group of queries. Its two columns are the weights, and the weights times y - level. With the
 * power 6 it has one: the weights times mean_r. */
typedef struct {
    const pf_lowess_points *points;
    const lowess_window *windows;
    idx count, left, right;
    double unit, per_unit, level;
} lowess_group;

/* The first column, at the vector of points from i on. */
INLINE vec first_column(const pf_lowess_points *points, idx i, int power)
{
    const vec w = load(points->weights + i);
    return power == 3 ? w : w * load(points->mean_r + i);
}

INLINE double sum_first_column(const pf_lowess_points *points, idx start, idx stop, int power)
{
    double sum = 0;
    for (; start + ROWS_AT_ONCE <= stop; start += ROWS_AT_ONCE) {
        vec turn = splat(0);
        for (int v = 0; v < WAYS; v++)
            turn += first_column(points, start + v * LANES, power);
        sum += total(turn);
    }
    for (; start < stop; start++)
        sum += points->weights[start] * (power == 3 ? 1 : points->mean_r[start]);
    return sum;
}

/* The moments of a multiple of ROWS_AT_ONCE points, which are worked on side by side. */
INLINE void sum_whole_turns(const lowess_group *g, idx start, idx stop, double origin, int power,
                            double moments[2][LONGEST_MOMENTS])
{
    const pf_lowess_points *points = g->points;
    vec sums[2][LONGEST_MOMENTS];
    memset(sums, 0, sizeof sums);
    for (; start < stop; start += ROWS_AT_ONCE) {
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
    const pf_lowess_points *points = g->points;
    if (stop - start >= 2 * ROWS_AT_ONCE) {
        double more[2][LONGEST_MOMENTS];
        const idx end = stop - (stop - start) % ROWS_AT_ONCE;
        sum_whole_turns(g, start, end, origin, power, more);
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

/* The weighted sums of 1, t, t^2, y and t y, for LANES windows side by side. */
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

/* The sums of each window over its part 0, 1, 2 or 3, counted from the left. */
INLINE void sum_part(const lowess_group *g, int part, int power, part_sums *out)
{
    const pf_lowess_points *points = g->points;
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

/* The sums over whole windows, about this origin. The four parts are `apart`. */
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
