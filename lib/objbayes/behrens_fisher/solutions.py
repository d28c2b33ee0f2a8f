"""Three answers to the Behrens-Fisher problem, from raw samples or from their summaries."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution, ImproperError, checks
from ..core.arrays import Array, common_shape
from .law import BehrensFisher
from .student import Student


def _summarise(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array, int, Array, Array, int]:
    """The mean, standard deviation and size of each sample."""

    def summary(sample: ArrayLike, name: str) -> tuple[Array, Array, int]:
        values = checks.sample(sample, name, least=2)
        size = values.shape[-1]
        # Equal values leave exact zeros here, and a vast or tiny unit cannot overflow a square.
        offsets = values - values[..., :1]
        unit = np.abs(offsets).max(axis=-1, keepdims=True)
        checks.require(unit[..., 0] > 0, f"{name} has no spread: all its values are equal")
        centre = offsets.sum(axis=-1, keepdims=True) / size
        spread = np.sqrt((((offsets - centre) / unit) ** 2).sum(axis=-1) / (size - 1))
        return values[..., 0] + centre[..., 0], unit[..., 0] * spread, size

    return *summary(x, "x"), *summary(y, "y")


def check_design(sd_x: ArrayLike, n: ArrayLike, sd_y: ArrayLike, m: ArrayLike) -> list[Array]:
    """The standard deviations and sample sizes, checked."""
    checked = []
    for sd, size, sample, letter in ((sd_x, n, "x", "n"), (sd_y, m, "y", "m")):
        sd = checks.finite(sd, f"sd_{sample}")
        checks.require(sd > 0, f"{sample} has no spread: sd_{sample} must be positive", sd)
        checked += [sd, checks.whole(size, f"The number of observations {letter}", least=2)]
    return checked


def _check(
    mean_x: ArrayLike,
    sd_x: ArrayLike,
    n: ArrayLike,
    mean_y: ArrayLike,
    sd_y: ArrayLike,
    m: ArrayLike,
) -> tuple[Array, ...]:
    mean_x, mean_y = checks.finite(mean_x, "mean_x"), checks.finite(mean_y, "mean_y")
    sd_x, n, sd_y, m = check_design(sd_x, n, sd_y, m)
    return mean_x, sd_x, n, mean_y, sd_y, m


def _posterior(stats: tuple[Any, ...], power: float, name: str) -> Distribution:
    shape = common_shape(*stats)
    mean_x, sd_x, n, mean_y, sd_y, m = stats
    df1, df2 = n + power - 2, m + power - 2
    first, second = sd_x * np.sqrt((n - 1) / (n * df1)), sd_y * np.sqrt((m - 1) / (m * df2))
    law = BehrensFisher(2 * (np.log(first) - np.log(second)), [df1, df2], shape, name)
    return law.distribution(mean_y - mean_x, np.hypot(first, second))


def _power_posterior(stats: tuple[Any, ...], power: float) -> Distribution:
    power = checks.scalar(checks.finite(power, "power"), "power")
    smallest = min(np.min(stats[2]), np.min(stats[5]))
    if smallest + power <= 2:
        raise ImproperError(
            f"The posterior is improper: with power {power:g}, "
            f"each sample needs more than {2 - power:g} observations."
        )
    if smallest + power < 3:
        raise ValueError(
            f"Too few observations: with power {power:g}, a sample of {smallest:g} "
            "leaves less than one degree of freedom."
        )
    return _posterior(stats, power, f"posterior (power {power:g})")


def _welch(stats: tuple[Any, ...]) -> Distribution:
    shape = common_shape(*stats)
    mean_x, sd_x, n, mean_y, sd_y, m = stats
    first, second = sd_x / np.sqrt(n), sd_y / np.sqrt(m)
    scale = np.hypot(first, second)
    inverse_df = (first / scale) ** 4 / (n - 1) + (second / scale) ** 4 / (m - 1)
    return Student(inverse_df, [], shape, "Welch's solution").distribution(mean_y - mean_x, scale)


def fiducial(x: ArrayLike, y: ArrayLike) -> Distribution:
    """Fisher's fiducial distribution of the mean of ``y`` minus the mean of ``x``.

    It is also the posterior under the reference prior, ``1 / (sd_x sd_y)``.

    Parameters
    ----------
    x, y : array_like
        Independent normal samples along the last axis, of two or more values each. The sizes may
        differ. Any other axes are a batch.

    Examples
    --------
    >>> d = fiducial([1.2, 3.4, -0.7, 2.9, 4.1], [7.9, 0.3, 5.6, -1.8, 9.2])
    >>> np.round(d.interval(0.95), 4)
    array([-4.3492,  8.4692])
    """
    return _posterior(_summarise(x, y), 1, "fiducial distribution")


def jeffreys_posterior(x: ArrayLike, y: ArrayLike) -> Distribution:
    """The posterior of the same difference under Jeffreys' prior, ``1 / (sd_x sd_y) ** 2``.

    Examples
    --------
    >>> d = jeffreys_posterior([1.2, 3.4, -0.7, 2.9, 4.1], [7.9, 0.3, 5.6, -1.8, 9.2])
    >>> np.round(d.interval(0.95), 4)
    array([-3.2344,  7.3544])
    """
    return _posterior(_summarise(x, y), 2, "posterior (Jeffreys)")


def posterior(x: ArrayLike, y: ArrayLike, *, power: float) -> Distribution:
    """The posterior of the same difference under the prior ``1 / (sd_x sd_y) ** power``.

    The prior is a density for the two means and the two *standard deviations*. A power of 1 gives
    `fiducial`, and 2 gives `jeffreys_posterior`.

    Raises
    ------
    ImproperError
        Unless each sample has more than ``2 - power`` values.
    """
    return _power_posterior(_summarise(x, y), power)


def welch(x: ArrayLike, y: ArrayLike) -> Distribution:
    """Welch's approximate confidence distribution: a t law with estimated degrees of freedom.

    Its intervals and p-values are those of ``scipy.stats.ttest_ind(y, x, equal_var=False)``.

    Examples
    --------
    >>> d = welch([1.2, 3.4, -0.7, 2.9, 4.1], [7.9, 0.3, 5.6, -1.8, 9.2])
    >>> np.round(d.interval(0.95), 4)
    array([-3.7904,  7.9104])
    """
    return _welch(_summarise(x, y))


def fiducial_from_stats(
    mean_x: ArrayLike,
    sd_x: ArrayLike,
    n: ArrayLike,
    mean_y: ArrayLike,
    sd_y: ArrayLike,
    m: ArrayLike,
) -> Distribution:
    """`fiducial` from each sample's mean, standard deviation and size, which broadcast.

    The standard deviations have the divisors ``n - 1`` and ``m - 1``.
    """
    return _posterior(_check(mean_x, sd_x, n, mean_y, sd_y, m), 1, "fiducial distribution")


def jeffreys_posterior_from_stats(
    mean_x: ArrayLike,
    sd_x: ArrayLike,
    n: ArrayLike,
    mean_y: ArrayLike,
    sd_y: ArrayLike,
    m: ArrayLike,
) -> Distribution:
    """`jeffreys_posterior` from the summaries that `fiducial_from_stats` takes."""
    return _posterior(_check(mean_x, sd_x, n, mean_y, sd_y, m), 2, "posterior (Jeffreys)")


def posterior_from_stats(
    mean_x: ArrayLike,
    sd_x: ArrayLike,
    n: ArrayLike,
    mean_y: ArrayLike,
    sd_y: ArrayLike,
    m: ArrayLike,
    *,
    power: float,
) -> Distribution:
    """`posterior` from the summaries that `fiducial_from_stats` takes."""
    return _power_posterior(_check(mean_x, sd_x, n, mean_y, sd_y, m), power)


def welch_from_stats(
    mean_x: ArrayLike,
    sd_x: ArrayLike,
    n: ArrayLike,
    mean_y: ArrayLike,
    sd_y: ArrayLike,
    m: ArrayLike,
) -> Distribution:
    """`welch` from the summaries that `fiducial_from_stats` takes."""
    return _welch(_check(mean_x, sd_x, n, mean_y, sd_y, m))
