"""Fisher's linear discriminant."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from lab.classifier import BayesClassifier, fitted_rows
from lab.errors import InputError
from lab.gaussian import SINGULAR_REMEDY, cholesky, class_moments
from lab.util.arrays import Floats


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
        means, covariances = class_moments(X, codes, self.ridge)
        total = covariances.sum(axis=0)
        factor = cholesky(total, "The sum of the class covariances", SINGULAR_REMEDY)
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
