"""Lesson 9: texture."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng
from .references import contrast, correlation, entropy, quantise, vertical_cooccurrence

Exercise(
    quantise,
    lambda rng: [
        (np.r_[0, 255, rng.integers(256, size=22)].reshape(4, 6).astype(np.uint8), n)
        for n in (4, 10, 64)
    ],
    [
        (
            lambda image, n: image * np.uint8(n) // np.int64(256),
            "The product overflowed: a uint8 stops at 255. Convert with astype(int) first.",
        ),
        (
            lambda image, n: image.astype(int) * n // 255,
            "White is one level too high. There are 256 values, so divide by 256.",
        ),
        (lambda image, n: image // n, "That makes bins of width `levels`, and not `levels` bins."),
        (lambda image, n: image.astype(int) * n / 256, "Levels are whole numbers: divide with //."),
    ],
)


def _one_way(image: Any, levels: int, distance: int) -> Any:
    counts = np.zeros((levels, levels), int)
    np.add.at(counts, (image[:-distance], image[distance:]), 1)
    return counts


Exercise(
    vertical_cooccurrence,
    lambda rng: [(rng.integers(n, size=(5, 6)), n, d) for n, d in ((3, 1), (4, 2), (5, 1))],
    [
        (_one_way, "Each pair is counted once. A symmetric matrix counts it in both orders."),
        (
            lambda image, n, d: vertical_cooccurrence(image.T, n, d),
            "Those are the pairs that lie side by side. Which index goes down the image?",
        ),
        (
            lambda *case: _one_way(*case).clip(max=1) + _one_way(*case).clip(max=1).T,
            "Pairs that occur several times are counted once: += with index arrays does that.",
        ),
    ],
)


def _matrices(rng: Rng) -> Cases:
    halves = [rng.integers(9, size=(n, n)) * (1 - np.eye(n, k=n - 1, dtype=int)) for n in (3, 4, 6)]
    for half in halves:
        half[0, 1] = 1  # a pair that occurs once
    return [(np.triu(half) + np.triu(half).T,) for half in halves]  # each has an empty cell


def _jumps(counts: Any) -> Any:
    return np.abs(np.subtract(*np.indices(counts.shape)))


_COUNTS = (
    "A larger image of the same texture would get a larger answer. Divide the counts by "
    "their total."
)
Exercise(
    contrast,
    _matrices,
    [
        (lambda m: contrast(m) * m.sum(), _COUNTS),
        (
            lambda m: (_jumps(m) * m).sum() / m.sum(),
            "Large jumps in grey level should weigh more than yours do.",
        ),
    ],
)


Exercise(
    entropy,
    _matrices,
    [
        (
            lambda m: entropy(m) * np.log(2),
            "You used the natural logarithm. For bits, use np.log2.",
        ),
        (lambda m: -entropy(m), "An entropy cannot be negative."),
        (lambda m: np.nan, "0 × log 0 has given nan. Leave out the empty cells first."),
    ],
)


def _covariance(counts: Any) -> Any:
    p, level = counts / counts.sum(), np.arange(len(counts))
    offset = level - level @ p.sum(axis=1)
    return offset @ p @ offset, offset**2 @ p.sum(axis=1)


Exercise(
    correlation,
    _matrices,
    [
        (lambda m: _covariance(m)[0], "That is the covariance of i and j. Divide by the variance."),
        (
            lambda m: _covariance(m)[0] / np.sqrt(_covariance(m)[1]),
            "Both i and j have a standard deviation, and their product is the variance.",
        ),
    ],
)
