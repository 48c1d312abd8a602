import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import lab
from lab import show
from lab.runs import notebooks
from lab.util.parameters import PARAMETERS
from tests.helpers import noise_image, said_by, two_classes, write_image, write_notebook
from tests.study.test_reject import measured


@pytest.mark.long
def test_a_table_from_study_to_prediction(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = two_classes(60, 3)
    frame = pd.DataFrame(X, columns=["$x_{$", "=1+1", "<script>"])
    frame = frame.assign(**{"<script> id": range(60), "kind": np.where(y, "=1+1", "<script>$x_{$")})
    frame.to_csv("my {table}.csv", sep=";", decimal=",", index=False)
    options = ["--label", "kind", "--folds", 3, "--lambda-min", "0.5"]
    status, said = cli("study", "--data", "my {table}.csv", *options, "--out", "a {b}")
    assert status == 0 and "60 rows, 3 features" in said and "Positive class: '=1+1'" in said
    out = tmp_path / "a {b}"
    assert f"Report: {out.resolve() / 'report.html'}" in said
    report = (out / "report.html").read_text("utf-8")
    assert "<script" not in report and "<code>&lt;script&gt;$x_{$</code>" in report
    assert "<title>my {table}.csv: =1+1 against &lt;script&gt;$x_{$</title>" in report
    assert "Compiling" not in report and report.count("<details") == 2
    assert r"$<$script$>$\$x\_\{\$" in (out / "methods.tex").read_text("utf-8")
    assert {"predictions.csv", "evaluation.csv", "model.json"} <= {
        path.name for path in out.iterdir()
    }
    assert "Your window is λ &gt; 0.5" in report and "evidence" in report
    assert (out / "notebook.ipynb").exists() and len(list(out.glob("figures/*.p[nd][gf]"))) == 12
    assert lab.load_study(out).windows.equals(lab.run_study(X, y, folds=3, lambda_min=0.5).windows)

    assert (
        cli("predict", out, "--data", "my {table}.csv", "--out", "scores.csv", "--model", "window")[
            0
        ]
        == 0
    )
    scores, model = pd.read_csv("scores.csv"), lab.EigenBayes(0.5).fit(X, y)
    assert scores.probability.to_numpy() == approx(model.predict_proba(X)[:, 1])
    assert set(scores.positive_class) == {"'=1+1"} and list(scores.row) == list(range(2, 62))
    assert cli("predict", out, "--data", "my {table}.csv", "--out", "scores.csv")[0] == 2
    frame.drop(columns="=1+1").to_csv("less.csv")
    assert (
        "lacks the feature columns '=1+1'"
        in cli("predict", out, "--data", "less.csv", "--out", "x")[1]
    )


@pytest.mark.long
def test_a_folder_of_images(cli, tmp_path):
    for k in range(24):
        write_image(tmp_path / "images" / "ab"[k % 2] / f"{k}.png", noise_image(k) >> k % 2)
    options = ["--folds", 3, "--distances", 1, "--out", tmp_path / "out"]
    status, said = cli("study", "--data", tmp_path / "images", *options)
    assert status == 0 and "24 rows, 52 features" in said
    accuracy = lab.load_study(tmp_path / "out").rules.groupby("rule").accuracy.mean()
    assert accuracy["one_standard_error"] == 1  # in every fold: one class is half as bright


@pytest.mark.long
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--fold", 3], "Did you mean '--folds'"),
        (["--n_jobs", 0], "-1 or a number of threads"),
        (["--scaling", "minmax"], "'none' or 'zscore'"),
        (["--lambda_min", 2, "--lambda_max", 1], "must be below"),
        (["--data", "nowhere.csv"], "no file or folder"),
        (["--data", "wine", "--folds", 90], "lab study: Class 'class_1' has 71 rows"),
    ],
)
def test_bad_input_leaves_nothing_behind(cli, tmp_path, words, message):
    status, said = cli("study", *words, "--out", tmp_path / "out")
    assert status == 2 and message in said and "Traceback" not in said
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_each_warning_is_given_once(cli, tmp_path, monkeypatch):
    X, y = two_classes(60, 3)
    table = tmp_path / "table.csv"
    pd.DataFrame(X).add_prefix("x").assign(label=y, dose=y + 0.5).to_csv(table, index=False)
    reading = "import lab.show; lab.show.setup(); lab.load_data(data)"
    later = "from lab.errors import warn; warn('Later.'); 1 / 0"
    study = write_notebook(tmp_path / "study.ipynb", "data = None", reading, later)
    monkeypatch.setattr(notebooks, "STUDY_NOTEBOOK", study)
    said = cli("study", "--data", table, "--out", tmp_path / "out")[1]
    assert said.count("alone separates") == said.count("Warning: Later.") == 1
    assert "--drop it" in said
    assert "--drop it" in (tmp_path / "out-failed/notebook.ipynb").read_text("utf-8")


@pytest.mark.long
def test_a_folder_with_work_in_it_is_refused(cli, tmp_path):
    (tmp_path / "mine.txt").touch()
    assert cli("study", "--out", tmp_path) == (
        2,
        f"lab study: {tmp_path} already exists, and is left as it is. Choose another name.\n",
    )


def test_an_unwritable_out_is_refused_first_and_by_its_name(cli, tmp_path):
    (tmp_path / "file").touch()
    for words in (["study"], ["sweep", "no.yaml"], ["predict", "no", "--data", "no"], ["site"]):
        status, said = cli(*words, "--out", tmp_path / "file/out")
        assert status == 2 and f"{tmp_path / 'file/out'} cannot be written" in said


@pytest.mark.long
def test_a_dead_kernel_is_named_and_its_run_is_kept(cli, tmp_path, monkeypatch):
    dies = write_notebook(
        tmp_path / "dies.ipynb", "a = 1", "print('so far')", "import os; os._exit(1)"
    )
    monkeypatch.setattr(notebooks, "STUDY_NOTEBOOK", dies)
    status, said = cli("study", "--out", tmp_path / "out")
    assert status == 2 and "The kernel died in cell 3" in said and "out-failed" in said
    assert (
        notebooks.outputs(notebooks.read(tmp_path / "out-failed/notebook.ipynb"))[0].text
        == "so far\n"
    )


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = two_classes(160, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(site=["x", "y", "Y", "z"] * 40, label=y)
    frame[:80].to_csv("old.csv", index=False)
    frame[80:].to_csv("new.csv", index=False)
    lab.run_study(lab.load_data("old.csv", encode="site"), folds=3).save("study")
    return frame[80:]


@pytest.mark.long
def test_predict_says_its_model_and_validates_against_labels(cli, saved):
    status, said = cli(
        "predict", "study", "--data", "new.csv", "--out", "s.csv", "--model", "noise_aware"
    )
    scores = pd.read_csv("s.csv")
    assert status == 0 and "--model noise_aware" in said
    assert "flip_probability" not in scores  # the study was told of no noise
    assert (
        f"{roc_auc_score(saved.label, scores.probability):.3f} (" in said and "Warning" not in said
    )
    said = cli("predict", "study", "--data", "old.csv", "--out", "t.csv")[1]
    assert f"--model {lab.load_study('study').recommended}" in said and "cannot validate" in said
    assert (
        "Did you mean 'window'"
        in cli("predict", "study", "--data", "new.csv", "--out", "u", "--model", "widow")[1]
    )


def test_predict_marks_a_row_without_features_and_names_an_unseen_category(cli, saved):
    Path("a.csv").write_text("id,a,b,site\np1,0.5,1.5,X\np2,,,\np3,1,2,z\n")
    assert "no features: row 3" in cli("predict", "study", "--data", "a.csv", "--out", "s.csv")[1]
    scores = pd.read_csv("s.csv")
    assert list(scores.probability.isna()) == list(scores.note.notna()) == [False, True, False]
    Path("b.csv").write_text("a,b,site\n0.5,1.5,mars\n")
    status, said = cli("predict", "study", "--data", "b.csv", "--out", "t.csv")
    assert status == 2 and "never saw: 'mars', first in row 2. It knows 'x', 'y', 'z'" in said


@pytest.mark.long
def test_help_lists_every_parameter(cli, capsys):
    with pytest.raises(SystemExit):
        cli("study", "--help")
    said = capsys.readouterr().out
    assert all(f"--{name}" in said for name in PARAMETERS)


@pytest.mark.parametrize("spread", [0, 1], ids=["a file", "no safe file"])
def test_the_reports_command_works_as_printed(spread, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, who = measured(60)
    X[y == 1] *= 1 + 5 * spread  # which only a quadratic classifier can use
    frame = pd.DataFrame(X).add_prefix("x").assign(flag=1.0 * (who == 0), label=y)
    frame.assign(**{"patient id": who}).to_csv("new.csv", index=False)
    study = lab.run_study("new.csv", noise="repeats", folds=3)
    text, shown = said_by(lambda: show.report(study, "model", out="."), monkeypatch)
    study.save(".")
    (command,) = [data["text/plain"] for data, _ in shown if "text/plain" in data]
    assert command.endswith('--group "patient id"') and cli(*shlex.split(command)[1:])[0] == 0
    assert len(pd.read_csv("scores.csv")) == 60
    assert Path("model.json").exists() == ("No model file is written" not in text) == (not spread)


@pytest.mark.long
def test_help_survives_a_pipe_with_a_small_encoding():
    command = [sys.executable, "-m", "lab", "study", "--help"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert done.returncode == 0 and b"--direction" in done.stdout
