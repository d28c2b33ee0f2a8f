"""Monte Carlo studies, in models whose answers are known."""

import tracemalloc

import numpy as np
import pytest
import tqdm
from scipy import stats

from objbayes.inference import simulate_coverage, simulate_performance, simulation

BAR = tqdm.tqdm


def draw(mu, size, generator):
    return generator.normal(mu, 1, (size, 4))


def mean(x):
    return x.mean(axis=-1)


def z_interval(x):
    return mean(x) - 0.98, mean(x) + 0.98


def test_moments_and_their_standard_errors_match_normal_theory():
    m = 100_000  # Several blocks.
    study = simulate_performance(draw, mean, 1e6, replicates=m, rng=1)
    expected = [
        (study.mean, 1e6, 0.5),
        (study.variance, 0.25, 0.25 * 2**0.5),
        (study.risk("squared"), 0.25, 0.25 * 2**0.5),
        (study.risk("absolute"), 0.5 * (2 / np.pi) ** 0.5, 0.5 * (1 - 2 / np.pi) ** 0.5),
    ]
    for (value, error), truth, sd in expected:
        assert error == pytest.approx(sd / m**0.5, rel=0.03)
        assert abs(value - truth) < 4 * error


def test_blocks_add_up_to_the_plain_sample_statistics(monkeypatch):
    monkeypatch.setattr(simulation, "BLOCK_VALUES", 16 * 37)
    seen = []

    def biased(x):
        seen.append(np.exp(mean(x)))
        return seen[-1]

    study = simulate_performance(draw, biased, 0.5, replicates=500, rng=2)
    estimates = np.concatenate(seen)[-500:]
    assert study.mean == pytest.approx((estimates.mean(), stats.sem(estimates)))
    assert study.variance.value == pytest.approx(estimates.var(ddof=1))
    assert study.variance.standard_error == pytest.approx(
        stats.sem((estimates - estimates.mean()) ** 2), rel=0.01
    )


def test_coverage_and_each_tail():
    study = simulate_coverage(draw, lambda x: (mean(x) - 0.5, mean(x) + 1), 2, rng=1)
    for (value, error), truth in [(study.too_high, 0.158655), (study.too_low, 0.022750)]:
        assert abs(value - truth) < 4 * error
    assert study.coverage.value + study.too_low.value + study.too_high.value == pytest.approx(1)
    assert study.length == pytest.approx((1.5, 0), abs=1e-12)


def test_a_distribution_gives_its_interval_at_the_level():
    study = simulate_coverage(draw, lambda x: stats.norm(mean(x), 0.5), 0, level=0.8, rng=1)
    assert abs(study.coverage.value - 0.8) < 4 * study.coverage.standard_error


def test_a_one_sided_interval_has_infinite_length():
    study = simulate_coverage(draw, lambda x: (-np.inf, mean(x)), 0, rng=1)
    assert study.length == (np.inf, np.inf) and study.too_high.value == 0


def test_methods_and_truths_share_their_random_numbers():
    def vandal(x):
        x += 1
        return mean(x) - 1

    study = simulate_performance(draw, {"first": vandal, "second": mean}, [[0, 5]], rng=3)
    assert study["first"].bias.value.shape == (1, 2)
    assert np.ptp(study["second"].bias.value) < 1e-12
    assert np.abs(study.difference("first", "second")).max() < 1e-8
    assert np.all(np.equal(study.difference("first", "first"), 0))


def test_a_seed_repeats_the_study_with_or_without_vectorising():
    first, second, other = (
        simulate_coverage(draw, z_interval, 0, replicates=300, rng=seed, vectorized=flag).coverage
        for seed, flag in [(1, True), (1, False), (2, True)]
    )
    assert first == second != other


def test_a_slow_study_shows_its_progress(capsys, monkeypatch):
    monkeypatch.setattr(tqdm, "tqdm", lambda **options: BAR(**options | {"delay": 0}))
    simulate_performance(draw, mean, 0, progress=False)
    assert not capsys.readouterr().err
    monkeypatch.setattr(tqdm, "tqdm", lambda **o: BAR(**o | {"delay": 0, "disable": False}))
    simulate_performance(draw, mean, 0)
    assert "100%" in capsys.readouterr().err


def test_memory_does_not_grow_with_the_replicates():
    peaks = []
    for replicates in (10, 50_000, 500_000):
        tracemalloc.start()
        simulate_performance(draw, mean, 0, replicates=replicates, rng=1, progress=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_an_infinite_loss_is_reported_and_spoils_nothing_else():
    def harsh(truth, estimate):
        return np.where(estimate > 1, np.inf, 0)

    study = simulate_performance(draw, mean, 0, losses=[harsh, "squared"], rng=1)
    assert study.risk(harsh) == (np.inf, np.inf)
    assert study.risk().value == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (lambda x: np.where(mean(x) > 1.5, np.nan, 0), "replicates 0 to 9999.*missing value"),
        (lambda x: np.where(mean(x) > 1.5, np.inf, 0), "must be finite"),
        (lambda x: x.mean(), "one answer for each data set"),
        (lambda x: x, "one answer for each data set"),
        (lambda x: mean(x - x.mean()), "mixes up the data sets"),
        (lambda x: 1 if mean(x) > 0 else 0, "vectorized=False"),
        (z_interval, "use simulate_coverage"),
        ("mean", "must be a function"),
        ({}, "number of methods"),
    ],
)
def test_a_failing_estimator_stops_the_study(estimator, message):
    with pytest.raises(ValueError, match=message):
        simulate_performance(draw, estimator, 0, rng=1)


@pytest.mark.parametrize(
    ("interval", "message"),
    [
        (lambda x: z_interval(x)[::-1], "lower end is above"),
        (lambda x: (np.where(mean(x) > 1.5, np.nan, -9), 9), "missing value"),
        (mean, r"returns \(low, high\)"),
        (lambda x: (x - 1, x + 1), "one answer for each data set"),
    ],
)
def test_a_failing_interval_stops_the_study(interval, message):
    with pytest.raises(ValueError, match=message):
        simulate_coverage(draw, interval, 0, rng=1)


def test_a_randomised_method_is_welcome():
    noise = np.random.default_rng(0)
    study = simulate_performance(draw, lambda x: mean(x) + noise.normal(size=len(x)), 0, rng=1)
    assert study.variance.value == pytest.approx(1.25, rel=0.05)


def test_questions_that_the_study_cannot_answer():
    study = simulate_performance(draw, {"a": mean, "b": mean}, 0, losses="squared", replicates=10)
    for ask, message in [
        (lambda: study.mean, "Pick one"),
        (lambda: study["c"], "It has a, b"),
        (lambda: study["a"].risk("absolute"), "Name it in losses"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()
    assert "a: mean" in repr(study)
