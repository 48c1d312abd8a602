"""The commands and the Python that the README and the manual show, on synthetic inputs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from nbgrader.apps.nbgraderapp import NbGraderApp
from traitlets.config import Config

import lab
import run
from lab.cli.arguments import _parsers
from lab.course.assignment import _CONFIG
from lab.course.handout import student_copy
from lab.course.lessons import choose
from lab.exercise.definition import known
from lab.runs import notebooks
from tests.helpers import ROOT, noise_image, write_image
from tests.study.test_reject import measured

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a network, wait for a person, or are this very test. Only their spelling is checked.
NOT_RUN = ("lab fetch", "lab sweep data/cbis", "jupyter lab", "pip wheel", "uv pip", "lab test")


def blocks(page):
    return re.findall(
        r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8").replace("```{eval-rst}", "```rst")
    )


def commands(block):
    return [line.replace("python run.py", "lab") for line in block.splitlines()]


def each_page_with(*kinds):
    pages = [page for page in PAGES if any(kind in kinds for kind, _ in blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def test_no_command_hides_in_a_block_that_is_not_checked():
    for page in PAGES:
        lines = re.findall(
            r"(?m)^ *(?:lab|python|nbgrader|papermill) [\w-]+.*", page.read_text("utf-8")
        )
        checked = "".join(block for kind, block in blocks(page) if not kind)
        assert [line for line in lines if line not in checked] == [], page


@each_page_with("")
def test_every_command_exists_with_its_options(page):
    lines = [line for kind, block in blocks(page) if not kind for line in commands(block)]
    assert lines
    for line in lines:
        program, *words = shlex.split(line)
        if program == "lab" and words[0] not in ("test", *run.TASKS):
            assert not _parsers()[0].parse_known_args(words)[1], line
        elif program == "nbgrader":
            assert words[0] in NbGraderApp.subcommands, line
        elif program == "jupyter":
            assert find_spec(f"jupyter{words[0]}"), line
        else:
            assert program in ("lab", "cd", "papermill", "pip", "uv", ".venv/bin/python"), line


def write_inputs():
    X, y, who = measured(40)
    table = pd.DataFrame(X + y[:, None]).add_prefix("x")
    table = table.assign(
        diagnosis=np.where(y, "malignant", "benign"), patient=[f"P{k}" for k in who]
    )
    table[:90].to_excel("visits.xlsx", index=False)
    table[:90].to_csv("visits.csv", index=False)
    table[90:].to_csv("new.csv", index=False)
    for k in range(26):
        folder = Path("scans", "ab"[k % 2]) if k < 24 else Path("new-scans")
        write_image(folder / f"{k}.png", noise_image(k) >> k % 2)
    # The page's own grid is twelve whole studies, which the tests of sweeps need not repeat.
    Path("data").mkdir()
    example = (ROOT / "data/example-sweep.yaml").read_text("utf-8").partition("grid:")[0]
    Path("data/example-sweep.yaml").write_text(example + "grid:\n  seed: [0]\n", "utf-8")
    with ZipFile("submissions.zip", "w") as download:
        copy = student_copy(choose(["3"], None)[0])
        download.writestr("student_1_11_03_roc.ipynb", notebooks.nbformat.writes(copy))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@each_page_with("", "python")
def test_the_pages_examples_run_in_their_order(page, cli, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setattr("subprocess.call", lambda *command, **options: 0)  # JupyterLab's server
    request.addfinalizer(lambda: known().pop("midrange", None))  # which a page defines
    write_inputs()
    scope = {"lab": lab, "np": np, "c": Config()}  # c is nbgrader's configuration
    for kind, block in blocks(page):
        if kind == "python":
            exec(block, scope)
        for line in commands(block) if not kind else []:
            program, *words = shlex.split(line)
            if line.startswith(NOT_RUN):
                continue
            if program == "cd":
                monkeypatch.chdir(words[0])
                shutil.copy(tmp_path / "submissions.zip", "downloaded/03_roc/archive")
            elif program == "lab":
                status, said = cli(*words)
                assert status == 0, f"{line}\n{said}"
            else:
                executable = sys.executable if "python" in program else shutil.which(program)
                done = subprocess.run([executable, *words], capture_output=True, errors="replace")
                assert done.returncode == 0, f"{line}\n{done.stderr[-2000:]}"


def test_the_manuals_lines_for_nbgrader_are_those_of_a_new_course():
    """tests/course runs real nbgrader with a new course's configuration."""
    (block,) = [text for _, text in blocks(ROOT / "docs/teaching.md") if text.startswith("c.")]
    exec(block, {"c": (manual := Config())})
    course = Config()
    exec(_CONFIG, {"get_config": lambda: course})
    assert len(manual) >= 3
    for section, settings in manual.items():
        assert settings.items() <= course[section].items(), section
