"""ROC curves and their area."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab._base.arrays import Array, Floats
from lab._base.errors import InputError


def _checked(y: ArrayLike, scores: ArrayLike, positive: object) -> tuple[Array, Floats]:
    truth, values = np.asarray(y) == positive, np.asarray(scores, dtype=float)
    if values.ndim != 1 or truth.shape != values.shape or not np.isfinite(values).all():
        raise InputError("Give one finite score for each label.")
    if truth.all() or not truth.any():
        raise InputError(f"A ROC curve needs rows with and without the label {positive!r}.")
    return truth, values


def roc(y: ArrayLike, scores: ArrayLike, positive: object = 1) -> pd.DataFrame:
    """The columns threshold, fpr, tpr and accuracy, with a row for each distinct score.

    A row is called positive when its score is at least the threshold, so tied scores move
    together. The first threshold is infinity.

    Parameters
    ----------
    y : array of shape (rows,)
        Labels.
    scores : array of shape (rows,)
        Higher means more likely positive.
    positive : the label of the positive class

    Examples
    --------
    >>> lab.roc([1, 0, 1], [0.9, 0.6, 0.4]).tpr.tolist()
    [0.0, 0.5, 0.5, 1.0]
    """
    truth, values = _checked(y, scores, positive)
    levels, place = np.unique(-values, return_inverse=True)
    hits = np.r_[0, np.bincount(place, weights=truth).cumsum()]
    alarms = np.r_[0, np.bincount(place, weights=~truth).cumsum()]
    return pd.DataFrame(
        {
            "threshold": np.r_[np.inf, -levels],
            "fpr": alarms / alarms[-1],
            "tpr": hits / hits[-1],
            "accuracy": (hits + alarms[-1] - alarms) / len(truth),
        }
    )


def auc_of_rows(truth: Array, scores: Floats) -> Floats:
    """The AUC of each row of `scores` against one boolean `truth`; NaN if it has one class."""
    if truth.all() or not truth.any():
        return np.full(len(scores), np.nan)
    high, low = np.sort(scores[:, truth], axis=1), np.sort(scores[:, ~truth], axis=1)

    def wins(first: Floats, second: Floats) -> Floats:
        """How many pairs have `second` strictly below `first`, by merging the sorted rows."""
        order = np.hstack([first, second]).argsort(axis=1, kind="stable")
        places = ((order < first.shape[1]) * np.arange(len(truth))).sum(axis=1)
        return np.asarray(places - first.shape[1] * (first.shape[1] - 1) // 2)

    lead = wins(high, low) - wins(low, high)
    return np.asarray(0.5 + lead / (2 * high.shape[1] * low.shape[1]))


def auc(y: ArrayLike, scores: ArrayLike, positive: object = 1) -> float:
    """The chance that a positive row outscores a negative one, with a tie counting half.

    Parameters
    ----------
    y : array of shape (rows,)
        Labels.
    scores : array of shape (rows,)
        Higher means more likely positive.
    positive : the label of the positive class

    Examples
    --------
    >>> lab.auc([1, 0, 1], [0.9, 0.6, 0.4])
    0.5
    """
    truth, values = _checked(y, scores, positive)
    return float(auc_of_rows(truth, values[None])[0])
