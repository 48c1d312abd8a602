"""The AUC from ranks, for many scores at once."""

import numpy as np
import pandas as pd

from lab.util.arrays import Array, Floats


@np.errstate(invalid="ignore")
def auc_of_rows(truth: Array, scores: Floats) -> Floats:
    """For each row of `scores`, without its missing values. NaN if `truth` has one class."""
    ordered = np.sort(scores)  # missing values come last
    is_known = ~np.isnan(ordered)
    is_hit = truth[np.argsort(scores)] & is_known
    rank_sums = is_hit @ np.arange(1.0, len(truth) + 1)
    # Tied scores share their ranks. pandas sees to that, but takes several times as long.
    has_ties = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    if has_ties.any():
        shared = pd.DataFrame(ordered[has_ties].T).rank().to_numpy().T
        rank_sums[has_ties] = shared.sum(axis=1, where=is_hit[has_ties])
    hits = is_hit.sum(axis=1)
    return np.asarray((rank_sums / hits - (hits + 1) / 2) / (is_known.sum(axis=1) - hits))
