"""Draws, quantiles and tails of one observation: by formula if there is one, else by quadrature."""

import numpy as np
from scipy.special import logsumexp

from ..core import Distribution
from ..core.arrays import Array, chunks
from ..core.search import scan_grid
from .averages import Continuum, Lattice, spaces
from .family import Family

_SCAN = scan_grid(1e15, 80)

#: The most values of a discrete SymPy family that are listed to draw from it or sum its tails.
MAX_LISTED = 2**22


def _distribution(space: Continuum) -> Distribution:
    return Distribution.in_coordinate(
        space.log_density,
        space.coordinate,
        args=[np.arange(len(space.theta))],
        scan=_SCAN,
        loc=space.loc,
        scale=space.scale,
        name="density",
    )


def _listed(space: Lattice, row: int, missing: float) -> tuple[Array, Array]:
    """Consecutive values, with their log probabilities, that leave out less than ``missing``."""
    radius = 32
    while 2 * radius <= MAX_LISTED:
        first = max(space.centre[row] - radius, space.low[row])
        x = np.arange(first, min(space.centre[row] + radius, space.high[row]) + 1)
        logs = space.family.log_density(x, space.theta[row])
        if logsumexp(logs) > -max(missing, 1e-9):
            return x, logs
        radius *= 4
    raise ValueError(
        f"At the parameter value {space.theta[row]:.6g} the family is spread over more than "
        f"{MAX_LISTED:,} values, which are too many to list. Use Model.from_scipy."
    )


def quantile(family: Family, level: Array, theta: Array) -> Array:
    """The inverse of the cdf at ``level``, which broadcasts with ``theta``."""
    if (known := family.quantile(level, theta)) is not None:
        return known
    distinct, which = np.unique(theta, return_inverse=True)
    level, which = np.broadcast_arrays(level, which.reshape(np.shape(theta)))
    result = np.full(level.size, np.nan)
    order = np.argsort(which, axis=None, kind="stable")
    starts = np.searchsorted(which.ravel()[order], np.arange(len(distinct) + 1))
    levels, which = level.ravel(), which.ravel()
    for part in chunks(len(distinct)):
        for at, space in spaces(family, distinct[part]):
            members = [order[starts[i] : starts[i + 1]] for i in at + part.start]
            if isinstance(space, Continuum):
                every = np.concatenate(members)
                rows = np.searchsorted(at + part.start, which[every])
                result[every] = _distribution(space)[rows].ppf(levels[every])
            elif isinstance(space, Lattice):
                for row, some in enumerate(members):
                    missing = min(levels[some].min(), 1 - levels[some].max())
                    x, logs = _listed(space, row, missing if np.isfinite(space.low[row]) and space.centre[row] - space.low[row] < 32 else 0)
                    found = np.searchsorted(np.exp(logs).cumsum(), levels[some])
                    result[some] = x[np.minimum(found, len(x) - 1)]
    return result.reshape(level.shape)


def draw(family: Family, theta: Array, shape: tuple[int, ...], generator: np.random.Generator) -> Array:
    """Observations of the given ``shape``, with which ``theta`` broadcasts."""
    known = family.draw(np.broadcast_to(theta, shape), generator)
    return quantile(family, generator.random(shape), theta) if known is None else known


def log_tails(family: Family, x: Array, theta: Array) -> tuple[Array, Array]:
    """The log probabilities of at most ``x`` and of more; ``x`` and ``theta`` broadcast."""
    if (known := family.log_tails(x, theta)) is not None:
        return known
    distinct, which = np.unique(theta, return_inverse=True)
    x, which = np.broadcast_arrays(x, which.reshape(np.shape(theta)))
    result = np.full((2, *x.shape), np.nan)
    for at, space in spaces(family, distinct):
        if isinstance(space, Continuum):
            some = np.isin(which, at)
            law = _distribution(space)[np.searchsorted(at, which[some])]
            below = law.logcdf(x[some])
            above, high = np.log1p(-np.exp(below)), below > -1e-3
            above[high] = law[high].logsf(x[some][high])
            result[:, some] = below, above
        elif isinstance(space, Lattice):
            for row, position in enumerate(at):
                some = which == position
                result[:, some] = _discrete_tails(space, row, x[some])
    return result[0], result[1]


def _discrete_tails(space: Lattice, row: int, x: Array) -> Array:
    """Sum the terms up to ``x``. Where they come near one, sum those above it too."""
    theta, low, high = space.theta[row], space.low[row], space.high[row]
    reach = 64 + 40 * min(space.width[row], np.abs(x - space.centre[row]).max() + 1)
    first = low if x.max() - low < MAX_LISTED else max(low, min(x.min(), space.centre[row]) - reach)
    last = min(high, x.max() + reach)
    if not last - first <= 2 * MAX_LISTED:
        return np.full((2, len(x)), np.nan)
    logs = space.family.log_density(np.arange(first, last + 1), theta)
    cell = np.clip(x - first + 1, 0, len(logs)).astype(int)
    below = np.append(-np.inf, np.logaddexp.accumulate(logs))[cell]
    listed = np.append(np.logaddexp.accumulate(logs[::-1])[::-1], -np.inf)[cell]
    complete = (last == high) | (logs[-1] < listed - 36)
    return np.stack([below, np.where(complete, listed, np.log(-np.expm1(below)))])
