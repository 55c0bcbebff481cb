"""The lasso, the elastic net and coefficients that may not be negative; and choosing a penalty.

    penalty.py            the L1 and L2 penalties and the bound, as every model states them

One fit, from the rows to the result:

    lasso.py              the way in: fit each target, and report in the user's units
    compressed_rows.py    a few rows that stand for all the data
    original_terms.py     between the well-conditioned columns and the terms that are penalised
    problem.py            the penalised least-squares problem that all the solvers take
    minimum.py            its minimum: a start, the active set, and a check
    active_set.py         the active-set method, on QR factors
    wide_elastic_net.py   Newton's method on the residuals, when more terms are kept than rows
    conditions.py         the optimality conditions, and the penalty at which the first term enters
    polishing.py          the last digits of the coefficients, where the terms cancel

The choice of a strength, for alpha="auto" and gamma="auto":

    tuning.py             the folds, the strengths, and the best of the trials
    lasso_path.py         the elastic net's alpha, by five-fold cross-validation
    compressed_folds.py   the few rows that stand for each of its folds
    ridge_path.py         ridge's alpha, from one singular value decomposition
    leave_one_out.py      ridge's leave-one-out errors, for many alphas in one pass
"""
