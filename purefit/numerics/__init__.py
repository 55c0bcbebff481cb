"""What keeps the textbook right and quick in doubles. Read `purefit.reference` first.

Where to start, for each kind of fit; an arrow means that one file calls the next:

    least squares, ridge   ridge → least_squares → normal_equation → elimination, pivoting
    collinear columns      least_norm → dependence;  more terms than rows: wide
    gradient descent       least_squares_descent, logistic_descent → descent
    logistic, Poisson      glm → sparse_newton → newton → objective → likelihood;  separation
    a fit checks itself    optimality, active_set, far_targets
    lasso, elastic net     lasso → active_set, wide_net, plain_form
    "auto" penalties       ridge_path, lasso_path, glm → tuning
    rows in pieces         streaming, updating → one_row;  forgetting
    summaries              inference, robust, hypotheses, influence, tails
    local regression       smoothing/

All of them stand on `terms` and `basis`, which say what the columns of Z are; on `design`, which
loops over its rows; and on `replacements` and `coefficients`, which carry a solution back to the
user's units.

The same fit has three sets of coefficients:

    c   of the plain terms: the products x₀, x₀², x₀x₁, ... as the user wrote them;
    b   of the shifted terms, in which each x has been moved near zero, and perhaps scaled;
    u   of the basis, in which a nearly collinear shifted term is replaced by its residual.

Newton's method and descent call u θ. Other words:

    replacement      a column's residual from other columns, which takes its place in a basis
    aliased          a column that elimination skips, as a combination of earlier ones
    strength         a multiple of a penalty; along a path it is alpha or gamma
    score            the linear predictor z·u; in `robust`, as usual there, a row's gradient
    triangle         the Cholesky factor R of A = ZᵀWZ, which is also the R of Z = QR
    root             any F with F·Fᵀ = A⁻¹, or with F·Fᵀ equal to a covariance matrix
    effect           a coefficient times the length of its column: its size in the units of y
    noise            how far the rounding of the data to doubles may have moved a column
    uncancelled      the size that a sum would have if none of its terms cancelled
    kernel           a loop that has a twin in C; a `watched` loop reports its progress
"""
