"""The folder of results: the sheet of marks, the feedback, and the page to mark from."""

import hashlib
import json
from pathlib import Path
from typing import Any

from .hand_marks import HandMarks
from .pages import feedback_page, marking_page
from .results import AWAITING, Result
from .sheets import csv_text
from .sources import ProblemSet


def replace_file(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    partial.write_text(text, encoding=encoding, errors="replace", newline="")
    partial.replace(path)


class GradedFolder:
    """The results of one set. It refuses any folder in which writing would lose something."""

    def __init__(self, path: Path, problem_set: ProblemSet) -> None:
        self.path, self.problem_set = path, problem_set
        self.marks, self.hand_marks = path / "marks.csv", path / "hand-marks.csv"
        self._record = path / ".grading.json"
        if not self._record.exists():
            if path.exists() and {p.name for p in path.glob("[!.]*")} - {self.hand_marks.name}:
                raise ValueError(f"{path} already holds other files. Choose another --out.")
            self._remember()
            # Students' work and the hidden tests must not slip into a commit.
            if not (path / ".gitignore").exists():
                replace_file(path / ".gitignore", "*\n")
        self._require_safe()

    def _marks_digest(self) -> str | None:
        return hashlib.sha256(self.marks.read_bytes()).hexdigest() if self.marks.exists() else None

    def _remember(self) -> None:
        record = {"set": self.problem_set.name, "marks": self._marks_digest()}
        replace_file(self._record, json.dumps(record))

    def _require_safe(self) -> None:
        record = json.loads(self._record.read_bytes())
        if record["set"] != self.problem_set.name:
            raise ValueError(
                f"{self.path} holds the marks for {record['set']}. Choose another --out."
            )
        if self._marks_digest() not in (None, record["marks"]):
            raise ValueError(
                f"{self.marks} has been edited, and grading would replace it. Enter marks in "
                f"{self.hand_marks.name}, which is always kept; then rename {self.marks.name}, "
                "and grade again."
            )

    def autograded(self, student: str) -> Path:
        """Where the student's notebook is kept, as it ran with the hidden tests."""
        return self.path / "autograded" / f"{student}.ipynb"

    def write(self, results: list[Result], hand_marks: HandMarks) -> None:
        """Write the reports, and ask for the marks that are still wanted."""
        self._require_safe()
        hand_marks.request(
            (mark.question.name, result.student, mark.version)
            for marks in zip(*(result.marks for result in results), strict=True)
            for result, mark in zip(results, marks, strict=True)
            if result.graded is not None and (mark.score is None or mark.outdated)
        )
        replace_file(self.marks, csv_text(self._table(results)), "utf-8-sig")
        self._remember()
        replace_file(self.path / "marking.html", marking_page(results, self.problem_set))
        for page in (self.path / "feedback").glob("*.html"):
            page.unlink()  # A page for a renamed or withdrawn submission must not be returned.
        for result in results:
            if result.submitted_something:
                page = self.path / "feedback" / f"{result.student}.html"
                replace_file(page, feedback_page(result, self.problem_set))

    def _table(self, results: list[Result]) -> list[list[Any]]:
        questions = self.problem_set.questions
        out_of = sum(question.points for question in questions)
        header = ["student", "status", "total", "out of", "points so far", "points awaiting"]
        table: list[list[Any]] = [[*header, *(question.name for question in questions), "notes"]]
        for result in results:
            pending = AWAITING if result.graded is not None else "not graded"
            any_marked = any(mark.score is not None for mark in result.marks)
            table.append(
                [
                    result.student,
                    result.status,
                    pending if result.awaiting else result.earned,
                    out_of,
                    result.earned if any_marked else None,
                    result.awaiting,
                    *(pending if mark.score is None else mark.score for mark in result.marks),
                    " ".join(result.notes),
                ]
            )
        return table
