"""The settings of `NoiseAwareBayes`. One eigendecomposition serves all of its ridges."""

from typing import NamedTuple

import numpy as np

from lab.gaussian import class_moments
from lab.noise import Noise
from lab.tuning.batches import Basis, Fits, LinearBatch, QuadraticBatch
from lab.tuning.search import Block, Family
from lab.util.arrays import Array, Floats

POOLING = (1.0, 0.9, 0.5, 0.0)
RIDGES = tuple(float(r) for r in np.logspace(2, -6, 17))


def _even_variance(Z: Floats, noise: Noise) -> float | None:
    """The noise's variance, if it is independent and the same for every z-score that varies."""
    variances = noise.sizes[Z.any(axis=0)] ** 2
    if noise.independent and np.allclose(variances, variances[:1], rtol=1e-9, atol=0):
        return float(variances.max(initial=0))
    return None


class Regulariser(NamedTuple):
    """A block's N + r in the coordinates of `basis`: `matrix`, plus each of `ridges` in turn."""

    basis: Basis
    ridges: Floats
    matrix: Floats | float = 0.0


def regulariser(Z: Floats, noise: Noise, block: Block) -> Regulariser:
    """The cheapest coordinates for a block. For wide rows they avoid a d × d matrix."""
    ridges = np.array(list(dict.fromkeys(setting["ridge"] for setting in block)))
    even = _even_variance(Z, noise)
    if even is not None:  # the noise is one more ridge
        return Regulariser(Basis.spanning(Z), ridges + even)
    if not noise.independent:
        basis = Basis.spanning(np.vstack([Z, noise.root]))
        root = basis.of(noise.root)
        return Regulariser(basis, ridges, root.T @ root)
    if len(ridges) == 1 and len(Z) < Z.shape[1]:  # rescale, so that N + r is the identity
        scale = 1 / np.sqrt(noise.root**2 + ridges[0])
        axes = Basis.spanning(Z * scale).axes
        assert axes is not None
        return Regulariser(Basis(axes * scale), np.ones(1))
    return Regulariser(Basis(), ridges, np.diag(noise.root**2))


def _eigen(covariance: Floats, ridges: Floats) -> tuple[Floats, Floats]:
    """The axes of one covariance or of several, and the variances along them for each ridge."""
    values, axes = np.linalg.eigh(covariance)
    return axes, values.clip(0)[..., None, :] + ridges[:, None]


def _shared_covariance(means: Floats, covariance: Floats, ridges: Floats) -> LinearBatch:
    axes, variances = _eigen(covariance, ridges)
    weights = (means @ axes / variances[:, None]) @ axes.T  # Σ⁻¹μ
    biases = -(weights * means).sum(axis=2) / 2
    return LinearBatch(weights, biases)


class GaussianFamily(Family):
    """Class k has the covariance αS + (1 - α)Sₖ + N + r."""

    untuned = {"pooling": 1.0, "ridge": 1.0}

    def blocks(self, Z: Floats, noise: Noise) -> list[Block]:
        is_wide = Z.shape[1] > max(300, 0.7 * len(Z))
        is_uneven = noise.independent and _even_variance(Z, noise) is None
        # Uneven independent noise fills every direction, so for wide rows each r needs a basis.
        ridge_sets = [(r,) for r in RIDGES[::2]] if is_wide and is_uneven else [RIDGES]
        return [
            [{"pooling": alpha, "ridge": r} for alpha in POOLING for r in ridges]
            for ridges in ridge_sets
        ]

    def fit(self, Z: Floats, codes: Array, noise: Noise, block: Block) -> Fits:
        basis, ridges, noise_term = regulariser(Z, noise, block)
        means, covariances = class_moments(basis.of(Z), codes, ridge=0.0)
        separate = covariances + noise_term
        pooled = np.average(separate, axis=0, weights=np.bincount(codes))

        batches: list[LinearBatch | QuadraticBatch] = []
        for alpha in dict.fromkeys(setting["pooling"] for setting in block):
            if alpha == 1:
                batches.append(_shared_covariance(means, pooled, ridges))
            else:
                blended = alpha * pooled + (1 - alpha) * separate
                batches.append(QuadraticBatch(means, *_eigen(blended, ridges)))
        return Fits(basis, batches)
