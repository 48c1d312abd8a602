"""The notebooks' form. nbval checks their outputs."""

import ast
import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from symtable import symtable

import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

from lab.course.handout import student_copy
from lab.course.lessons import choose, code_of
from lab.runs import notebooks
from lab.runs.execution import execute
from lab.runs.kernels import own_kernel
from lab.util.parameters import PARAMETERS
from tests.helpers import ROOT
from tools import references, timing
from tools.parameters_cell import rewritten
from tools.spread import MOVE_SLIDERS, SPREAD

SOURCES = sorted((ROOT / "notebooks").glob("*.py"))
LESSONS = [lesson for lesson in choose(None, None) if lesson.exercises]
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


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
        assert "lab_warnings" not in output.get("metadata", {})
        if "image/png" in output.get("data", {}):
            assert len(output.metadata["image/png"]["alt"]) > 20


def test_every_ipynb_has_a_source_and_a_place_in_the_index():
    assert [stem(path) for path in notebooks.shipped()] == [stem(path) for path in SOURCES]
    assert all(path.name in SOURCES[0].read_text("utf-8") for path in notebooks.shipped()[1:])


def test_next_leads_through_the_files_in_order_and_one_table_shows_it():
    paths = notebooks.shipped()
    texts = ["\n".join(cell.source for cell in notebooks.read(path).cells) for path in paths]
    links = [re.findall(r"\*\*Next:\*\* \[[^\]]+\]\((.+?)\)", text) for text in texts]
    assert links == [[path.name] for path in paths[1:]] + [[]]
    for number, text in enumerate(texts[1:], 1):
        needs = re.findall(r"\]\((\d\d)_", text.partition("*You need:*")[2].partition("*Time")[0])
        assert text.startswith(f"# {number}. ") and all(int(each) < number for each in needs)
    table = re.search(r"(?s)\| Notebook .*?\n\n", texts[0])[0]
    assert [path.name[:2] for path in paths[1:] if path.name not in table] == ["08", "11"]  # tools


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_sample_of_mistakes_and_reshaped_answers_runs_through_its_lesson():
    command = [sys.executable, "-m", "tools.mistakes", "--sample", "2", "13"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


@each_lesson
def test_a_lesson_has_its_parts_and_later_cells_use_every_answer(lesson):
    text = "\n".join(cell.source for cell in lesson.notebook.cells)
    code = code_of(lesson.notebook)
    parts = [
        "By the end",
        "*You need:*",
        "## Summary",
        "**In the textbooks:**",
        "**Further reading",
    ]
    assert [part for part in parts if part not in text] == []
    assert len(LESSONS) == 12 and len(lesson.exercises) >= 4
    for name in lesson.exercises:
        later = code.partition(f"lab.check({name})")[2]
        assert re.search(rf"lab\.use\([^)]*\b{name}\b", later) and f".{name}" in later
    assert set(notebooks.marked(lesson.notebook, "lab_checks").values()) == {"passed"}
    numbers = re.findall(r"### Exercise (\d+)", text)
    assert numbers == [str(k + 1) for k in range(len(numbers))]
    sliders = len(re.findall(r"show\.(explore|threshold_slider)\(", code))
    assert text.count("**Move the slider") == text.count("Show the answer") == sliders
    for cell in lesson.notebook.cells:
        assert not re.search("(?m)^assert ", cell.source) or "Confirmed" in cell.outputs[0].text
    if "project" not in lesson.name:
        questions = text.split("**Question ")[1:]
        assert 3 <= len(questions) <= 5
        assert all(each.count("<b>Right.") == 1 <= each.count("<b>No.") for each in questions)


@each_lesson
def test_a_lessons_core_fits_a_session_and_its_times_are_the_models(lesson):
    source = (ROOT / "notebooks" / f"{lesson.name}.py").read_text("utf-8")
    checkpoints, core, _ = timing.timed(source)
    assert timing.with_times(source) == source, "run: python run.py refresh"
    row = re.search(rf"{lesson.name}.*\| (\d+) \|", SOURCES[0].read_text("utf-8"))
    assert int(row[1]) == timing.rounded(core)
    if "project" not in lesson.name:
        sections = source.partition(timing.HOMEWORK)[0].count("\n# ## ")
        assert core <= 100 and len(checkpoints) == sections


@pytest.mark.long
def test_lesson_7_agrees_with_the_study_and_reruns_itself_with_papermill(tmp_path):
    path = shutil.copy(ROOT / "notebooks/07_experiment.ipynb", tmp_path)
    notebook = notebooks.read(Path(path))
    checks = (
        "assert gaps[1].max() < 1e-9\n"
        "assert gaps[4].accuracy < 0.02 and gaps[4].sensitivity < 0.1\n"
        "assert 0 < np.abs(curves['seed 1'] - curves['seed 0']).max() < 0.05"
    )
    last = next(k for k, cell in enumerate(notebook.cells) if "in other_seeds" in cell.source)
    notebook.cells[last + 1 :] = [notebooks.nbformat.v4.new_code_cell(checks)]
    scripts = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done, error = execute(notebook, {"other_seeds": [1]}, tmp_path, variables=scripts)
    assert error is None
    assert not [output.text for output in notebooks.outputs(done) if output.get("name") == "stderr"]


@pytest.mark.long
@pytest.mark.parametrize("lesson", LESSONS[:-1], ids=lambda lesson: lesson.name)
def test_the_closing_section_runs_without_lab(lesson, tmp_path):
    sources = [c.source for c in lesson.notebook.cells if notebooks.tagged(c, "standard-tool")]
    assert sources
    sources = ["import matplotlib.pyplot as plt\nimport numpy as np", *sources]
    sources.append("import sys\nassert 'lab' not in sys.modules")
    notebook = notebooks.nbformat.v4.new_notebook(metadata=lesson.notebook.metadata)
    for source in sources:
        without_alt_text = re.sub(r"(?m)^show\.figure\(.*", "", source)
        notebook.cells.append(notebooks.nbformat.v4.new_code_cell(without_alt_text))
    assert execute(notebook, {}, tmp_path)[1] is None


def test_the_right_choice_is_spread_over_the_letters():
    text = "".join(source.read_text("utf-8") for source in SOURCES)
    letters = re.findall(r"<summary>\((.)\) .*<b>Right", text)
    assert max(map(letters.count, "abc")) <= 0.4 * len(letters)


def test_cells_are_short_and_prose_leads():
    cells = [cell for lesson in LESSONS for cell in lesson.notebook.cells]
    code = [
        re.findall(r"(?m)^(?! *# \w+ SOLUTION).+", c.source) for c in cells if c.cell_type == "code"
    ]
    words = sum(len(cell.source.split()) for cell in cells if cell.cell_type == "markdown")
    assert statistics.median(map(len, code)) <= 4 and words / sum(map(len, code)) >= 10


@pytest.mark.long
@each_lesson
def test_an_unsolved_copy_runs_with_other_parameters_and_its_sliders_move(lesson, tmp_path):
    notebook = student_copy(lesson)
    notebook.cells.append(notebooks.nbformat.v4.new_code_cell(MOVE_SLIDERS))
    given = {
        name: SPREAD[0][name] for name in notebooks.parameter_names(notebook) if name in SPREAD[0]
    }
    done, error = execute(notebook, given, tmp_path, threads=1, quick_exit=True)
    assert given and error is None
    assert not [output.text for output in notebooks.outputs(done) if output.get("name") == "stderr"]
    assert set(notebooks.marked(done, "lab_checks").values()) == {"not attempted"}
    notices = [
        o.data["text/markdown"]
        for o in notebooks.outputs(done)
        if "lab_use" in o.get("metadata", {})
    ]
    assert notices and all(text.startswith("**Using the reference") for text in notices)
    assert notebooks.marked(done, "lab_results")


def test_one_notebook_has_the_studys_parameters_and_spells_them_as_python_does():
    (source,) = [path for path in SOURCES if "study_parameters" in path.read_text("utf-8")]
    assert rewritten(source.read_text("utf-8")) == source.read_text("utf-8"), (
        "run: python run.py refresh"
    )
    (cell,) = [
        cell for cell in notebooks.read(source).cells if notebooks.tagged(cell, "parameters")
    ]
    exec(cell.source, values := {})
    assert all(values[name] == PARAMETERS[name].default for name in PARAMETERS if name != "data")


@pytest.mark.long
def test_mistakes_in_the_study_notebook_are_short_early_and_leave_no_old_study(tmp_path):
    notebook = notebooks.read(notebooks.STUDY_NOTEBOOK)
    usual, load = (cell.source for cell in notebook.cells[1:3])
    (tmp_path / "used").mkdir()
    (tmp_path / "used/study.json").touch()
    (tmp_path / "gap.csv").write_text("a,label\n1.5,x\n,y\n")
    edits = [("positive =", "postive ="), ("out = None", "out = 'used'"), ('"wdbc"', '"gap.csv"')]
    cells = [
        ["study = 'an earlier one'", usual.replace(*edit, 1), load, "assert study is None"]
        for edit in edits
    ]
    notebook.cells = [
        notebooks.nbformat.v4.new_code_cell(source) for each in cells for source in each
    ]
    NotebookClient(notebook, kernel_manager_class=own_kernel(tmp_path), allow_errors=True).execute()
    (misspelt,), (taken,), (gap,) = [output.traceback for output in notebooks.outputs(notebook)]
    assert "Did you mean 'positive'" in misspelt and "holds an earlier run" in taken
    assert "--missing drop" in gap and "In Python" in gap


@pytest.mark.long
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


@pytest.mark.long
def test_nbval_fails_on_a_changed_result(tmp_path):
    text = notebooks.shipped()[2].read_text("utf-8")
    changed = re.sub(r"(peak, J = )\d", r"\g<1>9", text)
    (tmp_path / "changed.ipynb").write_text(changed, "utf-8")
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests/nbval.cfg"]
    command = [sys.executable, "-m", "pytest", "-q", *options, "changed.ipynb"]
    assert (
        "1 failed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    )


def test_the_references_are_the_lessons_solutions():
    assert references.FILE.read_text("utf-8") == references.references(), "run: run.py refresh"


@pytest.mark.long
def test_the_project_stops_if_one_site_holds_a_whole_class(tmp_path):
    site = np.repeat(["north", "south", "east"], 40)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3))).add_prefix("x")
    table.assign(site=site, label=site == "east").to_csv(tmp_path / "t.csv", index=False)
    notebook = notebooks.read(notebooks.shipped()[14])
    _, error = execute(notebook, {"data": "t.csv", "group": "site"}, tmp_path)
    assert "leaves 0 of the class" in str(error)


@pytest.mark.parametrize("source", SOURCES, ids=stem)
def test_no_later_cell_changes_what_a_slider_draws(source):
    """A student runs all the cells first, and moves the sliders afterwards."""
    text = source.read_text("utf-8")
    statements = ast.parse(text).body
    scopes = {each.get_name(): each for each in symtable(text, source.name, "exec").get_children()}

    def read_by(scope):
        names = set(scope.get_globals()).union(*map(read_by, scope.get_children()))
        called = [scopes[name] for name in names & set(scopes) if scopes[name] is not scope]
        return names.union(*map(read_by, called))

    for k, statement in enumerate(statements):
        slider = re.match(r"show\.explore\((\w+)", ast.unparse(statement))
        if slider and slider[1] in scopes:
            later = symtable(ast.unparse(ast.Module(statements[k + 1 :], [])), source.name, "exec")
            assigned = {symbol.get_name() for symbol in later.get_symbols() if symbol.is_assigned()}
            assert not read_by(scopes[slider[1]]) & assigned, slider[1]
