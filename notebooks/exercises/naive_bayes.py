"""Lesson 5's homework: naive Bayes with one Gaussian for each class and component."""

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, truth
from .references import fit_naive, naive_terms
from .slips import slip


def _scores(rng: Rng) -> Cases:
    return [(rng.normal(size=(n, k)).round(2), truth(rng, n)) for n, k in ((14, 2), (20, 3))]


Exercise(
    fit_naive,
    _scores,
    [
        slip(fit_naive, "axis"),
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
            "This is close. Divide by n, as numpy does by default.",
        ),
    ],
)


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
)
