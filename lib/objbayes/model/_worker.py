"""Run one SymPy task, read from standard input, and write its result to standard output.

This is a script, and imports nothing from the package, so that it starts quickly.
"""

import os
import pickle
import sys
import threading
from typing import Any

import sympy as sp


def average(density: Any, value: Any, x: Any, ends: Any, discrete: bool) -> Any:
    """The expectation of ``value``, one term at a time."""
    total = 0
    for term in sp.Add.make_args(sp.expand(value)):
        weight, rest = term.as_independent(x, as_Add=False)
        if rest == 1:
            total += weight
        elif not discrete:
            total += weight * sp.integrate(rest * density, (x, *ends), conds="none")
        else:
            total += weight * sp.summation(rest * density, (x, *ends))
    # A sum comes with its condition for convergence; the caller checks the result by numbers.
    return sp.simplify(sp.S(total).replace(sp.Piecewise, lambda *pieces: pieces[0][0]))


def antiderivative(value: Any, theta: Any) -> Any:
    """A function whose derivative is ``value``."""
    return sp.simplify(sp.integrate(sp.simplify(value), theta, conds="none"))


def limit(value: Any, theta: Any, end: Any, side: str) -> Any:
    """The one-sided limit."""
    return sp.limit(value, theta, end, side)


if __name__ == "__main__":
    name, arguments, seconds = pickle.load(sys.stdin.buffer)
    # Stop even if the parent dies first, as it does when a notebook's kernel is restarted.
    watchdog = threading.Timer(seconds + 1, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    tasks: dict[str, Any] = {"average": average, "antiderivative": antiderivative, "limit": limit}
    sys.stdout.buffer.write(pickle.dumps(tasks[name](*arguments)))
