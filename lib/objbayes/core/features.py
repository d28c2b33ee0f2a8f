"""Find the narrow features of one log density, so that quadrature cannot step over them."""

from collections.abc import Callable

import numpy as np

from . import rule
from .arrays import Array

_EDGES = np.linspace(-6, 6, 385)


def narrow_features(log_density: Callable[[Array], Array]) -> list[float]:
    """The edges of the short panels, within 6 of zero, on which ``log_density(t)`` is not smooth.

    A spike or a window on a broad density leaves no trace at a distance, so adaptive quadrature
    has no reason to look for it. One close look at a prior serves all of its posteriors.
    """
    t = rule.nodes_on(_EDGES[:-1], _EDGES[1:])
    with np.errstate(all="ignore"):
        logs = np.broadcast_to(log_density(t), t.shape)
        finite = np.isfinite(logs)
        _, error = rule.integral_and_error(logs, np.ones(1))
        smooth = error <= 1e-8 * (1 + np.abs(logs).max(axis=0))
    (rough,) = np.nonzero(finite.any(axis=0) & ~(smooth & finite.all(axis=0)))
    return _EDGES[np.union1d(rough, rough + 1)].tolist()
