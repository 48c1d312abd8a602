"""The longer task that ends each lesson. Each has several results, and each result earns marks."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, cloud, covariance, truth
from .references import (
    classify_with_gaps,
    deferring_classifier,
    forward_selection,
    mixture_classifier,
    novelty,
    recalibrate,
    ridge_classifier,
    screening_rule,
    texture_features,
)
from .slips import slip


def _two_classes(rng: Rng, n: int, d: int) -> tuple[Any, Any]:
    y = truth(rng, n)
    return (cloud(rng, n, d) + y[:, None] * np.linspace(0.5, 2.5, d)).round(3), y


def _with_gaps(rng: Rng) -> Cases:
    seen = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 0], [0, 1, 1]], bool)
    return [(*_two_classes(rng, n, 3), np.where(seen, cloud(rng, 4, 3), np.nan)) for n in (12, 20)]


Exercise(
    classify_with_gaps,
    _with_gaps,
    [
        (
            lambda X, y, test: classify_with_gaps(X, y, np.where(np.isnan(test), X.mean(0), test)),
            "You filled the missing values with means. Leave those features out of the "
            "Gaussians instead.",
        ),
        (
            lambda X, y, test: classify_with_gaps(X, ~y, test),
            "The classes have changed places. Class 1 comes first, and has the positive log-odds.",
        ),
    ],
)


def _by_class(rng: Rng) -> Cases:
    tables = (_two_classes(rng, 30, d) for d in (5, 6))
    return [(X[y], X[~y], 4) for X, y in tables]


def _each_alone(X1: Any, X2: Any, count: int) -> Any:
    alone = (X1.mean(0) - X2.mean(0)) ** 2 / (X1.var(0, ddof=1) + X2.var(0, ddof=1))
    best = np.argsort(-alone)[:count]
    return best, alone[best]


Exercise(
    forward_selection,
    _by_class,
    [
        (_each_alone, "You judged each feature alone. Judge it together with those chosen before."),
        (
            lambda *case: (forward_selection(*case)[0], 2 * forward_selection(*case)[1]),
            "The choice is right. W is the sum of the two covariances, and not their average.",
        ),
    ],
)


def _halves(rng: Rng) -> Cases:
    tables = (_two_classes(rng, 90, d) for d in (3, 4))
    cases = [(X[:45], y[:45], X[45:], y[45:], share) for (X, y), share in zip(tables, (0.71, 0.83))]
    # Rows that lie on the threshold, and a rule that catches exactly the share that is asked.
    tied = np.array([[4, 5, 6, 7, 1, 2, 5, 5], [0, 5, 6, 7, 1, 2, 3, 5]], float).T
    tied += rng.integers(50)
    first_four = np.arange(8) < 4
    return [*cases, (tied, first_four, tied.copy(), first_four.copy(), 0.75)]


Exercise(
    screening_rule,
    _halves,
    [
        (
            lambda X, y, test, truth, share: screening_rule(X, y, X, y, share),
            "Those are the training rows' rates. Measure the rule on the test rows.",
        ),
        (
            lambda X, y, test, truth, share: screening_rule(test, truth, test, truth, share),
            "The test rows chose the rule. Choose it from the training rows alone.",
        ),
    ],
)


def _three_classes(rng: Rng) -> Cases:
    y, folds = np.arange(60) % 3, np.arange(30) // 6
    tables = ((cloud(rng, 60, 6) + y[:, None] * [1, -1, 0, 0, 0.5, 0]).round(2) for _ in range(2))
    return [(X[:30], y[:30], folds, [30.0, 0.01, 1.0], X[30:]) for X in tables]


Exercise(
    ridge_classifier,
    _three_classes,
    [
        (
            lambda X, y, f, ridges, test: ridge_classifier(X, y, f, [0.0] * len(ridges), test),
            "The ridge has not been used.",
        ),
        (
            lambda *case: (1 - ridge_classifier(*case)[0], ridge_classifier(*case)[1]),
            "Those are the error rates. Return the accuracies.",
        ),
    ],
)


Exercise(
    novelty,
    lambda rng: [(cloud(rng, 25, d), cloud(rng, 4, d), share) for d, share in ((4, 0.8), (6, 0.9))],
    [
        slip(novelty, "axis"),
        slip(novelty, "ddof"),
        (
            lambda *case: (novelty(*case)[0], *np.sqrt(novelty(*case)[1:])),
            "Return the squared distances.",
        ),
        (
            lambda train, test, share: novelty(train, test - test.mean(0) + train.mean(0), share),
            "You centred the test rows on their own mean. Use the training mean.",
        ),
    ],
)


def _coordinates(rng: Rng) -> Cases:
    tables = (_two_classes(rng, 60, 1) for _ in range(2))
    return [(X[:, 0], y, k, 4, X[:5, 0] + 0.1) for (X, y), k in zip(tables, (2, 3))]


Exercise(
    mixture_classifier,
    _coordinates,
    [
        (
            lambda z, y, k, steps, new: mixture_classifier(z, ~y, k, steps, new),
            "The signs are reversed. S is positive where the positive class is more probable.",
        ),
        (
            lambda z, y, k, steps, new: mixture_classifier(z, y, k, 0, new),
            "Those are the starting mixtures. Keep the result of each step of EM.",
        ),
    ],
)


Exercise(
    texture_features,
    lambda rng: [(rng.integers(256, size=(7, 9), dtype=np.uint8), n, [1, 2]) for n in (4, 10)],
    [
        (
            lambda *case: tuple(4 * each for each in texture_features(*case)),
            "That is the sum over the four directions. Take their mean.",
        ),
        (
            lambda image, n, distances: texture_features(image, n, [1] * len(distances)),
            "The distances have not been used.",
        ),
    ],
)


def _probabilities(rng: Rng) -> Cases:
    """None lies on an edge between two bins, so either side may have it. Some are 0 or 1."""
    cases = []
    for n, bins in ((30, 4), (12, 7)):
        y = truth(rng, n)
        p = (rng.integers(1000, size=n) + 0.5) / 1000
        p[:3] = 1, 0.99, 0
        y[:2] = True, False
        cases.append((y, p, np.arange(n) % 3, bins))
    return cases


def _from_all_rows(y: Any, p: Any, folds: Any, bins: int) -> Any:
    repaired, scores = recalibrate(np.r_[y, y], np.r_[p, p], np.repeat([0, 1], len(y)), bins)
    return repaired[: len(y)], scores


def _with_a_bin_for_one(y: Any, p: Any, folds: Any, bins: int) -> Any:
    repaired = p.copy()
    repaired[p < 1] = recalibrate(y[p < 1], p[p < 1], folds[p < 1], bins)[0]
    return repaired, np.array([np.mean((p - y) ** 2), np.mean((repaired - y) ** 2)])


Exercise(
    recalibrate,
    _probabilities,
    [
        (_from_all_rows, "Each row helped to repair itself. Use the other folds alone."),
        (
            lambda *case: (recalibrate(*case)[0], recalibrate(*case)[1][::-1]),
            "Give the Brier score before the repair first.",
        ),
        (_with_a_bin_for_one, "A probability of exactly 1 belongs to the last bin."),
    ],
)


def _on_a_line(rng: Rng, flips: Any, limit: float) -> tuple[Any, ...]:
    """Rows whose margins fall in a known order, of which those marked in `flips` change sides.

    The second feature is exactly 0 on average, so that rounding cannot settle a tie.
    """
    one_class = np.array([[2, 1], [2, -1], [4, 2], [4, -2]]) + [int(rng.integers(1, 9)), 0]
    train = np.vstack([one_class, -one_class]).astype(float)
    first = 0.7 ** np.arange(len(flips)) * (-1) ** np.arange(len(flips)) * rng.integers(2, 9)
    check = np.column_stack([first.round(4), np.zeros(len(flips))])
    again = np.where(flips[:, None], -check, check)
    return train, np.arange(8) < 4, covariance(rng, 2), check, again, limit, check.copy()


def _measured_twice(rng: Rng) -> Cases:
    """The classes are equally large, so their pooled covariance is also the average of the two."""
    cases = []
    for d, limit in ((2, 0.051), (3, 0.101)):
        y = np.arange(110) % 2 == 0
        X = (cloud(rng, 110, d) + y[:, None] * np.linspace(0.5, 2.5, d)).round(3)
        again = (X[30:90] + 2 * rng.normal(size=(60, d))).round(3)
        cases.append((X[:30], y[:30], covariance(rng, d), X[30:90], again, limit, X[90:]))
    rank = np.arange(16)
    exactly_the_limit = _on_a_line(rng, np.isin(rank, [3, 5]) | (rank >= 8), 0.25)
    return [
        *cases,
        exactly_the_limit,
        _on_a_line(rng, rank >= 0, 0.5),
        _on_a_line(rng, rank < 0, 0.0),
    ]


Exercise(
    deferring_classifier,
    _measured_twice,
    [
        (
            lambda X, y, N, *rest: deferring_classifier(X, y, 0 * N, *rest),
            "The noise has not been added to the covariance.",
        ),
        (
            lambda X, y, *rest: deferring_classifier(X, ~y, *rest),
            "The margin is right, and the signs are reversed. The positive class is 1.",
        ),
        (
            lambda *case: deferring_classifier(*case[:5], case[5] - 1e-9, case[6]),
            "A flip rate that equals the limit is allowed, so compare with <=.",
        ),
    ],
)
