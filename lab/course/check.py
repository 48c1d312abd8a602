"""A quick look at completed copies. This executes the students' code, with the user's rights."""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import pandas as pd
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell

from lab.course.drafts import defining, with_keepers
from lab.course.installing import as_marked
from lab.course.lessons import CHECK, Lesson, code_of
from lab.course.unpacking import is_hidden, read_upload, unpack
from lab.errors import InputError
from lab.exercise.judging import SECONDS
from lab.runs import notebooks
from lab.runs.kernels import own_kernel
from lab.util.threads import in_threads

_RECHECK = "import lab.exercise.judging as _j\nif {0!r} in globals(): _j.report({0!r}, {0})"
_TO_IMPORT = 60  # seconds
_DEFINITIONS = re.compile(r"(?m)^(def|import|from) ")


class _Client(NotebookClient):
    """Keeps only the self-checks' outputs, so that endless printing cannot fill the memory."""

    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        if "lab_checks" in msg["content"].get("metadata", {}):
            return super().output(outs, msg, None, cell_index)
        return None


def _exercises_of(
    notebook: notebooks.Notebook, lessons: list[Lesson]
) -> tuple[Lesson, list[str]] | None:
    """A copy's lesson, and the exercises that it was handed out with.

    Copies of earlier releases do not list those, but they define or check each one. An exercise
    may have moved to another lesson since, so the lesson that has most of them counts.
    """
    about = notebook.metadata.get("lab", {})
    code = code_of(notebook)
    named = {*about.get("exercises", []), *re.findall(r"def (\w+)\(", code), *CHECK.findall(code)}

    def likeness(lesson: Lesson) -> tuple[bool, int]:
        shared = len(named & set(lesson.exercises))
        return shared > 0 and lesson.name == about.get("notebook"), shared

    lesson = max(lessons, key=likeness)
    names = [name for name in lesson.exercises if name in named]
    return (lesson, names) if names else None


def _prepare(notebook: notebooks.Notebook, names: list[str]) -> None:
    """Drop installations and stored outputs, which prove nothing, and keep passing drafts."""
    drafted = [name for name in names if len(defining(name, notebook.cells)) > 1]
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            cell.update(source=as_marked(cell.source), outputs=[])
            # A tag such as skip-execution counts no more than in nbgrader.
            cell.metadata = {"number": number}
    notebook.cells = [each for cell in notebook.cells for each in with_keepers(cell, drafted)]


def _execute(notebook: notebooks.Notebook, lesson: Lesson, names: list[str], seconds: float) -> str:
    """Run every cell, errors or not, and then the checks. Return what went wrong, if anything.

    A cell is interrupted after a quarter of the time. When all of it is gone, only cells that
    define something are still run.
    """
    _prepare(notebook, names)
    deadline = time.monotonic() + seconds
    slow = []
    sources = [*(f"import {module}" for module in lesson.modules), *map(_RECHECK.format, names)]
    notebook.cells += [new_code_cell(source) for source in sources]  # type: ignore[no-untyped-call]
    limit = max(seconds / 4, SECONDS + 4)
    started = 0.0

    def seconds_for(cell: Any) -> int:
        """Our checks stop an endless answer themselves, and their imports may be slow."""
        return int(limit) + (1 if "number" in cell.metadata else _TO_IMPORT)

    def starting(cell: Any, cell_index: int) -> None:
        nonlocal started
        started = time.monotonic()
        is_theirs = "number" in cell.metadata  # the checks that we add have none
        if is_theirs and started > deadline and not _DEFINITIONS.search(cell.source):
            cell.source = ""

    def finished(cell: Any, cell_index: int, execute_reply: Any) -> None:
        if time.monotonic() - started >= seconds_for(cell) - 1:
            slow.append(cell.metadata.get("number", "of the checks"))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        lesson.write_files(Path(folder), private=True)
        client = _Client(
            notebook,
            kernel_manager_class=own_kernel(Path(folder), threads=1),
            timeout_func=seconds_for,
            interrupt_on_timeout=True,
            error_on_timeout={"ename": "Timeout", "evalue": "", "traceback": []},
            allow_errors=True,
            shutdown_kernel="immediate",
            on_cell_start=starting,
            on_cell_executed=finished,
        )
        client.log.setLevel("CRITICAL")
        try:
            client.execute(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        except (CellTimeoutError, DeadKernelError):
            return "the kernel died"
    return f"cell {slow[0]} was stopped at the time limit of {limit:g} s" if slow else ""


def _mark_one(
    submission: tuple[str, Path], lessons: list[Lesson], seconds: float
) -> list[tuple[str, ...]]:
    name, file = submission
    try:
        notebook = read_upload(file)
        found = _exercises_of(notebook, lessons)
        if not found:
            held = str(notebook.metadata.get("lab", {}).get("notebook", ""))
            return [(name, "", "no exercises", "", held)]
        lesson, exercises = found
        note = _execute(notebook, lesson, exercises, seconds)
    except Exception as error:  # one broken notebook must not stop the class's marking
        return [(name, "", "unreadable", " ".join(str(error).split())[:200], "")]
    results = notebooks.marked(notebook, "lab_checks")
    absent = "not reached" if note else "missing"
    return [(name, each, results.get(each, absent), note, lesson.name) for each in exercises]


def _submissions(path: Path, scratch: Path, supplied: set[str]) -> list[tuple[str, Path]]:
    """Each file that is someone's work, with its name. Zips are unpacked to `scratch`."""
    if not path.exists():
        raise InputError(f"There is no file or folder {str(path)!r}.")
    root = path if path.is_dir() else path.parent
    files: dict[Path, Path] = {}
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        inside = file.relative_to(root)
        if file.suffix.lower() == ".zip" and is_zipfile(file):
            unpack(file, scratch / inside)
            folder = scratch / inside.with_suffix("")
            files |= {inside / f.relative_to(folder): f for f in sorted(folder.rglob("*"))}
        else:
            files[inside] = file

    # A student's folder that holds a notebook may hold pictures and data too.
    top = {Path(), Path(path.name)}
    has_notebook = {name.parent for name in files if ".ipynb" in name.name.lower()} - top
    found = []
    for name, file in files.items():
        is_beside = name.name in supplied or not has_notebook.isdisjoint(name.parents)
        is_submission = ".ipynb" in name.name.lower() or not is_beside
        if is_submission and file.is_file() and not is_hidden(name):
            found.append(((root / name).as_posix().replace(".zip-files/", ".zip/"), file))
    return found


def mark(paths: list[Path], lessons: list[Lesson], seconds: float, n_jobs: int) -> pd.DataFrame:
    """A row for each notebook and exercise, and one for each upload that could not be marked."""
    if not 0 < seconds < 1e6:
        raise InputError(f"The time limit must be a positive number of seconds; got {seconds:g}.")
    supplied = {name for lesson in lessons for name in lesson.files}
    rows = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        found = []
        for number, path in enumerate(paths):
            found += _submissions(path, Path(scratch, str(number)), supplied)
        for marked in in_threads(lambda each: _mark_one(each, lessons, seconds), found, n_jobs):
            rows += marked
    if not rows:
        raise InputError("There are no files there.")
    return pd.DataFrame(rows, columns=["notebook", "exercise", "status", "note", "lesson"])
