import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

import lab
from lab.exercise.definition import known
from lab.experiment import rules
from tests.helpers import two_classes

FLAT = [0.8] * 8


def summary(accuracy=FLAT, sensitivity=FLAT, spread=FLAT, max_accuracy=FLAT, max_sensitivity=FLAT):
    """Constructed sweeps of eight windows each, from the open window to the tightest."""
    common = {"components": np.arange(8, 0, -1), "fewest_components": 1, "accuracy_se": 0.01}
    common |= {"auc": 0.9, "auc_se": 0.01}
    steps = 10.0 ** np.arange(7)
    low = {"lambda_min": [0, *steps], "lambda_max": np.inf, "accuracy_range": spread}
    high = {"lambda_min": 0.0, "lambda_max": [np.inf, *steps[::-1]], "accuracy_range": 0.8}
    low |= {"accuracy": accuracy, "sensitivity": sensitivity}
    high |= {"accuracy": max_accuracy, "sensitivity": max_sensitivity}
    table = pd.concat([pd.DataFrame(common | low), pd.DataFrame(common | high)[1:]])
    return table.assign(gradient_rms=table.sensitivity).reset_index(drop=True)


PAPER = [1, 0.7, 0.3, 0.3, 0.3, 0.5, 0.2, 0.1]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_the_rule_keeps_discrimination_where_accuracy_cannot_see_it(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(400) < 80
    X = rng.normal(size=(400, 8)) * np.geomspace(30, 1, 8)
    X[:, -2:] += 0.9 * y[:, None]
    study = lab.run_study(X, y)
    means = study.rules.groupby("rule").auc.mean()
    assert means["one_standard_error"] > means["no_threshold"] - 0.04 > 0.55


@pytest.mark.parametrize("seed", range(3))
def test_the_rule_is_the_one_that_students_write(seed):
    study = lab.run_study(*two_classes(80, 30, seed, gap=0.5), folds=5)
    raised = study.windows.query("lambda_max == inf")
    raised = raised[raised.groupby("lambda_min").components.transform("min") > 0]
    scores = raised.pivot(index="fold", columns="lambda_min", values="auc")
    chosen = known()["one_standard_error"].reference(scores.to_numpy())
    assert study.window == (scores.columns[chosen], np.inf)


def test_the_objective_decides():
    table = summary([0.9, *FLAT[1:]], np.linspace(1, 0.1, 8)).assign(log_loss=1.0, log_loss_se=0.01)
    table.loc[2, "log_loss"] = 0.5
    assert rules.one_standard_error(table, "accuracy") == (0, np.inf)
    assert rules.one_standard_error(table, "log_loss") == (10, np.inf)


def test_rules_on_constructed_curves():
    assert rules.first_trough(summary(sensitivity=PAPER)) == (10, np.inf)
    table = summary([0.8, 0.9, 0.895, 0.88, *FLAT[4:]], np.linspace(1, 0.1, 8))
    assert rules.one_standard_error(table, "accuracy") == (10, np.inf)
    table.loc[table.lambda_max == 1e3, ["accuracy", "gradient_rms"]] = 0.9, 0.01
    assert rules.both_thresholds(table, "accuracy") == (0, 1e3)


def test_monte_carlo_equals_brute_force_simulation():
    spectrum, rng = np.array([9.0, 4, 1, 0.5]), np.random.default_rng(1)
    samples = (rng.normal(size=(30, 4)) * np.sqrt(spectrum) for _ in range(3000))
    expected = np.quantile([np.linalg.eigvalsh(np.cov(X.T)) for X in samples], [0.025, 0.975])
    assert rules.monte_carlo(spectrum, 30, seed=0) == approx(expected, rel=0.06)


@pytest.mark.long
def test_on_pure_noise_every_rule_is_at_chance_and_the_best_cell_is_not():
    studies = [lab.run_study(*two_classes(200, 12, seed, gap=0), folds=5) for seed in range(10)]
    nested = pd.concat(study.rules for study in studies).groupby("rule").accuracy.mean()
    assert len(nested) == 6 and nested.to_numpy() == approx(0.5, abs=0.035)  # 3 standard errors
    assert np.mean([study.summary.accuracy.max() for study in studies]) > nested.max()


@pytest.mark.long
def test_the_comparison_uses_the_same_folds(wdbc, wdbc_study):
    table = wdbc_study.compare().set_index("method")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    theirs = cross_val_score(lab.EigenBayes(), wdbc.X, wdbc.y, cv=folds)
    assert table.accuracy["no_threshold"].to_numpy() == approx(theirs)


def test_the_gains_are_scikit_learns_and_need_no_comparison_of_classifiers():
    X, y = two_classes(90, 30, gap=0.5)
    study = lab.run_study(X, y, folds=3)
    gains = study.gains.query("metric == 'auc'").set_index("rule")
    assert "_comparison" not in vars(study)
    aucs = {}
    for rule, chosen in study.rules.groupby("rule"):
        scores = np.empty(90)
        folds = StratifiedKFold(3, shuffle=True, random_state=0).split(X, y)
        for row, (train, test) in zip(chosen.itertuples(), folds):
            model = lab.EigenBayes(row.lambda_min, row.lambda_max).fit(X[train], y[train])
            scores[test] = model.decision_function(X[test])
        aucs[rule] = roc_auc_score(y, scores)
    assert dict(gains.estimate) == approx(aucs)
    assert dict(gains.gain) == approx(
        {rule: auc - aucs["no_threshold"] for rule, auc in aucs.items()}
    )
    paired = study.differences.set_index(["method", "against", "metric"])
    ends = paired.loc["one_standard_error", "no_threshold", "auc"][["low", "high"]]
    assert list(gains.loc["one_standard_error", ["gain_low", "gain_high"]]) == approx(list(ends))


def test_the_flip_rate_matches_its_closed_form():
    X, y = two_classes(20_000, 1, gap=2)
    flips = lab.run_study(X, y, gaussians=1, folds=2, noise=0.05).compare()
    flips = flips[flips.method == "no_threshold"]
    # The density at the boundary, times the mean absolute difference of two errors.
    assert flips.flip_rate.mean() == approx(
        norm.pdf(1) * 0.05 * X.std() * np.sqrt(4 / np.pi), rel=0.1
    )
