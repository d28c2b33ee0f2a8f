"""Bad input gets an error that names the cause."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from objbayes import ImproperError, Model
from objbayes import correlation as cor

POSITIVE, LINE = (0, np.inf), (-np.inf, np.inf)
x, a, c = sp.symbols("x a c", positive=True)
y = sp.Symbol("y", real=True)
POISSON = a**y * sp.exp(-a) / sp.factorial(y)


@pytest.mark.parametrize(
    ("density", "symbol", "options", "cause"),
    [
        (2 * a * sp.exp(-a * x), x, {}, "integrates to 2, not to 1"),
        (sp.exp(-a * x), x, {}, "integrates to 2.718"),
        (a * sp.exp(-a * y), y, {}, r"not to 1, over the support \(-inf, inf\)"),
        (a / (1 + x), x, {}, "integrates to inf"),
        (0.399 * sp.exp(-((y - a) ** 2) / 2), y, {}, "integrates to 1.0001"),
        (POISSON, y, {"support": (0, sp.oo)}, "discrete=True"),
        (POISSON, y, {"support": (1, sp.oo), "discrete": True}, "sums to 0.632"),
        (-a * sp.exp(-a * x), x, {}, "negative"),
        (a * c * sp.exp(-a * c * x), x, {}, "holds c too"),
        (a * sp.exp(-a * x), sp.Symbol("x"), {}, "assumptions"),
        ("a * exp(-a * x)", x, {}, "must be a SymPy expression"),
        (1 / a, x, {"support": (a, 0)}, "not defined"),
        (1 / a, x, {"support": (0, x)}, "support may hold only a"),
        (sp.Heaviside(a - y) * sp.Heaviside(y) / a, y, {}, r"support=\(0, theta\)"),
        (sp.polylog(3, -a * x), x, {}, "cannot evaluate"),
        (sp.exp(-x), x, {}, "does not depend on the parameter"),
        (a * sp.exp(-a * x), (x, y), {}, "Model.joint"),
    ],
)
def test_bad_densities(density, symbol, options, cause):
    with pytest.raises(ValueError, match=cause):
        Model(density, symbol, a, domain=POSITIVE, **options)


@pytest.mark.parametrize(
    ("family", "domain", "cause"),
    [
        (stats.gamma(2), POSITIVE, "function from the parameter"),
        (lambda shape: stats.gamma, POSITIVE, "must return a SciPy distribution"),
        (lambda r: stats.multivariate_normal([0, 0], [[1, r], [r, 1]]), (-1, 1), "Model.joint"),
        (lambda t: stats.gamma(math.exp(t)), LINE, "elementwise"),
        (stats.gamma, LINE, "not defined at the parameter value 0"),
        (stats.bernoulli, POSITIVE, "not defined at the parameter value 2.718"),
        (stats.gamma, (1, 0), "low < high"),
        (lambda t: stats.poisson(3, loc=t), POSITIVE, "whole numbers"),
        (lambda t: stats.norm(), LINE, "does not depend on the parameter"),
    ],
)
def test_bad_scipy_families(family, domain, cause):
    with pytest.raises(ValueError, match=cause):
        Model.from_scipy(family, domain)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("gamma shape", [1, -2], r"outside the support.*got -2 at index 1"),
        ("gamma shape", [1, 0], "end of the support"),
        ("Poisson", [1, 2.5], "whole numbers.*got 2.5"),
        ("binomial, SymPy", [21], "outside the support, which is from 0 to 20"),
        ("uniform", [1, -1], "outside the support"),
        ("unit uniform", [0, 1.5], "outside the support"),
        ("Poisson", [1, np.nan], "missing"),
        ("Poisson", [], "Too few"),
        ("Poisson", ["1,5"], "real numbers"),
        ("correlation", [0.1, 0.2, 0.3], "2 arrays"),
        ("correlation", ([0.1, 0.2], [0.3]), "differ in shape"),
        ("Laplace location", [0, 0.5, 1, 900], "underflows"),
        ("Laplace location", [0, 0.5, 1, 9000], "underflows"),
    ],
)
def test_bad_data(models, name, data, cause):
    model = models(name)
    for method in (model.mle, lambda data: model.posterior(data, model.flat_prior())):
        with pytest.raises(ValueError, match=cause):
            method(data)


def test_improper_posteriors_name_the_end_at_fault(models):
    student, poisson, uniform = models("Student degrees"), models("Poisson"), models("uniform")
    with pytest.raises(ImproperError, match="goes to inf"):
        student.posterior([0.3, -2, 1], student.flat_prior())
    with pytest.raises(ImproperError, match="goes to 0"):
        poisson.posterior([0, 0], poisson.custom_prior(lambda mean: -np.log(mean)))
    with pytest.raises(ImproperError, match="goes to inf"):
        uniform.posterior([1.0], uniform.flat_prior())


def test_a_level_likelihood_stays_level_where_the_density_is_lost_to_rounding():
    model = Model.from_scipy(lambda size: stats.nbinom(size, size / (size + 3)), POSITIVE)
    with pytest.raises(ImproperError, match="goes to inf"):
        model.posterior([2, 3, 3, 4], model.custom_prior(lambda size: -np.log(size)))
    assert model.mle([2, 3, 3, 4]) == np.inf


@pytest.mark.parametrize("name", ["uniform", "uniform, SymPy", "shifted exponential"])
def test_a_moving_support_has_no_fisher_information(models, name):
    model = models(name)
    for request in (
        lambda: model.fisher_information(1),
        lambda: model.fisher_distance(1, 2),
        model.fisher_information_formula,
        model.jeffreys_prior,
    ):
        with pytest.raises(ValueError, match="support depends on the parameter"):
            request()


@pytest.mark.parametrize(
    ("name", "request_", "cause"),
    [
        ("Poisson", lambda m: m.fisher_information([1, -1]), "inside the domain"),
        ("Poisson", lambda m: m.fisher_information(1e14), "lost to rounding"),
        ("Poisson", lambda m: m.kl([1, 2], [1, 2, 3]), "broadcast"),
        ("Pareto index", lambda m: m.kl(0.05, 300), "underflows"),
        ("Poisson", lambda m: m.pc_prior(0, rate=1), "infinite"),
        ("uniform", lambda m: m.pc_prior(1, rate=1), "narrow the domain"),
        ("Poisson", lambda m: m.pc_prior(1), "either rate="),
        ("Poisson", lambda m: m.pc_prior(1, rate=1, tail=0.1), "either rate="),
        ("Poisson", lambda m: m.pc_prior(-1, rate=1), "base must lie"),
        ("Bernoulli", lambda m: m.pc_prior(0.5, threshold=0.5, tail=0.1), "differ from base"),
        ("Bernoulli", lambda m: m.pc_prior(0.5, threshold=0.9, tail=0.5), "below 0.27"),
        ("Poisson", lambda m: m.posterior([1], cor.flat_prior()), r"prior is on \(-1"),
        ("Poisson", lambda m: m.posterior([1], m.jeffreys_prior), "parentheses"),
        ("Poisson", lambda m: m.expected_information(m.flat_prior()), "improper"),
        ("Poisson", lambda m: m.fiducial([1, 2]), "sufficient statistic"),
        ("Poisson", lambda m: m.fiducial(0), "end of the support"),
        ("normal sd", lambda m: m.fiducial(1.0), "whole range from 0 to 1"),
        ("Poisson", lambda m: m.reparametrise(np.log, POSITIVE), "other way round"),
        ("Poisson", lambda m: m.reparametrise(np.cosh, LINE), "monotone"),
        ("Poisson", lambda m: m.reference_prior([1, 2]), "from 3"),
        ("Poisson", lambda m: m.reference_prior(n=10**9), "n must be"),
        ("Poisson", lambda m: m.sample(1, 10**6, size=10**6), "number of draws"),
        ("gamma shape", lambda m: m.sample(1e-4, 100, rng=1), "cannot be simulated"),
        (
            "Poisson",
            lambda m: m.bayes_estimate(cor.fiducial_from_stats(5, 0.2)),
            "not on the domain",
        ),
    ],
)
def test_bad_requests(models, name, request_, cause):
    with pytest.raises(ValueError, match=cause):
        request_(models(name))


def test_no_fiducial_without_a_monotone_cdf():
    model = Model.from_scipy(lambda t: stats.norm(np.log(t) ** 2), POSITIVE)
    with pytest.raises(ValueError, match="not monotone"):
        model.fiducial([1.0])
