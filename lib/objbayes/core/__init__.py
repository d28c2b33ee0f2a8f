"""One batched distribution, built from a log density by quadrature."""

from .checks import ImproperError
from .distribution import Distribution

__all__ = ["Distribution", "ImproperError"]
