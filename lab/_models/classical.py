"""Classifiers built on class means and full covariance matrices."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.mixture import GaussianMixture

from lab._base.arrays import Array, Floats
from lab._base.errors import InputError, unknown
from lab._models.base import BayesClassifier, fitted_rows
from lab._models.gaussian import cholesky, log_gaussian, squared_distance
from lab._models.noise import spread

_REMEDY = "Drop collinear features, add rows, or raise ridge; its default follows the units."


def _scales(X: Floats, within: Floats) -> Floats:
    """A positive variance in each feature's own units: within the classes, where it has one."""
    total, size = spread(X) ** 2, X[0] ** 2
    scales: Floats = np.select(
        [within > 1e-20 * total + 1e-28 * size, total > 0, size > 0], [within, total, size], 1
    )
    return scales


def _moments(X: Floats, codes: Array, ridge: float | None) -> tuple[Floats, Floats]:
    """Each class's mean and maximum-likelihood covariance, plus the ridge on the diagonal."""
    parts = [X[codes == code] - X[0] for code in range(codes.max() + 1)]  # constants become 0
    covariances = np.array([np.atleast_2d(np.cov(part.T, ddof=0)) for part in parts])
    within = np.average(covariances.diagonal(0, 1, 2), axis=0, weights=np.bincount(codes))
    added = np.diag(1e-10 * _scales(X, within)) if ridge is None else ridge * np.eye(X.shape[1])
    return X[0] + np.array([part.mean(axis=0) for part in parts]), covariances + added


def _factors(covariances: Floats, codes: Array, classes: Array, kind: str) -> list[Floats]:
    counts, size = np.bincount(codes), f"rows, {covariances.shape[1]} features"
    if kind == "shared":
        pooled = np.average(covariances, axis=0, weights=counts)
        name = f"The shared covariance ({len(codes)} {size})"
        return [cholesky(pooled, name, _REMEDY)] * len(classes)
    if kind != "separate":
        raise unknown("covariance", kind, ["shared", "separate"])
    return [
        cholesky(cov, f"The covariance of class {label} ({count} {size})", _REMEDY)
        for cov, label, count in zip(covariances, classes, counts, strict=True)
    ]


class GaussianBayes(BayesClassifier):
    """Bayes' rule with one Gaussian per class: LDA if `covariance` is "shared", QDA if "separate".

    Parameters
    ----------
    covariance : "shared" or "separate"
    priors : array of shape (classes,), optional
        In the order of `classes_`. By default, the training shares.
    ridge : float, optional
        Added to each variance; with 0, a singular covariance is an error. By default each variance
        gets 1e-10 of itself, so that units cannot change a prediction.

    Attributes
    ----------
    means_ : array of shape (classes, features)
    covariances_ : array of shape (classes, features, features)
    priors_ : array of shape (classes,)

    Examples
    --------
    >>> model = lab.GaussianBayes().fit([[0.0], [1.0], [4.0], [5.0]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[2.5]]).round(2)
    array([[0.5, 0.5]])
    """

    def __init__(
        self,
        covariance: str = "shared",
        priors: ArrayLike | None = None,
        ridge: float | None = None,
    ):
        self.covariance = covariance
        self.priors = priors
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows of `X` and their labels `y`, which may be strings."""
        X, codes = self._training_rows(X, y)
        self.priors_ = self._priors(self.priors, codes)
        self.means_, covariances = _moments(X, codes, self.ridge)
        self._factors = _factors(covariances, codes, self.classes_, self.covariance)
        self.covariances_ = np.array([factor @ factor.T for factor in self._factors])
        return self

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        each = [log_gaussian(X, *pair) for pair in zip(self.means_, self._factors, strict=True)]
        return np.asarray(np.log(self.priors_) + np.column_stack(each))


class MixtureBayes(BayesClassifier):
    """Bayes' rule with a full-covariance Gaussian mixture per class (the paper's 2.3 and 2.4).

    Parameters
    ----------
    gaussians : int
        The size of each class's mixture.
    seed : int
        The seed of EM's start. EM runs on z-scores, so that units cannot change a prediction.

    Attributes
    ----------
    mixtures_ : list of scikit-learn's GaussianMixture, in the features' own units
    converged_ : array of shape (classes,)

    Examples
    --------
    >>> data = lab.load_data("wine")
    >>> lab.MixtureBayes(gaussians=2).fit(data.X, data.y).converged_
    array([ True,  True])
    """

    def __init__(self, gaussians: int = 1, seed: int = 0):
        self.gaussians = gaussians
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows of `X` and their labels `y`, which may be strings."""
        X, codes = self._training_rows(X, y)
        self.priors_ = self._priors(None, codes)
        counts, needed = np.bincount(codes), max(2, self.gaussians)
        if counts.min() < needed:
            raise InputError(
                f"Class {self.classes_[counts.argmin()]} has {counts.min()} sample(s), and needs "
                f"{needed}. Add rows or lower gaussians."
            )
        parts = [X[codes == code] for code in range(len(counts))]
        within = np.average([spread(part) ** 2 for part in parts], axis=0, weights=counts)
        self.mixtures_ = [self._mixture(part, np.sqrt(_scales(X, within))) for part in parts]
        self.converged_ = np.array([mixture.converged_ for mixture in self.mixtures_])
        return self

    def _mixture(self, rows: Floats, scale: Floats) -> GaussianMixture:
        mixture = GaussianMixture(self.gaussians, tol=1e-5, max_iter=1000, random_state=self.seed)
        mixture.fit((rows - rows[0]) / scale)
        mixture.means_ = rows[0] + scale * mixture.means_
        mixture.covariances_ *= np.outer(scale, scale)
        mixture.precisions_ /= np.outer(scale, scale)
        mixture.precisions_cholesky_ /= scale[:, None]
        mixture.lower_bound_ -= np.log(scale).sum()
        return mixture

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        each = [mixture.score_samples(X) for mixture in self.mixtures_]
        return np.asarray(np.log(self.priors_) + np.column_stack(each))


class NearestMean(BayesClassifier):
    """The class whose mean is nearest, by "euclidean" or "mahalanobis" `metric`.

    Probabilities are proportional to exp(-distance² / 2).

    Parameters
    ----------
    metric : "euclidean" or "mahalanobis"
    covariance, ridge
        For the Mahalanobis distance, as in `GaussianBayes`.

    Attributes
    ----------
    means_ : array of shape (classes, features)

    Examples
    --------
    >>> lab.NearestMean().fit([[0.0], [1.0], [4.0], [5.0]], [1, 1, 2, 2]).predict([[2.0], [3.0]])
    array([1, 2])
    """

    def __init__(
        self, metric: str = "euclidean", covariance: str = "shared", ridge: float | None = None
    ):
        self.metric = metric
        self.covariance = covariance
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows of `X` and their labels `y`, which may be strings."""
        X, codes = self._training_rows(X, y)
        if self.metric not in ("euclidean", "mahalanobis"):
            raise unknown("metric", self.metric, ["euclidean", "mahalanobis"])
        self.means_, covariances = _moments(X, codes, self.ridge)
        if self.metric == "euclidean":
            covariances[:] = np.eye(X.shape[1])
        self._factors = _factors(covariances, codes, self.classes_, self.covariance)
        return self

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        pairs = zip(self.means_, self._factors, strict=True)
        return -np.column_stack([squared_distance(X, *pair) for pair in pairs]) / 2


class FisherDiscriminant(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BayesClassifier):  # type: ignore[misc]
    """Fisher's direction for two classes, with a threshold half way between the projected means.

    Parameters
    ----------
    ridge : float, optional
        As in `GaussianBayes`.

    Attributes
    ----------
    direction_ : array of shape (features,)
        (S₁ + S₀)⁻¹(m₁ - m₀), where S is a class's covariance and class 1 is `classes_[1]`.
    threshold_ : float
        On that projection.

    Examples
    --------
    >>> lab.FisherDiscriminant().fit([[0.0], [2.0], [4.0], [6.0]], [0, 0, 1, 1]).direction_.round(3)
    array([2.])
    """

    def __init__(self, ridge: float | None = None):
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows of `X` and their labels `y`, which may be strings."""
        X, codes = self._training_rows(X, y)
        if len(self.classes_) > 2:
            raise InputError("Only binary classification is supported. Merge or drop classes.")
        means, covariances = _moments(X, codes, self.ridge)
        factor = cholesky(covariances.sum(axis=0), "The sum of the class covariances", _REMEDY)
        self.direction_ = cho_solve((factor, True), means[1] - means[0])
        self.threshold_ = float(means.mean(axis=0) @ self.direction_)
        self._n_features_out = 1
        return self

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        margin = X @ self.direction_ - self.threshold_
        return np.column_stack([-margin, margin])

    def transform(self, X: ArrayLike) -> Floats:
        """The projection on `direction_`, as one column."""
        return np.asarray(fitted_rows(self, X) @ self.direction_[:, None])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
