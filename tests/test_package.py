"""The public surface, and what an installation carries."""

import ast
import doctest
import importlib.util
import inspect
import pydoc
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import lab
import run
from lab import show
from lab.util.parameters import PARAMETERS
from lab.util.threads import cached
from tests.helpers import ROOT
from tools.parameters_cell import STUB, stub


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


PUBLIC = [
    getattr(module, name) for module in (lab, show) for name in module.__all__ if name != "show"
]


@pytest.mark.long
@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_a_docstring_is_written_names_the_parameters_and_has_an_example_with_its_output(
    thing, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert ast.get_docstring(ast.parse(inspect.getsource(thing)).body[0])  # not a generated one
    if thing not in (lab.InputError, lab.Study):
        names = [
            name for name in inspect.signature(thing).parameters if name[0] != "_" and name != "ax"
        ]
        assert [name for name in names if not re.search(rf"\b{name}\b", thing.__doc__)] == []
    scope = {"lab": lab, "show": show, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(thing.__doc__, scope, thing.__name__, None, 0)
    assert any(each.want for each in example.examples), "the example checks no output"
    with np.printoptions():
        result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert result.attempted and not result.failed


def test_help_lists_every_parameter_and_the_version_is_the_installed_one(cli, capsys):
    text = pydoc.render_doc(lab.run_study, renderer=pydoc.plaintext)
    assert all(f"{name}=" in text for name in PARAMETERS) and "numpy" not in text
    with pytest.raises(SystemExit):
        cli("--version")
    assert capsys.readouterr().out.split()[-1] == version("gaussian-bayes-lab") == lab.__version__
    assert f"## {lab.__version__}" in (ROOT / "CHANGELOG.md").read_text("utf-8")


@pytest.mark.long
def test_the_command_line_and_first_lessons_load_nothing_heavy():
    assert not {"numpy", "numba"} & loaded_by("import lab.cli")
    lessons = (
        "import lab; from lab import show; lab.GaussianBayes, lab.check, lab.load_data('wdbc')"
    )
    assert "numba" not in loaded_by(lessons)


def test_every_dependency_is_pinned_without_urls_and_in_the_conda_file():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    pins, developer = ((ROOT / f"requirements{kind}.txt").read_text() for kind in ("", "-dev"))
    *conda, last = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    spelt = [
        line.replace("-base", "").replace("_", "-").replace("l.yaml", "l-yaml")
        for line in conda + last["pip"]
    ]
    for requirement in wanted:
        assert re.search(f"(?m)^{requirement.partition('>')[0]}==", pins) and requirement in spelt
    assert "://" not in pins + developer
    assert {line.split()[0] for line in pins.splitlines()} <= set(developer.split())


@pytest.mark.long
def test_the_installed_lab_command_starts():
    command = shutil.which("lab", path=sysconfig.get_path("scripts"))
    assert "handout" in subprocess.check_output([command, "--help"], text=True)


def test_run_py_refuses_at_once_where_the_pins_have_no_wheels():
    assert "x64" in run.unsupported("win-arm64", "ARM64")
    assert "Intel" in run.unsupported("macosx-10.9-universal2", "x86_64")
    assert (
        run.unsupported("macosx-10.9-universal2", "arm64")
        is run.unsupported("win-amd64", "ARM64")
        is None
    )


@pytest.mark.long
def test_lessons_1_to_4_load_little_code_and_nothing_of_the_study():
    sources = [str(next((ROOT / "notebooks").glob(f"0{k}_*.py"))) for k in (1, 2, 3, 4)]
    script = (
        "import matplotlib, runpy; matplotlib.use('agg')\n"
        f"for source in {sources!r}: runpy.run_path(source, run_name='__main__')"
    )
    modules = {name for name in loaded_by(script) if re.fullmatch(r"lab(\.\w+)*", name)}
    assert "lab.gaussian" in modules
    assert not [name for name in modules if re.search(r"\.study|formats|data\.table|pixels", name)]
    assert sum(lines_of_code(importlib.util.find_spec(name).origin) for name in modules) <= 2500


def lines_of_code(path):
    """Without blank lines, comments or docstrings."""
    source = Path(path).read_text("utf-8")
    lines = {k for k, line in enumerate(source.splitlines(), 1) if line.strip()[:1] not in "#"}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return len(lines)


@pytest.mark.long
def test_mypy_refuses_a_misspelt_parameter_in_a_users_script(tmp_path):
    assert STUB.read_text("utf-8") == stub(), "run: python run.py refresh"
    calls = ["run_study('wine', seed=5)", "run_study('wine', sead=5)", "load_data(lable='x')"]
    (tmp_path / "script.py").write_text("\n".join(["import lab", *(f"lab.{c}" for c in calls)]))
    command = [sys.executable, "-m", "mypy", tmp_path / "script.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.findall(r':(\d): error: Unexpected keyword argument "(\w+)"', said) == [
        ("3", "sead"),
        ("4", "lable"),
    ]


def test_a_lazy_attribute_can_be_read_from_its_class():
    assert isinstance(lab.Dataset.replicates, cached)
