"""What keeps the two smoothers right and quick. docs/smoothers.md maps the equations to the code.

    ties.py              rows with the same x become one
    noise.py             the residual variance and the degrees of freedom, for bands

    local.py             locally weighted regression, which takes each query to
    normal_equation.py   the plain sums, and the test of their digits
    gauss_transform.py   the same sums in linear time, for one feature
    weighted_lu.py       an LU method, where the normal equation fails that test
    polynomials.py       the terms of a local polynomial, and the tolerances of those three
    collinearity.py      terms that are combinations of others, exactly or nearly
    bandwidth.py         tau by leave-one-out

    lowess.py            LOWESS
    running_sums.py      its sums in linear time

A loop over queries returns a table of "fits": a column of values f(q) = l(q)·y for each target,
then one of leverages, the entry of l(q) for the row at q itself or else 0, and one of ‖l(q)‖².
"""
