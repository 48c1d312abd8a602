"""One multivariate Gaussian, through its Cholesky factor."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from lab._base.arrays import Floats
from lab._base.errors import InputError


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
    if np.linalg.eigvalsh(correlation)[0] <= 10 * len(matrix) * np.finfo(float).eps:
        raise InputError(
            f"{name} must be symmetric positive definite, and it has a direction of zero or "
            f"negative variance. {remedy or 'Raise its diagonal or lower its other entries.'}"
        )
    return np.asarray(np.linalg.cholesky(matrix))


def squared_distance(X: Floats, mean: Floats, factor: Floats) -> Floats:
    """(x - mean)ᵀ Σ⁻¹ (x - mean) for each row, where `factor` is Σ's Cholesky factor."""
    return np.asarray((solve_triangular(factor, (X - mean).T, lower=True) ** 2).sum(axis=0))


def log_gaussian(X: Floats, mean: Floats, factor: Floats) -> Floats:
    """ln N(x | mean, Σ) for each row."""
    constant = np.log(factor.diagonal()).sum() + len(mean) / 2 * np.log(2 * np.pi)
    return np.asarray(-squared_distance(X, mean, factor) / 2 - constant)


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
