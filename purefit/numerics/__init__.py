"""What keeps the textbook right and quick in doubles. Read `purefit.reference` first.

    core/              records, columns, matrices, Gauss-Jordan, and how C stands in for a loop
    design/            the columns that a fit works on, and the way back to the user's coefficients
    linear/            the normal equation: its rank, its refinement, its least norm
    penalised/         the lasso, the elastic net and bounds; choosing a penalty
    least_squares.py   the way in for least squares and ridge
    glm/               generalised linear models: Newton's method for any family
    descent/           gradient descent
    streaming/         rows that come in pieces, or one at a time
    inference/         standard errors, tests and diagnostics
    resistant/         robust and quantile regression
    smoothing/         locally weighted regression and LOWESS

Each imports only from those above it. Each folder's `__init__.py` lists its files, and each file
begins by explaining its own symbols.

The same fit has three sets of coefficients:

    c   of the original terms: the products x₀, x₀², x₀x₁, ... as the user wrote them;
    b   of the shifted terms, in which each x has been moved near zero, and perhaps scaled;
    u   of the basis, in which a nearly collinear shifted term is replaced by its residual.

Newton's method and descent call u θ.
"""
