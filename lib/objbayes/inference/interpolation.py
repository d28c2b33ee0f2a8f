"""A costly smooth function at many points, from its values at a few."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from ..core import rule
from ..core.arrays import Array, chunks

#: With fewer points than this on a panel, it is quicker to call the function on them.
FEWEST_POINTS = 3 * rule.ORDER

_TOLERANCE = 5e-11


def interpolate(function: Callable[[Array], Array], x: Array) -> Array:
    """``function(x)`` for a flat ``x``, to an absolute error of about 1e-10.

    The range of ``x`` is halved until a polynomial through the nodes of the quadrature rule
    resolves each panel. Points near a kink end up on a sparse panel, and are computed directly.
    """
    points, position = np.unique(x, return_inverse=True)
    result = np.full(len(points), np.nan)
    spans = [(int(np.searchsorted(points, -np.inf, "right")), int(np.searchsorted(points, np.inf)))]
    while spans := [(start, stop) for start, stop in spans if stop - start >= FEWEST_POINTS]:
        starts, stops = np.array(spans).T
        left, right = points[starts], points[stops - 1]
        values = function(rule.nodes_on(left, right).ravel()).reshape(rule.ORDER, -1)
        _, errors = rule.integral_and_error(values, np.ones(len(spans)))
        spans = []
        for panel, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            middle, radius = (right[panel] + left[panel]) / 2, (right[panel] - left[panel]) / 2
            if errors[panel] <= _TOLERANCE:
                coefficients = rule.TO_COEFFICIENTS @ values[:, panel]
                standard = (points[start:stop] - middle) / radius
                result[start:stop] = chebyshev.chebval(standard, coefficients)
            elif start < (cut := int(np.searchsorted(points, middle))) < stop:
                spans += [(start, cut), (cut, stop)]
    (rest,) = np.nonzero(np.isnan(result))
    for part in chunks(len(rest)):
        result[rest[part]] = function(points[rest[part]])
    return result[position]
