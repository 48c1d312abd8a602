"""Lesson 3: ROC."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, scored, truth
from .references import confusion_counts, cost_threshold, rates, roc_area, roc_points

Exercise(
    confusion_counts,
    lambda rng: [(truth(rng, n), rng.random(n) < 0.6) for n in (20, 35, 50)],
    [
        (
            lambda y, c: confusion_counts(c, y),
            "FN and FP have changed places. A false negative is a positive that was predicted "
            "as negative.",
        ),
        (
            lambda y, c: confusion_counts(y, c)[::-1],
            "The counts are right, but in scikit-learn's order. This exercise wants TP, FN, FP, "
            "TN.",
        ),
        (lambda y, c: confusion_counts(y, c) / len(y), "Those are fractions. Count with np.sum."),
    ],
)


Exercise(
    rates,
    lambda rng: [tuple(rng.permutation(np.arange(3, 40))[:4].tolist()) for _ in range(3)],
    [
        (
            lambda *n: rates(*n)[::-1],
            "The rates are right, but the false positive rate must come first.",
        ),
        (
            lambda *n: (n[2] / sum(n), n[0] / sum(n)),
            "Divide each count by the size of its own class, and not by the number of all points.",
        ),
        (
            lambda h, m, a, r: (a / (a + r), h / (h + a)),
            "Your second number is the precision. The true positive rate divides by all the "
            "positives.",
        ),
    ],
)


def _at(thresholds: Any, positive: Any, scores: Any) -> Any:
    called = scores >= thresholds[:, None]
    return called[:, ~positive].mean(axis=1), called[:, positive].mean(axis=1)


Exercise(
    roc_points,
    scored,
    [
        (
            lambda y, s: _at(np.unique(s)[::-1], y, s),
            "The curve must start at (0, 0). Which threshold predicts no point as positive?",
        ),
        (
            lambda y, s: _at(np.r_[np.inf, np.sort(s)[::-1]], y, s),
            "Tied scores need only one threshold: use np.unique.",
        ),
        (
            lambda y, s: _at(np.r_[np.inf, np.unique(s)[::-1]] + 1e-09, y, s),
            "The curve never reaches (1, 1). A score equal to the threshold counts as positive.",
        ),
        (
            lambda y, s: _at(np.r_[np.unique(s), np.inf], y, s),
            "The points are right, but in reverse order. Start with the highest threshold.",
        ),
        (lambda y, s: roc_points(y, s)[::-1], "Return the false positive rates first."),
    ],
)


def _curves(rng: Rng) -> Cases:
    return [
        tuple(np.r_[0, np.sort(rng.random(n) ** p).round(3), 1] for p in (2, 0.5))
        for n in (3, 8, 20)
    ]


_NO_AXIS = "You added up heights without the false-positive axis. How wide is each strip?"
_RECTANGLES = (
    "This is close. Tied scores make sloping segments, so each strip is a trapezoid and "
    "not a rectangle."
)
Exercise(
    roc_area,
    _curves,
    [
        (lambda f, t: t.sum(), _NO_AXIS),
        (lambda f, t: np.trapezoid(t), _NO_AXIS),
        (lambda f, t: t.mean(), _NO_AXIS),
        (lambda f, t: np.diff(f) @ t[1:], _RECTANGLES),
        (lambda f, t: np.diff(f) @ t[:-1], _RECTANGLES),
        (
            lambda f, t: roc_area(t, f),
            "That is the area on the other side of the curve. Which rate is the height?",
        ),
    ],
)


Exercise(
    cost_threshold,
    lambda rng: [tuple(rng.uniform(1, 20, 2).round(1).tolist()) for _ in range(3)],
    [
        (
            lambda miss, alarm: cost_threshold(alarm, miss),
            "If a false negative costs more, should you need more evidence to predict positive, "
            "or less?",
        ),
        (
            lambda miss, alarm: alarm / miss,
            "You have the threshold on the odds. The exercise asks for a probability.",
        ),
    ],
)
