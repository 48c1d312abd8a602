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
            "You filled the gaps with means. Leave those features out of the Gaussians instead.",
        ),
        (
            lambda X, y, test: classify_with_gaps(X, ~y, test),
            "The classes have changed places. Class 1 comes first, and has the positive log-odds.",
        ),
    ],
    "Divide by the number of rows, remember the priors, and cut the covariance before you solve.",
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
    "For a set of columns, cut both the gap g and the matrix W down to them. J is g @ solve(W, g).",
)


def _halves(rng: Rng) -> Cases:
    tables = (_two_classes(rng, 90, d) for d in (3, 4))
    return [(X[:45], y[:45], X[45:], y[45:], share) for (X, y), share in zip(tables, (0.71, 0.83))]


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
    "The threshold is one of the positive rows' own values, and a row at the threshold is called.",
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
            "Those are the shares of errors. Return the accuracies.",
        ),
    ],
    "Fit the means and the covariance inside each fold. Add ridge * np.diag(np.diag(cov)).",
)


Exercise(
    novelty,
    lambda rng: [(cloud(rng, 25, d), cloud(rng, 4, d), share) for d, share in ((4, 0.8), (6, 0.9))],
    [
        (
            lambda *case: (novelty(*case)[0], *np.sqrt(novelty(*case)[1:])),
            "Return the squared distances.",
        ),
        (
            lambda train, test, share: novelty(train, test - test.mean(0) + train.mean(0), share),
            "You centred the test rows on their own mean. Use the training mean.",
        ),
    ],
    "Standardise first. What the axes leave unexplained is the row minus z @ axes.",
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
    "Add the log of the prior ratio to the log-odds a. Then S is tanh(a / 2).",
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
    "Make a matrix for each direction, and average the features, not the matrices.",
)


def _probabilities(rng: Rng) -> Cases:
    return [
        (truth(rng, n), rng.random(n).round(3), np.arange(n) % 3, k) for n, k in ((30, 4), (12, 7))
    ]


def _from_all_rows(y: Any, p: Any, folds: Any, bins: int) -> Any:
    repaired, scores = recalibrate(np.r_[y, y], np.r_[p, p], np.repeat([0, 1], len(y)), bins)
    return repaired[: len(y)], scores


Exercise(
    recalibrate,
    _probabilities,
    [
        (_from_all_rows, "Each row helped to repair itself. Use the other folds alone."),
        (
            lambda *case: (recalibrate(*case)[0], recalibrate(*case)[1][::-1]),
            "Give the Brier score before the repair first.",
        ),
    ],
    "Work on a copy of the probabilities, and find each row's bin before you change any.",
)


def _measured_twice(rng: Rng) -> Cases:
    cases = []
    for d, limit in ((2, 0.051), (3, 0.101)):
        X, y = _two_classes(rng, 110, d)
        again = (X[30:90] + 2 * rng.normal(size=(60, d))).round(3)
        cases.append((X[:30], y[:30], covariance(rng, d), X[30:90], again, limit, X[90:]))
    return cases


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
    ],
    "A row flips if its two log-odds differ in sign. Count that only among the decided rows.",
)
