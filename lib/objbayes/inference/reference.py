"""The reference prior by simulation: the thesis's Algorithm 1, for any model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import checks
from ..core.arrays import Array, Seed
from .simulation import replicate


@dataclass(frozen=True)
class ReferenceEstimate:
    """Monte Carlo estimates of the reference prior, up to a constant, at some parameter values.

    Attributes
    ----------
    values : ndarray
        The parameter values.
    log_density : ndarray
        At each, the average log posterior density at the truth.
    log_error : ndarray
        The standard error of ``log_density``, which is also the relative error of `density`.
    """

    values: Array
    log_density: Array
    log_error: Array

    @property
    def density(self) -> Array:
        """The estimates themselves."""
        return np.exp(self.log_density)

    @property
    def standard_error(self) -> Array:
        """The standard error of `density`, by the delta method."""
        return self.density * self.log_error


def estimate_reference_prior(
    log_posterior_at_truth: Callable[[Array, np.random.Generator], Array],
    values: Array,
    replicates: int,
    *,
    values_each: int,
    rng: Seed,
    progress: bool,
) -> ReferenceEstimate:
    """Average the log posterior density at the truth over ``replicates`` data sets for each value.

    ``log_posterior_at_truth(truths, generator)`` draws one data set for each of ``truths``, using
    ``values_each`` random numbers for each.
    """
    replicates = checks.count(replicates, "replicates", least=2)
    total = checks.count(values.size * replicates, "The number of values times replicates")
    flat = values.ravel()

    def sums(block: slice, generator: np.random.Generator) -> tuple[int, Array]:
        index = np.arange(block.start, block.stop) // replicates
        logs = log_posterior_at_truth(flat[index], generator)
        return index[0], np.stack([np.bincount(index - index[0], logs**power) for power in (1, 2)])

    moments = np.zeros((2, flat.size))
    for start, part in replicate(sums, total, values_each=values_each, rng=rng, progress=progress):
        moments[:, start : start + part.shape[1]] += part / replicates
    mean, square = moments.reshape(2, *values.shape)
    return ReferenceEstimate(
        values, mean, np.sqrt(np.maximum(square - mean**2, 0) / (replicates - 1))
    )
