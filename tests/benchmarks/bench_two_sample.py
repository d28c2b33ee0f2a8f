"""Two samples: Behrens-Fisher and exponential rates

Each baseline is one `quad` of one scalar integrand, inside `brentq` with a bracket from the data.
It uses `math` and `scipy.special`, never `scipy.stats`, and exploits symmetry where there is any.
The note of each row gives the largest gap between the two answers.
"""

import math

import numpy as np
from harness import seconds, timed
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import gammainc, gammaincc, gammaincinv, stdtr, stdtrit

from objbayes import behrens_fisher as bf
from objbayes import exponentials as ex

TOLERANCE = 1e-8
CHECKED = 12


def plain_fiducial(x, y):
    df1, df2 = len(x) - 1, len(y) - 1
    c1, c2 = x.std(ddof=1) / math.sqrt(len(x)), y.std(ddof=1) / math.sqrt(len(y))
    peak = math.exp(math.lgamma((df1 + 1) / 2) - math.lgamma(df1 / 2)) / math.sqrt(math.pi * df1)

    def excess(half):
        def integrand(t):
            return peak * (1 + t * t / df1) ** (-(df1 + 1) / 2) * stdtr(df2, (c1 * t - half) / c2)

        return quad(integrand, -np.inf, np.inf, epsabs=TOLERANCE / 10, epsrel=TOLERANCE)[0] - 0.025

    first, second = c1 * stdtrit(df1, 0.975), c2 * stdtrit(df2, 0.975)
    half = brentq(excess, max(first, second), first + second, xtol=TOLERANCE)
    return y.mean() - x.mean() + np.array([-half, half])


def rate_interval(cdf, x, y):
    centre = len(y) / y.sum() - len(x) / x.sum()
    reach = 4 * math.hypot(math.sqrt(len(x)) / x.sum(), math.sqrt(len(y)) / y.sum())
    return [
        brentq(lambda psi: cdf(psi) - 0.025, centre - reach, centre, xtol=TOLERANCE),
        brentq(lambda psi: cdf(psi) - 0.975, centre, centre + reach, xtol=TOLERANCE),
    ]


def plain_confidence(x, y):
    n, m, total = len(x), len(y), float(x.sum() + y.sum())
    share = float(y.sum()) / total

    def cdf(psi):
        def density(t):
            powers = (t / share) ** (m - 1) * ((1 - t) / (1 - share)) ** (n - 1)
            return powers * math.exp(-psi * total * (t - share))

        below = quad(density, 0, share, epsabs=0, epsrel=TOLERANCE)[0]
        return below / (below + quad(density, share, 1, epsabs=0, epsrel=TOLERANCE)[0])

    return rate_interval(cdf, x, y)


def plain_jeffreys(x, y):
    n, m, sum_x, sum_y = len(x), len(y), float(x.sum()), float(y.sum())
    log_gamma, top = math.lgamma(n), gammaincinv(n, 1 - 1e-13)

    def cdf(psi):
        def integrand(g):
            density = math.exp((n - 1) * math.log(g) - g - log_gamma)
            return density * gammainc(m, sum_y * (psi + g / sum_x))

        start = min(max(0, -psi * sum_x), top)
        return quad(integrand, start, top, epsabs=TOLERANCE / 10, epsrel=TOLERANCE)[0]

    return rate_interval(cdf, x, y)


def plain_weighted(x, y, ratio_to_jeffreys, degree):
    """Integrate over the second rate's share ``w`` of the two; their sum is a gamma variable."""
    n, m, sum_x, sum_y = len(x), len(y), float(x.sum()), float(y.sum())

    def weight(w):
        time = (1 - w) * sum_x + w * sum_y
        powers = (2 * (1 - w) * sum_x / time) ** n * (2 * w * sum_y / time) ** m
        return powers / (w * (1 - w) * time**degree) * ratio_to_jeffreys(1 - w, w, n, m)

    total = sum(quad(weight, *ends, epsabs=0, epsrel=TOLERANCE)[0] for ends in [(0, 0.5), (0.5, 1)])

    def cdf(psi):
        def beyond(w):
            value = psi * ((1 - w) * sum_x + w * sum_y) / (2 * w - 1)
            return weight(w) * gammaincc(n + m + degree, value) / total

        ends = (0.5, 1) if psi > 0 else (0, 0.5)
        tail = quad(beyond, *ends, epsabs=TOLERANCE / 10, epsrel=TOLERANCE)[0]
        return 1 - tail if psi > 0 else tail

    return rate_interval(cdf, x, y)


def plain_matching(x, y):
    return plain_weighted(
        x, y, lambda a, b, n, m: math.sqrt(n * b * b + m * a * a) / (m * a + n * b), 0
    )


def plain_reference(x, y):
    power = ex.REFERENCE_EXPONENT
    return plain_weighted(
        x, y, lambda a, b, n, m: math.sqrt(n * b * b + m * a * a) / abs(b - a) ** power, 1 - power
    )


def intervals(solve, plain, x, y):
    feature = f"{solve.__module__.split('.')[1]}.{solve.__name__}, 95% interval"
    sizes, few = (
        f"n = {x.shape[1]}, m = {y.shape[1]}",
        list(zip(x[:CHECKED], y[:CHECKED], strict=True)),
    )
    baseline, note = None, ""
    if plain:
        baseline = seconds(lambda: [plain(*pair) for pair in few]) / CHECKED
        ours = np.transpose(solve(x, y).interval())[:CHECKED]
        note = f"gap {np.abs(ours - [plain(*pair) for pair in few]).max():.0e}"
    options = {"baseline_seconds": baseline, "note": note}
    yield timed(
        feature,
        f"one, {sizes}",
        lambda: [solve(*pair).interval() for pair in few],
        items=CHECKED,
        **options,
    )
    for count in (1_000, 10_000) if x.shape[1] == 10 else (10_000,):
        yield timed(
            feature,
            f"batch of {count:,}, {sizes}",
            lambda count=count: solve(x[:count], y[:count]).interval(),
            items=count,
            **options,
        )


def measure():
    rng = np.random.default_rng(1)
    for n, m in ((10, 10), (100, 60)):
        x, y = rng.normal(0, 1, (10_000, n)), rng.normal(1, 2, (10_000, m))
        yield from intervals(bf.fiducial, plain_fiducial, x, y)
        yield from intervals(bf.welch, None, x, y)
        x, y = rng.exponential(1, (10_000, n)), rng.exponential(0.5, (10_000, m))
        yield from intervals(ex.confidence_distribution, plain_confidence, x, y)
        yield from intervals(ex.jeffreys_posterior, plain_jeffreys, x, y)
        yield from intervals(ex.matching_posterior, plain_matching, x, y)
        yield from intervals(ex.reference_posterior, plain_reference, x, y)

    df1, df2, angle = *rng.uniform(1, 30, (2, 2000)), rng.uniform(0, 1.5, 2000)
    yield timed(
        "behrens_fisher.distribution, 95% interval",
        "batch of 2,000, each with its own df",
        lambda: bf.distribution(df1, df2, angle).interval(),
        items=2000,
    )
    for solve in (bf.fiducial, ex.confidence_distribution):
        d = solve(x[:2000], y[:2000])
        null = d.ppf(0.1)
        yield timed(
            f"p_value of {solve.__name__}",
            "batch of 2,000",
            lambda d=d, null=null: bf.p_value(d, null),
            items=2000,
        )
    for ratio in (2.0, np.geomspace(0.1, 10, 41)):
        case = f"n = m = 10, {np.size(ratio)} at once"
        options = {"items": np.size(ratio)}
        yield timed(
            "behrens_fisher.coverage",
            case,
            lambda r=ratio: bf.coverage("fiducial", 10, 10, 1, r),
            **options,
        )
        yield timed(
            "exponentials.coverage",
            case,
            lambda r=ratio: ex.coverage("jeffreys", 10, 10, 1, r),
            **options,
        )
