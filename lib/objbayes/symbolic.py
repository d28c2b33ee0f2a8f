"""Make SymPy certify an identity, so that a wrong formula stops the book from building."""

from typing import Any

import sympy as sp

__all__ = ["verify"]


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
        # Most identities are rational in their parts, and `cancel` is far quicker than `simplify`.
        if sp.cancel(entry) != 0 and (remainder := sp.simplify(entry)) != 0:
            raise ValueError(f"SymPy cannot confirm {claimed}: the difference is {remainder}.")
    return claimed
