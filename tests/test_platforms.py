"""Rehearsals of installing: among Colab's versions, and from a student copy's first cell."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from lab.runs import notebooks
from tests.helpers import ROOT, SHARED, served

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Colab and hubs run Linux"),
]
RUN = """\
import sys, nbclient, nbformat
for path in sys.argv[1:]:
    nbclient.NotebookClient(nbformat.read(path, 4), kernel_name="python3", timeout=900).execute()
"""


def call(*command, **options):
    own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    own["PATH"] = f"{Path(command[0]).parent}{os.pathsep}{own['PATH']}"
    done = subprocess.run(command, capture_output=True, text=True, env=own, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT)
    return next(folder.glob("*.whl"))


def new_python(folder, *packages):
    venv.create(folder, with_pip=True)
    python = folder / "bin/python"
    call(python, "-m", "pip", "install", "-q", "--no-compile", *packages)
    return python


def test_on_colab_a_download_from_a_site_installs_changes_no_version_and_all_notebooks_run(
    cli, page, tmp_path
):
    pins = SHARED.parent / "colab.txt"
    if not pins.exists():
        pytest.skip("needs Colab's versions in ../shared/colab.txt")
    python = new_python(tmp_path / "colab", "-r", pins)
    before = set(call(python, "-m", "pip", "freeze").splitlines())
    assert len(before) > len(re.findall("==", pins.read_text())) and "gaussian" not in str(before)
    assert cli("site", "--out", tmp_path / "course/pages", "--lessons", 2)[0] == 0
    with served(tmp_path) as address:
        page.goto(f"{address}/course/pages/notebooks/02_fisher.html")
        with page.expect_download() as download:
            page.locator("a.download").click()
        download.value.save_as(tmp_path / "mine.ipynb")
        call(python, "-c", RUN, "mine.ipynb", cwd=tmp_path)
    assert before < set(call(python, "-m", "pip", "freeze").splitlines())
    call(python, "-c", RUN, *notebooks.shipped(), cwd=tmp_path)
    shutil.rmtree(tmp_path / "colab")


def test_a_copy_in_an_empty_environment_installs_the_package_and_runs(wheel, cli, tmp_path):
    assert cli("handout", tmp_path / "class", "--lessons", 1, "--install", wheel)[0] == 0
    python = new_python(tmp_path / "hub", "ipykernel", "nbclient")
    assert "gaussian" not in call(python, "-m", "pip", "freeze")
    call(python, "-c", RUN, tmp_path / "class/01_gaussian_bayes.ipynb", cwd=tmp_path)
    assert "gaussian" in call(python, "-m", "pip", "freeze")
    # An installed package makes a site's wheel from its own files.
    repack = "import pathlib, lab.course.installing as i; print(i.write_wheel(pathlib.Path()))"
    repacked = tmp_path / call(python, "-c", repack, cwd=tmp_path).strip()
    call(python, "-m", "pip", "install", "-q", "--force-reinstall", "--no-deps", repacked)
    assert call(python.with_name("lab"), "handout", "again", "--lessons", "2", cwd=tmp_path)
    shutil.rmtree(tmp_path / "hub")
