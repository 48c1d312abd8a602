from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logit
from scipy.stats import multivariate_normal
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import lab
from lab.advice.classifiers import CLASSIFIERS
from lab.advice.own_classifiers import OwnClassifier
from lab.evaluation.flips import estimate
from lab.evaluation.intervals import evaluate
from lab.evaluation.metrics import METRICS, Sample
from tests.helpers import two_classes

OURS, PEER = "noise_aware", "tuned_logistic_regression"


def points(study):
    return study.evaluation.pivot(index="method", columns="metric", values="estimate")


def of(study, method):
    return study.predictions.query("method == @method").sort_values("row")


def repeated(seed=0):
    rng, cases = np.random.default_rng(seed), np.repeat(np.arange(200), 3)
    X = (rng.normal(size=(200, 3)) + np.arange(200)[:, None] % 2)[cases]
    return X + rng.normal(size=(600, 3)) * [0.5, 0.1, 0.1], cases % 2, cases


def test_predictions_are_those_of_the_public_estimators(wdbc, wdbc_study):
    assert list(wdbc_study.predictions)[:4] == ["row", "fold", "method", "probability"]
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    for name, model in {
        OURS: lab.NoiseAwareBayes(),
        "no_threshold": lab.EigenBayes(),
    }.items():
        theirs = cross_val_predict(
            model, wdbc.X, wdbc.is_positive, cv=folds, method="predict_proba"
        )
        assert of(wdbc_study, name).probability.to_numpy() == approx(theirs[:, 1], abs=1e-5)
        scored, model = wdbc_study.predict(wdbc.X, name), model.fit(wdbc.X, wdbc.is_positive)
        assert scored.probability.to_numpy() == approx(model.predict_proba(wdbc.X)[:, 1], abs=1e-6)


def test_pooled_metrics_against_scikit_learn(wdbc, wdbc_study):
    y, table = wdbc.is_positive, points(wdbc_study)
    for method in (OURS, "no_threshold", "majority"):
        p = of(wdbc_study, method).probability.to_numpy()
        theirs = {
            "auc": metrics.roc_auc_score(y, p),
            "average_precision": metrics.average_precision_score(y, p),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, p > 0.5),
            "recall": metrics.recall_score(y, p > 0.5),
            "specificity": metrics.recall_score(~y, p <= 0.5),
            "ppv": metrics.precision_score(y, p > 0.5, zero_division=np.nan),
            "npv": metrics.precision_score(~y, p <= 0.5),
            "log_loss": metrics.log_loss(y, p),
            "brier": metrics.brier_score_loss(y, p),
        }
        assert dict(table.loc[method, list(theirs)]) == approx(theirs, nan_ok=True)
    pooled = wdbc_study.compare().groupby("method").calibration_error.mean()
    assert pooled.to_numpy() == approx(table.calibration_error[pooled.index].to_numpy())


def test_calibration_error_by_hand_and_on_a_calibrated_score():
    error = METRICS["calibration_error"].of
    by_hand = Sample(np.array([1, 0, 1, 1], bool), np.array([logit(0.25)] * 2 + [99, 99]))
    assert error(by_hand) == approx(0.125)
    p, luck = np.random.default_rng(0).random((2, 569))
    assert error(Sample(luck < p, logit(p))) < 0.07


def frame_of(y, cases, **scores):
    common = {"truth": y, "case": cases, "flipped": 0.0, "flip_probability": 0.0}
    return pd.concat(pd.DataFrame(common).assign(method=m, log_odds=a) for m, a in scores.items())


def test_intervals_cover_resample_groups_and_are_paired():
    rng, covered, rows = np.random.default_rng(0), [], np.arange(150)
    y = rows // 3 % 3 == 0
    for seed in range(100):  # each case is three copies of one score, whose true AUC is Φ(1/√2)
        a = np.repeat(rng.normal(size=50) + y[::3], 3)
        table = evaluate(frame_of(y, rows // 3, a=a), ["auc"], seed)[0]
        covered.append(table.low[0] < 0.76025 < table.high[0])
    assert 0.89 <= np.mean(covered) < 1
    twins = frame_of(y, rows, a=a, b=a + 0.02 * rng.normal(size=150))
    each, gaps = evaluate(twins, ["auc"], 0, against=["a"])
    assert gaps.high[0] - gaps.low[0] < (each.high[0] - each.low[0]) / 10
    perfect = evaluate(frame_of(y, rows, a=2.0 * y - 1), ["auc"], 0)[0]
    assert 0.9 < perfect.low[0] < perfect.estimate[0] == 1


def test_no_flips_at_all_has_an_interval_that_reaches_the_other_folds_cut():
    rows = np.arange(200)
    y, fold, chance = rows % 2 == 0, rows // 100, np.where(rows < 50, 0.3, 0.0)
    cut = np.where(fold == 0, 0.1, 0.5)  # the second would have let 50 flips through
    frame = frame_of(y, rows, a=2.0 * y - 1).assign(fold=fold, threshold=0.0, cut=cut)
    frame = frame.assign(flip_probability=chance, flipped=1.0 * (chance > 0), decided=chance <= cut)
    flips = (
        evaluate(frame, ["decided_flip_rate"], 0)[0].set_index("metric").loc["decided_flip_rate"]
    )
    assert flips.low == flips.estimate == 0 and 0.25 < flips.high < 0.4


def test_a_cross_validated_interval_is_1_2_times_the_standard_error_of_a_mean(wdbc, wdbc_study):
    errors = (of(wdbc_study, "no_threshold").probability - wdbc.is_positive) ** 2
    row = wdbc_study.evaluation.query("method == 'no_threshold' and metric == 'brier'").iloc[0]
    assert (row.high - row.estimate) / (1.96 * errors.sem()) == approx(1.2, abs=0.1)


def test_a_log_loss_means_one_thing_even_after_a_confident_mistake():
    X, y = two_classes(90, 1, gap=30)
    y[0] = 1
    study = lab.run_study(X, y, folds=3, gaussians=1)
    by_fold = study.compare().query("method == 'no_threshold'").log_loss.mean()
    window = study.summary.query("lambda_min == 0 and lambda_max == inf").log_loss.item()
    assert of(study, "no_threshold").log_odds.iloc[0] < -100  # which no clipped probability holds
    assert [points(study).log_loss["no_threshold"], by_fold] == approx([window] * 2)


def test_the_untuned_peers_are_scikit_learns_and_scipys(wdbc, wdbc_study):
    X, y, folds = wdbc.X, wdbc.is_positive, StratifiedKFold(10, shuffle=True, random_state=0)
    lda = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto"))
    theirs = cross_val_predict(lda, X, y, cv=folds, method="decision_function")
    assert of(wdbc_study, "shrinkage_lda").log_odds.to_numpy() == approx(theirs)
    for train, test in folds.split(X, y):
        Z = StandardScaler().fit(X[train]).transform(X)
        low, high = (
            multivariate_normal(part.mean(0), np.cov(part.T, ddof=0) + 0.1 * np.eye(30)).logpdf(
                Z[test]
            )
            + np.log(len(part))
            for part in (Z[train][~y[train]], Z[train][y[train]])
        )
        assert of(wdbc_study, "regularised_qda").log_odds.to_numpy()[test] == approx(high - low)


def test_every_method_predicts_and_its_sensitivity_is_its_gradient():
    X, y = two_classes(120, 3, gap=0.6)
    study, steps = lab.run_study(X * [1, 5, 20], y, folds=2), 1e-6 * np.eye(3)
    for method in study.evaluation.method.unique():
        up, down = (study.predict(X[0] + sign * steps, method).score for sign in (1, -1))
        slope = np.linalg.norm(up - down) / 2e-6
        assert study.predict(X[:1], method).sensitivity[0] == approx(slope, rel=1e-4, abs=1e-9)


@pytest.mark.long
@pytest.mark.parametrize("noise", [0.3, "repeats"])
def test_your_own_classifiers_share_the_folds_and_only_their_results_are_saved(noise, tmp_path):
    X, y, cases = repeated()
    own = {"=forest": RandomForestClassifier(10), "svm": CalibratedClassifierCV(LinearSVC())}
    own["same"] = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto"))
    study = lab.run_study(X, y, cases, noise=noise, folds=3, classifiers=own)
    study.save(tmp_path)
    folds = StratifiedGroupKFold(3, shuffle=True, random_state=0).split(X, y, cases)
    forest = RandomForestClassifier(10, random_state=0)
    theirs = cross_val_predict(forest, X, y, cv=list(folds), method="predict_proba")[:, 1]
    assert of(study, "=forest").probability.to_numpy() == approx(theirs, abs=1e-9)
    twins = points(study).loc[["same", "shrinkage_lda"]]
    assert twins.flip_rate.iloc[0] == twins.flip_rate.iloc[1] > 0.02
    assert twins.predicted_flip_rate.iloc[0] == approx(twins.predicted_flip_rate.iloc[1], rel=0.2)
    assert list(study.predict(X, "svm").prediction) == list(
        CalibratedClassifierCV(LinearSVC()).fit(X, y).predict(X)
    )
    saved = lab.load_study(tmp_path)
    assert saved.evaluation.equals(study.evaluation) and not hasattr(own["svm"], "classes_")
    assert {path.suffix for path in tmp_path.iterdir()} == {".csv", ".json"}
    with pytest.raises(lab.InputError, match="Only the results of 'svm'"):
        saved.predict(X, "svm")
    for bad in ({"noise_aware": forest}, {"scaler": StandardScaler()}, {"svm": LinearSVC()}):
        with pytest.raises(lab.InputError, match="(?i)classifier"):
            lab.run_study(X, y, classifiers=bad)


def test_a_new_classifier_is_one_entry(monkeypatch):
    knn = OwnClassifier("knn", KNeighborsClassifier(), labels=np.array([0, 1]))
    monkeypatch.setitem(CLASSIFIERS, "knn", knn.fit)
    study = lab.run_study(*two_classes(), folds=2)
    assert points(study).auc["knn"] > 0.8 and len(study.predict(study.data.X, "knn")) == 120


def test_repeats_give_real_flips_and_name_the_noisy_feature():
    X, y, cases = repeated()
    study = lab.run_study(X, y, cases, noise="repeats", folds=4)
    said = (of(study, OURS).probability.to_numpy() > 0.5).reshape(-1, 3)
    seen = np.mean([said[:, a] != said[:, b] for a, b in combinations(range(3), 2)])
    assert points(study).flip_rate[OURS] == approx(seen)
    assert points(study).predicted_flip_rate[OURS] == approx(seen, rel=0.25)
    assert study.noise_sources.feature[0] == "x0" and study.noise_sources.share[0] > 0.7


@pytest.mark.long
@pytest.mark.parametrize("noise", [0.3, "repeats"])
def test_noise_and_tuning_see_no_test_row(noise):
    X, y, cases = repeated()
    first = lab.run_study(X, y, cases, noise=noise, folds=3, max_flips=0.05)
    train, test = next(StratifiedGroupKFold(3, shuffle=True, random_state=0).split(X, y, cases))
    X[test[1:]] *= 9
    second = lab.run_study(X, y, cases, noise=noise, folds=3, max_flips=0.05)
    rows = [s.predictions[s.predictions.row == test[0]] for s in (first, second)]
    assert len(rows[0]) == 7 and rows[0].drop(columns="flipped").equals(
        rows[1].drop(columns="flipped")
    )
    root = estimate(
        replace(first._experiment.folds[0], settings=first._settings.but(noise="repeats")), train
    ).root
    within = np.mean([np.cov(X[cases == case].T) for case in np.unique(cases[train])], axis=0)
    assert root.T @ root == approx(within)


def test_a_noise_table_in_any_layout_and_none_for_categories(tmp_path):
    X, y = two_classes(80, 2)
    frame, wanted = (
        pd.DataFrame(X, columns=["a", "b"]).assign(c=["u", "v"] * 20 + ["w"] * 40),
        {"a": 0.5, "b": 0.0},
    )
    for text in ("feature,sd\nB,0\na,0.5\n", "a;0,5\nb;0\n", "b,a\n0,0.5\n"):
        (tmp_path / "n.csv").write_text(text)
        assert (
            lab.run_study(frame, y, encode="c", folds=2, noise=tmp_path / "n.csv").parameters[
                "noise"
            ]
            == wanted
        )
    study = lab.run_study(frame, y, encode="c", folds=2, noise=0.5)
    assert (
        list(estimate(study._experiment.folds[0], study._experiment.folds[0].train).root > 0)
        == [True] * 2 + [False] * 3
    )
    for noise, message in [
        ({"a": 1}, "lacks 'b'"),
        ("repeats", "--group"),
        ("perturb", "images"),
        ("5%", "fraction"),
    ]:
        with pytest.raises(lab.InputError, match=message):
            lab.run_study(frame, y, encode="c", noise=noise)


@pytest.mark.long
def test_the_headline_on_real_data(shared):
    voices = lab.load_data(
        shared / "voice/parkinson-replicated.csv",
        label="Status",
        group="ID",
        drop=["Recording", "Gender"],
    )
    table = points(lab.run_study(voices, noise="repeats", gaussians=1))
    assert table.auc[OURS] > table.auc[PEER] - 0.01
    assert 1 / 1.5 < table.predicted_flip_rate[OURS] / table.flip_rate[OURS] < 1.5
    table = points(
        lab.run_study(
            lab.load_data(shared / "busi", noise="perturb"),
            noise="perturb",
            max_flips=0.02,
            gaussians=1,
        )
    )
    assert table.decided_flip_rate[OURS] <= 0.03 and table.auc[OURS] >= 0.83


@pytest.mark.parametrize("seed", range(5))
def test_the_metrics_of_a_resample_are_those_of_its_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(60) < 0.4
    scores = (rng.normal(size=60) + y).round(seed % 3)  # with more ties or fewer
    weights = rng.poisson(1, (4, 60))
    sample = Sample(y, scores, weights=weights.astype(float))
    peers = {"auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}
    for name, peer in peers.items():
        expected = [peer(y.repeat(counts), scores.repeat(counts)) for counts in weights]
        assert METRICS[name].of(sample) == approx(expected)
