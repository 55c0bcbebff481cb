"""Fitting by gradient descent. The steps themselves are in `reference/descent.py`.

    least_squares.py   the way in for least squares and ridge
    logistic.py        the way in for logistic regression

Each restates its data as a problem to descend, and turns the answer back into coefficients:

    standardising.py   columns with the mean 0 and the variance 1, decorrelated if need be
    original_rows.py   a few rows that stand for the unscaled data, for the classic procedure
    squared_loss.py    the problem of least squares, whose steps the C kernel can take
    log_loss.py        the problem of logistic regression

Any such problem is descended in one way:

    run.py             the rate, when to stop, and the history of the loss
    curvature.py       bounds on the eigenvalues of a Hessian, on which the rate and the stop rest
"""
