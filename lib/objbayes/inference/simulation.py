"""The one simulation loop."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..core.arrays import Seed, chunks

Result = TypeVar("Result")

#: How many random numbers one block may hold, which bounds the memory of any simulation.
BLOCK_VALUES = 2**18


def replicate(
    experiment: Callable[[slice, np.random.Generator], Result],
    replicates: int,
    *,
    values_each: int = 1,
    rng: Seed = None,
    progress: bool = True,
) -> Iterator[Result]:
    """Run ``experiment(block, generator)`` on consecutive blocks of ``range(replicates)``.

    ``values_each`` is how many numbers one replicate draws. A progress bar appears once the work
    has taken a second, unless ``progress`` is false or ``TQDM_DISABLE`` is set.
    """
    from tqdm import tqdm

    generator = np.random.default_rng(rng)
    quiet = {} if progress else {"disable": True}
    with tqdm(total=replicates, unit=" replicates", unit_scale=True, delay=1, **quiet) as bar:
        for block in chunks(replicates, max(1, BLOCK_VALUES // max(1, values_each))):
            yield experiment(block, generator)
            bar.update(block.stop - block.start)
