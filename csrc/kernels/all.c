/* One source for every instruction set: each variant_*.c sets LANES and includes this file. */
#include "vector.c"

#include "tiles.c"

#include "cross_products.c"
#include "design.c"
#include "exact.c"
#include "log_loss.c"
#include "solvers.c"
#include "tables.c"

#include "dummies.c"

#include "descent.c"
#include "local.c"
#include "lowess.c"
#include "rotations.c"

const pf_kernels VARIANT = {
    .name = VARIANT_NAME,
    .ranges = ranges,
    .sort_order = sort_order,
    .take = take,
    .apply_function = apply_function,
    .all_within = all_within,
    .sum_of_logs = sum_of_logs,
    .dummy_columns = dummy_columns,
    .design_columns = design_columns,
    .combine = combine,
    .exact_combine = exact_combine,
    .weighted_sum = weighted_sum,
    .leave_one_out = leave_one_out,
    .cross_products = cross_products,
    .exact_cross_products = exact_cross_products,
    .blocks_size = blocks_size,
    .add_sums = add_sums,
    .gauss_jordan = gauss_jordan,
    .coordinate_sweeps = coordinate_sweeps,
    .logistic_pass = logistic_pass,
    .softmax = softmax,
    .most_likely = most_likely,
    .descend = descend,
    .local_fits = local_fits,
    .rotate_rows = rotate_rows,
    .lowess_fits = lowess_fits,
};
