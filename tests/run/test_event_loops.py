"""Jupyter gives each thread an event loop, with two sockets, and never closes it."""

import gc
import warnings

import pytest
from nbformat.v4 import new_code_cell

from lab.course.check import mark
from lab.course.handout import student_copy
from lab.course.lessons import choose
from lab.runs import notebooks
from lab.runs.sweep import run_sweep
from tests.helpers import write_notebook

pytestmark = pytest.mark.long


def sweep(folder):
    write_notebook(folder / "own.ipynb", "dies = 0", "import os\nif dies: os._exit(1)")
    (folder / "sweep.yaml").write_text("notebook: own.ipynb\ngrid: {dies: [0, 1]}")
    table = run_sweep(folder / "sweep.yaml", folder / "out", n_jobs=2)
    assert list(table.status) == ["done", "failed"]


def marking(folder):
    (lesson,) = choose(["1"], None)
    copy = student_copy(lesson, [lesson.name])
    copy.cells.insert(0, new_code_cell("import os; os._exit(1)"))
    notebooks.write(copy, folder / "upload.ipynb")
    assert set(mark([folder], [lesson], seconds=60, n_jobs=2).note) == {"the kernel died"}


@pytest.mark.parametrize("work", [sweep, marking])
def test_threads_that_ran_notebooks_leave_nothing_open(work, tmp_path):
    gc.collect()  # what earlier tests left is not this one's fault
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ResourceWarning)
        work(tmp_path)
        gc.collect()
    assert [str(each.message) for each in caught if each.category is ResourceWarning] == []
