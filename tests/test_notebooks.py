"""The notebooks' form. nbval checks their outputs."""

import re
import subprocess
import sys

import pytest
from lab._run.handout import student_copy

from lab._base.parameters import STUDY
from lab._run import notebooks
from tests.helpers import ROOT

SOURCES = sorted((ROOT / "notebooks").glob("*.py"))
LESSONS = notebooks.shipped()[1:8]
OTHER_PROBLEM = {
    "mean1": [1, 0],
    "mean2": [-1, 1],
    "cov": [[1, -0.4], [-0.4, 3]],
    "n": 60,
    "seed": 7,
}
OTHER = OTHER_PROBLEM | {"priors": [0.1, 0.9], "cov2": [[3, 1], [1, 1]], "draws": 50, "splits": 5}
OTHER |= {"lambda_min": 1e-3, "patch": 36, "levels": 64}
MOVE_SLIDERS = """\
import gc
from lab._show.widgets import Explorer
(explorer,) = [x for x in gc.get_objects() if type(x) is Explorer]
pictures = {explorer.image}
for slider in explorer.sliders.values():
    for slider.value in (slider.min, slider.max):
        pictures.add(explorer.image)
assert len(pictures) > 1
"""


def stem(path):
    return path.stem


@pytest.mark.parametrize("source", SOURCES, ids=stem)
def test_the_ipynb_matches_its_source_and_is_executed(source):
    written, executed = notebooks.read(source), notebooks.read(source.with_suffix(".ipynb"))
    cells = [
        [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]
        for notebook in (written, executed)
    ]
    assert cells[0] == cells[1], "run: python run.py refresh"
    assert all(cell.execution_count for cell in executed.cells if cell.cell_type == "code")
    assert "nbval" not in str(cells).lower()
    for output in notebooks.outputs(executed):
        assert output.output_type != "error" and output.get("name") != "stderr"
        if "image/png" in output.get("data", {}):
            assert len(output.metadata["image/png"]["alt"]) > 20


def test_every_ipynb_has_a_source_and_a_place_in_the_index():
    assert [stem(path) for path in notebooks.shipped()] == [stem(path) for path in SOURCES]
    assert all(path.name in SOURCES[0].read_text("utf-8") for path in notebooks.shipped()[1:])


@pytest.mark.parametrize("path", LESSONS, ids=stem)
def test_a_lesson_has_its_parts(path):
    text = "\n".join(cell.source for cell in notebooks.read(path).cells)
    parts = [
        "By the end",
        "*You need:*",
        "*Time:*",
        "show.explore",
        "Move the slider",
        "## Summary",
    ]
    assert all(part in text for part in [*parts, "**Next:**", "**Further reading:**"])
    assert text.count("### Exercise") >= 3


@pytest.mark.parametrize("path", LESSONS, ids=stem)
def test_an_unsolved_copy_runs_with_other_parameters_and_its_sliders_move(path, tmp_path):
    notebook = student_copy(path)
    notebook.cells.append(notebooks.nbformat.v4.new_code_cell(MOVE_SLIDERS))
    given = {name: OTHER[name] for name in notebooks.parameter_names(notebook) if name in OTHER}
    done, error = notebooks.execute(notebook, given, tmp_path)
    assert given and error is None
    assert not [output.text for output in notebooks.outputs(done) if output.get("name") == "stderr"]
    assert set(notebooks.marked(done, "lab_checks").values()) == {"not attempted"}
    assert notebooks.marked(done, "lab_results")


@pytest.mark.parametrize("path", notebooks.shipped()[8:11], ids=stem)
def test_studies_spell_the_parameters_as_python_does(path):
    (cell,) = [cell for cell in notebooks.read(path).cells if notebooks.tagged(cell, "parameters")]
    exec(cell.source, values := {})
    assert all(values[name] == STUDY[name].default for name in STUDY if name != "data")


def test_plain_papermill_refuses_an_unknown_parameter(tmp_path):
    command = [
        sys.executable,
        "-m",
        "papermill",
        notebooks.STUDY_NOTEBOOK,
        "out.ipynb",
        "-p",
        "fold",
        "3",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "Did you mean 'folds'" in done.stderr


def test_nbval_fails_on_a_changed_result(tmp_path):
    text = notebooks.shipped()[2].read_text("utf-8")
    changed = re.sub(r"(peak, J = )\d", r"\g<1>9", text)
    (tmp_path / "changed.ipynb").write_text(changed, "utf-8")
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests/nbval.cfg"]
    command = [sys.executable, "-m", "pytest", "-q", *options, "changed.ipynb"]
    assert (
        "1 failed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    )
