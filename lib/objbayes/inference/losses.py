"""Losses, and the one Bayes rule: the estimate with the least expected loss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution, checks
from ..core.arrays import Array, best_in_each, chunks
from ..core.roots import find_minimum

LossFunction: TypeAlias = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Loss:
    """A loss ``function(truth, estimate)``, with the formula for its Bayes estimate, if any."""

    name: str
    function: LossFunction
    rule: Callable[[Distribution], Array] | None = None

    def __call__(self, truth: ArrayLike, estimate: ArrayLike) -> Array:
        """The loss of ``estimate`` when the parameter is ``truth``."""
        return self.function(checks.numbers(truth, "truth"), checks.numbers(estimate, "estimate"))


LossLike: TypeAlias = str | Loss | LossFunction

SQUARED = Loss("squared", lambda truth, estimate: (estimate - truth) ** 2, Distribution.mean)
ABSOLUTE = Loss("absolute", lambda truth, estimate: np.abs(estimate - truth), Distribution.median)


def named(*losses: Loss) -> dict[str, Loss]:
    """A model's table of losses: squared and absolute error, and then its own."""
    return {loss.name: loss for loss in (SQUARED, ABSOLUTE, *losses)}


_GENERAL = named()


def fisher_losses(
    distance: LossFunction, rule: Callable[[Distribution], Array]
) -> tuple[Loss, Loss]:
    """A model's Fisher-Rao ``distance``, and its square, whose Bayes estimate is ``rule``.

    Arc length increases with the parameter, so the distance itself is minimised by the median.
    """
    return (
        Loss("fisher", distance, Distribution.median),
        Loss("fisher_squared", lambda truth, estimate: distance(truth, estimate) ** 2, rule),
    )


def resolve(loss: LossLike, known: Mapping[str, Loss] = _GENERAL) -> Loss:
    """The `Loss` for one of the ``known`` names, or for a function of ``(truth, estimate)``."""
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return Loss("custom", checks.elementwise(loss, "The loss"))
    if isinstance(loss, str) and loss in known:
        return known[loss]
    raise ValueError(
        f"Unknown loss {loss!r}. Choose from {', '.join(known)}, "
        "or pass a function of (truth, estimate)."
    )


def check_distribution(distribution: object) -> Distribution:
    """``distribution``, if it is one."""
    if not isinstance(distribution, Distribution):
        raise ValueError(f"Expected a posterior or other Distribution, not {distribution!r}.")
    return distribution


def expected_loss(distribution: Distribution, loss: LossLike, estimate: ArrayLike) -> Array:
    """The loss of ``estimate``, averaged over a truth that follows ``distribution``."""
    estimate = checks.finite(estimate, "estimate")
    return check_distribution(distribution).expect(
        resolve(loss).function, args=[estimate], breakpoints=[estimate]
    )


def bayes_estimate(distribution: Distribution, loss: LossLike = "squared") -> Array:
    """The estimate that minimises the expected loss, for each distribution in the batch.

    Parameters
    ----------
    distribution : Distribution
        A posterior, fiducial or confidence distribution.
    loss : str, Loss or callable
        ``"squared"``, ``"absolute"``, or an elementwise function of ``(truth, estimate)``.
        A function is minimised numerically.

    Examples
    --------
    When falling short costs three times as much as going over, the answer is the upper quartile.

    >>> import numpy as np
    >>> d = Distribution(lambda x: -x, support=(0, np.inf))
    >>> estimate = bayes_estimate(d, lambda truth, a: np.where(a < truth, 3, 1) * abs(a - truth))
    >>> print(f"{estimate:.7f} {d.ppf(0.75):.7f}")
    1.3862944 1.3862944
    """
    distribution, loss = check_distribution(distribution), resolve(loss)
    if loss.rule is None:
        flat, estimates = distribution.ravel(), np.empty(distribution.shape)
        for part in chunks(estimates.size):
            estimates.reshape(-1)[part] = _minimise(flat[part], loss)
        return estimates[()]
    estimate = loss.rule(distribution)
    _require_finite(np.isfinite(estimate), loss)
    return estimate


def _require_finite(finite: Array, loss: Loss) -> None:
    checks.require(
        finite,
        f"There is no Bayes estimate under {loss.name} loss: the tails of the distribution "
        "are so heavy that every estimate has infinite expected loss",
    )


_LEVELS = np.concatenate([[1e-4, 0.005], np.linspace(0.03, 0.97, 17), [0.995, 1 - 1e-4]])[:, None]
_STRIDES = 8.0 ** np.arange(4)[:, None]


def _candidates(distribution: Distribution) -> Array:
    """Increasing estimates to try: quantiles, then strides out towards each end of the support."""
    quantiles = distribution.ppf(_LEVELS)
    first, last = quantiles[0], quantiles[-1]
    low, high = distribution.support()
    strides, share = (last - first) * _STRIDES, 1 - 0.1 / _STRIDES**2
    below = first - np.minimum(strides, (first - low) * share)
    above = last + np.minimum(strides, (high - last) * share)
    inner = np.nextafter(low, high), np.nextafter(high, low)
    return np.vstack([low, np.clip(np.vstack([below[::-1], quantiles, above]), *inner), high])


def _minimise(distribution: Distribution, loss: Loss) -> Array:
    candidates = _candidates(distribution)
    costs = np.full(candidates.shape, np.inf)
    costs[1:-1] = np.fmin(expected_loss(distribution, loss, candidates[1:-1]), np.inf)
    least = costs.min(axis=0)
    _require_finite(np.isfinite(least), loss)
    checks.require(
        costs[1:-1].max(axis=0) - least > 1e-11 * np.abs(least),
        "Every estimate has the same expected loss, so none is best. "
        "For the MAP estimate, which is the limit under 0-1 loss, use mode()",
    )

    # Descend into every dip, since a coarse grid cannot rank two that are nearly level.
    row, dip = np.nonzero(((costs[1:-1] < costs[:-2]) & (costs[1:-1] <= costs[2:])).T)
    low, high = candidates[dip, row], candidates[dip + 2, row]
    bounded = np.isfinite(high - low)
    at = distribution[row[bounded]]
    estimates, lowest = np.full(len(row), np.nan), costs[dip + 1, row]
    estimates[bounded] = find_minimum(
        lambda a: expected_loss(at, loss, a), low[bounded], high[bounded]
    )
    lowest[bounded] = expected_loss(at, loss, estimates[bounded])
    best = estimates[best_in_each(row, lowest, len(least))]
    checks.require(~np.isnan(best), "The expected loss has no minimum: it keeps falling outward")
    (doubtful,) = np.nonzero(np.isinf(costs[1:-1]).any(axis=0))
    if len(doubtful):
        runaway = _outgrows(distribution[doubtful], loss, best[doubtful], least[doubtful])
        _require_finite(~np.isin(np.arange(len(best)), doubtful[runaway]), loss)
    return best


def _outgrows(distribution: Distribution, loss: Loss, estimate: Array, cost: Array) -> Array:
    """Whether the loss outgrows the density, too far out for the expectation to have noticed.

    An exponential loss can diverge for every estimate, and yet seem finite for remote ones.
    """
    first, last = distribution.ppf(_LEVELS[[0, -1]])
    reach = (last - first) * np.geomspace(1, 1e4, 400)[:, None]
    truth = np.vstack([first - reach, last + reach])
    logs = distribution.logpdf(truth)
    with np.errstate(all="ignore"):
        sizes = logs + np.log(loss.function(np.where(logs > -np.inf, truth, first), estimate))
        excess = sizes + np.log((last - first) / np.abs(cost))
    return (np.isfinite(sizes) & (excess > 10)).any(axis=0)
