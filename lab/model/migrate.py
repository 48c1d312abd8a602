"""Model files of format 1, which still score as they did."""

from dataclasses import dataclass

import numpy as np

from lab.util.arrays import Array, Floats
from lab.util.records import Record

_RIDGE = 0.01


@dataclass(frozen=True)
class _MahalanobisCheck:
    """Format 1 found unfamiliar rows by their distance from the study's, on z-scores."""

    stored: Record | None

    def outside(self, X: Floats) -> Array:
        if self.stored is None:
            return np.zeros(len(X), bool)
        cloud = {name: np.array(values) for name, values in self.stored["cloud"].items()}
        rows = X[:, self.stored["measured"]]
        Z = (rows - cloud["mean"]) * cloud["to_z"]
        along = Z @ cloud["axes"].T
        beyond = Z - along @ cloud["axes"]  # what lies outside the span of wide rows
        squared = (along**2 / (cloud["variances"] + _RIDGE)).sum(axis=1)
        squared += (beyond**2).sum(axis=1) / _RIDGE
        least = np.array(self.stored["least"], float)  # null, for no bound, becomes NaN
        return np.asarray((np.sqrt(squared) > self.stored["farthest"]) | (rows < least).any(axis=1))


def upgraded_model(record: Record) -> Record:
    """A record of any format, with the keys of the newest."""
    if record["format_version"] > 1:
        return record
    is_measured_noise = np.ndim(record["noise"]["root"]) == 2
    has_replicates = is_measured_noise and not record["layout"]["images"]
    return record | {
        "ranges": _MahalanobisCheck(record["familiarity"]),
        "replicates": has_replicates,
    }
