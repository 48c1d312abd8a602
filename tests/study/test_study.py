import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lab
from lab.evaluation.metrics import WINDOW_METRICS, Metric
from lab.experiment.rules import RULES
from tests.helpers import two_classes

X, y = two_classes()


def with_value(value):
    changed = X.copy()
    changed[3, 2] = value
    return changed


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((with_value(np.nan), y), {}, "(?s)Missing value in column 'x2', row 3.*--missing drop"),
        ((with_value(np.inf), y), {}, "Infinite.*'x2', row 3"),
        ((X, np.zeros(120)), {}, "one class"),
        ((X, [None, *y[1:]]), {}, "Missing label in row 0"),
        ((X, np.arange(120) < 4), {}, "'True' has 4 rows, fewer than the 10 folds. Lower folds"),
        ((X, y, np.arange(120) // 30), {}, "4 groups"),
        ((X, np.arange(120) % 3), {}, "(?s)3 classes.*one_vs_rest"),
        ((X, y[1:]), {}, "one label for each"),
        ((X, y), {"lambda_min": 2, "lambda_max": 2}, "must be below lambda_max"),
        ((X, y), {"lamda_min": 1}, "Did you mean 'lambda_min'"),
        ((X, y), {"folds": 2.5}, "folds cannot be 2.5"),
        ((X, y), {"positive": "yes"}, "Unknown positive class"),
        ((np.broadcast_to(0.0, (10**6 + 1, 1)), y), {}, "limits are 1,000,000 rows"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(lab.InputError, match=message):
        lab.run_study(*arguments, **options)


@pytest.mark.long
def test_constant_features_and_an_empty_window_are_not_errors():
    for study in (lab.run_study(0 * X, y), lab.run_study(X, y, lambda_min=1e9)):
        assert study.predict(X, "window").probability.to_numpy() == approx(0.5)
        assert len(study.claims) == 15 and study.rules.accuracy.notna().all()


@pytest.mark.long
def test_the_positive_class_is_a_choice():
    one, zero = (lab.run_study(X, y, positive=label).predict(X, "window") for label in (1, 0))
    assert one.probability.to_numpy() == approx(1 - zero.probability)
    assert one.prediction.equals(zero.prediction)


@pytest.mark.long
def test_predict_equals_the_classifier_of_the_window(wdbc, wdbc_study):
    model = lab.EigenBayes(*wdbc_study.window).fit(wdbc.X, wdbc.y)
    got = wdbc_study.predict(pd.DataFrame(wdbc.X, columns=wdbc.features).iloc[:, ::-1], "window")
    assert got.probability.to_numpy() == approx(model.predict_proba(wdbc.X)[:, 1])
    assert got.sensitivity.to_numpy() == approx(
        np.linalg.norm(model.score_gradient(wdbc.X), axis=1)
    )


def test_a_new_rule_or_measure_is_one_entry(monkeypatch):
    monkeypatch.setitem(RULES, "above_one", lambda evidence: (1.0, np.inf))
    margin = Metric("margin", lambda s: abs(s.log_odds).mean(axis=1))
    monkeypatch.setitem(WINDOW_METRICS, "margin", margin)
    study = lab.run_study(X, y, folds=2)
    assert "above_one" in set(study.gains.rule)
    assert (study.summary.query("components > 0").margin > 0).all()


def test_a_study_owns_its_rows_and_its_parameters():
    mine, data = X.copy(), lab.load_data("wine")
    study, of_data = lab.run_study(mine, y, folds=3), lab.run_study(data, folds=3)
    mine *= 1000
    data.X[:] = 0  # which a released program may do to its own Dataset
    assert study.rules.equals(lab.run_study(X, y, folds=3).rules) and of_data.data.X.any()
    study.parameters["distances"].append(9)
    assert lab.run_study(X, y, folds=2).parameters["distances"] == [1, 2, 3]


@pytest.mark.parametrize("wobble", [0, 1])
def test_a_huge_column_does_not_hide_small_ones(wobble):
    huge = 1e12 + wobble * np.random.default_rng(1).integers(5, size=120)
    study = lab.run_study(np.c_[1e-6 * X, huge], y, folds=3)
    assert study.components.component.max() == 5 + wobble and study.summary.accuracy.max() > 0.8


def test_a_feature_that_pca_cannot_resolve_is_named():
    with pytest.raises(lab.InputError, match="PCA would lose 'x1'.*zscore"):
        lab.run_study(X[:, :2] * [1e12, 1e-6], y, folds=2)


def test_predict_takes_any_kind_of_missing_value():
    study = lab.run_study(X, y, folds=2, missing="impute")
    frame = pd.DataFrame(with_value(np.nan), columns=study.data.features)
    for kind in (frame.astype("Float64"), frame.astype(object).fillna(pd.NA)):
        assert study.predict(kind).equals(study.predict(frame))
    with pytest.raises(lab.InputError, match="column 'x2', row 3"):
        lab.run_study(X, y, folds=2).predict(frame.astype("Float64"))


def test_only_a_study_of_one_against_the_rest_counts_other_labels_as_negative(tmp_path):
    labels = np.where(y, "cancer", "not cancer")
    new = np.where(np.arange(120) < 10, "pending", labels)
    two = lab.run_study(X, labels, positive="cancer", folds=2)
    with pytest.warns(UserWarning, match="Not evaluated.*row 0, 1"):
        assert two.validate(X + 1e-9, new).equals(two.validate(X[10:] + 1e-9, new[10:]))
    lab.run_study(X, new, positive="cancer", one_vs_rest=True, folds=2).save(tmp_path)
    rest = lab.load_study(tmp_path)
    right = (rest.predict(X).prediction == "cancer") == (new == "cancer")
    assert rest.validate(X + 1e-9, new).set_index("metric").estimate["accuracy"] == approx(
        right.mean()
    )


def test_a_noise_table_is_read_with_the_studys_decimal_mark(tmp_path):
    pd.DataFrame({"a": X[:, 0].round(2), "label": y}).to_csv(
        tmp_path / "t.csv", sep=";", decimal=",", index=False
    )
    (tmp_path / "n.csv").write_text("feature\tsd\na\t1,250\n")
    study = lab.run_study(tmp_path / "t.csv", decimal="comma", noise=tmp_path / "n.csv", folds=2)
    assert study.parameters["noise"] == {"a": 1.25}
