"""Generalised linear models: Newton's method, for any family of `purefit.reference`.

    problem.py         what a fit is asked for, and what it gives
    solver.py          the way in: which method finds the optimum
    newton.py          Newton's method, without a penalty or with L2
    objective.py       what it minimises;  likelihood.py, the loops over the rows
    convergence.py     when it has arrived
    separation.py      when there is no optimum
    optimality.py      the check of a fit whose steps are in doubt
    warm_start.py      a start from a sample of a large table
    sparse_newton.py   Newton's method under L1;  working_set.py, with more terms than rows
    pairwise.py        softmax for classes of very different scales
    path.py            gamma="auto";  theta.py, theta="auto"
    deviance.py        how good a fit is
    probabilities.py   from a classifier's scores to its answers

A score is a row's linear predictor. A row has one, or under softmax one for each class.
"""
