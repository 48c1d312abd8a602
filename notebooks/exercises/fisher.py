"""Lesson 2: Fisher's discriminant."""

from typing import Any

import numpy as np
from scipy import linalg

from lab import Exercise

from .inputs import cloud, vector
from .references import fisher_criterion, fisher_direction, halfway, project, projection_classifier

_UNTRANSPOSED = (
    "np.cov expects each variable in a row, and here each is a column: use rowvar=False."
)


Exercise(
    project,
    lambda rng: [(cloud(rng, 5, d), 3 * vector(rng, d)) for d in (2, 3)],
    [
        (
            lambda X, w: X @ w,
            "Doubling w doubles your answer, and should not. Give w a length of 1.",
        ),
        (lambda X, w: X @ w / (w @ w), "You divided by the squared length of w."),
        (
            lambda X, w: X * w / np.linalg.norm(w),
            "`*` multiplies element by element. You need `@`.",
        ),
    ],
)


def _gap(X1: Any, X2: Any) -> Any:
    return X1.mean(axis=0) - X2.mean(axis=0)


_UNSQUARED = "Doubling w changes your answer, and it should not. Is your numerator squared?"


def _unsquared(w: Any, X1: Any, X2: Any, ddof: int) -> Any:
    return w @ _gap(X1, X2) / ((X1 @ w).var(ddof=ddof) + (X2 @ w).var(ddof=ddof))


def _either_divisor(answer: Any, w: Any, X1: Any, X2: Any) -> Any:
    """The classes are equally large, so dividing by n scales the criterion by n / (n - 1)."""
    first, second = X1 @ w, X2 @ w
    by_n = (first.mean() - second.mean()) ** 2 / (first.var() + second.var())
    return answer * (1 - 1 / len(X1)) if np.isclose(answer, by_n, 1e-8, 0) else answer


Exercise(
    fisher_criterion,
    lambda rng: [
        (1 + vector(rng, d) / 4, cloud(rng, n, d) + 20, cloud(rng, n, d))
        for n, d in ((5, 2), (120, 3))
    ],
    [
        (lambda w, A, B: _unsquared(w, A, B, ddof=0), _UNSQUARED),
        (lambda w, A, B: _unsquared(w, A, B, ddof=1), _UNSQUARED),
        (
            lambda w, A, B: (w @ _gap(A, B)) ** 2 / ((A @ w).std() + (B @ w).std()),
            "Doubling w changes your answer, and it should not. Check the denominator's units.",
        ),
        (
            lambda w, A, B: fisher_criterion(w, A, B) / len(A),
            "You summed the squared deviations. This exercise asks for variances.",
        ),
    ],
    observe=_either_divisor,
)


def _unit(w: Any, X1: Any, X2: Any) -> Any:
    return w / np.linalg.norm(w)


Exercise(
    fisher_direction,
    lambda rng: [(cloud(rng, 15, d), cloud(rng, 15, d) * np.arange(1, d + 1)) for d in (2, 2, 3)],
    [
        (
            lambda A, B: fisher_direction(B, A),
            "The line is right, but it points towards class 2. Check the order of a subtraction.",
        ),
        (_gap, "That is the line between the means. It ignores how the classes are stretched."),
        (
            lambda A, B: (np.cov(A.T) + np.cov(B.T)) @ _gap(A, B),
            "Your direction turns towards the wide axes of the classes, and it should turn away "
            "from them. Solve with the covariance, instead of multiplying by it.",
        ),
        (lambda A, B: np.linalg.solve(np.cov(A) + np.cov(B), _gap(A, B)), _UNTRANSPOSED),
        (lambda A, B: linalg.solve(np.cov(A) + np.cov(B), _gap(A, B)), _UNTRANSPOSED),
        (lambda A, B: np.linalg.inv(np.cov(A) + np.cov(B)) @ _gap(A, B), _UNTRANSPOSED),
        (lambda A, B: np.dot(np.linalg.inv(np.cov(A) + np.cov(B)), _gap(A, B)), _UNTRANSPOSED),
    ],
    observe=_unit,
    tolerance=1e-6,
)


Exercise(
    halfway,
    lambda rng: [(vector(rng, n) + 3, vector(rng, 4)) for n in (7, 12)],
    [
        (
            lambda a, b: np.r_[a, b].mean(),
            "That is the mean of all points, which leans towards the larger class.",
        ),
        (
            lambda a, b: (a.mean() - b.mean()) / 2,
            "That is half of the gap. Return the position halfway between the two means.",
        ),
    ],
)


Exercise(
    projection_classifier,
    lambda rng: [
        *((rng.normal(size=(40, 2)).round(2), np.array([0.6, -0.8]), t) for t in (0.5001, -0.4001)),
        (np.c_[np.arange(5.0), vector(rng, 5)], np.array([1.0, 0.0]), 2.0),  # one row is on it
    ],
    [
        (
            lambda X, w, t: 3 - projection_classifier(X, w, t),
            "Every label is the wrong one. Which class has the higher projections?",
        ),
        (
            lambda X, w, t: X @ w > t,
            "Your labels are 1 and 0, or True and False. They must be 1 and 2.",
        ),
        (lambda X, w, t: projection_classifier(X, w, 0), "The threshold has not been used."),
        (
            lambda X, w, t: np.where(X @ w >= t, 1, 2),
            "A row exactly on the threshold is not above it, so it gets 2.",
        ),
    ],
)
