"""The check for rows that are out of distribution: a range of values for each feature.

The ranges go into the model file. So they come from quantiles, which no single case can move far,
and are rounded, so that they are nobody's values.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from lab.util.arrays import Array, Floats

_MARGIN = 1.5  # times the reach that 99% of the training cases stay within


class Check(Protocol):
    def outside(self, X: Floats) -> Array:
        """True for each row that is unlike the training rows."""


@dataclass(frozen=True, eq=False)
class Ranges:
    """A feature that is a category, or nearly constant, has infinite ends."""

    low: Floats
    high: Floats

    def outside(self, X: Floats) -> Array:
        return np.asarray(((self.low > X) | (self.high < X)).any(axis=1))


def _rounded(values: Floats, sizes: Floats) -> Floats:
    """To the second significant digit of `sizes`."""
    step = 10.0 ** (np.floor(np.log10(sizes)) - 1)
    return np.asarray(np.round(values / step) * step)


def fit_ranges(X: Floats, cases: Array, is_measured: Array) -> Ranges:
    """Ranges so wide that few new cases have any feature outside them."""
    # One value for each case, so that an outlier with many rows still counts once.
    typical = pd.DataFrame(X).groupby(cases).mean().to_numpy()
    bottom = np.quantile(typical, 0.05, axis=0, method="higher")
    top = np.quantile(typical, 0.95, axis=0, method="lower")
    is_checked = is_measured & (top > bottom)
    centre = (bottom + top) / 2
    half = np.where(is_checked, (top - bottom) / 2, 1.0)

    reach_of_rows = (np.abs(X - centre) / half * is_checked).max(axis=1)
    reach_of_cases = pd.Series(reach_of_rows).groupby(cases).max()
    reach = _MARGIN * max(reach_of_cases.quantile(0.99, interpolation="lower"), 1)
    low = _rounded(centre - reach * half, half)
    high = _rounded(centre + reach * half, half)

    # A unit that is 100 times too large only brings a value near 0, which is no great distance.
    is_positive = is_checked & (bottom > 0)
    ratio = np.divide(top, bottom, out=np.ones_like(top), where=is_positive)
    floor = np.where(is_positive, bottom / np.maximum(3 * ratio, 10), 1.0)
    has_floor = is_positive & (X.min(axis=0) > 2 * floor)
    low = np.where(has_floor, np.maximum(low, _rounded(floor, floor)), low)
    return Ranges(np.where(is_checked, low, -np.inf), np.where(is_checked, high, np.inf))
