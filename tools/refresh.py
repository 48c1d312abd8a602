"""Execute notebook sources into their paired .ipynb: all, or those whose names hold an argument."""

import sys
import tempfile
import time
from pathlib import Path

from lab.runs import notebooks
from lab.runs.execution import execute
from lab.util.files import ROOT, staged
from lab.util.threads import in_threads
from tools import references
from tools.parameters_cell import STUB, rewritten, stub
from tools.timing import with_times


def refresh(source: Path) -> str | None:
    """Write the executed notebook, without the times and ids that would differ on every run."""
    source.write_text(with_times(rewritten(source.read_text("utf-8"))), "utf-8", newline="\n")
    notebook, started = notebooks.read(source), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        done, error = execute(notebook, {}, Path(folder))
    noise = [output.text for output in notebooks.outputs(done) if output.get("name") == "stderr"]
    noise += notebooks.marked(done, "lab_warnings")
    if error or noise:
        return f"{source.name}: {error or noise[0]}"
    for number, (cell, executed) in enumerate(zip(notebook.cells, done.cells, strict=True)):
        cell.id = f"cell-{number}"
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = executed.outputs, executed.execution_count
    notebook.metadata.jupytext = {"formats": "ipynb,py:percent"}
    with staged(source.with_suffix(".ipynb"), replace=True) as scratch:
        notebooks.write(notebook, scratch)
    print(f"{source.stem}: {time.perf_counter() - started:.1f} s")
    return None


def compile_kernels() -> None:
    """Pay for compilation once, so that nbval does not meet its announcement."""
    import lab

    lab.haralick([[0, 1], [1, 0]], [1])
    lab.ColumnMixtures().fit([[0.0], [1.0]])


if __name__ == "__main__":
    compile_kernels()
    references.FILE.write_text(references.references(), "utf-8", newline="\n")
    STUB.write_text(stub(), "utf-8", newline="\n")
    sources = sorted((ROOT / "notebooks").glob("[0-9]*.py"))
    sources.append(ROOT / "tests/show/report_of_repeats.py")
    chosen = [s for s in sources if any(word in s.name for word in sys.argv[1:] or [""])]
    sys.exit("\n".join(filter(None, in_threads(refresh, chosen, -1))) or 0)
