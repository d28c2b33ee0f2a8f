"""One student's result: nbgrader's scores, the marks given by hand, and what went wrong."""

import ast
import re
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader import utils

from .execution import DEAD_KERNEL, NOT_RUN, TIMEOUT, error_of, stoppage
from .hand_marks import HandMarks
from .published import digest
from .repair import work_on
from .sources import ProblemSet, Question, role

AWAITING = "awaiting marks"

_STOPPAGES = {
    TIMEOUT: "Ran out of time (an endless loop?)",
    DEAD_KERNEL: "The kernel died",
    NOT_RUN: "Not run, after too many stoppages,",
}
# The only error messages that are passed on. Any other could quote a hidden test.
_HARMLESS = re.compile(r"name '\w{1,40}' is not defined|No module named '[\w.]{1,40}'")


@dataclass(frozen=True)
class Mark:
    """The mark for one question. ``score`` is None while it awaits a person."""

    question: Question
    score: float | None
    by_hand: bool
    remark: str
    comment: str
    version: str
    outdated: bool


@dataclass
class Result:
    """``submitted`` has the student's own output and no hidden tests; ``graded`` has ours."""

    student: str
    notes: list[str]
    submitted: NotebookNode | None = None
    graded: NotebookNode | None = None
    submitted_something: bool = True
    marks: list[Mark] = field(default_factory=list)

    @property
    def status(self) -> str:
        return "not graded" if self.graded is None else "flagged" if self.notes else "ok"

    @property
    def awaiting(self) -> float:
        return sum(mark.question.points for mark in self.marks if mark.score is None)

    @property
    def earned(self) -> float:
        return sum(mark.score or 0 for mark in self.marks)


def _described(error: NotebookNode) -> str:
    name = error.ename if re.fullmatch(r"\w{1,40}", error.ename) else "an error"
    return f"{name} ({error.evalue})" if _HARMLESS.fullmatch(error.evalue) else name


def execution_notes(graded: NotebookNode) -> list[str]:
    """Where the student's code raised, hung or crashed. A failed check is an ordinary mark."""
    places: dict[str, dict[str, None]] = {}
    part = "the start"
    for cell in graded.cells:
        part = part if role(cell) == "added" else ProblemSet.part(cell)
        error = error_of(cell)
        if stopped := stoppage(cell):
            places.setdefault(_STOPPAGES[stopped], {})[part] = None
        elif error and error.ename not in ("CheckError", "AssertionError", "NotImplementedError"):
            unanswered = not any(map(_is_work, work_on(part, graded)))
            if not (role(cell) == "test" and unanswered):
                places.setdefault(f"Raised {_described(error)}", {})[part] = None
    return [f"{what} at {', '.join(parts)}." for what, parts in places.items()]


def _is_work(cell: NotebookNode) -> bool:
    return role(cell) == "added" or cell.metadata.get("answered", False)


def _hints(test: str) -> list[str]:
    keywords = [node for node in ast.walk(ast.parse(test)) if isinstance(node, ast.keyword)]
    values = [keyword.value for keyword in keywords if keyword.arg == "hint"]
    return [str(value.value) for value in values if isinstance(value, ast.Constant)]


def _remark(test: NotebookNode, attempted: bool) -> str:
    """Why a test failed, in words that the set or this module supplies, never the kernel."""
    error = error_of(test)
    if stopped := stoppage(test):
        return f"{_STOPPAGES[stopped].rstrip(',')}."
    if error is None:
        return ""
    if not attempted:
        return "No answer."
    if error.ename in ("CheckError", "AssertionError"):
        hints = [hint for hint in _hints(test.source) if error.evalue.endswith(hint)]
        return f"A check failed. {max(hints, key=len, default='')}".strip()
    return f"Checking this answer raised {_described(error)}."


def _automatic(question: Question, graded: NotebookNode | None) -> tuple[float | None, str, str]:
    """nbgrader's score, the reason for it, and a label that changes when the answer does."""
    if graded is None:
        return None, "", "not graded"
    work = work_on(question.name, graded)
    attempted = any(map(_is_work, work))
    # The letter keeps a spreadsheet from reading the label as a number.
    version = "v" + digest([[cell.source, cell.get("attachments") or {}] for cell in work])[:8]
    cell = next(cell for cell in graded.cells if cell.id == question.cell.id)
    score, _ = utils.determine_grade(cell)
    if not question.written:
        return score, _remark(cell, attempted), version
    # nbgrader sees the one cell, and would give 0 to an answer in a cell beside it.
    if attempted or cell.metadata.get("deleted"):
        return None, "", version
    return score, "No answer.", version


def add_marks(result: Result, problem_set: ProblemSet, hand_marks: HandMarks) -> None:
    """Fill in ``result.marks``. A mark given by hand replaces the automatic one."""
    for question in problem_set.questions:
        score, remark, version = _automatic(question, result.graded)
        entry = hand_marks.entry(result.student, question.name, version)
        by_hand = entry.mark is not None
        outdated = entry.version != version and result.graded is not None
        if outdated:
            result.notes.append(f"The answer to {question.name} changed after it was marked.")
        if by_hand:
            score, remark = entry.mark, ""
        result.marks.append(
            Mark(question, score, by_hand, remark, entry.comment, version, outdated)
        )
