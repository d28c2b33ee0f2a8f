"""Losses for the correlation, and their Bayes estimates in closed form."""

from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution
from ..core.arrays import Array
from ..inference import losses
from ..inference.losses import Loss, LossLike
from .geometry import arc_length_in_z, fisher_distance, kl, z_from_arc_length
from .parameter import Z


def _reverse_kl_rule(distribution: Distribution) -> Array:
    # rho / (1 - rho²) is sinh(2z) / 2, and the estimate matches its posterior mean.
    mean = distribution.expect(lambda z: np.sinh(2 * z), in_coordinate=True)
    return np.where(np.isfinite(mean), np.tanh(np.arcsinh(mean) / 2), np.nan)[()]


def _mean_arc_length_rule(distribution: Distribution) -> Array:
    return np.tanh(z_from_arc_length(distribution.expect(arc_length_in_z, in_coordinate=True)))


#: The named losses. Each is a function of ``(truth, estimate)``.
LOSSES = MappingProxyType(
    losses.named(
        Loss("kl", kl, Distribution.mean),
        Loss("reverse_kl", lambda truth, estimate: kl(estimate, truth), _reverse_kl_rule),
        *losses.fisher_losses(fisher_distance, _mean_arc_length_rule),
    )
)


def _of_correlation(distribution: Distribution) -> Distribution:
    coordinate = losses.check_distribution(distribution).coordinate
    if (coordinate.low, coordinate.high) != (Z.low, Z.high):
        raise ValueError(f"The {distribution.name} is not of a correlation on (-1, 1).")
    return distribution


def bayes_estimate(distribution: Distribution, loss: LossLike = "squared") -> Array:
    """The correlation that minimises the expected loss, for each distribution in the batch.

    Parameters
    ----------
    distribution : Distribution
        A posterior or a fiducial of the correlation.
    loss : str or callable
        ``"squared"`` or ``"kl"``, which both give the mean; ``"absolute"`` or ``"fisher"``, which
        both give the median; ``"reverse_kl"``; ``"fisher_squared"``; or an elementwise function
        of ``(truth, estimate)``, which is minimised numerically.

    Examples
    --------
    >>> from objbayes import correlation as cor
    >>> d = cor.posterior_from_stats(1, 2.1, 0.65, cor.flat_prior())
    >>> print(f"{cor.bayes_estimate(d, 'kl'):.6f} {cor.bayes_estimate(d, 'reverse_kl'):.6f}")
    0.217895 0.429268
    """
    return losses.bayes_estimate(_of_correlation(distribution), losses.resolve(loss, LOSSES))


def expected_loss(distribution: Distribution, loss: LossLike, estimate: ArrayLike) -> Array:
    """The expected loss of ``estimate``, which broadcasts with the batch. See `bayes_estimate`."""
    return losses.expected_loss(
        _of_correlation(distribution), losses.resolve(loss, LOSSES), estimate
    )
