"""Multivariate Gaussians, and Bayes' rule with one Gaussian for each class."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from lab.classifier import BayesClassifier
from lab.errors import InputError, unknown
from lab.util.arrays import Array, Floats
from lab.util.spread import spread


def cholesky(cov: ArrayLike, name: str = "The covariance", remedy: str = "") -> Floats:
    """The lower factor L with L Lᵀ = cov, or an error that says why there is none."""
    matrix = np.asarray(cov, dtype=float)
    if matrix.ndim != 2 or len(matrix) != len(matrix.T) or not np.isfinite(matrix).all():
        raise InputError(f"{name} must be a square matrix of numbers; got {matrix.tolist()}.")
    scale = np.sqrt(np.abs(matrix.diagonal()))
    scale[scale == 0] = 1
    correlation = matrix / np.outer(scale, scale)  # so that units cannot decide the answer
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-10):
        raise InputError(f"{name} must be symmetric positive definite, and it is not symmetric.")
    rounding = 10 * len(matrix) * np.finfo(float).eps
    try:  # this has a factor only if every eigenvalue is larger than rounding could make it
        np.linalg.cholesky(correlation - rounding * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        raise InputError(
            f"{name} must be symmetric positive definite, and it has a direction of zero or "
            f"negative variance. {remedy or 'Raise its diagonal or lower its other entries.'}"
        ) from None
    return np.asarray(np.linalg.cholesky(matrix))


def squared_distance(X: Floats, mean: Floats, factor: Floats) -> Floats:
    """(x - mean)ᵀ Σ⁻¹ (x - mean) for each row, where `factor` is Σ's Cholesky factor."""
    return np.asarray((solve_triangular(factor, (X - mean).T, lower=True) ** 2).sum(axis=0))


def log_density(X: Floats, mean: Floats, factor: Floats) -> Floats:
    """ln N(x; mean, Σ) for each row, where `factor` is Σ's Cholesky factor."""
    log_peak = -np.log(np.sqrt(2 * np.pi) * factor.diagonal()).sum()
    return np.asarray(log_peak - squared_distance(X, mean, factor) / 2)


SINGULAR_REMEDY = (
    "Drop collinear features, add rows, or raise ridge; its default follows the units."
)


def feature_scales(X: Floats, within: Floats) -> Floats:
    """A positive variance in each feature's own units: within the classes, where it has one."""
    total = spread(X) ** 2
    size = X[0] ** 2
    beyond_rounding = within > 1e-20 * total + 1e-28 * size
    scales: Floats = np.select([beyond_rounding, total > 0, size > 0], [within, total, size], 1)
    return scales


def class_moments(X: Floats, codes: Array, ridge: float | None) -> tuple[Floats, Floats]:
    """Each class's mean, and its maximum-likelihood covariance with the ridge on its diagonal."""
    classes = [X[codes == k] for k in range(codes.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in classes])
    offsets = [rows - mean for rows, mean in zip(classes, means, strict=True)]
    covariances = np.array([each.T @ each / len(each) for each in offsets])
    within = np.average(covariances.diagonal(axis1=1, axis2=2), axis=0, weights=np.bincount(codes))
    added = 1e-10 * feature_scales(X, within) if ridge is None else np.full(X.shape[1], ridge)
    return means, covariances + np.diag(added)


class GaussianBayes(BayesClassifier):
    """Bayes' rule with one Gaussian per class: LDA if `covariance` is "shared", QDA if "separate".

    Class k has the prior πₖ, the mean μₖ and the covariance Σₖ = LₖLₖᵀ. For d features,

        ln p(x, k) = ln πₖ - ½ ‖Lₖ⁻¹(x - μₖ)‖² - ln det Lₖ - (d/2) ln 2π,

    and the posterior P(k | x) is p(x, k) divided by its sum over the classes.

    Parameters
    ----------
    covariance : "shared" or "separate"
    priors : array of shape (classes,), optional
        In the order of `classes_`. By default, the proportions of the training rows.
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
        if self.covariance not in ("shared", "separate"):
            raise unknown("covariance", self.covariance, ["shared", "separate"])
        counts = np.bincount(codes)
        self.priors_ = self._priors(self.priors, codes)
        self.means_, self.covariances_ = class_moments(X, codes, self.ridge)
        if self.covariance == "shared":
            self.covariances_[:] = np.average(self.covariances_, axis=0, weights=counts)
        self._cholesky = self._factors(counts)
        return self

    def _factors(self, counts: Array) -> list[Floats]:
        """Each class's Cholesky factor, or an error that names the rows behind its covariance."""
        features = self.means_.shape[1]
        if self.covariance == "shared":
            name = f"The shared covariance ({counts.sum()} rows, {features} features)"
            return [cholesky(self.covariances_[0], name, SINGULAR_REMEDY)] * len(counts)
        factors = []
        for label, count, covariance in zip(self.classes_, counts, self.covariances_, strict=True):
            name = f"The covariance of class {label} ({count} rows, {features} features)"
            factors.append(cholesky(covariance, name, SINGULAR_REMEDY))
        return factors

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        each = [log_density(X, *pair) for pair in zip(self.means_, self._cholesky, strict=True)]
        return np.asarray(np.log(self.priors_) + np.column_stack(each))
