/* Twins of numerics/smoothing/rotations.py.
 *
 * The columns are kept in the order of their pivots, so that a rotation starts at the diagonal.
 * Few rows are usually needed, so a heap stands in for the sort.
 */
typedef struct {
    double log_weight;
    idx row;
} weighed_row;

INLINE int is_heavier(weighed_row a, weighed_row b)
{
    return a.log_weight > b.log_weight || (a.log_weight == b.log_weight && a.row < b.row);
}

static void sift_down(weighed_row *heap, idx count, idx at)
{
    const weighed_row moving = heap[at];
    for (idx child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_heavier(heap[child + 1], heap[child]);
        if (!is_heavier(heap[child], moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void make_heap(weighed_row *heap, idx count)
{
    for (idx i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
}

static weighed_row pop_heaviest(weighed_row *heap, idx *count)
{
    const weighed_row top = heap[0];
    heap[0] = heap[--*count];
    sift_down(heap, *count, 0);
    return top;
}

/* rotations.Triangle. Rows of numbers are `pitch` apart, with zeros after their p entries. */
typedef struct {
    const pf_local_problem *problem;
    const pf_tolerances *limits;
    idx m, p, pitch, rank;
    double *pivots, *pivot_errors, *weights;
    double *z, *errors;             /* the new row */
    double *u, *e, *q, *origin, *x; /* of m + 1 numbers each */
    idx *term;                      /* of each column */
    weighed_row *heap;
    /* The history. Each row has keep, add and part for each pivot, and then its divisor. */
    double *history;
    idx *rows, added, used, room;
    void *block;
} local_triangle;

static void close_triangle(local_triangle *t)
{
    free(t->block), free(t->term), free(t->heap), free(t->history);
}

static int open_triangle(local_triangle *t, const pf_local_problem *problem,
                         const pf_tolerances *limits)
{
    const idx m = problem->points->X->width, p = problem->p, pitch = round_up(p, 8) + 8;
    const size_t rows = (size_t)(problem->points->n + p);
    const idx size = (2 * p + 3) * pitch + 5 * (m + 1);
    *t = (local_triangle){.problem = problem, .limits = limits, .m = m, .p = p, .pitch = pitch};
    t->pivots = scratch(&t->block, size);
    t->term = malloc(((size_t)p + rows) * sizeof *t->term);
    t->heap = malloc(rows * sizeof *t->heap);
    if (!t->pivots || !t->term || !t->heap) {
        close_triangle(t);
        return 1;
    }
    memset(t->pivots, 0, (size_t)size * sizeof(double));
    t->pivot_errors = t->pivots + p * pitch, t->weights = t->pivot_errors + p * pitch;
    t->z = t->weights + pitch, t->errors = t->z + pitch, t->u = t->errors + pitch;
    t->e = t->u + m + 1, t->q = t->e + m + 1, t->origin = t->q + m + 1, t->x = t->origin + m + 1;
    t->rows = t->term + p;
    return 0;
}

static void clear_triangle(local_triangle *t)
{
    t->rank = t->added = t->used = 0;
    for (idx k = 0; k < t->p; k++)
        t->term[k] = k;
}

/* Returns how many pivots are dominant. */
static idx scale_weights(local_triangle *t, double log_factor)
{
    const double heaviest = t->limits->heaviest, factor = fmin(exp(log_factor), heaviest);
    idx dominant = 0;
    for (idx k = 0; k < t->rank; k++) {
        t->weights[k] = t->weights[k] * factor < heaviest ? t->weights[k] * factor : heaviest;
        dominant += t->weights[k] > t->limits->dominant;
    }
    return dominant;
}

/* rotations.rotate, into pivot j. With all p pivots found, the errors are of no more use. */
INLINE void rotate_into(local_triangle *t, idx j, double keep, double add, double part)
{
    double *r = t->pivots + j * t->pitch, *f = t->pivot_errors + j * t->pitch;
    double *z = t->z, *e = t->errors;
    const double own = e[j], precision = t->limits->precision;
    const idx first = j / LANES * LANES, p = t->p; /* before column j, both rows are 0 */
    if (t->rank < p)
        for (idx k = first; k < p; k += LANES) {
            const vec square = load(r + k) * load(r + k);
            const vec of_z = mul_add(splat(own), square, load(e + k));
            const vec of_r = mul_add(splat(precision * precision), square, load(f + k));
            store(e + k, mul_add(splat(part * part), of_r, of_z));
            store(f + k, mul_add(splat(keep * keep), of_r, add * add * of_z));
        }
    for (idx k = first; k < p; k += LANES) {
        const vec pivot = load(r + k), row = load(z + k);
        store(r + k, mul_add(splat(keep), pivot, add * row));
        store(z + k, mul_add(splat(-part), pivot, row));
    }
    r[j] = 1;
}

INLINE void swap_numbers(double *row, idx j, idx k)
{
    const double first = row[j];
    row[j] = row[k], row[k] = first;
}

/* Make what is left of the new row, of weight w, a pivot. Returns its divisor, or 0 for none. */
static double make_pivot(local_triangle *t, double w)
{
    const idx p = t->p, rank = t->rank;
    double *z = t->z, *e = t->errors;
    idx j = -1;
    for (idx k = rank; k < p; k++)
        if (w * z[k] * z[k] > w * e[k] && (j < 0 || fabs(z[k]) > fabs(z[j]) ||
                                           (fabs(z[k]) == fabs(z[j]) && t->term[k] < t->term[j])))
            j = k;
    if (j < 0)
        return 0;
    const idx term = t->term[j];
    t->term[j] = t->term[rank], t->term[rank] = term;
    swap_numbers(z, j, rank), swap_numbers(e, j, rank);
    for (idx k = 0; k < rank; k++) {
        swap_numbers(t->pivots + k * t->pitch, j, rank);
        swap_numbers(t->pivot_errors + k * t->pitch, j, rank);
    }
    double *r = t->pivots + rank * t->pitch, *f = t->pivot_errors + rank * t->pitch;
    for (idx k = 0; k < t->pitch; k++) {
        r[k] = k < rank || k >= p ? 0 : z[k] / z[rank];
        f[k] = k < rank || k >= p ? 0 : (e[k] + e[rank] * r[k] * r[k]) / (z[rank] * z[rank]);
    }
    t->weights[t->rank++] = w * z[rank] * z[rank];
    return z[rank];
}

/* Triangle.add, for the data row of this number, or -1. Returns 1 if memory ran out. */
static int add_to_triangle(local_triangle *t, idx row)
{
    if (t->used + 3 * t->p + 1 > t->room) {
        const idx each = 3 * t->p + 1, most = each * (t->problem->points->n + t->p);
        t->room = least(16 * (t->used + each), most);
        double *more = realloc(t->history, (size_t)t->room * sizeof *more);
        if (!more)
            return 1;
        t->history = more;
    }
    double w = 1, *noted = t->history + t->used;
    for (idx j = 0; j < t->rank; j++, noted += 3) {
        const double part = t->z[j], sum = t->weights[j] + w * part * part;
        const double keep = t->weights[j] / sum, add = w * part / sum;
        rotate_into(t, j, keep, add, part);
        t->weights[j] = sum, w *= keep;
        noted[0] = keep, noted[1] = add, noted[2] = part;
    }
    *noted++ = make_pivot(t, w);
    t->used = noted - t->history, t->rows[t->added++] = row;
    return 0;
}

static void copy_point(const local_triangle *t, idx i, double *to)
{
    for (idx j = 0; j < t->m; j++)
        to[j] = packed(t->problem->points->X, j)[i];
}

/* rotations.data_row. It leaves the u of x in t->u. */
static void data_row(local_triangle *t, const double *x)
{
    double *u = t->u, *e = t->e;
    u[0] = 1, e[0] = 0;
    for (idx j = 0; j < t->m; j++) {
        const double a = fabs(x[j]), b = fabs(t->origin[j]);
        u[j + 1] = (x[j] - t->origin[j]) / t->problem->unit[j];
        e[j + 1] = t->limits->tie * (a > b ? a : b) / t->problem->unit[j] +
                   t->limits->precision * fabs(u[j + 1]);
    }
    for (idx column = 0; column < t->p; column++) {
        const idx j = t->problem->terms[2 * t->term[column]],
                  k = t->problem->terms[2 * t->term[column] + 1];
        const double error = e[j] * (fabs(u[k]) + e[k]) + fabs(u[j]) * e[k];
        t->z[column] = u[j] * u[k], t->errors[column] = error * error + 1e-200; /* LEAST_SQUARE */
    }
    for (idx k = t->p; k < t->pitch; k++)
        t->z[k] = t->errors[k] = 0;
}

/* Triangle.spans, for the terms at the query. */
static int spans_query(local_triangle *t)
{
    int spanned = 1;
    data_row(t, t->q);
    for (idx j = 0; t->rank < t->p && j < t->rank; j++)
        rotate_into(t, j, 1, 0, t->z[j]);
    for (idx k = t->rank; k < t->p; k++)
        spanned &= !(t->z[k] * t->z[k] > t->errors[k]);
    return spanned;
}

/* Writes 1 to `chosen` for each of the terms. */
static int independent_terms(const pf_local_problem *problem, const pf_tolerances *limits,
                             double *chosen)
{
    local_triangle t;
    int failed = 0;
    if (open_triangle(&t, problem, limits))
        return 1;
    clear_triangle(&t);
    copy_point(&t, 0, t.origin);
    for (idx i = 0; i < problem->points->n && t.rank < t.p && !failed; i++) {
        copy_point(&t, i, t.x);
        data_row(&t, t.x);
        failed = add_to_triangle(&t, i);
        t.added = t.used = 0;
    }
    for (idx k = 0; k < t.rank; k++)
        chosen[t.term[k]] = 1;
    close_triangle(&t);
    return failed;
}

/* Fill the heap with the rows of the span, weighed against a row at `other`. */
static idx weigh_against(local_triangle *t, row_span span, idx left_out, const double *other)
{
    const pf_data *points = t->problem->points;
    idx count = 0;
    for (idx first = span.start; first < span.stop; first += LANES) {
        vec sum = splat(0);
        for (idx j = 0; j < t->m; j++) {
            const vec x = load_some(packed(points->X, j) + first, span.stop - first, 0);
            const double tau = t->problem->tau[j];
            sum += (x - other[j]) / tau * ((x - t->q[j]) / tau + (other[j] - t->q[j]) / tau);
        }
        double sums[LANES];
        store(sums, sum);
        for (idx i = first; i < least(first + LANES, span.stop); i++)
            if (i != left_out)
                t->heap[count++] = (weighed_row){
                    (points->w[i] == 1 ? 0 : log(points->w[i])) - sums[i - first] / 2, i};
    }
    return count;
}

/* The span has a row that is not left out. Returns 1 if memory ran out. */
static int rotate_rows(local_triangle *t, row_span span, idx left_out, double *depth)
{
    const pf_data *points = t->problem->points;
    idx left = weigh_against(t, span, left_out, t->q), heavy = 0, too_few = 0;
    for (idx i = 1; i < left; i++)
        heavy = is_heavier(t->heap[i], t->heap[heavy]) ? i : heavy;
    copy_point(t, t->heap[heavy].row, t->x);
    weigh_against(t, span, left_out, t->x);
    make_heap(t->heap, left);
    const weighed_row top = t->heap[0];
    copy_point(t, top.row, t->origin);
    clear_triangle(t);
    *depth = INFINITY;
    for (weighed_row before = top, now; left > 0; before = now) {
        now = pop_heaviest(t->heap, &left);
        copy_point(t, now.row, t->x);
        int tied = 1;
        for (idx j = 0; tied && j < t->m; j++)
            tied =
                fabs(t->x[j] - packed(points->X, j)[before.row]) <= t->limits->tie * fabs(t->x[j]);
        const double fall = tied ? log(points->w[before.row] / points->w[now.row])
                                 : before.log_weight - now.log_weight;
        if (scale_weights(t, fall) == t->rank && t->rank > too_few) {
            if (spans_query(t)) {
                *depth = top.log_weight - now.log_weight;
                break;
            }
            too_few = t->rank;
        }
        data_row(t, t->x);
        if (add_to_triangle(t, now.row))
            return 1;
    }
    return 0;
}

static int add_zero_slopes(local_triangle *t)
{
    const int64_t *terms = t->problem->terms;
    const double *shift = t->u, precision = t->limits->precision;
    double *log_scale = t->x, before = INFINITY;
    idx left = 0;
    data_row(t, t->q);
    log_scale[0] = 0;
    for (idx j = 0; j < t->m; j++)
        log_scale[j + 1] = log(t->problem->tau[j]) - log(t->problem->unit[j]);
    for (idx k = 1; k < t->p; k++)
        t->heap[left++] =
            (weighed_row){2 * (log_scale[terms[2 * k]] + log_scale[terms[2 * k + 1]]), k};
    for (make_heap(t->heap, left); left > 0;) {
        const weighed_row now = pop_heaviest(t->heap, &left);
        const idx j = terms[2 * now.row], k = terms[2 * now.row + 1];
        for (idx column = 0; column < t->p; column++) {
            const idx term = t->term[column], a = terms[2 * term], b = terms[2 * term + 1];
            const double z = j ? term == now.row : (a == k) * shift[b] + (b == k) * shift[a];
            t->z[column] = z, t->errors[column] = precision * precision * z * z;
        }
        scale_weights(t, before - now.log_weight);
        if (add_to_triangle(t, -1))
            return 1;
        before = now.log_weight;
    }
    return 0;
}

/* Triangle.equivalent_kernel at q, summed as it goes into a row of the table of fits. */
static void write_rotated_fit(local_triangle *t, double *fit, idx step)
{
    const pf_data *points = t->problem->points;
    const idx targets = points->Y->width, first = t->rows[0];
    double *shares = t->z;
    const double *noted = t->history + t->used;
    data_row(t, t->q);
    for (idx j = 0; j < t->rank; j++)
        add_multiple(shares + j + 1, -shares[j], t->pivots + j * t->pitch + j + 1, t->p - j - 1);
    for (idx added = t->added, rank = t->rank; added-- > 0;) {
        const double divisor = *--noted;
        double own = divisor != 0 ? shares[--rank] / divisor : 0;
        for (idx k = rank; k-- > 0;) {
            const double share = shares[k], *rotation = noted -= 3;
            shares[k] = rotation[0] * share - rotation[2] * own;
            own += rotation[1] * share;
        }
        const idx i = t->rows[added];
        if (i < 0)
            continue;
        for (idx k = 0; k < targets; k++)
            fit[k * step] += own * (packed(points->Y, k)[i] - packed(points->Y, k)[first]);
        int at_query = 1;
        for (idx j = 0; at_query && j < t->m; j++)
            at_query = packed(points->X, j)[i] == t->q[j];
        fit[targets * step] += at_query ? own : 0;
        fit[(targets + 1) * step] += own * own / points->w[i];
    }
    for (idx k = 0; k < targets; k++)
        fit[k * step] += packed(points->Y, k)[first];
}

/* `out` comes zeroed. If a row is left out, there are at least two. */
static int rotated_fits(const pf_local_problem *problem, const pf_table *queries,
                        const int64_t *left_out, const pf_tolerances *limits, idx start, idx stop,
                        double *out)
{
    local_triangle t;
    int failed = 0;
    if (open_triangle(&t, problem, limits))
        return 1;
    for (idx i = start; i < stop && !failed; i++) {
        for (idx j = 0; j < t.m; j++)
            t.q[j] = packed(queries, j)[i];
        double depth, reach = limits->reach + 4 * log(limits->dominant);
        row_span span = rows_in_reach(problem, t.q, left_out[i], reach);
        while (!(failed = rotate_rows(&t, span, left_out[i], &depth))) {
            const row_span needed =
                rows_in_reach(problem, t.q, left_out[i], limits->reach + 2 * depth);
            const idx length = span.stop - span.start;
            if (span.start <= needed.start && needed.stop <= span.stop)
                break;
            span.start -= least(length, span.start);
            span.stop = least(span.stop + length, problem->points->n);
        }
        if (!failed && t.rank < t.p)
            failed = add_zero_slopes(&t);
        if (!failed)
            write_rotated_fit(&t, out + i, queries->rows);
    }
    close_triangle(&t);
    return failed;
}
