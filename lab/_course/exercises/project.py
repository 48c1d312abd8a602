"""The project: the two steps that join the lessons' functions into the paper's classifier."""

from typing import Any

import numpy as np

from lab._course.exercise import Exercise
from lab._course.exercises.inputs import Cases, Rng, truth


def _scores(rng: Rng) -> Cases:
    return [(rng.normal(size=(n, k)).round(2), truth(rng, n)) for n, k in ((14, 2), (20, 3))]


def fit_naive(Z: Any, positive: Any) -> Any:
    parts = Z[~positive], Z[positive]
    return np.array([p.mean(axis=0) for p in parts]), np.array([p.var(axis=0) for p in parts])


Exercise(
    fit_naive,
    _scores,
    [
        (
            lambda Z, y: fit_naive(Z, ~y),
            "Put the negative class in row 0, and the positive class in row 1.",
        ),
        (
            lambda Z, y: (fit_naive(Z, y)[0], np.sqrt(fit_naive(Z, y)[1])),
            "Return variances, not standard deviations.",
        ),
        (
            lambda Z, y: (
                fit_naive(Z, y)[0],
                np.array([Z[c].var(axis=0, ddof=1) for c in (~y, y)]),
            ),
            "Close. EM divides by n, as numpy does by default.",
        ),
    ],
    "Each result has two rows, and a column for each component.",
)


def naive_terms(Z: Any, means: Any, variances: Any) -> Any:
    offsets = Z - means[:, None]
    logs = -(offsets**2 / variances[:, None] + np.log(variances[:, None])) / 2
    pulls = -offsets / variances[:, None]
    return logs[1] - logs[0], pulls[1] - pulls[0]


Exercise(
    naive_terms,
    lambda rng: [(Z[:5], *fit_naive(Z, y)) for Z, y in _scores(rng)],
    [
        (
            lambda Z, m, v: naive_terms(Z, m[::-1], v[::-1]),
            "Those are for the negative class. Take row 0 away from row 1.",
        ),
        (
            lambda Z, m, v: (naive_terms(Z, m, v)[0], -naive_terms(Z, m, v)[1]),
            "The terms are right. A log-density's slope points towards its mean.",
        ),
        (
            lambda Z, m, v: (naive_terms(Z, m, v**2)[0], naive_terms(Z, m, v)[1]),
            "norm.logpdf takes a standard deviation, and you gave it a variance.",
        ),
    ],
    "Do not sum over the components yet: both results have the shape of Z.",
)
