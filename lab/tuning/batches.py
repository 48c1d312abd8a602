"""Class scores for many settings at once, which is what makes tuning quick.

All of these work on z-scores. Their first axis is the settings, in the order of the request.
"""

from dataclasses import dataclass

import numpy as np

from lab.util.arrays import Floats


@dataclass(frozen=True)
class Basis:
    """Orthonormal `axes` (k, d) that span some wide rows, or None to keep the coordinates.

    A ridge treats all other directions alike, so no class's score differs along them.
    """

    axes: Floats | None = None

    @classmethod
    def spanning(cls, rows: Floats) -> "Basis":
        if len(rows) >= rows.shape[1]:
            return cls()
        sizes, mixes = np.linalg.eigh(rows @ rows.T)
        real = sizes > 1e-12 * sizes[-1]
        return cls((mixes[:, real] / np.sqrt(sizes[real])).T @ rows)

    def of(self, Z: Floats) -> Floats:
        """Rows in this basis."""
        return Z if self.axes is None else Z @ self.axes.T

    def back(self, vectors: Floats) -> Floats:
        """Vectors in this basis, in the original coordinates."""
        return vectors if self.axes is None else vectors @ self.axes


@dataclass(frozen=True)
class LinearBatch:
    """Linear scores, with `weights` (settings, classes, k) and `biases` (settings, classes)."""

    weights: Floats
    biases: Floats

    def scores(self, Z: Floats) -> Floats:
        """Of shape (settings, classes, rows)."""
        return np.asarray(self.weights @ Z.T + self.biases[..., None])


@dataclass(frozen=True)
class QuadraticBatch:
    """Gaussian log-densities. Each field has an entry for each class.

    A class's covariance has its eigenvectors in the columns of `axes`. The settings differ only in
    the eigenvalues, `variances` (settings, k).
    """

    means: Floats
    axes: Floats
    variances: Floats

    def scores(self, Z: Floats) -> Floats:
        """Of shape (settings, classes, rows)."""
        by_class = []
        for mean, axes, variances in zip(self.means, self.axes, self.variances, strict=True):
            offsets = (Z - mean) @ axes  # the rows as seen from the class's mean, along its axes
            squared_distance = (1 / variances) @ (offsets**2).T
            log_determinant = np.log(variances).sum(axis=1, keepdims=True)
            by_class.append(-(squared_distance + log_determinant) / 2)
        return np.stack(by_class, axis=1)


@dataclass(frozen=True)
class Fits:
    """Batches that work in one basis."""

    basis: Basis
    batches: list[LinearBatch | QuadraticBatch]

    def scores(self, Z: Floats) -> Floats:
        """Of shape (settings, classes, rows)."""
        rows = self.basis.of(Z)
        return np.concatenate([batch.scores(rows) for batch in self.batches])
