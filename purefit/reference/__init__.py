"""What purefit computes, as plain functions on lists. Tables are lists of columns.

To check one model, read the groundwork and that model's line.

    groundwork           records, hooks, errors, tables, terms, design, gauss_jordan, linear
    least squares        moments, least_squares; and for hard data, exact, systems, equation
    lasso                active_set, lasso
    gradient descent     descent, coordinates, descent_fit
    logistic regression  log_loss, newton, logistic
    local regression     local; and for queries far from the data, rotations
    LOWESS               lowess

The others are built on those, and change no fit.

    "auto"               tuning (ridge), lasso_path, bandwidth
    other routes         wide (more terms than rows), streaming (more rows than memory)
    statistics           distributions, inference

Nothing here checks its arguments: `purefit.models` does that.
"""
