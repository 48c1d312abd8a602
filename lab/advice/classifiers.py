"""Every classifier that the study compares. A new one is one entry of `CLASSIFIERS`."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from lab.advice.training import Training
from lab.noise import Noise
from lab.tuning.batches import Basis
from lab.tuning.gaussian_family import GaussianFamily
from lab.tuning.logistic_family import LogisticFamily
from lab.tuning.scorers import LinearScorer, Scorer
from lab.tuning.search import Candidate, Family, Search
from lab.util.parameters import Settings

Fit = Callable[[Training], Scorer]


def _window(training: Training) -> Scorer:
    return training.fold.scorer(training.window)


def _no_threshold(training: Training) -> Scorer:
    return training.fold.scorer()


def _tuned(family: type[Family], training: Training) -> Scorer:
    codes = training.y.astype(int)
    return training.search(family).fit(training.X, codes, training.noise).scorer()


def _lda(training: Training) -> Scorer:
    """scikit-learn's, on z-scores. Wide rows go to their span."""
    scaler = StandardScaler().fit(training.X)
    Z = scaler.transform(training.X)
    basis = Basis.spanning(Z)
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(basis.of(Z), training.y)
    weights = basis.back(lda.coef_[0]) / scaler.scale_
    return LinearScorer(scaler.mean_, weights, float(lda.intercept_[0]))


def _qda(training: Training) -> Scorer:
    """One setting of the Gaussian family on z-scores, without noise or calibration."""
    scaler = StandardScaler().fit(training.X)
    codes = training.y.astype(int)
    log_counts = np.log(np.bincount(codes))  # the priors, up to a term that the classes share
    plain = Candidate({"pooling": 0.0, "ridge": 0.1}, slope=1.0, biases=log_counts, log_loss=np.nan)
    fixed = Search(GaussianFamily(), scaler.mean_, 1 / scaler.scale_, [plain])
    return fixed.fit(training.X, codes, Noise(np.zeros_like(scaler.mean_))).scorer()


def _majority(training: Training) -> Scorer:
    zeros = np.zeros(training.X.shape[1])
    return LinearScorer(zeros, zeros, float(np.log(training.y.sum() / (~training.y).sum())))


TUNED: dict[str, type[Family]] = {
    "noise_aware": GaussianFamily,
    "tuned_logistic_regression": LogisticFamily,
}
CLASSIFIERS: dict[str, Fit] = {
    "window": _window,
    "no_threshold": _no_threshold,
    "noise_aware": partial(_tuned, GaussianFamily),
    "tuned_logistic_regression": partial(_tuned, LogisticFamily),
    "shrinkage_lda": _lda,
    "regularised_qda": _qda,
    "majority": _majority,
}


def classifiers_of(settings: Settings, own: Mapping[str, Fit]) -> dict[str, Fit]:
    """A study's classifiers, under the names that they have in its tables."""
    renamed = {"window": settings.window_rule}
    return {renamed.get(name, name): fit for name, fit in CLASSIFIERS.items()} | dict(own)
