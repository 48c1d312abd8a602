"""A study invents nothing: no noise, no patient, no value. Every input is synthetic."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import lab
from lab.study import export
from lab.study.report import Report
from tests.helpers import QUICK, two_classes


def table(rows=120, seed=0, **columns):
    X, y = two_classes(rows, 3, seed, gap=0.7)
    labels = np.where(y, "relapse", "disease-free")
    return pd.DataFrame(X, columns=list("abc")).assign(label=labels, **columns)


def test_the_rows_of_a_site_are_separate_cases(cli, tmp_path):
    sites = np.random.default_rng(0).integers(20, size=600)
    study = lab.run_study(table(600, site_id=sites), group="site_id", **QUICK)
    study.export(tmp_path / "m.json")
    model = lab.load_model(tmp_path / "m.json")
    assert model.origin["cases"] == [300, 300]
    people = lab.run_study(table(600, patient=sites), group="patient", **QUICK)
    assert people._cases == [20, 20]

    new = table(600, 1, site_id=sites)
    new.to_csv(tmp_path / "new.csv", index=False)
    command = ["predict", tmp_path / "m.json", "--data", tmp_path / "new.csv", "--out"]
    _, said = cli(*command, tmp_path / "s.csv")
    assert "recall (relapse)" in said and "specificity (disease-free)" in said
    scores = pd.read_csv(tmp_path / "s.csv")
    auc = roc_auc_score(scores.label == "relapse", scores.probability)
    assert pd.read_csv(tmp_path / "s-validation.csv").estimate[0] == approx(auc) and auc < 0.9
    with pytest.warns(UserWarning, match="hold both classes"):
        assert model.validate(new, new.label, new.site_id).estimate[0] == approx(auc)
    _, said = cli(*command, tmp_path / "by-site.csv", "--group", "site_id")
    assert "not evaluated. 20 groups hold both classes" in said


def test_with_no_noise_there_are_no_flips(tmp_path):
    frame = table()
    study = lab.run_study(frame, **QUICK)
    study.export(tmp_path / "m.json", "noise_aware")
    study.save(tmp_path)
    model = lab.load_model(tmp_path / "m.json")
    model.predict(frame).to_csv(tmp_path / "scores.csv")
    model.validate(frame, frame.label, np.arange(120) % 60).to_csv(tmp_path / "validation.csv")
    for path in tmp_path.iterdir():
        assert "flip" not in path.read_text("utf-8").replace('"max_flips"', ""), path
    methods = export.markdown(study)
    assert "regularised Gaussian Bayes" in methods and "noise" not in methods
    assert "recall (relapse)" in Report(study).table_metrics().index
    plain = lab.NoiseAwareBayes().fit(study.data.X, study.data.y)
    assert model.predict(frame).probability.values == approx(
        plain.predict_proba(study.data.X)[:, 1]
    )
    eigen = lab.EigenBayes().fit(study.data.X, study.data.y)
    for call in (plain.flip_probability, eigen.flip_probability, lambda X: study.noise_sources):
        with pytest.raises(lab.InputError, match="noise"):
            call(study.data.X)


def test_a_missing_category_becomes_the_commonest_one():
    frame = table(ward=(["u"] * 2 + ["v"] * 3 + ["w"] * 2 + [""]) * 15)
    study = lab.run_study(frame, encode="ward", missing="impute", **QUICK)
    assert study.predict(frame[7:8]).probability.item() == approx(
        study.predict(frame[7:8].assign(ward="v")).probability.item()
    )


def test_a_pipeline_with_its_own_imputer_gets_the_missing_values():
    frame = table()
    frame.loc[frame.a > 0.5, "a"] = np.nan
    imputers = {"zero": SimpleImputer(strategy="constant", fill_value=3), "knn": KNNImputer()}
    own = {name: make_pipeline(each, LogisticRegression()) for name, each in imputers.items()}
    study = lab.run_study(frame, missing="impute", classifiers=own, noise=0.1, **QUICK)
    X, y = study.data.X, study.data.y
    for name, pipeline in own.items():
        rows = study.predictions[study.predictions.method == name]
        tested = (rows.fold == 0).to_numpy()
        expected = pipeline.fit(X[~tested], y[~tested]).predict_proba(X[tested])[:, 1]
        assert rows.probability[tested].values == approx(expected)
        expected = pipeline.fit(X, y).predict_proba(X)[:, 1]
        assert study.predict(X, name).probability.values == approx(expected)


@pytest.mark.parametrize("patients", [1, 3, 9])
def test_a_feature_of_a_few_patients_leaves_no_value_in_the_model_file(tmp_path, patients):
    frame = table(rare=np.nan, patient=np.arange(120) % 60)
    frame.loc[frame.patient < patients, "rare"] = 4321.5 + frame.patient
    study = lab.run_study(frame, missing="impute", **QUICK)
    study.export(tmp_path / "m.json")
    record = json.loads((tmp_path / "m.json").read_text("utf-8"))
    assert record["medians"][3] == 0 and record["classifier"]["weights"][3] == approx(0, abs=1e-12)
    assert "432" not in str([record["ranges"], record["classifier"]["centre"][3]])
    assert "ignores 'rare'" in str(study.data)


@pytest.mark.long
def test_numba_compiles_where_it_cannot_cache():
    code = (
        "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
        "import lab, numpy; print(len(lab.haralick(numpy.eye(9, dtype='u1'))))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=os.environ)
    assert done.stdout.strip() == b"156", done.stderr
