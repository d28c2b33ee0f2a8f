"""``objbayes course``. nbgrader is slow to import, so each command loads it only when it runs."""

import argparse
from pathlib import Path
from typing import Any

from .published import PUBLISHED, SOURCES, source_paths

_BUILD = Path("_build/coursework")


def _release(arguments: argparse.Namespace) -> int:
    from .release import student_version, write_notebooks
    from .sources import read_set

    sets = map(read_set, source_paths(arguments.sources))
    notebooks = {problem_set.name: student_version(problem_set) for problem_set in sets}
    # Only the book's own sets go onto its website, and never a private folder of others.
    root = arguments.sources.resolve().parent
    in_book = arguments.sources.resolve() == root / SOURCES and (root / PUBLISHED).parent.is_dir()
    write_notebooks(notebooks, [arguments.out, *[root / PUBLISHED] * in_book])
    print(*(arguments.out / f"{name}.ipynb" for name in notebooks), sep="\n")
    if in_book:
        print(f"The website's copies, in {PUBLISHED}, are up to date.")
    return 0


def _solutions(arguments: argparse.Namespace) -> int:
    from .release import solution_version, write_notebooks
    from .sources import find_set

    problem_set = find_set(arguments.set, arguments.sources)
    # Its own name keeps it from ever taking the place of a student notebook.
    notebooks = {f"{problem_set.name}-solutions": solution_version(problem_set)}
    print(*write_notebooks(notebooks, [arguments.out]))
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    from .grading import grade
    from .sources import find_set

    submissions = arguments.submissions
    out = arguments.out or Path(f"{submissions.resolve()}-graded")
    results = grade(
        find_set(arguments.set, arguments.sources),
        submissions,
        out,
        timeout=arguments.timeout,
        jobs=arguments.jobs,
        rerun=arguments.rerun,
    )
    for result in results:
        if result.notes:
            print(f"{result.student}: {result.status}. {' '.join(result.notes)}")
    graded = [result for result in results if result.graded is not None]
    awaiting = sum(mark.score is None for result in graded for mark in result.marks)
    print(f"Graded {len(graded)} of {len(results)}. Written answers awaiting marks: {awaiting}.")
    print(f"Marks:    {out / 'marks.csv'}\nFeedback: {out / 'feedback'}")
    if awaiting:
        print(f"Next, read {out / 'marking.html'}, fill in hand-marks.csv, and grade again.")
    return 0


def register(commands: Any) -> None:
    """Add ``course`` and its commands to the subparsers of the ``objbayes`` command."""
    course = commands.add_parser("course", help="release and grade the problem sets")
    actions = course.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: Any, summary: str, out: Path | None) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        for option, default, text in [
            ("--sources", SOURCES, f"the sources of the sets (default: {SOURCES})"),
            ("--out", out, f"where to write (default: {out or 'SUBMISSIONS-graded'})"),
        ]:
            command.add_argument(option, type=Path, default=default, metavar="DIR", help=text)
        return command

    add("release", _release, "write the student notebooks", _BUILD / "release")
    solutions = add(
        "solutions", _solutions, "write a set with its solutions and tests", _BUILD / "solutions"
    )
    grade = add("grade", _grade, "grade a folder of submissions; this runs their code", None)
    for command in (solutions, grade):
        command.add_argument("set", metavar="SET", help="such as ps1, or project")
    grade.add_argument(
        "submissions", type=Path, metavar="SUBMISSIONS", help="holds NAME.ipynb or NAME/ for each"
    )
    grade.add_argument(
        "--timeout", type=int, default=30, metavar="S", help="seconds for one cell (default: 30)"
    )
    grade.add_argument(
        "--jobs", type=int, metavar="N", help="notebooks at a time (default: one a core, up to 8)"
    )
    grade.add_argument("--rerun", action="store_true", help="run unchanged notebooks again")
