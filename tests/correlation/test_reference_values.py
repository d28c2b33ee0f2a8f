"""Values computed independently of this package, good to 1e-9."""

import json
from pathlib import Path

import pytest

from objbayes import correlation as cor

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "correlation.json").read_text())


def prior_named(name):
    kind, _, rate = name.partition(":")
    return cor.pc_prior(rate=float(rate)) if rate else getattr(cor, f"{kind}_prior")()


def summaries(d):
    low, high = d.interval(0.95)
    return {"mean": d.mean(), "q025": low, "median": d.median(), "q975": high}


@pytest.mark.parametrize("case", REFERENCE["posterior"], ids=lambda c: f"{c['prior']}-{c['n']}")
def test_posterior_summaries_and_estimates(case):
    stats = case["n"], case["t1"], case["t2"]
    d = cor.posterior_from_stats(*stats, prior_named(case["prior"]))
    found = summaries(d) | {"mle": cor.mle_from_stats(*stats)}
    found |= {loss: cor.bayes_estimate(d, loss) for loss in ("fisher_squared", "reverse_kl")}
    assert found == pytest.approx({key: case[key] for key in found}, abs=2e-9)


@pytest.mark.parametrize("case", REFERENCE["fiducial"], ids=lambda c: f"{c['n']}-{c['r']}")
def test_fiducial_summaries(case):
    found = summaries(cor.fiducial_from_stats(case["n"], case["r"], case["known_mean"]))
    assert found == pytest.approx({key: case[key] for key in found}, abs=2e-9)
