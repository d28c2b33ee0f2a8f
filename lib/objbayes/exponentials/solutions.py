"""Inference for the difference of two exponential rates, from raw times or from their sums."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution, checks
from ..core.arrays import Array, common_shape
from . import priors
from .conditional import Conditional
from .posterior import Posterior

#: The exponent of the reference prior when the compact sets grow evenly: ``4 - 5 / sqrt(2)``.
REFERENCE_EXPONENT = float(priors.reference_exponent(1))

#: The exponent that the talk arrives at.
TALK_EXPONENT = 0.47

_TALK = priors.reference_prior(TALK_EXPONENT, positive=True)

MOST_OBSERVATIONS = 1e6
MOST_RATIO = 1e60


def _summarise(x: ArrayLike, y: ArrayLike) -> tuple[Any, ...]:
    """The size and the sum of each sample."""
    summaries: list[Any] = []
    for sample, name in ((x, "x"), (y, "y")):
        times = checks.sample(sample, name)
        checks.require(times > 0, f"The times in {name} must be positive", times)
        if times.shape[-1] > MOST_OBSERVATIONS:
            raise ValueError(f"{name} has more than {MOST_OBSERVATIONS:,.0f} observations.")
        summaries += [float(times.shape[-1]), times.sum(axis=-1)]
    return tuple(summaries)


def check_size(size: ArrayLike, letter: str) -> Array:
    """A sample size, checked."""
    return checks.whole(size, f"The number of observations {letter}", most=MOST_OBSERVATIONS)


def _check(n: ArrayLike, sum_x: ArrayLike, m: ArrayLike, sum_y: ArrayLike) -> tuple[Array, ...]:
    sum_x, sum_y = checks.positive(sum_x, "sum_x"), checks.positive(sum_y, "sum_y")
    return check_size(n, "n"), sum_x, check_size(m, "m"), sum_y


def _solve(
    stats: tuple[Any, ...], name: str, prior: priors.RatePrior | None = None
) -> Distribution:
    shape = common_shape(*stats)
    n, sum_x, m, sum_y = stats
    with np.errstate(all="ignore"):
        form = np.log(sum_y / sum_x)
    checks.require(
        np.abs(form) <= np.log(MOST_RATIO),
        f"The total times of the two samples differ by a factor of more than {MOST_RATIO:g}",
    )
    law = (
        Conditional(form, [n, m], shape, name)
        if prior is None
        else Posterior(form, [n, m], shape, f"posterior ({name})", prior)
    )
    return law.distribution(scale=np.hypot(np.sqrt(n) / sum_x, np.sqrt(m) / sum_y))


def confidence_distribution(x: ArrayLike, y: ArrayLike) -> Distribution:
    """The exact confidence distribution of the rate of ``y`` minus the rate of ``x``.

    Its cdf at ``psi`` is the probability that the sum of ``y`` is no more than was observed,
    given the total of both samples. The other rate does not enter that probability.

    Parameters
    ----------
    x, y : array_like
        Independent exponential times along the last axis, in one unit. The sizes may differ.
        Any other axes are a batch.

    Examples
    --------
    >>> np.round(confidence_distribution([3.1, 0.4, 5.8], [0.9, 0.2, 1.4, 0.3]).interval(0.95), 3)
    array([-0.028,  2.928])
    """
    return _solve(_summarise(x, y), "confidence distribution")


def jeffreys_posterior(x: ArrayLike, y: ArrayLike) -> Distribution:
    """The posterior of ``b - a`` under Jeffreys' prior ``1 / (a b)``.

    Here ``a`` is the rate of ``x`` and ``b`` that of ``y``. The two have independent gamma
    posteriors, which are also their fiducial distributions.

    Examples
    --------
    >>> np.round(jeffreys_posterior([3.1, 0.4, 5.8], [0.9, 0.2, 1.4, 0.3]).interval(0.95), 3)
    array([-0.024,  2.837])
    """
    return _solve(_summarise(x, y), "Jeffreys", priors.JEFFREYS)


def matching_posterior(x: ArrayLike, y: ArrayLike) -> Distribution:
    """The posterior of ``b - a`` under the first-order matching prior ``h / (m a + n b)``.

    Here ``h = sqrt(n / a**2 + m / b**2)``, and ``n`` and ``m`` are the sizes of ``x`` and ``y``.

    Examples
    --------
    >>> np.round(matching_posterior([3.1, 0.4, 5.8], [0.9, 0.2, 1.4, 0.3]).interval(0.95), 3)
    array([0.008, 2.909])
    """
    return _solve(_summarise(x, y), "matching", priors.MATCHING)


def reference_posterior(
    x: ArrayLike, y: ArrayLike, *, exponent: float = REFERENCE_EXPONENT
) -> Distribution:
    """The posterior of ``b - a`` under the prior ``|b - a| ** -exponent * h``.

    ``h`` is as in `matching_posterior`. For equal sample sizes, the default is the reference
    prior from evenly growing compact sets, and `reference_exponent` gives the others. Unequal
    sizes keep the same exponent, so that the result does not depend on the unit of time.

    Raises
    ------
    ImproperError
        If ``exponent`` is 1 or more.

    Examples
    --------
    >>> np.round(reference_posterior([3.1, 0.4, 5.8], [0.9, 0.2, 1.4, 0.3]).interval(0.95), 3)
    array([-0.065,  2.989])
    """
    return _solve(_summarise(x, y), "reference", priors.reference_prior(exponent))


def talk_posterior(x: ArrayLike, y: ArrayLike) -> Distribution:
    """The posterior under the talk's approximate reference prior.

    That is `reference_posterior` with the exponent 0.47, on *positive* differences only: it
    assumes that ``y`` has the higher rate.

    Examples
    --------
    >>> np.round(talk_posterior([3.1, 0.4, 5.8], [0.9, 0.2, 1.4, 0.3]).interval(0.95), 3)
    array([0.03 , 3.015])
    """
    return _solve(_summarise(x, y), "the talk's prior", _TALK)


def confidence_distribution_from_stats(
    n: ArrayLike, sum_x: ArrayLike, m: ArrayLike, sum_y: ArrayLike
) -> Distribution:
    """`confidence_distribution` from each sample's size and total time, which broadcast."""
    return _solve(_check(n, sum_x, m, sum_y), "confidence distribution")


def jeffreys_posterior_from_stats(
    n: ArrayLike, sum_x: ArrayLike, m: ArrayLike, sum_y: ArrayLike
) -> Distribution:
    """`jeffreys_posterior` from each sample's size and total time, which broadcast."""
    return _solve(_check(n, sum_x, m, sum_y), "Jeffreys", priors.JEFFREYS)


def matching_posterior_from_stats(
    n: ArrayLike, sum_x: ArrayLike, m: ArrayLike, sum_y: ArrayLike
) -> Distribution:
    """`matching_posterior` from each sample's size and total time, which broadcast."""
    return _solve(_check(n, sum_x, m, sum_y), "matching", priors.MATCHING)


def reference_posterior_from_stats(
    n: ArrayLike,
    sum_x: ArrayLike,
    m: ArrayLike,
    sum_y: ArrayLike,
    *,
    exponent: float = REFERENCE_EXPONENT,
) -> Distribution:
    """`reference_posterior` from each sample's size and total time, which broadcast."""
    return _solve(_check(n, sum_x, m, sum_y), "reference", priors.reference_prior(exponent))


def talk_posterior_from_stats(
    n: ArrayLike, sum_x: ArrayLike, m: ArrayLike, sum_y: ArrayLike
) -> Distribution:
    """`talk_posterior` from each sample's size and total time, which broadcast."""
    return _solve(_check(n, sum_x, m, sum_y), "the talk's prior", _TALK)
