"""Measurement noise, and the chance that it changes a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from lab.errors import InputError
from lab.util.arrays import Array, Floats
from lab.util.spread import spread


def _compressed(root: Floats) -> Floats:
    """A root of the same covariance, with no more rows than columns."""
    rows, columns = root.shape
    return np.asarray(np.linalg.qr(root, mode="r")) if rows > columns > 0 else root


@dataclass(frozen=True, eq=False)
class Noise:
    """The covariance N of one measurement's error.

    It is held as its root: standard deviations, or a matrix F with FᵀF = N. Two measurements of one
    case are both noisy, so they differ with the covariance 2N.
    """

    root: Floats

    @classmethod
    def of(cls, given: Any, spreads: Floats) -> "Noise":
        """From a fraction of `spreads`, a vector of standard deviations, or a covariance."""
        d = len(spreads)
        wanted = f"noise must be a fraction, {d} standard deviations or a {d} × {d} covariance"
        try:
            values = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"{wanted}; got {given!r}.") from None
        if np.asarray(given).dtype == bool or values.shape not in ((), (d,), (d, d)):
            raise InputError(f"{wanted}; got {np.asarray(given).dtype} of shape {values.shape}.")
        sizes = values.diagonal() if values.ndim == 2 else values
        if not np.isfinite(values).all() or (sizes < 0).any():
            raise InputError(f"{wanted}, finite and not negative.")
        if values.ndim == 0:
            return cls(values * spreads)
        if values.ndim == 1:
            return cls(values.copy())
        return cls._from_covariance(values)

    @classmethod
    def _from_covariance(cls, covariance: Floats) -> "Noise":
        variances = covariance.diagonal()
        scale = np.sqrt(np.where(variances > 0, variances, 1))  # so that units cannot matter
        correlation = covariance / np.outer(scale, scale)
        eigenvalues, axes = np.linalg.eigh(correlation)
        if eigenvalues[0] < -1e-8 or not np.allclose(correlation, correlation.T, atol=1e-8):
            raise InputError("A noise covariance must be symmetric positive semi-definite.")
        is_diagonal = np.count_nonzero(covariance) == np.count_nonzero(variances)
        if is_diagonal:
            return cls(np.sqrt(variances))
        return cls((axes * np.sqrt(eigenvalues.clip(0))).T * scale)

    @classmethod
    def within(cls, X: Floats, cases: Array) -> "Noise":
        """The pooled covariance of repeated measurements of each case."""
        residuals = X - pd.DataFrame(X).groupby(cases).transform("mean").to_numpy()
        residuals[:, spread(X) == 0] = 0
        degrees_of_freedom = len(X) - len(set(cases))
        return cls(_compressed(residuals) / np.sqrt(degrees_of_freedom))

    @property
    def independent(self) -> bool:
        return self.root.ndim == 1

    @property
    def sizes(self) -> Floats:
        """Each coordinate's standard deviation."""
        return self.root if self.independent else np.asarray(np.linalg.norm(self.root, axis=0))

    def times(self, factors: Array) -> Self:
        """The noise of features that have been multiplied by `factors`."""
        return replace(self, root=self.root * factors)

    def along(self, gradients: Floats) -> Floats:
        """How each independent part of the noise moves a score with these gradients.

        The last axis of `gradients` is the features. The squares of the result sum to gᵀNg.
        """
        return gradients * self.root if self.independent else gradients @ self.root.T

    def width(self, gradients: Floats) -> Floats:
        """The standard deviation of the change in such a score when a row is measured again."""
        size = np.linalg.norm(self.along(gradients), axis=-1)
        return np.asarray(np.sqrt(2) * size)

    def onto(self, axes: Floats) -> Self:
        """The noise of the projections on the rows of `axes`."""
        return replace(self, root=_compressed(self.along(axes).T))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows of the change that measuring again makes."""
        z = np.sqrt(2) * rng.standard_normal((count, len(self.root)))
        return np.asarray(z * self.root if self.independent else z @ self.root)


def simulated_flips(predict: Callable[[Floats], Array], X: Floats, noise: Noise) -> Floats:
    """The fraction of 100 draws of the noise that change each row's prediction.

    Every row gets the same draws, so that its result does not depend on the others.
    """
    half = noise.draw(50, np.random.default_rng(0))
    draws = np.vstack([half, -half])  # mirrored, which steadies the fraction
    step = max(1, 4000 // max(X.shape[1], 1))  # rows at a time
    fractions = []
    for start in range(0, len(X), step):
        rows = X[start : start + step]
        noisy = np.vstack([rows + draw for draw in draws])
        after = predict(noisy).reshape(len(draws), len(rows))
        fractions.append((after != predict(rows)).mean(axis=0))
    return np.concatenate(fractions)


def flips_between_replicates(is_positive: Array, cases: Array) -> Floats:
    """The fraction of its case's other rows that each prediction differs from; NaN without any."""
    by_case = pd.Series(is_positive).groupby(cases)
    positives = by_case.transform("sum").to_numpy(float)
    sizes = by_case.transform("count").to_numpy(float)
    differing = np.where(is_positive, sizes - positives, positives)
    others = np.where(sizes > 1, sizes - 1, np.nan)
    return np.asarray(differing / others)


def flip_chance(margin: Floats, width: Floats) -> Floats:
    """Φ(-|a| / s): the chance that Gaussian noise of width s takes the log-odds a across 0."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(width > 0, ndtr(-np.abs(margin) / width), 0.0)
