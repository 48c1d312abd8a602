"""Student copies of the notebooks: stubs for solutions, and no outputs."""

from collections.abc import Collection
from copy import deepcopy
from pathlib import Path

from lab.course.installing import first_cell
from lab.course.lessons import Lesson, only_links_to
from lab.course.solutions import is_solution, without_solution
from lab.errors import InputError
from lab.runs import notebooks
from lab.util.files import staged

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def blank(lesson: Lesson, beside: Collection[str]) -> notebooks.Notebook:
    """The lesson without outputs or unknown metadata. It links only to the lessons `beside` it."""
    notebook = deepcopy(lesson.notebook)
    about = {"notebook": lesson.name, "exercises": list(lesson.exercises)}
    notebook.metadata = {"kernelspec": notebook.metadata.get("kernelspec", _KERNEL), "lab": about}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
        else:
            cell.source = only_links_to(beside, cell.source)
    return notebook


def student_copy(lesson: Lesson, beside: Collection[str] = ()) -> notebooks.Notebook:
    """The lesson without its solutions."""
    notebook = blank(lesson, beside)
    for cell in notebook.cells:
        if is_solution(cell):
            cell.pop("attachments", None)  # such as a picture of the derivation
        cell.source = without_solution(cell)
        cell.metadata = {
            "tags": [tag for tag in ("parameters", "notebook-only") if notebooks.tagged(cell, tag)]
        }
    return notebook


def write_copies(
    folder: Path, lessons: list[Lesson], *, solved: bool = False, install: str | None = None
) -> tuple[list[str], list[str]]:
    """Write each notebook that `folder` lacks. Return the names written and the names kept.

    With a requirement to `install`, each starts with a cell for that.
    """
    written = []
    kept = []
    held = [*(lesson.name for lesson in lessons), *(path.stem for path in folder.glob("*.ipynb"))]
    copies = [deepcopy(each.notebook) if solved else student_copy(each, held) for each in lessons]
    for lesson, notebook in zip(lessons, copies, strict=True):
        path = folder / f"{lesson.name}.ipynb"
        lesson.write_files(folder)
        if path.exists():
            kept.append(path.name)
            continue
        notebook.metadata.pop("jupytext", None)  # the copy has no paired source
        if install:
            notebook.cells.insert(0, first_cell(install, sorted(lesson.released)))
        with staged(path) as scratch:
            notebooks.write(notebook, scratch)
        written.append(path.name)
    return written, kept


def holds_student_copies(folder: Path) -> bool:
    """Whether any notebook in `folder` came from a handout, or cannot be told from one."""
    try:
        return any("lab" in notebooks.read(path).metadata for path in folder.glob("*.ipynb"))
    except InputError:
        return True
