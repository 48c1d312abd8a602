"""Bayes' rule with a mixture of multivariate Gaussians for each class."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.mixture import GaussianMixture

from lab.classifier import BayesClassifier
from lab.errors import InputError
from lab.gaussian import feature_scales
from lab.util.arrays import Floats
from lab.util.spread import spread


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
        counts = np.bincount(codes)
        needed = max(2, self.gaussians)
        if counts.min() < needed:
            raise InputError(
                f"Class {self.classes_[counts.argmin()]} has {counts.min()} sample(s), and needs "
                f"{needed}. Add rows or lower gaussians."
            )
        parts = [X[codes == code] for code in range(len(counts))]
        within = np.average([spread(part) ** 2 for part in parts], axis=0, weights=counts)
        self.mixtures_ = [self._mixture(part, np.sqrt(feature_scales(X, within))) for part in parts]
        self.converged_ = np.array([mixture.converged_ for mixture in self.mixtures_])
        return self

    def _mixture(self, rows: Floats, scale: Floats) -> GaussianMixture:
        mixture = GaussianMixture(self.gaussians, tol=1e-5, max_iter=1000, random_state=self.seed)
        mixture.fit((rows - rows[0]) / scale)
        # Back from z-scores to the features' own units.
        mixture.means_ = rows[0] + scale * mixture.means_
        mixture.covariances_ *= np.outer(scale, scale)
        mixture.precisions_ /= np.outer(scale, scale)
        mixture.precisions_cholesky_ /= scale[:, None]
        mixture.lower_bound_ -= np.log(scale).sum()
        return mixture

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        each = [mixture.score_samples(X) for mixture in self.mixtures_]
        return np.asarray(np.log(self.priors_) + np.column_stack(each))
