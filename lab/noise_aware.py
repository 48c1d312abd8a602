"""Regularised Gaussian Bayes with a term for measurement noise (after Friedman, 1989)."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab.classifier import BayesClassifier, fitted_rows
from lab.errors import InputError
from lab.noise import Noise, simulated_flips
from lab.tuning.gaussian_family import GaussianFamily
from lab.tuning.search import search
from lab.tuning.splits import inner_splits
from lab.util.arrays import Floats
from lab.util.spread import spread
from lab.util.threads import serial_blas


class NoiseAwareBayes(BayesClassifier):
    """Gaussian Bayes that knows its measurement noise N, tunes itself, and is calibrated.

    Class k has the covariance αS + (1 - α)Sₖ + N + r·diag(variances), where S is pooled. α = 1 is
    Fisher's discriminant, and the ridge r guards against overfitting. `fit` takes the setting with
    the lowest log loss in five inner folds, and calibrates the log-odds on those folds' scores.
    With more features than rows it works in the rows' own span. Units never matter.

    Parameters
    ----------
    noise : float, or array of shape (features,) or (features, features), optional
        The error of one measurement: a fraction of each feature's training standard deviation,
        standard deviations, or a covariance. Without it, this is plain regularised Gaussian Bayes.
    seed : int
        The seed of the inner folds.
    n_jobs : int, optional
        Threads for the inner folds; -1 uses every core. The result does not depend on it.

    Attributes
    ----------
    setting_ : dict
        The chosen `pooling` (α) and `ridge` (r).
    search_ : DataFrame
        Each setting tried, with its inner `log_loss`.

    Examples
    --------
    >>> data = lab.load_data("wdbc")
    >>> model = lab.NoiseAwareBayes(noise=0.1).fit(data.X, data.y)
    >>> print(f"{model.flip_probability(data.X).mean():.1%} of the predictions may flip.")
    0.3% of the predictions may flip.
    """

    def __init__(self, noise: ArrayLike | None = None, *, seed: int = 0, n_jobs: int | None = None):
        self.noise = noise
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune, fit and calibrate. Rows with the same value in `groups` share an inner fold."""
        rows, codes = self._training_rows(X, y)
        if groups is not None and (np.shape(groups) != codes.shape or pd.isna(groups).any()):
            raise InputError(f"Give one group for each of the {len(codes)} rows.")
        cases = None if groups is None else np.asarray(groups)
        noise = Noise.of(0 if self.noise is None else self._in_order(self.noise), spread(rows))

        splits = inner_splits(codes, cases, self.seed)
        with serial_blas():
            found = search(GaussianFamily(), rows, codes, splits, lambda _: noise, self.n_jobs)
            self._calibrated = found.fit(rows, codes, noise)
        self._noise = noise
        self.setting_ = found.best.setting
        self.search_ = pd.DataFrame([candidate.as_row() for candidate in found.tried])
        if np.isnan(found.best.log_loss):
            message = "A class has too few rows for inner folds, so the ridge is not tuned."
            warnings.warn(message, stacklevel=2)
        return self

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        return self._calibrated.scores(X)

    def flip_probability(self, X: ArrayLike) -> Floats:
        """For each row, the chance that a second noisy measurement changes its prediction.

        It is `Φ(-|a| / √(2gᵀNg))` for log-odds a with gradient g, which is exact for a shared
        covariance. With more than two classes it is simulated. The result has shape (rows,).
        """
        rows = fitted_rows(self, X)
        if self.noise is None:
            raise InputError("A flip probability needs the size of the error. Give it as noise.")
        if len(self.classes_) > 2:
            return simulated_flips(self._top_class, rows, self._noise)
        return self._calibrated.scorer().flip_probability(rows, self._noise, 0.0)

    def log_odds_gradient(self, X: ArrayLike) -> Floats:
        """The gradient of the log-odds of the last class against the first: (rows, features)."""
        rows = fitted_rows(self, X)
        return self._calibrated.scorer().gradient(rows)
