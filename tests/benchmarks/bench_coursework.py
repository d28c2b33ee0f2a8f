"""Coursework, through the command line"""

import csv
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from harness import Row

from objbayes.course.release import solution_version
from objbayes.course.sources import find_set

SOURCES = Path(__file__).parents[2] / "coursework"
SET, CLASS = "ps5", 30


def course(*arguments):
    """The wall time of one command, start-up included. Its progress bar stays visible."""
    command = [Path(sys.executable).with_name("objbayes"), "course", *arguments]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def hand_in(folder, students):
    """Complete answers, which take the longest to run."""
    text = nbformat.writes(solution_version(find_set(SET, SOURCES)))
    folder.mkdir(exist_ok=True)
    for number in range(students):
        (folder / f"student {number}.ipynb").write_text(text, encoding="utf-8")


def grade(folder, students):
    hand_in(folder, students)
    elapsed = course("grade", SET, folder, "--sources", SOURCES, "--jobs", "2")
    with open(f"{folder}-graded/marks.csv", encoding="utf-8-sig") as sheet:
        assert [row["status"] for row in csv.DictReader(sheet)] == ["ok"] * students
    return elapsed


def measure():
    if not SOURCES.exists():
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # A copy, so that the website's notebooks are left alone.
        sources = shutil.copytree(SOURCES, scratch / "sources")
        elapsed = course("release", "--sources", sources, "--out", scratch / "release")
        yield Row("Release", "all seven notebooks", elapsed)

        yield Row("Grade set 5", "one student", grade(scratch / "one", 1))
        folder = scratch / "class"
        yield Row("Grade set 5", f"a class of {CLASS}", grade(folder, CLASS), note="two at a time")
        yield Row("Grade again", f"a class of {CLASS}", grade(folder, CLASS), note="nothing is run")

        # The submissions are identical, so one saved run stands for each of a larger class.
        runs = scratch / "class-graded" / "autograded"
        for number in range(CLASS, 10 * CLASS):
            shutil.copy(runs / "student 0.ipynb", runs / f"student {number}.ipynb")
        elapsed = grade(folder, 10 * CLASS)
        yield Row("Grade again", f"a class of {10 * CLASS}", elapsed, note="nothing is run")
