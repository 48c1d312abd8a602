"""Marking completed copies. This executes the students' code, with the user's own rights."""

import logging
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell

from lab._base.errors import InputError
from lab._base.threads import in_threads
from lab._run import notebooks
from lab._show.exercises import EXERCISES

_RECHECK = """\
from lab._show.checks import report as _report
for _name in {names!r}:
    if _name in globals():
        _report(_name, globals()[_name])
"""


class _Client(NotebookClient):
    """Keeps only the self-checks' outputs, so that endless printing cannot fill the memory."""

    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        if "lab_checks" in msg["content"].get("metadata", {}):
            return super().output(outs, msg, display_id, cell_index)
        return None


def _exercises(notebook: notebooks.Notebook) -> list[str]:
    """Every exercise of the copy's lesson, including any that the student deleted."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    lessons = {EXERCISES[n].lesson for n in re.findall(r"def (\w+)\(", code) if n in EXERCISES}
    if number := re.match(r"\d+", str(notebook.metadata.get("lab", {}).get("notebook"))):
        lessons = {int(number[0])}
    return [name for name, exercise in EXERCISES.items() if exercise.lesson in lessons]


def _run(notebook: notebooks.Notebook, seconds: float) -> str:
    """Run every cell, errors or not, within the time. Return what cut it short, if anything."""
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        client = _Client(
            notebook,
            kernel_manager_class=notebooks.own_kernel(Path(folder), threads=1),
            timeout_func=lambda cell: max(1, round(deadline - time.monotonic())),
            allow_errors=True,
            shutdown_kernel="immediate",
            store_widget_state=False,
        )
        client.log.setLevel("CRITICAL")
        try:
            client.execute(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        except CellTimeoutError:
            return f"stopped at the time limit of {seconds:g} s"
        except DeadKernelError:
            return "the kernel died"
    return ""


def _mark_one(path: Path, seconds: float) -> list[tuple[str, str, str, str]]:
    try:
        notebook = notebooks.read(path)
        names = _exercises(notebook)
        if not names:
            return [(str(path), "", "no exercises", "")]
        for cell in notebook.cells:  # stored outputs prove nothing
            if cell.cell_type == "code":
                cell.outputs = []
        notebook.cells.append(new_code_cell(_RECHECK.format(names=names)))  # type: ignore[no-untyped-call]
        note = _run(notebook, seconds)
    except Exception as error:  # one broken notebook must not stop the class's marking
        return [(str(path), "", "unreadable", " ".join(str(error).split())[:200])]
    results = notebooks.marked(notebook, "lab_checks")
    absent = "not reached" if note else "missing"
    return [(str(path), name, results.get(name, absent), note) for name in names]


def mark(paths: list[Path], seconds: float, n_jobs: int) -> pd.DataFrame:
    """A row for each notebook and exercise. A folder stands for the notebooks below it."""
    if not 0 < seconds < 1e6:
        raise InputError(f"The time limit must be a positive number of seconds; got {seconds:g}.")
    files = [
        file
        for path in paths
        for file in (sorted(path.rglob("*.ipynb")) if path.is_dir() else [path])
        if ".ipynb_checkpoints" not in file.parts
    ]
    if not files:
        raise InputError("There are no .ipynb files there.")
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # a stopped kernel leaves tasks pending
    marked = in_threads(lambda file: _mark_one(file, seconds), files, n_jobs)
    rows = [row for rows in marked for row in rows]
    return pd.DataFrame(rows, columns=["notebook", "exercise", "status", "note"])
