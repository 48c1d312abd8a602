"""Student copies of the notebooks: stubs for solutions, and no outputs."""

import re
from pathlib import Path

from lab._base.files import staged
from lab._run import notebooks

_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n.*?# END SOLUTION", re.MULTILINE | re.DOTALL)


def student_copy(path: Path) -> notebooks.Notebook:
    """A shipped notebook without its solutions. Only known metadata is carried over."""
    notebook = notebooks.read(path)
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "lab": {"notebook": path.stem}}
    for cell in notebook.cells:
        if notebooks.tagged(cell, "solution"):
            is_text = cell.cell_type == "markdown"
            cell.source = "*Your answer:*" if is_text else "# Try it here."
        stub = r"\1raise NotImplementedError  # replace this line with your answer"
        cell.source = _SOLUTION.sub(stub, cell.source)
        cell.metadata = {"tags": ["parameters"]} if notebooks.tagged(cell, "parameters") else {}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def write_copies(folder: Path, *, solved: bool = False) -> tuple[list[str], list[str]]:
    """Write each notebook that `folder` lacks. Return the names written and the names kept."""
    written, kept = [], []
    for path in notebooks.shipped():
        if (folder / path.name).exists():
            kept.append(path.name)
            continue
        notebook = notebooks.read(path) if solved else student_copy(path)
        notebook.metadata.pop("jupytext", None)  # the copy has no paired source
        with staged(folder / path.name) as scratch:
            notebooks.write(notebook, scratch)
        written.append(path.name)
    return written, kept
