"""Ridge logistic regression, fitted along a path of penalties from warm starts."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.special import expit

from lab.naive_bayes import log_losses
from lab.noise import Noise
from lab.tuning.batches import Basis, Fits, LinearBatch
from lab.tuning.search import Block, Family
from lab.util.arrays import Array, Floats

PENALTIES = tuple(float(c) for c in np.logspace(-4, 4, 17))  # scikit-learn's C


def _curvature(rows: Floats, p: Floats) -> Floats:
    """The Hessian of the log loss, at the probabilities p."""
    doubt = p * (1 - p)
    near = doubt > 1e-6 * doubt.max()  # the other rows add nothing
    weighted = rows[near]
    weighted *= np.sqrt(doubt[near, None])
    return np.asarray(weighted.T @ weighted)


def _newton(
    rows: Floats, truth: Array, penalty: Floats, w: Floats, curvature: Floats
) -> tuple[Floats, Floats]:
    """Minimise the log loss plus ½ wᵀ penalty w, from `w`. Return the last curvature too.

    The curvature is nearly all of the cost, so an old one serves while the steps shrink quickly.
    """

    def loss(w: Floats) -> float:
        return float(log_losses(truth, rows @ w).sum() + w @ penalty @ w / 2)

    factor = lu_factor(curvature + penalty, check_finite=False)
    decrement = np.inf
    for _ in range(200):
        p = expit(rows @ w)
        gradient = (p - truth) @ rows + penalty @ w
        step = lu_solve(factor, gradient, check_finite=False)
        if step @ gradient > decrement / 10:  # the steps no longer shrink quickly
            curvature = _curvature(rows, p)
            factor = lu_factor(curvature + penalty, check_finite=False)
            step = lu_solve(factor, gradient, check_finite=False)
        decrement = step @ gradient  # twice the fall in the loss that the step foresees
        if decrement > 1:  # far from the minimum, a whole step can overshoot
            before = loss(w)
            while loss(w - step) > before:
                step /= 2
        w = w - step
        if decrement < 1e-7:
            break
    return w, curvature


def fit_logistic(X: Floats, truth: Array, inverse_penalties: list[float]) -> Floats:
    """For each C, the weights and then the bias. Each fit starts on the line of the last two."""
    rows = np.column_stack([X, np.ones(len(X))])
    fits = np.zeros((len(inverse_penalties), rows.shape[1]))
    curvature = rows.T @ rows / 4  # where every probability is a half
    for k, C in enumerate(inverse_penalties):
        start = 2 * fits[k - 1] - fits[k - 2] if k > 1 else fits[0]
        penalty = np.eye(rows.shape[1]) / C
        penalty[-1, -1] = 1e-12  # the bias is all but free
        fits[k], curvature = _newton(rows, truth, penalty, start, curvature)
    return fits


class LogisticFamily(Family):
    """scikit-learn's `LogisticRegression(C)` on z-scores, fitted along all C from warm starts."""

    untuned = {"C": 1.0}

    def blocks(self, Z: Floats, noise: Noise) -> list[Block]:
        return [[{"C": c} for c in PENALTIES]]

    def fit(self, Z: Floats, codes: Array, noise: Noise, block: Block) -> Fits:
        basis = Basis.spanning(Z)
        solutions = fit_logistic(basis.of(Z), codes, [setting["C"] for setting in block])
        # The log-odds as two class scores, of which the negative one is always 0.
        both = np.stack([np.zeros_like(solutions), solutions], axis=1)
        return Fits(basis, [LinearBatch(both[..., :-1], both[..., -1])])
