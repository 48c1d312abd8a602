"""Fitting a classifier to all of a study's rows, as the `Model` that scores new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from lab.advice.classifiers import Fit
from lab.advice.comparison import ranges_of
from lab.advice.recommend import MISSED, Advice, verdicts
from lab.advice.reject import with_thresholds
from lab.advice.training import Training
from lab.data.names import require_same_order
from lab.errors import InputError, warn
from lab.model.model import Model
from lab.model.schema import Schema
from lab.tuning.scorers import Thresholded
from lab.util.arrays import Array, Floats
from lab.util.threads import serial_blas


def _noise_share(thresholded: Thresholded, training: Training) -> float:
    """At most 0.9, since both variances are estimates. Without a gradient it is taken as 0."""
    gradient = thresholded.scorer.gradient(training.X)
    if gradient is None or thresholded.noise is None:
        return 0.0
    log_odds = pd.Series(thresholded.scorer.log_odds(training.X))
    within_class = (log_odds - log_odds.groupby(training.y).transform("mean")).var()
    from_noise = (training.noise.along(gradient) ** 2).sum(axis=1).mean()
    return float(min(from_noise / within_class, 0.9)) if within_class else 0.0


def fit_model(name: str, fit: Fit, training: Training) -> Model:
    """A classifier, with all that scoring new rows needs."""
    data = training.fold.data
    settings = training.settings
    with serial_blas():
        thresholded = with_thresholds(fit, training)
    medians = training.fold.medians if settings.missing == "impute" else None
    return Model(
        name="window" if name == settings.window_rule else name,
        schema=Schema(data.features, data.positive, data.negative, data.layout, settings, medians),
        thresholded=thresholded,
        ranges=ranges_of(training),
        noise_share=_noise_share(thresholded, training),
        scale=training.fold.scale,
        max_measurements=settings.max_measurements,
        has_replicates=settings.noise == "repeats",
        seed=settings.seed,
    )


def with_findings(
    model: Model,
    method: str,
    tables: dict[str, pd.DataFrame],
    advice: Advice,
    study: dict[str, Any],
) -> Model:
    """A model with what its study found: its own figures, and any caveat.

    `study` has that study's fingerprint, and its numbers of rows and cases.
    """
    settings = model.schema.settings
    origin = study | {"max_flips": settings.max_flips, "min_recall": settings.min_recall}
    for name in sorted(tables.keys() & {"evaluation", "protocol"}):
        figures = tables[name][tables[name].method == method].drop(columns="method")
        origin[name] = figures.dropna().to_dict("records")
    model = replace(model, origin=origin)
    if advice.method is None:
        caveat = "The study advises no classifier, so no row is decided. Its report says why."
        undecided = replace(model.thresholded, cut=-1.0)
        return replace(model, thresholded=undecided, max_measurements=None, caveats=(caveat,))
    missed = []
    if origin["evaluation"]:  # a saved study may not have compared it
        found = verdicts(tables["evaluation"], method, settings, sum(study["cases"]))
        missed = [target for target, verdict in found.items() if verdict.value == MISSED]
    caveats = [f"This classifier missed the study's target for {each}." for each in missed]
    return replace(model, caveats=tuple(caveats))


def _is_own(rows: Floats, own: Floats) -> Array:
    """Which rows are among `own`, but for the rounding of a spreadsheet or of another processor."""
    if len({row.tobytes() for row in own}) < len(own) / 4:
        return np.zeros(len(rows), bool)  # so few are possible that new rows equal them by chance

    # Rounding is relative, so each column is measured in units of the study's largest value.
    largest = np.nanmax(np.abs(own), axis=0, initial=1e-200)  # above 0, even if all values are 0
    # A missing value must match only another. π is outside the study's range, from -1 to 1, and is
    # not a round number that a new value might hit.
    own = np.nan_to_num(own / largest, nan=np.pi)
    rows = np.nan_to_num(rows / largest, nan=np.pi)

    # A tree is slow in many dimensions, and three random directions are enough to tell rows apart.
    # Each is about 1 long, so that the rounding of many columns does not add up.
    directions = np.random.default_rng(0).normal(0, len(largest) ** -0.5, (len(largest), 3))
    tree = KDTree(np.unique(own @ directions, axis=0))  # equal points would slow the search
    gaps, _ = tree.query(rows @ directions, distance_upper_bound=1e-12)  # infinite past the bound
    return np.asarray(gaps < np.inf)


def validate_on_others(model: Model, own: Floats, X: Any, y: Any, groups: Any) -> pd.DataFrame:
    """`Model.validate`, without any row that is among the study's `own`."""
    table = model.schema.table(X)
    is_own = _is_own(model.schema.rows(table).to_numpy(), own)
    if not is_own.any():
        return model.validate(X, y, groups)
    if is_own.all():
        raise InputError("All of these rows were in the study, so they cannot validate it.")
    warn(f"{is_own.sum():,} of these rows were in the study, and are left out.")
    require_same_order(X, y, groups)
    new_groups = None if groups is None else np.asarray(groups, object)[~is_own]
    new = replace(table, cells=table.cells[~is_own])
    return model.validate(new, np.asarray(y, object)[~is_own], new_groups)
