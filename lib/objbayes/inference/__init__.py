"""Priors, losses, Bayes rules and simulation, for any one-parameter model."""

from .losses import Loss, bayes_estimate, expected_loss
from .pc import PCPrior
from .priors import Prior
from .study import simulate_coverage, simulate_performance

__all__ = [
    "Loss",
    "PCPrior",
    "Prior",
    "bayes_estimate",
    "expected_loss",
    "simulate_coverage",
    "simulate_performance",
]
