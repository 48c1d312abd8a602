"""Random inputs that several lessons' exercises share. They are rounded, to keep tests short."""

from typing import Any

import numpy as np

Rng = np.random.Generator
Cases = list[tuple[Any, ...]]


def covariance(rng: Rng, d: int) -> Any:
    """Clearly tilted, and far from singular."""
    scale = rng.uniform(1, 2, d)
    return (np.outer(scale, scale) * (0.6 + 0.4 * np.eye(d))).round(2)


def vector(rng: Rng, d: int) -> Any:
    return rng.normal(size=d).round(2)


def cloud(rng: Rng, n: int, d: int) -> Any:
    factor = np.linalg.cholesky(covariance(rng, d))
    return (2 * vector(rng, d) + rng.standard_normal((n, d)) @ factor.T).round(2)


def point_mean_cov(rng: Rng) -> Cases:
    return [(vector(rng, d), vector(rng, d), covariance(rng, d)) for d in (2, 2, 3)]


def truth(rng: Rng, n: int) -> Any:
    """Booleans, of which about a third are true."""
    return rng.permutation(np.arange(n) % 3 == 0)


def scored(rng: Rng) -> Cases:
    """Labels with whole-number scores, so that there are ties."""
    return [
        (y, rng.integers(7, size=len(y)) + 2.0 * y) for y in (truth(rng, n) for n in (14, 25, 40))
    ]
