"""The book: the whole build from clean, each chapter, and the weight of a page"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import Row

ROOT = Path(__file__).parents[2]


def command_seconds(*arguments):
    start = time.perf_counter()
    program = Path(sys.executable).with_name(arguments[0])
    subprocess.run([program, *arguments[1:]], cwd=ROOT, check=True, capture_output=True)
    return time.perf_counter() - start


def measure():
    with tempfile.TemporaryDirectory() as out:
        total = command_seconds("jupyter-book", "build", "-W", ".", "--path-output", out)
        yield Row("Build the book", "from clean, on all cores", total)
        built = Path(out, "_build")
        weights = {}
        for page, seconds in json.loads((built / "seconds.json").read_text()).items():
            weights[page] = len(gzip.compress((built / "html" / f"{page}.html").read_bytes()))
            if seconds:
                note = f"{weights[page] / 1e3:.0f} kB gzipped"
                yield Row("Run a chapter", page.removeprefix("chapters/"), seconds, note=note)
        usual, most = median(weights.values()), max(weights.values())
        note = f"median {usual / 1e3:.0f} kB, most {most / 1e3:.0f} kB"
        yield Row("Page weight", "gzipped, without shared files", note=note)
    quick = command_seconds("pytest", "-n", "auto", "--dist", "loadgroup", "-m", "not book")
    yield Row("Run the tests", "all but the book's and the browser's", quick)
