"""Where a distribution is densest: its mode and its shortest interval."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from . import rule
from .arrays import Array, best_in_each, evaluate
from .coordinates import Coordinate
from .density import Density
from .roots import find_minimum, find_root

_SHARES = np.concatenate([[-30.0], logit(np.linspace(0, 1, 17)[1:-1]), [30.0]])


def mode(density: Density, coordinate: Coordinate, rows: Array) -> Array:
    """The working coordinate of the highest point of each row's density *of the value*."""

    def height(t: Array, at: Array) -> Array:
        logs = evaluate(density.log_f, t, rows[at]) - coordinate.log_jacobian(t)
        return np.where(np.isnan(logs), -np.inf, logs)

    owner, left, right = density.panels(rows)
    nodes = rule.nodes_on(left, right)
    heights = height(nodes, owner)
    best, top = heights.argmax(axis=0), heights.max(axis=0)
    starts = np.searchsorted(owner, np.arange(len(rows)))
    ends = np.append(starts[1:], len(owner)) - 1

    # Climb from every panel that comes close, since the nodes cannot rank two near-equal modes.
    (near,) = np.nonzero(top >= np.maximum.reduceat(top, starts)[owner] - 0.5)
    at, reach = owner[near], (right - left)[near] / 16
    start = nodes[best[near], near]
    low, high = (
        np.maximum(start - reach, left[starts][at]),
        np.minimum(start + reach, right[ends][at]),
    )
    kinks = [np.broadcast_to(lookup(rows[at]), at.shape) for lookup in density.domain.breakpoints]
    for kink in kinks:
        low = np.where(kink <= left[near], np.maximum(low, kink), low)
        high = np.where(kink >= right[near], np.minimum(high, kink), high)
    summit = find_minimum(lambda t: -height(t, at), low, high)
    for kink in kinks:
        on_top = height(kink[None], at)[0] >= height(summit[None], at)[0]
        summit = np.where(on_top & (np.abs(summit - kink) < 1e-6 * reach), kink, summit)
    altitude = height(summit[None], at)[0]
    winner = best_in_each(at, altitude, len(rows), highest=True)
    t, altitude = summit[winner], altitude[winner]

    # A density still as high where its mass runs out peaks at the end of its support.
    for edge, end in zip(
        (heights[0, starts], heights[-1, ends]), density.domain.ends(rows), strict=True
    ):
        t = np.where(edge >= altitude - 1e-11, end, t)
    return t


def shortest_interval(
    quantile: Callable[[Array, Array, bool], Array],
    density: Density,
    coordinate: Coordinate,
    rows: Array,
    level: Array,
) -> Array:
    """The working coordinates of the two ends of the shortest interval of each row.

    The search is over the logit of the share of ``1 - level`` that lies below the interval. At
    the best share, the density is equally high at both ends, or one end is that of the support.
    """

    def ends(share: Array, at: Array | slice) -> Array:
        outside = 1 - level[at]
        below = quantile(outside * expit(share), rows[at], False)
        return np.stack([below, quantile(outside * expit(-share), rows[at], True)])

    def imbalance(share: Array, at: Array | slice) -> tuple[Array, None]:
        low, high = (
            density.log_pdf(t, rows[at]) - coordinate.log_jacobian(t) for t in ends(share, at)
        )
        return low - high, None

    everyone = np.arange(len(rows))
    inner = _SHARES[1:-1]
    grid = coordinate.to_value(ends(inner.repeat(len(rows)), np.tile(everyone, len(inner))))
    best = 1 + (grid[1] - grid[0]).reshape(len(inner), -1).argmin(axis=0)
    share = _SHARES[best]
    for side, outermost in ((-1, 1), (1, len(inner))):
        (at,) = np.nonzero(best == outermost)
        if len(at):
            gap, _ = imbalance(np.full(len(at), _SHARES[outermost + side]), at)
            share[at[side * gap < 0]] = side * np.inf
    (at,) = np.nonzero(np.isfinite(share))
    if len(at):
        share[at] = find_root(
            lambda s, active: imbalance(s, at[active]),
            _SHARES[best[at] - 1],
            _SHARES[best[at] + 1],
            start=share[at],
            tolerance=1e-10,
        )
    return ends(share, everyone)
