"""Principal components, and the eigenvalue window (the paper's 3.1 and 3.6)."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from lab.classifier import fitted_rows
from lab.errors import InputError, unknown
from lab.util.arrays import Array, Floats
from lab.util.threads import serial_blas

_NIPALS_STEPS = 50_000
_QR_ROWS = 4096


def in_window(eigenvalues: Floats, lambda_min: Any, lambda_max: Any) -> Array:
    """Which eigenvalues lie strictly between the thresholds."""
    return np.asarray((lambda_min < eigenvalues) & (eigenvalues < lambda_max))


def _compressed(X: Floats, mean: Floats) -> Floats:
    """A matrix with the scatter of X - mean, and no more rows than columns.

    QR by blocks keeps the precision that forming the covariance matrix would lose, and needs no
    second copy of a tall table.
    """
    step = max(_QR_ROWS, 8 * X.shape[1])
    factor = X[:0]
    for start in range(0, len(X), step):
        factor = np.vstack([factor, X[start : start + step] - mean])
        if len(factor) > X.shape[1]:
            factor = np.asarray(np.linalg.qr(factor, mode="r"))
    return factor


def _svd(centred: Floats, noise: float) -> tuple[Floats, Floats]:
    axes, singular, _ = np.linalg.svd(centred.T, full_matrices=False)
    return singular[singular > noise], axes.T[singular > noise]


def _extrapolate(residual: Floats, axis: Floats) -> Floats:
    """Where a long run of NIPALS steps ends. Each squaring doubles the number of steps taken."""
    steps = residual.T @ residual
    for _ in range(50):
        steps /= np.trace(steps)
        previous = axis
        axis = steps @ axis
        axis /= np.linalg.norm(axis)
        if np.linalg.norm(axis - previous) < 1e-13:
            break
        steps = steps @ steps
    return axis


def _nipals(centred: Floats, noise: float) -> tuple[Floats, Floats]:
    """One component at a time by alternating regressions, re-orthogonalised at every step."""
    if len(centred) < centred.shape[1]:  # the same steps, within the span of the rows
        span, square = np.linalg.qr(centred.T)
        sizes, turned = _nipals(square.T, noise)
        return sizes, turned @ span.T
    residual = centred.copy()
    axes = np.zeros((0, centred.shape[1]))
    singular: list[float] = []
    patience = 10 + centred.shape[1]  # as many plain steps as a leap would cost
    while len(axes) < min(centred.shape) and np.linalg.norm(residual) > noise:
        score = residual[:, np.linalg.norm(residual, axis=0).argmax()]
        axis = np.zeros(centred.shape[1])
        for step in range(_NIPALS_STEPS):
            previous = axis
            axis = _extrapolate(residual, axis) if step == patience else score @ residual
            axis -= (axes @ axis) @ axes  # Gram-Schmidt
            axis /= np.linalg.norm(axis)
            score = residual @ axis
            if np.linalg.norm(axis - previous) < 1e-12:
                break
        else:
            message = f"NIPALS could not separate component {len(axes) + 1} from the next; use SVD."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        residual -= np.outer(score, axis)
        axes = np.vstack([axes, axis])
        singular.append(float(np.linalg.norm(score)))
    order = [j for j in np.argsort(singular)[::-1] if singular[j] > noise]
    return np.array(singular)[order], axes[order]


_SOLVERS = {"svd": _svd, "nipals": _nipals}


class WindowPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """PCA that keeps the components with `lambda_min` < eigenvalue < `lambda_max`.

    Eigenvalues are sample variances (divisor n - 1). Each component's largest loading is positive;
    of equal ones, the first. Components below the numerical rank are rounding noise, and no window
    keeps them. Their singular value is at most eps × (max(n, d) ‖X - mean‖ + 4 Σⱼ ‖uⱼ Xⱼ‖), for
    the axis u and the columns Xⱼ that vary: the rounding of the SVD, and that of the values.

    Parameters
    ----------
    lambda_min, lambda_max : float
        The window's ends, in squared units of the features.
    solver : "svd" or "nipals"

    Attributes
    ----------
    spectrum_ : array of shape (rank,)
        Every eigenvalue above the rank limit, in descending order.
    eigenvalues_, components_ : arrays of shape (kept,) and (kept, features)
        Those in the window, which may be none.

    Examples
    --------
    >>> lab.WindowPCA(lambda_min=1).fit_transform(lab.load_data("wdbc").X).shape
    (569, 7)
    """

    def __init__(self, lambda_min: float = 0.0, lambda_max: float = np.inf, solver: str = "svd"):
        self.lambda_min = lambda_min
        self.lambda_max = lambda_max
        self.solver = solver

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components of the centred rows."""
        if not 0 <= self.lambda_min < self.lambda_max:
            raise InputError(
                f"lambda_min ({self.lambda_min:g}) must be at least 0 and below lambda_max "
                f"({self.lambda_max:g}). Swap them, or leave one out for an open end."
            )
        if self.solver not in _SOLVERS:
            raise unknown("PCA solver", self.solver, _SOLVERS)
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        with serial_blas():
            self.mean_ = rows.mean(axis=0)
            self.mean_ += (rows - self.mean_).mean(axis=0)  # the first sum's rounding error
            varies = np.ptp(rows, axis=0) > 0
            self.mean_[~varies] = rows[0, ~varies]
            centred = _compressed(rows, self.mean_)
            eps = np.finfo(float).eps
            floor = float(eps * max(rows.shape) * np.linalg.norm(centred))
            singular, axes = _SOLVERS[self.solver](centred, floor)
            sizes = np.sqrt(np.einsum("ij,ij->j", rows, rows)) * varies
            real = singular > floor + 4 * eps * (np.abs(axes) @ sizes)
        singular = singular[real]
        axes = axes[real] * varies
        self.spectrum_ = singular**2 / (len(rows) - 1)
        kept = in_window(self.spectrum_, self.lambda_min, self.lambda_max)
        self.eigenvalues_ = self.spectrum_[kept]
        axes = axes[kept]
        # Turn each axis so that its largest loading is positive.
        size = np.abs(axes)
        leader = (size >= size.max(axis=1, keepdims=True) * (1 - 1e-8)).argmax(axis=1)
        self.components_ = axes * np.sign(axes[np.arange(len(axes)), leader])[:, None]
        self._n_features_out = len(axes)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The scores Uᵀ(x - mean) on the kept components."""
        centred = fitted_rows(self, X) - self.mean_
        with serial_blas():
            return np.asarray((self.components_ @ centred.T).T)
