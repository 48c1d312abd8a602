"""ROC curves and their area."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from lab.errors import InputError
from lab.util.arrays import Array, Floats
from lab.util.ranks import auc_of_rows


def _checked(y: ArrayLike, scores: ArrayLike, positive: object) -> tuple[Array, Floats]:
    truth = np.asarray(y) == positive
    values = np.asarray(scores, dtype=float)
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
    fpr, tpr, threshold = roc_curve(truth, values, drop_intermediate=False)
    accuracy = (np.rint(tpr * truth.sum()) + np.rint((1 - fpr) * (~truth).sum())) / len(truth)
    return pd.DataFrame({"threshold": threshold, "fpr": fpr, "tpr": tpr, "accuracy": accuracy})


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
