"""Making a model safe to hand on, or saying why it cannot be.

A covariance gives back any case that is alone along some direction: the one patient with a rare
flag, an outlier, or every patient where there are fewer cases than features. A case's *leverage*
is the largest part of the variance along any direction that is its own. With a leverage h, the
case can be rebuilt to within √((1 - h) / h) standard deviations. Up to one half, that is no better
than guessing the mean.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from lab.advice.ranges import Ranges
from lab.advice.recommend import FEWEST_CASES
from lab.advice.training import Training
from lab.errors import InputError
from lab.evaluation.flips import replicates
from lab.model.model import Model
from lab.noise import Noise
from lab.tuning.scorers import LinearScorer, MixtureScorer
from lab.util.arrays import Array, Floats
from lab.util.parameters import MEASURED_NOISE
from lab.util.spread import inverse_spread

MOST_LEVERAGE = 0.5
FEWEST_IN_A_GAUSSIAN = 5  # cases. A Gaussian of a mixture may otherwise sit on one case's value.


def largest_leverage(centred: Floats, cases: Array) -> float:
    """Of any case, for the covariance of some centred rows."""
    rows, sizes, _ = np.linalg.svd(centred * inverse_spread(centred), full_matrices=False)
    whitened = rows[:, sizes > 1e-10 * sizes[0]]
    if not whitened.size:
        return 0.0
    rows_of_cases = pd.Series(cases).groupby(cases).indices.values()
    return float(max(np.linalg.norm(whitened[each], 2) ** 2 for each in rows_of_cases))


def danger(model: Model, training: Training) -> str | None:
    """What could give a case away, in a classifier that holds matrices."""
    fold = training.fold
    cases = fold.data.cases
    for k, in_class in enumerate([~training.y, training.y]):
        rows = training.X[in_class]
        if largest_leverage(rows - rows.mean(axis=0), cases[in_class]) > MOST_LEVERAGE:
            return "one case dominates its covariance, as with a rare value or many features"
        scorer = model.thresholded.scorer
        if isinstance(scorer, MixtureScorer):
            weights = scorer.mixtures[k][:, 0]
            sizes = weights[weights > 0] * len(set(cases[in_class]))
            if (sizes < FEWEST_IN_A_GAUSSIAN).any():
                return f"one of its Gaussians is of fewer than {FEWEST_IN_A_GAUSSIAN} cases"
    if training.settings.noise in MEASURED_NOISE:
        rows, cases = replicates(fold, fold.train)
        errors = rows - pd.DataFrame(rows).groupby(cases).transform("mean").to_numpy()
        if largest_leverage(errors, cases) > MOST_LEVERAGE:
            return "one case dominates the covariance of its noise"
    return None


def _weights_alone(model: Model, scorer: LinearScorer) -> Model:
    """The same scores, with no mean, spread or covariance: an outlier shows in each of those."""
    weights = scorer.weights
    length = np.linalg.norm(weights) or 1.0
    # Only the noise along the weights moves a score, and only the gradient's length is reported.
    noise = model.thresholded.noise
    if noise is not None:
        noise = Noise(np.linalg.norm(noise.along(weights)) * weights[None] / length**2)
    scale = np.full(len(weights), np.linalg.norm(weights * model.scale) / length)

    assert isinstance(model.ranges, Ranges)
    low = np.nan_to_num(model.ranges.low, neginf=0.0)
    high = np.nan_to_num(model.ranges.high, posinf=0.0)
    centre = (low + high) / 2
    centred = LinearScorer(centre, weights, float(scorer.log_odds(centre)))
    return replace(
        model, thresholded=replace(model.thresholded, scorer=centred, noise=noise), scale=scale
    )


def without_rows(model: Model, training: Training) -> Model:
    """The model in a form from which no row can be rebuilt."""
    fewest = min(model.origin["cases"])
    if fewest < FEWEST_CASES:
        raise InputError(
            f"A class has only {fewest} cases, and a model of so few could give them away. Score "
            "new rows from the study's folder, which stays with the data."
        )
    if isinstance(model.thresholded.scorer, LinearScorer):
        return _weights_alone(model, model.thresholded.scorer)
    reason = danger(model, training)
    if reason:
        raise InputError(
            f"A file of {model.name!r} could give back a patient's row: {reason}. Export a linear "
            "classifier, such as 'tuned_logistic_regression', or score new rows from the study's "
            "folder, which stays with the data."
        )
    return model
