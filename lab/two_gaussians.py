"""Two known Gaussian classes in the plane, and what can be computed about them exactly."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr

from lab.classifier import checked_priors
from lab.errors import InputError
from lab.gaussian import cholesky, log_density
from lab.util.arrays import Array, Floats


class TwoGaussians:
    """Classes 1 and 2 in two dimensions, of which class 1 is the positive one.

    Parameters
    ----------
    mean1, mean2 : arrays of shape (2,)
    cov1, cov2 : arrays of shape (2, 2)
        `cov2` defaults to `cov1`.
    priors : array of shape (2,)

    Attributes
    ----------
    means, covs, priors : arrays of shape (2, 2), (2, 2, 2) and (2,)

    Examples
    --------
    >>> round(lab.TwoGaussians([0, 3], [3, 2.5], [[2, 1], [1, 2]]).bayes_accuracy(), 4)
    0.9096
    """

    def __init__(
        self,
        mean1: ArrayLike,
        mean2: ArrayLike,
        cov1: ArrayLike,
        cov2: ArrayLike | None = None,
        priors: ArrayLike = (0.5, 0.5),
    ):
        given = [mean1, mean2, cov1, cov1 if cov2 is None else cov2]
        try:
            self.means = np.array(given[:2], dtype=float).reshape(2, 2)
            self.covs = np.array(given[2:], dtype=float).reshape(2, 2, 2)
        except ValueError:
            raise InputError(
                f"Each mean must be 2 numbers and each covariance 2 × 2; got {given}."
            ) from None
        if not np.isfinite(self.means).all():
            raise InputError(f"The means must be finite; got {self.means.tolist()}.")
        self.priors = checked_priors(priors, 2)
        self._factors = [cholesky(cov, f"The covariance {cov.tolist()}") for cov in self.covs]

    def sample(self, n: int, seed: int | np.random.Generator) -> tuple[Floats, Array]:
        """`n` synthetic points from each class, whatever the priors, and their labels 1 and 2."""
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"The sample size must be a whole number above 0; got {n!r}.")
        z = np.random.default_rng(seed).standard_normal((2, n, 2))
        points = [self.means[k] + z[k] @ self._factors[k].T for k in range(2)]
        return np.vstack(points), np.repeat([1, 2], n)

    def log_likelihood(self, X: ArrayLike) -> Floats:
        """ln p(x | class), rows by classes."""
        rows = np.atleast_2d(np.asarray(X, dtype=float))
        return np.column_stack([log_density(rows, self.means[k], self._factors[k]) for k in (0, 1)])

    def log_odds(self, X: ArrayLike) -> Floats:
        """ln P(class 1 | x) - ln P(class 2 | x)."""
        return np.asarray((self.log_likelihood(X) + np.log(self.priors)) @ [1, -1])

    def posterior(self, X: ArrayLike) -> Floats:
        """P(class 1 | x)."""
        return np.asarray(expit(self.log_odds(X)))

    def coefficients(self) -> tuple[Floats, Floats, float]:
        """Q, w and w₀ in log-odds = xᵀQx + wᵀx + w₀. A shared covariance makes Q zero."""
        precision = np.linalg.solve(self.covs, np.eye(2)[None])
        w = precision[0] @ self.means[0] - precision[1] @ self.means[1]
        return (precision[1] - precision[0]) / 2, w, float(self.log_odds([0, 0])[0])

    def fisher_direction(self) -> Floats:
        """(Σ₁ + Σ₂)⁻¹(μ₁ - μ₂)."""
        return np.asarray(np.linalg.solve(self.covs.sum(axis=0), self.means[0] - self.means[1]))

    def _projected(self, direction: ArrayLike) -> tuple[Floats, Floats]:
        u = np.asarray(direction, dtype=float)
        if u.shape != (2,) or not u.any():
            raise InputError(f"A direction is 2 numbers, not both 0; got {u.tolist()}.")
        return self.means @ u, self.covs @ u @ u

    def separation(self, direction: ArrayLike) -> float:
        """d: the gap between the projected means, in projected standard deviations."""
        mean, variance = self._projected(direction)
        return float((mean[0] - mean[1]) / np.sqrt(variance.mean()))

    def auc(self, direction: ArrayLike) -> float:
        """The AUC of the projection: Φ(d / √2)."""
        return float(ndtr(self.separation(direction) / np.sqrt(2)))

    def accuracy(self, direction: ArrayLike, threshold: ArrayLike) -> Floats:
        """The accuracy of saying class 1 where the projection exceeds each threshold."""
        mean, variance = self._projected(direction)
        margin = (mean - np.asarray(threshold)[..., None]) / np.sqrt(variance) * [1, -1]
        return np.asarray(ndtr(margin) @ self.priors)

    def bayes_accuracy(self) -> float:
        """The accuracy of the Bayes rule, which no classifier can beat on average.

        Along a ray from a whitened class's mean the log-odds are a quadratic in the radius r,
        and the mass beyond r is exp(-r²/2). That leaves an average over the ray's angle.
        """
        Q, w, _ = self.coefficients()
        angle = (np.arange(20_000) + 0.5) * (2 * np.pi / 20_000)
        right = []
        for mean, factor, is_one in zip(self.means, self._factors, (True, False), strict=True):
            ray = np.column_stack([np.cos(angle), np.sin(angle)]) @ factor.T
            # At the radius r, the log-odds are a r² + b r + c.
            a = (ray @ Q * ray).sum(axis=1)
            b = ray @ (2 * Q @ mean + w)
            c = self.log_odds(mean)[0]
            with np.errstate(divide="ignore", invalid="ignore"):
                q = -(b + np.copysign(np.sqrt(b * b - 4 * a * c), b)) / 2  # stable as a nears 0
                roots = np.sort(np.nan_to_num([q / a, c / q]).clip(0, 40), axis=0)
            # The roots cut each ray into three pieces. No mass lies beyond a radius of 40.
            edges = np.vstack([np.zeros_like(a), roots, np.full_like(a, 40)])
            r = (edges[1:] + edges[:-1]) / 2
            says_one = a * r * r + b * r + c >= 0
            mass = -np.diff(np.exp(-(edges**2) / 2), axis=0)
            right.append((mass * (says_one == is_one)).sum(axis=0).mean())
        return float(self.priors @ right)
