"""A user's own scikit-learn classifiers, as methods of the study."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from lab.advice.training import Training
from lab.classifier import BayesClassifier
from lab.errors import InputError, warn
from lab.tuning.scorers import Scorer
from lab.util.arrays import Array, Floats

Estimator = Any
_EPS = np.finfo(float).eps  # a forest can be certain, and the log loss must stay finite


def _parameters_named(estimator: Estimator, name: str) -> dict[str, Any]:
    """Those of that name, at any depth."""
    given = estimator.get_params()
    return {path: value for path, value in given.items() if path.split("__")[-1] == name}


def _require_refittable(name: str, estimator: Estimator) -> None:
    """A part that stays as it was fitted may have seen the test rows."""
    for part in [estimator, *estimator.get_params().values()]:
        if isinstance(part, FrozenEstimator) or (isinstance(part, str) and part == "prefit"):
            raise InputError(
                f"{name!r} is frozen or prefit, in whole or in part, so it may have seen the test "
                "rows. Give it unfitted. Apply a step that was fitted elsewhere to the features."
            )


def checked_estimators(given: Any, taken: Collection[str]) -> dict[str, Estimator]:
    """Copies of the user's classifiers, if each is one and has a name that is not `taken`."""
    if not isinstance(given, Mapping):
        raise InputError(
            'classifiers must be a dictionary of named classifiers, such as {"forest": '
            f"RandomForestClassifier()}}; got a {type(given).__name__}."
        )
    for name, estimator in given.items():
        if not isinstance(name, str) or not name or name in taken:
            raise InputError(f"{name!r} cannot name a classifier. Choose text that is not taken.")
        if not (hasattr(estimator, "get_params") and is_classifier(estimator)):
            raise InputError(f"{name!r} must be a scikit-learn classifier; got {estimator!r}.")
        _require_refittable(name, estimator)
        if not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"{name!r} gives no probabilities. Wrap it in CalibratedClassifierCV, which does."
            )
    return {name: clone(estimator) for name, estimator in given.items()}


def _deciding_step(fitted: Estimator) -> Estimator:
    """The part of a pipeline or a search that turns scores into answers."""
    if isinstance(fitted, Pipeline):
        return _deciding_step(fitted[-1])
    if hasattr(fitted, "best_estimator_"):
        return _deciding_step(fitted.best_estimator_)
    return fitted


@dataclass(frozen=True, eq=False)
class EstimatorScorer(Scorer):
    """A fitted estimator."""

    estimator: Estimator
    positive: Any
    imputes: bool = False

    @property
    def _sign(self) -> int:
        """scikit-learn's scores are of the last class in sorted order."""
        return 1 if self.estimator.classes_[-1] == self.positive else -1

    def log_odds(self, X: Floats) -> Floats:
        if isinstance(self.estimator, BayesClassifier):  # whose decision function is exact
            return np.asarray(self._sign * self.estimator.decision_function(X))
        probability = self.estimator.predict_proba(X)[:, 1 if self._sign > 0 else 0]
        return np.asarray(logit(np.clip(probability.astype(float), _EPS, 1 - _EPS)))

    def gradient(self, X: Floats) -> Floats | None:
        if not hasattr(self.estimator, "log_odds_gradient"):
            return None
        return np.asarray(self._sign * self.estimator.log_odds_gradient(X))

    def own_threshold(self) -> float:
        step = _deciding_step(self.estimator)
        if isinstance(step, TunedThresholdClassifierCV):
            level = step.best_threshold_
        elif isinstance(step, FixedThresholdClassifier) and step.threshold != "auto":
            level = step.threshold
        else:
            return 0.0
        if step.response_method == "decision_function":
            raise InputError("A classifier's own threshold must be on predict_proba.")
        level = logit(np.clip(level, _EPS, 1 - _EPS))
        named = getattr(step, "pos_label", None)
        named = step.classes_[-1] if named is None else named
        level -= 1e-9  # a row on the threshold gets the class that it names
        return float(level if named == self.positive else -level)


@dataclass(frozen=True, eq=False)
class OwnClassifier:
    """An unfitted estimator, with its name, and the negative and positive `labels` that it gets."""

    name: str
    estimator: Estimator
    labels: Array

    def fit(self, training: Training) -> Scorer:
        """Fit a copy to the training rows."""
        try:
            scorer = self._fit_with_some_labels(training)
        except InputError:
            raise
        except Exception as error:  # whatever a user's classifier raises, say whose it is
            raise InputError(
                f"{self.name!r} could not be fitted: {type(error).__name__}: {error}"
            ) from error
        if scorer.own_threshold() and training.settings.min_recall is not None:
            raise InputError(
                f"{self.name!r} has a threshold of its own, and min_recall would set another. "
                "Leave one of them out."
            )
        self._compare_answers(scorer, training.fold.rows_for(scorer, training.fold.train[:200]))
        return scorer

    def _fit_with_some_labels(self, training: Training) -> EstimatorScorer:
        if set(self.labels.tolist()) == {0, 1}:
            return self._fit(training, self.labels)
        try:
            # A search hides a scoring rule that refuses these labels, unless it is told to raise.
            strict = dict.fromkeys(_parameters_named(self.estimator, "error_score"), "raise")
            return self._fit(training, self.labels, **strict)
        except InputError:
            raise
        except ValueError:  # some classifiers take only 0 and 1
            scorer = self._fit(training, np.array([False, True]))
        negative, positive = self.labels.tolist()
        warn(
            f"{self.name!r} refuses the labels, so it gets 0 for {negative!r} and 1 for "
            f"{positive!r}."
        )
        return scorer

    def _fit(self, training: Training, labels: Array, **changes: Any) -> EstimatorScorer:
        for path, seed in _parameters_named(self.estimator, "random_state").items():
            if seed is None:
                changes[path] = training.settings.seed
        fresh = clone(self.estimator).set_params(**changes)
        # scikit-learn's metadata routing takes the groups to whichever part asks for them.
        with config_context(enable_metadata_routing=True):
            splits_by_group = bool(get_routing_for_object(fresh).consumes("fit", ["groups"]))
        if splits_by_group and training.groups is None:
            raise InputError(f"{self.name!r} splits by group, and this study's folds do not.")
        takes_groups = splits_by_group or has_fit_parameter(fresh, "groups")
        options = {"groups": training.groups} if takes_groups else {}
        imputes = bool(_parameters_named(fresh, "missing_values"))  # which every imputer has
        scorer = EstimatorScorer(fresh, labels[1], imputes)
        X = training.fold.rows_for(scorer, training.fold.train)
        with config_context(enable_metadata_routing=splits_by_group):
            fresh.fit(X, labels[training.y.astype(int)], **options)
        return scorer

    def _compare_answers(self, scorer: EstimatorScorer, X: Floats) -> None:
        margins = scorer.log_odds(X) - scorer.own_threshold()
        said = scorer.estimator.predict(X) == scorer.positive
        if ((margins > 0) != said)[np.abs(margins) > 1e-6].any():  # a tie may go either way
            warn(
                f"The predict of {self.name!r} does not always follow its scores. The study "
                "follows the scores."
            )
