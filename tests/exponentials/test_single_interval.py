"""One interval takes a quicker route than a batch or a cdf does, so they check each other."""

import numpy as np
import pytest

from objbayes import exponentials as ex


def test_the_cdf_confirms_single_intervals_for_any_sizes_and_totals():
    rng = np.random.default_rng(1)
    for _ in range(300):
        n, m = np.rint(10 ** (6 * rng.uniform(size=2) ** 2))
        ratio, tail = 10 ** (rng.normal() * rng.choice([0.3, 2, 10])), 10 ** rng.uniform(-3, -0.31)
        d = ex.confidence_distribution_from_stats(n, n, m, m * ratio)
        low, high = d.interval(1 - 2 * tail)
        assert (d.cdf(low), d.sf(high)) == pytest.approx((tail, tail), rel=1e-8)
