"""Run a test cell, inside the student's kernel, so that neither can disturb the other."""

import warnings
from typing import Any


def run_test(source: str, imports: str, namespace: dict[str, Any]) -> None:
    """Run ``source`` in a copy of ``namespace``, in which the set's ``imports`` are made afresh.

    A test's variables then never replace the student's, and a student who reuses the name
    ``stats`` or ``check`` breaks no test.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(f"{imports}\n{source}", dict(namespace))
