/* Twin of lowess.lowess_fits. */

/* Sums of the weights, times 1, u, u^2, v and u v: u = (x - x0) / h and v = y - y0. */
typedef struct {
    vec w, u, uu, v, uv;
} line_sums;

INLINE void add_points(line_sums *s, vec x, vec y, vec weight, double x0, double y0, double q,
                       double per_h)
{
    vec u = (x - x0) * per_h, v = y - y0, far = absolute(x - q) * per_h;
    vec near = mul_add(-(far * far), far, splat(1)), w = (near * near) * (near * weight);
    s->w += w;
    s->v = mul_add(w, v, s->v);
    w *= u;
    s->u += w;
    s->uu = mul_add(w, u, s->uu);
    s->uv = mul_add(w, v, s->uv);
}

/* The line through n rows, at q. One pass about (x0, y0) does it, unless the weight lies far
 * from x0: then the variance has cancelled, and a second pass is made about the means. */
static double line_at(const double *x, const double *y, const double *w, idx n, double q, double h,
                      double tie, double x0, double y0)
{
    for (int pass = 0;; pass++) {
        line_sums s = {splat(0), splat(0), splat(0), splat(0), splat(0)};
        idx i = 0;
        for (; i + LANES <= n; i += LANES)
            add_points(&s, load(x + i), load(y + i), load(w + i), x0, y0, q, 1 / h);
        if (i < n)
            add_points(&s, load_some(x + i, n - i, x0), load_some(y + i, n - i, y0),
                       load_some(w + i, n - i, 0), x0, y0, q, 1 / h);
        const double weight = total(s.w), mean = total(s.u) / weight, level = total(s.v) / weight;
        const double square = total(s.uu) / weight, spread = square - mean * mean;
        if (pass == 0 && !(spread > 0.01 * square)) { /* two digits are lost */
            x0 += mean * h, y0 += level;
            continue;
        }
        const int sloped = spread > (tie / h) * (tie / h);
        const double slope = sloped ? (total(s.uv) / weight - mean * level) / spread : 0;
        return y0 + (level + slope * ((q - x0) / h - mean));
    }
}

static void lowess_fits(const double *x, const double *y, const double *w, idx n, idx k,
                        const double *queries, idx start, idx stop, double *out)
{
    for (idx i = start; i < stop; i++) {
        const double q = queries[i];
        if (i > start && q == queries[i - 1]) {
            out[i] = out[i - 1];
            continue;
        }
        idx first = 0, end = n - k;
        while (first < end) {
            const idx middle = (first + end) / 2;
            if (q - x[middle] > x[middle + k] - q)
                first = middle + 1;
            else
                end = middle;
        }
        idx last = first + k - 1;
        const double h = fmax(q - x[first], x[last] - q);
        const double tie = TIE * fmax(fabs(x[first]), fabs(x[last]));
        while (first <= last && !(w[first] != 0 && fabs(x[first] - q) < h - tie))
            first++;
        while (first <= last && !(w[last] != 0 && fabs(x[last] - q) < h - tie))
            last--;
        if (last <= first) {
            out[i] = NAN;
            continue;
        }
        idx near = first + count_below(x + first, last - first, q);
        while (w[near] == 0) /* an outlier's y would be a poor origin */
            near++;
        out[i] = line_at(x + first, y + first, w + first, last + 1 - first, q, h, tie, x[near],
                         y[near]);
    }
}
