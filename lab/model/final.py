"""Fitting a classifier to all of a study's rows, as the `Model` that scores new ones."""

import pandas as pd

from lab.advice.classifiers import Fit
from lab.advice.comparison import ranges_of
from lab.advice.reject import fit_decider
from lab.advice.training import Training
from lab.model.model import Model
from lab.model.schema import Schema
from lab.tuning.scorers import Decider


def _noise_share(decider: Decider, training: Training) -> float:
    """At most 0.9, since both variances are estimates. Without a gradient it is taken as 0."""
    gradient = decider.scorer.gradient(training.X)
    if gradient is None or decider.noise is None:
        return 0.0
    log_odds = pd.Series(decider.scorer.log_odds(training.X))
    within_class = (log_odds - log_odds.groupby(training.y).transform("mean")).var()
    from_noise = (training.noise.along(gradient) ** 2).sum(axis=1).mean()
    return float(min(from_noise / within_class, 0.9)) if within_class else 0.0


def fit_model(name: str, fit: Fit, training: Training) -> Model:
    """A classifier, with all that scoring new rows needs."""
    data = training.fold.data
    settings = training.settings
    decider = fit_decider(fit, training)
    medians = training.fold.medians if settings.missing == "impute" else None
    return Model(
        name=name,
        schema=Schema(data.features, data.positive, data.negative, data.layout, settings, medians),
        decider=decider,
        ranges=ranges_of(training),
        noise_share=_noise_share(decider, training),
        scale=training.fold.scale,
        max_measurements=settings.max_measurements,
        has_replicates=settings.noise == "repeats",
        seed=settings.seed,
    )
