"""New rows: matching them to a study's features, scoring them, and checking against labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lab._base.arrays import Array, Floats
from lab._base.errors import InputError, listed, refuse
from lab._models.bayes import score_slope
from lab._read.checking import as_floats, bad_cells
from lab._read.dataset import LARGEST, Dataset
from lab._read.names import NO_VALUE, encoded, key
from lab._study.classifiers import Training, flip_probability, log_odds


def matched(X: Any, data: Dataset, impute: bool) -> Floats:
    """Rows in the order of the study's features. A frame's columns are matched by name."""
    features, places = data.features, getattr(X, "axes", [range(len(X))])[0]
    if isinstance(X, pd.DataFrame):
        named = X.rename(columns=str)
        named = encoded(named, {c: v for c, v in data._layout.categories.items() if c in named})
        if absent := [name for name in features if name not in named]:
            raise InputError(f"These feature columns are missing: {listed(map(repr, absent))}.")
        X = named[features]
    rows = as_floats(X)
    if rows.ndim != 2 or rows.shape[1] != len(features) or not len(rows):
        raise InputError(f"Give rows of {len(features)} features; the shape is {rows.shape}.")
    gaps = np.isnan(rows) & ~np.isnan(rows).all(axis=1, keepdims=True) & (not impute)
    remedy = "Fill it in; a study run with --missing impute also scores rows with missing values."
    refuse(
        bad_cells(
            "Missing or infinite value", gaps | (np.abs(rows) > LARGEST), features, places, remedy
        )
    )
    return rows


def scores(training: Training, name: str, rows: Floats) -> pd.DataFrame:
    """The columns of `Study.predict`, for rows without gaps."""
    model, data = training.fitted(name), training.data
    odds, steepness = log_odds(model, rows), np.nan
    if hasattr(model, "log_odds_gradient"):
        steepness = np.linalg.norm(model.log_odds_gradient(rows) * training.fold.scale, axis=1)
    columns = {
        "prediction": np.where(odds > 0, data.positive, data.negative),
        "probability": expit(odds),
        "score": np.tanh(odds / 2),
        "sensitivity": score_slope(odds) * steepness,
        "flip_probability": flip_probability(model, rows, training.noise),
        "log_odds": odds,
    }
    return pd.DataFrame(columns)


def truth_of(labels: Any, data: Dataset) -> tuple[Array, Array]:
    """Which labels are positive, and which are of the study's two classes at all."""
    keys = np.array([key(label) for label in labels], dtype=object)
    positive = keys == key(data.positive)
    rest = data._layout.negative_is_rest
    return positive, positive | (~np.isin(keys, NO_VALUE) if rest else keys == key(data.negative))
