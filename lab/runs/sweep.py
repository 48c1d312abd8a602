"""Running a sweep. A run's folder appears only once it is complete, which makes resuming safe."""

import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout
from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from lab.errors import InputError
from lab.runs import notebooks
from lab.runs.kernels import WarmKernels
from lab.runs.page import run_into
from lab.runs.sweep_file import Run, plan
from lab.util.files import ROOT, digest, require_new, staged, write_csv

_LEDGER = "sweep.json"
_LOCK = ".lock"


def _attempt(
    run: Run, out: Path, threads: int, warm: WarmKernels | None = None
) -> tuple[str, str | None]:
    """Run into runs/NAME, or on failure into failed/NAME."""
    failed = out / "failed" / run.name
    shutil.rmtree(failed, ignore_errors=True)
    if run.notebook != notebooks.STUDY_NOTEBOOK:
        warm = None  # another notebook may leave state in its modules, so it gets a new kernel
    try:
        with staged(out / "runs" / run.name) as scratch:
            error = run_into(
                scratch, run.notebook, run.passed, run.has_report, threads=threads, warm=warm
            )
            if error:
                failed.parent.mkdir(exist_ok=True)
                scratch.rename(failed)
                raise error
    except Exception as error:  # whatever stops one run, the others go on
        return run.name, str(error)
    return run.name, None


def _outcomes(
    runs: list[Run], out: Path, n_jobs: int, scheduler: str | None, warm: WarmKernels | None
) -> Iterator[tuple[str, str | None]]:
    if scheduler is None:  # a kernel is a process of its own, so threads are enough here
        workers = min(effective_n_jobs(n_jobs), len(runs))
        threads = max(1, cpu_count() // workers)
        pool = Parallel(workers, backend="threading", return_as="generator_unordered")
        yield from pool(delayed(_attempt)(run, out, threads, warm) for run in runs)
        return
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('A scheduler needs Dask. In a clone, run: pip install ".[dask]"') from None
    try:
        client: Any = Client(scheduler, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        if not client.nthreads():
            print("The scheduler has no worker yet. Waiting for one; Ctrl+C stops.", flush=True)
        while not client.nthreads():
            time.sleep(0.5)
        if not all(client.run(Path.exists, out / _LEDGER).values()):
            raise InputError(f"Not every Dask worker can see {out}. Choose a shared folder.")
        # Not through joblib, which would do the work itself if the cluster had one thread.
        submitted = [client.submit(_attempt, run, out, 1, pure=False) for run in runs]
        yield from (each.result() for each in as_completed(submitted))  # type: ignore[no-untyped-call]


def _row(run: Run, out: Path, error: str | None, parameters: list[str]) -> dict[str, object]:
    row: dict[str, object] = {"run": run.name} | dict.fromkeys(parameters)
    row |= {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in run.shown.items()}
    row |= {"status": "failed" if error else "done", "error": error}
    if not error:
        done = notebooks.read(out / "runs" / run.name / "notebook.ipynb")
        results = notebooks.marked(done, "lab_results")
        if warned := notebooks.marked(done, "lab_warnings"):
            results["warnings"] = "\n".join(warned)
        row |= {f"{k}_result" if k in row else k: v for k, v in results.items()}
    return row


def _write_ledger(out: Path, tables: list[str]) -> None:
    with staged(out / _LEDGER, replace=True) as scratch:
        scratch.write_text(json.dumps({"format_version": 1, "tables": tables}), "utf-8")


def run_sweep(
    file: Path,
    out: Path,
    n_jobs: int = -1,
    scheduler: str | None = None,
    warm: WarmKernels | None = None,
) -> pd.DataFrame:
    """Finish the runs that `out` lacks, and write runs.csv: a row for each run of the file.

    Studies borrow their kernels from `warm`, if it is given.
    """
    out = out.resolve()
    runs = plan(file, out)
    if not (out / _LEDGER).exists():
        require_new(out)
        _write_ledger(out, [])
    try:  # the system releases the lock if this process is killed
        with FileLock(out / _LOCK, timeout=0):
            return _finish(runs, out, n_jobs, scheduler, warm)
    except Timeout:
        raise InputError(f"Another sweep is at work in {out}. Wait for it, or stop it.") from None


def _finish(
    runs: list[Run], out: Path, n_jobs: int, scheduler: str | None, warm: WarmKernels | None
) -> pd.DataFrame:
    written = json.loads((out / _LEDGER).read_text("utf-8"))["tables"]
    target = out / "runs.csv"
    if target.exists() and digest(target) not in written:
        raise InputError(f"{target} has been edited, and is left as it is. Rename it, and rerun.")
    for leftover in (out / "runs").glob(".partial-*"):
        if not (leftover / "report.html").exists():  # a finished run is never deleted
            shutil.rmtree(leftover, ignore_errors=True)
    missing = [run for run in runs if not (out / "runs" / run.name).exists()]
    finished = len(runs) - len(missing)
    print(f"{len(runs)} runs: {finished} finished before, {len(missing)} to do.", flush=True)
    errors = {}
    by_name = {run.name: run for run in runs}
    for name, error in _outcomes(missing, out, n_jobs, scheduler, warm) if missing else ():
        errors[name] = error
        given = ", ".join(f"{key}={value}" for key, value in by_name[name].shown.items())
        outcome = "failed" if error else "done"
        print(f"{len(errors)} of {len(missing)} {outcome}: {name} ({given})", flush=True)
    parameters = list(dict.fromkeys(name for run in runs for name in run.shown))
    rows = [_row(run, out, errors.get(run.name), parameters) for run in runs]
    table = pd.DataFrame(rows, dtype=object)
    with staged(target, replace=True) as scratch:
        write_csv(table, scratch)
        _write_ledger(out, [*written[-9:], digest(scratch)])
    return table


def compare(out: Path, warm: WarmKernels | None = None) -> Path:
    """Plot runs.csv with the comparison notebook, once for each version of the table."""
    table = out.resolve() / "runs.csv"
    folder = out / f"comparison-{digest(table)[:8]}"
    if not folder.exists():
        with staged(folder) as scratch:
            source = notebooks.find("compare_runs", ROOT)
            error = run_into(scratch, source, {"runs": str(table)}, warm=warm)
            if error:
                raise InputError(f"The runs are saved, but their comparison failed: {error}")
    return folder / "report.html"
