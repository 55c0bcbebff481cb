"""What keeps the two smoothers right and quick. docs/smoothers.md maps the equations to the code.

    ties.py              rows with the same x are pooled into one, which is called a point
    noise.py             the residual variance and the degrees of freedom, for bands

    local.py             locally weighted regression, which sends each query to one of three:
    normal_equation.py   sums over the points, and a test of their digits
    gauss_transform.py   the same sums in linear time, for one feature
    weighted_lu.py       pivoted elimination, where the normal equation fails that test
    polynomials.py       the terms of a local polynomial
    thresholds.py        the thresholds of those three, each with its reason
    collinearity.py      terms that are combinations of others in the whole table
    bandwidth.py         tau by leave-one-out

    lowess.py            LOWESS
    running_sums.py      its sums in linear time

Both smoothers are linear in y: the value at a query q is l·y, where l is a row of the hat matrix.
A function that fits at many queries returns these columns, with a row for each query:

    values       one column for each target
    leverages    the entry of l for the point at q, or 0 if there is none
    variances    Σ lᵢ²/wᵢ, the variance of the value in units of σ². It may be 0 if not asked for.
"""
