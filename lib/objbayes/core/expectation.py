"""Expectations, including those that live in the far tails and those that diverge."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, RowFunction, evaluate
from .quadrature import Domain, cut, refine, subdivide
from .search import Panels, find_mass, merge

_LADDER = np.linspace(0, 1, 161)[:, None]
_LADDER_LENGTH = 40
_LEAST_DECAY = 1e-2


def expectation(
    log_f: RowFunction,
    g: RowFunction,
    rows: Array,
    panels: Panels,
    log_norm: Array,
    domain: Domain,
    limits: tuple[float, float],
    breakpoints: Sequence[Any],
) -> Array:
    """The integral of ``g`` against ``exp(log_f - log_norm)``, whose mass lies on ``panels``.

    ``g`` is called with positions in ``rows``. The result is infinite if the integral diverges,
    and NaN if it does so in both directions.
    """
    panels = cut(panels, breakpoints)
    integral = refine(log_f, rows, panels, log_norm, g)
    scale = np.bincount(integral.panels.owner, np.abs(integral.pieces), len(rows))

    def log_size(t: Array, at: Array) -> Array:
        return evaluate(log_f, t, rows[at]) - log_norm[at] + np.log(np.abs(g(t, at)))

    # A function that grows can carry weight where the density alone has none.
    everyone = np.arange(len(rows))
    first, stop = (np.searchsorted(panels.owner, everyone, side) for side in ("left", "right"))
    edges = np.stack([panels.left[first], panels.right[stop - 1]])
    floor = np.log(1e-13 * scale / (edges[1] - edges[0])) + integral.shift - log_norm
    heavy = log_size(edges, everyone) > floor
    runaway = np.zeros(len(rows))
    if heavy.any():
        parts = [integral.panels]
        for side, ends in enumerate(domain.ends(rows)):
            (at,) = np.nonzero(heavy[side] & (edges[side] != ends))
            if len(at):
                edge, end = edges[side, at], ends[at]
                pair = _outermost(log_size, at, edge, 2 * side - 1, limits)
                sizes, factors = log_size(pair, at), evaluate(g, pair, at)
                growth, slack = (
                    np.log(np.abs(factors[1] / factors[0])),
                    _LEAST_DECAY * np.ptp(pair, axis=0),
                )
                # The density falls, and the function grows at least fast enough to make up for it.
                rise = sizes[1] - sizes[0]
                diverges = (
                    np.isinf(end)
                    & (sizes[1] > floor[at])
                    & (growth > np.maximum(rise, slack))
                    & (rise > -slack)
                )
                runaway[at[diverges]] += np.inf * np.sign(factors[1, diverges])
                tail, _, _ = find_mass(
                    log_size, at, domain.scan, (edge, end) if side else (end, edge)
                )
                parts.append(subdivide(tail._replace(owner=at[tail.owner])))
        integral = refine(log_f, rows, cut(merge(parts), breakpoints), log_norm, g)
    total = integral.total * np.exp(integral.shift - log_norm)
    if len(integral.panels.owner) > len(panels.owner) or np.abs(log_norm).max() > 1e4:
        # Normalising on the same nodes cancels the rounding noise of a very sharp density.
        mass = refine(log_f, rows, integral.panels, log_norm)
        total /= mass.total * np.exp(mass.shift - log_norm)
    return np.where(integral.diverges, np.inf * total, total) + runaway


def _outermost(
    log_size: RowFunction, at: Array, edge: Array, outward: int, limits: tuple[float, float]
) -> Array:
    """The last two points of a ladder outward at which the integrand does not overflow."""
    far = np.clip(edge + outward * _LADDER_LENGTH, *limits)
    length = np.maximum((far - edge) * outward, 0) + 1
    rungs = far - outward * length * _LADDER
    last = np.argmax(log_size(rungs[:-1], at) < np.inf, axis=0)
    return np.take_along_axis(rungs, np.stack([last + 1, last]), axis=0)
