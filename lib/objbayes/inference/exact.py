"""Probabilities of events in two independent statistics, by quadrature in place of simulation.

A model maps two standard normal scores to its statistics, so the work is the same at any ``n``.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..core.arrays import Array, RowFunction, chunks
from ..core.quadrature import refine
from ..core.roots import find_root
from ..core.search import Panels

#: A normal score is beyond this, in either direction, with probability 2e-8.
REACH = 5.6

_EDGES = np.array([-REACH, 0, REACH])
_PANEL_ERROR = 5e-7


class MissRates(NamedTuple):
    """How often an interval lies wholly below a value, and wholly above it."""

    too_low: Array
    too_high: Array


def _log_normal(x: Array, rows: Array) -> Array:
    return -(x**2 + np.log(2 * np.pi)) / 2


def normal_expectation(function: RowFunction, size: int) -> Array:
    """The mean of ``function(x, rows)`` over a standard normal ``x``, for each of ``size`` rows."""
    result = np.empty(size)
    for part in chunks(size, 256):
        rows = np.arange(part.start, part.stop)
        owner = (rows - part.start).repeat(len(_EDGES) - 1)
        result[part] = refine(
            _log_normal,
            rows,
            Panels(owner, np.tile(_EDGES[:-1], len(rows)), np.tile(_EDGES[1:], len(rows))),
            np.zeros(len(rows)),
            lambda x, at, first=part.start: function(x, at + first),  # type: ignore[misc]
            floor=_PANEL_ERROR,
        ).total
    return result


def boundary(margin: Callable[[Array, Array | slice], Array], start: Array) -> Array:
    """The score at which each ``margin(y, active)`` turns from negative to positive.

    The search is quickest if the margins have a slope near one. A boundary that is beyond
    `REACH` is not pursued.
    """
    slope: Array | None = np.ones(())

    def mismatch(y: Array, active: Array | slice) -> tuple[Array, Array | None]:
        nonlocal slope
        value, first_slope, slope = margin(y, active), slope, None
        return np.where((np.abs(y) > REACH) & (value * y < 0), 0, value), first_slope

    edge = np.full(len(start), REACH + 2)
    return find_root(mismatch, -edge, edge, start=start.clip(-REACH, REACH), tolerance=1e-7)


def chance_positive(
    margin: Callable[[Array, Array], Callable[[Array, Array | slice], Array]], start: Array
) -> Array:
    """The probability that a margin is positive, for independent standard normal ``x`` and ``y``.

    ``margin(x, rows)`` gives the margins as functions of ``y``, in the form that `boundary` takes.
    Each must be positive on one half-line ``y > b``; ``start`` is a guess at ``b`` for each row.
    """

    def given(x: Array, rows: Array) -> Array:
        owner = np.broadcast_to(rows, x.shape).ravel()
        return ndtr(-boundary(margin(x.ravel(), owner), start[owner])).reshape(x.shape)

    with np.errstate(all="ignore"):
        return normal_expectation(given, len(start)).clip(0, 1)
