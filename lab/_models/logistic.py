"""The peer: ridge logistic regression for two classes, tuned exactly as our own classifier is."""

import numpy as np
from scipy.special import expit

from lab._base.arrays import Array, Floats
from lab._models.tuned import Basis, Fitted, Linear, Setting, TunedClassifier

PENALTIES = tuple(float(c) for c in np.logspace(-4, 4, 17))  # scikit-learn's C


def _newton(rows: Floats, truth: Array, penalty: Floats, w: Floats) -> Floats:
    """Minimise the log loss plus ½ Σ penalty · w², from `w`."""

    def loss(w: Floats) -> float:
        return float(
            np.logaddexp(0, np.where(truth, -1, 1) * (rows @ w)).sum() + penalty @ w**2 / 2
        )

    for _ in range(100):
        p = expit(rows @ w)
        gradient, weighted = (p - truth) @ rows + penalty * w, rows * np.sqrt(p * (1 - p))[:, None]
        step = np.linalg.solve(weighted.T @ weighted + np.diag(penalty), gradient)
        promise = step @ gradient
        if promise > 1:  # far from the minimum, a whole step can overshoot
            before = loss(w)
            while loss(w - step) > before:
                step /= 2
        w = w - step
        if promise < 1e-4:
            break
    return w


def fit_logistic(X: Floats, truth: Array, inverse_penalties: list[float]) -> Floats:
    """For each C in turn, the weights and then the bias. Each fit starts from the last."""
    rows = np.column_stack([X, np.ones(len(X))])
    fits = np.zeros((len(inverse_penalties), rows.shape[1]))
    for k, C in enumerate(inverse_penalties):
        fits[k] = _newton(rows, truth, np.r_[np.full(X.shape[1], 1 / C), 1e-12], fits[k - 1])
    return fits


class TunedLogistic(TunedClassifier):
    """scikit-learn's `LogisticRegression(C)` on z-scores, fitted along all C from warm starts."""

    _untuned = {"C": 1.0}

    def _blocks(self, Z: Floats, steadier: bool) -> list[list[Setting]]:
        return [] if steadier else [[{"C": c} for c in PENALTIES]]

    def _fit_block(self, Z: Floats, codes: Array, block: list[Setting]) -> Fitted:
        basis = Basis.spanning(Z)
        fits = fit_logistic(basis.of(Z), codes, [setting["C"] for setting in block])
        both = np.stack([0 * fits, fits], axis=1)
        return Fitted(basis, [Linear(both[..., :-1], both[..., -1])])
