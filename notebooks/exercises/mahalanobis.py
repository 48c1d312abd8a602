"""Lesson 4: Mahalanobis distance."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, cloud, covariance, point_mean_cov
from .references import (
    cross_validated_accuracy,
    fold_numbers,
    mahalanobis_distance,
    nearest_mean,
    pooled_covariance,
    whiten,
)
from .slips import slip

Exercise(
    mahalanobis_distance,
    point_mean_cov,
    [
        (
            lambda *case: mahalanobis_distance(*case) ** 2,
            "Twice as far from the mean gives four times your answer. Is that a distance?",
        ),
        (
            lambda x, m, c: np.linalg.norm(x - m),
            "That is the Euclidean distance. The covariance has not been used.",
        ),
        (
            lambda x, m, c: np.sqrt((x - m) @ c @ (x - m)),
            "A wider class should make the same point nearer, and yours makes it farther.",
        ),
    ],
)


def _undoing(X: Any) -> Any:
    return np.linalg.inv(np.linalg.cholesky(np.cov(X.T)))


def _up_to_a_turn(Z: Any, X: Any) -> Any:
    """The angles and distances among the rows, with either divisor, and if they are centred."""
    centred = Z - Z.mean(axis=0)
    by_n = np.isclose(centred.var(axis=0).mean(), 1)
    products = centred @ centred[:3].T * ((len(Z) - 1) / len(Z) if by_n else 1)
    return products, np.abs(Z.mean(axis=0)).max() < 1e-6


Exercise(
    whiten,
    lambda rng: [(cloud(rng, 12, d),) for d in (2, 2, 3)],
    [
        (lambda X: X @ _undoing(X).T, "The shape is right, but the cloud is not at the origin."),
        (
            lambda X: (X - X.mean(axis=0)) / X.std(axis=0),
            "Each column has variance 1, but the columns are still correlated.",
        ),
        (
            lambda X: (X - X.mean(axis=0)) @ _undoing(X),
            "The cloud is still tilted. With points as rows, check which way round the factor's "
            "inverse goes.",
        ),
    ],
    observe=_up_to_a_turn,
    tolerance=1e-6,
)


Exercise(
    pooled_covariance,
    lambda rng: [(cloud(rng, 6, d), 2 * cloud(rng, 14, d)) for d in (2, 3)],
    [
        slip(pooled_covariance, "axis"),
        (
            lambda A, B: np.cov(np.vstack([A, B]).T),
            "That includes the gap between the classes. Centre each class on its own mean.",
        ),
        (lambda A, B: (np.cov(A.T) + np.cov(B.T)) / 2, "The larger class should count for more."),
        (
            lambda A, B: pooled_covariance(A, B) * (1 - 2 / (len(A) + len(B))),
            "This is close. Two means were estimated, so divide by the number of rows minus 2.",
        ),
        (
            lambda A, B: pooled_covariance(A, B) * (1 - 1 / (len(A) + len(B) - 1)),
            "This is close. Two means were estimated, so divide by the number of rows minus 2.",
        ),
    ],
)


def _squares(X: Any, means: Any, cov: Any) -> Any:
    return np.array(
        [((X - mean) * np.linalg.solve(cov, (X - mean).T).T).sum(axis=1) for mean in means]
    )


def _points_and_means(rng: Rng) -> Cases:
    return [
        (rng.normal(0, 2, (50, d)).round(2), rng.normal(size=(k, d)).round(2), covariance(rng, d))
        for d, k in ((2, 2), (3, 4))
    ]


Exercise(
    nearest_mean,
    _points_and_means,
    [
        (
            lambda X, m, c: nearest_mean(X, m, np.eye(len(c))),
            "That is nearest by the Euclidean distance. The covariance has not been used.",
        ),
        (lambda X, m, c: _squares(X, m, c).argmax(axis=0), "That is the farthest mean."),
        (
            lambda X, m, c: nearest_mean(X, m, np.linalg.inv(c)),
            "The distance needs the inverse of the covariance.",
        ),
    ],
)


def _balance(folds: Any, n: int, k: int, rng: Any) -> Any:
    """The folds' sizes, whatever their order, and whether the rows were shuffled."""
    sizes = np.sort([(folds == number).sum() for number in range(k)])
    in_order = (np.diff(folds) >= 0).all() or (folds[k:] == folds[:-k]).all()
    return sizes, in_order


_UNSHUFFLED = (
    "The sizes are right, but the folds follow the order of the rows. Shuffle them with rng."
)
Exercise(
    fold_numbers,
    lambda rng: [(int(rng.integers(40, 90)), k, rng.spawn(1)[0]) for k in (3, 5, 10)],
    [
        (lambda n, k, rng: np.arange(n) % k, _UNSHUFFLED),
        (lambda n, k, rng: fold_numbers(n, k, rng) + 1, "Number the folds from 0."),
        (
            lambda n, k, rng: rng.integers(k, size=n),
            "Drawing each number on its own makes folds of uneven size. Deal the numbers out, "
            "then shuffle.",
        ),
    ],
    observe=_balance,
)


def _accuracy(X: Any, y: Any, train: Any, test: Any) -> Any:
    parts = X[train & (y == 0)], X[train & (y == 1)]
    means = [part.mean(axis=0) for part in parts]
    return np.mean(nearest_mean(X[test], means, pooled_covariance(*parts)) == y[test])


def _labelled(rng: Rng) -> Cases:
    y = np.arange(60) % 2
    return [
        ((cloud(rng, 60, 4) + y[:, None] * [1, -0.5, 0, 0]).round(2), y, fold_numbers(60, k, rng))
        for k in (3, 5)
    ]


Exercise(
    cross_validated_accuracy,
    _labelled,
    [
        slip(cross_validated_accuracy, "axis"),
        (
            lambda X, y, f: np.array([_accuracy(X, y, f >= 0, f == k) for k in range(f.max() + 1)]),
            "The test rows helped to fit the classifier. Fit inside the loop, without them.",
        ),
        (
            lambda X, y, f: np.array([_accuracy(X, y, f != k, f != k) for k in range(f.max() + 1)]),
            "Those are training accuracies. Score the rows that were held out.",
        ),
        (
            lambda X, y, f: np.array([_accuracy(X, y, f == k, f != k) for k in range(f.max() + 1)]),
            "You train on one fold and test on the others. Train on the others, and test on the "
            "one fold.",
        ),
        (
            lambda *case: cross_validated_accuracy(*case).mean(),
            "Return each fold's accuracy, so that their spread can be seen.",
        ),
    ],
)
