"""Grade a folder of submissions."""

import hashlib
import json
import os
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from ..core import checks
from .execution import execute
from .hand_marks import HandMarks
from .published import digest
from .release import student_version
from .repair import has_work, repair
from .reports import GradedFolder, replace_file
from .results import Result, add_marks, execution_notes
from .sources import ProblemSet
from .submissions import Submission, SubmissionError, by_student, read_submission


def grade(
    problem_set: ProblemSet,
    submissions: Path,
    out: Path,
    *,
    timeout: int = 30,
    jobs: int | None = None,
    rerun: bool = False,
) -> list[Result]:
    """Grade every submission, and write the marks and the feedback into ``out``.

    A notebook is run only if it, the set or ``timeout`` has changed since the last time, or if
    ``rerun`` is set. So taking in marks by hand is quick, and moves no other mark.
    """
    checks.count(timeout, "--timeout", most=86_400)
    jobs = checks.count(min(os.cpu_count() or 1, 8) if jobs is None else jobs, "--jobs", most=256)
    entries = by_student(submissions)
    if out.resolve().is_relative_to(submissions.resolve()):
        raise ValueError(f"The results cannot go inside {submissions}. Choose another --out.")
    folder = GradedFolder(out, problem_set)
    points = {question.name: question.points for question in problem_set.questions}
    HandMarks(folder.hand_marks, points, entries)  # A slip in the sheet is reported at once.
    blank = student_version(problem_set)

    def run(student: str) -> Result:
        saved = folder.autograded(student)
        try:
            submission = read_submission(entries[student], blank)
            submitted, notes = repair(submission.notebook, blank)
            graded = _graded(submitted, submission, problem_set, saved, timeout, rerun)
        except SubmissionError as error:
            return Result(student, [str(error)])
        except Exception as error:  # Whatever one submission does, the rest are graded.
            # The message could quote a hidden test, so it stays out of the feedback.
            replace_file(saved.with_suffix(".log"), traceback.format_exc())
            cause = f"The notebook could not be run: {type(error).__name__}, logged in autograded/."
            return Result(student, [cause])
        if not has_work(submission.notebook, blank):
            notes.append("The notebook is blank: was it saved before it was handed in?")
        return Result(student, notes + execution_notes(graded), submitted, graded)

    pool = ThreadPoolExecutor(jobs)
    try:
        done = as_completed([pool.submit(run, student) for student in entries])
        bar = tqdm(done, desc="Grading", total=len(entries), unit=" notebooks")
        results = [future.result() for future in bar]
    finally:
        pool.shutdown(cancel_futures=True)

    # Read afresh: the lecturer may have gone on marking in the meantime.
    hand_marks = HandMarks(folder.hand_marks, points, entries)
    for student in hand_marks.students() - set(entries):
        note = "There are marks by hand, but no submission by this name."
        results.append(Result(student, [note], submitted_something=False))
    results.sort(key=lambda result: (result.student.casefold(), result.student))
    for result in results:
        add_marks(result, problem_set, hand_marks)
    folder.write(results, hand_marks)
    return results


def _graded(
    submitted: NotebookNode,
    submission: Submission,
    problem_set: ProblemSet,
    saved: Path,
    timeout: int,
    rerun: bool,
) -> NotebookNode:
    """The notebook after a run with the hidden tests: the ``saved`` one, if it still applies."""
    files = {Path(): submission.path} | submission.files
    contents = {str(name): hashlib.sha256(p.read_bytes()).hexdigest() for name, p in files.items()}
    key = digest(problem_set.digest, contents, timeout, version("objbayes"))
    if saved.exists() and not rerun:
        earlier = nbformat.v4.to_notebook(json.loads(saved.read_bytes()))
        if earlier.metadata.get("graded") == key:
            return earlier
    graded = execute(
        submitted,
        tests={question.cell.id: question.cell.source for question in problem_set.questions},
        imports=problem_set.imports,
        files=submission.files,
        timeout=timeout,
    )
    graded.metadata["graded"] = key
    replace_file(saved, nbformat.v4.writes(graded))
    return graded
