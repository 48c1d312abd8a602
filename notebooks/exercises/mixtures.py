"""Lesson 6: mixtures, scores and sensitivity."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, vector
from .references import (
    bic,
    e_step,
    log_density_slope,
    m_step,
    score_gradient,
    sensitivity_coefficient,
)


def _mixtures(rng: Rng) -> Cases:
    return [
        (vector(rng, 7), rng.dirichlet([4] * k), vector(rng, k), rng.uniform(0.3, 3, k).round(2))
        for k in (2, 3)
    ]


def _joint(z: Any, weight: Any, mean: Any, variance: Any) -> Any:
    return (
        weight
        * np.exp(-((z[:, None] - mean) ** 2) / (2 * variance))
        / np.sqrt(2 * np.pi * variance)
    )


_DEVIATION = "norm.pdf takes a standard deviation, and you gave it a variance."
Exercise(
    e_step,
    _mixtures,
    [
        (_joint, "The responsibilities of each point must add up to 1. Divide by their sum."),
        (
            lambda *case: _joint(*case) / _joint(*case).sum(axis=0),
            "Your columns add up to 1, but each row must do so. Sum with axis=1.",
        ),
        (
            lambda z, w, m, v: e_step(z, 1, m, v),
            "The weights are the priors of Bayes' rule, and have not been used.",
        ),
        (lambda z, w, m, v: e_step(z, w, m, v**2), _DEVIATION),
    ],
)


Exercise(
    m_step,
    lambda rng: [(case[0], e_step(*case)) for case in _mixtures(rng)],
    [
        (lambda z, s: (s.sum(axis=0), *m_step(z, s)[1:]), "The weights must add up to 1."),
        (
            lambda z, s: (*m_step(z, s)[:2], np.sqrt(m_step(z, s)[2])),
            "Return variances, not standard deviations.",
        ),
        (
            lambda z, s: (*m_step(z, s)[:2], z**2 @ s / s.sum(axis=0)),
            "A variance is about the Gaussian's new mean, not about 0.",
        ),
        (
            lambda z, s: (*m_step(z, s)[:2], m_step(z, s)[2] * s.mean(axis=0)),
            "Divide each variance by its own Gaussian's mass, not by the number of points.",
        ),
    ],
)


Exercise(
    bic,
    lambda rng: [
        (round(rng.normal(-300, 200), 1), k, int(rng.integers(40, 900))) for k in (1, 3, 5)
    ],
    [
        (
            lambda ll, k, n: bic(ll, k, n) + np.log(n),
            "You count one parameter too many. Can all the weights be chosen freely?",
        ),
        (
            lambda ll, k, n: k * np.log(n) - 2 * ll,
            "The penalty counts parameters, and one Gaussian has several.",
        ),
        (
            lambda ll, k, n: bic(-ll, k, n),
            "Lower is better for BIC. Should a higher likelihood raise it?",
        ),
        (
            lambda ll, k, n: 3 * k - 1,
            "That is the right count of parameters. Now put it into the formula for BIC.",
        ),
    ],
)


Exercise(
    log_density_slope,
    lambda rng: [(case[0], e_step(*case), *case[2:]) for case in _mixtures(rng)],
    [
        (
            lambda *case: -log_density_slope(*case),
            "To the right of a mean, does the density rise or fall?",
        ),
        (
            lambda z, s, m, v: log_density_slope(z, s, m, np.sqrt(v)),
            "Divide by the variance, not by the standard deviation.",
        ),
        (
            lambda z, s, m, v: log_density_slope(z, 1, m, v),
            "Weight the slope of each Gaussian by its responsibility for the point.",
        ),
    ],
)


Exercise(
    score_gradient,
    lambda rng: [
        (2 * vector(rng, n), rng.normal(size=(n, k)).round(2)) for n, k in ((5, 2), (4, 3))
    ],
    [
        (
            lambda a, d: 2 * score_gradient(a, d),
            "Your answer is twice too large. The chain rule brings a ½ out of tanh(a/2).",
        ),
        (lambda a, d: score_gradient(2 * a, d), "The score is the tanh of half the log-odds."),
        (
            lambda a, d: score_gradient(a, d) / 2,
            "That is the gradient of the probability. The score runs from −1 to 1.",
        ),
        (
            lambda a, d: (1 - np.tanh(a / 2) ** 2) / 2 * d,
            "Make the first factor a column, with [:, None], so that it meets every component.",
        ),
    ],
)


Exercise(
    sensitivity_coefficient,
    lambda rng: [(rng.normal(1, size, 6).round(2),) for size in (0.3, 1, 4)],
    [
        (
            lambda s: np.sqrt(s.var() / (1 + s.var())),
            "This is close. A sample variance divides by n − 1, so give numpy ddof=1.",
        ),
        (lambda s: sensitivity_coefficient(s) ** 2, "The square root is missing."),
    ],
)
