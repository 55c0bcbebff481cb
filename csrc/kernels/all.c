/* One source for every instruction set: each variant_*.c sets LANES and includes this file. */
#include "vector.c"

#include "tiles.c"

#include "cross_products.c"
#include "design.c"

#include "active_set.c"
#include "algebra.c"
#include "elimination.c"
#include "families.c"
#include "inference.c"
#include "likelihood.c"
#include "one_row.c"
#include "pivoting.c"
#include "ridge_path.c"
#include "tables.c"

#include "dummies.c"

#include "descent.c"

#include "polynomials.c"

#include "normal_equation.c"
#include "running_sums.c"

#include "local.c"

#include "gauss_transform.c"
#include "lowess.c"
#include "ties.c"
#include "weighted_lu.c"

#include "m_estimation.c"
#include "simplex.c"

const pf_kernels VARIANT = {
    .name = VARIANT_NAME,
    .ranges = ranges,
    .sort_order = sort_order,
    .complete_rows = complete_rows,
    .take = take,
    .apply_function = apply_function,
    .all_within = all_within,
    .sum_of_logs = sum_of_logs,
    .nan_where = nan_where,
    .dummy_columns = dummy_columns,
    .design = design,
    .precise_design = precise_design,
    .moments = moments,
    .design_times = design_times,
    .precise_design_times = precise_design_times,
    .squared_norms = squared_norms,
    .residual_products = residual_products,
    .before_replacements = before_replacements,
    .predict_row = predict_row,
    .add_row = add_row,
    .corrected_prediction = corrected_prediction,
    .cross_products = cross_products,
    .products_size = products_size,
    .add_sums = add_sums,
    .weighted_sum = weighted_sum,
    .dots = dots,
    .matrix_sum = matrix_sum,
    .scaled_columns = scaled_columns,
    .gauss_jordan = gauss_jordan,
    .pivoted_dependence = pivoted_dependence,
    .coordinate_descent = coordinate_descent,
    .active_set = active_set,
    .steepest_slope = steepest_slope,
    .worst_miss = worst_miss,
    .coefficients_for = coefficients_for,
    .descend = descend,
    .likelihood = likelihood,
    .likelihood_size = likelihood_size,
    .family_number = family_number,
    .family_totals = family_totals,
    .margins = margins,
    .softmax = softmax,
    .most_likely = most_likely,
    .f_tails = f_tails,
    .interval_ends = interval_ends,
    .responses = responses,
    .weighted_responses = weighted_responses,
    .theta_slopes = theta_slopes,
    .scaled_rows = scaled_rows,
    .run_sums = run_sums,
    .influence = influence,
    .hc_weights = hc_weights,
    .cluster_gradients = cluster_gradients,
    .leave_one_out = leave_one_out,
    .complement_of_leverage = complement_of_leverage,
    .jacobi = jacobi,
    .is_sorted = is_sorted,
    .number_rows = number_rows,
    .pooled_columns = pooled_columns,
    .direct_fits = direct_fits,
    .gauss_transform_fits = gauss_transform_fits,
    .independent_terms = independent_terms,
    .lu_fits = lu_fits,
    .absolute_residuals = absolute_residuals,
    .robustness_weights = robustness_weights,
    .quantile = quantile,
    .neighbour_distances = neighbour_distances,
    .line_fits = line_fits,
    .bends = bends,
    .reweight = reweight,
    .psi_sums = psi_sums,
    .first_vertex = first_vertex,
    .simplex_steps = simplex_steps,
};
