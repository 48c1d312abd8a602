"""Metrics of pooled predictions, with intervals that resample whole groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import xlogy

from lab._base.arrays import Array, Floats

RESAMPLES = 400
# The bootstrap holds the fitted classifiers fixed, and so misses the luck of their training rows.
# This factor on its standard errors restores the coverage in simulations: see docs/study.md.
CROSS_VALIDATED = 1.2
_Z = 1.959964


@dataclass(frozen=True)
class Predicted:
    """One method's probability of the positive class for each row, and that row's flips."""

    probability: Floats
    flip_probability: Floats
    flipped: Floats | None = None


@dataclass(frozen=True)
class _Sample:
    """Predictions under resamples: `weights` says how often each holds each row."""

    truth: Array
    predicted: Predicted
    weights: Floats

    @property
    def p(self) -> Floats:
        return self.predicted.probability

    def mean(self, values: Array | None, among: Array | None = None) -> Floats:
        if values is None:
            return np.full(len(self.weights), np.nan)
        rows = np.isfinite(values) if among is None else among
        return np.asarray(
            self.weights @ np.where(rows, values, 0) / (self.weights @ rows.astype(float))
        )

    @cached_property
    def by_score(self) -> tuple[Floats, Floats]:
        """The positive and the negative weight at each distinct probability, highest first."""
        order = np.argsort(-self.p, kind="stable")
        starts = np.flatnonzero(np.diff(self.p[order], prepend=2))
        ordered = self.weights.T[order]
        hits, total = ordered * self.truth[order, None], ordered
        if len(starts) < len(order):
            hits, total = np.add.reduceat(hits, starts), np.add.reduceat(total, starts)
        return hits, total - hits

    def right(self, among: Array | None = None) -> Floats:
        return self.mean((self.p > 0.5) == self.truth, among)


def _auc(s: _Sample) -> Floats:
    hits, alarms = s.by_score
    wins = (alarms * (hits.cumsum(axis=0) - hits / 2)).sum(axis=0)
    return np.asarray(wins / (hits.sum(axis=0) * alarms.sum(axis=0)))


def _average_precision(s: _Sample) -> Floats:
    hits, alarms = s.by_score
    precision = hits.cumsum(axis=0) / np.maximum((hits + alarms).cumsum(axis=0), 1)
    return np.asarray((hits * precision).sum(axis=0) / hits.sum(axis=0))


def _log_loss(s: _Sample) -> Floats:
    p = s.p.clip(np.finfo(float).eps, 1 - np.finfo(float).eps)
    return s.mean(-xlogy(s.truth, p) - xlogy(~s.truth, 1 - p))


def _calibration_error(s: _Sample) -> Floats:
    """The mean gap between predicted and observed shares, over ten equal bins of probability."""
    bins = np.minimum((10 * s.p).astype(int), 9)[:, None] == np.arange(10)
    gaps = s.weights @ (bins * (s.p - s.truth)[:, None])
    return np.asarray(np.abs(gaps).sum(axis=1) / s.weights.sum(axis=1))


@dataclass(frozen=True)
class Metric:
    """Its name in reports, and its value in each resample.

    A share has `among`: the rows that it is a share of, which bound how sure it can be.
    """

    label: str
    of: Callable[[_Sample], Floats]
    among: Callable[[_Sample], Array] | None = None


def _everyone(s: _Sample) -> Array:
    return np.ones(len(s.truth), bool)


def _rarer(s: _Sample) -> Array:
    return s.truth if s.truth.mean() < 0.5 else ~s.truth


def _share(label: str, among: Callable[[_Sample], Array]) -> Metric:
    return Metric(label, lambda s: s.right(among(s)), among)


METRICS = {
    "auc": Metric("AUC", _auc, _rarer),
    "average_precision": Metric("average precision", _average_precision, lambda s: s.truth),
    "accuracy": _share("accuracy", _everyone),
    "balanced_accuracy": Metric(
        "balanced accuracy", lambda s: (s.right(s.truth) + s.right(~s.truth)) / 2, _rarer
    ),
    "recall": _share("recall (clinical sensitivity)", lambda s: s.truth),
    "specificity": _share("specificity", lambda s: ~s.truth),
    "ppv": _share("positive predictive value", lambda s: s.p > 0.5),
    "npv": _share("negative predictive value", lambda s: s.p <= 0.5),
    "log_loss": Metric("log loss", _log_loss),
    "brier": Metric("Brier score", lambda s: s.mean((s.p - s.truth) ** 2)),
    "calibration_error": Metric("calibration error", _calibration_error),
    "flip_rate": Metric("flips", lambda s: s.mean(s.predicted.flipped), _everyone),
    "predicted_flip_rate": Metric(
        "predicted flips", lambda s: s.mean(s.predicted.flip_probability)
    ),
}
PAIRED = ("auc", "accuracy", "balanced_accuracy", "log_loss", "flip_rate")


def estimate(metric: str, truth: Array, predicted: Predicted) -> float:
    """One metric of one method."""
    with np.errstate(invalid="ignore"):
        return float(METRICS[metric].of(_Sample(truth, predicted, np.ones((1, len(truth)))))[0])


def _wilson(share: float, error: float, cases: int) -> tuple[float, float]:
    """Wilson's interval, for the number of independent rows that would have this standard error.

    Where every resample agrees, as on a perfect score, that number is the count of cases.
    """
    size = share * (1 - share) / error**2 if error > 1e-9 else cases
    if not size > 0:
        return np.nan, np.nan
    k = _Z**2 / size
    half = np.sqrt(k * share * (1 - share) + k**2 / 4)
    low, high = (share + k / 2 + np.array([-half, half])) / (1 + k)
    return min(max(low, 0.0), share), max(min(high, 1.0), share)


def _error(draws: Floats) -> float:
    known = draws[np.isfinite(draws)]
    return float(known.std(ddof=1)) if len(known) > 1 else np.nan


def evaluate(
    truth: Array,
    methods: Mapping[str, Predicted],
    groups: Array | None,
    seed: int,
    *,
    widening: float = 1.0,
    against: tuple[str, ...] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's metrics with 95% intervals, and its paired differences from some others."""
    cases = np.arange(len(truth)) if groups is None else pd.factorize(groups)[0]
    count, rng = cases.max() + 1, np.random.default_rng(seed)
    draws: dict[tuple[str, str], list[Floats]] = {(m, k): [] for m in methods for k in METRICS}
    for chunk in np.array_split(np.arange(RESAMPLES), min(RESAMPLES, 1 + len(truth) // 500)):
        picks = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in chunk]
        weights = np.asfortranarray(np.array(picks, float)[:, cases])
        for method, predicted in methods.items():
            sample = _Sample(truth, predicted, weights)
            with np.errstate(invalid="ignore", divide="ignore"):
                for name, metric in METRICS.items():
                    draws[method, name].append(metric.of(sample))
    values = {pair: np.concatenate(parts) for pair, parts in draws.items()}
    points = {(m, name): estimate(name, truth, methods[m]) for m, name in draws}
    rows, differences = [], []
    for (method, name), point in points.items():
        error, among = widening * _error(values[method, name]), METRICS[name].among
        low, high = max(point - _Z * error, 0), point + _Z * error
        if among and np.isfinite(point):
            members = among(_Sample(truth, methods[method], np.empty(0)))
            low, high = _wilson(point, error, len(set(cases[members])))
        rows.append((method, name, point, low, high))
        for other in against if name in PAIRED else ():
            gap = point - points[other, name]
            reach = _Z * widening * _error(values[method, name] - values[other, name])
            if other != method:
                differences.append((method, other, name, gap, gap - reach, gap + reach))
    ends = ["metric", "estimate", "low", "high"]
    return (
        pd.DataFrame(rows, columns=["method", *ends]),
        pd.DataFrame(differences, columns=["method", "against", *ends]),
    )
