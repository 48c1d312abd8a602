"""Measurement noise."""

import numpy as np
from scipy.special import ndtr

from lab import Exercise

from .inputs import Cases, Rng, cloud, covariance, vector
from .references import (
    component_noise,
    flip_probability,
    noise_aware_direction,
    observed_flips,
    principal_axes,
    widened_log_odds,
)


def _rows_and_errors(rng: Rng) -> Cases:
    cases = []
    for n, d in ((61, 2), (59, 2), (53, 3), (47, 3)):  # so that no two fractions are equal
        X = rng.normal(size=(n, d)).round(2)
        errors = (rng.normal(size=(n, d)) - 0.4).round(2)  # off centre, so that their sign counts
        cases.append((X, errors, 1 + vector(rng, d) / 4, 0.80001))
    return cases


Exercise(
    observed_flips,
    _rows_and_errors,
    [
        (
            lambda *case: 1 - observed_flips(*case),
            "That is the fraction of predictions that stay the same.",
        ),
        (
            lambda X, *rest: len(X) * observed_flips(X, *rest),
            "Return a fraction of the rows, and not a count.",
        ),
        (lambda X, e, w, w0: observed_flips(X, e, w, 0), "The bias has not been used."),
    ],
)


Exercise(
    flip_probability,
    lambda rng: [
        (np.r_[-1, 2 * vector(rng, 4)], 1 + vector(rng, d) / 4, covariance(rng, d)) for d in (2, 3)
    ],
    [
        (
            lambda a, w, N: ndtr(-np.abs(a) / (w @ N @ w)),
            "Divide by the noise's standard deviation along w, not by its variance.",
        ),
        (
            lambda a, w, N: ndtr(-a / np.sqrt(w @ N @ w)),
            "Negative log-odds have given a probability above ½. Use the absolute value of the "
            "log-odds.",
        ),
        (
            lambda *case: 1 - flip_probability(*case),
            "That is the probability of no flip. Far from the boundary, a flip must be rare.",
        ),
        (
            lambda *case: 2 * flip_probability(*case),
            "Only noise towards the boundary flips a row, so use one tail of the Gaussian and "
            "not both.",
        ),
    ],
)


Exercise(
    component_noise,
    lambda rng: (
        [(principal_axes(cloud(rng, 9, d)), covariance(rng, d)) for d in (3, 4)]
        + [(principal_axes(cloud(rng, 9, 4))[:2], covariance(rng, 4))]
    ),  # fewer axes than features
    [
        (
            lambda U, N: component_noise(U.T, N),
            "The axes are the rows, and you have used the columns.",
        ),
        (
            lambda U, N: np.sqrt(component_noise(U, N)),
            "Return variances, so that they compare with eigenvalues.",
        ),
        (lambda U, N: U @ N @ U.T, "You need only that matrix's diagonal."),
        (
            lambda U, N: np.diag(N),
            "That is the noise of each feature. Project the noise onto each axis.",
        ),
    ],
)


Exercise(
    widened_log_odds,
    lambda rng: [
        (vector(rng, 5), *vector(rng, 2), *rng.uniform(0.2, 3, 2).round(2)) for _ in range(2)
    ],
    [
        (lambda z, a, b, v, nu: widened_log_odds(z, a, b, v, 0), "The noise has not been used."),
        (
            lambda z, a, b, v, nu: widened_log_odds(z, a, b, (v**0.5 + nu**0.5) ** 2, 0),
            "Variances add, and standard deviations do not.",
        ),
        (
            lambda z, a, b, v, nu: widened_log_odds(z, a, b, (v + nu) ** 2, 0),
            "norm.logpdf takes a standard deviation, and you gave it a variance.",
        ),
        (lambda *case: -widened_log_odds(*case), "Those are the odds of class 2."),
    ],
)


def _problems(rng: Rng) -> Cases:
    return [
        (vector(rng, d), covariance(rng, d), np.diag(rng.uniform(0.1, 1, d).round(2)), t, r)
        for d, t, r in ((2, 3.0, 0.5), (3, 0.5, 2.0))
    ]


Exercise(
    noise_aware_direction,
    _problems,
    [
        (
            lambda g, S, N, t, r: np.linalg.solve(S + t * N + r * np.eye(len(g)), g),
            "A ridge of r times the identity depends on the units. Use r times each feature's "
            "own variance.",
        ),
        (
            lambda g, S, N, t, r: np.linalg.solve(S + t * N + r * np.diag(S), g),
            "np.diag of a matrix is a vector, which was added to every row. Apply np.diag twice.",
        ),
        (lambda g, S, N, t, r: noise_aware_direction(g, S, N, 1, r), "t has not been used."),
    ],
)
