"""The replication on mammograms: its download, and its committed results."""

import shutil
import subprocess

import pandas as pd
import pytest
from pytest import approx

import lab
from lab import mixture
from lab.compiled import em
from lab.runs import notebooks
from lab.runs.execution import execute
from tests.helpers import ROOT, noise_image, write_image
from tools import masses, replicate


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A local stand-in for the public one, with synthetic images, and a later commit."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = tmp_path / "repository"
    for k, kind in enumerate(["false", "true"]):
        name = f"{masses.CROPS}/val/is_benign_{kind}/x__P_0001{k}_image.png"
        write_image(folder / name, noise_image(k))
    write_image(folder / "dataset16062024/bcdr/val/is_benign_true/other.png", noise_image(9))
    monkeypatch.setattr(masses, "SHA256", masses.checksum(folder))

    def git(*words):
        named = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        return subprocess.check_output(["git", *named, *words], cwd=folder, text=True).strip()

    git("init")
    git("add", ".")
    git("commit", "-m", "The crops")
    monkeypatch.setattr(masses, "COMMIT", git("rev-parse", "HEAD"))
    git("config", "uploadpack.allowAnySHA1InWant", "true")
    git("config", "uploadpack.allowFilter", "true")
    write_image(folder / name, noise_image(5))
    git("commit", "-am", "A later change")
    return folder


def test_the_crops_come_from_the_pinned_commit_and_no_other_image_does(repository, tmp_path):
    manifest = masses.get(repository.as_uri(), tmp_path / "out")
    assert masses.checksum(tmp_path / "out") == masses.SHA256
    assert len(list((tmp_path / "out").rglob("*.png"))) == 2
    data = lab.load_data(manifest)
    assert list(data.y) == ["malignant", "benign"] and list(data.groups) == ["P_00010", "P_00011"]
    with pytest.raises(lab.InputError, match="already exists"):
        masses.get(repository.as_uri(), tmp_path / "out")


def test_other_crops_are_refused_and_nothing_is_written(repository, tmp_path):
    for source, words in {repository: "not the expected", tmp_path: "git fetch failed"}.items():
        with pytest.raises(lab.InputError, match=words):
            masses.get(str(source), tmp_path / "out")
    assert not (tmp_path / "out").exists()


reference_values = pytest.mark.parametrize(
    ("protocol", "accuracies", "coefficients"),
    [  # from release 0.5.0, at no threshold, 1e-5, 1 and 1e5
        ("as printed", [0.579, 0.610, 0.592, 0.537], [1, 0.992, 0.097, 0]),
        ("corrected", [0.569, 0.598, 0.590, 0.536], [1, 0.992, 0.069, 0]),
    ],
)


def landmarks(windows):
    curves = windows.query("lambda_max == inf").groupby("lambda_min")
    return curves[["accuracy", "sensitivity"]].mean().loc[[0, 1e-5, 1, 1e5]]


@reference_values
def test_the_committed_curves_are_near_the_reference_values(protocol, accuracies, coefficients):
    windows = pd.read_csv(ROOT / "data/masses-windows.csv")
    means = landmarks(windows.query(f"protocol == {protocol!r} and seed == 0"))
    # Bins lead EM to other, equally likely mixtures. Another seed moves an accuracy as far.
    assert means["accuracy"].to_numpy() == approx(accuracies, abs=0.007)
    assert means["sensitivity"].to_numpy() == approx(coefficients, abs=6e-4)


@pytest.mark.slow
@reference_values
def test_without_bins_the_study_gives_the_reference_values(
    protocol, accuracies, coefficients, shared, tmp_path, monkeypatch
):
    monkeypatch.setattr(em, "_MANY", float("inf"))
    monkeypatch.setattr(mixture, "fit_sorted", em.fit_sorted.py_func)  # which reads _MANY anew
    manifest = masses.get(str(shared / "cbis-masses"), tmp_path / "masses")
    last_angle, fold_by = (180, "row") if protocol == "as printed" else (135, "group")
    study = lab.run_study(manifest, angles=[0, 45, 90, last_angle], fold_by=fold_by)
    means = landmarks(study.windows)
    # EM has changed since that release, which moves up to two of the 1,698 predictions.
    assert means["accuracy"].to_numpy() == approx(accuracies, abs=6e-4 + 2 / 1698)
    assert means["sensitivity"].to_numpy() == approx(coefficients, abs=6e-4)


@pytest.mark.slow
def test_the_sweep_rebuilds_a_committed_run(shared, tmp_path):
    masses.get(str(shared / "cbis-masses"), tmp_path / "downloads/cbis-masses")
    plan = (ROOT / "data/masses.yaml").read_text("utf-8").replace("[0, 1, 2]", "[1]")
    (tmp_path / "masses.yaml").write_text(plan, "utf-8")
    for name, table in replicate.of_masses(tmp_path / "masses.yaml", tmp_path / "out").items():
        stored = pd.read_csv(ROOT / f"data/{name}.csv").query("seed == 1")
        assert len(stored) == len(table)
        for column in {"accuracy", "eigenvalue", "after"} & set(table):
            close = {"rel": 0.01, "abs": 0.02}
            assert table[column].to_numpy() == approx(stored[column].to_numpy(), **close)


@pytest.mark.long
def test_notebook_9_computes_its_results_from_a_folder(tmp_path):
    for k in range(40):
        kind = ["true", "false"][k % 2]
        write_image(tmp_path / f"crops/is_benign_{kind}/P_{k:05}.png", noise_image(k) >> k % 2)
    notebook = notebooks.read(ROOT / "notebooks/09_image_study.ipynb")
    check = "assert windows.accuracy.max() == 1 and len(claims) == 90"
    notebook.cells.append(notebooks.nbformat.v4.new_code_cell(check))
    assert execute(notebook, {"masses": "crops"}, tmp_path, quick_exit=True)[1] is None
