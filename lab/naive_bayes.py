"""Naive Bayes on component scores, from mixtures that are already fitted.

`mixtures` has an array (components, 3, Gaussians) for each class. Its middle axis is weight, mean
and variance, and unused Gaussians have the weight 0.
"""

import numpy as np

from lab.util.arrays import Array, Floats

_CHUNK = 40_000  # values in one numpy pass


def log_density(mixtures: Floats, X: Floats, slopes: bool = True) -> tuple[Floats, Floats]:
    """ln p(x) and its derivative, for each value of `X` under its column's mixture.

    Without `slopes`, the second array is empty.
    """
    value = np.empty(X.T.shape)
    slope = np.empty(X.T.shape if slopes else 0)
    sizes = (mixtures[:, 0] > 0).sum(axis=1)
    for size in np.unique(sizes):  # mixtures of one size together, so that no padding is computed
        alike = np.flatnonzero(sizes == size)
        passes = min(len(alike), 1 + len(alike) * len(X) // _CHUNK)
        for columns in np.array_split(alike, passes):
            # Each of these has the shape (Gaussians, columns, 1).
            weight, mean, variance = mixtures[columns, :, :size].transpose(1, 2, 0)[..., None]
            pull = (mean - X.T[columns]) / variance  # the slope of one Gaussian's log-density
            terms = np.log(weight / np.sqrt(2 * np.pi * variance)) - 0.5 * variance * pull**2
            if size > 1:  # a single Gaussian is its own sum, and most components have only one
                top = terms.max(axis=0)  # taken out, so that the sum cannot underflow
                part = np.exp(terms - top)
                total = part.sum(axis=0)
                terms = top + np.log(total)
                pull = (part * pull).sum(axis=0) / total if slopes else pull
            value[columns] = terms
            if slopes:
                slope[columns] = pull
    return value.T, slope.T


def score_slope(log_odds: Floats) -> Floats:
    """dS/da = (1 - S²)/2 for S = tanh(a/2), in a form that keeps its digits as |S| nears 1."""
    tail = np.exp(-np.abs(log_odds))
    return np.asarray(2 * tail / (1 + tail) ** 2)


def log_losses(truth: Array, log_odds: Floats) -> Floats:
    """Each row's -ln P(true class), from the log-odds, so a confident mistake counts in full."""
    wrong_way = np.where(truth, -log_odds, log_odds)
    # This is np.logaddexp(0, wrong_way), in a form that numpy computes more quickly.
    return np.asarray(np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(wrong_way))))


def window_log_odds(priors: Floats, terms: Floats, kept: Array | None = None) -> Floats:
    """The prior's log-odds plus the terms that are `kept`, which may have a row for each window."""
    total = terms.sum(axis=1) if kept is None else kept @ terms.T
    return np.asarray(np.log(priors[1] / priors[0]) + total)


def component_terms(
    mixtures: list[Floats], scores: Floats, slopes: bool = True
) -> tuple[Floats, Floats]:
    """Each component's term dⱼ in the log-odds of the second class, and its derivative."""
    first, first_slope = log_density(mixtures[0], scores, slopes)
    second, second_slope = log_density(mixtures[1], scores, slopes)
    return second - first, second_slope - first_slope
