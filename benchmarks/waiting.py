"""What a person waits for: the command line, compilation, lessons and sliders."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from nbformat.v4 import new_code_cell

import lab
from benchmarks.common import (
    Row,
    best_time,
    in_new_process,
    released,
    require,
    seconds,
    texture_table,
)
from lab.runs import notebooks
from lab.runs.execution import execute
from lab.util.files import ROOT

_COMPILE = "from tools.refresh import compile_kernels; compile_kernels()"
# It finds the class by name, since the last release keeps it in another module.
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


def _study(*options: str, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return _python("-m", "lab", "study", *options, "--out", f"{folder}/out", **variables)


def _textures(folder: str, rows: int, columns: int) -> tuple[str, str]:
    """The options that study a table of this size."""
    X, y = texture_table(rows)
    path = f"{folder}/{rows}.csv"
    pd.DataFrame(X[:, :columns]).add_prefix("f").assign(label=y).to_csv(path, index=False)
    return "--data", path


def _ratio(work: str, mine: float, other: float, note: str = "") -> Row:
    return work, seconds(mine), seconds(other), f"{mine / other:.2f}× the time", note


def _beside(work: str, ours: Callable[[], float], theirs: Callable[[], float], runs: int) -> Row:
    """The best of some runs of each, taken in turn so that both meet the same noise."""
    mine, other = map(min, zip(*[(ours(), theirs()) for _ in range(runs)], strict=True))
    return _ratio(work, mine, other)


def _sweep(file: Path, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return _python("-m", "lab", "sweep", str(file), "--out", f"{folder}/out", **variables)


def release() -> Iterator[Row]:
    """Whole commands, beside the last release's. It needs the repository's history."""
    with released() as old, tempfile.TemporaryDirectory() as folder:
        _study(PYTHONPATH=old)  # which compiles its kernel
        for name, options in {"WDBC": (), "1,872 × 156": _textures(folder, 1872, 156)}.items():
            ours = partial(_study, *options)
            work = f"`lab study` on {name}, against release 0.4.0"
            yield _beside(work, ours, partial(ours, PYTHONPATH=old), 3)
        whole = ROOT / "data/example-sweep.yaml"
        brief = Path(folder, "brief.yaml")
        brief.write_text(whole.read_text("utf-8") + "report: false\n", "utf-8")
        theirs = cache(partial(_sweep, whole, PYTHONPATH=old))
        work = "A sweep of twelve studies of WDBC, against release 0.4.0"
        yield _beside(work, partial(_sweep, whole), theirs, 1)
        yield _beside("The same, with `report: false`", partial(_sweep, brief), theirs, 1)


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


def command() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        few, many = (_with_peak(*_textures(folder, rows, 156)) for rows in (1872, 18720))
    ours, theirs = (f"{seconds(spent)}, {peak:,.0f} MB" for spent, peak in (many, few))
    ratios = f"{many[0] / few[0]:.1f}× the time, {many[1] / few[1]:.1f}× the memory"
    yield "`lab study` on 18,720 × 156, against 1,872 × 156", ours, theirs, ratios, ""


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


def _quick_tests(root: str, *options: str) -> float:
    code = "import run, sys; run.PYTHON = sys.executable; run.test('--quick', *sys.argv[1:])"
    return _python("-c", code, *options, PYTHONPATH=root)


def tests() -> Iterator[Row]:
    with released() as old:
        # That one test compares its version with the installed package's, which is today's.
        theirs = partial(_quick_tests, old, "-k", "not test_the_public_names_are_deliberate")
        work = "`python run.py test --quick`, against release 0.4.0"
        yield _beside(work, partial(_quick_tests, str(ROOT)), theirs, 2)  # one run fills the caches


def _notebook_times(root: Path) -> dict[str, dict[str, float]]:
    """The time of each lesson, and of each notebook's slowest slider, by the notebook's name."""
    runs, redraws = {}, {}
    for path in sorted(root.glob("notebooks/[0-9]*.ipynb")):
        notebook = notebooks.read(path)
        if any("Move the slider" in cell.source for cell in notebook.cells):
            notebook.cells.append(new_code_cell(_REDRAW))
            run = partial(execute, notebook, {}, path.parent, variables={"PYTHONPATH": str(root)})
            spent, (done, error) = best_time(run, 1)
            require(error is None, f"{path.name}: {error}")
            redraws[path.stem] = float(done.cells[-1].outputs[-1].text)
            if any("lab.check" in cell.source for cell in notebook.cells):
                runs[path.stem] = spent - _duration(done.cells[-1])
    return {"lesson": runs, "slider redraw": redraws}


def lessons() -> Iterator[Row]:
    with released() as old:
        _python("-c", _COMPILE, PYTHONPATH=old)
        ours = _notebook_times(ROOT)
        theirs = _notebook_times(Path(old))
    for kind, times in ours.items():
        slowest = max(times, key=times.__getitem__)
        work = f"The slowest {kind}, against release 0.4.0"
        yield _ratio(work, times[slowest], max(theirs[kind].values()), slowest)
