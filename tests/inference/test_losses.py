import numpy as np
import pytest

from objbayes import Distribution, bayes_estimate, expected_loss

NORMALS = Distribution(
    lambda x, centre: -((x - centre) ** 2) / 2, args=[[[0.0, 3.0], [-40.0, 7.0]]]
)
CENTRES = np.array([[0, 3], [-40, 7]])


def test_expected_loss_broadcasts():
    assert expected_loss(NORMALS, "squared", 1) == pytest.approx(1 + (CENTRES - 1) ** 2)
    assert expected_loss(NORMALS, "absolute", CENTRES) == pytest.approx(np.sqrt(2 / np.pi))


@pytest.mark.parametrize("c", [0.5, -2, 12])
def test_linex_loss_has_its_known_minimiser_even_outside_the_bulk(c):
    found = bayes_estimate(NORMALS, lambda truth, a: np.exp(c * (a - truth)) - c * (a - truth) - 1)
    assert found == pytest.approx(CENTRES - c / 2, abs=1e-8)


def test_a_concave_loss_picks_the_heavier_of_two_nearly_equal_modes():
    d = Distribution(
        lambda x, edge: np.logaddexp(-50 * (x + 2) ** 2, edge - 50 * (x - 2) ** 2),
        args=[[1e-4, -1e-4]],
    )
    found = bayes_estimate(d, lambda truth, a: np.log1p(25 * (a - truth) ** 2))
    assert found == pytest.approx([2, -2], abs=0.03)


def test_no_estimate_is_invented():
    with pytest.raises(ValueError, match="infinite expected loss"):
        bayes_estimate(Distribution(lambda x: -np.log1p(x**2)), "squared")
    with pytest.raises(ValueError, match="no minimum"):
        bayes_estimate(NORMALS, lambda truth, a: a - truth)
