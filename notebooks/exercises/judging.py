"""Judging a classifier."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, truth
from .references import (
    bootstrap_means,
    brier_score,
    precision_and_recall,
    precision_at,
    reliability,
)


def _calls(rng: Rng) -> Cases:
    return [(truth(rng, n), rng.random(n) < 0.6) for n in (20, 35, 50)]


Exercise(
    precision_and_recall,
    _calls,
    [
        (
            lambda y, c: precision_and_recall(c, y),
            "The two results have changed places. Precision divides by the predicted positives, "
            "and recall divides by the true number of positives.",
        ),
        (
            lambda y, c: ((~c[~y]).mean(), c[y].mean()),
            "Your first number is the specificity. Precision is the fraction of the positive "
            "predictions that are right.",
        ),
    ],
)


Exercise(
    precision_at,
    lambda rng: [
        tuple(rng.uniform([0.6, 0.6, 0.01], [0.99, 0.99, 0.4]).round(3).tolist()) for _ in range(4)
    ],
    [
        (
            lambda r, s, p: precision_at(r, 1 - s, p),
            "The false positive rate is 1 − specificity.",
        ),
        (
            lambda r, s, p: r * p / (r * p + 1 - s),
            "Only negative cases can be false positives. What fraction of the people are negative?",
        ),
    ],
)


def _probabilities(rng: Rng) -> Cases:
    return [
        (truth(rng, n), rng.permutation(np.r_[1, (np.arange(n - 1) + rng.random()) / (n - 1)]))
        for n in (20, 35)
    ]


Exercise(
    brier_score,
    _probabilities,
    [
        (
            lambda y, p: np.abs(p - y).mean(),
            "Square the errors. Without that, overconfidence is rewarded.",
        ),
        (
            lambda y, p: np.mean(p - y) ** 2,
            "That is the square of the mean error, in which errors cancel. Square each one first.",
        ),
        (lambda y, p: len(y) * brier_score(y, p), "Take the mean, not the sum."),
        (
            lambda y, p: brier_score(y, 1.0 * (p > 0.5)),
            "That is the error rate. Use the probabilities themselves.",
        ),
    ],
)


def _binned(rng: Rng) -> Cases:
    """The last case has 0, 1 and every edge. Quarters are exact, however the edges are computed."""
    cases = [(*case, bins) for case, bins in zip(_probabilities(rng), (4, 5), strict=True)]
    return [*cases, (truth(rng, 9), np.arange(9) / 8, 4)]


def _by_bin(which: Any, positive: Any, probability: Any, bins: int) -> Any:
    return tuple(
        np.array([values[which == k].mean() for k in range(bins)])
        for values in (probability, positive)
    )


Exercise(
    reliability,
    _binned,
    [
        (
            lambda y, p, k: _by_bin(np.maximum(np.ceil(p * k) - 1, 0), y, p, k),
            "A probability on the edge between two bins belongs to the upper one.",
        ),
        (
            lambda y, p, k: _by_bin((p * k).astype(int), y, p, k),
            "A probability of exactly 1 has no bin. Put it in the last bin.",
        ),
        (
            lambda *case: reliability(*case)[::-1],
            "Return the mean probabilities first, and then the observed fractions.",
        ),
        (
            lambda y, p, k: ((np.arange(k) + 0.5) / k, reliability(y, p, k)[1]),
            "Use the mean probability in each bin, not the bin's middle.",
        ),
    ],
)


def _centre_and_width(means: Any, values: Any, draws: int, rng: Any) -> Any:
    error = values.std() / np.sqrt(len(values))
    return 1 + (means.mean() - values.mean()) / values.std(), means.std() / error


Exercise(
    bootstrap_means,
    lambda rng: [(rng.normal(3, 2, n).round(1), 4000, rng.spawn(1)[0]) for n in (15, 40)],
    [
        (
            lambda v, draws, rng: np.full(draws, v.mean()),
            "Every mean is the same. Draw *with* replacement, and afresh each time.",
        ),
        (
            lambda v, draws, rng: rng.choice(v, draws),
            "Each resample must be as large as the sample.",
        ),
    ],
    observe=_centre_and_width,
    tolerance=0.1,
)
