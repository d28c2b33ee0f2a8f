"""The Behrens-Fisher distribution against outside values, special cases and a convolution."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from objbayes import Distribution
from objbayes import behrens_fisher as bf

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "two_sample.json").read_text())
TAILS = np.array([1e-100, 1e-12, 9e-5, 1.2e-4, 0.025, 0.3, 0.5])


@pytest.mark.parametrize("case", REFERENCE["behrens_fisher"])
def test_high_precision_values(case):
    d = bf.distribution(case["df1"], case["df2"], case["angle_radians"])
    assert type(d) is Distribution
    assert_allclose(d.cdf(case["x"]), case["cdf"], rtol=1e-9)
    assert_allclose(d.ppf(0.975), case["quantile_0.975"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("angle", [0.3, -2.0, 7.5, 1e-9])
def test_two_cauchy_variables_add_their_scales(angle):
    d = bf.distribution(1, 1, angle)
    cauchy = stats.cauchy(scale=abs(np.sin(angle)) + abs(np.cos(angle)))
    x = np.array([-1e140, -1e9, -3, 0, 1e-7, 40])
    assert_allclose(d.cdf(x), cauchy.cdf(x), rtol=1e-10)
    assert_allclose(d.pdf(x), cauchy.pdf(x), rtol=1e-10)
    assert_allclose(d.isf(1e-300), cauchy.isf(1e-300), rtol=1e-10)


@pytest.mark.parametrize(
    ("angle", "df"), [(0, 7.5), (np.pi, 7.5), (np.pi / 2, 2.2), (-np.pi / 2, 2.2)]
)
def test_on_an_axis_it_is_students_t(angle, df):
    d, x = bf.distribution(2.2, 7.5, angle), np.array([-300, -2, 0.1, 5])
    assert_allclose(d.cdf(x), stats.t.cdf(x, df), rtol=1e-10)
    assert_allclose(d.var(), df / (df - 2))


def test_infinite_degrees_of_freedom_are_normal_even_where_the_tail_underflows():
    d, x = bf.distribution(np.inf, np.inf, 0.3), np.array([-50, -30, -3, 1])
    assert_allclose(d.logcdf(x), stats.norm.logcdf(x), rtol=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_cdf_is_the_convolution_of_two_t_laws(seed):
    rng = np.random.default_rng(seed)
    df1, df2 = 10 ** (6 * rng.random(2) ** 3)
    angle, x = rng.uniform(0.2, 1.3), rng.uniform(-5, 0)

    def integrand(t):
        return stats.t.pdf(t, df1) * stats.t.cdf((x + t * np.sin(angle)) / np.cos(angle), df2)

    expected = integrate.quad(integrand, -np.inf, np.inf, epsabs=0, epsrel=1e-10)[0]
    assert_allclose(bf.distribution(df1, df2, angle).cdf(x), expected, rtol=1e-8)


def test_quantiles_invert_the_tails_for_any_sizes_and_angles():
    rng = np.random.default_rng(1)
    d = bf.distribution(*10 ** (7 * rng.random((2, 30, 1)) ** 2), rng.uniform(-7, 7, (30, 1)))
    assert_allclose(d.cdf(d.ppf(TAILS)) / TAILS, 1, rtol=1e-9)
    assert_allclose(d.isf(TAILS), -d.ppf(TAILS))
    assert_allclose(d[:4].expect(np.ones_like), 1, rtol=1e-9)


def test_moments_exist_only_with_enough_degrees_of_freedom():
    d = bf.distribution([1, 2, 2.01, 9], 5, 1.0)
    variance = np.sin(1) ** 2 * np.array([np.inf, np.inf, 201, 9 / 7]) + np.cos(1) ** 2 * 5 / 3
    assert_allclose(d.mean(), [np.nan, 0, 0, 0])
    assert_allclose(d.var(), variance)
    assert_allclose(d[3].expect(np.square), variance[3], rtol=1e-9)


def test_many_quantiles_at_once_equal_those_taken_singly():
    d, p = bf.distribution(3, 11, 0.7), np.random.default_rng(2).random(1500)
    assert_allclose(d.ppf(p)[:20], [d.ppf(one) for one in p[:20]], atol=1e-9)
    assert_allclose(d.ppf([0, 0.5, 1]), [-np.inf, 0, np.inf])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0.5, 3, 1), "df1 must be at least 1"),
        ((3, np.nan, 1), "df2 has a missing value"),
        ((3, 3, np.inf), "angle must be finite"),
        (([3, 4], [3, 4, 5], 1), "do not broadcast"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bf.distribution(*arguments)
