"""A classifier's operating point, and the reject option: which rows it leaves undecided.

Both thresholds are chosen from inner folds of the training rows, alike for every classifier.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from lab.advice.classifiers import CLASSIFIERS, Fit
from lab.advice.training import Training
from lab.evaluation.flips import observed_flips
from lab.evaluation.folds import Fold
from lab.noise import Noise
from lab.tuning.scorers import Thresholded
from lab.util.arrays import Array, Floats

USUAL_CUT = 0.2  # the rejection threshold, where no limit on flips sets one
_CUTS = 200  # the most rejection thresholds that are tried


def recall_threshold(log_odds: Floats, truth: Array, min_recall: float) -> float:
    """The highest log-odds that a new positive row exceeds with probability `min_recall`.

    A new row falls below the k-th lowest of n with probability k / (n + 1).
    """
    quantile = np.quantile(log_odds[truth], 1 - min_recall, method="weibull")
    return float(quantile - 1e-9)  # so that rows tied with it are positive


def largest_cut(flip_probability: Floats, flipped: Floats, cases: Array, limit: float) -> float:
    """The largest flip probability up to which the flips, plus one standard error, keep the limit.

    `flipped` is observed, and NaN without a replicate: the probabilities only rank the rows.
    The error is that of a ratio over cases. The result is 1 for all rows, and -1 for none.
    """
    known = ~np.isnan(flipped)
    if not known.any():
        return -1.0
    chances = flip_probability[known]
    codes = pd.factorize(cases[known])[0]
    cuts = np.unique(np.quantile(chances, np.linspace(0, 1, _CUTS), method="higher"))
    for cut in cuts[::-1]:
        decided = chances <= cut
        rows_by_case = np.bincount(codes, decided)
        flips_by_case = np.bincount(codes, decided * flipped[known])
        rate = flips_by_case.sum() / decided.sum()
        standard_error = np.linalg.norm(flips_by_case - rate * rows_by_case) / decided.sum()
        if rate + standard_error <= limit:
            return 1.0 if decided.all() else float(cut)
    return -1.0


def _threshold_for_recall(inner: list[tuple[Fold, Thresholded]], recall: float) -> float:
    log_odds = [each.scorer.log_odds(fold.rows_for(each.scorer, fold.test)) for fold, each in inner]
    truth = [fold.data.is_positive[fold.test] for fold, _ in inner]
    return recall_threshold(np.concatenate(log_odds), np.concatenate(truth), recall)


def _cut_for_limit(
    inner: list[tuple[Fold, Thresholded]], threshold: float, noise: Noise, limit: float
) -> float:
    by_fold = []
    for fold, thresholded in inner:
        thresholded = replace(thresholded, threshold=threshold)
        X = fold.rows_for(thresholded.scorer, fold.test)
        flipped = observed_flips(thresholded.is_positive, X, fold, noise)
        by_fold.append((thresholded.flip_probability(X), flipped, fold.test_units))
    chances, flipped, cases = map(np.concatenate, zip(*by_fold, strict=True))
    return largest_cut(chances, flipped, cases, limit)


def with_thresholds(fit: Fit, training: Training) -> Thresholded:
    """Fit a classifier to the training rows, and choose both of its thresholds."""
    settings = training.settings
    scorer = fit(training)
    noise = None if settings.noise is None else training.noise
    if fit is CLASSIFIERS["majority"]:  # which stays the plain baseline that it is
        return Thresholded(scorer, noise)

    inner = []
    if settings.min_recall is not None or settings.max_flips is not None:
        inner = [(fold, Thresholded(fit(each), each.noise)) for fold, each in training.inner]
    threshold = scorer.own_threshold()
    if settings.min_recall is not None:
        threshold = _threshold_for_recall(inner, settings.min_recall)
    cut = USUAL_CUT if settings.rejects else 1.0
    if settings.max_flips is not None:
        cut = _cut_for_limit(inner, threshold, training.noise, settings.max_flips)
    return Thresholded(scorer, noise, threshold, cut)
