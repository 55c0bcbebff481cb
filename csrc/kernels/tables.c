/* Twins of the kernels in numerics/core/columns.py. */

/* Of every `step`th value, up to the 16 that the registers hold. */
static double sample_median(const pf_table *table, idx j, idx n, idx step)
{
    /* The median is the value with half of the others below it. Counting needs no branches. */
    double sample[16];
    idx count = 0;
    for (idx i = 0; i < n && count < 16; i += step)
        sample[count++] = cell(table, i, j);
    for (idx k = count; k < 16; k++)
        sample[k] = INFINITY;
    vec best = splat(-INFINITY);
    for (idx k = 0; k < 16; k += LANES) {
        vec mine = load(sample + k), below = splat(0);
        for (idx i = 0; i < count; i++)
            below += if_less(splat(sample[i]), mine, splat(1), splat(0));
        best = if_less(splat((double)(count / 2)), below, best, larger(best, mine));
    }
    return greatest(best);
}

/* x - x is 0 for a finite x, and NaN for any other. */
static void table_ranges(const pf_table *table, idx step, idx start, idx stop, double *room,
                         double *low, double *high)
{
    pf_table sampled = *table;
    double *kept = room + table->width * PITCH; /* per column: least, greatest, sum of x - x */
    sampled.row_step *= step;
    sampled.rows = (table->rows + step - 1) / step;
    start = (start + step - 1) / step, stop = (stop + step - 1) / step;
    for (idx first = start; first < stop; first += TILE) {
        const idx count = least(TILE, stop - first);
        read_rows(&sampled, first, count, NULL, NULL, room);
        for (idx j = 0; j < table->width; j++) {
            double *x = room + j * PITCH, *mine = kept + 3 * LANES * j;
            vec a = splat(x[0]), b = a, flaw = splat(0);
            if (first > start)
                a = load(mine), b = load(mine + LANES), flaw = load(mine + 2 * LANES);
            for (idx i = 0; i < count; i += LANES) {
                vec v = load(x + i);
                v = count - i < LANES ? if_less(first_lanes(count - i), splat(1), a, v) : v;
                a = smaller(a, v), b = larger(b, v), flaw += v - v;
            }
            store(mine, a), store(mine + LANES, b), store(mine + 2 * LANES, flaw);
        }
    }
    for (idx j = 0; j < table->width; j++) {
        const double *mine = kept + 3 * LANES * j;
        low[j] = total(load(mine + 2 * LANES)) - greatest(-load(mine));
        high[j] = greatest(load(mine + LANES));
    }
}

/* The piece must hold a row that is a multiple of `step`. */
static int ranges(const pf_data *data, idx step, idx sample_step, idx start, idx stop, double *out)
{
    void *block;
    const idx m = data->X->width, width = m + data->Y->width;
    double *room = scratch(&block, width * (PITCH + 3 * LANES));
    if (!room)
        return 1;
    table_ranges(data->X, step, start, stop, room, out, out + 2 * width);
    table_ranges(data->Y, step, start, stop, room, out + m, out + 2 * width + m);
    for (idx j = 0; start == 0 && j < width; j++)
        out[width + j] =
            sample_median(j < m ? data->X : data->Y, j < m ? j : j - m, data->n, sample_step);
    free(block);
    return 0;
}

/* Whether the row in place a comes before that in place b: 1 or 0, to calculate with, as a branch
 * on it would be unforeseeable. */
INLINE idx is_below(const pf_table *keys, const double *first, const int64_t *rows, idx a, idx b)
{
    const idx below = first[a] < first[b];
    for (idx j = 1; first[a] == first[b] && j < keys->width; j++)
        if (cell(keys, rows[a], j) != cell(keys, rows[b], j))
            return cell(keys, rows[a], j) < cell(keys, rows[b], j);
    return below;
}

/* One pass of a merge sort, on sorted runs of length `run`; the first pass has run = 1.
 * Both arrays are 2n long. The result is in their first halves. */
static void sort_order(const pf_table *keys, idx run, double *first_keys, int64_t *order)
{
    const idx n = keys->rows;
    double *old_keys = first_keys + n;
    int64_t *old = order + n;
    for (idx i = 0; i < n; i++) {
        old_keys[i] = run == 1 ? cell(keys, i, 0) : first_keys[i];
        old[i] = run == 1 ? i : order[i];
    }
    for (idx to = 0; to < n;) {
        idx a = to, middle = least(to + run, n), b = middle, end = least(middle + run, n);
        if (end - to == 2 * run) { /* Each step waits for the last, so merge from both ends. */
            for (idx c = middle - 1, d = end - 1, back = d; to < middle; to++, back--) {
                const idx second = is_below(keys, old_keys, old, b, a);
                const idx first = is_below(keys, old_keys, old, d, c);
                const idx from = a + ((b - a) & -second), last = d + ((c - d) & -first);
                first_keys[to] = old_keys[from], order[to] = old[from];
                first_keys[back] = old_keys[last], order[back] = old[last];
                a += 1 - second, b += second, c -= first, d -= 1 - first;
            }
            to = end;
        }
        for (; to < end && a < middle && b < end; to++) {
            const idx second = is_below(keys, old_keys, old, b, a), from = a + ((b - a) & -second);
            first_keys[to] = old_keys[from], order[to] = old[from];
            a += 1 - second, b += second;
        }
        for (idx from = a < middle ? a : b; to < end; to++, from++)
            first_keys[to] = old_keys[from], order[to] = old[from];
    }
}

static void mark_gaps(const pf_table *table, idx start, idx rows, char *has_gap)
{
    for (idx j = 0; j < table->width; j++) {
        const char *from = column_start(table, j) + start * table->row_step;
        for (idx i = 0; i < rows; i++)
            has_gap[i] |= isnan(number_at(from + i * table->row_step, table->single)) != 0;
    }
}

/* Writes the numbers of the rows that hold no NaN, and returns how many there are. */
static idx complete_rows(const pf_data *data, int64_t *numbers)
{
    idx count = 0;
    for (idx start = 0; start < data->n; start += 64) { /* few enough rows to stay in the cache */
        const idx rows = least(64, data->n - start);
        char has_gap[64] = {0};
        mark_gaps(data->X, start, rows, has_gap);
        mark_gaps(data->Y, start, rows, has_gap);
        for (idx i = 0; i < rows; i++) {
            numbers[count] = start + i;
            count += !has_gap[i];
        }
    }
    return count;
}

/* For the binding's checks. */
static int all_within(const int64_t *indices, idx count, int64_t least, int64_t stop)
{
    int within = 1;
    for (idx i = 0; i < count; i++)
        within &= (indices[i] >= least) & (indices[i] < stop);
    return within;
}

/* Without `rows`, all rows in order: that copy also serves as the twin of tables.transpose. */
static void take(const pf_table *columns, const int64_t *rows, idx count, idx start, idx stop,
                 double *out)
{
    for (; start < stop; start += 64) /* few enough rows to stay in the cache */
        for (idx j = 0; j < columns->width; j++) {
            const char *from = column_start(columns, j);
            const idx step = columns->row_step, end = least(start + 64, stop);
            for (idx i = start; i < end; i++)
                out[j * count + i] = number_at(from + (rows ? rows[i] : i) * step, columns->single);
        }
}

static double reciprocal(double x)
{
    return 1 / x;
}

static void apply_function(const char *name, const double *column, idx start, idx stop, double *out)
{
    double (*function)(double) = !strcmp(name, "sin")    ? sin
                                 : !strcmp(name, "cos")  ? cos
                                 : !strcmp(name, "exp")  ? exp
                                 : !strcmp(name, "log")  ? log
                                 : !strcmp(name, "sqrt") ? sqrt
                                                         : reciprocal;
    for (idx i = start; i < stop; i++)
        out[i] = function(column[i]);
}

/* One logarithm serves for many factors, as long as their product stays in range. */
static double sum_of_logs(const double *column, idx n)
{
    double sums[2] = {0, 0};
    for (idx start = 0; start < n; start += 64) {
        const idx end = least(start + 64, n);
        vec product = splat(1), low = splat(1), high = splat(1);
        double lanes[LANES], whole = 1;
        for (idx i = start; i < end; i += LANES) {
            vec x = load_some(column + i, end - i, 1);
            product *= x, low = smaller(low, x), high = larger(high, x);
        }
        store(lanes, product);
        for (int i = 0; i < LANES; i++)
            whole *= lanes[i];
        if (-greatest(-low) > 0x1p-15 && greatest(high) < 0x1p15)
            add_to_sums(sums, 1, 0, log(whole));
        else
            for (idx i = start; i < end; i++)
                add_to_sums(sums, 1, 0, log(column[i]));
    }
    return sums[0] + sums[1];
}

/* tables.count_below */
static idx count_below(const double *x, idx n, double limit)
{
    idx start = 0;
    while (start < n) {
        const idx middle = (start + n) / 2;
        if (x[middle] < limit)
            start = middle + 1;
        else
            n = middle;
    }
    return start;
}

/* reference.splines.bend, of each value. */
static void bends(const double *column, double a, double b, double c, idx start, idx stop,
                  double *out)
{
    for (idx i = start; i < stop; i++) {
        const double x = column[i], inside = x < b ? x - a : c - x, d = inside > 0 ? inside : 0;
        const double cubic = d * (d / (x < b ? b - a : c - b)) * (d / (c - a)) / 3;
        out[i] = x < b ? cubic : cubic + ((x - b) + ((b - a) - (c - b)) / 3);
    }
}
