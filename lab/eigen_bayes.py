"""The paper's classifier: PCA, an eigenvalue window, and naive Bayes with mixtures."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lab.classifier import BayesClassifier, fitted_rows
from lab.errors import InputError, unknown
from lab.mixture import fit_mixtures
from lab.naive_bayes import component_terms, log_density, score_slope, window_log_odds
from lab.noise import Noise, simulated_flips
from lab.pca import WindowPCA
from lab.tuning.scorers import MixtureScorer
from lab.util.arrays import Floats
from lab.util.spread import spread


class EigenBayes(BayesClassifier):
    """Naive Bayes on the principal components with `lambda_min` < eigenvalue < `lambda_max`.

    Each class has a univariate Gaussian mixture on each kept component. With zⱼ the coordinate of
    x on component j, ln p(x, k) = ln πₖ + Σⱼ ln p(zⱼ | k). An empty window leaves the priors.

    Parameters
    ----------
    lambda_min, lambda_max, solver
        As in `WindowPCA`.
    gaussians, max_gaussians, n_jobs
        As in `ColumnMixtures`.
    priors : array of shape (classes,), optional
        In the order of `classes_`. By default, the proportions of the training rows.
    noise : float, or array of shape (features,) or (features, features), optional
        Measurement noise, as in `NoiseAwareBayes`. Each variance is widened by its component's
        part of it, so components far below the noise fall silent.

    Attributes
    ----------
    pca_ : WindowPCA
    priors_ : array of shape (classes,)
    n_gaussians_, converged_ : arrays of shape (classes, components)
        The size of each mixture, and whether its EM reached the tolerance.

    Examples
    --------
    >>> data = lab.load_data("wdbc")
    >>> lab.EigenBayes(lambda_min=1).fit(data.X, data.y).n_gaussians_.shape
    (2, 7)
    """

    def __init__(
        self,
        lambda_min: float = 0.0,
        lambda_max: float = np.inf,
        *,
        gaussians: int | str = "bic",
        max_gaussians: int = 5,
        solver: str = "svd",
        n_jobs: int | None = None,
        priors: ArrayLike | None = None,
        noise: ArrayLike | None = None,
    ):
        self.lambda_min = lambda_min
        self.lambda_max = lambda_max
        self.gaussians = gaussians
        self.max_gaussians = max_gaussians
        self.solver = solver
        self.n_jobs = n_jobs
        self.priors = priors
        self.noise = noise

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows of `X` and their labels `y`, which may be strings."""
        rows, codes = self._training_rows(X, y)
        self.priors_ = self._priors(self.priors, codes)
        self._spread = spread(rows)
        pca = WindowPCA(self.lambda_min, self.lambda_max, self.solver)
        self.pca_ = pca.set_output(transform="default").fit(rows)
        columns = self.pca_.transform(rows).T
        tables = [columns.compress(codes == c, axis=1).T for c in range(len(self.classes_))]
        self.mixtures_, self.converged_ = fit_mixtures(
            tables, self.gaussians, self.max_gaussians, self.n_jobs
        )
        self.n_gaussians_ = np.array([(m[:, 0] > 0).sum(axis=1) for m in self.mixtures_])
        if self.noise is not None:
            noise = self._noise(self.noise).onto(self.pca_.components_)
            for of_class in self.mixtures_:
                of_class[:, 2] += noise.sizes[:, None] ** 2  # the variances
        return self

    def _noise(self, given: object) -> Noise:
        return Noise.of(self._in_order(given), self._spread)

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        scores = self.pca_.transform(X)
        sums = [log_density(m, scores, slopes=False)[0].sum(axis=1) for m in self.mixtures_]
        return np.asarray(np.log(self.priors_) + np.column_stack(sums))

    def _log_odds_and_slopes(self, X: ArrayLike) -> tuple[Floats, Floats]:
        rows = fitted_rows(self, X)
        if len(self.classes_) != 2:
            raise InputError(
                f"The decision score needs two classes, and this model has {len(self.classes_)}. "
                "Fit one class against the rest."
            )
        terms, slopes = component_terms(self.mixtures_, self.pca_.transform(rows))
        return window_log_odds(self.priors_, terms), slopes

    def decision_score(self, X: ArrayLike) -> Floats:
        """S = 2 P(positive | x) - 1, where the positive class is `classes_[1]`."""
        return np.tanh(self._log_odds_and_slopes(X)[0] / 2)

    def score_gradient(self, X: ArrayLike, by: str = "feature") -> Floats:
        """The analytic gradient of S at each row, `by` "feature" or by kept "component"."""
        if by not in ("feature", "component"):
            raise unknown("value of by", by, ["feature", "component"])
        log_odds, slopes = self._log_odds_and_slopes(X)
        gradient = score_slope(log_odds)[:, None] * slopes
        return gradient if by == "component" else np.asarray(gradient @ self.pca_.components_)

    def flip_probability(self, X: ArrayLike, noise: ArrayLike | None = None) -> Floats:
        """For each row, the chance that a second noisy measurement changes its prediction.

        `noise` is by default the classifier's own. Where it is wider than a kept Gaussian, the
        chance is simulated with 100 fixed draws.
        """
        rows = fitted_rows(self, X)
        if noise is None:
            noise = self.noise
        if len(self.classes_) > 2:
            return simulated_flips(self._top_class, rows, self._noise(noise))
        axes = self.pca_.components_
        scale = np.ones(rows.shape[1])
        kept = np.ones(len(axes), bool)
        scorer = MixtureScorer(self.pca_.mean_, scale, axes, self.mixtures_, self.priors_, kept)
        return scorer.flip_probability(rows, self._noise(noise), 0.0)
