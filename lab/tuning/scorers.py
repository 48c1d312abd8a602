"""A fitted two-class classifier as plain numbers: a row's log-odds, and how noise moves them.

Every built-in method ends as one of three forms. All take rows in their own units, all filled in.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lab import naive_bayes
from lab.noise import Noise, flip_chance, simulated_flips
from lab.util.arrays import Array, Floats


class Scorer(ABC):
    """The log-odds of the positive class."""

    imputes = False  # whether it takes rows with their missing values

    def own_threshold(self) -> float:
        """The log-odds above which it says positive, unless a recall is asked for."""
        return 0.0

    @abstractmethod
    def log_odds(self, X: Floats) -> Floats:
        """One for each row."""

    @abstractmethod
    def gradient(self, X: Floats) -> Floats | None:
        """Of the log-odds, with the shape of `X`. None if the classifier has no gradient."""

    def flip_probability(self, X: Floats, noise: Noise, threshold: float) -> Floats:
        """Each row's chance that measuring again takes its log-odds across the threshold."""
        gradient = self.gradient(X)
        if gradient is None:
            return simulated_flips(lambda rows: self.log_odds(rows) > threshold, X, noise)
        return flip_chance(self.log_odds(X) - threshold, noise.width(gradient))


@dataclass(frozen=True, eq=False)
class LinearScorer(Scorer):
    """intercept + weights · (x - centre)."""

    centre: Floats
    weights: Floats
    intercept: float

    def log_odds(self, X: Floats) -> Floats:
        return np.asarray((X - self.centre) @ self.weights + self.intercept)

    def gradient(self, X: Floats) -> Floats:
        return np.broadcast_to(self.weights, X.shape)


@dataclass(frozen=True, eq=False)
class QuadraticScorer(Scorer):
    """intercept + (‖r₀‖² - ‖r₁‖²) / 2, where rₖ = whitenings[k] (x - centre) - means[k].

    Class 0 is the negative one, and ‖rₖ‖ is the Mahalanobis distance from class k.
    """

    centre: Floats
    whitenings: Floats
    means: Floats
    intercept: float

    def _residuals(self, X: Floats) -> list[Floats]:
        centred = X - self.centre
        return [centred @ self.whitenings[k].T - self.means[k] for k in (0, 1)]

    def log_odds(self, X: Floats) -> Floats:
        negative, positive = self._residuals(X)
        return np.asarray((negative**2 - positive**2).sum(axis=1) / 2 + self.intercept)

    def gradient(self, X: Floats) -> Floats:
        negative, positive = self._residuals(X)
        return np.asarray(negative @ self.whitenings[0] - positive @ self.whitenings[1])


@dataclass(frozen=True, eq=False)
class MixtureScorer(Scorer):
    """The paper's classifier: naive Bayes with mixtures, on some principal components.

    Attributes
    ----------
    centre, scale, axes : a row x has the component scores axes ((x - centre) / scale)
    mixtures : for each class and component, the weights, means and variances of its Gaussians
    priors : of the negative and the positive class
    kept : marks the components that are used.
    """

    centre: Floats
    scale: Floats
    axes: Floats
    mixtures: list[Floats]
    priors: Floats
    kept: Array

    def component_scores(self, X: Floats) -> Floats:
        scaled = (X - self.centre) / self.scale
        return np.asarray((self.axes @ scaled.T).T)

    def _kept_mixtures(self) -> list[Floats]:
        return [of_class[self.kept] for of_class in self.mixtures]

    def _log_odds_of(self, scores: Floats) -> Floats:
        terms, _ = naive_bayes.component_terms(self._kept_mixtures(), scores[:, self.kept], False)
        return naive_bayes.window_log_odds(self.priors, terms)

    def log_odds(self, X: Floats) -> Floats:
        return self._log_odds_of(self.component_scores(X))

    def gradient(self, X: Floats) -> Floats:
        scores = self.component_scores(X)[:, self.kept]
        _, slopes = naive_bayes.component_terms(self._kept_mixtures(), scores)
        return np.asarray(slopes @ self.axes[self.kept] / self.scale)

    def flip_probability(self, X: Floats, noise: Noise, threshold: float) -> Floats:
        """The formula fails where the noise is wider than a kept Gaussian, so there simulate."""
        on_components = noise.times(1 / self.scale).onto(self.axes)
        weights, _, variances = np.concatenate(self.mixtures, axis=2).transpose(1, 0, 2)
        narrowest = np.where(weights > 0, variances, np.inf).min(axis=1)
        if not (on_components.sizes**2 > narrowest)[self.kept].any():
            return super().flip_probability(X, noise, threshold)

        def is_positive(scores: Floats) -> Array:
            return self._log_odds_of(scores) > threshold

        return simulated_flips(is_positive, self.component_scores(X), on_components)


@dataclass(frozen=True, eq=False)
class Thresholded:
    """A scorer at its operating point.

    Attributes
    ----------
    noise : of one measurement, or None if it is not known
    threshold : a row is called positive if its log-odds are above this
    cut : the rejection threshold. A row is decided if its flip probability is at most this, so 1
        decides every row, and -1 none.
    """

    scorer: Scorer
    noise: Noise | None
    threshold: float = 0.0
    cut: float = 1.0

    def is_positive(self, X: Floats) -> Array:
        return np.asarray(self.scorer.log_odds(X) > self.threshold)

    def flip_probability(self, X: Floats, measurements: int = 1) -> Floats:
        """For rows that are each the mean of m measurements, and so have the noise N/m."""
        if self.noise is None:
            return np.zeros(len(X))  # which no table shows
        noise = self.noise.times(np.array(measurements**-0.5))
        return self.scorer.flip_probability(X, noise, self.threshold)
