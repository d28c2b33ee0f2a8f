"""Find each student's notebook in a folder of submissions. Nothing here writes."""

import json
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from .repair import has_work

#: The most that one student may hand in, in bytes. A finished set is about a thousandth of it.
MAX_BYTES = 100_000_000

_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


class SubmissionError(ValueError):
    """A submission cannot be graded. The message is the cause, for the sheet of marks."""


@dataclass(frozen=True)
class Submission:
    """The notebook to grade, and the student's other files, by their paths relative to it."""

    path: Path
    notebook: NotebookNode
    files: dict[Path, Path]


def student_name(text: str) -> str:
    """One spelling of a name, whether its accents were composed on macOS or elsewhere."""
    readable = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", readable).strip()


def _is_clutter(relative: Path) -> bool:
    return any(part.startswith(".") or part in _CLUTTER for part in relative.parts)


def by_student(folder: Path) -> dict[str, list[Path]]:
    """The entries of ``folder`` under each student's name: ``NAME.ipynb``, or a folder ``NAME``."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Unpack the submissions into one.")
    entries = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if not _is_clutter(Path(path.name)):
            name = path.name if path.is_dir() else path.stem.removesuffix(".ipynb")
            entries[student_name(name)].append(path)
    if not entries:
        raise ValueError(f"There are no submissions in {folder}.")
    return dict(entries)


def read_submission(entries: list[Path], blank: NotebookNode) -> Submission:
    """The one worked copy of ``blank`` among a student's files, whatever it is called."""
    inner = [
        path
        for entry in entries
        for path in sorted(entry.rglob("*"))
        if not _is_clutter(path.relative_to(entry))
    ]
    # A link in an archive could point at the solutions, or at another student's work.
    paths = [path for path in [*entries, *inner] if path.is_file() and not path.is_symlink()]
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise SubmissionError(f"The files come to more than {MAX_BYTES // 10**6} MB.")

    copies, causes = {}, []
    for path in paths:
        try:
            copies[path] = _read_copy(path, blank)
        except SubmissionError as error:
            causes.append(f"The file {student_name(path.name)} {error}")
    worked = {path: notebook for path, notebook in copies.items() if has_work(notebook, blank)}
    # A blank copy must not stand in for a worked one that is damaged.
    damaged = any(path.suffix == ".ipynb" and path not in copies for path in paths)
    if not copies or (damaged and not worked):
        raise SubmissionError(
            " ".join(causes[:3]) or "No file was handed in; links are not followed."
        )
    if len({tuple(cell.source for cell in nb.cells) for nb in worked.values()}) > 1:
        names = ", ".join(student_name(path.name) for path in worked)
        raise SubmissionError(f"Several notebooks hold different work: {names}. Keep one.")
    path, notebook = next(iter((worked or copies).items()))
    beside = [p for p in paths if p in inner and p != path and p.is_relative_to(path.parent)]
    return Submission(path, notebook, {p.relative_to(path.parent): p for p in beside})


def _read_copy(path: Path, blank: NotebookNode) -> NotebookNode:
    try:
        notebook = nbformat.v4.to_notebook(json.loads(path.read_bytes()))
        # Editors add fields that the schema forbids, so only what is used is held to it.
        notebook.cells = [_plain(cell) for cell in notebook.cells]
    except OSError as error:
        raise SubmissionError(f"cannot be opened: {error.strerror}.") from None
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        kind = "is corrupt: it cannot be read as" if path.suffix == ".ipynb" else "is not"
        raise SubmissionError(f"{kind} a Jupyter notebook.") from None
    if not {cell.id for cell in notebook.cells} & {cell.id for cell in blank.cells}:
        raise SubmissionError("has none of this set's cells: it is another set, or a new notebook.")
    return notebook


def _plain(cell: NotebookNode) -> NotebookNode:
    nbgrader = cell.metadata.get("nbgrader") or {}
    return nbformat.from_dict(
        {
            "id": str(nbgrader.get("grade_id") or cell.get("id")),
            "checksum": nbgrader.get("checksum"),
            "cell_type": "code" if cell.cell_type == "code" else "markdown",
            "source": cell.source.replace("\r\n", "\n").encode(errors="replace").decode(),
            "outputs": [out for out in cell.get("outputs") or [] if isinstance(out, dict)],
            "attachments": dict(cell.get("attachments") or {}),
        }
    )
