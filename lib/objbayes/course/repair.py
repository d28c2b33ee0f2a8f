"""Put a student's work into a fresh copy of the set.

nbgrader's own repair trusts the submitted metadata: a test that is tagged to be skipped earns
full marks there, and a copied answer cell silently displaces the first. Here every given cell,
test and point comes from the set, and only text and pictures come from the student.
"""

import copy
from collections import defaultdict

import nbformat
from nbformat import NotebookNode
from nbgrader import utils

from .sources import ProblemSet, role


def _text(cell: NotebookNode) -> list[str]:
    return cell.source.split()


def has_work(notebook: NotebookNode, blank: NotebookNode) -> bool:
    """Whether any cell says something that the blank set does not."""
    given = [[], *map(_text, blank.cells)]
    return any(_text(cell) not in given for cell in notebook.cells)


def repair(submitted: NotebookNode, blank: NotebookNode) -> tuple[NotebookNode, list[str]]:
    """The blank set with the student's answers and added cells, and a note of each repair.

    Added cells stay after the cell that they followed. Copies of an answer cell are all kept,
    in their order, so the last definition wins, as it did for the student.
    """
    originals = {cell.id: cell for cell in blank.cells}
    copies, added, anchor = defaultdict(list), defaultdict(list), None
    for cell in submitted.cells:
        original = originals.get(cell.id)
        if original is not None:
            anchor = anchor if cell.id in copies else cell.id
            copies[cell.id].append(cell)
        if _text(cell) and (
            original is None or _is_further_answer(cell, original, copies[cell.id])
        ):
            added[anchor].append(_own(cell))

    cells, repairs = added[None], defaultdict(list)
    for original in blank.cells:
        cell, found = copy.deepcopy(original), copies[original.id]
        if utils.is_solution(cell):
            if answers := [c for c in found if _text(c) != _text(original)]:
                cell.update(_own(answers[0], cell.cell_type), id=cell.id, metadata=cell.metadata)
                cell.metadata["answered"] = True
        elif any(_was_edited(c, original) for c in found):
            repairs["Edited cells were restored"].append(ProblemSet.part(cell))
        if len(found) > 1:
            repairs["Cells were copied"].append(ProblemSet.part(cell))
        elif not found and (cell.cell_type == "code" or role(cell) == "written"):
            repairs["Deleted cells were put back"].append(ProblemSet.part(cell))
            cell.metadata["deleted"] = True
        cells += [cell, *added[original.id]]

    notebook = copy.deepcopy(blank)
    notebook.cells = cells
    notes = [f"{what} at {', '.join(dict.fromkeys(parts))}." for what, parts in repairs.items()]
    return notebook, notes


def _is_further_answer(
    cell: NotebookNode, original: NotebookNode, seen: list[NotebookNode]
) -> bool:
    answers = [other for other in seen if _text(other) != _text(original)]
    return utils.is_solution(original) and len(answers) > 1 and answers[-1] is cell


def _was_edited(cell: NotebookNode, original: NotebookNode) -> bool:
    # Another checksum means another release: the lecturer changed the cell, not the student.
    same_release = cell.checksum in (None, original.metadata.nbgrader.checksum)
    return same_release and _text(cell) != _text(original)


def _own(cell: NotebookNode, cell_type: str | None = None) -> NotebookNode:
    """A cell with the student's text, pictures and saved output, and none of their metadata."""
    if (cell_type or cell.cell_type) == "code":
        own = nbformat.v4.new_code_cell(cell.source)
        own.outputs = cell.outputs
    else:
        own = nbformat.v4.new_markdown_cell(cell.source)
        own["attachments"] = cell.attachments
    return own


def work_on(part: str, notebook: NotebookNode) -> list[NotebookNode]:
    """A part's answer cells in a repaired notebook, with the cells added on either side of them."""
    runs: list[list[NotebookNode]] = [[]]
    for cell in notebook.cells:
        if role(cell) == "added" or (utils.is_solution(cell) and ProblemSet.part(cell) == part):
            runs[-1].append(cell)
        else:
            runs.append([])
    return [cell for run in runs if any(map(utils.is_solution, run)) for cell in run]
