/* The twin of `Vertex` in reference/quantiles.py. Q is packed.
 *
 * Two things differ from Python, for speed. The gradient is corrected for the rows that change
 * sides, and not summed anew. And the row that is met is found by selection, not by sorting.
 */

typedef struct {
    double distance, weight;
    idx row;
} crossing;

typedef struct {
    double steepness, slope, sign;
    idx k;
} way;

static void first_vertex(const pf_table *Q, const double *y, const double *w, double tau,
                         double size, double jitter, pf_vertex *at)
{
    const idx n = Q->rows, p = Q->width;
    for (idx i = 0; i < n; i++) {
        at->residuals[i] = y[i] + jitter * (fabs(y[i]) + size) * sin((double)i);
        at->sides[i] = at->residuals[i] < 0 ? tau - 1 : tau;
        at->room[i] = w[i] * at->sides[i];
    }
    for (idx j = 0; j < p; j++)
        at->rows[j] = -1, at->edges[j * p + j] = 1, at->gradient[j] = dot(packed(Q, j), at->room, n);
}

static void set_side(const pf_table *Q, const double *w, idx row, double side, pf_vertex *at)
{
    const double change = w[row] * (side - at->sides[row]);
    at->sides[row] = side;
    for (idx j = 0; j < Q->width; j++)
        at->gradient[j] += change * packed(Q, j)[row];
}

/* Its k is -1 if no edge leads down. */
static way steepest_way(idx p, const double *w, double level_share, double level, const pf_vertex *at)
{
    way best = {INFINITY, 0, 0, -1};
    for (idx k = 0; k < p; k++) {
        const double *edge = at->edges + k * p, *first = edge;
        const double gain = dot(edge, at->gradient, p), length = sqrt(dot(edge, edge, p));
        while (first < edge + p - 1 && !(fabs(*first) > level_share * length))
            first++;
        for (double sign = 1; sign >= -1; sign -= 2) {
            const double slope = sign < 0 ? gain : (at->rows[k] < 0 ? 0 : w[at->rows[k]]) - gain;
            const int leads_down = (fabs(slope) <= level * length ? sign * *first : slope) < 0;
            if (leads_down && slope / length < best.steepness)
                best = (way){slope / length, slope, sign, k};
        }
    }
    return best;
}

/* Reorder the crossings so that those which are passed come first. Returns the place of the one
 * that uses up the weight `needed`, or -1 if none does. */
static idx select_crossing(crossing *ahead, idx count, double needed)
{
    uint64_t random = 1;
    for (idx low = 0, high = count; low < high;) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        const idx chosen = low + (idx)((random >> 16) % (uint64_t)(high - low));
        const crossing pivot = ahead[chosen];
        ahead[chosen] = ahead[--high];
        double nearer = 0;
        idx split = low;
        for (idx i = low; i < high; i++) {
            const crossing one = ahead[i];
            const int is_nearer = (one.distance < pivot.distance) |
                                  ((one.distance == pivot.distance) & (one.row < pivot.row));
            ahead[i] = ahead[split], ahead[split] = one;
            nearer += is_nearer * one.weight, split += is_nearer;
        }
        ahead[high] = ahead[split], ahead[split] = pivot;
        if (nearer >= needed) {
            high = split;
        } else if ((needed -= nearer + pivot.weight) <= 0) {
            return split;
        } else {
            low = split + 1, high++;
        }
    }
    return -1;
}

/* The crossings that are no further than `reach`. Returns how many there are. */
static idx crossings_within(const double *w, const double *rates, idx n, double reach,
                            const pf_vertex *at, crossing *ahead)
{
    idx count = 0;
    for (idx first = 0; first < n; first += LANES) {
        const vec rate = load_some(rates + first, n - first, 0);
        const vec r = absolute(load_some(at->residuals + first, n - first, 0));
        const vec approach = rate * load_some(at->sides + first, n - first, 0);
        const vec near = if_less(reach * absolute(rate), r, splat(0), approach);
        for (unsigned left = positive_lanes(near); left; left &= left - 1) {
            const idx i = first + first_run(left) / RUN;
            ahead[count++] = (crossing){at->residuals[i] / rates[i], w[i] * fabs(rates[i]), i};
        }
    }
    return count;
}

/* Returns 0 if no row is met. */
static int follow(const pf_table *Q, const double *w, double tau, double level, way down,
                  pf_vertex *at)
{
    const idx n = Q->rows, p = Q->width, left = at->rows[down.k];
    double *edge = at->edges + down.k * p, *rates = at->room, *q = rates + n;
    crossing *ahead = (crossing *)(void *)(q + p);
    for (idx j = 0; j < p; j++)
        q[j] = down.sign * edge[j];
    times(Q, q, rates);
    for (idx k = 0; k < p; k++)
        if (at->rows[k] >= 0)
            rates[at->rows[k]] = 0;
    const double length = sqrt(dot(edge, edge, p)), rounding = level * length;
    const double needed = fmax(-down.slope - rounding, rounding);
    /* Most steps are about as long, for their steepness, as the last. So look that far first. */
    double reach = 3 * at->length_per_steepness * needed / (length * length);
    idx place = -1;
    for (int tries = reach > 0 ? 3 : 1; place < 0 && tries-- > 0; reach *= 16) {
        const idx count = crossings_within(w, rates, n, tries ? reach : INFINITY, at, ahead);
        place = select_crossing(ahead, count, needed);
    }
    if (place < 0)
        return 0;
    const crossing met = ahead[place];
    at->length_per_steepness = (at->length_per_steepness + met.distance * length * length / needed) / 2;
    if (needed == rounding)
        at->length_per_steepness = 0;
    for (idx i = 0; i < place; i++)
        set_side(Q, w, ahead[i].row, rates[ahead[i].row] > 0 ? tau - 1 : tau, at);
    add_multiple(at->residuals, -met.distance, rates, n);
    if (left >= 0) {
        at->residuals[left] = -met.distance * down.sign;
        set_side(Q, w, left, down.sign > 0 ? tau - 1 : tau, at);
    }
    at->rows[down.k] = met.row, at->residuals[met.row] = 0;
    set_side(Q, w, met.row, tau, at);
    for (idx j = 0; j < p; j++)
        q[j] = packed(Q, j)[met.row];
    const double pivot = dot(edge, q, p);
    for (idx j = 0; j < p; j++)
        edge[j] /= pivot;
    for (idx k = 0; k < p; k++)
        if (k != down.k)
            add_multiple(at->edges + k * p, -dot(at->edges + k * p, q, p), edge, p);
    return 1;
}

/* Up to so many steps. Returns 1 at the minimum, -1 if an edge meets no row, and else 0. */
static int simplex_steps(const pf_table *Q, const double *w, double tau, double level_share,
                         idx steps, pf_vertex *at)
{
    double weight = 0;
    for (idx i = 0; i < Q->rows; i += LANES)
        weight += total(load_some(w + i, Q->rows - i, 0));
    const double level = level_share * sqrt(weight);
    while (steps-- > 0) {
        const way down = steepest_way(Q->width, w, level_share, level, at);
        if (down.k < 0)
            return 1;
        if (!follow(Q, w, tau, level, down, at))
            return -1;
    }
    return 0;
}
