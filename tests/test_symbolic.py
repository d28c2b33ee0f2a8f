import pytest
import sympy as sp

from objbayes.symbolic import verify

x = sp.Symbol("x", real=True)


@pytest.mark.parametrize(
    ("derived", "claimed"),
    [
        (sp.cosh(x) ** 2 - sp.sinh(x) ** 2, 1),
        (sp.exp((x**2 - 1) / (x - 1)), sp.E * sp.exp(x)),
        (sp.Matrix([[x, 1], [0, x]]).inv(), sp.Matrix([[1 / x, -1 / x**2], [0, 1 / x]])),
    ],
)
def test_true_identities_pass(derived, claimed):
    assert verify(derived, claimed) == claimed


@pytest.mark.parametrize(
    ("derived", "claimed"),
    [
        (sp.sqrt(x**2), x),
        (x, x + sp.Rational(1, 10**30)),
        (sp.oo, -sp.oo),
        (sp.nan, 0),
        (sp.Matrix([x, 1]), sp.Matrix([x, 2])),
    ],
)
def test_false_identities_raise(derived, claimed):
    with pytest.raises(ValueError, match="cannot confirm"):
        verify(derived, claimed)
