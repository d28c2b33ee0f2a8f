"""Make SymPy certify an identity, so that a wrong formula stops the book from building."""

from typing import Any

import sympy as sp

__all__ = ["verify"]

# Exact rewritings, quickest first. `simplify` alone misses identities hidden in exponents.
_ROUTES = (
    sp.cancel,
    sp.simplify,
    lambda e: sp.simplify(sp.powsimp(sp.expand(e.rewrite(sp.exp))).replace(sp.exp, _tidy_exp)),
    lambda e: sp.simplify(sp.expand(sp.expand(e.rewrite(sp.exp)))),
)


def _tidy_exp(exponent: sp.Expr) -> sp.Expr:
    return sp.exp(sp.expand(sp.cancel(exponent)))


def verify(derived: Any, claimed: Any) -> sp.Basic:
    """Return ``claimed`` if SymPy can show that it equals ``derived``.

    The check is symbolic: the difference must simplify to zero under the assumptions of its
    symbols. Matrices are compared entry by entry.

    Raises
    ------
    ValueError
        If the two differ, or SymPy cannot show that they agree.

    Examples
    --------
    >>> x = sp.Symbol("x")
    >>> verify(sp.diff(sp.atanh(x), x), 1 / ((1 - x) * (1 + x)))
    1/((1 - x)*(x + 1))
    """
    derived, claimed = sp.sympify(derived, strict=True), sp.sympify(claimed, strict=True)
    if derived == claimed:
        return claimed
    difference = derived - claimed
    for entry in difference if difference.is_Matrix else [difference]:
        if not any(route(entry) == 0 for route in _ROUTES):
            raise ValueError(
                f"SymPy cannot confirm {claimed}: the difference is {sp.simplify(entry)}."
            )
    return claimed
