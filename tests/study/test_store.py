"""Saved studies. The folders format_* are as releases wrote them, of synthetic rows: never edit."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lab
from lab import show
from tests.helpers import ROOT, said_by
from tests.study.test_study import with_value, y

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# What each release's own `recommended` gave for the folder.
ADVISED = {
    "2": "noise_aware",
    "3": "deferring",
    "4": "deferring",
    "4_release": "deferring",
    "5": "tuned_logistic_regression",
    "6": "regularised_qda",
}
PARTS = ["experiment", "claims", "answer", "evaluation", "flips", "paste", "model"]


def test_a_saved_study_comes_back_whole(tmp_path):
    frame = pd.DataFrame(with_value(np.nan), columns=["=1+1", "<script>", "$x_{$", "é", "NA"])
    labels, groups = np.where(y, "=cmd", "-"), [f"@{k // 2}" for k in range(120)]
    study = lab.run_study(
        frame, labels, groups, missing="impute", noise=0.1, folds=3, lambda_max=np.inf
    )
    rules, claims = study.rules, study.claims
    tables = {name: getattr(study, name) for name in ("predictions", "evaluation", "noise_sources")}
    study.save(tmp_path)
    loaded = lab.load_study(tmp_path)
    assert loaded.recommended == study.recommended and loaded.tables.keys() == study.tables.keys()
    for name, table in tables.items():
        pd.testing.assert_frame_equal(loaded._stored.tables[name], table, check_exact=True)
    assert loaded.windows.equals(study.windows) and loaded.components.equals(study.components)
    assert loaded.rules.equals(rules) and loaded.claims.equals(claims)
    assert (loaded.parameters, loaded.window) == (study.parameters, study.window)
    assert list(loaded.data.groups) == groups and loaded.predict(frame).equals(study.predict(frame))
    assert (tmp_path / "windows.csv").read_text().partition("\n")[0] == (
        "fold,lambda_min,lambda_max,components,accuracy,balanced_accuracy,auc,log_loss,"
        "sensitivity,gradient_rms"
    )
    assert not any("=cmd" in path.read_text("utf-8") for path in tmp_path.glob("*.csv"))
    with pytest.raises(lab.InputError, match="already exists"):
        study.save(tmp_path)


def test_format_1_still_opens_and_predicts():
    """tests/study/format_1 holds a study of synthetic rows. Never regenerate it."""
    saved = lab.load_study(ROOT / "tests/study/format_1")
    fresh = lab.run_study(saved.data, **saved.parameters)
    assert saved.windows.to_numpy() == approx(fresh.windows.to_numpy())
    assert saved.predict(saved.data.X, "window").score.to_numpy() == approx(
        fresh.predict(saved.data.X, "window").score
    )
    assert (saved.data.positive, len(saved.claims)) == ("ill", 6)
    assert saved.rules.equals(
        pd.read_csv(ROOT / "tests/study/format_1/rules.csv", engine="pyarrow")
    )
    ours = [s.predictions.query("method == 'noise_aware'").probability for s in (saved, fresh)]
    assert ours[0].to_numpy() == approx(ours[1]) and len(saved.evaluation) == len(fresh.evaluation)
    for part in ("answer", "claims", "paste"):
        lab.show.report(saved, part)


def test_damaged_and_newer_folders_are_refused(tmp_path):
    with pytest.raises(lab.InputError, match="not a complete saved study"):
        lab.load_study(tmp_path)
    folder = shutil.copytree(ROOT / "tests/study/format_1", tmp_path / "copy")
    (folder / "data.csv").write_text((folder / "data.csv").read_text().replace("7", "8"))
    with pytest.raises(lab.InputError, match="has changed"):
        lab.load_study(folder)
    (folder / "study.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(lab.InputError, match="Upgrade"):
        lab.load_study(folder)


@pytest.mark.parametrize("resaved", [False, True])
@pytest.mark.parametrize("cut", ["line", "digit"])
def test_a_truncated_table_is_refused_by_name(tmp_path, resaved, cut):
    folder, old = tmp_path / "copy", ROOT / "tests/study/format_2"
    lab.load_study(old).save(folder) if resaved else shutil.copytree(old, folder)
    text = (folder / "evaluation.csv").read_text()
    (folder / "evaluation.csv").write_text(
        "".join(text.splitlines(True)[:-13]) if cut == "line" else text[:-2]
    )
    with pytest.raises(lab.InputError, match="evaluation.csv is not whole"):
        lab.load_study(folder)


@pytest.mark.long
@pytest.mark.parametrize("name", ADVISED)
def test_a_stored_study_keeps_its_tables_and_its_advice(name, tmp_path, monkeypatch):
    old = ROOT / f"tests/study/format_{name}"
    monkeypatch.setattr("lab.advice.comparison.compare", None)  # nothing may be compared again
    study = lab.load_study(old)
    study.save(tmp_path)
    assert {path.name for path in old.iterdir()} == {path.name for path in tmp_path.iterdir()}
    for path in old.iterdir():
        if path.name != "study.json":
            assert (tmp_path / path.name).read_text("utf-8") == path.read_text("utf-8"), path.name
    again = lab.load_study(tmp_path)
    assert study.recommended == again.recommended == ADVISED[name]
    assert again.predict(study.data).equals(study.predict(study.data))
    for part in PARTS:
        assert said_by(lambda part=part: show.report(again, part), monkeypatch)[0], part


@pytest.mark.parametrize("name", ["4", "4_release", "5", "6"])
def test_a_folder_scores_from_its_own_model_file(name, monkeypatch):
    folder = ROOT / f"tests/study/format_{name}"
    monkeypatch.setattr("lab.study.study.fit_model", None)
    study = lab.load_study(folder)
    assert study.predict(study.data).equals(
        lab.load_model(folder / "model.json").predict(study.data)
    )


def test_a_classifier_that_has_gone_is_fitted_as_its_successor_or_named():
    study = lab.load_study(ROOT / "tests/study/format_3")
    assert study.predict(study.data, "deferring").equals(study.predict(study.data, "noise_aware"))
    assert len(study.tables["front"]) == 29
    with pytest.raises(lab.InputError, match="Only the results of 'widened'"):
        study.predict(study.data, "widened")
    with pytest.raises(lab.InputError, match="has no table protocol"):
        _ = study.protocol


def test_an_old_note_that_names_patients_is_kept_and_not_reported(monkeypatch):
    study = lab.load_study(ROOT / "tests/study/format_4_release")
    assert "'P00_1' is of 'P00'" in str(study.data)
    assert "P00" not in said_by(lambda: show.describe(study), monkeypatch)[0]


def test_what_is_saved_does_not_depend_on_what_was_read(tmp_path):
    for name in ("read", "unread"):
        study = lab.run_study("wine", folds=2, gaussians=1)
        old = lab.load_study(ROOT / "tests/study/format_1")
        if name == "read":
            _ = study.claims, study.recommended, old.gains, old.recommended
        study.save(tmp_path / name / "new")
        old.save(tmp_path / name / "old")
    for path in (tmp_path / "read").glob("*/*"):
        twin = tmp_path / "unread" / path.parent.name / path.name
        assert path.read_bytes() == twin.read_bytes()
