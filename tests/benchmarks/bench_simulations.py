"""Simulation studies

The baseline for one coverage probability is the thesis's method: 10,000 intervals, each by `quad`
and `brentq` as in the table for the correlation model. It is timed on 100 data sets and scaled up.
"""

from functools import partial

import numpy as np
from bench_correlation import scipy_interval
from harness import seconds, timed

from objbayes import correlation as cor

JEFFREYS, FLAT = cor.jeffreys_prior(), cor.flat_prior()
PRIORS = [FLAT, JEFFREYS, *(cor.pc_prior(rate=rate) for rate in (0.0818, 1.249, 5.36))]
SOURCES = [*PRIORS, cor.Fiducial(), cor.Fiducial(known_mean=True)]
MEAN = cor.BayesEstimator(JEFFREYS, "squared")
TIMED_INTERVALS = 100


def scipy_coverage_seconds(n, rho):
    stats = cor.sample_statistics(rho, n, TIMED_INTERVALS, rng=1)
    cases = list(zip(stats.t1.tolist(), stats.t2.tolist(), strict=True))
    each = seconds(lambda: [scipy_interval(n, t1, t2) for t1, t2 in cases]) / TIMED_INTERVALS
    return 10_000 * each


def table_row(estimator, n, rho):
    p = cor.performance(estimator, n, rho)
    return p.mean, p.variance, p.risk("kl"), p.risk("fisher")


def chapter_five():
    for source in SOURCES:
        cor.coverage(source, [[3], [10], [100]], np.linspace(-0.9, 0.9, 19))
    bayes = [cor.BayesEstimator(s, loss) for s in SOURCES for loss in ("squared", "kl", "fisher")]
    for estimator in [*bayes, cor.MLE(), cor.Empirical(known_mean=True)]:
        table_row(estimator, 3, [0.1, 0.3, 0.5, 0.7, 0.9])
        cor.performance(estimator, 3, [0, 0.4, 0.8]).pdf(np.linspace(-0.99, 0.99, 100)[:, None])


def measure():
    for n, rho in [(3, 0), (3, 0.5), (3, -0.85), (10, 0.3), (100, 0.7)]:
        yield timed(
            "One coverage probability",
            f"Jeffreys, n = {n}, ρ = {rho}",
            partial(cor.coverage, JEFFREYS, n, rho),
            baseline_seconds=scipy_coverage_seconds(n, rho),
        )
    for method, n, rho in [(PRIORS[3], 2, 0.999), (JEFFREYS, 10**6, 0.3), (SOURCES[5], 3, 0.5)]:
        case = f"{method.name}, n = {n:,}, ρ = {rho}"
        yield timed("One coverage probability", case, partial(cor.coverage, method, n, rho))
    for size in (19, 190):
        rho = np.linspace(-0.95, 0.95, size)
        for feature, call in [
            ("Coverage, for each ρ", partial(cor.coverage, JEFFREYS, 3, rho)),
            ("Expected length, for each ρ", partial(cor.expected_length, JEFFREYS, 3, rho)),
            ("Mean, variance and two risks, for each ρ", partial(table_row, MEAN, 3, rho)),
        ]:
            yield timed(feature, f"Jeffreys, n = 3, {size} values", call, items=size)
    for estimator, n in [
        (MEAN, 3),
        (MEAN, 10**6),
        (cor.MLE(), 3),
        (cor.BayesEstimator(JEFFREYS, "kl_sqrt"), 3),
    ]:
        case = f"{estimator.name}, n = {n:,}, one ρ"
        yield timed("Mean, variance and two risks", case, partial(table_row, estimator, n, 0.5))
    yield timed(
        "Power of a Bayes factor", "Flat, n = 10", partial(cor.bayes_factor_power, FLAT, 10, 0.5)
    )
    for replicates in (10_000, 100_000):
        study = partial(
            cor.simulate_coverage, JEFFREYS, 3, 0.5, replicates=replicates, rng=1, progress=False
        )
        yield timed("Monte Carlo coverage", f"Jeffreys, n = 3, {replicates:,} replicates", study)
    yield timed(
        "The thesis's Chapter 5",
        "399 coverages; tables and densities of 23 estimators",
        chapter_five,
        memory=False,
    )
