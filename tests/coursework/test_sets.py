"""The real sets: solutions get all automatic marks, blanks none, and mistakes what they should."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

from objbayes.course.grading import grade
from objbayes.course.release import solution_version, student_version
from objbayes.course.scope import run_test
from objbayes.course.sources import find_set, role

ROOT = Path(__file__).parents[2]
SOURCES = ROOT / "coursework"
if not SOURCES.exists():
    pytest.skip("this copy has no coursework folder", allow_module_level=True)

NAMES = [path.stem for path in sorted(SOURCES.glob("*.md")) if path.stem != "README"]
MISTAKES = tomllib.loads((SOURCES / "mistakes.toml").read_text("utf-8"))

# Students' code is not held to the project's rule that a warning is an error.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module", params=NAMES)
def problem_set(request):
    return find_set(request.param, SOURCES)


def problems(problem_set):
    """The code cells of each problem, which is the number that starts the name of a part."""
    grouped = {}
    for cell in problem_set.notebook.cells:
        if cell.cell_type == "code":
            grouped.setdefault(re.match(r"\d*", problem_set.part(cell))[0], []).append(cell)
    return list(grouped.values())


def failures(problem_set, cells, namespace, source_of):
    """Run cells as a kernel would, without the seconds that one takes to start."""
    failed = []
    for cell in cells:
        try:
            if role(cell) == "test":
                run_test(cell.source, problem_set.imports, namespace)
            else:
                exec(source_of(cell), namespace)
        except Exception:
            failed.append(cell)
    return failed


def without_asserts(source):
    """A model solution asserts the figures in its written answers; a student's does not."""
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if not isinstance(node, ast.Assert)]
    return ast.unparse(tree)


def test_the_model_solution_gets_every_automatic_mark(problem_set, tmp_path, save):
    save(solution_version(problem_set), tmp_path / "class" / "model.ipynb")
    [result] = grade(problem_set, tmp_path / "class", tmp_path / "out", timeout=120)
    assert result.notes == []
    assert {mark.question.name: mark.score for mark in result.marks} == {
        question.name: None if question.written else question.points
        for question in problem_set.questions
    }


def test_a_blank_fails_every_test(problem_set):
    blank = {cell.id: cell.source for cell in student_version(problem_set).cells}
    cells = [cell for problem in problems(problem_set) for cell in problem]
    failed = failures(problem_set, cells, {}, lambda cell: blank[cell.id])
    failed_checks = [cell.id for cell in failed if role(cell) != "answer"]
    assert failed_checks == [cell.id for cell in cells if role(cell) == "test"]


def test_typical_answers_lose_the_marks_that_they_should(problem_set):
    mistakes = MISTAKES[problem_set.name.split("-")[0]]
    automatic = {question.name for question in problem_set.questions if not question.written}
    namespace, outcomes = {}, {}
    all_problems = problems(problem_set)
    for problem in all_problems:
        cells = [c for c in problem if role(c) != "answer" or problem_set.part(c) in automatic]
        answers = "\n".join(cell.source for cell in cells if role(cell) == "answer")
        for mistake in (mistake for mistake in mistakes if mistake["old"] in answers):

            def mistaken(cell, old=mistake["old"], new=mistake["new"]):
                changed = cell.source.replace(old, new) if role(cell) == "answer" else cell.source
                return without_asserts(changed)

            failed = failures(problem_set, cells, namespace, mistaken)
            outcomes[mistake["why"]] = [problem_set.part(cell) for cell in failed]
        if problem is not all_problems[-1]:  # The next problem builds on the right answers.
            untested = [cell for cell in problem if role(cell) != "test"]
            assert not failures(problem_set, untested, namespace, lambda cell: cell.source)
    assert outcomes == {mistake["why"]: mistake["loses"] for mistake in mistakes}


def test_the_points_are_those_that_the_text_and_the_rubrics_state(problem_set):
    text = "\n".join(cell.source for cell in problem_set.notebook.cells)
    stated = {name: int(points) for name, points in re.findall(r"\*\*(\w+) \((\d+) points\)", text)}
    assert stated == {question.name: question.points for question in problem_set.questions}
    assert re.search(rf"has\s+{sum(stated.values())}\s+points", text)
    for question in problem_set.questions:
        if question.written:
            rubric = question.cell.source.partition("BEGIN MARK SCHEME")[2]
            assert sum(map(int, re.findall(r"^- (\d+):", rubric, re.M))) == question.points


def test_the_website_offers_the_set(problem_set):
    page = (ROOT / "chapters/practice/problem-sets.md").read_text("utf-8")
    assert f"<problem-sets/{problem_set.name}.ipynb>" in page


def test_the_guide_states_the_points(problem_set):
    guide = (ROOT / "docs/teaching.md").read_text("utf-8")
    automatic, written = (
        sum(question.points for question in problem_set.questions if question.written == kind)
        for kind in (False, True)
    )
    name = problem_set.name.split("-")[0]
    assert re.search(rf"^\| `{name}` \|.*\| {automatic} \| {written} \|$", guide, re.M)
