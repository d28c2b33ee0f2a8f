"""The integrator, the root finder and the minimiser."""

import numpy as np
import pytest
from scipy.special import gammaln

from objbayes.core.quadrature import log_integral
from objbayes.core.roots import find_minimum, find_root


def test_log_integral_reaches_values_that_overflow():
    shape = np.array([0.01, 1, 50, 1e6])
    found = log_integral(lambda t, a: a * t - np.exp(t), args=[shape])
    assert found == pytest.approx(gammaln(shape), rel=1e-12, abs=1e-10)


def test_log_integral_with_bounds_and_breakpoints_for_each_row():
    kink = np.array([0.2, 0.7])
    found = log_integral(
        lambda t, c: -abs(t - c), args=[kink], bounds=(0, [1, 2]), breakpoints=[kink]
    )
    assert np.exp(found) == pytest.approx(2 - np.exp(-kink) - np.exp(kink - [1, 2]), abs=1e-13)


def test_log_integral_is_infinite_or_empty_row_by_row():
    found = log_integral(lambda t, a, b: b - a * t**2, args=[[np.pi, 0, 1], [0, 0, -np.inf]])
    assert found == pytest.approx([0, np.inf, -np.inf], abs=1e-12)


@pytest.mark.parametrize("with_slope", [True, False])
def test_roots_where_plain_newton_diverges(with_slope):
    roots = np.random.default_rng(1).uniform(-90, 90, 500)

    def function(x, active):
        gap = x - roots[active]
        return np.arctan(gap), 1 / (1 + gap**2) if with_slope else None

    assert find_root(function, np.full(500, -100.0), np.full(500, 100.0)) == pytest.approx(
        roots, abs=1e-12
    )


@pytest.mark.parametrize("shape", [lambda gap: np.exp(gap) - gap, lambda gap: abs(gap) + gap / 2])
def test_minima_smooth_or_kinked(shape):
    minima = np.random.default_rng(2).uniform(-0.9, 0.9, 200)
    found = find_minimum(lambda x: shape(x - minima), -np.ones(200), np.ones(200))
    assert found == pytest.approx(minima, abs=5e-9)
