"""Finding and repairing submissions, and the sheet of hand marks. No kernel is started here."""

import copy
import json

import nbformat
import numpy as np
import pytest

from objbayes.course import submissions
from objbayes.course.hand_marks import HandMarks
from objbayes.course.repair import repair
from objbayes.course.results import Result, add_marks
from objbayes.course.sheets import csv_text
from objbayes.course.sources import role
from objbayes.course.submissions import SubmissionError, by_student, read_submission

POINTS = {"1a": 2, "1b": 3, "1c": 4}


@pytest.fixture
def read(tmp_path, blank):
    return lambda: read_submission(by_student(tmp_path)["Ada"], blank)


@pytest.fixture
def repaired(tmp_path, blank, save, read):
    def round_trip(notebook):
        save(notebook, tmp_path / "Ada.ipynb")
        return repair(read().notebook, blank)

    return round_trip


def test_the_worked_copy_is_found_among_clutter(tmp_path, blank, worked, save, read):
    save(blank, tmp_path / "Ada" / "ps0-coins.ipynb")
    save(worked(), tmp_path / "Ada" / "ps0-coins (1).ipynb.txt")
    save(worked({"1c-written": "Draft"}), tmp_path / "Ada" / ".ipynb_checkpoints" / "a.ipynb")
    save(blank, tmp_path / "__MACOSX" / "Ada" / "._a.ipynb")
    assert list(by_student(tmp_path)) == ["Ada"]
    assert read().path.name == "ps0-coins (1).ipynb.txt"


def test_two_worked_copies_are_not_guessed_between(tmp_path, worked, save, read):
    save(worked(), tmp_path / "Ada.ipynb")
    save(worked({"1c-written": "Later"}), tmp_path / "Ada" / "new.ipynb")
    with pytest.raises(SubmissionError, match="Several notebooks"):
        read()


def test_a_blank_copy_does_not_hide_a_damaged_one(tmp_path, blank, save, read):
    save(blank, tmp_path / "Ada" / "ps0-coins.ipynb")
    (tmp_path / "Ada" / "mine.ipynb").write_text("{")
    with pytest.raises(SubmissionError, match="corrupt"):
        read()


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"cells": 3}', '{"cells": [{}]}', "[" * 10**5])
def test_damaged_files_are_named(tmp_path, read, text):
    (tmp_path / "Ada.ipynb").write_text(text)
    with pytest.raises(SubmissionError, match=r"Ada\.ipynb is corrupt"):
        read()


def test_another_set_an_empty_folder_and_a_huge_file(tmp_path, worked, save, read, monkeypatch):
    (tmp_path / "Ada").mkdir()
    with pytest.raises(SubmissionError, match="No file"):
        read()
    path = save(worked(), tmp_path / "Ada" / "work.ipynb")
    path.write_text(path.read_text().replace("ps0-", "ps7-"))
    with pytest.raises(SubmissionError, match="another set"):
        read()
    monkeypatch.setattr(submissions, "MAX_BYTES", 100)
    with pytest.raises(SubmissionError, match="more than"):
        read()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("lost", ["id", "metadata"])
def test_files_as_other_editors_save_them(tmp_path, blank, worked, read, encoding, lost):
    notebook = worked({"1c-written": "Sæternes\r\nRønneberg"})
    notebook.metadata = {}
    for cell in notebook.cells:
        cell[lost] = {} if lost == "metadata" else "abc"
    (tmp_path / "Ada.ipynb").write_text(json.dumps(notebook, ensure_ascii=False), encoding)
    result, notes = repair(read().notebook, blank)
    assert notes == []
    expected = worked({"1c-written": "Sæternes\nRønneberg"})
    assert [cell.source for cell in result.cells] == [cell.source for cell in expected.cells]


def test_any_rearrangement_keeps_the_students_text_and_the_sets_tests(blank, worked, repaired):
    rng = np.random.default_rng(3)
    for _ in range(25):
        notebook = worked()
        cells = [copy.deepcopy(cell) for cell in rng.choice(np.array(notebook.cells), 14)]
        cells.insert(rng.integers(14), nbformat.v4.new_code_cell("added"))
        for number, cell in enumerate(cells):
            cell.source += f"\n# {number}"
        notebook.cells = cells
        result, _ = repaired(notebook)
        own = [role(cell) not in ("given", "test") for cell in cells]
        kept = {cell.source for cell in result.cells}
        assert [cell.source in kept for cell in cells] == own
        fixed = [cell.source for cell in result.cells if role(cell) in ("given", "test")]
        assert fixed == [cell.source for cell in blank.cells if role(cell) in ("given", "test")]


@pytest.mark.parametrize("change", ["beside", "deleted", "as code"])
def test_a_displaced_written_answer_awaits_marks(sample, blank, repaired, tmp_path, change):
    notebook = copy.deepcopy(blank)
    written = notebook.cells[-2]
    if change == "beside":
        notebook.cells.insert(-1, nbformat.v4.new_markdown_cell("It may be."))
    elif change == "deleted":
        notebook.cells.remove(written)
    else:
        written.update(cell_type="code", source="It may be.", outputs=[])
    result = Result("Ada", [], graded=repaired(notebook)[0])
    add_marks(result, sample, HandMarks(tmp_path / "none.csv", POINTS, []))
    assert result.marks[-1].score is None


HEADER = "question,student,mark,out of,comment,answer version"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n1c,Zoë,2.5,4,Good,v1\n",
        f"\ufeff{HEADER}\r\n\r\n 1C , Zoe\u0308 , 2.5 ,4,Good,v1\r\n,,,,,",
        f"{HEADER.replace(',', ';')}\n1c;Zoë;2,5;4;Good;v1\n",
        f"{HEADER}\r1c,Zoë,2.5,4,Good,v1\r".replace(",", "\t"),
        "Student,Marker,Question,Comment,Mark,Out of,Answer version\nZoë,me,1c,Good,2.5\n",
    ],
)
def test_the_sheet_as_spreadsheets_save_it(tmp_path, text):
    path = tmp_path / "hand-marks.csv"
    path.write_bytes(text.encode())
    HandMarks(path, POINTS, ["Zoë"]).request([("1c", "=Bo", "v2")])
    assert path.read_bytes().startswith(text.encode())
    sheet = HandMarks(path, POINTS, ["Zoë", "=Bo"])
    entry = sheet.entry("Zoë", "1c", "v1")
    assert (entry.mark, entry.comment) == (2.5, "Good")
    assert [entry.version for entry in sheet.entries["=Bo", "1c"]] == ["v2"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1c,Ada,5,4,,v1", "line 2: the mark must be a number from 0 to 4"),
        ("1c,Ada,3/4,4,,v1", "line 2: the mark must be"),
        ("1c,Ada,nan,4,,v1", "line 2: the mark must be"),
        ("1z,Ada,1,4,,v1", "line 2: name a student, and a question"),
        ("1c,Ada,2,5,4,,v1", "line 2: there are too many fields"),
        ('1c,Ada,2,4,"Good,v1\n1c,Bo,3,4,,v1', "a quotation mark"),
        ("1c,Ada,1,4,,v1\n1c,Ada,2,4,,v1", "line 3: Ada already has another mark"),
        ("1c,Zo\udceb,1,4,,v1", "CSV UTF-8"),
    ],
)
def test_a_slip_in_the_sheet_is_named(tmp_path, row, message):
    path = tmp_path / "hand-marks.csv"
    path.write_text(f"{HEADER}\n{row}\n", errors="surrogateescape")
    with pytest.raises(ValueError, match=message):
        HandMarks(path, POINTS, ["Ada"])


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_no_field_is_a_formula(name):
    assert csv_text([[name, 2.5]]) == f'"\'{name}","2.5"\r\n'
