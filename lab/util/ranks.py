"""The AUC from ranks, for many scores at once."""

import numpy as np
import pandas as pd

from lab.util.arrays import Array, Floats


def auc_of_rows(truth: Array, scores: Floats) -> Floats:
    """For each row of `scores`, without its missing values. NaN if `truth` has one class."""
    ranks = pd.DataFrame(scores.T).rank()
    hits = ranks[truth]
    return np.asarray((hits.mean() - (hits.count() + 1) / 2) / ranks[~truth].count())
