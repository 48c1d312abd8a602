"""Running a notebook with papermill."""

import json
import logging
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import papermill
from papermill.translators import PythonTranslator, papermill_translators

from lab.errors import InputError
from lab.runs.kernels import WarmKernels, own_kernel
from lab.runs.notebooks import Notebook, tagged, without_sliders


class _Translator(PythonTranslator):  # type: ignore[misc]
    """papermill's own turns every key of a mapping into text."""

    @classmethod
    def translate_dict(cls, mapping: Mapping[Any, Any]) -> str:
        items = [f"{cls.translate(key)}: {cls.translate(value)}" for key, value in mapping.items()]
        return f"{{{', '.join(items)}}}"


papermill_translators.register("python3", _Translator)


def _error_of(cells: list[Any], place: int, reply: Any) -> Exception | None:
    """Why a cell stopped the notebook. A plain exit is no error if it leaves nothing to run."""
    name = reply["ename"]
    if name == InputError.__name__:
        return InputError(reply["evalue"])
    if name == "SystemExit" and reply["evalue"] in ("", "0"):
        later = [cell for cell in cells[place + 1 :] if not tagged(cell, "skip-execution")]
        is_early = any(cell.cell_type == "code" and cell.source.strip() for cell in later)
        return RuntimeError("The notebook called sys.exit too early.") if is_early else None
    text = f"In the cell that starts with {cells[place].source[:40]!r}, {name}: {reply['evalue']}"
    if name == "FileNotFoundError":
        text += ". A run starts in a new folder of its own, so give the file's full path."
    return RuntimeError(text)


def execute(
    notebook: Notebook,
    parameters: Mapping[str, Any],
    folder: Path,
    *,
    echo: bool = False,
    threads: int | None = None,
    quick_exit: bool = False,
    variables: Mapping[str, str] | None = None,
    warm: WarmKernels | None = None,
) -> tuple[Notebook, Exception | None]:
    """Run a notebook in `folder`. Return it as far as it ran, and the error that stopped it.

    The error is an `InputError` if the notebook refused its input. `echo` shows its progress and
    its stderr in the terminal. `quick_exit` saves a second, for a notebook that is known to close
    its files. `warm` lends a kernel that has already run such a notebook.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # the error that is returned says it
    copies = [notebook]  # papermill runs a copy, which is added here so that it outlives a failure
    stops: list[tuple[int, Any]] = []  # the cell that stopped it, and the kernel's reply
    error: Exception | None = None

    def on_cell_error(cell: Any, cell_index: int, execute_reply: Any) -> None:
        if not tagged(cell, "raises-exception"):
            stops.append((cell_index, execute_reply["content"]))

    manager_class = own_kernel(folder, threads, variables)
    # Without a lent kernel, papermill starts one and shuts it down.
    loan = warm.lend(manager_class, folder) if warm else nullcontext()
    try:
        with loan as lent, suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                notebook,
                None,
                dict(parameters),
                kernel_name="python3",
                language="python",
                progress_bar=echo and {"leave": False, "disable": None},
                stderr_file=sys.stderr if echo else None,
                start_timeout=300,
                kernel_manager_class=manager_class,
                km=lent,
                shutdown_kernel="immediate" if quick_exit else "graceful",
                on_notebook_start=lambda notebook: copies.append(notebook),
                on_cell_error=on_cell_error,
            )
    except RuntimeError as failure:
        begun = [c for c in copies[-1].cells if c.metadata.get("papermill", {}).get("start_time")]
        when = f"in cell {len(begun)}" if len(copies) > 1 else f"as it started ({failure})"
        error = RuntimeError(f"The kernel died {when}, perhaps for lack of memory.")
    done = copies[-1]
    # papermill marks any error in the notebook, even one that a tag expects.
    done.cells = [cell for cell in done.cells if not tagged(cell, "papermill-error-cell-tag")]
    if stops:
        error = _error_of(done.cells, *stops[0])
    recorded = json.loads(json.dumps(parameters, default=str), parse_constant=str)
    done.metadata.setdefault("papermill", {})["parameters"] = recorded  # JSON has no infinity
    without_sliders(done)
    return done, error
