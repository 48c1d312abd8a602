"""Lesson 10: why the threshold works."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, cloud, truth
from .references import (
    mean_squared_distance,
    naive_log_odds,
    one_standard_error,
    rank_correlation,
    sign_test,
    variance_ratio,
)
from .slips import slip

Exercise(
    mean_squared_distance,
    lambda rng: [(cloud(rng, n, d), cloud(rng, m, d)) for n, m, d in ((7, 4, 2), (12, 1, 4))],
    [
        slip(mean_squared_distance, "axis"),
        (
            lambda train, new: mean_squared_distance(train, new) * len(train) / (len(train) - 1),
            "Your covariance divides by n. The sample covariance divides by n − 1.",
        ),
        (
            lambda train, new: mean_squared_distance(train, new) * len(new),
            "That is the sum over the new rows. Return their mean.",
        ),
    ],
)

Exercise(
    naive_log_odds,
    lambda rng: [
        (cloud(rng, n, d), truth(rng, n), cloud(rng, 5, d), extra)
        for n, d, extra in ((9, 2, 0.0), (14, 3, 0.75))
    ],
    [
        slip(naive_log_odds, "axis"),
        (
            lambda known, positive, new, extra: naive_log_odds(known, positive, new, 0),
            "You left out `extra`. Add it to every variance.",
        ),
        (
            lambda known, positive, new, extra: naive_log_odds(known, ~positive, new, extra),
            "Your sign is reversed. Subtract the other class from the positive class.",
        ),
    ],
)

Exercise(
    variance_ratio,
    lambda rng: [(cloud(rng, n, d), cloud(rng, 9, d)) for n, d in ((7, 3), (12, 4))],
    [
        slip(variance_ratio, "axis"),
        slip(variance_ratio, "ddof"),
        (
            lambda train, test: 1 / variance_ratio(train, test),
            "Your ratio is upside down. Divide the held-out variance by the training variance.",
        ),
        (
            lambda train, test: test.var(axis=0, ddof=1) / train.var(axis=0, ddof=1),
            "Those are the variances of the features. Project both tables onto the axes first.",
        ),
        (
            lambda train, test: np.sqrt(variance_ratio(train, test)),
            "That is a ratio of standard deviations. Use the variances.",
        ),
    ],
)


def _scores(rng: Rng) -> Cases:
    """The best column has a standard error of 1, and the others lie just inside or outside it."""
    folds = np.array([-1.5, -0.5, 0.5, 1.5]) * np.sqrt(2.4)
    cases = []
    for below in ([3, 0, 0.5, 0.95, 1.05, 4], [0.2, 2, 0, 1.05, 1.5], [0, 2, 0.95, 9]):
        widths = np.where(np.equal(below, 0), 1, 3)
        cases.append((rng.uniform(50, 90) - np.array(below) + np.outer(folds, widths),))
    return [*cases, (np.tile([1.0, 2, 2, 1], (3, 1)),)]


def _within(scores: Any, error: float) -> Any:
    means = scores.mean(axis=0)
    return np.flatnonzero(means >= means.max() - error)


Exercise(
    one_standard_error,
    _scores,
    [
        slip(one_standard_error, "ddof"),
        (
            lambda scores: scores.mean(axis=0).argmax(),
            "That is the best column. Return the last column that is nearly as good.",
        ),
        (
            lambda scores: _within(scores, scores.std(axis=0, ddof=1).min()).max(),
            "You used the standard deviation. Divide it by the square root of the number of folds.",
        ),
    ],
)


Exercise(
    rank_correlation,
    lambda rng: [(rng.exponential(size=n).round(1), rng.normal(size=n).round(1)) for n in (9, 20)],
    [
        (
            lambda a, b: np.corrcoef(a, b)[0, 1],
            "That is the correlation of the values. Replace each variable by its ranks first.",
        ),
        (
            lambda a, b: np.corrcoef(a, b),
            "Return one entry of the matrix, from outside its diagonal.",
        ),
    ],
)


def _differences(rng: Rng) -> Cases:
    counts = [(9, 2, 3), (1, 6, 0), (4, 4, 1)]  # of wins, losses and ties
    signs = [rng.permutation(np.repeat([1, -1, 0], count)) for count in counts]
    return [((each * rng.uniform(0.1, 0.9, len(each))).round(2),) for each in signs]


Exercise(
    sign_test,
    _differences,
    [
        (
            lambda d: sign_test(np.where(d == 0, -1, d)),
            "You counted the ties as losses. Leave them out.",
        ),
        (lambda d: sign_test(-d), "Return the number of positive differences first."),
    ],
)
