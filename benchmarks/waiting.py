"""What a person waits for: the command line, compilation, lessons and sliders."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell

import lab
from benchmarks.common import (
    Row,
    best_time,
    in_new_process,
    require,
    seconds,
    texture_table,
)
from lab.runs import notebooks
from lab.runs.execution import execute
from lab.util.files import ROOT
from tools import masses

_COMPILE = "from tools.refresh import compile_kernels; compile_kernels()"
_REDRAW = """\
import gc, statistics, timeit
explorers = [x for x in gc.get_objects() if type(x).__name__ == "Explorer"]
print(max(statistics.median(timeit.repeat(x.redraw, number=1, repeat=9)) for x in explorers))
"""


def _python(*arguments: str, repeats: int = 1, **variables: str) -> float:
    options = {
        "check": True,
        "cwd": tempfile.gettempdir(),
        "capture_output": True,
        "env": os.environ | variables,
    }
    return best_time(partial(subprocess.run, [sys.executable, *arguments], **options), repeats)[0]


def _duration(cell: Any) -> float:
    return float(cell.metadata.papermill.duration)


def start() -> Iterator[Row]:
    yield "`lab --help`", seconds(_python("-m", "lab", "--help", repeats=5)), "", "", ""
    with tempfile.TemporaryDirectory() as folder:
        places = {"NUMBA_CACHE_DIR": folder, "PYTHONPATH": str(ROOT)}
        cold, warm = (_python("-c", _COMPILE, **places) for _ in range(2))
        yield "Compiling both kernels, once", seconds(cold - warm), "", "", ""


def _masses(folder: str, copies: int) -> tuple[str, str]:
    """The options that study a synthetic table of the masses' shape: 1,698 rows of 892 patients."""
    X, y = texture_table(1698 * copies)
    order = np.argsort(y, kind="stable")  # so that a patient's rows share their class
    table = pd.DataFrame(X[order]).add_prefix("f").assign(label=y[order])
    table["patient"] = [f"P{k * 892 // 1698}" for k in range(len(table))]
    table.to_csv(f"{folder}/{copies}.csv", index=False)
    return "--data", f"{folder}/{copies}.csv"


def _beside(work: str, ours: Callable[[], float], theirs: Callable[[], float], runs: int) -> Row:
    """The best of some runs of each, taken in turn so that both meet the same noise."""
    mine, other = map(min, zip(*[(ours(), theirs()) for _ in range(runs)], strict=True))
    return work, seconds(mine), seconds(other), f"{mine / other:.2f}× the time", ""


def sweep() -> Iterator[Row]:
    whole = ROOT / "data/example-sweep.yaml"
    with tempfile.TemporaryDirectory() as folder:
        brief = Path(folder, "brief.yaml")
        brief.write_text(whole.read_text("utf-8") + "report: false\n", "utf-8")
        for work, file in {"with reports": whole, "with `report: false`": brief}.items():
            spent = _python("-m", "lab", "sweep", str(file), "--out", f"{folder}/{file.stem}")
            yield f"A sweep of twelve studies of WDBC, {work}", seconds(spent), "", "", ""


def _with_peak(*options: str) -> tuple[float, float]:
    """The time of `lab study`, and the peak memory of its largest process in MB."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lab", "study", *options, "--out", f"{folder}/out"]
        printed, _ = in_new_process(
            "import resource, subprocess, time; started = time.perf_counter()\n"
            f"subprocess.run({command!r}, check=True, capture_output=True)\n"
            "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n"
            "print(time.perf_counter() - started, peak * 1024 / 1e6)"
        )
    spent, peak = map(float, printed.split())
    return spent, peak


def _alone(work: str, *options: str) -> Row:
    spent, peak = _with_peak(*options)
    return f"`lab study` on {work}", f"{seconds(spent)}, {peak:,.0f} MB", "", "", ""


def command() -> Iterator[Row]:
    yield _alone("WDBC")
    with tempfile.TemporaryDirectory() as folder:
        manifest = str(masses.FOLDER / "manifest.csv")
        if masses.FOLDER.exists():
            with patch.dict(os.environ, LAB_CACHE_DIR=folder):
                yield _alone("the masses' images, with an empty cache", "--data", manifest)
                _python("-m", "lab", "features", manifest, "--out", f"{folder}/masses.csv")
            yield _alone("the masses' features", "--data", f"{folder}/masses.csv")
        few, many = (_with_peak(*_masses(folder, copies)) for copies in (1, 10))
    work = "`lab study` on ten times the masses' rows and groups, against once (synthetic)"
    ours, theirs = (f"{seconds(spent)}, {peak:,.0f} MB" for spent, peak in (many, few))
    ratios = f"{many[0] / few[0]:.1f}× the time, {many[1] / few[1]:.1f}× the memory"
    yield work, ours, theirs, ratios, ""


def predicting() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        study = lab.run_study("wdbc", folds=3)
        study.export(f"{folder}/model.json", "tuned_logistic_regression")
        rows = pd.DataFrame(study.data.X[:10], columns=study.data.features)
        rows.to_csv(f"{folder}/new.csv", index=False)
        command = ["-m", "lab", "predict", f"{folder}/model.json", "--data", f"{folder}/new.csv"]
        names = (f"{folder}/scores-{k}.csv" for k in count())
        yield _beside(
            '`lab predict model.json`, ten rows, against `python -c "import pandas"`',
            lambda: _python(*command, "--out", next(names)),
            partial(_python, "-c", "import pandas"),
            9,
        )


def _notebook_times() -> dict[str, dict[str, float]]:
    """The time of each lesson, and of each notebook's slowest slider, by the notebook's name."""
    runs, redraws = {}, {}
    for path in notebooks.shipped():
        notebook = notebooks.read(path)
        if any("Move the slider" in cell.source for cell in notebook.cells):
            notebook.cells.append(new_code_cell(_REDRAW))
            run = partial(execute, notebook, {}, path.parent)
            spent, (done, error) = best_time(run, 1)
            require(error is None, f"{path.name}: {error}")
            redraws[path.stem] = float(done.cells[-1].outputs[-1].text)
            if any("lab.check" in cell.source for cell in notebook.cells):
                runs[path.stem] = spent - _duration(done.cells[-1])
    return {"lesson": runs, "slider redraw": redraws}


def lessons() -> Iterator[Row]:
    for kind, times in _notebook_times().items():
        slowest = max(times, key=times.__getitem__)
        yield f"The slowest {kind}", seconds(times[slowest]), "", "", slowest
