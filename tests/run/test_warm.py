"""A kernel that is used again must give what a new one gives."""

import shutil
from contextlib import closing

import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lab.runs import notebooks
from lab.runs.execution import execute
from lab.runs.kernels import WarmKernels
from lab.runs.sweep import compare, run_sweep
from tests.helpers import write_notebook

pytestmark = pytest.mark.long

VISIT = """\
import os, sys, warnings
print(os.getpid(), "left" in dir(), len(In))
left = "a variable that the next run must not see"
open("here", "w").close()
exec("import warnings; warnings.warn('again')", vars(sys))  # as a module would
"""


@pytest.fixture
def warm():
    with closing(WarmKernels()) as kernels:
        yield kernels


def run(code, folder, warm):
    folder.mkdir()
    done, error = execute(new_notebook(cells=[new_code_cell(code)]), {}, folder, warm=warm)
    return {output.get("name"): output.get("text") for output in notebooks.outputs(done)}, error


def test_a_kernel_forgets_each_run_and_is_replaced_if_it_dies(tmp_path):
    with closing(WarmKernels()) as warm:
        first, _ = run(VISIT, tmp_path / "a", warm)
        assert "again" in first["stderr"]
        assert "ZeroDivisionError" in str(run("left = 1 / 0", tmp_path / "fails", warm)[1])
        threads = psutil.Process().num_threads()
        for name in ("b", "it's c", "d"):
            assert run(VISIT, tmp_path / name, warm) == (first, None)
            assert (tmp_path / name / "here").exists()
        assert psutil.Process().num_threads() <= threads  # a client that is left open has some
        assert psutil.Process(int(first["stdout"].split()[0])).cwd() == str(tmp_path)

        assert "kernel died" in str(run("import os; os._exit(1)", tmp_path / "dies", warm)[1])
        last, error = run(VISIT, tmp_path / "e", warm)
        assert error is None and last != first
    assert not psutil.pid_exists(int(last["stdout"].split()[0]))


def test_a_kernel_that_dies_between_runs_costs_no_run(tmp_path, warm):
    dies_when_reset = (
        "import os\nclass Last:\n    def __del__(self, end=os._exit): end(1)\nx = Last()"
    )
    assert run(dies_when_reset, tmp_path / "a", warm)[1] is None
    assert run("print(1)", tmp_path / "b", warm) == ({"stdout": "1\n"}, None)


def test_a_study_and_a_comparison_give_the_same_report_after_another_study(tmp_path, warm):
    for name, scalings, kernels in [("second", "zscore, none", warm), ("alone", "none", None)]:
        (tmp_path / "sweep.yaml").write_text(
            "notebook: study\nparameters: {data: wine, folds: 3}\n"
            f"grid: {{scaling: [{scalings}]}}"
        )
        table = run_sweep(tmp_path / "sweep.yaml", tmp_path / name, n_jobs=1, warm=kernels)
    second, alone = (tmp_path / name / "runs" / table.run[0] for name in ("second", "alone"))
    assert (second / "report.html").read_bytes() == (alone / "report.html").read_bytes()
    # numba's code rounds a little differently when it is newly compiled, and not from its cache.
    for name in ("windows.csv", "predictions.csv", "evaluation.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(second / name), pd.read_csv(alone / name))

    shutil.copytree(tmp_path / "second", tmp_path / "copy")
    borrowed = compare(tmp_path / "second", warm)
    assert borrowed.read_bytes() == compare(tmp_path / "copy").read_bytes()


def test_a_users_notebook_gets_a_new_kernel_for_each_run(tmp_path, warm):
    write_notebook(tmp_path / "own.ipynb", "a = 1", "import os; os.mkdir(f'pid-{os.getpid()}')")
    (tmp_path / "sweep.yaml").write_text("notebook: own.ipynb\ngrid: {a: [1, 2]}")
    run_sweep(tmp_path / "sweep.yaml", tmp_path / "out", n_jobs=1, warm=warm)
    assert len({path.name for path in tmp_path.glob("out/runs/*/pid-*")}) == 2
