"""Expectations over one observation, for a batch of parameter values.

An average is asked for in two parts. ``terms(x, rows)`` returns the log density and then any
number of differences of log densities; ``combine`` turns those differences into the quantity to
average. They come apart because the terms can be interpolated, and so carried to where ``x``
cannot go: between whole numbers, and nearer to an end of the support than a float can come.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.special import erfc

from ..core import rule
from ..core.arrays import Array, RowFunction
from ..core.coordinates import Coordinate, coordinate_for, log_cosh
from ..core.quadrature import refine, subdivide
from ..core.search import DROP, Panels, find_mass, scan_grid
from .family import Family

Terms: TypeAlias = Callable[[Array, Array], Sequence[Array]]
Combine: TypeAlias = Callable[..., Array]
#: The log weight at ``(t, rows)``, the quantity there, and the observation that ``t`` stands for.
Integrand: TypeAlias = Callable[[Array, Array], tuple[Array, Array, Array]]

_SCAN = scan_grid(1e15, 80)
_LADDER = np.concatenate([-np.logspace(150, -150, 101), [0], np.logspace(-150, 150, 101)])
_EXTREME = 1e150
_QUARTILES = np.array([0.25, 0.5, 0.75])[:, None]

#: An integrand that needs more panels than this is rounding noise, and its average is NaN.
_PANEL_BUDGET = 300
_MODE_BUDGET = 24
_FLOOR = -1e300
#: Below this log weight, a quantity may overflow or be undefined and it does not matter.
_NEGLIGIBLE = -45.0


def _clean(log_weight: Array, quantity: Array) -> tuple[Array, Array]:
    log_weight = np.where(log_weight < np.inf, log_weight, -np.inf)
    ignored = ~np.isfinite(quantity) & (log_weight < _NEGLIGIBLE)
    return log_weight, np.where(ignored, 0, quantity)


def _search(
    log_f: RowFunction, count: int, scan: Array, bounds: tuple[Array, Array] | None
) -> tuple[Panels, Array, Array, Array]:
    """`find_mass`, and which rows it gave up on: rounding noise has a false mode at every turn."""
    noisy = np.zeros(count, dtype=bool)

    def guarded(t: Array, at: Array) -> Array:
        noisy[:] |= np.bincount(at, minlength=count) > _MODE_BUDGET
        t, live = np.broadcast_to(t, (len(t), len(at))), ~noisy[at]
        logs = np.full(t.shape, -np.inf)
        if live.any():
            logs[:, live] = log_f(t[:, live], at[live])
        # With a floor, a row with no mass does not set off a finer search of all the others.
        return np.maximum(logs, _FLOOR)

    brackets, peak, open_ended = find_mass(guarded, np.arange(count), scan, bounds)
    found = ~noisy & (peak > _FLOOR)
    return brackets.take(found[brackets.owner]), np.where(found, peak, 0), open_ended & found, noisy


def _integrate(
    integrand: Integrand, count: int, bounds: tuple[Array, Array] | None = None
) -> tuple[Array, Panels]:
    """Each row's integral, which is infinite if it diverges and NaN if it cannot be resolved."""
    rows = np.arange(count)
    spent, broken = np.zeros(count), np.zeros(count)

    def signed_log(t: Array, at: Array) -> tuple[Array, Array]:
        t, at = np.broadcast_arrays(t, at)
        log_weight, quantity, _ = (a.reshape(t.shape) for a in integrand(t.ravel(), at.ravel()))
        log_weight, quantity = _clean(log_weight, quantity)
        bad = ~np.isfinite(quantity)
        np.add.at(broken, at[bad], quantity[bad])
        quantity[bad] = 0
        return log_weight + np.log(np.abs(quantity)), np.sign(quantity)

    def value(t: Array, at: Array) -> Array:
        spent[:] += np.bincount(at, minlength=count)
        live = (spent[at] <= _PANEL_BUDGET) & (broken[at] == 0)
        result = np.zeros(t.shape)
        if live.any():
            logs, sign = signed_log(t[:, live], at[live])
            result[:, live] = sign * np.exp(np.minimum(logs - peak[at[live]], 600))
        return result

    brackets, peak, open_ended, noisy = _search(
        lambda *at: signed_log(*at)[0], count, _SCAN, bounds
    )
    panels = subdivide(brackets.take(~open_ended[brackets.owner]))
    integral = refine(lambda t, at: np.zeros(()), rows, panels, np.zeros(count), value)
    total = np.where(open_ended | integral.diverges, np.inf, integral.total * np.exp(peak))
    total[noisy | (spent > _PANEL_BUDGET)] = np.nan
    return np.where(broken == 0, total, broken), integral.panels


def _bulk(family: Family, theta: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The middle and the width of where the density is within a factor e of its peak."""
    snap = np.rint if family.discrete else np.asarray
    guesses = np.clip(snap(np.stack([np.zeros(len(theta)), theta])), low, high)
    heights = np.nan_to_num(family.log_density(guesses, theta), nan=-np.inf, neginf=-np.inf)
    start = np.where(heights[1] > heights[0], guesses[1], guesses[0])
    lost = (heights.max(axis=0) == -np.inf) & (np.abs(theta) < 1e15) & (not family.discrete)
    if lost.any() and (median := family.quantile(np.asarray(0.5), theta[lost])) is not None:
        start[lost] = np.nan_to_num(median)

    def height(offset: Array, rows: Array) -> Array:
        return DROP * family.log_density(snap(start[rows] + offset), theta[rows])

    margin = 0.4 * family.discrete
    bounds = low - start - margin, high - start + margin
    (owner, left, right), *_ = _search(height, len(theta), _LADDER, bounds)
    centre, width = start.copy(), np.ones(len(theta))
    centre[owner], width[owner] = snap(start[owner] + (left + right) / 2), right - left
    return np.clip(centre, low, high), np.maximum(width, 1 / _EXTREME)


class Space:
    """Observations at each of ``theta``, whose supports all have the same ends finite."""

    def __init__(self, family: Family, theta: Array, low: Array, high: Array) -> None:
        self.family, self.theta, self.low, self.high = family, theta, low, high

    def average(self, terms: Terms, combine: Combine) -> Array:
        """The expectation of ``combine(*terms[1:])`` at each parameter value."""
        raise NotImplementedError

    def _masses(self) -> tuple[Array, Array, Array, Array]:
        """The total mass of each row; and the row, the place and the mass of each node."""
        raise NotImplementedError

    def _own(self, x: Array, rows: Array) -> Sequence[Array]:
        return [self.family.log_density(x, self.theta[rows])]

    def _nodes(self, integrand: Integrand, panels: Panels) -> tuple[Array, Array, Array]:
        owner = panels.owner.repeat(rule.ORDER)
        if not len(owner):
            return owner, np.empty(0), np.empty(0)
        logs, _, x = integrand(rule.nodes_on(panels.left, panels.right).T.ravel(), owner)
        weights = np.outer(panels.right - panels.left, rule.WEIGHTS).ravel()
        return owner, x, np.nan_to_num(np.exp(logs) * weights, posinf=0)

    @cached_property
    def outline(self) -> tuple[Array, Array]:
        """The total mass at each parameter value, and the quartiles, roughly."""
        mass, owner, x, weight = self._masses()
        count = len(self.theta)
        if not len(owner):
            return mass, np.full((3, count), np.nan)
        order = np.lexsort((x, owner))
        totals = np.bincount(owner, weight, count)
        passed = np.nan_to_num(weight / totals[owner])[order].cumsum()
        found = np.searchsorted(passed, (totals > 0).cumsum() - 1 + _QUARTILES)
        return mass, np.where(totals > 0, x[order][np.minimum(found, len(x) - 1)], np.nan)


def _one() -> Array:
    return np.ones(())


class Continuum(Space):
    """A continuous observation, as ``loc + scale * coordinate.to_value(t)``."""

    coordinate: Coordinate

    def __init__(self, family: Family, theta: Array, low: Array, high: Array) -> None:
        super().__init__(family, theta, low, high)
        below, above = np.isfinite(low[0]), np.isfinite(high[0])
        self._bounded = below or above
        self.coordinate = coordinate_for(
            (0 if below else -np.inf, (1 if below else 0) if above else np.inf)
        )
        if not self._bounded:
            self.loc, width = _bulk(family, theta, low, high)
            self.scale = width / 2
        else:
            self.loc = low if below else high
            self.scale = high - low if below and above else np.ones(len(theta))

        # As near to each end as a float can come; and a step back over which to take a slope.
        self.limits, self._steps = [], []
        for end, inward, standard in zip((low, high), (1, -1), self.coordinate.limits, strict=True):
            gap = np.where(np.isfinite(end), 2.0**-43 * np.abs(end), 0)
            rounded = inward * self._locate(end + inward * gap, slice(None))
            self.limits.append(inward * np.fmax(rounded, inward * standard))
            self._steps.append(inward * np.where(np.abs(self.limits[-1]) > 100, 16, 1))

    def _locate(self, x: Array, rows: Array | slice) -> Array:
        return self.coordinate.locate((x - self.loc[rows]) / self.scale[rows])

    def _place(self, t: Array, rows: Array) -> tuple[Array, Array]:
        """The float nearest to the observation at ``t``, and that float's own coordinate."""
        x = self.loc[rows] + self.scale[rows] * self.coordinate.to_value(t)
        return x, self._locate(x, rows) if self._bounded else t

    def integrand(self, terms: Terms, combine: Combine) -> Integrand:
        """Where ``x`` cannot follow ``t``, the terms go on as straight lines: power laws in x."""

        def at(t: Array, rows: Array) -> tuple[Array, Array, Array]:
            low, high = self.limits[0][rows], self.limits[1][rows]
            inside = np.clip(t, low, high)
            x, here = self._place(inside, rows)
            (off,) = np.nonzero(np.abs(t - here) > 1e-11)
            lower = 2 * t[off] < low[off] + high[off]
            step = np.where(lower, self._steps[0][rows[off]], self._steps[1][rows[off]])
            step = np.where(t[off] == inside[off], np.sign(step), step)
            near_x, near = self._place(inside[off] + step, rows[off])
            every = np.concatenate([rows, rows[off]])
            values = np.array(terms(np.concatenate([x, near_x]), every))
            values[0] += self.coordinate.log_jacobian(np.concatenate([here, near]))
            values[0] += np.log(self.scale[every])
            values, last, inner = values[:, : len(t)], values[:, off], values[:, len(t) :]
            share = (t[off] - here[off]) / (here[off] - near)
            values[:, off] = np.where(np.isfinite(last), last + share * (last - inner), last)
            log_weight = values[0]
            quantity = np.broadcast_to(combine(*values[1:]), t.shape).copy()

            # A term that itself grows like a power of x is continued in its logarithm.
            steep = (np.abs(last[1:]) > 1e3 * np.abs(inner[1:]) + 1).any(axis=0) & (share > 0)
            if steep.any():
                edge, share, off = combine(*last[1:, steep]), share[steep], off[steep]
                growth = np.log(np.abs(edge / combine(*inner[1:, steep])))
                log_weight[off] += share * growth
                quantity[off] = edge
            return log_weight, quantity, x

        return at

    def average(self, terms: Terms, combine: Combine) -> Array:
        return _integrate(self.integrand(terms, combine), len(self.theta))[0]

    def log_density(self, t: Array, rows: Array) -> Array:
        """The log density of the working coordinate."""
        t, rows = np.broadcast_arrays(t, rows)
        logs = self.integrand(self._own, _one)(t.ravel(), rows.ravel())[0].reshape(t.shape)
        return np.where(logs < np.inf, logs, -np.inf)

    def out_of_reach(self) -> Array:
        """Whether there is mass nearer to an end of the support than a float can come."""
        strides = np.logspace(0, 15, 16)[:, None, None]
        t = np.stack(self.limits) + np.array([[-1], [1]]) * (strides - 1)
        beyond = self.log_density(t, np.arange(len(self.theta))) + np.log(strides)
        return beyond.max(axis=(0, 1)) > -14

    def _masses(self) -> tuple[Array, Array, Array, Array]:
        integrand = self.integrand(self._own, _one)
        mass, panels = _integrate(integrand, len(self.theta))
        return mass, *self._nodes(integrand, panels)


_RADII = 2.0 ** np.arange(3, 11)[:, None]
_HEAD, _TAPER, _SOFTNESS = 384, 256, 16
_NEIGHBOURS = np.arange(-1, 3)[:, None]


def _runs(rows: Array, first: Array, last: Array) -> tuple[Array, Array]:
    """The whole numbers from ``first`` to ``last`` for each of ``rows``, end to end."""
    count = np.maximum(last - first + 1, 0).astype(int)
    place = np.arange(count.sum()) - (count.cumsum() - count).repeat(count)
    return rows.repeat(count), first.repeat(count) + place


class Lattice(Space):
    """A whole-number observation. A narrow law is summed term by term.

    A wide one is summed near the ends of its support, with weights that taper off. What is left
    varies so slowly that its sum is its integral, with the terms interpolated by cubics.
    """

    def __init__(self, family: Family, theta: Array, low: Array, high: Array) -> None:
        super().__init__(family, theta, low, high)
        self.centre, self.width = _bulk(family, theta, low, high)
        rows = np.arange(len(theta))
        edges = self.centre + np.stack([-_RADII - 1, -_RADII, _RADII, _RADII + 1])
        over = ~(family.log_density(edges, theta) > -60).any(axis=0)
        radius = np.where(over.any(axis=0), _RADII[over.argmax(axis=0), 0], -1)
        first, last = np.maximum(self.centre - radius, low), np.minimum(self.centre + radius, high)
        self._countable = np.abs(self.centre) < 2.0**50
        owner, x = _runs(*(a[self._countable] for a in (rows, first, last)))
        found = np.bincount(owner, np.exp(self._own(x, owner)[0]), len(theta))
        narrow = found > 1 - 1e-9
        whole = ~narrow & (high - low <= 4 * _HEAD) & self._countable
        (self._wide,) = np.nonzero(~narrow & ~whole & self._countable)

        ends = [end for end in (low, high) if np.isfinite(end[0])]
        self._anchors = np.array(ends or [self.centre])
        runs = [
            (owner[narrow[owner]], x[narrow[owner]]),
            _runs(*(a[whole] for a in (rows, low, high))),
        ]
        exact = sum(len(run[0]) for run in runs)
        for anchor in self._anchors:
            window = np.maximum(anchor - _HEAD, low), np.minimum(anchor + _HEAD, high)
            runs.append(_runs(*(a[self._wide] for a in (rows, *window))))
        self._owner, self._x = (np.concatenate(column) for column in zip(*runs, strict=True))
        self._log_share = np.zeros(len(self._x))
        self._log_share[exact:] = np.log(self._taper(self._x[exact:], self._owner[exact:], 1))

    def _taper(self, x: Array, rows: Array, side: int) -> Array:
        """The share of the term at ``x`` that is summed (``side`` 1) or integrated (-1)."""
        distance = np.abs(x - self._anchors[:, rows]).min(axis=0)
        return erfc(side * (distance - _TAPER) / _SOFTNESS) / 2

    def _remainder(self, terms: Terms, combine: Combine) -> tuple[Integrand, tuple[Array, Array]]:
        wide = self._wide
        centre, scale = self.centre[wide], np.maximum(self.width[wide] / 2, _TAPER)

        def at(t: Array, among: Array) -> tuple[Array, Array, Array]:
            x, rows = centre[among] + scale[among] * np.sinh(t), wide[among]
            whole = np.floor(x)
            u = x - whole
            cubic = np.stack([-u * (u - 1) * (u - 2), 3 * (u + 1) * (u - 1) * (u - 2)])
            cubic = np.vstack([cubic, -3 * (u + 1) * u * (u - 2), (u + 1) * u * (u - 1)]) / 6
            values = np.array(terms((whole + _NEIGHBOURS).ravel(), np.tile(rows, 4)))
            values = values.reshape(len(values), 4, -1)
            values = np.where(values[:, 1] == np.inf, np.inf, (values * cubic).sum(axis=1))
            log_weight = values[0] + np.log(self._taper(x, rows, -1) * scale[among]) + log_cosh(t)
            return log_weight, np.broadcast_to(combine(*values[1:]), t.shape), whole

        inner = self.low[wide] + _TAPER / 2, self.high[wide] - _TAPER / 2
        low, high = (np.arcsinh((np.clip(x, -_EXTREME, _EXTREME) - centre) / scale) for x in inner)
        return at, (low, high)

    def _sum(self, terms: Terms, combine: Combine) -> tuple[Array, Array]:
        values = terms(self._x, self._owner)
        log_weight, quantity = _clean(values[0] + self._log_share, combine(*values[1:]))
        pieces = np.exp(log_weight) * quantity
        total = np.bincount(self._owner, pieces, len(self.theta))
        return np.where(self._countable, total, np.nan), pieces

    def average(self, terms: Terms, combine: Combine) -> Array:
        total, _ = self._sum(terms, combine)
        if len(self._wide):
            integrand, bounds = self._remainder(terms, combine)
            total[self._wide] += _integrate(integrand, len(self._wide), bounds)[0]
        return total

    def _masses(self) -> tuple[Array, Array, Array, Array]:
        total, pieces = self._sum(self._own, _one)
        if not len(self._wide):
            return total, self._owner, self._x, pieces
        integrand, bounds = self._remainder(self._own, _one)
        rest, panels = _integrate(integrand, len(self._wide), bounds)
        total[self._wide] += rest
        owner, x, weight = self._nodes(integrand, panels)
        pairs = (self._owner, self._wide[owner]), (self._x, x), (pieces, weight)
        owner, x, weight = map(np.concatenate, pairs)
        return total, owner, x, weight


def spaces(family: Family, theta: Array) -> list[tuple[Array, Space]]:
    """Group the positions of ``theta`` that have a support by which of its ends are finite."""
    low, high = family.support(theta)
    kind = np.where(low < high, np.isfinite(low) + 2 * np.isfinite(high), -1)
    space = Lattice if family.discrete else Continuum
    groups = (np.flatnonzero(kind == each) for each in range(4))
    return [(at, space(family, theta[at], low[at], high[at])) for at in groups if len(at)]


class Observation:
    """One observation of ``family`` at each of a flat batch of parameter values.

    Attributes
    ----------
    mass : ndarray
        What the density integrates to.
    quartiles : ndarray
        Three typical observations for each parameter value.
    sound : ndarray
        Whether the mass is one. If it is not, no average can be trusted, and each is NaN.
    """

    def __init__(self, family: Family, theta: Array) -> None:
        self.family, self.theta, self.groups = family, theta, spaces(family, theta)
        self.mass, self.quartiles = np.full(len(theta), np.nan), np.full((3, len(theta)), np.nan)
        for at, space in self.groups:
            self.mass[at], self.quartiles[:, at] = space.outline
        self.sound = np.abs(self.mass - 1) < 3e-7

    def average(self, terms: Terms, combine: Combine, only: Array | None = None) -> Array:
        """The expectation of ``combine(*terms[1:])``: NaN where unsound, or not asked for."""
        result = np.full(len(self.theta), np.nan)
        wanted = self.sound if only is None else self.sound & only
        for at, space in self.groups:
            if wanted[at].any():
                result[at] = space.average(_restricted(terms, at, wanted[at]), combine)
        return np.where(wanted, result / self.mass, np.nan)


def _restricted(terms: Terms, at: Array, wanted: Array) -> Terms:
    """``terms`` for the rows ``at`` of a batch, with no mass in those that are not ``wanted``."""
    if wanted.all():
        return lambda x, rows: terms(x, at[rows])

    def some(x: Array, rows: Array) -> Sequence[Array]:
        live = wanted[rows]
        found = terms(x[live], at[rows[live]])
        values = np.full((len(found), len(x)), -np.inf)
        values[:, live] = found
        return list(values)

    return some
