"""What a fit leaves behind: a record for each kind of model, which never changes.

    base.py            what every result has: the columns that it was fitted to
    parametric.py      a result with coefficients; the lasso's and gradient descent's
    with_errors.py     one that has standard errors too, and its degrees of freedom
    least_squares.py   that of least squares and ridge
    streams.py         the same with more rows: `partial_fit` and `merge`
    glm.py             that of a generalised linear model
    smoothers.py       those of local regression and LOWESS

A result knows nothing of its model's parameters, which the user may change after the fit.
"""
