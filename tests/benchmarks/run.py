"""Run the benchmarks on one thread, and print a Markdown table for each.

``python tests/benchmarks/run.py correlation model`` runs only those named.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

HEADING = (
    "| Feature | Case | Time each | Baseline | Speed-up | Peak memory | Note |\n"
    "|---|---|--:|--:|--:|--:|---|"
)


def rounded(value):
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds):
    if seconds is None:
        return ""
    unit, size = ("µs", 1e-6) if seconds < 1e-3 else ("ms", 1e-3) if seconds < 1 else ("s", 1)
    return f"{rounded(seconds / size)} {unit}"


def line(row):
    gain = f"{rounded(row.baseline_seconds / row.seconds)}×" if row.baseline_seconds else ""
    memory = "" if row.peak_bytes is None else f"{row.peak_bytes / 1e6:,.1f} MB"
    times = duration(row.seconds), duration(row.baseline_seconds)
    return "| " + " | ".join([row.feature, row.case, *times, gain, memory, row.note]) + " |"


def main(names):
    # Set before NumPy loads, and inherited by every process that a benchmark starts.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    known = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
    )
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from {', '.join(known)}.")
    for name in names or known:
        module = import_module(f"bench_{name}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n\n{HEADING}")
        for row in module.measure():
            print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
