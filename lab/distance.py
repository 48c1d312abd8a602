"""The Mahalanobis distance, and the classifier that picks the nearest mean."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from lab.classifier import BayesClassifier
from lab.errors import unknown
from lab.gaussian import GaussianBayes, cholesky, squared_distance
from lab.util.arrays import Floats


def mahalanobis(X: ArrayLike, mean: ArrayLike, cov: ArrayLike) -> Floats:
    """The Mahalanobis distance (not its square) of each row of `X` from `mean`.

    Parameters
    ----------
    X : array of shape (rows, features)
    mean : array of shape (features,)
    cov : array of shape (features, features)

    Returns
    -------
    array of shape (rows,)

    Examples
    --------
    >>> lab.mahalanobis([[4, 0], [0, 4]], [0, 0], [[4, 0], [0, 1]])
    array([2., 4.])
    """
    rows = np.atleast_2d(np.asarray(X, dtype=float))
    return np.sqrt(squared_distance(rows, np.asarray(mean, dtype=float), cholesky(cov)))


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
        if self.covariance not in ("shared", "separate"):
            raise unknown("covariance", self.covariance, ["shared", "separate"])
        self.means_ = np.array([X[codes == k].mean(axis=0) for k in range(len(self.classes_))])
        if self.metric == "mahalanobis":
            gaussians = GaussianBayes(self.covariance, ridge=self.ridge)
            self._cholesky = gaussians.fit(X, self.classes_[codes])._cholesky
        return self

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        if self.metric == "euclidean":
            return np.asarray(-cdist(X, self.means_, "sqeuclidean") / 2)
        pairs = zip(self.means_, self._cholesky, strict=True)
        return -np.column_stack([squared_distance(X, mean, factor) for mean, factor in pairs]) / 2
