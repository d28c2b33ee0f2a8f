"""Priors on two rates that keep their form under a change of the unit of time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution, ImproperError, checks
from ..core.arrays import Array, common_shape
from ..core.coordinates import Line


class RatePrior(NamedTuple):
    """A prior, by its ratio to Jeffreys' prior.

    ``log_ratio(u, v, n_low, n_high)`` is the log of that ratio where the lower rate is 1, the
    higher is ``exp(v)`` and their difference is ``exp(u)``; ``n_low`` and ``n_high`` are the sizes
    of their samples. Multiplying both rates by ``c`` multiplies the ratio by ``c ** degree``.
    """

    log_ratio: Callable[[Array, Array, Any, Any], Array] | None
    degree: float = 0.0
    pole: bool = False
    positive: bool = False


def _log_root(v: Array, n_low: Any, n_high: Any) -> Array:
    """``log(a b h)``, where ``h`` is Jeffreys' prior for one rate when the difference is known."""
    return v + np.log(n_low + n_high * np.exp(-2 * v)) / 2


def _matching(u: Array, v: Array, n_low: Any, n_high: Any) -> Array:
    return _log_root(v, n_low, n_high) - v - np.log(n_low + n_high * np.exp(-v))


JEFFREYS = RatePrior(None)
MATCHING = RatePrior(_matching)


def reference_prior(exponent: float, positive: bool = False) -> RatePrior:
    """The prior ``|psi| ** -exponent * h``, on ``psi > 0`` alone if ``positive``."""
    exponent = checks.scalar(checks.finite(exponent, "exponent"), "exponent")
    if exponent >= 1:
        raise ImproperError(
            f"The posterior is improper: with exponent {exponent:g}, which is not below 1, "
            "the prior has infinite mass near a difference of zero, whatever the data."
        )
    checks.require(0 <= exponent <= 0.95, "exponent must lie from 0 to 0.95", exponent)
    return RatePrior(
        lambda u, v, n_low, n_high: _log_root(v, n_low, n_high) - exponent * u,
        degree=1 - exponent,
        pole=exponent > 0,
        positive=positive,
    )


def reference_exponent(ratio: ArrayLike = 1.0) -> Array:
    """The exponent of the reference prior for pairs, which depends on the compact sets.

    The lower rate is confined to ``[exp(-A), exp(B)]``, and both ends recede with
    ``B / A = ratio``, which may be zero or infinite.

    Examples
    --------
    >>> reference_exponent([0, 1, np.inf]).round(6)
    array([1.      , 0.464466, 0.146447])
    """
    ratio = checks.numbers(ratio, "ratio")
    checks.require(ratio >= 0, "ratio must not be negative", ratio)
    weight = 1 - 1 / (1 + np.sqrt(2) * ratio)
    return 1 - weight + (2 - np.sqrt(2)) * weight**2 / 4


def truncated_exponent(below: ArrayLike, above: ArrayLike) -> Array:
    """The exponent before the limit, with the lower rate in ``[exp(-below), exp(above)]``.

    This carries out the steps of the sequential reference prior for pairs by quadrature. It
    returns the slope of ``-log(prior / h)`` against ``log(psi)``, from ``1 / e`` to ``e``.

    Examples
    --------
    >>> truncated_exponent([100, 10_000], [100, 10_000]).round(5)
    array([0.46036, 0.46442])
    """
    below, above = checks.positive(below, "below"), checks.positive(above, "above")
    checks.require(np.maximum(below, above) <= 1e5, "below and above must be at most 100,000")
    log_psi = np.reshape([-1.0, 1.0], (2,) + (1,) * len(common_shape(below, above)))

    def log_conditional(s: Array, log_psi: Array) -> Array:
        return np.log1p(np.exp(2 * (s - np.logaddexp(s, log_psi)))) / 2

    def log_root_information(s: Array, log_psi: Array) -> Array:
        return -np.logaddexp(2 * s, 2 * np.logaddexp(s, log_psi)) / 2

    # s is the log of the lower rate.
    nuisance = Distribution.in_coordinate(
        log_conditional, Line(-np.inf, np.inf), args=[log_psi], bounds=(-below, above)
    )
    log_marginal = nuisance.expect(log_root_information, args=[log_psi], in_coordinate=True)
    low, high = log_marginal - nuisance.log_normaliser()
    return (low - high) / 2
