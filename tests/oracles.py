"""Answers found without purefit: rationals, and decimals of many digits."""

import itertools
import math
import random
from decimal import Decimal, localcontext
from fractions import Fraction


def table(seed, n, m, noise=1.0):
    """Ordinary rows and a target."""
    rng = random.Random(seed)
    X = [[rng.gauss(0, 1) for _ in range(m)] for _ in range(n)]
    c = [rng.choice((-1, 1)) * rng.uniform(0.5, 2) for _ in range(m)]
    return X, [3 + dot(c, row) + rng.gauss(0, noise) for row in X]


def labelled(seed, n, m, classes=2):
    """Ordinary rows whose classes overlap."""
    rng = random.Random(seed)
    X = [[rng.gauss(0, 1) for _ in range(m)] for _ in range(n)]
    C = [[rng.gauss(0, m**-0.5) for _ in range(m)] for _ in range(classes)]
    return X, [rng.choices(range(classes), [math.exp(dot(c, x)) for c in C])[0] for x in X]


def weights(seed, n):
    rng = random.Random(seed)
    return [rng.uniform(0.2, 3) for _ in range(n)]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def flat(nested):
    if hasattr(nested, "tolist"):
        nested = nested.tolist()
    if isinstance(nested, (int, float, Fraction)):
        return [nested]
    return [x for part in nested for x in flat(part)]


def coefficients(model):
    return flat(model.intercept_) + flat(model.coef_)


def digits(found, exact):
    """The fewest correct digits in any entry; for an exact 0, decimal places."""
    found, exact = flat(found), flat(exact)
    assert len(found) == len(exact)
    errors = [
        abs(Fraction(f) - Fraction(e)) / (abs(Fraction(e)) or 1) for f, e in zip(found, exact)
    ]
    return -math.log10(max(*errors, Fraction(1, 10**17)))


def effect_digits(found, exact, Z):
    """The correct digits of the largest effect, which is a coefficient times its term's spread.

    The intercept is held to the digits of the largest sum that it is a part of.
    """
    spreads = [max(z) - min(z) or abs(z[0]) for z in zip(*Z)]
    errors = [abs(Fraction(f) - e) for f, e in zip(flat(found), exact)]
    largest = max(abs(e) * spread for e, spread in zip(exact[1:], spreads))
    gross = largest + max(abs(e * z) for e, z in zip(exact, [1, *Z[0]]))
    worst = max(
        errors[0] / gross, *(e * spread / largest for e, spread in zip(errors[1:], spreads))
    )
    return -math.log10(max(worst, Fraction(1, 10**17)))


def distance(found, expected):
    """The greatest difference, relative to the greatest entry."""
    found, expected = flat(found), flat(expected)
    assert len(found) == len(expected)
    assert all(map(math.isfinite, found))
    return max(abs(f - e) for f, e in zip(found, expected)) / (max(map(abs, expected)) or 1)


def solve(A, b):
    """A solution of a consistent system, by elimination; free unknowns are 0."""
    M, columns = [[*row, x] for row, x in zip(A, b)], []
    for j in range(len(A)):
        r = len(columns)
        best = max(range(r, len(M)), key=lambda i, j=j: abs(M[i][j]))
        if M[best][j]:
            M[r], M[best] = M[best], M[r]
            M[r] = [a / M[r][j] for a in M[r]]
            for i in range(len(M)):
                if i != r:
                    M[i] = [a - M[i][j] * p for a, p in zip(M[i], M[r])]
            columns.append(j)
    x = [0] * len(A)
    for r, j in enumerate(columns):
        x[j] = M[r][-1]
    return x


def powers(X, degree=1):
    rows = [row if isinstance(row, (list, tuple)) else [row] for row in X]
    return [[Fraction(x) ** k for x in row for k in range(1, degree + 1)] for row in rows]


def normal_equation(Z, y, w, intercept):
    """The centred equation, and the means."""
    y, w = list(map(Fraction, y)), list(map(Fraction, w or [1] * len(y)))
    columns = [*zip(*Z), y]
    means = [dot(w, column) / sum(w) * intercept for column in columns]
    centred = [[x - mean for x in column] for column, mean in zip(columns, means)]
    S = [[dot(map(Fraction.__mul__, w, a), b) for b in centred] for a in centred[:-1]]
    return [row[:-1] for row in S], [row[-1] for row in S], means


def ridge(Z, y, w=None, alpha=0, intercept=True, least_norm=False):
    """The intercept and the coefficients, exactly."""
    A, b, means = normal_equation(Z, y, w, intercept)
    for j, row in enumerate(A):
        row[j] += Fraction(alpha)
    if least_norm:  # It is the solution that lies in the range of A.
        u = solve([[dot(a, other) for other in A] for a in A], b)
        c = [dot(row, u) for row in A]
    else:
        c = solve(A, b)
    return [means[-1] - dot(c, means), *c]


def lasso(Z, y, w, alpha, signs, intercept=True):
    """The exact optimum, after proving that it has these signs."""
    A, b, means = normal_equation(Z, y, w, intercept)
    cost = Fraction(alpha) * sum(map(Fraction, w or [1] * len(y)))
    active, c = [j for j, sign in enumerate(signs) if sign], [Fraction(0)] * len(b)
    block = [[A[j][k] for k in active] for j in active]
    side = [b[j] - (cost if signs[j] > 0 else -cost) for j in active]
    for j, value in zip(active, solve(block, side)):
        c[j] = value
        assert (value > 0) == (signs[j] > 0)
    assert all(abs(b_j - dot(row, c)) <= cost for row, b_j in zip(A, b))
    return [means[-1] - dot(c, means), *c]


def local(X, y, w, tau, degree, q, precision=400):
    """The local fit at q. Its weights may differ by about half the `precision`, in digits."""
    with localcontext() as context:
        context.prec, context.Emin = precision, -(10**15)
        U = [[(Decimal(x) - Decimal(a)) / Decimal(t) for x, a, t in zip(row, q, tau)] for row in X]
        context.prec = 40  # An error of a weight moves the answer by no more, relatively.
        k = [Decimal(w_i) * (-dot(u, u) / 2).exp() for u, w_i in zip(U, w or [1] * len(y))]
        context.prec = precision
        Z = [
            [
                math.prod(factors, start=Decimal(1))
                for power in range(degree + 1)
                for factors in itertools.combinations_with_replacement(u, power)
            ]
            for u in U
        ]
        columns = list(zip(*Z))
        weighted = [[a * b for a, b in zip(k, column)] for column in columns]
        A = [[dot(a, b) for b in columns] for a in weighted]
        return float(solve(A, [dot(a, map(Decimal, y)) for a in weighted])[0])


def assert_optimal(model, Z, y, w=None, tolerance=1e-9):
    """The slope of the loss along each of the terms Z balances that of the model's penalty."""
    w, given, Z = w or [1] * len(y), model.get_params(), [list(map(float, z)) for z in Z]
    slopes, p = flat(model.coef_), len(Z[0])
    C = [[b, *slopes[k * p : (k + 1) * p]] for k, b in enumerate(flat(model.intercept_))]
    scores = [[dot(c, [1, *z]) for c in C] for z in Z]
    if hasattr(model, "classes_"):
        first = int(len(C) == 1)
        odds = [[math.exp(s - max([0] * first + row)) for s in [0] * first + row] for row in scores]
        Y = [[y_i == label for label in model.classes_][first:] for y_i in y]
        means = [[x / sum(row) for x in row[first:]] for row in odds]
    else:
        Y, means = [[y_i] for y_i in y], scores
        if "gamma" in given:
            means = [[math.exp(s)] for (s,) in scores]
    l1, l2 = penalties(model, sum(w))
    for k, (_, *c) in enumerate(C):
        r = [w_i * (a[k] - mean[k]) for w_i, a, mean in zip(w, Y, means)]
        gross = [w_i * (abs(a[k]) + abs(mean[k])) for w_i, a, mean in zip(w, Y, means)]
        assert abs(sum(r)) <= tolerance * sum(gross) or not model.fit_intercept
        for c_j, z in zip(c, zip(*Z)):
            centre = dot(w, z) / sum(w)
            variance = dot(w, [(x - centre) ** 2 for x in z]) / sum(w)
            size = math.sqrt(variance) if given.get("standardize") else 1
            pull, slack = dot(r, z) - l2 * size**2 * c_j, tolerance * dot(gross, map(abs, z))
            assert c_j >= 0 or not given.get("positive")
            if c_j:
                assert abs(pull - math.copysign(l1 * size, c_j)) <= slack
            else:
                assert (pull if given.get("positive") else abs(pull)) <= l1 * size + slack


def penalties(model, weight):
    """The multiples of ‖c‖₁ and of ‖c‖²/2 that go with the sum of the rows' losses."""
    if hasattr(model, "gamma"):
        return (model.gamma_, 0) if model.penalty == "l1" else (0, model.gamma_)
    if hasattr(model, "l1_ratio"):
        return weight * model.alpha_ * model.l1_ratio, weight * model.alpha_ * (1 - model.l1_ratio)
    return 0, getattr(model, "alpha_", 0)


def classifier_optimum(model, Z, y):
    """The coefficients and probabilities at the optimum, after proving that it has the model's
    zeros. Newton's method finds them in 100 digits, where the scores cannot cancel."""
    with localcontext() as context:
        context.prec = 100
        l1, l2 = map(Decimal, penalties(model, len(y)))
        Z = [[Decimal(1), *(Decimal(z.numerator) / z.denominator for z in row)] for row in Z]
        C = [list(map(Decimal, [b, *c])) for b, c in zip(flat(model.intercept_), model.coef_)]
        two = len(C) == 1
        C = [[Decimal(0)] * len(Z[0])] * two + C
        places = list(itertools.product(range(two, len(C)), range(len(Z[0]))))
        free = [(k, j) for k, j in places if (C[k][j] or not l1 if j else k)]
        signs = [l1.copy_sign(C[k][j]) * (j > 0) for k, j in free]
        for _ in range(6):
            odds = [[(dot(c, z) - max(dot(d, z) for d in C)).exp() for c in C] for z in Z]
            rows = [(z, y_i, [x / sum(o) for x in o]) for z, y_i, o in zip(Z, y, odds)]
            pull = {
                (k, j): sum(((y_i == k) - p[k]) * z[j] for z, y_i, p in rows)
                - l2 * C[k][j] * (j > 0)
                for k, j in places
            }
            H = [
                [
                    sum(p[k] * ((k == m) - p[m]) * z[j] * z[i] for z, _, p in rows)
                    + l2 * ((k, j) == (m, i) and j > 0)
                    for m, i in free
                ]
                for k, j in free
            ]
            for (k, j), step in zip(free, solve(H, [pull[x] - s for x, s in zip(free, signs)])):
                C[k][j] += step
        assert max(map(abs, pull.values())) <= l1 + Decimal("1e-20")
        assert all(C[k][j] * sign >= 0 for (k, j), sign in zip(free, signs))
        shift = 0 if two else sum(c[0] for c in C) / len(C)
        exact = [c[0] - shift for c in C[two:]] + [x for c in C[two:] for x in c[1:]]
    return list(map(float, exact)), [list(map(float, p)) for _, _, p in rows]
