"""The lecturer's sheet of marks and comments. Rows are added to its end, and never changed."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from .sheets import as_text, csv_text
from .submissions import student_name

COLUMNS = ("question", "student", "mark", "out of", "comment", "answer version")


@dataclass(frozen=True)
class Entry:
    """A row of the sheet. ``version`` tells which answer was marked; a typed row has none."""

    mark: float | None
    comment: str
    version: str


class HandMarks:
    """The sheet at ``path``, checked against the ``points`` of each question."""

    def __init__(self, path: Path, points: dict[str, float], students: Collection[str]) -> None:
        self.path, self.points = path, points
        self.entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        try:
            self._text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        except UnicodeDecodeError:
            raise ValueError(f'{path} is not UTF-8. Save it again as "CSV UTF-8".') from None
        first_line = "".join(self._text.splitlines()[:1])
        self._delimiter = max(",;\t", key=first_line.count)
        # If it were not strict, one unclosed quote would swallow all the marks below it.
        lines = io.StringIO(self._text, newline="")
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True)
        try:
            rows = [(reader.line_num, row) for row in reader]
        except csv.Error:
            raise ValueError(
                f"{path} has a quotation mark out of place, on or above line {reader.line_num}."
            ) from None
        self._columns = [name.strip().lower() for name in (rows[0][1] if rows else COLUMNS)]
        if missing := [name for name in COLUMNS if self._columns.count(name) != 1]:
            raise ValueError(f"The first line of {path} needs one column named {missing[0]!r}.")
        names = {as_text(name): name for name in students}
        for line, row in rows[1:]:
            try:
                self._read_row(row, names)
            except ValueError as error:
                raise ValueError(f"{path}, line {line}: {error}") from None

    def _read_row(self, row: list[str], names: dict[str, str]) -> None:
        if "".join(row[len(self._columns) :]).strip():
            raise ValueError("there are too many fields. Put quotes round any that holds a comma.")
        fields = defaultdict(str, zip(self._columns, map(str.strip, row), strict=False))
        student = student_name(fields["student"])
        question = next((q for q in self.points if q.lower() == fields["question"].lower()), None)
        if question is None or not student:
            if not (fields["mark"] or fields["comment"]):
                return
            raise ValueError(f"name a student, and a question from {', '.join(self.points)}.")
        entry = Entry(
            _mark(fields["mark"], self.points[question]),
            fields["comment"],
            fields["answer version"],
        )
        entries = self.entries[names.get(student, student), question]
        rivals = {other.mark for other in entries if other.version == entry.version} - {None}
        if entry.mark is not None and rivals - {entry.mark}:
            raise ValueError(f"{student} already has another mark for {question}. Keep one.")
        entries.append(entry)

    def students(self) -> set[str]:
        """Everyone who has a mark or a comment."""
        return {
            student
            for (student, _), entries in self.entries.items()
            if any(entry.mark is not None or entry.comment for entry in entries)
        }

    def entry(self, student: str, question: str, version: str) -> Entry:
        """The mark and comment for this version of an answer, or else for an earlier one."""
        entries = self.entries.get((student, question), [])
        # This version's row comes first, then a row that was typed in, then the latest.
        ranked = sorted(entries, key=lambda e: (e.version == version, e.version == ""))[::-1]
        marked = next((e for e in ranked if e.mark is not None), Entry(None, "", version))
        comment = next((e.comment for e in ranked if e.comment), "")
        return Entry(marked.mark, comment, marked.version or version)

    def request(self, answers: Iterable[tuple[str, str, str]]) -> None:
        """Add an empty row for each ``(question, student, version)`` that has none."""
        rows = [
            dict(
                zip(
                    COLUMNS,
                    (question, student, "", self.points[question], "", version),
                    strict=True,
                )
            )
            for question, student, version in answers
            if all(entry.version != version for entry in self.entries.get((student, question), []))
        ]
        table = [[row.get(name) for name in self._columns] for row in rows]
        if not self._text:
            table.insert(0, list(COLUMNS))
        if table:
            unfinished = self._text and not self._text.endswith(("\n", "\r"))
            with self.path.open("a", encoding="utf-8-sig", newline="") as sheet:
                sheet.write("\r\n" * bool(unfinished) + csv_text(table, self._delimiter))


def _mark(text: str, points: float) -> float | None:
    if not text:
        return None
    try:
        mark = float(text.replace(",", "."))
    except ValueError:
        mark = math.nan
    if not 0 <= mark <= points:
        raise ValueError(f"the mark must be a number from 0 to {points:g}, not {text!r}.")
    return mark
