"""Every classifier on the same folds: its predictions, and the tables that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from lab.advice import sequential
from lab.advice.classifiers import TUNED, Fit
from lab.advice.ranges import Ranges, fit_ranges
from lab.advice.reject import with_thresholds
from lab.advice.training import Training
from lab.evaluation.flips import observed_flips
from lab.evaluation.folds import Fold, Window, for_each_fold, stacked, with_fold_numbers
from lab.evaluation.intervals import CROSS_VALIDATED, evaluate
from lab.evaluation.metrics import METRICS, OBJECTIVES, Sample, metrics_of
from lab.tuning.scorers import LinearScorer, QuadraticScorer, Thresholded
from lab.util.arrays import Floats
from lab.util.threads import serial_blas

_PREDICTIONS = [
    "row", "fold", "method", "probability", "flip_probability", "log_odds", "flipped",
    "threshold", "decided",
]  # fmt: skip


def ranges_of(training: Training) -> Ranges:
    """The check for rows that are unlike the training rows."""
    data = training.fold.data
    return fit_ranges(training.X, data.cases, data.is_measured)


def _predictions(fitted: Mapping[str, Thresholded], fold: Fold) -> pd.DataFrame:
    """A row for each classifier and test row."""
    frames = []
    for name, thresholded in fitted.items():
        X = fold.rows_for(thresholded.scorer, fold.test)
        log_odds = thresholded.scorer.log_odds(X)
        flip_probability = thresholded.flip_probability(X)
        columns = {
            "method": name,
            "log_odds": log_odds,
            "probability": expit(log_odds),
            "threshold": thresholded.threshold,
            "cut": thresholded.cut,
            "decided": flip_probability <= thresholded.cut,
        }
        if thresholded.noise is not None:
            flipped = observed_flips(thresholded.is_positive, X, fold, thresholded.noise)
            columns |= {"flip_probability": flip_probability, "flipped": flipped}
        frames.append(pd.DataFrame(fold.about_test_rows() | columns))
    return pd.concat(frames)


def tuning(training: Training) -> pd.DataFrame:
    """What each tuned classifier chose, and its log loss in the inner folds."""
    chosen = {name: training.search(family).best for name, family in TUNED.items()}
    return pd.DataFrame([{"method": name, **best.as_row()} for name, best in chosen.items()])


def _noise_parts(thresholded: Thresholded, X: Floats) -> Floats:
    """For each feature, the squared correlation of its error with that of the log-odds.

    It is summed over the rows, each weighted by its flip probability.
    """
    noise = thresholded.noise
    gradient = thresholded.scorer.gradient(X)
    if noise is None or gradient is None:
        return np.zeros(X.shape[1])
    moved = noise.along(gradient)
    covariance = moved * noise.root if noise.independent else moved @ noise.root
    scale = np.outer(np.linalg.norm(moved, axis=1), noise.sizes)
    correlation = np.divide(covariance, scale, out=np.zeros_like(scale), where=scale > 0)
    return np.asarray(thresholded.flip_probability(X) @ correlation**2)


@dataclass(frozen=True)
class _Tested:
    """What one outer fold gives."""

    predictions: pd.DataFrame
    tuning: pd.DataFrame
    noise_parts: Floats
    trials: dict[str, list[sequential.Trials]]


def _test(fold: Fold, window: Window, classifiers: Mapping[str, Fit]) -> _Tested:
    training = Training(fold, window)
    fitted = {name: with_thresholds(fit, training) for name, fit in classifiers.items()}
    X = fold.filled(fold.test)
    trials = {}
    if training.settings.rejects:
        unfamiliar = ranges_of(training).outside(X)
        for name, thresholded in fitted.items():
            # The replay relies on the formula for flips, which fails for narrow mixtures.
            is_smooth = isinstance(thresholded.scorer, LinearScorer | QuadraticScorer)
            if is_smooth and name != "majority":
                trials[name] = sequential.replay(thresholded, training, fold, unfamiliar)
    parts = _noise_parts(fitted["noise_aware"], X)
    return _Tested(_predictions(fitted, fold), tuning(training), parts, trials)


def _by_fold(predictions: pd.DataFrame, evaluation: pd.DataFrame) -> pd.DataFrame:
    compared = predictions[predictions.method != "majority"].sort_values("fold", kind="stable")
    metrics = [*OBJECTIVES, "brier", "flip_rate", "predicted_flip_rate"]
    metrics = [name for name in metrics if name in set(evaluation.metric)]
    rows = []
    for (fold, method), part in compared.groupby(["fold", "method"], sort=False):
        sample = Sample.of(part)
        rows.append([fold, method, *(float(METRICS[name].of(sample)) for name in metrics)])
    table = pd.DataFrame(rows, columns=["fold", "method", *metrics])
    pooled = evaluation[evaluation.metric == "calibration_error"].set_index("method").estimate
    table.insert(7, "calibration_error", table.method.map(pooled))  # a fold is too small for it
    return table


def _noise_sources(
    features: list[str], tested: list[_Tested], predictions: pd.DataFrame
) -> pd.DataFrame:
    weight = predictions.flip_probability[predictions.method == "noise_aware"].sum()
    shares = sum(fold.noise_parts for fold in tested) / (weight or np.nan)
    table = pd.DataFrame({"feature": features, "share": shares})
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def _sequential_tables(tested: list[_Tested], fewest_rows: int) -> dict[str, pd.DataFrame]:
    plans = {}
    cuts = {}
    for name in tested[0].trials:
        trials = [each for fold in tested for each in fold.trials[name]]
        plans[name] = sequential.summarise(trials, fewest_rows)
        cuts[name] = sequential.as_the_cut_moves(trials)
    return {"protocol": stacked(plans, "method"), "protocol_by_cut": stacked(cuts, "method")}


def compare(
    folds: list[Fold], windows: list[Window], final: Training, classifiers: Mapping[str, Fit]
) -> dict[str, pd.DataFrame]:
    """Every table of the comparison.

    `windows` has the one that was chosen inside each fold, and `final` has all the rows.
    """
    data = folds[0].data
    settings = final.settings
    with serial_blas():
        on_all_rows = tuning(final).assign(fold=-1)

    window_of = dict(zip(folds, windows, strict=True))

    def test(fold: Fold) -> _Tested:
        return _test(fold, window_of[fold], classifiers)

    tested = for_each_fold(test, folds, settings, "Comparing classifiers")
    by_row = with_fold_numbers([fold.predictions for fold in tested]).sort_values("row")
    predictions = pd.concat([by_row[by_row.method == n] for n in classifiers], ignore_index=True)
    metrics = metrics_of(settings.noise is not None, settings.rejects)
    evaluation, differences = evaluate(
        predictions, metrics, settings.seed, CROSS_VALIDATED, list(classifiers)
    )
    tunings = [with_fold_numbers([fold.tuning for fold in tested]), on_all_rows]
    tables = {
        "comparison": _by_fold(predictions, evaluation),
        "predictions": predictions.filter(_PREDICTIONS),
        "evaluation": evaluation,
        "differences": differences,
        "tuning": pd.concat(tunings, ignore_index=True),
    }
    if settings.noise is not None:
        tables["noise_sources"] = _noise_sources(data.features, tested, predictions)
    if settings.rejects:
        tables |= _sequential_tables(tested, sequential.rows_per_case(data, settings).min())
    return tables
