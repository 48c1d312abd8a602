"""Ways in which rows give their classes away: duplicates, and a feature that tells too much."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lab.data.dataset import Dataset
from lab.errors import listed, warn
from lab.util.arrays import Array, Floats
from lab.util.ranks import auc_of_rows

_TELLING = 0.99  # the AUC of one column alone that earns a warning


def joined(names: Any, first: Array, second: Array) -> Array:
    """Group names, merged so that rows `first[k]` and `second[k]` share one."""
    codes, distinct = pd.factorize(np.asarray(names, dtype=object))
    ends = (codes[first], codes[second])
    links = coo_array((np.ones(len(first), bool), ends), (len(distinct), len(distinct)))
    _, sets = connected_components(links, directed=False)
    first_of_each_set = np.unique(sets, return_index=True)[1]
    merged_names = distinct[first_of_each_set][sets]
    return np.asarray(merged_names[codes])


def _by_chance(distinct: Floats, counts: Array) -> bool:
    """Whether coarse values explain the repeats, were the columns independent."""
    if len(distinct) < 20 or (distinct.shape[1] == 1 and (counts == 1).any()):
        return True
    # Two rows are equal only if they tie in every column, so multiply the chances of a tie.
    expected = counts.sum() ** 2 / 2
    seen = counts @ (counts - 1) / 2
    for column in distinct.T:
        ties = np.unique(column, return_counts=True)[1]
        expected *= ties @ (ties - 1) / (len(column) * (len(column) - 1))
        if expected < seen / 4:
            return False
    return True


def _with_duplicates_grouped(data: Dataset, places: Array) -> Dataset:
    # Equal rows have equal sums of their bits, which leaves few rows for the slower, surer hash.
    keys = data.X.view(np.int64).sum(axis=1)
    alike = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    keys[alike] = [hash(data.X[row].tobytes()) for row in alike]
    _, originals, codes = np.unique(keys, return_index=True, return_inverse=True)
    first = originals[codes]
    names = np.array([f"row {n}" for n in places], object) if data.groups is None else data.groups
    apart = np.flatnonzero(names[first] != names)
    if not len(apart):
        return data
    pairs = listed(f"{places[row]} = {places[first[row]]}" for row in apart)
    found = f"{len(apart):,} rows repeat the features of another row ({pairs})."
    if _by_chance(data.X[originals], np.bincount(codes)):
        note = f"{found} So few distinct values make that likely, so they count as separate cases."
        return replace(data, notes=(*data.notes, note))
    return replace(
        data,
        groups=joined(names, first, np.arange(len(codes))),
        notes=(*data.notes, f"{found} Such duplicates are put in one group, and so in one fold."),
        layout=replace(data.layout, only_copies=data.groups is None or data.layout.only_copies),
    )


def _telling_columns(data: Dataset) -> list[str]:
    """The features that alone separate the classes, judged on up to 1,000 rows of each class."""
    classes = map(np.flatnonzero, (data.is_positive, ~data.is_positive))
    high, low = (rows[:: 1 + len(rows) // 1000] for rows in classes)
    if min(len(high), len(low)) < 5 or len(data.y) < 20:
        return []
    rows = np.r_[high, low]
    auc = auc_of_rows(data.is_positive[rows], data.X[rows].T)
    return [data.features[j] for j in np.flatnonzero(np.abs(auc - 0.5) >= _TELLING - 0.5)]


def guarded(data: Dataset, places: Array) -> Dataset:
    """The rows with their duplicates grouped, and a warning for any column that tells the class."""
    data = _with_duplicates_grouped(data, places)
    telling = _telling_columns(data)
    doubt = (
        f"One column alone separates the classes almost perfectly (AUC {_TELLING} or more): "
        f"{listed(map(repr, telling))}. If it was recorded once the class was known, --drop it."
    )
    return replace(data, notes=(*data.notes, warn(doubt))) if telling else data
