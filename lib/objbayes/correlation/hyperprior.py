"""The PC prior of the correlation, with a prior on its rate."""

from ..inference.hierarchical import HierarchicalPCPrior
from .parameter import Z
from .priors import FROM_INDEPENDENCE


def hierarchical_pc_prior(*, shape: float = 1.0, rate: float = 1.0) -> HierarchicalPCPrior:
    r"""The PC prior whose :math:`\lambda` is gamma with this ``shape`` a and ``rate`` b.

    It is proper, and the distance :math:`d = \sqrt{-\log(1 - \rho^2)}` has the density
    :math:`a b^a / (b + d)^{a + 1}`. The limit :math:`a = b = 0` is the hyperprior
    :math:`1/\lambda`, whose posterior is improper for all data; it is refused.

    Examples
    --------
    >>> prior = hierarchical_pc_prior(shape=1, rate=1)
    >>> print(f"{prior.pdf(0):.3f} {2 * prior.sf(0.9):.3f}")
    0.500 0.437
    """
    return HierarchicalPCPrior(FROM_INDEPENDENCE, Z, shape, rate, gentle=True)
