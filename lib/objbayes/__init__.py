"""Objective priors, Bayes estimators and fiducial inference."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the numerics never wait for SymPy or Matplotlib.
_HOMES = {
    "Distribution": "core",
    "ImproperError": "core",
    "Loss": "inference",
    "Model": "model",
    "Prior": "inference",
    "bayes_estimate": "inference",
    "expected_loss": "inference",
}
_MODULES = (
    "behrens_fisher",
    "correlation",
    "datasets",
    "explorers",
    "exponentials",
    "plots",
    "symbolic",
)

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
