"""Missing values that do not look it: codes such as -999, and rows with no measurement at all."""

import numpy as np
import pandas as pd

from lab.data.names import canonical
from lab.errors import listed, option, question
from lab.util.arrays import Array, Floats

IF_MISSING = {
    "--missing impute": "to use each training fold's median",
    "--missing drop": "to leave such rows out",
}
_NINES = [
    sign * (10**digits - last) for sign in (1, -1) for digits in range(2, 9) for last in (1, 2)
]
_USUAL_CODES = [-1, -9, *_NINES, 777, 888, 7777, 8888, -777, -888, 99.9, 999.9, -99.9, -999.9]


def suspected_codes(X: pd.DataFrame, kept: list[str]) -> list[str]:
    """The message, if any, for cells that hold a usual code and lie far from their column."""
    values = X.to_numpy()
    # Such a code would be its column's least or greatest value.
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    found = {}
    codes: set[float] = set()
    for j in np.flatnonzero(np.isin(ends, _USUAL_CODES).any(axis=0)):
        column = values[:, j]
        is_code = np.isin(column, _USUAL_CODES)
        rest = column[~is_code & np.isfinite(column)]
        if len(set(rest)) < 2 or canonical(X.columns[j]) in map(canonical, kept):
            continue
        gap = np.maximum(rest.min() - column, column - rest.max())
        # 99 is far from 95 and 96 by their spread, and not by its own size.
        is_far = is_code & (gap > 2 * np.ptp(rest)) & (gap > np.abs(column) / 5)
        if is_far.any():
            found[X.columns[j]] = f"column {X.columns[j]!r}, row {listed(X.index[is_far], 5)}"
            codes |= set(column[is_far])
    if not found:
        return []
    spelt = " ".join(f"{code:.10g}" for code in sorted(codes))
    answers = {f"--missing_code {spelt} {how}": why for how, why in IF_MISSING.items()}
    answers[option("keep", *found)] = "if it is a measurement"
    doubt = f"{spelt} looks like a code for a missing value: {listed(found.values())}."
    return [question(doubt, answers)]


def unmeasured(values: Floats) -> Array:
    """The rows that have no value in any feature that varies."""
    gaps = np.isnan(values)
    if not gaps.any():  # the usual case, which needs no look at the columns
        return np.zeros(len(values), bool)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return np.asarray(gaps[:, varies].all(axis=1) & gaps.any(axis=1))


def bad_cells(kind: str, is_bad: Array, X: pd.DataFrame, remedy: str) -> list[str]:
    """The message, if any, that names each column with a bad cell and its first such row."""
    found = []
    for j in np.flatnonzero(is_bad.any(axis=0)):
        rows = X.index[is_bad[:, j]]
        found.append(f"column {X.columns[j]!r}, row {rows[0]} ({len(rows)} in all)")
    return [f"{kind} in {listed(found, 5)}. {remedy}".strip()] if found else []
