"""What is measured of each window. A new measure is one entry of `MEASURES`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lab._base.arrays import Array, Floats
from lab._models.roc import auc_of_rows


@dataclass(frozen=True)
class Scored:
    """One fold's test rows under several windows. All but `truth` are (windows, rows).

    `along` is the slope of the score S in the direction of ∇c, and `squared` is the squared length
    of its gradient.
    """

    truth: Array
    log_odds: Floats
    along: Floats
    squared: Floats


@dataclass(frozen=True)
class Measure:
    """Its name in figures, and its value for each window. `sign` is 1 if higher is better."""

    label: str
    of: Callable[[Scored], Floats]
    sign: int = 1


def _right(s: Scored) -> Array:
    return np.asarray((s.log_odds > 0) == s.truth)  # a score of exactly 0 is negative


def _balanced_accuracy(s: Scored) -> Floats:
    recalls = [_right(s)[:, rows].mean(axis=1) for rows in (s.truth, ~s.truth) if rows.any()]
    return np.asarray(np.mean(recalls, axis=0))


def _log_loss(s: Scored) -> Floats:
    wrong_way = np.where(s.truth, -s.log_odds, s.log_odds)
    return np.asarray(
        (np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(wrong_way)))).mean(axis=1)
    )


def _coefficient(s: Scored) -> Floats:
    variance = s.along.var(axis=1, ddof=1) if len(s.truth) > 1 else np.zeros(len(s.along))
    return np.asarray(np.sqrt(variance / (1 + variance)))


OF_PREDICTIONS = {  # these need only the log-odds, and any of them can be the objective
    "accuracy": Measure("accuracy", lambda s: _right(s).mean(axis=1)),
    "balanced_accuracy": Measure("balanced accuracy", _balanced_accuracy),
    "auc": Measure("AUC", lambda s: auc_of_rows(s.truth, s.log_odds)),
    "log_loss": Measure("log loss", _log_loss, -1),
}
MEASURES = OF_PREDICTIONS | {
    "sensitivity": Measure("score sensitivity ∇c", _coefficient, -1),
    "gradient_rms": Measure("RMS gradient norm", lambda s: np.sqrt(s.squared.mean(axis=1)), -1),
}


def prediction_metrics(log_odds: Floats, truth: Array) -> dict[str, Floats]:
    """How well each row of `log_odds` predicts `truth`."""
    scored = Scored(truth, log_odds, np.empty(0), np.empty(0))
    return {name: measure.of(scored) for name, measure in OF_PREDICTIONS.items()}
