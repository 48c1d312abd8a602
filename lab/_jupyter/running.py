"""Running notebooks in this Python's own kernel."""

import logging
import os
import sys
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat.v4 import new_code_cell
from tqdm import tqdm

from lab._base.assignments import INJECTED
from lab._base.errors import InputError
from lab._jupyter.notebooks import Notebook, tagged, without_sliders

_THREAD_LIMITS = (
    "LOKY_MAX_CPU_COUNT",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)
# Imports and figures make millions of small objects, and collecting every 700 takes seconds.
_FEWER_PAUSES = "--InteractiveShellApp.exec_lines=import gc; gc.set_threshold(200_000); del gc"
_PASSING = ("Compiling the ", "Warning: ", "\r")  # what `lab` says while it works


@dataclass(frozen=True)
class Failure:
    """What stopped a notebook, and whether that was a refusal of its input."""

    message: str
    is_input: bool = False

    def __str__(self) -> str:
        return self.message


def own_kernel(
    folder: Path, threads: int | None = None, variables: Mapping[str, str] | None = None
) -> type[AsyncKernelManager]:
    """A manager that starts this Python in `folder`, whichever kernels are registered."""
    limits = dict.fromkeys(_THREAD_LIMITS, str(threads)) if threads else {}
    environment = {**os.environ, **limits, **(variables or {})}

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any):
            specs = KernelSpecManager(kernel_dirs=[])  # which leaves only ipykernel's own
            super().__init__(**options | {"kernel_name": "python3", "kernel_spec_manager": specs})

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            quiet = [*options.pop("extra_arguments", []), "--log-level=CRITICAL", _FEWER_PAUSES]
            place = {"cwd": str(folder), "env": environment, "extra_arguments": quiet}
            await super().start_kernel(**options | place)

    return Manager


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return f"float('{value}')" if isinstance(value, float) and value - value != 0 else repr(value)


def _with_parameters(notebook: Notebook, parameters: Mapping[str, Any]) -> Notebook:
    """A copy without outputs, and with the cell that papermill would inject."""
    copy = deepcopy(notebook)
    for cell in copy.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    if parameters:
        copy.cells = [cell for cell in copy.cells if not tagged(cell, "injected-parameters")]
        lines = "".join(f"{name} = {_literal(value)}\n" for name, value in parameters.items())
        injected = new_code_cell(INJECTED + lines, metadata={"tags": ["injected-parameters"]})  # type: ignore[no-untyped-call]
        if copy.nbformat_minor < 5:
            del injected["id"]
        place = next((k for k, cell in enumerate(copy.cells, 1) if tagged(cell, "parameters")), 0)
        copy.cells.insert(place, injected)
        copy.metadata["papermill"] = {"parameters": dict(parameters)}
    return copy


class _Client(NotebookClient):
    """Sends progress to the terminal, and keeps it out of the notebook."""

    echo = False

    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        text = msg["content"].get("text", "") if msg["content"].get("name") == "stderr" else ""
        if text.startswith(_PASSING) and self.echo:
            sys.stderr.write(text if text[0] == "\r" else f"\r{text}")
        if text.startswith(_PASSING) and not text.startswith("Warning: "):
            return None
        return super().output(outs, msg, display_id, cell_index)


def execute(
    notebook: Notebook,
    parameters: Mapping[str, Any],
    folder: Path,
    *,
    progress: bool = False,
    threads: int | None = None,
    quick_exit: bool = False,
    variables: Mapping[str, str] | None = None,
) -> tuple[Notebook, Failure | None]:
    """Run a notebook in `folder`, as papermill would. Return it, and the error that stopped it.

    It is held in memory, so what ran before a kernel died is not lost. `quick_exit` saves a
    second, for a notebook that is known to close its files.
    """
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # a stopped kernel leaves tasks pending
    done, error, reached = _with_parameters(notebook, parameters), None, [0]
    bar = tqdm(
        desc="Running", total=len(done.cells), unit="cell", disable=not progress, leave=False
    )

    def starting(cell: Any, cell_index: int) -> None:
        bar.update(cell_index - reached[-1])
        reached.append(cell_index)

    client = _Client(
        done,
        kernel_manager_class=own_kernel(folder, threads, variables),
        timeout=None,
        shutdown_kernel="immediate" if quick_exit else "graceful",
        startup_timeout=300,
        store_widget_state=False,
        on_cell_start=starting,
    )
    client.echo = progress
    client.log.setLevel("CRITICAL")
    try:
        with bar:
            client.execute()
    except CellExecutionError as failure:
        ours = failure.ename == InputError.__name__
        error = Failure(failure.evalue if ours else f"{failure.ename}: {failure.evalue}", ours)
    except (DeadKernelError, RuntimeError) as failure:
        when = f"in cell {reached[-1] + 1}" if len(reached) > 1 else f"as it started ({failure})"
        error = Failure(f"The kernel died {when}, perhaps for lack of memory.")
    without_sliders(done)
    return done, error
