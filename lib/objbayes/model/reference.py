"""Priors and information by simulation: Algorithm 1, and the expected information of a prior."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import gammaln

from ..core import ImproperError, checks
from ..core.arrays import Array, Seed
from ..core.coordinates import Coordinate, Line, log_cosh
from ..inference.priors import Prior
from ..inference.reference import ReferenceEstimate, estimate_reference_prior
from ..inference.simulation import BLOCK_VALUES, replicate
from ..inference.tally import Simulated
from . import sampling
from .likelihood import Likelihood
from .survey import Survey

_MAX_OUTCOMES = 2000

# Left to itself, the algorithm runs until it reaches this error, within these many replicates.
_TARGET_ERROR = 0.02
_LEAST, _MOST = 100, 4000


def flat_prior(coordinate: Coordinate) -> Prior:
    """The prior with a constant density."""
    bounded = bool(np.isfinite(coordinate.high - coordinate.low))
    return Prior(coordinate.log_jacobian, coordinate, name="Flat", proper=bounded, gentle=True)


def _log_posterior_at(
    parts: Sequence[Survey], data: Sequence[Array], truth: Array, start: Prior
) -> Array:
    return Likelihood(parts, data).posterior(start).logpdf(truth)


def simulate(
    parts: Sequence[Survey],
    values: Array,
    start: Prior,
    n: int,
    replicates: int,
    rng: Seed,
    progress: bool,
) -> ReferenceEstimate:
    """Algorithm 1 as it stands, with fresh data sets for each of ``values``."""

    def log_posterior(truth: Array, generator: np.random.Generator) -> Array:
        shape = (len(truth), n)
        data = [sampling.draw(part, truth[:, None], shape, generator) for part in parts]
        return _log_posterior_at(parts, data, truth, start)

    return estimate_reference_prior(
        log_posterior, values, replicates, values_each=n * len(parts), rng=rng, progress=progress
    )


def simulate_ratios(
    parts: Sequence[Survey],
    values: Array,
    start: Prior,
    n: int,
    replicates: int | None,
    rng: Seed,
    progress: bool,
) -> ReferenceEstimate:
    """Algorithm 1 relative to the middle one of ``values``, with common random numbers.

    Each replicate turns the same uniform numbers into a data set for every value. Most of the
    Monte Carlo error is then common to all the values, and cancels from the ratios.
    """
    moments = np.zeros((2, len(values)))

    def log_ratios(block: slice, generator: np.random.Generator) -> Array:
        levels = generator.random((len(parts), block.stop - block.start, 1, n))
        data = [
            sampling.transform(part, level, values[:, None])
            for part, level in zip(parts, levels, strict=True)
        ]
        logs = _log_posterior_at(parts, data, values, start)
        return logs - logs[:, len(values) // 2, None]

    each, done = max(n * len(parts) * len(values), BLOCK_VALUES // _LEAST), 0
    for logs in replicate(
        log_ratios, replicates or _MOST, values_each=each, rng=rng, progress=progress
    ):
        moments, done = moments + [logs.sum(axis=0), (logs**2).sum(axis=0)], done + len(logs)
        mean, square = moments / done
        error = np.sqrt(np.maximum(square - mean**2, 0) / max(done - 1, 1))
        if replicates is None and done >= _LEAST and error.max() < _TARGET_ERROR:
            break
    return ReferenceEstimate(values, mean, error)


def default_values(parts: Sequence[Survey], jeffreys: Prior | None, n: int) -> Array:
    """Values across the middle of the domain, where ``n`` observations are a large sample."""
    coordinate = parts[0].coordinate
    bounded = np.isfinite(coordinate.high - coordinate.low)
    t = np.linspace(-1, 1, 41) * (2.3 if bounded else 4.6)
    usable = np.ones(len(t), dtype=bool)
    for part in parts:
        usable &= np.interp(t, part.t, part.observation.sound & part.resolved) == 1
    if jeffreys is not None and not isinstance(coordinate, Line):
        # The posterior's standard deviation, as a share of the distance to the end of the domain.
        spread = (1 + bounded) * np.exp(-jeffreys.log_density(t)) / np.sqrt(n)
        usable &= spread < max(0.3, 1.2 * spread[usable].min(initial=np.inf))
    if usable.sum() < 2:
        raise ValueError("No default values suit this model. Give some typical ones as values=.")
    return coordinate.to_value(np.linspace(t[usable][0], t[usable][-1], 9))


class ReferencePrior(Prior):
    """A reference prior, interpolated between the values at which it was simulated.

    Beyond those values it follows Jeffreys' prior if the model has one, since that is the limit
    of the algorithm; if not, it goes on as a power law. An improper one is 1 at the middle value.

    Attributes
    ----------
    estimate : ReferenceEstimate
        The simulated density at each value, relative to the middle one, with its standard error.
    """

    def __init__(
        self, estimate: ReferenceEstimate, coordinate: Coordinate, jeffreys: Prior | None
    ) -> None:
        self.estimate, self._t = estimate, coordinate.locate(estimate.values)
        self._guide = coordinate.log_jacobian if jeffreys is None else jeffreys.log_density
        excess = estimate.log_density + coordinate.log_jacobian(self._t) - self._guide(self._t)
        self._excess = CubicSpline(self._t, excess)
        self._slopes = np.zeros(2)
        if jeffreys is None:
            self._slopes = (np.diff(excess) / np.diff(self._t))[[0, -1]]
            errors = np.hypot(estimate.log_error[1:], estimate.log_error[:-1]) / np.diff(self._t)
            # A slope that cannot be told from a whole power is one: propriety hangs on that.
            whole = np.rint(self._slopes)
            near = np.abs(self._slopes - whole) < 0.02 + 3 * errors[[0, -1]]
            self._slopes = np.where(near, whole, self._slopes)
        super().__init__(
            self._log_density,
            coordinate,
            name="Reference",
            proper=None if jeffreys is None else jeffreys.proper,
            breakpoints=self._t[[0, -1]].tolist(),
            gentle=True,
        )

    def _log_density(self, t: Array) -> Array:
        inside = np.clip(t, self._t[0], self._t[-1])
        beyond = np.where(t < inside, *self._slopes) * (t - inside)
        return self._guide(t) + self._excess(inside) + beyond

    def relative_error(self, theta: ArrayLike) -> Array:
        """The Monte Carlo standard error of the density over that at the middle value, as a share.

        Beyond the simulated values it is that of the nearest one.
        """
        t = self.coordinate.locate(checks.numbers(theta, "theta"))
        return np.interp(t, self._t, self.estimate.log_error)


def reference_prior(
    parts: Sequence[Survey],
    values: Array,
    jeffreys: Prior | None,
    n: int,
    replicates: int | None,
    rng: Seed,
    progress: bool,
) -> ReferencePrior:
    """Run Algorithm 1 from a flat prior or, if that gives improper posteriors, a proper one."""
    coordinate = parts[0].coordinate
    try:
        estimate = simulate_ratios(
            parts, values, flat_prior(coordinate), n, replicates, rng, progress
        )
    except ImproperError:
        start = Prior(
            lambda t: -log_cosh(t / 2), coordinate, name="Start", proper=True, gentle=True
        )
        estimate = simulate_ratios(parts, values, start, n, replicates, rng, progress)
    return ReferencePrior(estimate, coordinate, jeffreys)


def _gain(parts: Sequence[Survey], data: Sequence[Array], prior: Prior) -> tuple[Array, Array]:
    """The divergence of each data set's posterior from the prior, and its log marginal density."""
    likelihood = Likelihood(parts, data)
    posterior = likelihood.posterior(prior)
    log_marginal = posterior.log_normaliser() - prior.log_normaliser()
    gain = posterior.expect(
        lambda t, rows: likelihood(t, rows.astype(int)) - log_marginal[rows.astype(int)],
        args=[likelihood.rows],
        in_coordinate=True,
    )
    return gain, log_marginal


def _all_outcomes(part: Survey, n: int) -> tuple[Array, Array] | None:
    """Each sorted data set and the log of its number of orders, if there are few enough."""
    low, high = part.ends[:, np.argmin(np.abs(part.t))]
    if not part.family.discrete or part.moving or high - low >= _MAX_OUTCOMES:
        return None
    size = int(high - low) + 1
    if n > _MAX_OUTCOMES or math.comb(n + size - 1, n) > _MAX_OUTCOMES:
        return None
    data = np.array(list(itertools.combinations_with_replacement(range(size), n)))
    counts = np.array([np.bincount(row, minlength=size) for row in data])
    return low + data, gammaln(n + 1) - gammaln(counts + 1).sum(axis=1)


def expected_information(
    parts: Sequence[Survey], prior: Prior, n: int, replicates: int, rng: Seed, progress: bool
) -> Simulated:
    """The divergence of the posterior from the prior, averaged over the marginal of the data."""
    if not prior.proper:
        raise ImproperError(
            f"The prior {prior.name!r} is improper, so the data have no marginal distribution and "
            "there is no expected information. Restrict the prior to a bounded interval."
        )
    if len(parts) == 1 and (outcomes := _all_outcomes(parts[0], n)) is not None:
        gain, log_marginal = _gain(parts, outcomes[:1], prior)
        return Simulated(np.exp(log_marginal + outcomes[1]) @ gain, np.zeros(())[()])
    coordinate = prior.coordinate
    inside = coordinate.to_value(np.array(coordinate.limits))

    def gains(block: slice, generator: np.random.Generator) -> Array:
        truth = np.clip(prior.rvs(block.stop - block.start, rng=generator), *inside)[:, None]
        data = [sampling.draw(part, truth, (len(truth), n), generator) for part in parts]
        return _gain(parts, data, prior)[0]

    each = max(n * len(parts), 64)
    found = np.concatenate(
        list(replicate(gains, replicates, values_each=each, rng=rng, progress=progress))
    )
    return Simulated(found.mean(), found.std(ddof=1) / np.sqrt(replicates))
