"""Run a repaired notebook with nbgrader, surviving whatever the student's code does."""

import copy
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearOutput, Execute
from traitlets.config import Config

from .sources import role

#: Error names for a cell that ran too long, killed the kernel, or was never reached.
TIMEOUT, DEAD_KERNEL, NOT_RUN = "CellTimeoutError", "DeadKernelError", "NotRun"

#: After this many cells have hung or killed the kernel, the rest of a notebook is not run.
MAX_STOPPAGES = 4

#: How many characters of output one cell keeps, and what each piece counts for at least.
_OUTPUT_LIMIT, _OUTPUT_OVERHEAD = 2_000_000, 5_000

# The causes go into the sheet of marks; nbclient's own messages would only break the progress bar.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def error_of(cell: NotebookNode) -> NotebookNode | None:
    """The error that stopped a cell, if any."""
    return next((out for out in cell.get("outputs", []) if out.output_type == "error"), None)


def stoppage(cell: NotebookNode) -> str | None:
    """`TIMEOUT`, `DEAD_KERNEL` or `NOT_RUN`, if a cell did not get to finish."""
    names = (out.get("ename") for out in cell.get("outputs", []))
    return next((name for name in names if name in (TIMEOUT, DEAD_KERNEL, NOT_RUN)), None)


def _error(name: str) -> NotebookNode:
    return nbformat.v4.new_output("error", ename=name, evalue="", traceback=[name])


class _Execute(Execute):
    """nbgrader's executor, which here records a fatal cell and skips those already known."""

    def __init__(self, fatal: dict[int, str], scratch: Path, timeout: int) -> None:
        config = Config()
        if os.name == "posix":
            # Kernels that start together can race for a TCP port.
            config.KernelManager.transport = "ipc"
            config.KernelManager.ip = str(scratch / "kernel")
        super().__init__(config=config, log=_SILENT, timeout=timeout, shutdown_kernel="immediate")
        self.fatal, self.scratch, self.printed = fatal, scratch, 0
        # In a kernel, exit() takes effect during the next cell, which would get the blame.
        self.extra_arguments = ["--IPKernelApp.exec_lines=from sys import exit, exit as quit"]

    def create_kernel_manager(self) -> Any:
        manager = super().create_kernel_manager()
        # With no folders to search, "python3" is this Python, whatever else is installed.
        manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
        return manager

    def start_new_kernel(self, **_: Any) -> None:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        super().start_new_kernel(
            cwd=str(self.scratch / "work"),
            env={**os.environ, **threads, "IPYTHONDIR": str(self.scratch / "ipython")},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *args: Any) -> Any:
        self.printed += _OUTPUT_OVERHEAD + len(str(msg["content"]))
        if self.printed <= _OUTPUT_LIMIT or msg["msg_type"] == "error":
            return super().output(outs, msg, *args)
        return None

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[Any, Any]:
        if cell.cell_type != "code":
            return cell, resources
        stoppages = sum(stoppage(earlier) is not None for earlier in self.nb.cells[:index])
        # nbgrader gives full marks to a test without output, so a cell that is not run must fail.
        if index in self.fatal or stoppages >= MAX_STOPPAGES:
            cell.outputs = [_error(self.fatal.get(index, NOT_RUN))]
            return cell, resources
        self.printed = 0
        try:
            return super().preprocess_cell(cell, resources, index)
        except (DeadKernelError, CellTimeoutError) as error:
            self.fatal[index] = DEAD_KERNEL if isinstance(error, DeadKernelError) else TIMEOUT
            raise _Restart from None


class _Restart(Exception):
    """The kernel is lost, and the notebook must be run again without the cell at fault."""


def execute(
    notebook: NotebookNode,
    *,
    tests: dict[str, str],
    imports: str,
    files: dict[Path, Path],
    timeout: int,
) -> NotebookNode:
    """A copy of ``notebook`` with the full ``tests`` in place, run in a throwaway folder.

    A cell that runs for ``timeout`` seconds is interrupted. If that fails, or the kernel dies,
    the notebook is run again without that cell, so that the other answers keep their marks.
    """
    fatal: dict[int, str] = {}
    for _ in range(MAX_STOPPAGES + 1):
        attempt, _ = ClearOutput().preprocess(copy.deepcopy(notebook), {})
        test_cells = [cell for cell in attempt.cells if role(cell) == "test"]
        for cell in test_cells:
            cell.source = (
                "__import__('objbayes.course.scope').course.scope"
                f".run_test({tests[cell.id]!r}, {imports!r}, globals())"
            )
        try:
            _run(attempt, fatal, files, timeout)
        except _Restart:
            continue
        for cell in test_cells:
            # nbgrader takes any line on stderr for a failure, and a right answer may print one.
            cell.outputs = [out for out in cell.outputs if out.output_type == "error"]
            cell.source = tests[cell.id]
        return attempt
    raise RuntimeError("the kernel died in a different cell on each attempt")


def _run(
    notebook: NotebookNode, fatal: dict[int, str], files: dict[Path, Path], timeout: int
) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        work = Path(scratch, "work")
        work.mkdir()
        for relative, path in files.items():
            (work / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, work / relative)
        _Execute(fatal, Path(scratch), timeout).preprocess(notebook, {})
