"""The study written with scikit-learn and numpy alone, as a careful user would write it."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.linalg import solve_triangular
from scipy.special import expit, logsumexp, softmax
from scipy.stats import norm, rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedKFold


def mixture(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and deviations of the lowest BIC over 1 to 5, at the same tolerance."""
    centre, scale = column.mean(), column.std()
    z = ((column - centre) / scale)[:, None]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        options = {"tol": 1e-5, "max_iter": 1000, "reg_covar": 1e-3, "random_state": 0}
        fits = [GaussianMixture(k, covariance_type="diag", **options).fit(z) for k in range(1, 6)]
    best = min(fits, key=lambda fit: fit.bic(z))
    return best.weights_, centre + scale * best.means_[:, 0], scale * best.covariances_[:, 0] ** 0.5


def log_density(fit: tuple[np.ndarray, ...], values: np.ndarray) -> np.ndarray:
    """The log-density and its derivative."""
    weight, mean, deviation = fit
    terms = np.log(weight) + norm.logpdf(values[:, None], mean, deviation)
    slope = (softmax(terms, axis=1) * (mean - values[:, None]) / deviation**2).sum(axis=1)
    return np.array([logsumexp(terms, axis=1), slope])


def fold(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    """Accuracy, AUC, log-loss, ∇c and the gradient norm of each window, from one fit.

    Only components that some window keeps are fitted.
    """
    pca = PCA(svd_solver="full").fit(X[train])
    eigenvalues, truth = pca.explained_variance_, y[test] == 1
    real = pca.singular_values_ > pca.singular_values_[0] * len(train) * np.finfo(float).eps
    kept = (windows[:, :1] < eigenvalues) & (eigenvalues < windows[:, 1:]) & real
    seen, unseen = pca.transform(X[train]), pca.transform(X[test])
    terms = np.zeros((2, len(eigenvalues), len(test)))
    for j in np.flatnonzero(kept.any(axis=0)):
        for label, sign in ((0, -1), (1, 1)):
            terms[:, j] += sign * log_density(mixture(seen[y[train] == label, j]), unseen[:, j])
    odds = np.log(y[train].mean() / (1 - y[train].mean())) + kept @ terms[0]
    slope = (1 - np.tanh(odds / 2) ** 2) / 2
    v = (slope * (kept @ terms[1])).var(axis=1, ddof=1) / np.maximum(kept.sum(axis=1), 1)
    ranks = rankdata(odds, axis=1)[:, truth].mean(axis=1)
    return np.column_stack(
        [
            ((odds > 0) == truth).mean(axis=1),
            (ranks - (truth.sum() + 1) / 2) / (~truth).sum(),
            np.logaddexp(0, np.where(truth, -odds, odds)).mean(axis=1),
            np.sqrt(v / (1 + v)),
            np.sqrt((slope**2 * (kept @ terms[1] ** 2)).mean(axis=1)),
        ]
    )


def study(X: np.ndarray, y: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """The fold means for each window, with the folds spread over every core."""
    splits = StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)
    return np.mean(Parallel(-1)(delayed(fold)(X, y, *rows, windows) for rows in splits), axis=0)


class Regularised(ClassifierMixin, BaseEstimator):
    """The noise-aware classifier at one setting, by Cholesky factors, for `GridSearchCV`."""

    def __init__(self, pooling: float = 1.0, ridge: float = 1.0):
        self.pooling, self.ridge = pooling, ridge

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Regularised":
        self.classes_, self.scale_ = np.unique(y), X.std(axis=0, ddof=1)
        parts = [X[y == label] / self.scale_ for label in self.classes_]
        self.priors_ = np.array([len(part) / len(X) for part in parts])
        self.means_, own = [p.mean(axis=0) for p in parts], [np.cov(p.T, ddof=0) for p in parts]
        shared = self.pooling * np.average(own, axis=0, weights=self.priors_)
        shared += self.ridge * np.eye(X.shape[1])
        self.factors_ = [np.linalg.cholesky(shared + (1 - self.pooling) * cov) for cov in own]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        low, high = (
            -(solve_triangular(factor, (X / self.scale_ - mean).T, lower=True) ** 2).sum(axis=0) / 2
            + np.log(prior)
            - np.log(factor.diagonal()).sum()
            for prior, mean, factor in zip(self.priors_, self.means_, self.factors_, strict=True)
        )
        return high - low

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))
