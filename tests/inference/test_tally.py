import pytest

from objbayes.inference.tally import Simulated


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [(-0.064821, 0.00153, "-0.0648 ± 0.0015"), (1234.56, 31.2, "1235 ± 31"), (1.0, 0.0, "1 ± 0")],
)
def test_an_estimate_shows_only_the_digits_that_its_error_supports(value, error, shown):
    assert repr(Simulated(value, error)) == shown
