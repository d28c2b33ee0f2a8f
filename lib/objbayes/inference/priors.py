"""Priors on one parameter, proper or not."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution, ImproperError, checks
from ..core.arrays import Array, Seed, Size
from ..core.coordinates import Coordinate
from ..core.features import narrow_features
from ..core.quadrature import log_integral
from ..core.search import DEFAULT_SCAN, scan_through

# Rates at which a log density falls in the working coordinate: the least that is not rounding,
# and the least that is taken as proof of a finite integral even though it is still changing.
_NO_DECAY = 1e-5
_CLEAR_DECAY = 0.15


class Prior:
    """A prior density on one parameter. It may be improper.

    Get one from a model, as in ``correlation.jeffreys_prior()`` or
    ``correlation.custom_prior(log_density)``.

    Parameters
    ----------
    log_density : callable
        The log density of the working coordinate ``t``, elementwise.
    coordinate : Coordinate
        The map from ``t`` to the parameter.
    name : str
        The label for legends and tables.
    proper : bool, optional
        Whether the integral is finite. By default it is decided numerically.
    normalised : bool
        Whether the density is known to integrate to one.
    breakpoints : sequence of float
        Kinks, jumps and spikes, as sorted values of ``t``.
    gentle : bool
        Whether the density varies so slowly in ``t`` that a coarse scan cannot miss a mode.
    """

    _scan = DEFAULT_SCAN

    def __init__(
        self,
        log_density: Callable[[Array], Array],
        coordinate: Coordinate,
        *,
        name: str,
        proper: bool | None = None,
        normalised: bool = False,
        breakpoints: Sequence[float] = (),
        gentle: bool = False,
    ) -> None:
        self.log_density, self.coordinate, self.name = log_density, coordinate, name
        self.breakpoints, self.gentle = tuple(breakpoints), gentle
        self._stated_proper, self._normalised = normalised or proper, normalised

    @cached_property
    def proper(self) -> bool:
        """Whether the density has a finite integral.

        For a user's own density this is a numerical verdict, from its poles and from how its
        tails fall. If they fall too slowly to tell, it raises ``ValueError`` and does not guess.
        """
        if self._stated_proper is not None:
            return self._stated_proper
        verdicts = [self._tail_is_integrable(limit) for limit in self.coordinate.limits]
        if False in verdicts:
            return False
        if None in verdicts:
            raise ValueError(
                f"The tails of the prior {self.name!r} fall too slowly to tell numerically "
                "whether it is proper. Say which with proper=True or proper=False."
            )
        return bool(self._log_integral < np.inf)

    def _tail_is_integrable(self, limit: float) -> bool | None:
        t = limit * np.array([[0.5], [0.75]]) + np.sign(limit) * np.array([0, 1])
        with np.errstate(all="ignore"):
            logs = np.broadcast_to(self.log_density(t), t.shape)
            inner_rate, outer_rate = logs[:, 0] - logs[:, 1]
        if not logs[1, 1] > -np.inf or outer_rate > _CLEAR_DECAY:
            return True
        if not outer_rate > _NO_DECAY:
            return False
        return True if outer_rate > inner_rate - _NO_DECAY else None

    @cached_property
    def _log_integral(self) -> float:
        scan = scan_through(self._scan, self.breakpoints)
        return float(log_integral(self.log_density, scan=scan, breakpoints=self.breakpoints))

    def log_normaliser(self) -> float:
        """The log of the integral of the density as it was given. An improper prior has none."""
        if self._normalised:
            return 0.0
        if not self.proper or self._log_integral == np.inf:
            raise ImproperError(f"The prior {self.name!r} is improper: it has no finite integral.")
        if self._log_integral == -np.inf:
            raise ValueError(f"The prior {self.name!r} is zero or undefined everywhere.")
        return self._log_integral

    def logpdf(self, x: ArrayLike) -> Array:
        """The log density: normalised if the prior is proper, and as given if it is not."""
        logs = self.coordinate.log_density_at(self.log_density, checks.numbers(x, "x"))
        return logs - self.log_normaliser() if self.proper else logs

    def pdf(self, x: ArrayLike) -> Array:
        """The density: normalised if the prior is proper, and as given if it is not."""
        return np.exp(self.logpdf(x))

    @cached_property
    def distribution(self) -> Distribution:
        """A proper prior as a `Distribution`, for its moments, mode and intervals."""
        self.log_normaliser()
        return Distribution.in_coordinate(
            self.log_density,
            self.coordinate,
            scan=scan_through(self._scan, self.breakpoints),
            breakpoints=self.breakpoints,
            name=f"prior ({self.name})",
        )

    def cdf(self, x: ArrayLike) -> Array:
        """The probability below ``x``, for a proper prior."""
        return self.distribution.cdf(x)

    def sf(self, x: ArrayLike) -> Array:
        """The probability above ``x``, for a proper prior."""
        return self.distribution.sf(x)

    def ppf(self, q: ArrayLike) -> Array:
        """The point with probability ``q`` below it, for a proper prior."""
        return self.distribution.ppf(q)

    def rvs(self, size: Size = None, *, rng: Seed = None) -> Array:
        """Random draws from a proper prior."""
        return self.ppf(np.random.default_rng(rng).random(checks.batch_shape(size)))

    def __repr__(self) -> str:
        try:
            kind = "proper" if self.proper else "improper"
        except ValueError:
            kind = "propriety unknown"
        return f"<prior: {self.name}, {kind}>"


def prior_from_log_density(
    log_density: Callable[[Array], Array],
    coordinate: Coordinate,
    *,
    name: str = "Custom",
    proper: bool | None = None,
    breakpoints: Sequence[float] = (),
) -> Prior:
    """The prior with a user's ``log_density`` of the parameter itself."""
    if proper not in (None, True, False):
        raise ValueError(f"proper must be True, False or None, not {proper!r}.")
    in_coordinate = coordinate.pull_back(checks.elementwise(log_density, "log_density"))
    return Prior(
        in_coordinate,
        coordinate,
        name=name,
        proper=None if proper is None else bool(proper),
        breakpoints=sorted({*coordinate.breakpoints(breakpoints), *narrow_features(in_coordinate)}),
    )


def check_prior(prior: object, coordinate: Coordinate) -> Prior:
    """``prior``, if it is a prior on the support of ``coordinate``."""
    if not isinstance(prior, Prior):
        advice = "Call it, with parentheses, or wrap a log density in custom_prior." * callable(
            prior
        )
        raise ValueError(f"prior must be a Prior such as jeffreys_prior(), not {prior!r}. {advice}")
    theirs, ours = ((c.low, c.high) for c in (prior.coordinate, coordinate))
    if theirs != ours:
        raise ValueError(f"The prior is on {theirs}, but the parameter is on {ours}.")
    return prior
