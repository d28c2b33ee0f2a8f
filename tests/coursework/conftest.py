import copy
from pathlib import Path

import nbformat
import pytest

from objbayes.course.release import student_version
from objbayes.course.sources import read_set

RIGHT = {
    "1a-answer": "def share(h, n):\n    return h / n",
    "1b-answer": "tails = tosses - heads",
    "1c-written": "We cannot tell from so few.",
}


@pytest.fixture(scope="session")
def sample_path():
    return Path(__file__).parent / "sample" / "ps0-coins.md"


@pytest.fixture(scope="session")
def sample(sample_path):
    return read_set(sample_path)


@pytest.fixture(scope="session")
def blank(sample):
    return student_version(sample)


@pytest.fixture(scope="session")
def worked(blank):
    """Make the sample set as a student would hand it in: right, but for the cells named."""

    def notebook(changes=None):
        answers, result = RIGHT | (changes or {}), copy.deepcopy(blank)
        for cell in result.cells:
            cell.source = answers.get(cell.id.removeprefix("ps0-").removesuffix("-1"), cell.source)
        return result

    return notebook


@pytest.fixture(scope="session")
def save():
    def write(notebook, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(nbformat.v4.writes(notebook), encoding="utf-8")
        return path

    return write
