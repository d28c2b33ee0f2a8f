"""A penalised complexity prior whose rate has a gamma prior of its own."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import Array
from ..core.coordinates import Coordinate
from .pc import Distance, PCPrior
from .priors import Prior


class HierarchicalPCPrior(Prior):
    """The PC prior, averaged over a rate that is gamma with the given ``shape`` and ``rate``.

    The distance d, which must be unbounded, then has a Lomax law: ``log(1 + d / rate)`` is
    exponential with rate ``shape``. So this is a PC prior in that stretched distance.
    """

    def __init__(
        self, distance: Distance, coordinate: Coordinate, shape: float, rate: float, gentle: bool
    ) -> None:
        self.shape = checks.scalar(checks.positive(shape, "shape"), "shape")
        self.rate = checks.scalar(checks.positive(rate, "rate"), "rate")

        def measure(t: Array) -> tuple[Array, Array]:
            d, log_slope = distance.measure(t)
            return np.log1p(d / self.rate), log_slope - np.log(self.rate + d)

        def invert(stretched: Array) -> Array:
            return distance.invert(np.copysign(self.rate * np.expm1(np.abs(stretched)), stretched))

        self._stretched = PCPrior(Distance(distance.base, measure, invert), coordinate, self.shape)
        super().__init__(
            self._stretched.log_density,
            coordinate,
            name=f"PC, λ ~ gamma({self.shape:.4g}, {self.rate:.4g})",
            normalised=True,
            breakpoints=self._stretched.breakpoints,
            gentle=gentle,
        )

    def cdf(self, x: ArrayLike) -> Array:
        """The probability below ``x``."""
        return self._stretched.cdf(x)

    def sf(self, x: ArrayLike) -> Array:
        """The probability above ``x``."""
        return self._stretched.sf(x)

    def ppf(self, q: ArrayLike) -> Array:
        """The point with probability ``q`` below it."""
        return self._stretched.ppf(q)
