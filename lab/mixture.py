"""A Gaussian mixture for each column of a table (the paper's section 4.3)."""

import warnings
from itertools import product
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from lab.classifier import fitted_rows
from lab.compiled.em import fit_sorted
from lab.errors import InputError
from lab.naive_bayes import log_density
from lab.util.arrays import Array, Floats
from lab.util.threads import in_threads

MOST_GAUSSIANS = 20
MAX_ROUNDS = 1000  # of accelerated EM
_CHUNK = 40_000  # values handed to a thread at a time


def fit_mixtures(
    tables: list[Floats], gaussians: int | str, max_gaussians: int, n_jobs: int | None
) -> tuple[list[Floats], Array]:
    """Mixtures for each column of each table, as arrays (columns, 3, most), and which converged.

    The middle axis is weight, mean, variance. A column that is constant in one table gets its
    width from the same column of the others.
    """
    most = max_gaussians if gaussians == "bic" else gaussians
    if not isinstance(most, Integral) or not 1 <= int(most) <= MOST_GAUSSIANS:
        raise InputError(
            f'gaussians must be "bic" or, like max_gaussians, a whole number from 1 to '
            f"{MOST_GAUSSIANS}; got {gaussians!r} and {max_gaussians!r}."
        )
    most = int(most)
    fewest = 1 if gaussians == "bic" else most
    lowest = np.min([table.min(axis=0) for table in tables], axis=0)
    highest = np.max([table.max(axis=0) for table in tables], axis=0)
    narrowest = np.where(highest > lowest, 1e-6 * (highest - lowest), 1.0)
    width = len(narrowest)
    fits = [np.empty((width, 3, most)) for _ in tables]
    converged = np.empty((len(tables), width), bool)

    def fit(task: tuple[int, slice]) -> None:
        """Fit some columns of one table. EM wants them sorted and standardised."""
        which, part = task
        values = np.sort(np.ascontiguousarray(tables[which][:, part].T), axis=1)
        centre = values.mean(axis=1, keepdims=True)
        scale = np.maximum(values.std(axis=1), narrowest[part])[:, None]
        found, done = fit_sorted((values - centre) / scale, fewest, most, MAX_ROUNDS)
        found[:, 1] = centre + scale * found[:, 1]
        found[:, 2] = scale**2 * np.where(found[:, 0] > 0, found[:, 2], 1.0)
        fits[which][part] = found
        converged[which, part] = done

    step = max(1, _CHUNK // max(map(len, tables)))
    parts = [slice(j, j + step) for j in range(0, width, step)]
    list(in_threads(fit, product(range(len(tables)), parts), n_jobs))
    if not converged.all():
        message = f"EM did not converge for {(~converged).sum()} mixtures. Try fewer Gaussians."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return fits, converged


class ColumnMixtures(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """An independent univariate Gaussian mixture for each column, fitted by EM.

    A column never gets more Gaussians than it has distinct values. EM starts from equally full
    slices of the sorted values, so there is no seed, and stops when a step gains under 1e-5 in
    log-likelihood per row. No variance falls below 0.001 of the column's own, or below 0.001
    for a constant column. From 400 rows on, EM compares the counts on narrow bins of the values,
    and only the best mixture goes on to converge on the values themselves.

    Parameters
    ----------
    gaussians : int or "bic"
        A fixed count, or the lowest BIC from 1 to `max_gaussians`.
    max_gaussians : int
    n_jobs : int, optional
        Threads. They change only the speed.

    Attributes
    ----------
    weights_, means_, variances_ : arrays of shape (columns, most Gaussians)
        Padded with zero weights.
    n_gaussians_, converged_ : arrays of shape (columns,)
        `fit` warns if any mixture did not converge.

    Examples
    --------
    >>> column = np.random.default_rng(0).normal(np.repeat([0, 9], 100))[:, None]
    >>> lab.ColumnMixtures().fit(column).n_gaussians_
    array([2])
    """

    def __init__(
        self, gaussians: int | str = "bic", max_gaussians: int = 5, n_jobs: int | None = None
    ):
        self.gaussians = gaussians
        self.max_gaussians = max_gaussians
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit each column of `X`."""
        rows = validate_data(self, X, dtype=np.float64)
        fits, converged = fit_mixtures([rows], self.gaussians, self.max_gaussians, self.n_jobs)
        self._mixtures = fits[0]
        self.converged_ = converged[0]
        self.weights_, self.means_, self.variances_ = self._mixtures.transpose(1, 0, 2)
        self.n_gaussians_ = (self.weights_ > 0).sum(axis=1)
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log-density of each row: the sum over its columns."""
        rows = fitted_rows(self, X)
        return np.asarray(log_density(self._mixtures, rows)[0].sum(axis=1))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-density of the rows."""
        return float(self.score_samples(X).mean())
