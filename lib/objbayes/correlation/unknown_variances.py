"""The reference posterior of the correlation, for unknown variances."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import Distribution
from ..core.arrays import Array
from ..core.coordinates import log_cosh
from . import pairs as data
from .fiducials import _given, _law
from .parameter import COARSE_SCAN, Z


def reference_posterior(x: ArrayLike, y: ArrayLike, mean: ArrayLike | None = None) -> Distribution:
    r"""The reference posterior of the correlation, when the variances are unknown.

    The prior is :math:`1 / (\sigma_1 \sigma_2 (1 - \rho^2))`, and flat in the means: the
    sequential reference prior with the correlation as its focus. Its intervals are close to those
    of `fiducial`, which are exact.

    Parameters
    ----------
    x, y : array_like
        Paired observations along the last axis, in any units: at least 3 pairs, or 2 with
        known means. Any other axes are a batch of data sets.
    mean : (float, float), optional
        The true means, if they are known.

    Examples
    --------
    >>> from objbayes import datasets
    >>> cd4 = datasets.load("cd4")
    >>> low, high = reference_posterior(cd4["baseline"], cd4["one_year"]).interval(0.9)
    >>> print(f"{low:.3f} {high:.3f}")
    0.466 0.858
    """
    known_mean = mean is not None
    pairs = data.paired(x, y, least=3 - known_mean)
    data.require_varying(pairs)
    together, apart, scattered = data.angle_halves(pairs, mean)
    data.require_scatter(scattered)
    return _posterior(pairs.shape[-1] - 1 + known_mean, np.log(together / apart) / 2)


def reference_posterior_from_stats(
    n: ArrayLike, r: ArrayLike, known_mean: bool = False
) -> Distribution:
    r"""The reference posterior from the sample size and the empirical correlation.

    The two broadcast. With :math:`\nu = n - 1`, or :math:`\nu = n` if ``r`` was computed about
    known means, the density is proportional to

    .. math::

        (1 - \rho^2)^{\nu/2 - 1} \int_0^\infty (\cosh w - r\rho)^{-\nu} \, \mathrm{d}w .
    """
    return _posterior(*_given(n, r, known_mean))


def _posterior(df: ArrayLike, observed: Array) -> Distribution:
    # The integral is that in the sampling law of r, and is symmetric in r and rho.
    mirror = _law(0.5, df, observed, "reference posterior")
    return Distribution.in_coordinate(
        lambda z, rows: mirror._density.log_f(z, rows) - log_cosh(z),
        Z,
        args=[mirror._rows],
        scan=COARSE_SCAN,
        name="reference posterior",
    )
