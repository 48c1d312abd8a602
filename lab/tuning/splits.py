"""Stratified folds that keep each group's rows together."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from lab.util.arrays import Array

INNER_FOLDS = 5
_MANY_GROUPS = 300
Split = tuple[Array, Array]


def stratified(
    codes: Array,
    groups: Array | None,
    folds: int,
    seed: int,
    *,
    quick: bool = True,
    many: float = np.inf,
) -> list[Split]:
    """The training and test rows of each fold, for classes coded from 0.

    Balancing the groups is slow. Where there are `many`, or nearly all are single rows, chance
    balances them well enough. So `quick` then deals them out by the class of their first row.
    """
    plain = StratifiedKFold(folds, shuffle=True, random_state=seed)
    if groups is None:
        return list(plain.split(codes, codes))
    cases = pd.factorize(groups)[0]
    first_rows = np.unique(cases, return_index=True)[1]
    case_classes = codes[first_rows]
    enough = np.bincount(case_classes, minlength=codes.max() + 1).min() >= folds
    if quick and enough and len(case_classes) >= min(many, 0.9 * len(codes)):
        splits = []
        for _, test_cases in plain.split(case_classes, case_classes):
            tested = np.isin(cases, test_cases)
            splits.append((np.flatnonzero(~tested), np.flatnonzero(tested)))
        return splits
    # These are the folds of shuffle=True, which lost the classes' balance in older scikit-learn.
    order = np.random.RandomState(seed).permutation(len(first_rows))
    return list(StratifiedGroupKFold(folds).split(codes, codes, np.argsort(order)[cases]))


def inner_splits(codes: Array, groups: Array | None, seed: int) -> list[Split]:
    """Stratified folds in which every training part has every class; none if that cannot be."""
    cases = np.arange(len(codes)) if groups is None else pd.factorize(groups)[0]
    classes = codes.max() + 1
    fewest_cases = min(len(set(cases[codes == k])) for k in range(classes))
    folds = min(INNER_FOLDS, fewest_cases)
    if folds < 2:
        return []
    splits = stratified(codes, groups, folds, seed, many=_MANY_GROUPS)
    splits = [(train, test) for train, test in splits if len(test)]
    if any(len(set(codes[train])) < classes for train, _ in splits):
        return []
    return splits
