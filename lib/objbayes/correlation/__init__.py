"""The correlation of a bivariate normal whose means and standard deviations are known.

Observations run along the last axis of ``x`` and ``y``; any other axes are a batch of data sets.

>>> from objbayes import correlation as cor
>>> d = cor.posterior([0.4, -1.1, 1.3], [0.9, -0.6, 0.8], cor.jeffreys_prior())
>>> print(f"{d.mean():.3f}")
0.745
"""

from .bayes import posterior, posterior_from_stats, simulate_reference_prior
from .estimators import bootstrap_interval, empirical, mle, mle_from_stats
from .fiducials import fiducial, fiducial_from_stats, sample_fiducial
from .geometry import arc_length, fisher_distance, fisher_information, kl
from .losses import LOSSES, bayes_estimate, expected_loss
from .model import log_likelihood, log_likelihood_from_stats, sample, sample_statistics
from .priors import arcsine_prior, custom_prior, flat_prior, jeffreys_prior, pc_prior
from .sufficient import Statistics, statistics

__all__ = [
    "LOSSES",
    "Statistics",
    "arc_length",
    "arcsine_prior",
    "bayes_estimate",
    "bootstrap_interval",
    "custom_prior",
    "empirical",
    "expected_loss",
    "fiducial",
    "fiducial_from_stats",
    "fisher_distance",
    "fisher_information",
    "flat_prior",
    "jeffreys_prior",
    "kl",
    "log_likelihood",
    "log_likelihood_from_stats",
    "mle",
    "mle_from_stats",
    "pc_prior",
    "posterior",
    "posterior_from_stats",
    "sample",
    "sample_fiducial",
    "sample_statistics",
    "simulate_reference_prior",
    "statistics",
]
