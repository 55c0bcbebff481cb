"""What purefit computes, as plain functions on lists. Read the files in this order:

    records, hooks, errors    the vocabulary
    tables, terms, design     from the user's columns to the matrix Z and its cross-products
    gauss_jordan              the solver
    exact, systems            the same solve in integers, for when doubles are not enough
    linear, least_squares     a fitted function; least squares and ridge
    wide, streaming, tuning   more columns than rows; more rows than memory; ridge's alpha
    active_set, lasso         the L1 penalty
    descent, descent_fit      gradient descent
    log_loss, newton, logistic
    local, rotations, bandwidth, lowess
    distributions, inference

Tables are lists of columns. Nothing here checks its arguments: `purefit.models` does that.
"""
