"""Every classifier that the study compares. A new one is one entry of `METHODS`.

An entry makes an unfitted scikit-learn classifier from what it may know of the training rows.
"""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import has_fit_parameter

from lab._base.arrays import Array, Floats
from lab._base.errors import InputError, warn
from lab._base.parameters import Settings
from lab._models import bayes
from lab._models.base import BayesClassifier
from lab._models.classical import GaussianBayes
from lab._models.noise import Noise, flip_chance, simulated_flips
from lab._models.noise_aware import NoiseAwareBayes
from lab._models.pca import in_window
from lab._models.peers import OnZScores, TunedLogistic
from lab._models.tuned import TunedClassifier, fit_for_limits
from lab._read.dataset import Dataset
from lab._study import remeasuring
from lab._study.folds import Fold, Window, by_group
from lab._study.rules import RULES

OURS, PEER, MAJORITY = "noise_aware", "tuned_logistic_regression", "majority"
Classifier = Any


@dataclass(frozen=True)
class KeptComponents:
    """The paper's classifier on some components, which reuses its fold's fit of them all.

    `kept` marks the components. With a row for each of several windows, it answers for them all
    at once, and that is much quicker than asking each.
    """

    fold: Fold
    model: bayes.EigenBayes
    kept: Array

    def fit(self, X: Floats, y: Array) -> "KeptComponents":
        return self

    def decision_function(self, X: Floats) -> Floats:
        joint = bayes.joint_log_likelihoods(self.model, self.fold.scores(X), self.kept)
        return np.asarray(joint[..., 1, :] - joint[..., 0, :])

    def log_odds_gradient(self, X: Floats) -> Floats:
        slopes = bayes.component_terms(self.model, self.fold.scores(X))[1] * self.kept
        return np.asarray(slopes @ self.model.pca_.components_ / self.fold.scale)


@dataclass
class Training:
    """What a classifier may know: a fold's training rows, and the window of each rule on them.

    A tuned classifier is also fitted under each limit on flips of the `ladder`.
    """

    data: Dataset
    settings: Settings
    fold: Fold
    windows: Mapping[str, Window]
    methods: Mapping[str, "Method"]
    ladder: tuple[float | None, ...] = ()
    by_limit: dict[str, dict[float | None, TunedClassifier]] = field(default_factory=dict)
    _fitted: dict[str, Classifier] = field(default_factory=dict)

    @cached_property
    def noise(self) -> Noise:
        return remeasuring.estimate(self.settings.stability.noise, self.data, self.fold)

    def keeping(self, kept: Array) -> KeptComponents:
        return KeptComponents(self.fold, self.fold.model, kept)

    def fitted(self, name: str) -> Classifier:
        """A method, fitted to the training rows with their gaps filled."""
        if name not in self._fitted:
            data, rows, method = self.data, self.fold.train, self.methods[name]
            X, y, groups = self.fold.filled(data.X[rows]), data.is_positive[rows], None
            if data.groups is not None and by_group(data, self.settings.design):
                groups = data.groups[rows]
            model, limit = method.make(self), self.settings.stability.max_flips
            if method.takes_limit:
                self.by_limit[name] = fit_for_limits(model, X, y, groups, [limit, *self.ladder])
                model = self.by_limit[name][limit]
            else:
                model.fit(X, y, **{"groups": groups} if has_fit_parameter(model, "groups") else {})
            self._fitted[name] = model
        return self._fitted[name]


@dataclass(frozen=True)
class Method:
    """Its name in reports, and how to make it. One that `takes_limit` is tuned to `max_flips`."""

    label: str
    make: Callable[[Training], Classifier]
    takes_limit: bool = False


def _variance_95(t: Training) -> KeptComponents:
    before = t.fold.spectrum.cumsum() - t.fold.spectrum
    return t.keeping(before < 0.95 * t.fold.spectrum.sum())


def _above_noise(t: Training) -> KeptComponents:
    return t.keeping(t.fold.spectrum > t.fold.on_components(t.noise).sizes ** 2)


def _widened(t: Training) -> KeptComponents:
    model = copy(t.fold.model)
    model.mixtures_ = bayes.widened(model.mixtures_, t.fold.on_components(t.noise))
    return KeptComponents(t.fold, model, t.fold.spectrum > 0)


def _tuned(kind: Any, t: Training) -> Classifier:
    return kind(t.noise, seed=t.settings.design.seed)


_LDA = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
_QDA = GaussianBayes("separate", ridge=0.1)
_LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-8)
METHODS = {
    "variance_95": Method("95% of the variance", _variance_95),
    "above_noise": Method("components above their noise", _above_noise),
    "widened": Method("variances widened by the noise", _widened),
    OURS: Method("noise-aware Gaussian Bayes", partial(_tuned, NoiseAwareBayes), True),
    PEER: Method("tuned logistic regression", partial(_tuned, TunedLogistic), True),
    "shrinkage_lda": Method("shrinkage LDA", lambda t: OnZScores(_LDA)),
    "regularised_qda": Method("regularised QDA", lambda t: OnZScores(_QDA)),
    "logistic_regression": Method("untuned logistic regression", lambda t: OnZScores(_LOGISTIC)),
    MAJORITY: Method("majority class", lambda t: t.keeping(np.zeros(len(t.fold.spectrum), bool))),
}


def _in_window(name: str, t: Training) -> KeptComponents:
    return t.keeping(in_window(t.fold.spectrum, *t.windows[name]))


def _seeded(classifier: Classifier, t: Training) -> Classifier:
    """A fresh copy, with the study's seed wherever it has none."""
    given, seed = classifier.get_params(), t.settings.design.seed
    unset = [name for name in given if name.endswith("random_state") and given[name] is None]
    return clone(classifier).set_params(**dict.fromkeys(unset, seed))


def methods(windows: Mapping[str, Window], own: Mapping[str, Classifier]) -> dict[str, Method]:
    """The paper's classifier in some named windows, then `METHODS`, then the user's `own`."""
    table = {name: Method(in_words(name), partial(_in_window, name)) for name in windows}
    return table | METHODS | {name: Method(name, partial(_seeded, own[name])) for name in own}


def checked_classifiers(own: Mapping[str, Classifier]) -> dict[str, Classifier]:
    """Copies of the user's classifiers, if each is one and has a name of its own."""
    for name, classifier in own.items():
        if not isinstance(name, str) or name in ("", "window", *RULES, *METHODS):
            raise InputError(f"{name!r} cannot name a classifier. Choose text that is not taken.")
        if not (hasattr(classifier, "get_params") and is_classifier(classifier)):
            raise InputError(f"{name!r} must be a scikit-learn classifier; got {classifier!r}.")
        if not hasattr(classifier, "predict_proba"):
            warn(f"{name!r} gives no probabilities, so its log loss and calibration mean little.")
    return {name: clone(classifier) for name, classifier in own.items()}


def in_words(name: str) -> str:
    """A method's name in reports."""
    return str(getattr(RULES.get(name) or METHODS.get(name), "label", name))


def log_odds(model: Classifier, X: Floats) -> Floats:
    """Of the positive class. Without probabilities, a decision function stands in for them."""
    if hasattr(model, "predict_proba") and not isinstance(model, BayesClassifier):
        p = model.predict_proba(X)[:, 1]
    elif hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X))
    else:
        p = model.predict(X)
    eps = np.finfo(float).eps  # a forest can be certain, and the log loss must stay finite
    return np.asarray(logit(np.clip(p.astype(float), eps, 1 - eps)))


def flip_probability(model: Classifier, X: Floats, noise: Noise) -> Floats:
    """Each row's chance of a flip: from the gradient where there is one, or else simulated."""
    if isinstance(model, KeptComponents):
        scores, moved = model.fold.scores(X), model.fold.on_components(noise)
        chances = bayes.flip_probabilities(model.model, scores, np.atleast_2d(model.kept), moved)
        return chances.reshape(*model.kept.shape[:-1], len(X))
    if hasattr(model, "log_odds_gradient"):
        return flip_chance(log_odds(model, X), noise.width(model.log_odds_gradient(X)))
    return simulated_flips(lambda rows: log_odds(model, rows) > 0, X, noise)
