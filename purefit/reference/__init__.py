"""The textbook: what purefit computes, as plain functions on lists.

X is a list of rows, or of numbers if there is one feature. The fits return
[intercept, *coefficients], and the smoothers fitted values.

    linear.py          least squares and ridge: the normal equation
    rotations.py       one more row for least squares: Givens rotations
    running.py         least squares on a stream, in constant memory
    lasso.py           the lasso and the elastic net: coordinate descent
    active_set.py      the lasso and the elastic net in finitely many steps: the active set
    descent.py         gradient descent, plain and with momentum
    families.py        what a generalised linear model is: a family and a link
    logistic.py        the binomial family, with the logit link
    poisson.py         the Poisson family, with the log link
    gamma.py           the gamma family, for amounts
    negative_binomial.py   counts that vary more than Poisson's
    softmax.py         more than two classes
    newton.py          Newton's method, for any family
    m_estimation.py    robust regression: Huber's weights, and the bisquare
    quantiles.py       quantile regression: the simplex method
    splines.py         the columns of a natural cubic spline
    calibration.py     x from a reading of y
    local.py           locally weighted regression: a plane with Gaussian weights
    bandwidth.py       the leave-one-out loss by which its tau is chosen
    cleveland.py       LOWESS: local lines, made robust
    bands.py           the confidence band of a smoother
    inference.py       R², standard errors and tests
    robust.py          robust, clustered and Newey-West standard errors
    influence.py       leverage, studentized residuals and Cook's distance
    distributions.py   the tails of t, F and χ²
    optimality.py      the conditions that the coefficients of a right fit meet
    projection.py      least squares on columns that may be dependent: Gram-Schmidt

They stand on matrices.py, which has the cross-products and Gauss-Jordan inversion.

These functions raise a ValueError if a matrix is singular, or an iteration does not converge. The
model classes also cope with collinear columns and large offsets. They go through
`purefit.numerics`, which calls the steps here wherever those keep their digits. docs/algorithms.md
says which those are.

This folder imports nothing from outside itself. `purefit source` prints its functions without the
type annotations, and in that form they run on MicroPython.
"""

from .cleveland import lowess
from .descent import gradient_descent
from .gamma import gamma_regression
from .inference import least_squares_summary
from .lasso import elastic_net
from .linear import least_squares, predict
from .local import locally_weighted
from .logistic import logistic_regression
from .m_estimation import robust_regression
from .negative_binomial import negative_binomial_regression
from .optimality import optimality_miss
from .poisson import poisson_regression
from .quantiles import quantile_regression
from .running import RunningFit

__all__ = [
    "RunningFit",
    "elastic_net",
    "gamma_regression",
    "gradient_descent",
    "least_squares",
    "least_squares_summary",
    "locally_weighted",
    "logistic_regression",
    "lowess",
    "negative_binomial_regression",
    "optimality_miss",
    "poisson_regression",
    "predict",
    "quantile_regression",
    "robust_regression",
]
