"""Find where each density of a batch keeps its mass, from the log density alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array, RowFunction, evaluate

#: A density is negligible where its log is this far below its peak: e^-36 is about 2e-16.
DROP = 36.0

_ZOOM = np.linspace(0, 1, 32)[:, None]
_ENOUGH_POINTS = 7
_MAX_ZOOMS = 40
_MAX_STRETCHES = 1000


def scan_grid(reach: float, points: int) -> Array:
    """A first grid over ``(-reach, reach)``: even near zero and geometric far out."""
    return np.sinh(np.linspace(-1, 1, points) * np.arcsinh(reach))


def scan_through(scan: Array, breakpoints: Sequence[float]) -> Array:
    """``scan`` with a point on each of the sorted ``breakpoints``, and one between each pair."""
    points = np.asarray(breakpoints, dtype=float)
    return np.unique(np.concatenate([scan, points, (points[1:] + points[:-1]) / 2]))


# Beyond 400, a working coordinate has outrun floating point, and only straight tails remain.
_OUTSKIRTS = np.geomspace(450, 1e6, 32)
DEFAULT_SCAN = np.concatenate([-_OUTSKIRTS[::-1], scan_grid(400, 960), _OUTSKIRTS])


class Panels(NamedTuple):
    """Intervals in order, each with the position in the batch of the density that owns it."""

    owner: Array
    left: Array
    right: Array

    def take(self, index: Array) -> "Panels":
        """The panels picked by an index or a mask."""
        return Panels(self.owner[index], self.left[index], self.right[index])


def merge(parts: list[Panels]) -> Panels:
    """All the panels of ``parts``, ordered by owner and then by position."""
    if len(parts) == 1:
        return parts[0]
    panels = Panels(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    return panels.take(np.lexsort((panels.left, panels.owner)))


def find_mass(
    log_f: RowFunction, rows: Array, scan: Array, bounds: tuple[Array, Array] | None = None
) -> tuple[Panels, Array, Array]:
    """Bracket every mode of ``log_f`` that carries mass.

    The search looks at ``log_f`` on ``scan``, and zooms in on each stretch that may be within
    `DROP` of the peak until the stretch spans several grid points. A narrow mode shows in the
    *log* density from far away, so a coarse scan finds it.

    Returns the brackets, the largest value seen in each row, and whether a row is still not
    negligible at an unbounded end of the scan. A row that is zero everywhere has no bracket.
    """
    grid = scan[:, None] if bounds is None else np.clip(scan[:, None], *bounds)
    values = _look(log_f, grid, rows)
    peak = values.max(axis=0)
    if peak.min() == -np.inf and len(scan) * len(rows) <= 2**16:
        # The support may have slipped between two grid points.
        between = np.linspace(0, len(scan) - 1, 32 * len(scan))
        return find_mass(log_f, rows, np.interp(between, np.arange(len(scan)), scan), bounds)

    first, last = values[0], values[-1]
    if bounds is not None:
        first = np.where(bounds[0] < scan[0], first, -np.inf)
        last = np.where(bounds[1] > scan[-1], last, -np.inf)

    owner = np.arange(len(rows))
    found = []
    for zoom in range(_MAX_ZOOMS + 1):
        column, start, stop = _stretches(values, peak[owner] - DROP)
        if len(column) > _MAX_STRETCHES * len(rows):
            raise ValueError(f"The density has more than {_MAX_STRETCHES} separate modes.")
        resolved = stop - start >= _ENOUGH_POINTS
        if zoom == 0 and bounds is not None:
            resolved[:] = False  # Clipping repeats points, so their count says nothing.
        finished = zoom == _MAX_ZOOMS or resolved.all()
        low, high = (start - 1, stop) if finished else _widen(column, start - 1, stop, ~resolved)
        at = column if grid.shape[1] > 1 else 0
        stretches = Panels(
            owner[column], grid[np.maximum(low, 0), at], grid[np.minimum(high, len(grid) - 1), at]
        )
        if finished:
            found.append(stretches)
            break
        if resolved.any():
            found.append(stretches.take(resolved))
            stretches = stretches.take(~resolved)
        owner, left, right = stretches
        grid = left + (right - left) * _ZOOM
        values = _look(log_f, grid, rows[owner])
        np.maximum.at(peak, owner, values.max(axis=0))
    return merge(found), peak, np.maximum(first, last) - peak > -DROP


def _widen(column: Array, low: Array, high: Array, wanted: Array) -> tuple[Array, Array]:
    """Add a cell on each side, short of overlapping: a twin mode can hide in the next cell."""
    alone = column[1:] != column[:-1]
    wider_low, wider_high = low - wanted, high + wanted
    if not alone.all():
        wider_high[:-1] = np.where(alone, wider_high[:-1], np.minimum(wider_high[:-1], low[1:]))
        wider_low[1:] = np.where(alone, wider_low[1:], np.maximum(wider_low[1:], wider_high[:-1]))
    return wider_low, wider_high


def _look(log_f: RowFunction, grid: Array, rows: Array) -> Array:
    """``log_f`` on a grid, with poles and overflow left for the quadrature to judge."""
    values = evaluate(log_f, grid, rows)
    return values if values.max() < np.inf else np.where(values < np.inf, values, -np.inf)


def _stretches(values: Array, floor: Array) -> tuple[Array, Array, Array]:
    """Runs of grid points that may be near mass: their column, start and stop."""
    floor = np.maximum(floor, -np.finfo(float).max)
    live = np.zeros((len(values) + 2, values.shape[1]), dtype=bool)
    live[1:-1] = values >= floor
    # A local maximum below the floor may hide a peak, if its neighbours fall away steeply.
    rising = values[1:] > values[:-1]
    hidden = (rising[:-1] > rising[1:]) > live[2:-2]
    if hidden.any():
        fall = values[1:-1] - np.minimum(values[:-2], values[2:])
        live[2:-2] |= hidden & (values[1:-1] + fall >= floor)
    column, change = np.divmod(np.flatnonzero((live[1:] != live[:-1]).T), len(live) - 1)
    return column[::2], change[::2], change[1::2]
