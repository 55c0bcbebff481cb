"""A family is only its link, variance and deviance: the solvers take one that they never saw."""

import math
import pickle
import random

import pytest
from oracles import distance, labelled, weights

import purefit
from purefit import LogisticRegression, PoissonRegression, SeparationError, audit
from purefit.numerics.glm import warm_start
from purefit.reference.families import Family, Link
from purefit.reference.gamma import Gamma
from purefit.reference.logistic import Binomial, Logistic
from purefit.reference.negative_binomial import NegativeBinomial
from purefit.reference.newton import generalised_linear
from purefit.reference.poisson import Poisson


class CauchyLink(Link):
    name = score_name = "cauchit"

    def score(self, mean):
        return math.tan(math.pi * (mean - 0.5))

    def mean(self, score):
        return 0.5 + math.atan(score) / math.pi

    def slope(self, score):
        return 1 / (math.pi * (1 + score * score))


class Cauchit(Binomial):
    name = "cauchit"
    link = CauchyLink()


class CauchitRegression(LogisticRegression):
    def _family(self, frame):
        return Cauchit()


@pytest.fixture
def python():
    """The C kernel has no twin of this family."""
    with purefit.use_backend("python"):
        yield


def log_likelihood(c, X, y, w):
    """By the definition, with none of purefit's code."""
    scores = [c[0] + sum(a * b for a, b in zip(c[1:], row)) for row in X]
    p = [0.5 + math.atan(score) / math.pi for score in scores]
    return sum(w_i * math.log(p_i if y_i else 1 - p_i) for w_i, p_i, y_i in zip(w, p, y))


@pytest.mark.parametrize(
    ("family", "values"), [(Logistic(), [0, 0.3, 1]), (Poisson(), [0, 1, 2.5, 40])], ids=repr
)
def test_a_familys_own_derivatives_are_those_of_its_definition(family, values):
    for y in values:
        for score in (-6.0, -0.3, 0.0, 1.0, 5.0):
            general = Family.derivatives(family, y, score)
            assert family.derivatives(y, score) == pytest.approx(general, rel=1e-11, abs=1e-13)


@pytest.mark.parametrize(
    "family", [Gamma(), NegativeBinomial(0.4), NegativeBinomial(2e3)], ids=repr
)
def test_a_curvature_that_is_not_the_information_is_the_second_derivative(family):
    for y in (1, 2.5, 40):
        for score in (-6.0, 0.0, 1.0, 5.0):
            *own, curvature = family.derivatives(y, score)
            *general, information = Family.derivatives(family, y, score)
            assert own == pytest.approx(general, rel=1e-9, abs=1e-12)
            assert information == pytest.approx(Family.information(family, score))
            above, below = (family.derivatives(y, score + h)[1] for h in (1e-5, -1e-5))
            assert curvature == pytest.approx((below - above) / 2e-5, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_link_that_is_not_canonical_reaches_the_maximum_likelihood(python, seed):
    (X, y), w = labelled(seed, 80, 2, 2), weights(seed, 80)
    model = CauchitRegression().fit(X, y, w)
    c = [model.intercept_[0], *model.coef_[0]]
    assert distance(c, generalised_linear(X, y, Cauchit(), 0, w)) < 1e-7
    best = log_likelihood(c, X, y, w)
    assert model.summary().log_likelihood == pytest.approx(best, rel=1e-12)
    for j in range(len(c)):
        for step in (-1e-5, 1e-5):
            assert log_likelihood([*c[:j], c[j] + step, *c[j + 1 :]], X, y, w) < best
    assert audit(model, X, y, w).passed


def test_the_steps_may_take_another_curvature_than_the_errors_do(python):
    class Timid(Cauchit):
        def derivatives(self, y, score):
            loss, residual, curvature = super().derivatives(y, score)
            return loss, residual, 1.5 * curvature

    class TimidRegression(LogisticRegression):
        def _family(self, frame):
            return Timid()

    (X, y), w = labelled(0, 80, 2, 2), weights(0, 80)
    timid, usual = (kind().fit(X, y, w).summary() for kind in (TimidRegression, CauchitRegression))
    assert timid.std_errors == pytest.approx(usual.std_errors, rel=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"gamma": 2.0, "standardize": True},
        {"gamma": 2.0, "penalty": "l1"},
        {"gamma": "auto"},
        {"solver": "gradient-descent"},
        {"errors": "HC0", "degree": 2},
    ],
    ids=str,
)
def test_every_option_takes_a_new_family(python, options):
    X, y = labelled(1, 80, 2, 2)
    assert audit(CauchitRegression(**options).fit(X, y), X, y).passed


def test_the_answers_go_through_the_link(python):
    X, y = labelled(2, 60, 2, 2)
    model = CauchitRegression().fit(X, y)
    p = [Cauchit.link.mean(score) for score in model.decision_function(X)]
    assert [row[1] for row in model.predict_proba(X)] == pytest.approx(p, rel=1e-12)
    diagnostics = model.diagnostics(X, y)
    assert diagnostics.residuals == pytest.approx([a - b for a, b in zip(y, p)], abs=1e-12)
    assert all(low < p_i < high for p_i, (low, high) in zip(p, model.predict_interval(X)))
    assert model.summary().odds_ratios is None


def test_separation_is_found_under_any_link(python):
    with pytest.raises(SeparationError, match="the classes are separated"):
        CauchitRegression().fit([1, 2, 3, 4], [0, 0, 1, 1])


@pytest.mark.parametrize("rare", [False, True])
def test_a_start_from_a_sample_changes_no_fit(backend, monkeypatch, rare):
    """The sample takes every eighth row, and so misses a `rare` feature."""
    monkeypatch.setattr(warm_start, "FEWEST_ROWS", 100)
    rng = random.Random(0)
    X = [[rng.gauss(0, 1), float(i % 200 == 3 if rare else i % 3)] for i in range(800)]
    y = [int(math.exp(a / 2 + b / 4) * rng.expovariate(1)) + 1 for a, b in X]
    outcomes, carries_over = [], warm_start.carries_over
    monkeypatch.setattr(
        warm_start, "carries_over", lambda *a: outcomes.append(carries_over(*a)) or outcomes[-1]
    )
    model = PoissonRegression().fit(X, y)
    assert outcomes == [not rare]
    expected = generalised_linear(X, y, Poisson(), 0, None)
    assert distance([model.intercept_, *model.coef_], expected) < 1e-9


def test_a_pickled_summary_still_tests_its_terms():
    summary = LogisticRegression().fit(*labelled(0, 60, 2, 2)).summary()
    assert pickle.loads(pickle.dumps(summary)).test("x1", "x2") == summary.test("x1", "x2")
