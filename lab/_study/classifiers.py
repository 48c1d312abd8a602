"""Every classifier that the study compares, fitted to one set of training rows.

Classifiers that share a fit form a *family*. Each member has a label: a method's name and, for a
point of the front, the setting that tells it from the method itself.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.linalg import cho_solve
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from lab._base.arrays import Array, Floats
from lab._models.bayes import EigenBayes, component_terms, flip_probabilities, joint_log_likelihoods
from lab._models.classical import GaussianBayes
from lab._models.logistic import TunedLogistic, fit_logistic
from lab._models.noise import Noise, flip_chance
from lab._models.noise_aware import NoiseAwareBayes
from lab._models.pca import in_window
from lab._models.tuned import Basis, TunedClassifier
from lab._study.folds import Fold, Window
from lab._study.rules import RULES

OURS, PEER, MAJORITY = "noise_aware", "tuned_logistic_regression", "majority"
TUNED: dict[str, type[TunedClassifier]] = {OURS: NoiseAwareBayes, PEER: TunedLogistic}
_OTHERS = {
    OURS: "noise-aware Gaussian Bayes",
    "widened": "variances widened by the noise",
    "above_noise": "components above their noise",
    "variance_95": "95% of the variance",
    PEER: "tuned logistic regression",
    "shrinkage_lda": "shrinkage LDA",
    "regularised_qda": "regularised QDA",
    "logistic_regression": "untuned logistic regression",
    MAJORITY: "majority class",
}


def in_words(method: str) -> str:
    """A method's name in reports."""
    return RULES[method].label if method in RULES else _OTHERS.get(method, method)


Label = tuple[str, dict[str, float]]


class Family(Protocol):
    """Each function takes raw rows without gaps, and returns (members, rows)."""

    @property
    def labels(self) -> list[Label]: ...

    def log_odds(self, X: Floats) -> Floats: ...

    def flip_probability(self, X: Floats) -> Floats: ...


@dataclass(frozen=True)
class Training:
    """A fold's fit of the paper's classifier, and its training rows without gaps."""

    fold: Fold
    X: Floats
    truth: Array
    groups: Array | None
    noise: Noise
    seed: int


@dataclass(frozen=True)
class Components:
    """The paper's classifier, with a row of `kept` components for each member."""

    labels: list[Label]
    fold: Fold
    model: EigenBayes
    kept: Array
    noise: Noise  # in component scores

    def log_odds(self, X: Floats) -> Floats:
        return np.asarray(
            np.diff(joint_log_likelihoods(self.model, self.fold.scores(X), self.kept), axis=1)[:, 0]
        )

    def flip_probability(self, X: Floats) -> Floats:
        return flip_probabilities(self.model, self.fold.scores(X), self.kept, self.noise)

    def steepness(self, X: Floats) -> Floats:
        """The length of the log-odds' gradient, per unit of the features after scaling."""
        return np.sqrt(self.kept @ component_terms(self.model, self.fold.scores(X))[1].T ** 2)


def thresholded(training: Training, windows: list[tuple[Label, Window]]) -> dict[str, Components]:
    """The families "windows", which has `variance_95` and `above_noise` last, and "widened"."""
    fold, spectrum = training.fold, training.fold.spectrum
    noise = training.noise.times(1 / fold.scale).onto(fold.model.pca_.components_)
    kept = [in_window(spectrum, *window) for _, window in windows]
    kept += [spectrum.cumsum() - spectrum < 0.95 * spectrum.sum(), spectrum > noise.sizes**2]
    labels: list[Label] = [
        *(label for label, _ in windows),
        ("variance_95", {}),
        ("above_noise", {}),
    ]
    everything = np.ones((1, len(spectrum)), bool)
    return {
        "windows": Components(labels, fold, fold.model, np.array(kept), noise),
        "widened": Components(
            [("widened", {})], fold, fold.model._widened(noise), everything, noise
        ),
    }


@dataclass(frozen=True)
class Budgets:
    """A tuned classifier under several budgets of flips."""

    labels: list[Label]
    models: list[TunedClassifier]
    scale: Floats

    def _each(self, method: str, X: Floats) -> Floats:
        distinct = {id(model._chosen): model for model in self.models}
        results = {name: getattr(model, method)(X) for name, model in distinct.items()}
        return np.array([results[id(model._chosen)] for model in self.models])

    def log_odds(self, X: Floats) -> Floats:
        return self._each("decision_function", X)

    def flip_probability(self, X: Floats) -> Floats:
        return self._each("flip_probability", X)

    def steepness(self, X: Floats) -> Floats:
        """As in `Components`."""
        return np.array(
            [model._widths(X, Noise(self.scale * model._inverse))[0] for model in self.models]
        )


def tuned(
    name: str, training: Training, budget: float | None, ladder: tuple[float, ...] = ()
) -> Budgets:
    """The method within `budget`, and then a point of its front for each step of `ladder`."""
    noise: Any = training.noise
    budgets = [budget, *(None if step == 1 else step for step in ladder)]
    model = TUNED[name](noise, seed=training.seed)
    models = model._fit_budgets(training.X, training.truth, training.groups, budgets)
    labels: list[Label] = [(name, {}), *((name, {"max_flips": step}) for step in ladder)]
    return Budgets(labels, models, training.fold.scale)


class Untuned:
    """Three standard classifiers on z-scores. Wide rows are first rotated to their own span."""

    labels: list[Label] = [
        (n, {}) for n in ("shrinkage_lda", "regularised_qda", "logistic_regression")
    ]

    def __init__(self, training: Training):
        scaler = StandardScaler().fit(training.X)
        self._mean, self._scale = scaler.mean_, scaler.scale_
        self._basis = Basis.spanning((training.X - self._mean) / self._scale)
        self._noise = self._basis.noise(training.noise.times(1 / self._scale))
        Z = self._rows(training.X)
        lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(Z, training.truth)
        self._qda = GaussianBayes("separate", ridge=0.1).fit(Z, training.truth)
        logistic = fit_logistic(Z, training.truth, [1.0])[0]
        self._linear = np.array([np.r_[lda.coef_[0], lda.intercept_], logistic])

    def _rows(self, X: Floats) -> Floats:
        return self._basis.of((X - self._mean) / self._scale)

    def log_odds(self, X: Floats) -> Floats:
        Z = self._rows(X)
        lda, logistic = self._linear[:, :-1] @ Z.T + self._linear[:, -1:]
        return np.array([lda, self._qda.decision_function(Z), logistic])

    def flip_probability(self, X: Floats) -> Floats:
        Z, pairs = self._rows(X), zip(self._qda.means_, self._qda._factors, strict=True)
        low, high = (cho_solve((factor, True), (mean - Z).T).T for mean, factor in pairs)
        gradients = np.broadcast_arrays(self._linear[0, :-1], high - low, self._linear[1, :-1])
        widths = np.linalg.norm(self._noise.along(np.array(gradients)), axis=2)
        return flip_chance(self.log_odds(X), np.sqrt(self._noise.noisy_measurements) * widths)
