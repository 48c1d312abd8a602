"""Lesson 1: Gaussian Bayes and the sigmoid."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import (
    Cases,
    Rng,
    cloud,
    covariance,
    point_mean_cov,
    truth,
    vector,
)
from .references import (
    class_priors,
    fit_gaussian,
    gaussian_density,
    log_odds,
    quadratic_log_odds,
    sample_gaussian,
    sigmoid_bias,
)
from .slips import slip


def _square(x: Any, cov: Any) -> Any:
    return x @ np.linalg.solve(cov, x)


def _over(constant: Any) -> Any:
    """The density with another constant, given as a function of d and the determinant."""
    return lambda x, m, c: np.exp(-_square(x - m, c) / 2) / constant(len(x), np.linalg.det(c))


_HEIGHT = (
    "The shape is right, but the height is wrong. Check the normalising constant: 2π is "
    "raised to the power d, and the whole product is under the square root."
)
_CONSTANTS = [
    lambda d, det: 1,
    lambda d, det: np.sqrt(2 * np.pi * det),
    lambda d, det: np.sqrt(2 * np.pi**d * det),
    lambda d, det: 2 * np.pi * np.sqrt(det),
    lambda d, det: (2 * np.pi) ** d * det,
    lambda d, det: (2 * np.pi) ** d * np.sqrt(det),
    lambda d, det: (2 * np.pi) ** (d / 2) * det,
    lambda d, det: (2 * np.pi) ** (d / 2),
    lambda d, det: np.sqrt(det),
]
Exercise(
    gaussian_density,
    point_mean_cov,
    [
        *((_over(constant), _HEIGHT) for constant in _CONSTANTS),
        (
            lambda x, m, c: gaussian_density(m, m, c) * np.exp(-_square(x - m, c)),
            "The peak is right, and the hill falls off too fast. Is there a ½ in your exponent?",
        ),
        (
            lambda x, m, c: gaussian_density(m, m, c) * np.exp(-(x - m) @ c @ (x - m) / 2),
            "Your density gets narrower as the covariance grows. Which matrix belongs in the "
            "exponent?",
        ),
    ],
)


def _moments_and_tails(points: Any, mean: Any, cov: Any, n: int, rng: Any) -> Any:
    white = np.linalg.solve(np.linalg.cholesky(np.cov(points.T)), (points - points.mean(axis=0)).T)
    radii = np.quantile(np.linalg.norm(white, axis=0), [0.01, 0.1, 0.5, 0.9, 0.999])
    return points.mean(axis=0), np.cov(points.T), radii


_NOT_NORMAL = (
    "The mean and covariance are right, and the cloud is not Gaussian. Start from "
    "rng.standard_normal."
)
Exercise(
    sample_gaussian,
    lambda rng: [(vector(rng, d), covariance(rng, d), 30_000, rng.spawn(1)[0]) for d in (2, 2, 3)],
    [
        (
            lambda m, c, n, rng: m + rng.standard_normal((n, len(m))) @ np.linalg.cholesky(c),
            "The mean is right, but the cloud is tilted the wrong way. With points as rows, "
            "work out the covariance of your product: is it L Lᵀ or Lᵀ L?",
        ),
        (
            lambda m, c, n, rng: m + rng.standard_normal((n, len(m))) @ c,
            "The cloud is too wide. Multiplying by a matrix applies it twice to the covariance.",
        ),
        (
            lambda m, c, n, rng: m + rng.choice([-1, 1], (n, len(m))) @ np.linalg.cholesky(c).T,
            _NOT_NORMAL,
        ),
        (
            lambda m, c, n, rng: (
                m + 3**0.5 * rng.uniform(-1, 1, (n, len(m))) @ np.linalg.cholesky(c).T
            ),
            _NOT_NORMAL,
        ),
    ],
    observe=_moments_and_tails,
    tolerance=0.08,
)


def _either_divisor(answer: Any, points: Any) -> Any:
    mean, cov = answer
    by_n = np.allclose(cov, np.cov(points.T, ddof=0))
    return mean, cov * len(points) / (len(points) - 1) if by_n else cov


Exercise(
    fit_gaussian,
    lambda rng: [(cloud(rng, n, d),) for n, d in ((9, 2), (12, 3))],
    [
        slip(fit_gaussian, "axis"),
        (
            lambda X: (X.mean(axis=0), np.cov(X)),
            "np.cov expects each variable in a row, and here each is a column.",
        ),
        (lambda X: (X.mean(), np.cov(X.T)), "Average down the rows only, with axis=0."),
        (
            lambda X: (X.mean(axis=0), X.T @ X / (len(X) - 1)),
            "Subtract the mean before you multiply.",
        ),
        (lambda X: (X.mean(axis=0), X.T @ X / len(X)), "Subtract the mean before you multiply."),
        (
            lambda X: (X.mean(axis=0), (len(X) - 1) * np.cov(X.T)),
            "That is a sum over points. A covariance is an average.",
        ),
    ],
    observe=_either_divisor,
)


Exercise(
    class_priors,
    lambda rng: [(truth(rng, int(n)),) for n in rng.integers(7, 40, 3)],
    [
        (
            lambda y: class_priors(y)[::-1],
            "The two numbers are right, but class 1 must come first.",
        ),
        (lambda y: len(y) * class_priors(y), "Those are counts. Priors add up to 1."),
    ],
)


Exercise(
    log_odds,
    lambda rng: [(*rng.uniform(0.01, 0.4, (2, 4)).round(3), p) for p in (0.7, 0.2)],
    [
        (
            lambda a, b, p: -log_odds(a, b, p),
            "Those are the odds of class 2. Which class goes on top?",
        ),
        (
            lambda a, b, p: log_odds(a, b, 0.5),
            "That is right only for equal priors. You have not used prior1.",
        ),
        (lambda a, b, p: np.exp(log_odds(a, b, p)), "Those are the odds. Take their logarithm."),
        (lambda a, b, p: np.log(a * p / b), "Class 2 has a prior too."),
    ],
)


Exercise(
    sigmoid_bias,
    lambda rng: [(*case, p) for case, p in zip(point_mean_cov(rng), (0.7, 0.2, 0.9), strict=True)],
    [
        (
            lambda a, b, c, p: -sigmoid_bias(a, b, c, p),
            "That is the bias of class 2. Subtract the log-density of class 2 from that of "
            "class 1.",
        ),
        (
            lambda a, b, c, p: sigmoid_bias(a, b, c, 1 - p),
            "Making class 1 more common should favour it, and yours does the opposite.",
        ),
        (
            lambda a, b, c, p: sigmoid_bias(a, b, c, 0.5),
            "That is right only for equal priors. You have not used prior1.",
        ),
        (
            lambda a, b, c, p: sigmoid_bias(b, a, c, p),
            "The prior term is right. Should a mean far from the origin raise or lower its "
            "class's odds at the origin?",
        ),
        (
            lambda a, b, c, p: sigmoid_bias(a, b, c / 2, p),
            "The means count twice as much as they should. Have you lost a ½?",
        ),
    ],
)


def _by_distance(X: Any, mean1: Any, cov1: Any, mean2: Any, cov2: Any) -> Any:
    far1, far2 = (
        ((X - m) * np.linalg.solve(c, (X - m).T).T).sum(axis=1)
        for m, c in ((mean1, cov1), (mean2, cov2))
    )
    return (far2 - far1) / 2


def _two_gaussians(rng: Rng) -> Cases:
    return [
        (
            cloud(rng, 5, d),
            vector(rng, d),
            covariance(rng, d),
            vector(rng, d),
            2 * covariance(rng, d),
        )
        for d in (2, 3)
    ]


Exercise(
    quadratic_log_odds,
    _two_gaussians,
    [
        (_by_distance, "The determinants no longer cancel: a wider hill is also a lower one."),
        (lambda *case: -quadratic_log_odds(*case), "Those are the odds of class 2."),
        (
            lambda *case: 2 * quadratic_log_odds(*case),
            "Your answer is twice too large. Have you lost the ½?",
        ),
        (
            lambda *case: quadratic_log_odds(*case) + _by_distance(*case),
            "The exponents count twice. Have you lost a ½?",
        ),
        (
            lambda *case: 2 * _by_distance(*case) - quadratic_log_odds(*case),
            "Check the sign of the determinants' term.",
        ),
    ],
)
