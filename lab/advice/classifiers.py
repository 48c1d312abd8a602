"""Every classifier that the study compares. A new one is one entry of `CLASSIFIERS`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from lab.advice.training import Training
from lab.gaussian import GaussianBayes
from lab.pca import in_window
from lab.tuning.batches import Basis
from lab.tuning.gaussian_family import GaussianFamily
from lab.tuning.logistic_family import LogisticFamily
from lab.tuning.scorers import LinearScorer, QuadraticScorer, Scorer
from lab.tuning.search import Family
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

Fit = Callable[[Training], Scorer]


def on_z_scores(classifier: Any, X: Floats, truth: Array) -> LinearScorer | QuadraticScorer:
    """Fit a linear classifier, or `GaussianBayes`, to z-scores. Wide rows go to their span."""
    scaler = StandardScaler().fit(X)
    Z = scaler.transform(X)
    basis = Basis.spanning(Z)
    classifier.fit(basis.of(Z), truth)
    if not isinstance(classifier, GaussianBayes):
        weights = basis.back(classifier.coef_[0]) / scaler.scale_
        return LinearScorer(scaler.mean_, weights, float(classifier.intercept_[0]))

    factors = np.linalg.cholesky(classifier.covariances_)
    whitenings: Array = np.linalg.inv(factors)
    means = np.array([whitenings[k] @ classifier.means_[k] for k in (0, 1)])
    heights = np.log(classifier.priors_) - np.linalg.slogdet(factors).logabsdet
    in_own_units = basis.back(whitenings) / scaler.scale_
    return QuadraticScorer(scaler.mean_, in_own_units, means, float(heights[1] - heights[0]))


def _window(training: Training) -> Scorer:
    return training.fold.scorer(in_window(training.fold.spectrum, *training.window))


def _no_threshold(training: Training) -> Scorer:
    return training.fold.scorer(np.ones(len(training.fold.spectrum), bool))


def _tuned(family: type[Family], training: Training) -> Scorer:
    codes = training.y.astype(int)
    return training.search(family).fit(training.X, codes, training.noise).scorer()


def _lda(training: Training) -> Scorer:
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    return on_z_scores(lda, training.X, training.y)


def _qda(training: Training) -> Scorer:
    return on_z_scores(GaussianBayes("separate", ridge=0.1), training.X, training.y)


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
