"""Lesson 5: when covariance breaks."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, cloud, vector
from .references import (
    keep_window,
    log_peak,
    nested_accuracy,
    pca_eigenvalues,
    pca_scores,
    principal_axes,
)
from .slips import slip


def _tables(rng: Rng) -> Cases:
    return [(cloud(rng, 12, d),) for d in (2, 3, 4)]


def _up_to_signs(axes: Any, X: Any) -> Any:
    return axes * np.sign(axes[:, :1])


Exercise(
    principal_axes,
    _tables,
    [
        slip(principal_axes, "axis"),
        (
            lambda X: np.linalg.svd(X).Vh,
            "Your first axis points at the mean. Centre the table before the SVD.",
        ),
        (lambda X: principal_axes(X).T, "Your axes are columns. This exercise wants them as rows."),
        (lambda X: principal_axes(X)[::-1], "The axes are right, but the widest must come first."),
    ],
    observe=_up_to_signs,
    tolerance=1e-6,
)


Exercise(
    pca_eigenvalues,
    _tables,
    [
        slip(pca_eigenvalues, "axis"),
        (
            lambda X: np.linalg.svdvals(X) ** 2 / (len(X) - 1),
            "Your first eigenvalue includes the mean. Centre the table before the SVD.",
        ),
        (
            lambda X: np.linalg.svdvals(X - X.mean(axis=0)),
            "Those are the singular values. Square them, and divide by n − 1.",
        ),
        (
            lambda X: np.linalg.svdvals(X - X.mean(axis=0)) / (len(X) - 1),
            "The divisor is right, and the singular values have not been squared.",
        ),
        (
            lambda X: pca_eigenvalues(X) * (len(X) - 1) / len(X),
            "Your values are wrong by a factor close to 1. Which divisor does a sample variance "
            "have?",
        ),
        (
            lambda X: pca_eigenvalues(X)[::-1],
            "The values are right, but the largest must come first.",
        ),
    ],
)


Exercise(
    pca_scores,
    lambda rng: [
        (cloud(rng, 5, d), vector(rng, d), principal_axes(cloud(rng, 9, d))[:kept])
        for d, kept in ((3, 3), (4, 2))
    ],
    [
        (lambda X, m, axes: X @ axes.T, "The mean has not been used."),
        (
            lambda X, m, axes: pca_scores(X, X.mean(axis=0), axes),
            "New rows must be centred on the training mean, which is given, and not on their own.",
        ),
        (
            lambda X, m, axes: (X - m) @ axes,
            "The axes are rows, so the product needs their transpose. The paper makes this slip "
            "too.",
        ),
    ],
)


Exercise(
    log_peak,
    lambda rng: [
        (rng.uniform(0.1, 4, 2),),
        (rng.random(5),),
        (np.logspace(-12, rng.random(), 150),),
    ],
    [
        (
            lambda e: log_peak(np.sqrt(e)),
            "That is the paper's formula as printed. Is a standard deviation or a variance "
            "under the root?",
        ),
        (lambda e: -log_peak(e), "A narrower Gaussian is taller, and yours gets lower."),
        (
            lambda e: log_peak(e / (2 * np.pi)),
            "You use the eigenvalues correctly, but a constant is missing from each factor.",
        ),
    ],
)


def _windows(rng: Rng) -> Cases:
    values = np.sort(10 ** rng.uniform(-4, 2, 8))[::-1]
    return [
        (values, values[5], values[1]),
        (values, 0.0, np.inf),
        (values, values[3] / 1.01, np.inf),
    ]


Exercise(
    keep_window,
    _windows,
    [
        (
            lambda e, low, high: (low <= e) & (e <= high),
            "This is close. An eigenvalue exactly at a threshold must be left out.",
        ),
        (lambda e, low, high: (low < e) | (e < high), "Both conditions must hold: use `&`."),
        (lambda e, low, high: low < e, "lambda_max has not been used."),
        (
            lambda e, low, high: e[keep_window(e, low, high)],
            "Return True or False for each eigenvalue, not the values.",
        ),
    ],
)


def _inner_and_outer(rng: Rng) -> Cases:
    """In the last case, two columns tie."""
    cases = [tuple(rng.uniform(0.4, 1, (2, *shape)).round(3)) for shape in ((3, 5), (6, 4))]
    return [*cases, (np.array([[0.5, 0.7, 0.7], [0.9, 0.6, 0.8]]), rng.random((2, 3)).round(3))]


Exercise(
    nested_accuracy,
    _inner_and_outer,
    [
        (
            lambda inner, outer: outer.max(axis=1).mean(),
            "There the held-out rows choose the threshold. Let `inner` choose it.",
        ),
        (
            lambda inner, outer: inner.max(axis=1).mean(),
            "That is the inner accuracy of the choice, which is too high. Look it up in `outer`.",
        ),
        (
            lambda inner, outer: outer[:, inner.mean(axis=0).argmax()].mean(),
            "You chose one column for all the folds. Each outer fold makes its own choice.",
        ),
    ],
)
