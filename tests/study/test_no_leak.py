"""Whatever is chosen from inner folds, chosen again by hand.

The tuned classifiers are held to one setting here, so that each is a few lines of numpy.
"""

import gc
from types import FunctionType, ModuleType

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold

import lab
from lab.advice.classifiers import CLASSIFIERS
from lab.advice.training import Training
from lab.experiment import windows
from lab.tuning import gaussian_family

RIDGE, LIMIT = 0.05, 0.12
OPTIONS = {"noise": "repeats", "folds": 2, "gaussians": 1, "thresholds": [1], "n_jobs": 1}


@pytest.fixture(autouse=True)
def one_setting(monkeypatch):
    monkeypatch.setattr(gaussian_family, "POOLING", (1.0,))
    monkeypatch.setattr(gaussian_family, "RIDGES", (RIDGE,))


def triplicates(cases=60, seed=0):
    """Synthetic rows. The cases nearest the boundary are the noisiest, unlike the formula's."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(cases), 3)
    y = np.arange(cases) % 2
    true = rng.normal(size=(cases, 6)) + 1.0 * (y[:, None] - 0.5)
    size = np.where(np.abs(true.mean(axis=1)) < 0.35, 1.0, 0.15)
    errors = size[who, None] * rng.normal(size=(3 * cases, 6)) * [1, 1, 1, 0.3, 0.3, 2]
    return true[who] + errors, y[who] == 1, who


def folds_of(X, y, who, count):
    numbered = np.unique(who, return_inverse=True)[1]
    return list(StratifiedGroupKFold(count, shuffle=True, random_state=0).split(X, y, numbered))


def noise_of(X):
    return np.mean([np.cov(case.T) for case in X.reshape(-1, 3, X.shape[1])], axis=0)


def discriminant(X, y, variances):
    """The weights and bias of Gaussian Bayes with the covariance S + N + r·diag(variances)."""
    low, high = X[~y].mean(axis=0), X[y].mean(axis=0)
    residuals = X - np.where(y[:, None], high, low)
    covariance = residuals.T @ residuals / len(X) + noise_of(X) + RIDGE * np.diag(variances)
    weights = np.linalg.solve(covariance, high - low)
    return weights, -weights @ (low + high) / 2


def inner_scores(X, y, who):
    """Each row's uncalibrated score from a fit without its case, and that fit's noise in it."""
    scores, widths = np.empty(len(y)), np.empty(len(y))
    for train, test in folds_of(X, y, who, 5):
        weights, bias = discriminant(X[train], y[train], X.var(axis=0, ddof=1))
        scores[test] = X[test] @ weights + bias
        widths[test] = np.sqrt(2 * weights @ noise_of(X[train]) @ weights)
    return scores, widths


def flipped(positive):
    by_case = positive.reshape(-1, 3)
    return (by_case[:, :, None] != by_case[:, None, :]).sum(axis=2).ravel() / 2


def boundary_of(study, model, X, y):
    """The uncalibrated score at which the classifier of all the rows changes its answer."""
    weights, bias = discriminant(X, y, X.var(axis=0, ddof=1))
    log_odds = 2 * np.arctanh(study.predict(X, model).score)
    slope, intercept = np.polyfit(X @ weights + bias, log_odds, 1)
    return -intercept / slope


def cut_by_hand(margins, widths, who):
    chances, flips = norm.cdf(-np.abs(margins) / widths), flipped(margins > 0)
    for cut in np.sort(chances)[::-1]:
        decided = chances <= cut
        rate = flips[decided].mean()
        by_case = np.bincount(who[decided], flips[decided] - rate)
        if rate + np.linalg.norm(by_case) / decided.sum() <= LIMIT:
            return cut


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("recall", [None, 0.8])
def test_the_cut_comes_from_inner_folds_with_their_own_fit_and_their_own_noise(recall):
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, max_flips=LIMIT, min_recall=recall, **OPTIONS)
    scores, widths = inner_scores(X, y, who)
    boundary = boundary_of(study, "noise_aware", X, y)
    if recall:
        boundary = np.quantile(scores[y], 1 - recall, method="weibull")
    cut = cut_by_hand(scores - boundary, widths, who)
    line = np.outer(np.linspace(-1, 1, 100_001), np.ones(6))  # which crosses every cut closely
    new = study.predict(line, "noise_aware")
    assert 0.01 < cut < 0.45 and not new.unfamiliar.any()
    assert new.flip_probability[new.decided].max() == approx(cut, abs=5e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tuning_scores_held_out_rows_with_the_noise_of_the_others():
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, max_flips=0.9, **OPTIONS)
    tuned = study.tuning.query("fold == -1 and method == 'noise_aware'").iloc[0]
    scores, widths = inner_scores(X, y, who)
    platt = LogisticRegression(C=1e9, tol=1e-10).fit(scores[:, None], y)
    assert tuned.log_loss == approx(log_loss(y, platt.predict_proba(scores[:, None])), abs=1e-6)


def test_a_windows_threshold_for_a_recall_comes_from_windows_fitted_again():
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, min_recall=0.8, lambda_min=0.5, **OPTIONS)
    for fold, (outer, _) in enumerate(folds_of(X, y, who, 2)):
        rows, truth, scores = X[outer], y[outer], np.empty(len(outer))
        for train, test in folds_of(rows, truth, who[outer], 5):
            window = lab.EigenBayes(0.5, gaussians=1).fit(rows[train], truth[train])
            scores[test] = window.decision_function(rows[test])
        chosen = study.predictions.query("method == 'your_window' and fold == @fold").threshold
        wanted = np.quantile(scores[truth], 0.2, method="weibull")
        assert chosen.to_numpy() == approx(wanted, abs=1e-6), fold


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_baseline_is_tuned_and_gets_its_cut_in_the_same_inner_folds():
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, max_flips=LIMIT, **OPTIONS)
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    results = {}
    for C in np.logspace(-4, 4, 17):
        scores, widths = np.empty(len(y)), np.empty(len(y))
        for train, test in folds_of(X, y, who, 5):
            fit = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(
                Z[train], y[train]
            )
            scores[test] = fit.decision_function(Z[test])
            widths[test] = np.sqrt(2 * fit.coef_[0] @ noise_of(Z[train]) @ fit.coef_[0])
        platt = LogisticRegression(C=1e12, solver="newton-cholesky").fit(scores[:, None], y)
        margins = scores + platt.intercept_[0] / platt.coef_[0, 0]
        results[log_loss(y, platt.predict_proba(scores[:, None]))] = C, margins, widths
    C, margins, widths = results[min(results)]
    name = "tuned_logistic_regression"
    assert study.tuning.query("fold == -1 and method == @name").C.item() == approx(C)
    assert study._model(name).thresholded.cut == approx(cut_by_hand(margins, widths, who), abs=1e-3)


def reachable_arrays(start):
    found, seen, waiting = [], set(), [start]
    while waiting:
        each = waiting.pop()
        if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType):
            seen.add(id(each))
            found += [each] if isinstance(each, np.ndarray) else []
            waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
    return found


def test_nothing_in_a_training_leads_to_a_test_row_or_its_label():
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, **OPTIONS | {"scaling": "zscore"})
    fold = study._experiment.folds[0]
    training = Training(fold, study.window)
    for fit in CLASSIFIERS.values():
        fit(training)
    arrays = reachable_arrays(training)
    numbers = np.concatenate([each.ravel() for each in arrays if each.dtype == float])
    assert np.isin(X[fold.train], numbers).all() and not np.isin(X[fold.test], numbers).any()
    assert not [each for each in arrays if each.shape[:1] == y.shape]


def test_the_rules_inner_folds_keep_each_case_together(monkeypatch):
    X, y, who = triplicates()
    study = lab.run_study(X, y, who, folds=3)
    inner = []
    score_folds = windows.score_folds

    def watched(folds, *rest):
        inner.extend(folds)
        return score_folds(folds, *rest)

    monkeypatch.setattr(windows, "score_folds", watched)
    assert len(study.rules) and len(inner) == 3 * 5
    for fold in inner:
        assert set(fold.data.groups[fold.train]).isdisjoint(fold.data.groups[fold.test])
